"""A text file's contents, and errors that say which file they are about."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from mtp_study.data import limits
from mtp_study.errors import InputError

_CHUNK_BYTES = 1 << 24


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


def read_utf8(path: Path, encoding: str | None = None) -> bytes:
    """The unpacked text as UTF-8, which is what Arrow parses, with every line end as `\\n`."""
    data = _read_bytes(path)
    try:
        if encoding is not None:
            data = data.decode(encoding).encode()
        elif not data.isascii():
            data.decode()  # Only a check: the bytes are in the form that is wanted.
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"This is not {encoding or 'UTF-8'} text ({error}). Name its encoding: encoding=cp1252 "
            "for most files from Windows, or encoding=utf-16 for Excel's Unicode text."
        ) from error
    data = data.removeprefix(BOM_UTF8)
    if b"\r" in data and re.search(rb"\r(?!\n)", data):
        return re.sub(rb"\r\n?", b"\n", data)
    return data.replace(b"\r", b"")


def _read_bytes(path: Path) -> bytes:
    chunks: list[bytes] = []
    try:
        with _UNPACKERS.get(path.suffix.lower(), open)(path, "rb") as stream:
            size = path.stat().st_size
            step = max(size, _CHUNK_BYTES)
            while size <= limits.MAX_TEXT_BYTES and (chunk := stream.read(step)):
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


def block_size(n_columns: int) -> int:
    """Bytes for Arrow to parse at a time: few for the cache's sake, yet many rows."""
    return max(1 << 20, min(n_columns << 13, 1 << 26))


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
