"""What stacking, chains and tuned thresholds share: other learners, run inside their own rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse

from mtp_study.arrays import Floats
from mtp_study.data.table import Features, Split, Table
from mtp_study.learners.base import Learner, seeded
from mtp_study.learners.outputs import OutputScale, hardened
from mtp_study.learners.trees import ClusteringForest
from mtp_study.learners.wrapped import as_learner
from mtp_study.partition import Group

Item = TypeVar("Item")
Result = TypeVar("Result")


def inner_learner(estimator: Any) -> Learner:
    """A nested setting as a learner. None is the default forest."""
    return ClusteringForest() if estimator is None else as_learner(estimator)


def ready_learner(estimator: Any, table: Table, seed: int) -> Learner:
    """The nested learner, checked against the table's weights and given a seed if it has none."""
    learner = inner_learner(estimator)
    learner.refuse_unusable_weights(table)
    return seeded(learner, seed)


def in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int
) -> list[Result]:
    return list(Parallel(n_jobs, backend="threading")(map(delayed(function), items)))


class CrossFitter:
    """A learner prepared on the training part of each split."""

    def __init__(self, learner: Learner, table: Table, splits: list[Split]) -> None:
        self._table = table
        self._folds = [
            (learner.prepare(table.take(train)), test, table.features.take(test))
            for train, test in splits
        ]

    def predict(self, groups: Sequence[Group], n_jobs: int = 1) -> Floats:
        """The groups' outputs in each row, by models that never saw it; NaN if none tests it."""
        widths = self._table.targets.widths
        n_outputs = sum(widths[list(group)].sum() for group in groups)
        pooled = np.full((len(self._table), n_outputs), np.nan)

        def predict_fold(number: int) -> None:
            fitter, rows, features = self._folds[number]
            pooled[rows] = fitter.predict_groups(groups, features).outputs

        in_threads(predict_fold, range(len(self._folds)), n_jobs)
        return pooled


def as_features(outputs: Floats, scale: OutputScale, hard: bool) -> Floats:
    """Targets or predictions as feature columns: standardised numbers, and classes in [0, 1]."""
    classes = hardened(outputs, scale.n_classes) if hard else outputs
    return np.where((scale.n_classes > 0) & ~np.isnan(outputs), classes, scale.standardize(outputs))


def extended(features: Features | None, columns: Floats) -> Features:
    """Numeric columns, named `link0`, `link1` and so on, after any features."""
    names = tuple(f"link{i}" for i in range(columns.shape[1]))
    links = Features(np.ascontiguousarray(columns), np.zeros(len(names), dtype=np.int64), names)
    if features is None:
        return links
    if not names:
        return features
    if sparse.issparse(features.values):
        values = sparse.hstack([features.values, sparse.csr_array(columns)], format="csr")
    else:
        values = np.hstack([features.values, columns])
    n_categories = np.concatenate([features.n_categories, links.n_categories])
    # A nested learner may have added links already.
    while not set(names).isdisjoint(features.names):
        names = tuple(f"{name}_" for name in names)
    return replace(features, values=values, n_categories=n_categories, names=features.names + names)
