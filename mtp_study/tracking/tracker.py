"""Logs a study while it runs, without letting MLflow slow it down or cost it anything."""

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

from filelock import Timeout

from mtp_study.tracking.archive import Archive
from mtp_study.tracking.secrets import redact

if TYPE_CHECKING:
    from mtp_study.tracking.publishing import Publisher


class NotLoggedError(Exception):
    """MLflow could not be written to. The archive still has everything."""


class Tracker:
    """Publishes the archive from a thread, which also hides MLflow's slow import."""

    def __init__(self, archive: Archive, uri: str | None, experiment: str) -> None:
        self._archive, self._uri, self._experiment = archive, uri, experiment
        self._publisher: Publisher | None = None
        self._thread = ThreadPoolExecutor(1, "tracking")
        self._latest: Future[str] | None = None

    def update(self) -> None:
        """Log what is new. A failure is made up for by a later call."""
        if self._latest is None or self._latest.done():
            self._latest = self._thread.submit(self._publish)

    def finish(self) -> str:
        """Log the rest of a study that has stopped, and return its run's id."""
        self._thread.shutdown()
        run_id = self._publish()
        self._archive.mark_logged()
        return run_id

    def _publish(self) -> str:
        from mtp_study.tracking.publishing import Publisher

        try:
            self._publisher = self._publisher or Publisher(
                self._archive, self._uri, self._experiment
            )
            return self._publisher.publish()
        except Exception as error:  # Each backend has errors of its own.
            # A call may have arrived although it failed, so the next try asks the store afresh.
            self._publisher = None
            raise NotLoggedError(redact(str(error).strip().partition("\n")[0][:400])) from None


def log_left_overs(uri: str | None, *, any_address: bool = False) -> Iterator[tuple[str, str]]:
    """Log the studies that MLflow missed and no process works on. Yields names and run ids.

    Only studies meant for `uri` are sent there, unless `any_address`.
    """
    for archive in Archive.unlogged():
        with suppress(Timeout), archive.lock.acquire(timeout=0):
            study = archive.read()
            if study is None or not (any_address or study["uri"] == (uri and redact(uri))):
                continue
            yield study["name"], log_abandoned(archive, uri)


def log_abandoned(archive: Archive, uri: str | None) -> str:
    """Log a study whose lock the caller holds. If it still counts as running, it was killed."""
    study = archive.read()
    assert study is not None, "only a stored study is logged"
    if study["state"] == "running":
        archive.update(state="killed", ended=time.time())
    return Tracker(archive, uri, study["experiment"]).finish()


def tidy_local_store() -> None:
    """Before this folder's runs are shown, bring them up to date if that is possible."""
    with suppress(NotLoggedError, OSError):
        list(log_left_overs(None))
