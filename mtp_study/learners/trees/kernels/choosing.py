"""A node's best test, over all features or a random few."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtp_study.arrays import Ints
from mtp_study.compiled import inlined, step
from mtp_study.learners.trees.kernels.candidates import (
    best_subset,
    best_threshold,
    random_threshold,
    sum_known,
)
from mtp_study.learners.trees.kernels.chance import uniform
from mtp_study.learners.trees.kernels.lanes import zeros
from mtp_study.learners.trees.kernels.layout import (
    NO_LEVEL,
    WEIGHT,
    Columns,
    Goal,
    Places,
    Scratch,
    Settings,
    Stacks,
    Sums,
    at,
)
from mtp_study.learners.trees.kernels.ordering import list_column
from mtp_study.learners.trees.kernels.sweep import bar_after, centre, sweep


class Test(NamedTuple):
    """Levels up to `level` say "yes"; for a set of categories, the levels in `subset` do."""

    gain: float
    segment: int
    level: int
    threshold: float


@step
def best_test(
    settings: Settings,
    columns: Columns,
    index: Places,
    goal: Goal,
    stacks: Stacks,
    scratch: Scratch,
    sums: Sums,
    node: int,
    rows: Ints,
    first: int,
    last: int,
    subset: NDArray[np.int32],
) -> Test:
    """The best test among segments `first` to `last`. Its gain is zero if none is allowed."""
    segments, entries, weights = stacks.segments, stacks.entries, scratch.weights
    weight, least = sums.nodes[node, WEIGHT], settings.least_weight
    lanes = 0 if settings.random_cuts else goal.lanes
    if lanes == 1:
        centre(zeros(1), goal, sums, node, rows, weights)
    elif lanes == 4:
        centre(zeros(4), goal, sums, node, rows, weights)
    elif lanes == 8:
        centre(zeros(8), goal, sums, node, rows, weights)
    elif lanes == 16:
        centre(zeros(16), goal, sums, node, rows, weights)

    best, drawn = Test(0.0, 0, 0, 0.0), 0
    for segment in range(first, last):
        if settings.n_drawn < columns.n_features:
            drawn = _draw(segments, scratch, segment, last, drawn, columns.n_features)
            if drawn > settings.n_drawn and (best.gain or not settings.redraw):
                break
        slot = at(segment)
        column, start, stop = segments[slot, 0], segments[slot, 1], segments[slot, 2]
        nominal = columns.nominal[at(column)]
        if not settings.keep_lists:
            ordered = nominal or not settings.random_cuts
            stop = list_column(columns, index, scratch, column, rows, entries, ordered)
            if not stop:
                continue
        usual = columns.usual[at(column)] if stop - start < len(rows) else NO_LEVEL

        if lanes and not nominal:
            given = (sums.centred, weights, entries, start, stop, usual, weight, least, best.gain)
            if lanes == 1:
                gain, above, below = sweep(zeros(1), *given)
            elif lanes == 4:
                gain, above, below = sweep(zeros(4), *given)
            elif lanes == 8:
                gain, above, below = sweep(zeros(8), *given)
            else:
                gain, above, below = sweep(zeros(16), *given)
        else:
            own = entries[start:stop]
            sum_known(goal, sums, node, weights, own)
            if nominal:
                gain, count = best_subset(
                    goal, sums, scratch, own, usual, least, settings.random_cuts
                )
                if gain > bar_after(best.gain):
                    best = Test(gain, segment, 0, 0.0)
                    _write_subset(scratch, count, subset)
                continue
            if settings.random_cuts:
                values = columns.values[columns.value_starts[column] :]
                gain, above, threshold = random_threshold(
                    goal, sums.spare, scratch, own, usual, values, least
                )
                if gain > bar_after(best.gain):
                    best = Test(gain, segment, above, threshold)
                continue
            gain, above, below = best_threshold(
                goal, sums.spare, weights, own, usual, least, best.gain
            )
        if gain:
            best = Test(gain, segment, above, _threshold(settings, columns, column, above, below))
    return best


@inlined
def _draw(segments: Ints, scratch: Scratch, segment: int, last: int, drawn: int, n: int) -> int:
    """Swap a random later segment into this place, and count the draws among `n` features.

    Constant features have no segment, but a draw can fall on one.
    """
    while True:
        choice = segment + int(uniform(scratch.random) * (n - drawn))
        drawn += 1
        if choice < last:
            break
    for field in range(3):
        held = segments[at(segment), field]
        segments[at(segment), field] = segments[at(choice), field]
        segments[at(choice), field] = held
    return drawn


@inlined
def _threshold(settings: Settings, columns: Columns, column: int, above: int, below: int) -> float:
    start = columns.value_starts[at(column)]
    high: float = columns.values[at(start + above)]
    low: float = columns.values[at(start + below)]
    middle = low / 2 + high / 2
    return middle if settings.midpoints and low < middle < high else low


@inlined
def _write_subset(scratch: Scratch, count: int, subset: NDArray[np.int32]) -> None:
    """The set's size, then its levels in the order of their categories."""
    size = 0
    for slot in range(count - 1, -1, -1):
        if scratch.inside[slot]:
            size += 1
            subset[size] = scratch.levels[slot]
    subset[0] = size
