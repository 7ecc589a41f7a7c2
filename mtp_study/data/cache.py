"""The folder of benchmark files, which fills on first use."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from mtp_study.errors import InputError

HOST = "https://raw.githubusercontent.com"
CHECKSUMS = Path(__file__).with_name("checksums.txt")
_REPOSITORIES = {
    "clus-hyper": "rcerri/Clus-Hyper-Code/21d8cc888e414507da5c75dfdc77e4dead620ff1",
    "mulan": "tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a",
    "tuebingen": "lehneres/edu.uni-tuebingen/c3276a50e69e076dc9e1dd41632c898fe10987de",
}


def cache_folder() -> Path:
    named = os.environ.get("MTP_STUDY_DATA")
    return Path(named).expanduser() if named else platformdirs.user_cache_path("mtp-study")


def absent(files: Sequence[str]) -> list[str]:
    return [file for file in files if not (cache_folder() / file).is_file()]


def fetch(files: Sequence[str]) -> list[Path]:
    """The files' paths in the cache. Those already there are used as they are."""
    for file in absent(files):
        try:
            _download(file)
        except (OSError, ValueError) as error:
            raise InputError(_how_to_get(absent(files), error)) from error
    return [cache_folder() / file for file in files]


def _download(file: str) -> None:
    import pooch  # Slow to import, and needed once in a set's life.

    pooch.get_logger().setLevel(logging.WARNING)
    checksums = dict(line.split() for line in CHECKSUMS.read_text().splitlines())
    path = cache_folder() / file
    path.parent.mkdir(parents=True, exist_ok=True)
    pooch.retrieve(_address(file), checksums.get(file), path.name, path.parent, progressbar=True)


def _address(file: str) -> str:
    source, path = file.split("/", 1)
    return f"{HOST}/{_REPOSITORIES[source]}/{path}"


def _how_to_get(files: list[str], error: Exception) -> str:
    if isinstance(error, ValueError):
        cause = "what arrived does not match its checksum"
    elif isinstance(error, OSError) and error.filename:
        cause = f"the folder cannot be written ({error.strerror})"
    else:
        cause = f"the source did not deliver it ({type(error).__name__})"
    places = "".join(f"\n  {_address(file)}\n    as {cache_folder() / file}" for file in files)
    return (
        f"Could not download {Path(files[0]).name}: {cause}. Try again, point MTP_STUDY_DATA at a "
        f"folder that has the set or can be written, or save these files yourself:{places}"
    )
