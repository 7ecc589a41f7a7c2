"""The settings of local boosting, its fitter and its model."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, logit

from mtp_study.arrays import Floats, Ints
from mtp_study.data.table import Features, Table, Targets
from mtp_study.errors import InputError, require_count
from mtp_study.learners.base import Fitter, Learner, Model, resolve_seed
from mtp_study.learners.estimator import Classifier, Regressor
from mtp_study.learners.inputs import as_row_counts
from mtp_study.learners.local_boosting.binning import Binning
from mtp_study.learners.local_boosting.kernels import NO_TEST, Goal, Trees, boost, sum_of_trees
from mtp_study.learners.outputs import OutputScale, as_probabilities, cell_weights
from mtp_study.learners.settings import require_number
from mtp_study.partition import Group

_DEEPEST = 10
_ROWS_A_LEAF, _USUAL_DEPTHS = 64, (3, 6)
_FEWEST_COLUMNS = 24
# The most that a row of a label can have; a number's is 1.
_CURVATURE_OF_A_LABEL = 0.25


class LocalBoosting(Learner):
    """Boosted trees for each target, on squared error for numbers and cross-entropy for classes.

    Parameters
    ----------
    n_estimators, learning_rate : the number of trees, and the share of its fit that each adds.
    max_depth : None grows from 3 to 6 with the number of rows.
    max_features : the share of the features that a tree draws, but at least 24 of them.
    min_samples_leaf : the least row weight in a leaf. As much again pulls its value towards zero.
    """

    takes_weights = True

    def __init__(
        self,
        n_estimators: int = 150,
        *,
        learning_rate: float = 0.1,
        max_depth: int | None = None,
        max_features: float = 0.15,
        min_samples_leaf: int = 8,
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.n_jobs = n_jobs
        self.random_state = random_state

    def prepare(self, table: Table) -> "LocalBoostingFitter":
        require_count("n_estimators", self.n_estimators, 1)
        require_count("min_samples_leaf", self.min_samples_leaf, 1)
        require_number("learning_rate", self.learning_rate, positive=True, most=1)
        require_number("max_features", self.max_features, positive=True, most=1)
        weights = as_row_counts(table.weights, len(table))
        table, depth = replace(table, weights=weights), self.max_depth
        if depth is None:
            leaves = weights.sum() / _ROWS_A_LEAF
            depth = int(np.clip(round(math.log2(leaves)), *_USUAL_DEPTHS))
        require_count("max_depth", depth, 1)
        if depth > _DEEPEST:
            raise InputError(f"max_depth is at most {_DEEPEST}, not {depth}.")
        binning = Binning.fit(table)
        n_columns, rng = (
            len(binning.columns),
            np.random.default_rng(resolve_seed(self.random_state)),
        )
        n_drawn = min(n_columns, max(_FEWEST_COLUMNS, int(self.max_features * n_columns)))
        draws = [rng.choice(n_columns, n_drawn, replace=False) for _ in range(self.n_estimators)]
        settings = depth, float(self.learning_rate), float(self.min_samples_leaf)
        return LocalBoostingFitter(table, binning, np.sort(draws, axis=1), *settings)

    def targets_interact(self, targets: Targets) -> bool:
        return False


@dataclass(frozen=True)
class LocalBoostingModel(Model):
    """`trees` has the arrays of a `Trees` for each output."""

    binning: Binning
    trees: list[tuple[Any, ...]]
    scale: OutputScale

    @property
    def size(self) -> int:
        return sum(int((Trees(*own).cuts != NO_TEST).sum()) for own in self.trees)

    def predict(self, features: Features) -> Floats:
        bins, scale = self.binning.transform(features), self.scale
        margins = np.column_stack([sum_of_trees(bins, Trees(*own)) for own in self.trees])
        outputs, classes = scale.means + scale.spreads * margins, scale.n_classes > 0
        outputs[:, classes] = expit(logit(scale.means[classes]) + margins[:, classes])
        return as_probabilities(outputs, scale.n_classes)


class LocalBoostingFitter(Fitter):
    """Each class of a target is learned against the rest. All outputs share the drawn columns."""

    def __init__(
        self, table: Table, binning: Binning, drawn: Ints, depth: int, rate: float, least: float
    ) -> None:
        self._table, self._binning, self._bins = table, binning, binning.transform(table.features)
        self._drawn, self._depth, self._rate, self._least = drawn, depth, rate, least

    def fit(self, group: Group, n_jobs: int = 1) -> LocalBoostingModel:
        table = self._table.select(group)
        scale, weights = OutputScale.fit(table), cell_weights(table).T.copy()
        classes, values = scale.n_classes > 0, table.targets.values
        values = np.where(classes, values, scale.standardize(values)).T.copy()

        def grown(output: int) -> tuple[Any, ...]:
            shape, logistic = (len(self._drawn), 2**self._depth), bool(classes[output])
            trees = Trees(
                np.zeros(shape, np.int32), np.full(shape, NO_TEST, np.uint8), np.zeros(shape)
            )
            if scale.spreads[output] > 0:
                start = float(logit(scale.means[output])) if logistic else 0.0
                goal = Goal(values[output], weights[output], logistic, start)
                penalty = self._least * (_CURVATURE_OF_A_LABEL if logistic else 1)
                boost(
                    self._bins, self._binning.n_bins, self._drawn, goal, self._rate, penalty, trees
                )
            return tuple(trees)

        with ThreadPoolExecutor(n_jobs) as threads:
            trees = list((threads.map if n_jobs > 1 else map)(grown, range(len(values))))
        return LocalBoostingModel(self._binning, trees, scale)


class LocalBoostingRegressor(Regressor, LocalBoosting):
    """Boosted trees for each numeric target. See `LocalBoosting`."""


class LocalBoostingClassifier(Classifier, LocalBoosting):
    """Boosted trees for each label or class. See `LocalBoosting`."""
