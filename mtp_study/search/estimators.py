"""The partition search as scikit-learn estimators."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import optuna
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from mtp_study.data.encoding import encode_subjects, encode_times
from mtp_study.data.table import Table
from mtp_study.errors import InputError, require_choice
from mtp_study.learners.base import resolve_seed, seeded
from mtp_study.learners.estimator import Classifier, Regressor
from mtp_study.learners.partitioned import ByGroup
from mtp_study.learners.trees import ClusteringTree
from mtp_study.learners.wrapped import as_learner
from mtp_study.partition import Partition
from mtp_study.scoring.engine import Engine
from mtp_study.scoring.metrics import choose_metric
from mtp_study.scoring.protocols import Validation, search_seed
from mtp_study.search.auto import AutoSearcher
from mtp_study.search.exhaustive import ExhaustiveSearcher
from mtp_study.search.greedy import GreedySearcher
from mtp_study.search.journal import journal_of, open_journal
from mtp_study.search.limit import Clock, Limit
from mtp_study.search.plan import Selection
from mtp_study.search.portfolio import Portfolio
from mtp_study.search.sampled import GeneticSearcher, RandomSearcher, TpeSearcher
from mtp_study.search.searcher import GlobalSearcher, LocalSearcher, Searcher
from mtp_study.search.selection import Strategy
from mtp_study.search.similarity import SimilaritySearcher
from mtp_study.search.space import shipped_space
from mtp_study.search.state import Problem
from mtp_study.search.tuning import Tuner

SEARCHERS: dict[str, type[Searcher]] = {
    "auto": AutoSearcher,
    "global": GlobalSearcher,
    "local": LocalSearcher,
    "exhaustive": ExhaustiveSearcher,
    "ga": GeneticSearcher,
    "random": RandomSearcher,
    "tpe": TpeSearcher,
    "greedy": GreedySearcher,
    "similarity": SimilaritySearcher,
}


class PartitionSearch(ByGroup):
    """Finds a partition of the targets by inner validation, then fits it on all rows.

    `estimator` is a learner of this package or any scikit-learn estimator; None is the default
    tree, and "auto" a blend of learners. `searcher` is a name or a searcher object.
    `inner_folds`, `repeats`, `pooled` and `out_of_bag` set the validation. `tune` is "before",
    "after", "joint" or a `Tuner`, over `space`. `ensemble` averages that many partitions.
    `time_budget` is in seconds.

    After `fit`: `partition_` (lists of names, or of positions if the targets had none),
    `metric_`, `best_score_`, `baselines_` (the validation scores of global and local), `results_`
    (every partition tried, best first), `study_` (the same as an Optuna study), `best_params_`,
    `tables_` (what else the search recorded), `notes_` and `out_of_time_`.
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        searcher: str | Searcher = "auto",
        metric: str | None = None,
        inner_folds: int = 5,
        repeats: int | None = None,
        pooled: bool = False,
        out_of_bag: bool = True,
        tune: str | Tuner | None = None,
        space: Mapping[str, Any] | None = None,
        ensemble: int = 1,
        time_budget: float | None = None,
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.searcher = searcher
        self.metric = metric
        self.inner_folds = inner_folds
        self.repeats = repeats
        self.pooled = pooled
        self.out_of_bag = out_of_bag
        self.tune = tune
        self.space = space
        self.ensemble = ensemble
        self.time_budget = time_budget
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, times: Any = None
    ) -> Self:
        """Inner splits keep rows with equal `groups` together, and test on later `times`."""
        clock = Clock(Limit(self.time_budget))
        table = self._encode(X, y, sample_weight)
        if len(table) == 1:
            raise InputError("A search cannot be validated on 1 sample.")
        if isinstance(groups, str) or isinstance(times, str):
            raise InputError("groups and times take a value for each row, such as X['subject'].")
        check_consistent_length(table.targets.values, groups, times)
        table = replace(
            table,
            subjects=None if groups is None else encode_subjects(groups),
            times=None if times is None else encode_times(times),
        )
        seed = resolve_seed(self.random_state)
        strategy, metric = self._strategy(seed), choose_metric(self.metric, table.targets)
        strategy.learner.refuse_unusable_weights(table)
        strategy.check(table.targets, metric, validated=self.inner_folds != 0)
        validation = Validation(
            inner_folds=self.inner_folds,
            repeats=self.repeats,
            pooled=self.pooled,
            out_of_bag=self.out_of_bag,
        )
        rows, seed = np.arange(len(table)), search_seed(seed, fold=None)
        rounds_for = partial(validation.rounds, table, rows, seed=seed)
        with Engine(self.n_jobs) as engine:
            selection = strategy.select(
                Problem(table, rows, rounds_for, metric, engine, seed, clock)
            )
            self.model_ = selection.fit(table, engine.n_jobs)
        self.metric_, self.out_of_time_ = metric.name, clock.ran_out
        self._keep(selection, table)
        return self

    @property
    def study_(self) -> optuna.Study:
        check_is_fitted(self)
        return open_journal(self._journal)

    def _strategy(self, seed: int) -> Strategy:
        estimator = self.estimator
        if isinstance(estimator, str):
            require_choice("An estimator given by name", estimator, ["auto"])
            estimator = Portfolio()
        learner = ClusteringTree() if estimator is None else as_learner(estimator)
        searcher = self.searcher
        if not isinstance(searcher, Searcher) or searcher.sees_test_rows:
            require_choice("searcher", searcher, SEARCHERS)
            searcher = SEARCHERS[str(searcher)]()
        tuner = Tuner(when=self.tune) if isinstance(self.tune, str) else self.tune
        space = shipped_space(learner) if tuner and self.space is None else self.space or {}
        return Strategy(seeded(learner, seed), searcher, tuner, space, self.ensemble)

    def _keep(self, selection: Selection, table: Table) -> None:
        names = table.targets.names if self._from_frame else range(len(table.targets))
        self.partition_ = selection.partition.named(list(names))
        scores = {name: plan.validation for name, plan in selection.plans.items()}
        self.best_score_ = scores["chosen"]
        self.baselines_ = {name: scores[name] for name in ("global", "local")}
        self.best_params_, self.notes_ = selection.tuned, selection.search.notes
        if np.isnan(self.best_score_) and self.inner_folds:
            self.notes_.append(
                f"No inner fold could be scored by {self.metric_}, so nothing supports this "
                "partition. Use fewer inner folds, pooled=True or another metric."
            )
        self.tables_ = selection.records()
        results = self.tables_.pop("partitions")
        results["partition"] = [
            Partition(json.loads(text)).named(list(names)) for text in results["partition"]
        ]
        ascending = not selection.search.problem.metric.higher_is_better
        self.results_ = results.sort_values(
            ["validation", "model_size", "n_groups"], ascending=[ascending, True, True]
        ).reset_index(drop=True)
        self._journal = journal_of(selection.search, "partitions")


class PartitionSearchRegressor(PartitionSearch, Regressor, BaseEstimator):
    """A partition search for numeric or mixed targets. See `PartitionSearch`."""


class PartitionSearchClassifier(PartitionSearch, Classifier, BaseEstimator):
    """A partition search for labels and classes. See `PartitionSearch`."""
