"""Synthetic rows, on which the very tree that will be handed over can be scored.

Inner folds say how good a group's trees are on average. One tree is far from that average, by the
luck of its tests, and no real row is left to show it. So rows are made from the training rows: the
features are mixed among neighbours, and a forest for each target says what the target would be.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics import pairwise_distances_chunked

from mtp_study.arrays import Floats, Ints
from mtp_study.data.table import Features, Split, Table
from mtp_study.learners.base import Fitter, Learner, Model
from mtp_study.learners.inputs import Inputs, row_weights
from mtp_study.learners.trees import ClusteringForest
from mtp_study.learners.trees.fitter import TreeFitter
from mtp_study.learners.trees.model import TreeModel
from mtp_study.partition import Group, Partition
from mtp_study.scoring.engine import Engine
from mtp_study.scoring.metrics import Metric
from mtp_study.scoring.rounds import Round
from mtp_study.scoring.scorer import Scorer

_ROWS = 4000
_MOST_CELLS = 20_000_000
_NEIGHBOURS = 8
_BLOCKS = 16
_MEGABYTES_OF_DISTANCES = 32


def synthetic_scorer(
    training: Table, learner: Learner, metric: Metric, engine: Engine, seed: int, deadline: float
) -> Scorer:
    """A scorer that fits each group once, on all of `training`."""
    n_rows, n_features = training.features.values.shape
    rng, weighed = np.random.default_rng(seed), np.flatnonzero(row_weights(training))
    n_new = max(n_rows, min(_ROWS, _MOST_CELLS // n_features))
    sources = np.resize(rng.permutation(len(weighed)), n_new)
    mixed = mix_with_neighbours(training.take(weighed), sources, rng)
    stack = sparse.vstack if sparse.issparse(mixed) else np.vstack
    origins = np.concatenate([np.arange(n_rows), weighed[sources]])
    table = Table(
        replace(training.features, values=stack([training.features.values, mixed])),
        training.targets.take(origins),
        None if training.weights is None else training.weights[origins],
    )
    rounds = [Round((Split(np.arange(n_rows), n_rows + np.arange(n_new)),))]
    # Class measures take probabilities as the truth; errors need values that scatter as real ones.
    forest = ClusteringForest(n_estimators=25, max_features=0.3, n_jobs=1, random_state=seed)
    teacher = forest if metric.kind == "classes" else OneTreeARow(forest)
    # A forest for each target, since one for all would favour the global tree.
    local = Partition.apart(len(table.targets))
    outputs, _ = Scorer(table, teacher, rounds, metric, engine).predict(local, deadline=deadline)
    targets = replace(table.targets, values=np.vstack([training.targets.values, outputs]))
    return Scorer(replace(table, targets=targets), learner, rounds, metric, engine)


def mix_with_neighbours(table: Table, sources: Ints, rng: np.random.Generator) -> Any:
    """The `sources` rows, with each cell kept or, as often, taken from one of their neighbours.

    This is MUNGE (Bucila et al. 2006) without its noise, so every value is a real one.
    """
    X, neighbours = table.features.values, _neighbours(table, rng)[sources]
    donors = np.column_stack([np.repeat(sources[:, None], _NEIGHBOURS, axis=1), neighbours])
    row_keys, column_keys = (rng.integers(2**31, size=n) for n in (len(sources), X.shape[1]))

    def donor_of(rows: Ints, columns: Ints) -> Ints:
        """A hash rather than a draw for each cell, so that sparse rows cost only their entries."""
        return np.asarray((row_keys[rows] * column_keys[columns] >> 20) % donors.shape[1])

    if not sparse.issparse(X):
        columns = np.arange(X.shape[1])
        blocks = np.array_split(np.arange(len(sources))[:, None], _BLOCKS)
        return np.vstack([X[donors[rows, donor_of(rows, columns)], columns] for rows in blocks])
    mixed = sparse.csr_array((len(sources), X.shape[1]))
    for number, rows in enumerate(donors.T):
        cells = X[rows].tocoo()
        cells.data[donor_of(*cells.coords) != number] = 0
        mixed += cells.tocsr()
    return mixed


def _neighbours(table: Table, rng: np.random.Generator) -> Ints:
    """Each row's nearest others; on a table with too few, some of them again."""
    n_rows = len(table)
    # Distances are rounded and their ties drawn, so that neither units nor sparseness choose.
    tie_breaks = 1e-7 * rng.random(n_rows)
    count = min(_NEIGHBOURS, max(n_rows - 1, 1))

    def nearest(distances: Floats, start: int) -> Ints:
        distances = distances.round(6) + tie_breaks
        np.fill_diagonal(distances[:, start:], np.inf)
        found = np.sort(np.argpartition(distances, count - 1, axis=1)[:, :count], axis=1)
        return found[:, np.arange(_NEIGHBOURS) % count]

    scaled = Inputs.fit_transform(table, "compressed")[1]
    blocks = pairwise_distances_chunked(
        scaled, reduce_func=nearest, working_memory=_MEGABYTES_OF_DISTANCES, squared=True
    )
    return np.vstack(list(blocks))


class OneTreeARow(Learner):
    """Predicts each row by one of the forest's trees: a draw from the targets, not their mean."""

    def __init__(self, forest: ClusteringForest) -> None:
        self.forest = forest

    def prepare(self, table: Table) -> Fitter:
        return _DrawingFitter(self.forest.prepare(table))


@dataclass
class _DrawingFitter(Fitter):
    forests: TreeFitter

    def fit(self, group: Group, n_jobs: int = 1) -> Model:
        return _Drawing(self.forests.fit(group, n_jobs))


@dataclass
class _Drawing(Model):
    forest: TreeModel

    @property
    def size(self) -> int:
        return self.forest.size

    def predict(self, features: Features) -> Floats:
        trees = self.forest.arrays
        shares = np.array_split(np.arange(len(features)), len(trees))
        return np.vstack(
            [
                replace(self.forest, arrays=[tree]).predict(features.take(rows))
                for tree, rows in zip(trees, shares, strict=True)
            ]
        )
