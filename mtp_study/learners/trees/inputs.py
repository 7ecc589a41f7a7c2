"""Features and targets in the forms that the kernels read."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import entr

from mtp_study.arrays import Floats, Ints
from mtp_study.data.table import Features, Targets
from mtp_study.learners.trees.kernels.layout import (
    CLASS_ENTROPY,
    LABEL_ENTROPY,
    VARIANCE,
    Columns,
    Lookup,
    Outputs,
    Rows,
)
from mtp_study.learners.trees.kernels.listing import USUAL_SHARE, list_columns, tabulate_levels

_CELLS_IN_A_BLOCK = 1 << 19
_ROWS_FOR_AN_ENTRY_OF_A_SHORT_LIST = 32
_NO_INDEX = np.empty(0, np.int64)


def as_rows(features: Features) -> Rows:
    values = _without_unseen(features)
    if isinstance(values, np.ndarray):
        return Rows(_plain(values, np.float64).ravel(), _NO_INDEX, _NO_INDEX, *values.shape)
    indices, starts = _plain(values.indices, np.int64), _plain(values.indptr, np.int64)
    return Rows(_plain(values.data, np.float64), indices, starts, *map(int, values.shape))


def as_columns(features: Features, n_jobs: int) -> Columns:
    """Sort each feature, in blocks so that the working memory stays small."""
    values = _without_unseen(features)
    n_rows, n_features = values.shape
    dense = isinstance(values, np.ndarray)
    width = max(_CELLS_IN_A_BLOCK // max(n_rows, 1), 1) if dense else n_features

    def listed(first: int) -> tuple[Any, ...]:
        return _list_block(values[:, first : first + width] if dense else values)

    with ThreadPoolExecutor(n_jobs) as threads:
        blocks = list((threads.map if n_jobs > 1 else map)(listed, range(0, n_features, width)))
    entries, levels, summary = map(np.concatenate, zip(*blocks, strict=True))
    varied = np.flatnonzero(summary[:, 0])
    starts = np.zeros((2, len(varied) + 1), np.int64)
    starts[:, 1:] = summary[varied, :2].cumsum(axis=0).T
    # Two categories are split as the numbers 0 and 1.
    nominal = features.n_categories[varied] > 2
    usual = summary[varied, 2]
    return Columns(entries, starts[0], levels, starts[1], usual, varied, nominal, n_features)


def as_lookup(columns: Columns, n_rows: int) -> Lookup:
    """Levels by row: a table for the long lists, and the short ones sorted by row."""
    lengths = np.diff(columns.starts)
    long = lengths * _ROWS_FOR_AN_ENTRY_OF_A_SHORT_LIST >= n_rows
    levels = np.empty((long.sum(), n_rows), np.int32)
    tabulate_levels(columns, np.flatnonzero(long), levels)
    short = columns.entries[np.repeat(~long, lengths)]
    lengths[long] = 0
    by_row = short[np.lexsort((short.astype(np.uint32), np.repeat(np.arange(len(long)), lengths)))]
    # A row's levels lie together, so that a small node finds all it needs in the CPU's cache.
    slots, starts = np.where(long, long.cumsum() - 1, -1), np.append(0, lengths.cumsum())
    return Lookup(levels.T.copy(), slots, by_row, starts)


def _list_block(block: Any) -> tuple[Any, ...]:
    n_rows, width = block.shape
    if isinstance(block, np.ndarray):
        cells = _plain(block.T, np.float64)
        rows, starts, order = _NO_INDEX, np.arange(width + 1) * n_rows, cells.argsort(axis=1)
        most_entries = cells.size
    else:
        block = sparse.csc_array(block)
        cells, rows = _plain(block.data, np.float64), _plain(block.indices, np.int64)
        starts = _plain(block.indptr, np.int64)
        counts = np.diff(starts)
        order = np.lexsort((cells, np.repeat(np.arange(width), counts)))
        order -= np.repeat(starts[:-1], counts)
        most_entries = np.where(counts >= (1 - USUAL_SHARE) * n_rows - 1, n_rows, counts).sum()
    entries, values = np.empty(most_entries, np.int64), np.empty(cells.size + width)
    summary = np.zeros((width, 3), np.int64)
    list_columns(cells.ravel(), rows, starts, order.ravel(), int(n_rows), entries, values, summary)
    n_entries, n_values = summary[:, :2].sum(axis=0)
    return entries[:n_entries], values[:n_values].copy(), summary


def _without_unseen(features: Features) -> Any:
    """The values, with a category that the encoder never saw as a missing value."""
    values, nominal = features.values, np.flatnonzero(features.n_categories)
    if not isinstance(values, np.ndarray):
        values = values if values.has_sorted_indices else values.sorted_indices()
    if not len(nominal):
        return values
    unseen_code = np.where(features.n_categories, features.n_categories, np.nan)
    if isinstance(values, np.ndarray):
        unseen = values >= unseen_code
        return np.where(unseen, np.nan, values) if unseen.any() else values
    cells = np.where(values.data >= unseen_code[values.indices], np.nan, values.data)
    return sparse.csr_array((cells, values.indices, values.indptr), values.shape)


def _plain(array: Any, dtype: Any) -> Any:
    """numba would compile anew for a read-only or strided array."""
    return np.require(array, dtype, ["C", "W", "A"])


def as_outputs(targets: Targets, weights: Floats, entropy: bool) -> tuple[Outputs, Floats]:
    """The outputs, and each target's impurity over all rows.

    Each output is a contiguous row here, so its sums round the same whatever stands beside it.
    """
    values = np.array(targets.values.T, dtype=np.float64, order="C")
    n_classes: Ints = np.repeat(targets.n_classes, targets.widths)
    offsets, scales, means = np.zeros(len(values)), np.ones(len(values)), np.zeros(len(values))
    for output, cells in enumerate(values):
        known = ~np.isnan(cells) & (weights > 0)
        if not known.any():
            offsets[output] = 1 / n_classes[output] if n_classes[output] else 0
        elif n_classes[output]:
            means[output] = (cells[known] * weights[known]).sum() / weights[known].sum()
        else:
            offsets[output], scales[output] = _mean_and_spread(cells[known], weights[known])
            cells[:] = (cells - offsets[output]) / scales[output]
    kinds = np.full(len(values), VARIANCE)
    impurities = means * (1 - means)
    if entropy:
        kinds[n_classes == 2], kinds[n_classes > 2] = LABEL_ENTROPY, CLASS_ENTROPY
        impurities = entr(means) + (n_classes == 2) * entr(1 - means)
    by_target = np.add.reduceat(impurities, targets.offsets[:-1])
    owners = np.repeat(np.arange(len(targets)), targets.widths)
    outputs = Outputs(values, offsets, scales, kinds, n_classes > 0, owners, weights)
    return outputs, np.where(by_target > 0, by_target, 1)


def _mean_and_spread(cells: Floats, weights: Floats) -> tuple[float, float]:
    # Measured from one cell and in units of the range, no offset or scale costs precision.
    shifted = cells - cells[0]
    reach = np.abs(shifted).max()
    if not reach:
        return cells[0], 1.0
    shifted /= reach
    mean = (shifted * weights).sum() / weights.sum()
    spread = np.sqrt(((shifted - mean) ** 2 * weights).sum() / weights.sum())
    return cells[0] + mean * reach, spread * reach
