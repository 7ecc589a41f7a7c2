"""Where groups are fitted: on this machine's threads or on a cluster, behind the cache."""

import copy
import math
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Protocol, Self

from joblib import effective_n_jobs
from threadpoolctl import threadpool_limits

from mtp_study.data.table import Table
from mtp_study.errors import InputError
from mtp_study.partition import Group
from mtp_study.scoring.cache import Shelf, Trimmer, folder_of
from mtp_study.scoring.rounds import Assignment, Worker

Timed = tuple[list[bytes], float]

_MOST_CELLS_IN_A_TASK = 1_000_000


class OutOfTimeError(Exception):
    """The search must stop with what it has."""


class Job:
    """An assignment in progress: its entries so far, and what a group has cost."""

    def __init__(self, table: Table, assignment: Assignment, shelf: Shelf) -> None:
        self.table, self.assignment, self.shelf = table, assignment, shelf
        self.worker = Worker(table, assignment)
        self.seconds_per_group = math.inf


class Pool(Protocol):
    """Runs tasks. A task should last about `task_seconds`, to make its overhead small."""

    size: int
    task_seconds: float

    def submit(self, job: Job, groups: list[Group]) -> Future[Timed]: ...

    def close(self) -> None: ...


def run_timed(worker: Worker, groups: list[Group]) -> Timed:
    started = time.perf_counter()
    return worker.run(groups), time.perf_counter() - started


class Threads:
    task_seconds = 0.05

    def __init__(self, size: int) -> None:
        self.size = size
        self._executor = ThreadPoolExecutor(size, "mtp-study")

    def submit(self, job: Job, groups: list[Group]) -> Future[Timed]:
        return self._executor.submit(run_timed, job.worker, groups)

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)


class Engine:
    """Fits groups on `n_jobs` threads, or on the Dask cluster at `scheduler`. A context manager.

    Entries are kept in the folder `cache`, which is held to `cache_mb`. `fits` counts the models
    that were really fitted.
    """

    def __init__(
        self,
        n_jobs: int | None = -1,
        cache: Path | None = None,
        cache_mb: float = 1024,
        scheduler: str | None = None,
    ) -> None:
        if n_jobs == 0 or not isinstance(n_jobs, int | None):
            raise InputError(f"n_jobs must be a number of cores, or -1 for all, not {n_jobs!r}.")
        self.n_jobs: int = effective_n_jobs(n_jobs)
        self.fits = 0
        self._cache, self._scheduler = cache, scheduler
        self._unsaved: set[Shelf] = set()
        self._trimmer = Trimmer(cache, cache_mb)
        self._stopped = threading.Event()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            # Groups already fill the cores, and BLAS rounds differently with each thread count.
            stack.enter_context(threadpool_limits(1, user_api="blas"))
            stack.callback(self._trimmer.trim)
            stack.callback(self.save)
            self._pool = self._open_pool()
            stack.callback(self._pool.close)
            self._resources = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._resources.close()

    @property
    def n_workers(self) -> int:
        return self._pool.size

    @contextmanager
    def lane(self) -> Iterator[Self]:
        """An engine on the same workers and cache for another thread, with its own `fits`."""
        lane = copy.copy(self)
        lane.fits, lane._unsaved = 0, set()
        try:
            yield lane
        finally:
            lane.save()

    def stop(self) -> None:
        """Make every lane raise `CancelledError` when it next asks for entries."""
        self._stopped.set()

    def job(self, table: Table, assignment: Assignment) -> Job:
        self.save()
        folder = None if self._cache is None else folder_of(self._cache, assignment.key)
        return Job(table, assignment, Shelf(folder))

    def complete(
        self, jobs: Sequence[Job], groups: Sequence[Group], deadline: float = math.inf
    ) -> None:
        """Give each job an entry for each group, or raise at the monotonic time `deadline`."""
        waiting = deque(
            (job, deque(missing))
            for job in jobs
            if (missing := [group for group in groups if group not in job.shelf.entries])
        )
        running: dict[Future[Timed], tuple[Job, list[Group]]] = {}
        while not self._stopped.is_set():
            while waiting and len(running) < 2 * self._pool.size:
                if time.monotonic() > deadline:
                    for future in running:
                        future.cancel()
                    raise OutOfTimeError
                job, queue = waiting.popleft()
                if task := self._take(job, queue, sharers=self._pool.size / (len(waiting) + 1)):
                    running[self._pool.submit(job, task)] = job, task
                if queue:
                    waiting.append((job, queue))
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                self._store(*running.pop(future), *future.result())
        raise CancelledError

    def save(self) -> None:
        """Write to the cache all that is not yet there."""
        while self._unsaved:
            self._unsaved.pop().save()

    def _take(self, job: Job, queue: deque[Group], sharers: float) -> list[Group]:
        """The next task: short enough to stop in time, small in memory, and fair to all workers."""
        by_time = self._pool.task_seconds / job.seconds_per_group
        fair_share = max(len(queue) / max(sharers, 1), by_time / 100)
        count = math.ceil(min(by_time, fair_share)) or 1
        cells_per_target = len(job.assignment.round.rows) * job.table.targets.widths.mean()
        room = _MOST_CELLS_IN_A_TASK / cells_per_target
        task: list[Group] = []
        while queue and len(task) < count and room > 0:
            if (group := queue.popleft()) not in job.shelf.entries:
                task.append(group)
                room -= len(group)
        return task

    def _store(self, job: Job, groups: list[Group], entries: list[bytes], seconds: float) -> None:
        job.seconds_per_group = max(seconds, 1e-6) / len(groups)
        job.shelf.add(dict(zip(groups, entries, strict=True)))
        self.fits += len(groups) * job.assignment.round.n_fits
        if self._cache is not None:
            self._unsaved.add(job.shelf)
            self._trimmer.note_growth()

    def _open_pool(self) -> Pool:
        if self._scheduler is None:
            return Threads(self.n_jobs)
        try:
            from mtp_study.scoring.cluster import Cluster
        except ImportError as error:
            raise InputError(
                "A cluster needs Dask: install the extra with pip install '.[dask]'."
            ) from error
        return Cluster(self._scheduler)
