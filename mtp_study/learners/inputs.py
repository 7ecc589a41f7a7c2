"""Features as a complete numeric matrix, for learners that know neither categories nor gaps."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from mtp_study.arrays import Floats, Ints
from mtp_study.data.table import Features, Table

Scaling = Literal["none", "centered", "linear", "compressed"]

MOST_CATEGORIES = 256
"""A nominal feature's most frequent categories get a column each; the others count as unseen."""

_LARGEST_MEAN_COUNT = 10
_ROWS_FOR_A_MEDIAN = 4096
# In geometric means of the deviations. For a normal feature it is two standard deviations.
_KNEE = 4.0


@dataclass(frozen=True)
class Inputs:
    """Imputing, scaling and one-hot encoding, fitted on training rows. Sparse stays sparse.

    A numeric feature is centred on its median and divided by the root mean square of the
    deviations that are not zero. That is about the standard deviation for a continuous feature,
    but it leaves a rare 0/1 feature at 0/1, where standardising would blow it up. "compressed"
    first takes the asinh of the deviations, which bends heavy tails and spares the bulk.

    A gap becomes the median, and is marked in a column of its own if training had gaps there.
    """

    is_sparse: bool
    numeric: Ints
    categories: list[tuple[int, Floats]]
    centers: Floats
    fills: Floats
    marked: Ints
    knees: Floats | None = None
    scales: Floats | None = None
    bounds: Floats | None = None

    @classmethod
    def fit_transform(
        cls,
        table: Table,
        scaling: Scaling,
        *,
        reach: float | None = None,
        keep_gaps: bool = False,
    ) -> tuple[Self, Any]:
        """The encoding and the training matrix.

        New values are held within `reach` times a feature's training range beyond that range.
        `keep_gaps` leaves NaN in numeric features, for unscaled learners that handle it.
        """
        features, weights = table.features, row_weights(table)
        # Two categories need one column, as a number does.
        numeric = np.flatnonzero(features.n_categories <= 2)
        categories = [
            (column, _frequent(_codes(features, column), weights))
            for column in np.flatnonzero(features.n_categories > 2).tolist()
        ]
        is_sparse = sparse.issparse(features.values)
        numbers = _numbers(features, numeric, is_sparse)
        medians, zeros = _medians(numbers, weights), np.zeros(len(numeric))
        marked = np.flatnonzero(weights @ _like(numbers, np.isnan(_cells(numbers)[0])))
        centers, fills = (zeros, medians) if scaling == "none" else (medians, zeros)
        if keep_gaps:
            fills, marked = np.full(len(numeric), np.nan), marked[:0]
        inputs = cls(is_sparse, numeric, categories, centers, fills, marked)
        if scaling in ("none", "centered"):
            return inputs, inputs.transform(features)
        deviations = inputs._deviations(numbers)
        cells, at = _cells(deviations)
        if reach is not None:
            weighed = deviations if weights.all() else deviations[weights > 0]
            low, high = (dense(extreme(axis=0)).ravel() for extreme in (weighed.min, weighed.max))
            margin = reach * (high - low)
            inputs = replace(inputs, bounds=np.array([low - margin, high + margin]))
        counts = weights @ _like(deviations, cells != 0)
        counts[counts == 0] = 1
        if scaling == "compressed":
            logs = np.log(np.abs(cells), out=np.zeros_like(cells), where=cells != 0)
            knees = _KNEE * np.exp(weights @ _like(deviations, logs) / counts)
            inputs = replace(inputs, knees=knees)
            np.arcsinh(cells / knees[at], out=cells)
        scales = np.sqrt(weights @ _like(deviations, cells**2) / counts)
        # A feature that was constant in training says nothing, whatever it does later.
        scales[scales == 0] = np.inf
        cells /= scales[at]
        inputs = replace(inputs, scales=scales)
        return inputs, inputs._with_indicators(deviations, numbers, features)

    def transform(self, features: Features) -> Any:
        """The matrix of these rows: sparse if and only if the training rows were."""
        numbers = _numbers(features, self.numeric, self.is_sparse)
        deviations = self._deviations(numbers)
        cells, at = _cells(deviations)
        if self.bounds is not None:
            np.clip(cells, self.bounds[0][at], self.bounds[1][at], out=cells)
        if self.knees is not None:
            np.arcsinh(cells / self.knees[at], out=cells)
        if self.scales is not None:
            cells /= self.scales[at]
        return self._with_indicators(deviations, numbers, features)

    def _deviations(self, numbers: Any) -> Any:
        if self.is_sparse:
            # Only a column that is mostly stored has a median other than zero.
            ones = sparse.csr_array(np.ones((numbers.shape[0], 1)))
            deviations = numbers - ones @ sparse.csr_array(self.centers[None])
        else:
            deviations = numbers - self.centers
        cells, at = _cells(deviations)
        np.copyto(cells, self.fills[at], where=np.isnan(cells))
        return deviations

    def _with_indicators(self, matrix: Any, numbers: Any, features: Features) -> Any:
        blocks = [_one_hot(_codes(features, column), kept) for column, kept in self.categories]
        if len(self.marked):
            gappy = numbers[:, self.marked]
            blocks.append(_like(gappy, np.isnan(_cells(gappy)[0]).astype(np.float64)))
        if not self.is_sparse:
            return np.hstack([matrix, *map(dense, blocks)]) if blocks else matrix
        joined = sparse.hstack([matrix, *blocks], format="csr")
        joined.eliminate_zeros()
        # scikit-learn's compiled code takes 32-bit indices only.
        joined.indices, joined.indptr = sparse.safely_cast_index_arrays(joined)
        return joined


def row_weights(table: Table) -> Floats:
    return np.ones(len(table)) if table.weights is None else table.weights


def as_row_counts(weights: Floats | None, n_rows: int) -> Floats:
    """Small whole numbers count repeats of a row. Other weights have no scale, so get mean 1."""
    if weights is None or not weights.any():
        return np.full(n_rows, float(weights is None))
    mean = weights[weights > 0].mean()
    are_counts = mean <= _LARGEST_MEAN_COUNT and (weights == np.round(weights)).all()
    return np.array(weights if are_counts else weights / mean, dtype=np.float64)


def dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def _cells(matrix: Any) -> tuple[Floats, Any]:
    """The stored values, and the index that lines up a value a column with them."""
    return (matrix.data, matrix.indices) if sparse.issparse(matrix) else (matrix, slice(None))


def _like(matrix: Any, cells: Any) -> Any:
    if sparse.issparse(matrix):
        return sparse.csr_array((cells, matrix.indices, matrix.indptr), shape=matrix.shape)
    return cells


def _numbers(features: Features, columns: Ints, as_sparse: bool) -> Any:
    """These columns, in which a category that the encoder never saw is a gap."""
    n_categories = features.n_categories[columns]
    numbers = features.values
    if len(columns) < numbers.shape[1]:
        numbers = numbers[:, columns]
    numbers = sparse.csr_array(numbers) if as_sparse else dense(numbers)
    if not n_categories.any():
        return numbers
    cells, at = _cells(numbers)
    unseen = np.where(n_categories > 0, n_categories, np.nan)
    return _like(numbers, np.where(cells == unseen[at], np.nan, cells))


def _medians(numbers: Any, weights: Floats) -> Floats:
    """Each column's lower weighted median over its known cells; 0 if it has none."""
    rows = np.flatnonzero(weights)
    if len(rows) > _ROWS_FOR_A_MEDIAN:
        rows = np.random.default_rng(0).choice(rows, _ROWS_FOR_A_MEDIAN, replace=False)
    sample, weights = numbers[rows], weights[rows]
    medians, columns = np.zeros(sample.shape[1]), np.arange(sample.shape[1])
    if sparse.issparse(sample):
        columns = np.flatnonzero(2 * (weights @ (sample != 0)) >= weights.sum())
        sample = sample[:, columns].toarray()
    if (weights == weights[0]).all():
        ordered = np.sort(sample, axis=0)
        middle = (np.count_nonzero(~np.isnan(sample), axis=0) - 1) // 2
    else:
        order = np.argsort(sample, axis=0)
        ordered = np.take_along_axis(sample, order, axis=0)
        running = np.cumsum(weights[order] * ~np.isnan(ordered), axis=0)
        middle = (2 * running >= running[-1]).argmax(axis=0)
    medians[columns] = np.nan_to_num(ordered[middle, np.arange(len(columns))])
    return medians


def _codes(features: Features, column: int) -> Floats:
    """A nominal feature's codes, with -1 for a gap, which is a category like any other."""
    return np.nan_to_num(dense(features.values[:, [column]]).ravel(), nan=-1)


def _frequent(codes: Floats, weights: Floats) -> Floats:
    totals = np.bincount(codes.astype(np.int64) + 1, weights)
    commonest = np.argsort(-totals, kind="stable")[: min(MOST_CATEGORIES, np.count_nonzero(totals))]
    return np.sort(commonest).astype(np.float64) - 1


def _one_hot(codes: Floats, kept: Floats) -> Any:
    rows = np.flatnonzero(np.isin(codes, kept))
    at = (rows, np.searchsorted(kept, codes[rows]))
    return sparse.csr_array((np.ones(len(rows)), at), shape=(len(codes), len(kept)))
