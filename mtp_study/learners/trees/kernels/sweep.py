"""The hot loop: the best threshold on one feature, with all outputs in one vector.

With outputs centred on the node's mean, the gain of a cut is |s|^2 W / (w (W - w)), where s and w
are the sum and the weight above the cut and W is the whole weight.
"""

from typing import Any

from mtp_study.arrays import Floats, Ints
from mtp_study.compiled import inlined
from mtp_study.learners.trees.kernels.lanes import load, store, total
from mtp_study.learners.trees.kernels.layout import (
    APART,
    FIRST,
    HIGH,
    LEAST_GAIN,
    LOW,
    MISSING,
    TIE,
    WEIGHT,
    Goal,
    Sums,
    at,
    level_of,
    row_of,
)

Cut = tuple[float, int, int]
"""A gain, and the levels on either side of the threshold. A gain of zero means no cut."""


@inlined
def bar_after(best: float) -> float:
    """What a later test must exceed."""
    return best + TIE if best else LEAST_GAIN


@inlined
def centre(zero: Any, goal: Goal, sums: Sums, node: int, rows: Ints, weights: Floats) -> None:
    """Fill `sums.centred` for the node's rows."""
    mean = load(zero, sums.nodes[node, FIRST:], 0) * (1 / sums.nodes[node, WEIGHT])
    scale = load(zero, goal.root_emphasis, 0)
    for row in rows:
        deviation = load(zero, goal.rows[at(row), FIRST:], 0) - mean
        store(deviation * scale * weights[at(row)], sums.centred, row)


@inlined
def sweep(
    zero: Any,
    centred: Floats,
    weights: Floats,
    entries: Ints,
    usual: int,
    missing: int,
    weight: float,
    least: float,
    best: float,
) -> Cut:
    """The best cut that beats `best`. `usual` is the level of the node's unlisted rows, if any."""
    start, stop, unknown, unknown_weight, cut = 0, len(entries), zero, 0.0, (0.0, 0, 0)
    while missing != LOW and stop > start and level_of(entries[at(stop - 1)]) == MISSING:
        stop -= 1
        row = row_of(entries[at(stop)])
        unknown, unknown_weight = unknown + load(zero, centred, row), unknown_weight + weights[row]
    above, yes = (unknown, unknown_weight) if missing == HIGH else (zero, 0.0)
    if missing == APART:
        weight -= unknown_weight
        if weight < 2 * least:
            return cut
    else:
        unknown = zero
    middle, below, below_weight = stop, zero, 0.0
    while middle > start and level_of(entries[at(middle - 1)]) > usual:
        middle -= 1
        row = row_of(entries[at(middle)])
        below, below_weight = below + load(zero, centred, row), below_weight + weights[row]

    # The known rows have their own mean. Adding `drift` for each unit of weight recentres on it.
    inverse = 1 / weight
    drift, bar = unknown * inverse, bar_after(best) * inverse
    previous, most = -1, weight - least
    while True:
        for position in range(at(start), at(middle)):
            entry = entries[position]
            excess = above + drift * yes if missing == APART else above
            squares, balance = total(excess * excess), yes * (weight - yes)
            if squares > bar * balance and level_of(entry) != previous and least <= yes <= most:
                cut = (squares * weight / balance, previous, level_of(entry))
                bar = (cut[0] + TIE) * inverse
            above, yes = above + load(zero, centred, row_of(entry)), yes + weights[row_of(entry)]
            previous = level_of(entry)
        if previous >= usual or yes > most:
            return cut
        excess = above + drift * yes if missing == APART else above
        squares, balance = total(excess * excess), yes * (weight - yes)
        if squares > bar * balance and least <= yes:
            cut = (squares * weight / balance, previous, usual)
            bar = (cut[0] + TIE) * inverse
        above, yes, previous = zero - unknown - below, weight - below_weight, usual
        start, middle = middle, stop
