"""Features as a byte a cell: the number of the bin that holds the value."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from mtp_study.arrays import Floats, Ints
from mtp_study.data.table import Features, Table
from mtp_study.learners.inputs import Inputs, dense, row_weights
from mtp_study.learners.local_boosting.kernels import MOST_BINS, Bins

MOST_SPARSE_COLUMNS = 2000
"""Bins are dense, so of sparse features only those with the most entries are used."""

_COLUMNS_A_BLOCK = 64


@dataclass(frozen=True)
class Binning:
    """`edges[i]` divides the encoded column `columns[i]`, and is filled up with infinity."""

    inputs: Inputs
    columns: Ints
    edges: Floats

    @classmethod
    def fit(cls, table: Table) -> Self:
        inputs, X = Inputs.fit_transform(table, "none")
        weights, columns = row_weights(table), np.arange(X.shape[1])
        X, weights = X[weights > 0], weights[weights > 0]
        if sparse.issparse(X):
            commonest = np.argsort(-X.count_nonzero(axis=0), kind="stable")
            columns = np.sort(commonest[:MOST_SPARSE_COLUMNS])
        edges = np.array([_edges(values, weights) for values in _each_column(X, columns)])
        varies = np.isfinite(edges[:, 0])
        varies[0] |= not varies.any()
        return cls(inputs, columns[varies], edges[varies])

    @property
    def n_bins(self) -> Ints:
        return np.asarray(1 + np.isfinite(self.edges).sum(axis=1))

    def transform(self, features: Features) -> Bins:
        bins = np.empty((len(features), len(self.columns)), np.uint8)
        for at, values in enumerate(_each_column(self.inputs.transform(features), self.columns)):
            bins[:, at] = np.searchsorted(self.edges[at], values)
        return bins


def _each_column(X: Any, columns: Ints) -> Iterator[Floats]:
    X = X.tocsc() if sparse.issparse(X) else X
    for block in gen_batches(len(columns), _COLUMNS_A_BLOCK):
        yield from dense(X[:, columns[block]]).T


def _edges(values: Floats, weights: Floats) -> Floats:
    """Midway between all distinct values, or of too many, between bins of about equal weight."""
    distinct, positions = np.unique(values, return_inverse=True)
    lower = np.arange(len(distinct) - 1)
    if len(distinct) > MOST_BINS:
        running = np.cumsum(np.bincount(positions, weights))
        ends = np.searchsorted(running, running[-1] * np.arange(1, MOST_BINS) / MOST_BINS)
        lower = np.unique(np.minimum(ends, len(distinct) - 2))
    edges = np.full(MOST_BINS - 1, np.inf)
    edges[: len(lower)] = distinct[lower] / 2 + distinct[lower + 1] / 2
    return edges
