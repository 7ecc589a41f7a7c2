"""Cheap proofs that a feature cannot beat the best test so far. They never change a result."""

import math
from typing import Any

import numpy as np

from mtp_study.arrays import Bools, Floats, Ints
from mtp_study.compiled import inlined, step
from mtp_study.learners.trees.kernels.impurity import (
    KNOWN,
    YES,
    add,
    clear,
    combine,
    deviance,
    gain_of,
)
from mtp_study.learners.trees.kernels.lanes import (
    exceeds,
    load,
    lowest_bit,
    narrow,
    squared_lengths,
    store,
    zeros,
)
from mtp_study.learners.trees.kernels.layout import (
    FIRST,
    MISSING,
    WEIGHT,
    Goal,
    Sketch,
    Sums,
    at,
    level_of,
    row_at,
    row_of,
)

FEWEST_SCREENED = 4
_MOST_ENUMERATED = 7
_SINGLE_ROUNDING = 2.0**-24


@inlined
def ceiling(
    goal: Goal, sums: Sums, node: int, rows: Ints, weights: Floats, least: float, effort: int
) -> float:
    """A gain that no test can exceed. In a tiny node an early feature usually reaches it.

    Tries every way to part the rows, if there are at most `effort` ways.
    """
    if not 2 < len(rows) <= _MOST_ENUMERATED or 1 << len(rows) - 1 > effort:
        return deviance(goal, sums.nodes, node) if goal.plain else math.inf
    spare, highest, chosen = sums.spare, 0.0, 0
    combine(spare, KNOWN, sums.nodes, node, sums.nodes, node, 0.0)
    clear(spare, YES)
    for count in range(1, 1 << len(rows) - 1):
        flipped = lowest_bit(count)
        chosen ^= 1 << flipped
        row = rows[at(flipped)]
        add(spare, YES, goal.rows, row, weights[at(row)] * (2 * (chosen >> flipped & 1) - 1))
        gain = gain_of(goal, spare, YES, least)
        highest = gain if gain > highest else highest
    return highest


@inlined
def sketch_node(
    zero: Any, parts: int, goal: Goal, sketch: Sketch, sums: Floats, rows: Ints, least: float
) -> None:
    """Prepare `first_promising` for a node whose rows all weigh 1."""
    n_rows = len(rows)
    for part in range(parts):
        mean = load(zero, sums[FIRST:], part) * (1 / sums[WEIGHT])
        scale = load(zero, goal.root_emphasis, part)
        for row in rows:
            deviation = load(zero, goal.rows[at(row), FIRST:], part) - mean
            store(narrow(deviation * scale), sketch.centred, part * len(goal.rows) + row)
    # A sum that starts from its nearer end is off by at most a few roundings for each row.
    slack = (1 - 1e-5 - 4 * _SINGLE_ROUNDING * n_rows) / n_rows
    for position in range((n_rows // 2 + 3) & -4):
        few, slot = position + 1, at(position + (position & -4))
        balance = few * (n_rows - few) * slack if least <= few <= n_rows - least else math.inf
        sketch.balances[slot] = sketch.balances[slot + at(4)] = balance


@inlined
def first_promising(
    zero: Any,
    parts: int,
    sketch: Sketch,
    nominal: Bools,
    segments: Ints,
    entries: Ints,
    first: int,
    last: int,
    n_rows: int,
    blends: bool,
    bar: float,
) -> int:
    """The first segment from `first` on that may hold a gain above `bar`, or `last`.

    It also stops at the lists that it cannot judge.
    """
    for segment in range(first, last):
        start, stop = segments[at(segment), 1], segments[at(segment), 2]
        if stop - start < n_rows or nominal[at(segments[at(segment), 0])]:
            return segment
        known_stop, source = stop, entries
        while level_of(entries[at(known_stop - 1)]) == MISSING:
            known_stop -= 1
        if blends and known_stop < stop:
            return segment
        while True:
            if _promises(narrow(zero), parts, sketch, source, start, stop, bar):
                return segment
            if known_stop == stop:
                break
            # Once more, with the missing values above all others.
            for position in range(stop - known_stop):
                sketch.turned[position] = entries[at(known_stop + position)]
            for position in range(known_stop - start):
                sketch.turned[at(stop - known_stop + position)] = entries[at(start + position)]
            source, start, stop, known_stop = sketch.turned, 0, n_rows, n_rows
    return last


@inlined
def _promises(
    none: Any, parts: int, sketch: Sketch, entries: Ints, start: int, stop: int, bar: float
) -> bool:
    """Centred outputs add up to zero, so the sum from either end gives a cut's gain.

    This walks in from both ends, four rows a turn, in single precision.
    """
    eight, centred = narrow(zeros(8)), sketch.centred
    for part in range(parts):
        d, h, base = none, none, part * len(sketch.overlaps)
        for turn in range(((stop - start >> 1) + 3) >> 2):
            front, back = start + 4 * turn, stop - 4 * turn
            a = d + load(none, centred, base + row_at(entries, front))
            b = a + load(none, centred, base + row_at(entries, front + 1))
            c = b + load(none, centred, base + row_at(entries, front + 2))
            d = c + load(none, centred, base + row_at(entries, front + 3))
            e = h + load(none, centred, base + row_at(entries, back - 1))
            f = e + load(none, centred, base + row_at(entries, back - 2))
            g = f + load(none, centred, base + row_at(entries, back - 3))
            h = g + load(none, centred, base + row_at(entries, back - 4))
            squares = squared_lengths((a, b, c, d, e, f, g, h))
            if part:
                squares = squares + load(eight, sketch.squares, turn)
            if part < parts - 1:
                store(squares, sketch.squares, turn)
                continue
            hits = exceeds(squares, load(eight, sketch.balances, turn) * np.float32(bar))
            while hits:
                lane = lowest_bit(hits)
                after = front + lane + 1 if lane < 4 else back - lane + 3
                if level_of(entries[at(after - 1)]) != level_of(entries[at(after)]):
                    return True
                hits &= hits - 1
    return False


@step
def overlap_node(goal: Goal, sketch: Sketch, sums: Floats, rows: Ints, spare: Floats) -> float:
    """Prepare `sparse_promises`: each row's product with the mean. Gives the mean's own."""
    own = 0.0
    for output in range(goal.n_outputs):
        spare[output] = sums[FIRST + output] * goal.root_emphasis[output] / sums[WEIGHT]
        own += spare[output] * spare[output]
    for row in rows:
        overlap = 0.0
        for cell in range(at(sketch.starts[at(row)]), at(sketch.starts[at(row + 1)])):
            overlap += sketch.values[cell] * spare[at(sketch.columns[cell])]
        sketch.overlaps[at(row)] = overlap
    return own


@inlined
def sparse_promises(
    sketch: Sketch,
    weights: Floats,
    entries: Ints,
    own: float,
    weight: float,
    least: float,
    bar: float,
) -> bool:
    """Whether a cut after some of these entries may gain more than `bar`.

    Keeps |s - w mean|^2 up to date through a row's few nonzero outputs.
    """
    running, squares, overlap, yes, promising = sketch.running, 0.0, 0.0, 0.0, False
    for position in range(len(entries)):
        row = row_of(entries[position])
        for cell in range(at(sketch.starts[row]), at(sketch.starts[row + 1])):
            column, added = at(sketch.columns[cell]), weights[row] * sketch.values[cell]
            squares += added * (2 * running[column] + added)
            running[column] += added
        overlap, yes = overlap + weights[row] * sketch.overlaps[row], yes + weights[row]
        following = level_of(entries[position + 1]) if position + 1 < len(entries) else MISSING
        if following != level_of(entries[position]) and least <= yes <= weight - least:
            excess = (squares + yes * yes * own) * (1 + 1e-10) - 2 * yes * overlap
            promising |= excess * weight > bar * yes * (weight - yes)
    for block in range(len(running) >> 2):
        store(zeros(4), running, block)
    return promising
