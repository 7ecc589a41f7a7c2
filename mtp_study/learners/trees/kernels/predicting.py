"""Sending rows down a tree."""

import math
from typing import Any

import numpy as np

from mtp_study.arrays import Floats, Ints
from mtp_study.compiled import inlined, kernel, step
from mtp_study.learners.trees.kernels.lanes import lowest_bit, prefetch
from mtp_study.learners.trees.kernels.layout import LEAF, Rows, Tree, at

FLOCK = 64
"""Rows that descend together: as many as a word has bits."""
FLOCK_ROOM = 3 * FLOCK
"""How many more `places` than nodes `descend` needs."""

_VALUES_IN_A_CACHE_LINE = 8
# Of a longer row, a descent would leave most lines unread.
_MOST_VALUES_TO_PREFETCH = 128


@kernel
def add_predictions(tree: Tree, rows: Rows, chosen: Ints, outputs: Floats) -> None:
    """Add the tree's predictions for the chosen rows to those rows of `outputs`."""
    places, shares = np.empty(len(tree.nodes) + FLOCK_ROOM, np.int64), np.empty(len(tree.nodes))
    holders = np.zeros(rows.n_features, np.int64)
    descend(tree, rows, chosen, outputs, 0, outputs.shape[1], places, shares, holders)


@step
def descend(
    tree: Tree,
    rows: Rows,
    chosen: Ints,
    outputs: Floats,
    first: int,
    last: int,
    places: Ints,
    shares: Floats,
    holders: Ints,
) -> None:
    """As `add_predictions`, into the outputs from `first` up to `last`.

    The last three are working space. `holders` has a zero for each feature, before and after.
    """
    reached, spare = places[:FLOCK], places[FLOCK:]
    for start in range(0, len(chosen), FLOCK):
        flock = chosen[start : start + FLOCK]
        if len(rows.starts):
            _flip_holders(rows, flock, holders)
            _walk_sparse(tree.nodes, rows, flock, holders, reached, spare)
            _flip_holders(rows, flock, holders)
        else:
            _walk_dense(tree.nodes, rows, flock, reached, spare)
        for member in range(len(flock)):
            node = tree.nodes[at(reached[member])]
            leaf = node["child"] * (node["feature"] == LEAF)
            prefetch(tree.leaf_values, tree.leaf_starts[at(leaf)])
        for member in range(len(flock)):
            row = flock[member]
            _finish(tree, rows, row, reached[member], outputs[row, first:last], spare, shares)


@inlined
def _walk_dense(nodes: Any, rows: Rows, flock: Ints, reached: Ints, moving: Ints) -> None:
    """Take each row as far as a leaf, a set of categories or a missing value.

    The rows take turns and nothing branches, so the CPU waits for many nodes at once.
    """
    n_moving, width = len(flock), rows.n_features
    n_fetched = width if width <= _MOST_VALUES_TO_PREFETCH else 0
    for member in range(n_moving):
        reached[member], moving[member] = 0, member
        for feature in range(0, n_fetched, _VALUES_IN_A_CACHE_LINE):
            prefetch(rows.values, flock[member] * width + feature)
    while n_moving:
        n_turns, n_moving = n_moving, 0
        for turn in range(n_turns):
            member = moving[turn]
            place = reached[at(member)]
            node = nodes[at(place)]
            value = rows.values[at(flock[at(member)] * width + max(node["feature"], 0))]
            moves = (node["feature"] > LEAF) & (not math.isnan(value))
            place += moves * (node["child"] + (value <= node["threshold"]) - place)
            prefetch(nodes, place)
            reached[at(member)], moving[at(n_moving)] = place, member
            n_moving += moves


@inlined
def _flip_holders(rows: Rows, flock: Ints, holders: Ints) -> None:
    """Give each feature a bit for each member that stores a value of it, or take them away."""
    for member in range(len(flock)):
        for cell in range(at(rows.starts[flock[member]]), at(rows.starts[flock[member] + 1])):
            holders[at(rows.columns[cell])] ^= 1 << member


@inlined
def _walk_sparse(
    nodes: Any, rows: Rows, flock: Ints, holders: Ints, reached: Ints, stack: Ints
) -> None:
    """As `_walk_dense`. These trees are deep, and the rows with a zero pass a test all at once."""
    place, members, top = 0, ~(-2 << (len(flock) - 1)), 0
    while members or top:
        if not members:
            top -= 2
            place, members = stack[top], stack[top + 1]
        node = nodes[at(place)]
        is_plain, zero_side, leaving = node["feature"] > LEAF, node["threshold"] >= 0, 0
        asked = members & holders[at(node["feature"])] if is_plain else members
        while asked:
            member = lowest_bit(asked)
            asked &= asked - 1
            value = _value(rows, flock[member], node["feature"]) if is_plain else math.nan
            if math.isnan(value):
                reached[member], members = place, members ^ (1 << member)
            elif (value <= node["threshold"]) != zero_side:
                leaving |= 1 << member
        if leaving:
            stack[top], stack[top + 1] = node["child"] + (not zero_side), leaving
            members, top = members ^ leaving, top + 2
        place = node["child"] + zero_side


@inlined
def _finish(
    tree: Tree, rows: Rows, row: int, place: int, outputs: Floats, pending: Ints, shares: Floats
) -> None:
    """Take one row on from a node, through sets of categories and both ways at missing values."""
    share, n_pending = 1.0, 0
    while True:
        node = tree.nodes[at(place)]
        feature, child = node["feature"], node["child"]
        if feature == LEAF:
            _add_leaf(tree, child, share, outputs)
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
            found = _find(tree.subsets, start + 1, tree.subsets[at(start)], int(value))
            place = child + (found < 0)


@inlined
def _add_leaf(tree: Tree, leaf: int, share: float, outputs: Floats) -> None:
    start, stop = at(tree.leaf_starts[at(leaf)]), at(tree.leaf_starts[at(leaf + 1)])
    if stop - start == at(len(outputs)):
        for output in range(stop - start):
            outputs[output] += share * tree.leaf_values[start + output]
    else:
        for slot in range(start, stop):
            outputs[at(tree.leaf_outputs[slot])] += share * tree.leaf_values[slot]


@inlined
def _value(rows: Rows, row: int, feature: int) -> Any:
    if not len(rows.starts):
        return rows.values[at(row * rows.n_features + feature)]
    start = rows.starts[at(row)]
    cell = _find(rows.columns, start, rows.starts[at(row + 1)] - start, feature)
    return rows.values[at(cell)] if cell >= 0 else 0.0


@inlined
def _find(ascending: Any, start: int, size: int, key: int) -> int:
    """The key's position among `size` elements from `start` on, or -1."""
    while size > 1:
        half = size >> 1
        start += half * (ascending[at(start + half)] <= key)
        size -= half
    return start if size and ascending[at(start)] == key else -1
