"""One data set under one setup: search a fold's training rows, then test what was chosen."""

import hashlib
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from mtp_study.arrays import Floats, Ints
from mtp_study.data.dataset import Dataset
from mtp_study.data.encoding import encode
from mtp_study.data.table import Split
from mtp_study.errors import require_count
from mtp_study.learners.base import Learner, seeded
from mtp_study.learners.partitioned import BlendModel
from mtp_study.scoring.cells import Truth
from mtp_study.scoring.engine import Engine
from mtp_study.scoring.metrics import choose_metric, measure_all
from mtp_study.scoring.protocols import Fold, Protocol, search_seed
from mtp_study.scoring.rounds import Round
from mtp_study.scoring.scorer import Scorer
from mtp_study.search.journal import journal_of, write_journal
from mtp_study.search.landscape import landscape_tables
from mtp_study.search.limit import Clock, Limit
from mtp_study.search.plan import Selection, blend
from mtp_study.search.searcher import Searcher
from mtp_study.search.selection import Strategy
from mtp_study.search.state import Problem
from mtp_study.search.tuning import Tuner
from mtp_study.tracking.record import FoldRecord, Outcome

OnStep = Callable[[int, float], None]


@dataclass(frozen=True)
class Setup:
    """The parts of a study that its config names."""

    learner: Learner
    space: Mapping[str, Any]
    searcher: Searcher
    protocol: Protocol
    tuner: Tuner | None = None
    metric: str | None = None
    seed: int = 0
    ensemble: int = 1
    landscape: bool = False


class Experiment:
    """Encodes the data, draws the folds, and refuses at once what cannot work."""

    def __init__(self, dataset: Dataset, setup: Setup) -> None:
        require_count("seed", setup.seed, 0)
        protocol, self.setup = setup.protocol, setup
        self.dataset = protocol.without_rare_labels(dataset)
        self.notes = self.dataset.notes
        self.table, self.feature_encoder, self.target_encoder = encode(
            self.dataset, protocol.groups, protocol.time
        )
        self.metric = choose_metric(
            setup.metric or protocol.metric,
            self.table.targets,
            raw_units=protocol.raw_units or dataset.published,
            undefined_auroc=protocol.auroc_when_undefined,
        )
        self.strategy = Strategy(
            seeded(setup.learner, setup.seed),
            setup.searcher,
            setup.tuner,
            setup.space,
            setup.ensemble,
        )
        validated = protocol.hold_out or protocol.inner_folds != 0
        self.strategy.check(self.table.targets, self.metric, validated)
        self.all_folds = protocol.test_folds(self.dataset, self.table, setup.seed)
        self.folds = protocol.chosen_folds(self.all_folds)
        tested = b"|".join(fold.test.astype(np.int64).tobytes() for fold in self.all_folds)
        self.folds_fingerprint = hashlib.sha256(tested).hexdigest()

    def run_fold(
        self,
        fold: Fold,
        engine: Engine,
        *,
        journal: Path,
        limit: Limit,
        on_step: OnStep | None = None,
    ) -> FoldRecord:
        run = _Run(self, fold.number, engine, limit)
        split = Split(fold.train, fold.test)
        tested = [Round((split,))]
        rounds_for = partial(self.setup.protocol.fold_rounds, self.table, fold, seed=run.seed)
        oracle = self.setup.searcher.sees_test_rows
        selection = run.select(fold.train, (lambda _: tested) if oracle else rounds_for, on_step)

        @cache
        def scorer_of(learner: Learner) -> Scorer:
            return Scorer(self.table, learner, tested, self.metric, engine)

        truth, undefined = Truth.of(self.table, split), self.setup.protocol.auroc_when_undefined
        outcomes, predictions = {}, {}
        for name, plan in selection.plans.items():
            predictions[name], size = blend(plan.parts, scorer_of)
            scores = measure_all(truth, predictions[name], undefined)
            outcomes[name] = Outcome(plan.validation, round(size), *scores)
        if self.setup.landscape and not oracle:
            scorer = scorer_of(selection.search.scorer.learner)
            selection.tables |= landscape_tables(scorer, run.seed)
        return run.record(selection, outcomes, journal, fold.test, predictions["chosen"])

    def run_final(
        self, engine: Engine, *, journal: Path, limit: Limit, on_step: OnStep | None = None
    ) -> tuple[FoldRecord, BlendModel]:
        run, rows = _Run(self, None, engine, limit), np.arange(len(self.table))
        whole = Fold(-1, rows, rows[:0], self.all_folds[-1].test)
        rounds_for = partial(self.setup.protocol.fold_rounds, self.table, whole, seed=run.seed)
        selection = run.select(rows, rounds_for, on_step)
        model = selection.fit(self.table, engine.n_jobs)
        outcomes = {
            name: Outcome(plan.validation, model.size if name == "chosen" else 0)
            for name, plan in selection.plans.items()
        }
        return run.record(selection, outcomes, journal), model


class _Run:
    """One search, from its first fit to its record."""

    def __init__(
        self, experiment: Experiment, fold: int | None, engine: Engine, limit: Limit
    ) -> None:
        self.seed = search_seed(experiment.setup.seed, fold)
        self._experiment, self._fold, self._engine = experiment, fold, engine
        self._clock, self._started, self._fits = Clock(limit), time.perf_counter(), engine.fits

    def select(
        self, rows: Ints, rounds_for: Callable[[Learner], list[Round]], on_step: OnStep | None
    ) -> Selection:
        table, metric = self._experiment.table, self._experiment.metric
        problem = Problem(
            table, rows, rounds_for, metric, self._engine, self.seed, self._clock, on_step
        )
        return self._experiment.strategy.select(problem)

    def record(
        self,
        selection: Selection,
        outcomes: dict[str, Outcome],
        journal: Path,
        test_rows: Ints | None = None,
        predictions: Floats | None = None,
    ) -> FoldRecord:
        self._engine.save()
        name = "final" if self._fold is None else f"fold {self._fold}"
        write_journal(journal_of(selection.search, name), journal)
        by_target = outcomes["chosen"].per_target.get(self._experiment.metric.name, [])
        return FoldRecord(
            fold=self._fold,
            partition=selection.partition,
            outcomes=outcomes,
            groups_fitted=self._engine.fits - self._fits,
            seconds=time.perf_counter() - self._started,
            steps=self._clock.steps,
            out_of_time=self._clock.ran_out,
            undefined_targets=int(np.isnan(by_target).sum()),
            notes=tuple(selection.search.notes),
            tuned=selection.tuned,
            tables=selection.records(),
            test_rows=test_rows,
            predictions=predictions,
        )
