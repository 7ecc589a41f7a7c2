"""Sending rows down a tree."""

import math

import numpy as np
from numpy.typing import NDArray

from mtp_study.arrays import Floats, Ints
from mtp_study.compiled import inlined, kernel, step
from mtp_study.learners.trees.kernels.layout import LEAF, Rows, Tree, at

FLOCK = 64
"""Rows that descend together, so that the CPU waits for many nodes at once."""


@kernel
def add_predictions(tree: Tree, rows: Rows, chosen: Ints, outputs: Floats) -> None:
    """Add the tree's predictions for the chosen rows to those rows of `outputs`."""
    room = len(tree.nodes) + 2 * FLOCK
    descend(tree, rows, chosen, outputs, 0, np.empty(room, np.int64), np.empty(room))


@step
def descend(
    tree: Tree, rows: Rows, chosen: Ints, outputs: Floats, first: int, places: Ints, shares: Floats
) -> None:
    """As `add_predictions`, into the outputs from `first` on. The last two are working space."""
    nodes, reached, moving, pending = tree.nodes, places, places[FLOCK:], places[2 * FLOCK :]
    for start in range(0, len(chosen), FLOCK):
        flock = chosen[start : start + FLOCK]
        for member in range(len(flock)):
            reached[member], moving[member] = 0, member
        n_moving = len(flock) if nodes[0]["feature"] > LEAF else 0
        while n_moving:
            count, n_moving = n_moving, 0
            for position in range(count):
                member = moving[position]
                node = nodes[at(reached[at(member)])]
                value = _value(rows, flock[at(member)], node["feature"])
                if not math.isnan(value):
                    child = node["child"] + (value <= node["threshold"])
                    reached[at(member)], moving[at(n_moving)] = child, member
                    n_moving += nodes[at(child)]["feature"] > LEAF
        for member in range(len(flock)):
            _finish(tree, rows, flock[member], reached[member], outputs, first, pending, shares)


@inlined
def _finish(
    tree: Tree,
    rows: Rows,
    row: int,
    place: int,
    outputs: Floats,
    first: int,
    pending: Ints,
    shares: Floats,
) -> None:
    """Take one row on from a node, through sets of categories and both ways at missing values."""
    nodes, share, n_pending = tree.nodes, 1.0, 0
    while True:
        node = nodes[at(place)]
        feature, child = node["feature"], node["child"]
        if feature == LEAF:
            for slot in range(at(tree.leaf_starts[at(child)]), at(tree.leaf_starts[at(child + 1)])):
                output = at(first + tree.leaf_outputs[slot])
                outputs[at(row), output] += share * tree.leaf_values[slot]
            if not n_pending:
                return
            n_pending -= 1
            place, share = pending[n_pending], shares[n_pending]
            continue
        value = _value(rows, row, feature if feature > LEAF else LEAF - 1 - feature)
        if math.isnan(value):
            yes = node["share"]
            place = child + (yes == 0)
            if 0 < yes < 1:
                pending[n_pending], shares[n_pending] = child + 1, share * (1 - yes)
                share, n_pending = share * yes, n_pending + 1
        elif feature > LEAF:
            place = child + (value <= node["threshold"])
        else:
            start = int(node["threshold"])
            found = _find(tree.subsets, start + 1, tree.subsets[start], int(value))
            place = child + (found < 0)


@inlined
def _value(rows: Rows, row: int, feature: int) -> float:
    if not len(rows.starts):
        return float(rows.values[at(row * rows.n_features + feature)])
    start = rows.starts[at(row)]
    found = _find(rows.columns, start, rows.starts[at(row + 1)] - start, feature)
    return float(rows.values[at(found)]) if found >= 0 else 0.0


@inlined
def _find(keys: NDArray[np.integer], low: int, size: int, key: int) -> int:
    """The position of a key among `size` sorted ones from `low` on, or -1."""
    while size > 1:
        half = size >> 1
        low += half * (keys[at(low + half)] <= key)
        size -= half
    return low if size and keys[at(low)] == key else -1
