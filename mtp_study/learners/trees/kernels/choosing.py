"""A node's best test, over all features or a random few."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtp_study.arrays import Ints
from mtp_study.compiled import inlined
from mtp_study.learners.trees.kernels.candidates import (
    best_subset,
    best_threshold,
    random_threshold,
    start_sums,
)
from mtp_study.learners.trees.kernels.chance import uniform
from mtp_study.learners.trees.kernels.impurity import deviance
from mtp_study.learners.trees.kernels.layout import (
    APART,
    BLEND,
    HIGH,
    LEARN,
    LEAST_GAIN,
    LOW,
    MISSING,
    NO_LEVEL,
    PAPER,
    WEIGHT,
    Columns,
    Goal,
    Lookup,
    Scratch,
    Settings,
    Sketch,
    Stacks,
    Sums,
    at,
    level_of,
)
from mtp_study.learners.trees.kernels.ordering import list_column
from mtp_study.learners.trees.kernels.screens import (
    FEWEST_SCREENED,
    ceiling,
    overlap_node,
    sparse_promises,
)
from mtp_study.learners.trees.kernels.sweep import bar_after
from mtp_study.learners.trees.kernels.widths import prepare_node, screen, sweep_in_lanes

# A set of categories that does no better than chance is tried only if nothing else gains.
_LAST_RESORT = 1e-3


class Test(NamedTuple):
    """Levels up to `above` say "yes", and `below` is the next; or the levels of a set do.

    `missing` is where the search had the missing values. Only a random test has its `threshold`.
    """

    gain: float
    segment: int
    missing: int
    above: int
    below: int
    threshold: float


@inlined
def best_test(
    settings: Settings,
    columns: Columns,
    lookup: Lookup,
    goal: Goal,
    stacks: Stacks,
    scratch: Scratch,
    sums: Sums,
    sketch: Sketch,
    node: int,
    rows: Ints,
    unweighted: bool,
    first: int,
    last: int,
    subset: NDArray[np.int32],
) -> Test:
    """The best test among segments `first` to `last`. Its gain is zero if none is allowed."""
    segments, entries, weights = stacks.segments, stacks.entries, scratch.weights
    weight, least, random = sums.nodes[node, WEIGHT], settings.least_weight, settings.random_cuts
    draws, lanes = settings.n_drawn < columns.n_features, 0 if random else goal.lanes
    sparse = len(sketch.starts) > 0 and not random
    screened = unweighted and goal.plain and settings.keep_lists and not (draws or sparse)
    screened &= len(rows) >= FEWEST_SCREENED
    blends = settings.missing == BLEND or (settings.missing == PAPER and goal.n_outputs > 1)
    # A test that sets some rows aside is not among the ways to part them all.
    effort = 0 if draws or settings.missing != LEARN else (last - first) >> 1
    highest = ceiling(goal, sums, node, rows, weights, least, effort) + LEAST_GAIN / 2
    prepare_node(lanes, screened, goal, sums, sketch, node, rows, weights, least)
    overlap = overlap_node(goal, sketch, sums.nodes[node], rows, sums.spare[0]) if sparse else 0.0

    best, drawn, segment = Test(0.0, 0, APART, 0, 0, 0.0), 0, first - 1
    while segment + 1 < last and bar_after(best.gain) <= highest:
        segment += 1
        if draws:
            drawn = _draw(segments, scratch, segment, last, drawn, columns.n_features)
            if drawn > settings.n_drawn and (best.gain or not settings.redraw):
                break
        elif screened and segments[at(segment), 2] - segments[at(segment), 1] == len(rows):
            bar = bar_after(best.gain)
            segment = screen(
                goal.lanes,
                goal.n_outputs,
                sketch,
                columns.nominal,
                segments,
                entries,
                segment,
                last,
                len(rows),
                blends,
                bar,
            )
            if segment == last:
                break
        slot = at(segment)
        column, start, stop = segments[slot, 0], segments[slot, 1], segments[slot, 2]
        nominal = columns.nominal[at(column)]
        if not settings.keep_lists:
            stop = list_column(
                columns, lookup, scratch, column, rows, entries, nominal or not random
            )
        if stop == start:
            continue
        own = entries[start:stop]
        usual = columns.usual[at(column)] if len(own) < len(rows) else NO_LEVEL
        gaps = _has_gaps(own, nominal or not random)

        if nominal:
            missing = LOW if settings.missing == LEARN or not gaps else APART
            start_sums(goal, sums, node, weights, own, missing)
            gain, count = best_subset(goal, sums, scratch, own, usual, missing, least, random)
            if settings.discount and count > 2 and not random:
                chance = deviance(goal, sums.nodes, node) * (count - 2) / (len(rows) - 1)
                # One test fits the noise of identical outputs fully, and of independent ones 1/T.
                gain = max(gain - chance / goal.n_outputs**0.5, gain * _LAST_RESORT)
            if gain > bar_after(best.gain):
                missing = HIGH if _write_subset(scratch, count, subset) else missing
                best = Test(gain, segment, missing if gaps else APART, 0, 0, 0.0)
            continue
        if random:
            missing = APART if gaps else LOW
            if gaps and settings.missing == LEARN:
                missing = LOW if uniform(scratch.random) < 0.5 else HIGH
            start_sums(goal, sums, node, weights, own, missing)
            values = columns.values[at(columns.value_starts[at(column)]) :]
            gain, above, threshold = random_threshold(
                goal, sums.spare, scratch, own, usual, missing, values, least
            )
            if gain > bar_after(best.gain):
                best = Test(gain, segment, missing if gaps else APART, above, 0, threshold)
            continue
        if sparse and level_of(own[-1]) < usual:
            bar = bar_after(best.gain)
            if not sparse_promises(sketch, weights, own, overlap, weight, least, bar):
                continue

        first_try, last_try = _places_of_missing(settings, blends) if gaps else (LOW, LOW)
        for missing in range(first_try, last_try + 1):
            if lanes:
                gain, above, below = sweep_in_lanes(
                    lanes, sums.centred, weights, own, usual, missing, weight, least, best.gain
                )
            else:
                start_sums(goal, sums, node, weights, own, missing)
                gain, above, below = best_threshold(
                    goal, sums.spare, weights, own, usual, missing, least, best.gain
                )
            if gain:
                best = Test(gain, segment, missing if gaps else APART, above, below, 0.0)
    return best


@inlined
def _places_of_missing(settings: Settings, blends: bool) -> tuple[int, int]:
    """The first and the last place at which to try the missing values."""
    if settings.missing == LEARN:
        return LOW, HIGH
    return (APART, APART) if blends else (HIGH, HIGH)


@inlined
def _has_gaps(entries: Ints, ordered: bool) -> bool:
    gaps = False
    for position in range(len(entries) - 1 if ordered else 0, len(entries)):
        gaps |= level_of(entries[at(position)]) == MISSING
    return gaps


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
def _write_subset(scratch: Scratch, count: int, subset: NDArray[np.int32]) -> bool:
    """The set's size, then its levels in the order of their categories. Is "missing" in it?"""
    size = 0
    for slot in range(count - 1, -1, -1):
        if scratch.inside[slot] and scratch.levels[slot] != MISSING:
            size += 1
            subset[size] = scratch.levels[slot]
    subset[0] = size
    return bool(scratch.inside[count - 1]) and scratch.levels[count - 1] == MISSING
