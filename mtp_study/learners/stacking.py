"""Stacking: a second model a target, on the first models' predictions of all targets."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mtp_study.arrays import Floats
from mtp_study.data.table import Features, Table, Targets
from mtp_study.learners.base import Fitter, Learner, Model, resolve_seed
from mtp_study.learners.estimator import Classifier, Regressor
from mtp_study.learners.inner import inner_splits
from mtp_study.learners.nested import CrossFitter, as_features, extended, in_threads, ready_learner
from mtp_study.learners.outputs import OutputScale
from mtp_study.learners.partitioned import ByGroup, Partitioned
from mtp_study.learners.wrapped import Wrapped
from mtp_study.partition import Group


class Stacking(Learner):
    """Level 2 learns from level 1's out-of-fold predictions of every target in the group.

    Parameters
    ----------
    level1, level2 : any learners or scikit-learn estimators; None is the default forest. Each is
        fitted once a target, unless it is a partitioned model or a search for one.
    passthrough : level 2 sees the features beside the predictions.
    hard : level 2 sees predicted classes, not their probabilities.
    n_folds : the inner folds that make the out-of-fold predictions.
    """

    takes_weights = True

    def __init__(
        self,
        level1: Any = None,
        level2: Any = None,
        *,
        passthrough: bool = True,
        hard: bool = False,
        n_folds: int = 5,
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.level1 = level1
        self.level2 = level2
        self.passthrough = passthrough
        self.hard = hard
        self.n_folds = n_folds
        self.n_jobs = n_jobs
        self.random_state = random_state

    def prepare(self, table: Table) -> "StackingFitter":
        return StackingFitter(self, table)


@dataclass(frozen=True)
class StackingModel(Model):
    """Each level's models give the group's outputs side by side."""

    level1: list[Model]
    level2: list[Model]
    scale: OutputScale
    passthrough: bool
    hard: bool

    @property
    def size(self) -> int:
        return sum(model.size for model in self.level1 + self.level2)

    def predict(self, features: Features) -> Floats:
        first = np.hstack([model.predict(features) for model in self.level1])
        if not self.level2:
            return first
        stacked = self.stack(features, first)
        return np.hstack([model.predict(stacked) for model in self.level2])

    def stack(self, features: Features, first: Floats) -> Features:
        links = as_features(first, self.scale, self.hard)
        return extended(features if self.passthrough else None, links)


class StackingFitter(Fitter):
    """Level 1 of a target is the same in every group, so it is fitted once."""

    def __init__(self, settings: Stacking, table: Table) -> None:
        seed = resolve_seed(settings.random_state)
        self._table, self._scale = table, OutputScale.fit(table)
        self._passthrough, self._hard = bool(settings.passthrough), bool(settings.hard)
        self._level1 = ready_learner(settings.level1, table, seed)
        self._level2 = ready_learner(settings.level2, table, seed)
        splits = inner_splits(table, settings.n_folds, seed)
        self._on_folds = CrossFitter(self._level1, table, splits)
        self._on_all = self._level1.prepare(table)
        self._first: dict[Group, tuple[Model, Floats]] = {}

    def fit(self, group: Group, n_jobs: int = 1) -> StackingModel:
        units = _units(self._level1, group, self._table.targets)
        models, held_out = zip(*in_threads(self._fit_first, units, n_jobs), strict=True)
        scale = self._scale.select(self._table.targets.outputs(group))
        model = StackingModel(list(models), [], scale, self._passthrough, self._hard)
        first = np.hstack(held_out)
        # Under times the earliest rows have no out-of-fold prediction, and a lone row has none.
        rows = np.flatnonzero(~np.isnan(first).any(axis=1))
        table = self._table.take(rows)
        if not len(rows) or (table.weights is not None and not table.weights.any()):
            return model
        table = replace(table, features=model.stack(table.features, first[rows]))
        if not isinstance(self._level2, Partitioned):
            # A partition needs all its targets in the table. Other learners are spared the work.
            table, group = table.select(group), tuple(range(len(group)))
        fitter = self._level2.prepare(table)
        units = _units(self._level2, group, table.targets)
        return replace(model, level2=in_threads(fitter.fit, units, n_jobs))

    def _fit_first(self, unit: Group) -> tuple[Model, Floats]:
        if unit in self._first:
            return self._first[unit]
        fitted = self._on_all.fit(unit), self._on_folds.predict([unit])
        if len(unit) == 1:
            self._first[unit] = fitted
        return fitted


def _units(learner: Learner, group: Group, targets: Targets) -> list[Group]:
    """The parts of the group that this level fits together."""
    given = learner.estimator if isinstance(learner, Wrapped) else learner
    # Where targets do not interact, one model of them all is the same as one each, and quicker.
    if isinstance(given, Partitioned | ByGroup) or not learner.targets_interact(targets):
        return [group]
    return [(target,) for target in group]


class StackingRegressor(Regressor, Stacking):
    """Stacked single-target regression. See `Stacking`."""


class StackingClassifier(Classifier, Stacking):
    """Stacked binary relevance. See `Stacking`."""
