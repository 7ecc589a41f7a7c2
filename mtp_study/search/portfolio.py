"""`learner=auto`: the learners that it chooses from."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from sklearn.base import clone

from mtp_study.data.table import Table
from mtp_study.errors import InputError
from mtp_study.learners.base import Fitter, Learner, resolve_seed, seeded
from mtp_study.learners.knn import Knn
from mtp_study.learners.linear.ridge import Ridge
from mtp_study.learners.local_boosting.learner import LocalBoosting
from mtp_study.learners.trees import ClusteringForest, ExtraTrees
from mtp_study.learners.wrapped import as_learner

# Rows times landmarks squared.
_KERNEL_WORK = 1e10
# Up to here an exact kernel is no slower than one from landmarks.
_ROWS_FOR_AN_EXACT_KERNEL = 2500
_MOST_TARGETS_TO_BOOST = 100
_TREE_CELLS, _FEWEST_TREES = 1_500_000, 25


class Portfolio(Learner):
    """`candidates` are the learners to choose from; None is `default_candidates`.

    Only a search can use it: as `learner=auto`, or as the estimator of a search estimator.
    """

    takes_weights = True

    def __init__(self, candidates: Sequence[Any] | None = None, random_state: Any = None) -> None:
        self.candidates = candidates
        self.random_state = random_state

    def prepare(self, table: Table) -> Fitter:
        raise InputError("learner=auto runs a search of its own, so it cannot be inside a learner.")

    def learners(self, table: Table) -> list[Learner]:
        seed = resolve_seed(self.random_state)
        candidates = self.candidates or default_candidates(len(table), len(table.targets))
        learners = [seeded(as_learner(each), seed) for each in candidates]
        for learner in learners if self.candidates else []:
            learner.refuse_unusable_weights(table)
        return [learner for learner in learners if table.weights is None or learner.takes_weights]

    def for_a_search(self, learner: Learner, n_cells: int) -> Learner:
        """On many target cells a default forest gets fewer trees, since each group needs one."""
        n_trees = max(_FEWEST_TREES, _TREE_CELLS // n_cells)
        is_default_forest = not self.candidates and isinstance(learner, ClusteringForest)
        if is_default_forest and n_trees < learner.get_params()["n_estimators"]:
            return cast(Learner, clone(learner).set_params(n_estimators=n_trees))
        return learner


def default_candidates(n_rows: int, n_targets: int) -> list[Learner]:
    """Learners that err differently. The first is the answer if there is no time for more."""
    few_rows = n_rows <= _ROWS_FOR_AN_EXACT_KERNEL
    affordable = max(500, int(np.sqrt(_KERNEL_WORK / n_rows)))
    n_landmarks = _ROWS_FOR_AN_EXACT_KERNEL if few_rows else affordable
    return [
        ClusteringForest(),
        Ridge(),
        Ridge(feature_map="exponential", n_landmarks=n_landmarks),
        Ridge(feature_map="rbf", gamma=0.3, n_landmarks=n_landmarks),
        Knn(),
        *([LocalBoosting()] if n_targets <= _MOST_TARGETS_TO_BOOST else []),
        ExtraTrees(),
        ClusteringForest(max_features=0.3, min_samples_leaf=4),
    ]
