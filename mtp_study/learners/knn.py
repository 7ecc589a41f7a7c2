"""Nearest neighbours, with a neighbourhood size for each target."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import gen_batches

from mtp_study.arrays import Floats, Ints
from mtp_study.data.table import Features, Table, Targets
from mtp_study.errors import require_choice, require_count
from mtp_study.learners.base import Learner, resolve_seed
from mtp_study.learners.estimator import Classifier, Regressor
from mtp_study.learners.independent import IndependentFitter, SeparableModel
from mtp_study.learners.inner import inner_splits, rows_are_independent, some_rows
from mtp_study.learners.inputs import Inputs, row_weights
from mtp_study.learners.outputs import OutputScale, best_for_each_target, by_known_rows

# Largest first, so that a tie goes to the smoother model.
_SIZES = np.array([128, 90, 64, 45, 32, 22, 16, 11, 8, 6, 4, 3, 2, 1])
_MOST_CHECKED_ROWS = 3000
_FOLDS = 3
_ROWS_A_BLOCK = 8192


@dataclass(frozen=True)
class KnnModel(SeparableModel):
    """`Y` is standardised. Output i looks `sizes[i]` neighbours up in `voters[electorates[i]]`."""

    inputs: Inputs
    X: Any
    Y: Floats
    row_weights: Floats
    voters: list[Ints]
    electorates: Ints
    sizes: Ints
    by_distance: bool
    scale: OutputScale

    @property
    def size(self) -> int:
        return self.Y.size

    def predict(self, features: Features) -> Floats:
        X, scores = self.inputs.transform(features), np.zeros((len(features), self.Y.shape[1]))
        for electorate in np.unique(self.electorates[self.sizes > 0]):
            own = (self.electorates == electorate) & (self.sizes > 0)
            for block in gen_batches(len(features), _ROWS_A_BLOCK):
                found = self.search(self.voters[electorate], X[block], self.sizes[own].max())
                for size in np.unique(self.sizes[own]):
                    outputs = own & (self.sizes == size)
                    scores[block, outputs] = self.shares(*found, size) @ self.Y[:, outputs]
        return self.scale.restore(scores)

    def search(self, rows: Ints, queries: Any, size: int) -> tuple[Floats, Ints]:
        """Distances to the nearest of these rows, and those rows: one more than `size`."""
        index = NearestNeighbors(n_neighbors=min(size + 1, len(rows)), algorithm="brute")
        distances, found = index.fit(self.X[rows]).kneighbors(queries)
        return distances, rows[found]

    def shares(self, distances: Floats, found: Ints, size: int) -> Any:
        """Each query's weights on the training rows, as a sparse matrix whose rows sum to one."""
        nearest = found[:, :size]
        weights = self.row_weights[nearest]
        if self.by_distance:
            # Weights fall to zero at the first row left out (Dudani 1976), so the order in which
            # equally distant rows were found does not matter, unless all are equally distant.
            edge = distances[:, [size]] if size < found.shape[1] else 2 * distances[:, -1:]
            weights *= edge - distances[:, :size] + 1e-6 * (edge + (edge == 0))
        weights /= weights.sum(axis=1, keepdims=True)
        starts = np.arange(0, nearest.size + 1, nearest.shape[1])
        return sparse.csr_array(
            (weights.ravel(), nearest.ravel(), starts), (len(found), len(self.Y))
        )

    def select(self, outputs: Ints) -> "KnnModel":
        return KnnModel(
            self.inputs, self.X, self.Y[:, outputs], self.row_weights, self.voters,
            self.electorates[outputs], self.sizes[outputs], self.by_distance,
            self.scale.select(outputs),
        )  # fmt: skip


class Knn(Learner):
    """The weighted mean of the nearest rows in which a target is known.

    Distances are Euclidean, on scaled features with their heavy tails compressed.

    Parameters
    ----------
    n_neighbors : None chooses up to 128 for each target, by leave-one-out.
    weights : "distance" counts nearer neighbours more; "uniform" counts all alike.
    max_rows : of more training rows, a random so many are kept, to bound the cost of predicting.
    """

    takes_weights = True

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        weights: str = "distance",
        max_rows: int = 50_000,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.max_rows = max_rows
        self.random_state = random_state

    def prepare(self, table: Table) -> IndependentFitter:
        if self.n_neighbors is not None:
            require_count("n_neighbors", self.n_neighbors, 1)
        require_choice("weights", self.weights, ("distance", "uniform"))
        require_count("max_rows", self.max_rows, 1)
        seed, weighed = resolve_seed(self.random_state), np.flatnonzero(row_weights(table))
        table = table.take(weighed[some_rows(len(weighed), self.max_rows, seed)])
        targets, scale = table.targets, OutputScale.fit(table)
        inputs, X = Inputs.fit_transform(table, "compressed", reach=1.0)
        Y, patterns = scale.standardize(targets.values), by_known_rows(table)
        electorates, sizes = np.zeros((2, Y.shape[1]), dtype=np.int64)
        model = KnnModel(
            inputs, X, Y, row_weights(table), [rows for rows, _ in patterns], electorates, sizes,
            self.weights == "distance", scale,
        )  # fmt: skip
        for electorate, (rows, alike) in enumerate(patterns):
            outputs = targets.outputs(alike)
            electorates[outputs] = electorate
            if self.n_neighbors is None:
                losses = _held_out_losses(model.select(outputs), table, rows, seed)
                sizes[outputs] = _SIZES[
                    best_for_each_target(losses, targets.select(alike.tolist()))
                ]
            else:
                sizes[outputs] = self.n_neighbors
        return IndependentFitter(model, targets)

    def targets_interact(self, targets: Targets) -> bool:
        return False


def _held_out_losses(model: KnnModel, table: Table, rows: Ints, seed: int) -> Floats:
    """Weighted squared errors, shape (sizes, outputs), leaving out single rows or inner folds."""
    losses = np.zeros((len(_SIZES), model.Y.shape[1]))
    splits = [] if rows_are_independent(table) else inner_splits(table.take(rows), _FOLDS, seed)
    searches = []
    for train, test in splits:
        tested = rows[test[some_rows(len(test), _MOST_CHECKED_ROWS // _FOLDS, seed)]]
        searches.append((tested, *model.search(rows[train], model.X[tested], _SIZES[0])))
    if not splits and len(rows) > 1:
        tested = rows[some_rows(len(rows), _MOST_CHECKED_ROWS, seed)]
        distances, found = model.search(rows, model.X[tested], _SIZES[0] + 1)
        others = found != tested[:, None]
        # Among many duplicates a row may not find itself.
        others[others.all(axis=1), -1] = False
        shape = (len(tested), -1)
        searches.append((tested, distances[others].reshape(shape), found[others].reshape(shape)))
    for tested, distances, found in searches:
        for candidate, size in enumerate(_SIZES):
            errors = model.shares(distances, found, size) @ model.Y - model.Y[tested]
            losses[candidate] += model.row_weights[tested] @ errors**2
    return losses


class KnnRegressor(Regressor, Knn):
    """Nearest-neighbour regression, with the chosen sizes in `model_.sizes`. See `Knn`."""


class KnnClassifier(Classifier, Knn):
    """Nearest-neighbour classification. See `Knn`."""
