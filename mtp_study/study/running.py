"""Runs what a study's archive still lacks, so that running it again resumes it."""

import shutil
import time
import traceback
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from mtp_study.errors import InputError
from mtp_study.scoring.engine import Engine
from mtp_study.search.limit import Limit
from mtp_study.study.fold import Experiment
from mtp_study.study.results import ACCOUNT, save_predictions, save_results
from mtp_study.tracking.archive import FINAL, Archive
from mtp_study.tracking.schema import HOME, PREDICTOR, Json
from mtp_study.tracking.secrets import redact
from mtp_study.tracking.tracker import NotLoggedError, Tracker

Progress = Callable[[int, int, int, float | None], None]
"""Is told the searches done and in all, and the running one's step and best score."""

# A later file may be saved another way, but its values are likely spelled as in training.
_SPELLING_OPTIONS = ("decimal", "date_format", "missing")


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
        cache = HOME / "scores" if resources.cache else private
        with Engine(resources.n_jobs, cache, resources.cache_mb, resources.scheduler) as engine:
            for n_done, fold in enumerate(left, total - len(left)):
                progress(n_done, total, 0, None)
                seconds = None if end is None else (end - time.monotonic()) / (total - n_done)
                self._run_search(fold, engine, Limit(seconds), partial(progress, n_done, total))
                self._tracker.update()
        shutil.rmtree(private, ignore_errors=True)

    def _run_search(
        self, number: int | str, engine: Engine, limit: Limit, on_step: Callable[[int, float], None]
    ) -> None:
        experiment, archive = self._experiment, self._archive
        names, journal = list(experiment.table.targets.names), archive.journal(number)
        if number != FINAL:
            fold = next(fold for fold in experiment.folds if fold.number == number)
            record = experiment.run_fold(
                fold, engine, journal=journal, limit=limit, on_step=on_step
            )
            with archive.adding(record, names) as folder:
                save_predictions(experiment, record, folder)
            return
        from mtp_study.tracking.predictor import Predictor  # skops is slow to import.

        record, model = experiment.run_final(engine, journal=journal, limit=limit, on_step=on_step)
        encoders = experiment.feature_encoder, experiment.target_encoder
        source: Mapping[str, object] = self._study["config"]["dataset"]
        reading = {key: source[key] for key in _SPELLING_OPTIONS if source.get(key) is not None}
        with archive.adding(record, names) as folder:
            Predictor(*encoders, model, experiment.dataset.id_column, reading).save(
                folder / PREDICTOR
            )
            (folder / ACCOUNT).write_text(model.describe(*encoders) + "\n", "utf-8")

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
