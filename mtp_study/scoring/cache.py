"""Groups' entries on disk, shared by every job that has the same assignment.

An assignment has a folder of files that are never changed once written, so jobs need no lock, on
a network drive either. A file that is damaged, or that cannot be written, only costs its fits.
"""

import os
import time
import uuid
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np

from mtp_study.partition import Group

FORMAT = 1
_SECONDS_BETWEEN_SYNCS = 2.0
_SECONDS_BETWEEN_TRIMS = 30.0


class Shelf:
    """One assignment's entries: in memory, and in `folder` if there is one."""

    def __init__(self, folder: Path | None) -> None:
        self.entries: dict[Group, bytes] = {}
        self._folder = folder
        self._unsaved: dict[Group, bytes] = {}
        self._seen: set[str] = set()
        self.sync()

    def add(self, entries: dict[Group, bytes]) -> None:
        self.entries |= entries
        if self._folder is not None:
            self._unsaved |= entries
            if time.monotonic() - self._synced > _SECONDS_BETWEEN_SYNCS:
                self.sync()

    def sync(self) -> None:
        """Save what is new here, and take in what other jobs have saved."""
        if self._folder is not None:
            self.save()
            for path in self._folder.glob("*.npz"):
                if path.name not in self._seen:
                    self._seen.add(path.name)
                    self._load(path)
        self._synced = time.monotonic()

    def save(self) -> None:
        if self._folder is None or not self._unsaved:
            return
        unsaved, self._unsaved = self._unsaved, {}
        draft = self._folder / f"{uuid.uuid4().hex}.part"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                np.savez(
                    file,
                    lengths=np.array([(len(g), len(e)) for g, e in unsaved.items()]),
                    targets=np.fromiter(chain.from_iterable(unsaved), np.int32),
                    entries=np.frombuffer(b"".join(unsaved.values()), np.uint8),
                )
            self._seen.add(draft.replace(draft.with_suffix(".npz")).name)
        except OSError:
            _remove(draft)

    def _load(self, path: Path) -> None:
        try:
            # Reading a whole member of the archive verifies its checksum.
            with path.open("rb") as file, np.load(file) as stored:
                lengths, targets = stored["lengths"].tolist(), iter(stored["targets"].tolist())
                entries = stored["entries"].tobytes()
        except Exception:  # Damage shows as any of a dozen errors of zipfile, zlib and numpy.
            _remove(path)
            return
        start = 0
        for n_targets, n_bytes in lengths:
            self.entries[tuple(islice(targets, n_targets))] = entries[start : start + n_bytes]
            start += n_bytes
        with suppress(OSError):
            os.utime(path)


class Trimmer:
    """Holds a cache to its size. That walks every file, so it waits for growth and for a while."""

    def __init__(self, cache: Path | None, megabytes: float) -> None:
        self._cache, self._megabytes = cache, megabytes
        self._has_grown, self._trimmed = False, time.monotonic()

    def note_growth(self) -> None:
        self._has_grown = True
        if time.monotonic() - self._trimmed > _SECONDS_BETWEEN_TRIMS:
            self.trim()

    def trim(self) -> None:
        self._trimmed = time.monotonic()
        if self._cache is not None and self._has_grown:
            trim(self._cache, self._megabytes)


def folder_of(cache: Path, key: str) -> Path:
    return cache / f"v{FORMAT}-{key}"


def trim(cache: Path, megabytes: float) -> None:
    """Delete the files that were used longest ago, until the rest fit."""
    files = []
    for path in chain(cache.glob("v*-*/*.npz"), cache.glob("v*-*/*.part")):
        with suppress(OSError):
            status = path.stat()
            files.append((status.st_mtime, status.st_size, path))
    room = megabytes * 2**20
    for _, size, path in sorted(files, reverse=True):
        room -= size
        if room < 0:
            _remove(path)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
        path.parent.rmdir()
