"""Arithmetic on rows of sums, and the gain of a test for any kind of target.

A row of sums is named by its table and its position there: a view would cost more than the sum.
"""

import math

from mtp_study.arrays import Floats
from mtp_study.compiled import inlined, step
from mtp_study.learners.trees.kernels.lanes import load, store, total, zeros
from mtp_study.learners.trees.kernels.layout import (
    FIRST,
    LABEL_ENTROPY,
    LEAST_GAIN,
    SQUARES,
    VARIANCE,
    WEIGHT,
    Goal,
    at,
)

KNOWN, YES, TRIAL = 0, 1, 2
"""The spare rows: all rows with a known value, the "yes" side, and a side being tried."""
NOTHING = 1e-9
"""A weight this small is what rounding leaves of a subtraction."""


@inlined
def clear(sums: Floats, row: int) -> None:
    blocks = sums.shape[1] >> 2
    for block in range(blocks):
        store(zeros(4), sums, row * blocks + block)


@inlined
def combine(
    sums: Floats, row: int, base: Floats, base_row: int, term: Floats, term_row: int, times: float
) -> None:
    """sums[row] = base[base_row] + term[term_row] * times"""
    four, blocks = zeros(4), sums.shape[1] >> 2
    for block in range(blocks):
        added = load(four, term, term_row * blocks + block) * times
        store(load(four, base, base_row * blocks + block) + added, sums, row * blocks + block)


@inlined
def add(sums: Floats, row: int, term: Floats, term_row: int, times: float) -> None:
    combine(sums, row, sums, row, term, term_row, times)


@inlined
def known_weight(goal: Goal, sums: Floats, row: int, output: int) -> float:
    weight: float = sums[at(row), at(goal.known + output if goal.known else WEIGHT)]
    return weight


@step
def deviance(goal: Goal, sums: Floats, row: int) -> float:
    """The weighted sum of squared deviations from the mean."""
    explained = 0.0
    if goal.known:
        for output in range(goal.n_outputs):
            weight = known_weight(goal, sums, row, output)
            if weight > NOTHING:
                explained += goal.emphasis[FIRST + output] * sums[row, FIRST + output] ** 2 / weight
    else:
        squares, blocks = zeros(4), sums.shape[1] >> 2
        for block in range(1, blocks):
            part = load(squares, sums, row * blocks + block)
            squares = squares + part * part * load(squares, goal.emphasis, block)
        explained = total(squares) / sums[row, WEIGHT]
    left: float = sums[row, SQUARES] - explained
    return left if left > 0 else 0.0


@inlined
def gain_of(goal: Goal, spare: Floats, side: int, least_weight: float) -> float:
    """The gain of parting `spare[side]` from the rest of `spare[KNOWN]`; 0 if not allowed."""
    weight, yes = spare[KNOWN, WEIGHT], spare[at(side), WEIGHT]
    if yes < least_weight or weight - yes < least_weight:
        return 0.0
    if goal.plain:
        squares, blocks, share = zeros(4), spare.shape[1] >> 2, yes / weight
        for block in range(1, blocks):
            excess = load(squares, spare, side * blocks + block)
            excess = excess - load(squares, spare, KNOWN * blocks + block) * share
            squares = squares + excess * excess * load(squares, goal.emphasis, block)
        gain: float = total(squares) / (share * (weight - yes))
    else:
        gain = _gain_by_output(goal, spare, side)
    return gain if gain >= LEAST_GAIN else 0.0


@step
def _gain_by_output(goal: Goal, spare: Floats, side: int) -> float:
    gain = 0.0
    for output in range(goal.n_outputs):
        weight = known_weight(goal, spare, KNOWN, output)
        yes = known_weight(goal, spare, side, output)
        if yes > NOTHING and weight - yes > NOTHING:
            column, kind = at(FIRST + output), goal.kinds[output]
            whole, part = spare[KNOWN, column], spare[at(side), column]
            if kind == VARIANCE:
                own = (part * weight - whole * yes) ** 2 / (weight * yes * (weight - yes))
            else:
                own = _information(part, whole, yes, weight)
                if kind == LABEL_ENTROPY:
                    own += _information(yes - part, weight - whole, yes, weight)
            gain += goal.emphasis[column] * own
    return gain


@inlined
def _information(part: float, whole: float, yes: float, weight: float) -> float:
    """One class's term in the information gain."""
    return _surprise(whole, weight) - _surprise(part, yes) - _surprise(whole - part, weight - yes)


@inlined
def _surprise(count: float, weight: float) -> float:
    return count * math.log(weight / count) if count > NOTHING else 0.0
