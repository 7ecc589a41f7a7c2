"""Boosted trees of one output, on features cut into bins.

A tree is complete: node i has the children 2i and 2i + 1, the root is 1, and a row goes to the
second child if its bin is above the node's cut. A node without a test has a cut above every bin.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtp_study.arrays import Floats, Ints
from mtp_study.compiled import kernel, step
from mtp_study.learners.trees.kernels.lanes import load, prefetch, store, zeros

Bins = NDArray[np.uint8]

MOST_BINS = 64
NO_TEST = 255
# A test must beat the best so far by this share, so that rounding does not break ties.
_MARGIN = 1 + 1e-9
_ROWS_AHEAD = 8


class Trees(NamedTuple):
    """Each of shape (trees, 2 ** depth): the nodes' columns and cuts, and the leaves' values."""

    columns: NDArray[np.int32]
    cuts: Bins
    leaves: Floats


class Goal(NamedTuple):
    """Squared error from `values`, or with `logistic` cross-entropy; margins begin at `start`."""

    values: Floats
    weights: Floats
    logistic: bool
    start: float


@kernel
def boost(
    bins: Bins, n_bins: Ints, drawn: Ints, goal: Goal, rate: float, penalty: float, trees: Trees
) -> None:
    """Fill `trees`, tree t from the columns `drawn[t]`.

    `penalty` is added to each leaf's curvature, and is also the least that a leaf may have.
    """
    n_leaves, rows = trees.leaves.shape[1], np.flatnonzero(goal.weights)
    margins, slopes = np.full(len(bins), goal.start), np.empty((len(bins), 2))
    histograms = np.empty((n_leaves, drawn.shape[1] * MOST_BINS, 2))
    spans, sums = np.empty((2 * n_leaves, 2), np.int64), np.zeros((2 * n_leaves, 2))
    starts, spare = np.zeros(drawn.shape[1] + 1, np.int64), np.empty_like(rows)
    for tree in range(len(drawn)):
        columns, order = drawn[tree], rows.copy()
        for position, column in enumerate(columns):
            starts[position + 1] = starts[position] + n_bins[column]
        spans[1, 0], spans[1, 1] = 0, len(rows)
        sums[1, 0], sums[1, 1] = _fill_slopes(goal, rows, margins, slopes)
        _count(bins, order, columns, starts, slopes, histograms[1])
        for node in range(1, n_leaves):
            (first, last), low, high = spans[node], 2 * node, 2 * node + 1
            position, cut = _best_test(histograms[node], starts, sums[node], penalty, sums[low])
            trees.columns[tree, node], trees.cuts[tree, node] = columns[position], cut
            middle = first + _divide(bins[:, columns[position]], cut, order[first:last], spare)
            spans[low, 0], spans[low, 1], spans[high, 0], spans[high, 1] = (
                first,
                middle,
                middle,
                last,
            )
            sums[high, 0], sums[high, 1] = (
                sums[node, 0] - sums[low, 0],
                sums[node, 1] - sums[low, 1],
            )
            if low < n_leaves:
                small, large = (low, high) if middle - first < last - middle else (high, low)
                own = order[spans[small, 0] : spans[small, 1]]
                _count(bins, own, columns, starts, slopes, histograms[small])
                _subtract(histograms[node], histograms[small], starts[-1], histograms[large])
        for leaf in range(n_leaves):
            node = n_leaves + leaf
            trees.leaves[tree, leaf] = value = -rate * sums[node, 0] / (sums[node, 1] + penalty)
            for row in order[spans[node, 0] : spans[node, 1]]:
                margins[row] += value


@kernel
def sum_of_trees(bins: Bins, trees: Trees) -> Floats:
    n_trees, n_leaves = trees.leaves.shape
    totals = np.zeros(len(bins))
    for row in range(len(bins)):
        for tree in range(n_trees):
            node = 1
            while node < n_leaves:
                node = 2 * node + (bins[row, trees.columns[tree, node]] > trees.cuts[tree, node])
            totals[row] += trees.leaves[tree, node - n_leaves]
    return totals


@step
def _fill_slopes(goal: Goal, rows: Ints, margins: Floats, slopes: Floats) -> tuple[float, float]:
    """Each row's gradient and curvature, and their sums."""
    gradient = curvature = 0.0
    for row in rows:
        output = 1 / (1 + np.exp(-margins[row])) if goal.logistic else margins[row]
        slopes[row, 0] = goal.weights[row] * (output - goal.values[row])
        slopes[row, 1] = goal.weights[row] * (output * (1 - output) if goal.logistic else 1.0)
        gradient, curvature = gradient + slopes[row, 0], curvature + slopes[row, 1]
    return gradient, curvature


@step
def _count(
    bins: Bins, rows: Ints, columns: Ints, starts: Ints, slopes: Floats, histogram: Floats
) -> None:
    pair = zeros(2)
    for slot in range(starts[-1]):
        store(pair, histogram, slot)
    for turn, row in enumerate(rows):
        coming = rows[min(turn + _ROWS_AHEAD, len(rows) - 1)]
        prefetch(bins, coming * bins.shape[1])
        own, slope = bins[row], load(pair, slopes, row)
        for position in range(len(columns)):
            # Unsigned, so that no index is checked for being negative.
            slot = starts[position] + own[np.uint64(columns[position])]
            store(load(pair, histogram, slot) + slope, histogram, slot)


@step
def _subtract(whole: Floats, part: Floats, n_slots: int, rest: Floats) -> None:
    pair = zeros(2)
    for slot in range(n_slots):
        store(load(pair, whole, slot) - load(pair, part, slot), rest, slot)


@step
def _best_test(
    histogram: Floats, starts: Ints, whole: Floats, penalty: float, low: Floats
) -> tuple[int, int]:
    """The position among the drawn columns and the cut; `low` gets the first child's sums."""
    gradient, curvature, least = whole[0], whole[1], penalty / _MARGIN
    best, best_position, best_cut = gradient**2 / (curvature + penalty) * _MARGIN, 0, NO_TEST
    low[0], low[1] = gradient, curvature
    for position in range(len(starts) - 1 if curvature >= 2 * least else 0):
        g = h = 0.0
        for slot in range(starts[position], starts[position + 1] - 1):
            g, h = g + histogram[np.uint64(slot), 0], h + histogram[np.uint64(slot), 1]
            below, above = h + penalty, curvature - h + penalty
            scaled = g * g * above + (gradient - g) ** 2 * below
            if scaled > best * below * above and least <= h <= curvature - least:
                best = scaled / (below * above) * _MARGIN
                best_position, best_cut, low[0], low[1] = position, slot - starts[position], g, h
    return best_position, best_cut


@step
def _divide(column: Bins, cut: int, rows: Ints, spare: Ints) -> int:
    """Put the rows at or below the cut first, in their order, and count them."""
    n_low = n_high = 0
    for row in rows:
        rows[n_low] = spare[n_high] = row
        is_high = column[row] > cut
        n_low, n_high = n_low + 1 - is_high, n_high + is_high
    for position in range(n_high):
        rows[n_low + position] = spare[position]
    return n_low
