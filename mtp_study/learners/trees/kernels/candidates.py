"""Tests on one feature for any kind of target: thresholds, sets of categories, and random ones."""

from mtp_study.arrays import Floats, Ints
from mtp_study.compiled import inlined, step
from mtp_study.learners.trees.kernels.chance import uniform
from mtp_study.learners.trees.kernels.impurity import (
    KNOWN,
    TRIAL,
    YES,
    add,
    clear,
    combine,
    gain_of,
)
from mtp_study.learners.trees.kernels.lanes import prefetch
from mtp_study.learners.trees.kernels.layout import (
    APART,
    LOW,
    MISSING,
    NO_LEVEL,
    Goal,
    Scratch,
    Sums,
    at,
    level_of,
    row_of,
)
from mtp_study.learners.trees.kernels.sweep import Cut, bar_after

_GREEDY_STEPS = 32
_FEW_ENTRIES = 48
_ROUNDING = 1 + 1e-12


@step
def start_sums(
    goal: Goal, sums: Sums, node: int, weights: Floats, entries: Ints, missing: int
) -> None:
    """Fill the spare rows `KNOWN` and `YES`, which the other functions here go on from."""
    combine(sums.spare, KNOWN, sums.nodes, node, sums.nodes, node, 0.0)
    clear(sums.spare, YES)
    if missing != LOW:
        into, sign = (KNOWN, -1.0) if missing == APART else (YES, 1.0)
        for entry in entries:
            if level_of(entry) == MISSING:
                add(sums.spare, into, goal.rows, row_of(entry), sign * weights[row_of(entry)])


@step
def best_threshold(
    goal: Goal,
    spare: Floats,
    weights: Floats,
    entries: Ints,
    usual: int,
    missing: int,
    least: float,
    best: float,
) -> Cut:
    """What `sweep` does, for any number and kind of outputs."""
    cut, bar, previous, position = (0.0, 0, 0), bar_after(best), -1, 0
    while True:
        level = level_of(entries[at(position)]) if position < len(entries) else MISSING
        if previous < usual < level and usual != NO_LEVEL:
            level = usual
        if level == MISSING and (missing != LOW or position == len(entries)):
            return cut
        if level != previous:
            gain = gain_of(goal, spare, YES, least)
            if gain > bar:
                cut, bar = (gain, previous, level), bar_after(gain)
            previous = level
        if level != usual:
            row = row_of(entries[at(position)])
            add(spare, YES, goal.rows, row, weights[row])
            position += 1
        elif position < len(entries):
            combine(spare, YES, spare, KNOWN, spare, KNOWN, 0.0)
            for entry in entries[position:]:
                if missing == LOW or level_of(entry) != MISSING:
                    add(spare, YES, goal.rows, row_of(entry), -weights[row_of(entry)])


@step
def random_threshold(
    goal: Goal,
    spare: Floats,
    scratch: Scratch,
    entries: Ints,
    usual: int,
    missing: int,
    values: Floats,
    least: float,
) -> tuple[float, int, float]:
    """A uniform threshold: its gain, a last level above it, and itself. Needs no sorting."""
    top, bottom = usual, -1 if usual == NO_LEVEL else usual
    for position in range(len(entries)):
        level = level_of(entries[at(position)])
        top, bottom = min(top, level), max(bottom, level if level < MISSING else -1)
        if len(entries) <= _FEW_ENTRIES:  # `_last_above` will read them all.
            prefetch(values, level)
    if top >= bottom:
        return 0.0, 0, 0.0
    share = uniform(scratch.random)
    threshold = values[bottom] * (1 - share) + values[top] * share
    if not values[bottom] <= threshold < values[top]:
        threshold = values[bottom]
    top = _last_above(values, threshold, entries, usual, top, bottom)
    # Either side gives the gain, so sum the one without the unlisted rows, or else the smaller.
    n_above = 0
    for position in range(len(entries)):
        n_above += level_of(entries[at(position)]) <= top
    upper = 2 * n_above <= len(entries) if usual == NO_LEVEL else usual > top
    low, high = (0, top) if upper else (top + 1, MISSING if missing == LOW else NO_LEVEL)
    if not upper:
        clear(spare, YES)
    count = 0
    for position in range(len(entries)):
        entry = entries[at(position)]
        scratch.keys[at(count)] = row_of(entry)
        count += (low <= level_of(entry)) & (level_of(entry) <= high)
    for position in range(count):
        row = scratch.keys[at(position)]
        add(spare, YES, goal.rows, row, scratch.weights[at(row)])
    return gain_of(goal, spare, YES, least), top, threshold


@inlined
def _last_above(
    values: Floats, threshold: float, entries: Ints, usual: int, top: int, bottom: int
) -> int:
    """A level that parts the node's rows at the threshold, which lies between top and bottom."""
    if len(entries) <= _FEW_ENTRIES and usual == NO_LEVEL:
        # These reads do not wait for each other, as those of a bisection do.
        for position in range(len(entries)):
            level = min(level_of(entries[at(position)]), bottom)
            top = max(top, level * (values[at(level)] > threshold))
        return top
    size = bottom - top
    while size > 1:
        half = size >> 1
        top += half * (values[at(top + half)] > threshold)
        size -= half
    return top


@step
def best_subset(
    goal: Goal,
    sums: Sums,
    scratch: Scratch,
    entries: Ints,
    usual: int,
    missing: int,
    least: float,
    draw: bool,
) -> tuple[float, int]:
    """Grow a set of categories greedily, or `draw` one. Gives its gain and a count of categories.

    That many of `scratch.levels` occur in the node, and `scratch.inside` marks those in the set.
    Unless set `APART`, the missing values are one more category.
    """
    spare, inside = sums.spare, scratch.inside
    count = _sum_categories(goal, sums, scratch, entries, usual, missing)
    if count < 2:
        return 0.0, 0
    if draw:
        sure = int(uniform(scratch.random) * count)
        never = (sure + 1 + int(uniform(scratch.random) * (count - 1))) % count
        for slot in range(count):
            if slot == sure or (slot != never and uniform(scratch.random) < 0.5):
                inside[slot] = True
                add(spare, YES, sums.categories, slot, 1.0)
        return gain_of(goal, spare, YES, least), count
    best, steps, rising = 0.0, 0, True
    while rising:
        rising, choice = False, -1
        # Levels run from the last category to the first, and the first must win a tie.
        for slot in range(count - 1, -1, -1):
            if not inside[at(slot)]:
                combine(spare, TRIAL, spare, YES, sums.categories, slot, 1.0)
                gain = gain_of(goal, spare, TRIAL, least)
                if gain > best * _ROUNDING:
                    best, choice, rising = gain, slot, True
            # One category a pass is quadratic, so a large set takes each one that helps.
            if choice >= 0 and (slot == 0 or steps >= _GREEDY_STEPS):
                add(spare, YES, sums.categories, choice, 1.0)
                inside[choice], choice, steps = True, -1, steps + 1
    return best, count


@inlined
def _sum_categories(
    goal: Goal, sums: Sums, scratch: Scratch, entries: Ints, usual: int, missing: int
) -> int:
    table, count, previous, unlisted, position = sums.categories, 0, -1, -1, 0
    while True:
        level = level_of(entries[at(position)]) if position < len(entries) else MISSING
        if previous < usual < level and usual != NO_LEVEL:
            level, unlisted = usual, count
        if level == MISSING and (missing == APART or position == len(entries)):
            break
        if level != previous:
            clear(table, count)
            scratch.levels[at(count)], scratch.inside[at(count)] = level, False
            count, previous = count + 1, level
        if level != usual:
            row = row_of(entries[at(position)])
            add(table, count - 1, goal.rows, row, scratch.weights[row])
            position += 1
    if unlisted >= 0:
        add(table, unlisted, sums.spare, KNOWN, 1.0)
        for slot in range(count):
            if slot != unlisted:
                add(table, unlisted, table, slot, -1.0)
    return count
