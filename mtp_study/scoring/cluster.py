"""Batches of groups on a Dask cluster. The table travels to each worker once."""

import threading
from collections import OrderedDict
from concurrent.futures import Future, wait
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from distributed import Client

from mtp_study.data.table import Table
from mtp_study.errors import InputError
from mtp_study.partition import Group
from mtp_study.scoring.engine import Job, Timed, run_timed
from mtp_study.scoring.rounds import Assignment, Worker

_SECONDS_TO_CONNECT = 15
_MOST_WORKERS_KEPT = 32
_workers: OrderedDict[str, Worker] = OrderedDict()
_lock = threading.Lock()


class Cluster:
    task_seconds = 0.5

    def __init__(self, scheduler: str) -> None:
        try:
            self._client = Client(scheduler, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at cluster.scheduler: {error}") from error
        self._client.wait_for_workers(1)
        self._executor = self._client.get_executor(pure=False)
        # Weak, so that the workers drop a fold's synthetic rows when its search has.
        self._tables: WeakKeyDictionary[Table, Any] = WeakKeyDictionary()
        self._sending = threading.Lock()
        self._submitted: WeakSet[Future[Timed]] = WeakSet()
        self.size = self._count_threads()

    def submit(self, job: Job, groups: list[Group]) -> Future[Timed]:
        with self._sending:
            if job.table not in self._tables:
                # As a task, not scattered: the scheduler can then restore it if its holders die.
                self._tables[job.table] = self._client.submit(_same, job.table, pure=False)
        if not job.shelf.entries:
            self.size = self._count_threads()
        task = _Task(job.assignment, groups)
        future: Future[Timed] = self._executor.submit(task, self._tables[job.table])
        self._submitted.add(future)
        return future

    def close(self) -> None:
        # Dask logs a traceback for each task that its client leaves behind.
        wait([each for each in self._submitted if not each.done()], _SECONDS_TO_CONNECT)
        self._client.close()

    def _count_threads(self) -> int:
        return max(1, sum(self._client.nthreads().values()))


def _same(table: Table) -> Table:
    return table


class _Task:
    """An object rather than arguments, which Dask would search through for futures."""

    def __init__(self, assignment: Assignment, groups: list[Group]) -> None:
        self.key, self.assignment, self.groups = assignment.key, assignment, groups

    def __call__(self, table: Table) -> Timed:
        with _lock:
            worker = _workers.pop(self.key, None) or Worker(table, self.assignment)
            _workers[self.key] = worker
            if len(_workers) > _MOST_WORKERS_KEPT:
                _workers.popitem(last=False)
        return run_timed(worker, self.groups)
