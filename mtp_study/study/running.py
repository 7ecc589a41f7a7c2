"""Runs what a study's archive still lacks, so that running it again resumes it."""

import shutil
import time
import traceback
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace

from mtp_study.errors import InputError
from mtp_study.learners.partitioned import BlendModel
from mtp_study.scoring.engine import Engine
from mtp_study.search.journal import quiet_optuna
from mtp_study.search.limit import Limit
from mtp_study.study.fold import Experiment, OnStep
from mtp_study.study.results import save_model, save_predictions, save_results
from mtp_study.tracking.archive import FINAL, Archive
from mtp_study.tracking.record import FoldRecord
from mtp_study.tracking.schema import HOME, Json
from mtp_study.tracking.secrets import redact
from mtp_study.tracking.tracker import NotLoggedError, Tracker

Progress = Callable[[int, int, int, float | None], None]
"""Is told the searches done and in all, and the running one's step and best score."""

Searched = tuple[FoldRecord, BlendModel | None]

_MOST_CELLS_FOR_LANES = 1_000_000
_WORKERS_IN_A_LANE = 4


@dataclass(frozen=True)
class Resources:
    """How to run a study. Nothing here changes its result."""

    n_jobs: int = -1
    cache: bool = True
    cache_mb: float = 1024
    scheduler: str | None = None
    figures: bool = True
    uri: str | None = None
    experiment: str = "mtp-study"
    sweep: str | None = None


def searches_of(experiment: Experiment, config: Json) -> list[int | str]:
    """The folds' numbers, and the final search if there is to be a final model."""
    setup, final = experiment.setup, config["final_model"]
    if final and setup.searcher.sees_test_rows:
        raise InputError("The oracle needs test rows to choose, so it has no final model.")
    if final is None:
        final = setup.protocol.final_model and not setup.searcher.sees_test_rows
    return [*(fold.number for fold in experiment.folds), *([FINAL] if final else [])]


class Study:
    """One study and its archive. The caller holds the archive's lock."""

    def __init__(
        self, experiment: Experiment, study: Json, archive: Archive, resources: Resources
    ) -> None:
        self._experiment, self._study, self._archive = experiment, study, archive
        self._resources = resources
        self._searches = searches_of(experiment, study["config"])
        self._tracker = Tracker(archive, resources.uri, resources.experiment)

    def run(self, progress: Progress) -> None:
        archive, resources = self._archive, self._resources
        stored = archive.read()
        address = {
            "uri": resources.uri and redact(resources.uri),
            "experiment": resources.experiment,
        }
        if stored is None:
            archive.clear()
            start = {"attempt": uuid.uuid4().hex, "started": time.time(), "sweep": resources.sweep}
            archive.update(**self._study, **start, **address, state="running", error=None)
        elif stored["state"] == "finished":
            archive.update(**address)
            return
        else:
            archive.update(**address, state="running", error=None)
        try:
            self._tracker.update()
            self._run_searches(progress)
            save_results(self._experiment, archive, resources.figures)
            archive.update(state="finished", ended=time.time())
        except BaseException as error:
            self._record_failure(error)
            raise

    def log(self) -> str:
        """Complete the run in MLflow, and return its id."""
        return self._tracker.finish()

    def _run_searches(self, progress: Progress) -> None:
        resources, total = self._resources, len(self._searches)
        done = self._archive.records()
        left = [fold for fold in self._searches if fold not in done]
        budget = self._study["config"]["time_budget"]
        end = None if budget is None else time.monotonic() + budget * len(left) / total
        # Without the shared cache, one of its own still lets a killed search resume.
        private = self._archive.folder / "scores"
        # Under a time budget, other studies' fits would let the order of the jobs decide.
        cache = HOME / "scores" if resources.cache and budget is None else private
        n_done = total - len(left)

        def search(number: int | str) -> Searched:
            to_come = len(left) - left.index(number)
            limit = Limit(None if end is None else (end - time.monotonic()) / to_come)
            with engine.lane() as lane:
                return self._search(number, lane, limit, lambda *now: progress(n_done, total, *now))

        with Engine(resources.n_jobs, cache, resources.cache_mb, resources.scheduler) as engine:
            n_lanes = max(1, min(self._n_lanes(engine), len(left)))
            # Threads that each set and restore Optuna's log level would undo each other.
            with quiet_optuna(), ThreadPoolExecutor(n_lanes, "search") as lanes:
                try:
                    progress(n_done, total, 0, None)
                    for record, model in (lanes.map if n_lanes > 1 else map)(search, left):
                        self._store(replace(record, seconds=record.seconds / n_lanes), model)
                        self._tracker.update()
                        n_done += 1
                        progress(n_done, total, 0, None)
                finally:
                    engine.stop()
        shutil.rmtree(private, ignore_errors=True)

    def _n_lanes(self, engine: Engine) -> int:
        """How many searches run at once, so that one's small steps leave no worker idle.

        One, if time is limited, or if the table is large: its fits are long, and its memory counts.
        """
        table, tuner = self._experiment.table, self._experiment.setup.tuner
        timed = self._study["config"]["time_budget"] is not None or (tuner and tuner.seconds)
        cells = len(table) * (len(table.features.names) + len(table.targets))
        if timed or engine.n_workers == 1 or cells > _MOST_CELLS_FOR_LANES:
            return 1
        return max(2, engine.n_workers // _WORKERS_IN_A_LANE)

    def _search(self, number: int | str, engine: Engine, limit: Limit, on_step: OnStep) -> Searched:
        experiment, journal = self._experiment, self._archive.journal(number)
        if number == FINAL:
            return experiment.run_final(engine, journal=journal, limit=limit, on_step=on_step)
        fold = next(fold for fold in experiment.folds if fold.number == number)
        return experiment.run_fold(
            fold, engine, journal=journal, limit=limit, on_step=on_step
        ), None

    def _store(self, record: FoldRecord, model: BlendModel | None) -> None:
        experiment = self._experiment
        with self._archive.adding(record, list(experiment.table.targets.names)) as folder:
            if model is None:
                save_predictions(experiment, record, folder)
            else:
                save_model(experiment, model, self._study["config"]["dataset"], folder)

    def _record_failure(self, error: BaseException) -> None:
        failed = isinstance(error, Exception)
        text = (
            str(error)
            if isinstance(error, InputError)
            else "".join(traceback.format_exception(error))
        )
        # On a full disk even this fails; the next command here then finds the study abandoned.
        with suppress(OSError, NotLoggedError):
            self._archive.update(
                state="failed" if failed else "killed",
                error=redact(text) if failed else None,
                ended=time.time(),
            )
            self._tracker.finish()
