"""Sending rows down a tree."""

import math

import numpy as np
from numpy.typing import NDArray

from mtp_study.arrays import Floats, Ints
from mtp_study.compiled import inlined, kernel, step
from mtp_study.learners.trees.kernels.lanes import prefetch
from mtp_study.learners.trees.kernels.layout import LEAF, Rows, Tree, at

FLOCK = 32
"""Rows that descend together, so that the CPU waits for many nodes at once."""


@kernel
def add_predictions(tree: Tree, rows: Rows, chosen: Ints, outputs: Floats) -> None:
    """Add the tree's predictions for the chosen rows to those rows of `outputs`."""
    places, shares = np.empty(len(tree.nodes) + FLOCK, np.int64), np.empty(len(tree.nodes))
    descend(tree, rows, chosen, outputs, 0, places, shares, np.zeros(rows.n_features))


@step
def descend(
    tree: Tree,
    rows: Rows,
    chosen: Ints,
    outputs: Floats,
    first: int,
    places: Ints,
    shares: Floats,
    blank: Floats,
) -> None:
    """As `add_predictions`, into the outputs from `first` on.

    The last three are working space. `blank` is a row of zeros, into which a sparse row is spread.
    """
    nodes, reached, pending = tree.nodes, places, places[FLOCK:]
    if len(rows.starts):
        for row in chosen:
            for cell in range(at(rows.starts[row]), at(rows.starts[row + 1])):
                blank[at(rows.columns[cell])] = rows.values[cell]
            _finish(tree, blank, 0, True, 0, outputs[row, first:], pending, shares)
            for cell in range(at(rows.starts[row]), at(rows.starts[row + 1])):
                blank[at(rows.columns[cell])] = 0
        return
    for start in range(0, len(chosen), FLOCK):
        flock = chosen[start : start + FLOCK]
        n_moving = len(flock)
        for member in range(len(flock)):
            reached[member] = 0
        # No branch here: a row at a leaf, a set of categories or a missing value marks time.
        while 4 * n_moving > len(flock):
            n_moving = 0
            for member in range(len(flock)):
                place = reached[member]
                node = nodes[at(place)]
                feature = node["feature"]
                value = rows.values[at(flock[member] * rows.n_features + max(feature, 0))]
                moves = (feature > LEAF) & (not math.isnan(value))
                place += moves * (node["child"] + (value <= node["threshold"]) - place)
                prefetch(nodes, place)
                reached[member], n_moving = place, n_moving + moves
        for member in range(len(flock)):
            prefetch(tree.leaf_starts, nodes[at(reached[member])]["child"])
        for member in range(len(flock)):
            row, place = flock[member], reached[member]
            offset = row * rows.n_features
            _finish(tree, rows.values, offset, False, place, outputs[row, first:], pending, shares)


@inlined
def _finish(
    tree: Tree,
    values: Floats,
    offset: int,
    sparse: bool,
    place: int,
    outputs: Floats,
    pending: Ints,
    shares: Floats,
) -> None:
    """Take one row on from a node, through sets of categories and both ways at missing values."""
    nodes, share, n_pending = tree.nodes, 1.0, 0
    while True:
        node = nodes[at(place)]
        # Most tests on a sparse row say "no". In a loop of their own, the CPU can run ahead.
        while (
            sparse and node["feature"] > LEAF and values[at(node["feature"])] <= node["threshold"]
        ):
            node = nodes[at(node["child"] + 1)]
        feature, child = node["feature"], node["child"]
        if feature == LEAF:
            for slot in range(at(tree.leaf_starts[at(child)]), at(tree.leaf_starts[at(child + 1)])):
                outputs[at(tree.leaf_outputs[slot])] += share * tree.leaf_values[slot]
            if not n_pending:
                return
            n_pending -= 1
            place, share = pending[n_pending], shares[n_pending]
            continue
        value = values[at(offset + (feature if feature > LEAF else LEAF - 1 - feature))]
        if math.isnan(value):
            yes = node["share"]
            place = child + (yes == 0)
            if 0 < yes < 1:
                pending[n_pending], shares[n_pending] = child + 1, share * (1 - yes)
                share, n_pending = share * yes, n_pending + 1
        elif feature > LEAF:
            place = child + (value <= node["threshold"])
        else:
            place = child + (not _is_in_set(tree.subsets, int(node["threshold"]), int(value)))


@inlined
def _is_in_set(subsets: NDArray[np.int32], start: int, code: int) -> bool:
    low, size = start + 1, int(subsets[at(start)])
    while size > 1:
        half = size >> 1
        low += half * (subsets[at(low + half)] <= code)
        size -= half
    return bool(size and subsets[at(low)] == code)
