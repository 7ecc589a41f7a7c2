"""Applying a chosen test to a node's rows."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtp_study.arrays import Ints
from mtp_study.compiled import inlined
from mtp_study.learners.trees.kernels.choosing import Test
from mtp_study.learners.trees.kernels.layout import (
    APART,
    HIGH,
    LEARN,
    MISSING,
    NO_LEVEL,
    Columns,
    Scratch,
    Settings,
    Stacks,
    at,
    level_of,
    row_of,
)
from mtp_study.learners.trees.kernels.ordering import (
    MOVES,
    STAYS,
)

_BOTH = STAYS | MOVES


@inlined
def threshold_of(settings: Settings, columns: Columns, column: int, test: Test) -> float:
    if settings.random_cuts:
        return test.threshold
    if test.below >= NO_LEVEL:
        return -math.inf
    start = columns.value_starts[at(column)]
    low: float = columns.values[at(start + test.below)]
    if not settings.midpoints or test.above < 0:
        return low
    high: float = columns.values[at(start + test.above)]
    middle = low / 2 + high / 2
    return middle if low < middle < high else low


@inlined
def mark_sides(
    settings: Settings,
    columns: Columns,
    scratch: Scratch,
    column: int,
    rows: Ints,
    entries: Ints,
    test: Test,
    subset: NDArray[np.int32],
) -> tuple[bool, float]:
    """Fill `scratch.sides`. Gives whether "yes" is the side that moves, and the node's `share`."""
    sides, inside, nominal = scratch.sides, scratch.inside, columns.nominal[column]
    usual, gap = columns.usual[column], _BOTH
    if settings.missing == LEARN and test.missing != APART:
        gap = MOVES if test.missing == HIGH else STAYS
    if nominal:
        values = columns.values[columns.value_starts[column] : columns.value_starts[column + 1]]
        for entry in entries:
            if level_of(entry) != MISSING:
                inside[level_of(entry)] = False
        if len(entries) < len(rows):
            inside[usual] = False
        for position in range(1, subset[0] + 1):
            inside[subset[position]] = True
            subset[position] = values[subset[position]]
    if len(entries) < len(rows):
        side = MOVES if (inside[usual] if nominal else usual <= test.above) else STAYS
        for row in rows:
            sides[at(row)] = side
    for entry in entries:
        level = level_of(entry)
        if level == MISSING:
            sides[row_of(entry)] = gap
        else:
            sides[row_of(entry)] = STAYS + (inside[level] > 0 if nominal else level <= test.above)
    yes, no, both = 0.0, 0.0, 0.0
    for row in rows:
        weight, side = scratch.weights[at(row)], sides[at(row)]
        yes, no = yes + weight * (side == MOVES), no + weight * (side == STAYS)
        both += weight * (side == _BOTH)
    if yes > no:
        for row in rows:
            side = sides[at(row)]
            sides[at(row)] = (side >> 1) | (side & STAYS) << 1
    if gap != _BOTH:
        return yes <= no, 1.0 if gap == MOVES else 0.0
    counted = both if test.missing == HIGH else 0.0
    return yes <= no, (yes + counted) / (yes + counted + no)


@inlined
def divide_rows(
    stacks: Stacks, scratch: Scratch, start: int, stop: int, top: int, share: float
) -> tuple[int, int]:
    """Give each child its rows, and say where they end. `share` is that of the moving side."""
    rows, weights, stay, move = stacks.rows, stacks.weights, start, top
    for position in range(at(start), at(stop)):
        row, weight = rows[position], weights[position]
        side: Any = np.int64(scratch.sides[at(row)])
        scratch.weights[at(row)] = 0
        rows[at(stay)] = rows[at(move)] = row
        weights[at(stay)] = weights[at(move)] = weight
        if side == _BOTH:
            weights[at(stay)], weights[at(move)] = weight * (1 - share), weight * share
        stay, move = stay + (side & STAYS), move + (side >> 1)
    return stay, move
