"""A text file's contents, and errors that say which file they are about."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from mtp_study.data import limits
from mtp_study.errors import InputError

_CHUNK_BYTES = 1 << 26


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Start the message of any input error with the file that was being read."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error.__cause__


def format_suffix(path: Path) -> str:
    """The suffix that tells the format: `.csv` for `a.CSV.gz`."""
    packed = path.suffix.lower() in _UNPACKERS
    return (Path(path.stem) if packed else path).suffix.lower()


def read_text(path: Path, encoding: str | None = None) -> str:
    """The unpacked text, UTF-8 unless `encoding` says otherwise, with every line end as `\\n`."""
    try:
        text = _read_bytes(path).decode(encoding or "utf-8-sig")
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"This is not {encoding or 'UTF-8'} text ({error}). Name its encoding: encoding=cp1252 "
            "for most files from Windows, or encoding=utf-16 for Excel's Unicode text."
        ) from error
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _read_bytes(path: Path) -> bytes:
    chunks: list[bytes] = []
    try:
        with _UNPACKERS.get(path.suffix.lower(), open)(path, "rb") as stream:
            size = path.stat().st_size
            while size <= limits.MAX_TEXT_BYTES and (chunk := stream.read(_CHUNK_BYTES)):
                chunks.append(chunk)
                size = max(size, sum(map(len, chunks)))
    except (OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"The file cannot be read, or is cut short: {error}.") from error
    if size > limits.MAX_TEXT_BYTES:
        raise InputError(
            f"The text is over the limit of {limits.MAX_TEXT_BYTES:,} bytes. "
            "Use a part of it, or save it as Parquet."
        )
    return b"".join(chunks)


def _open_zip(path: Path, _mode: str) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        # macOS adds a folder of its own to the archives that it makes.
        files = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        files = [name for name in files if not name.endswith("/")]
        if len(files) != 1:
            raise InputError(f"The archive holds {len(files)} files. Unpack the one to read.")
        return archive.open(files[0])


_UNPACKERS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}
