"""Growing one tree, depth first and the smaller child first."""

import numpy as np
from numpy.typing import NDArray

from mtp_study.arrays import Floats, Ints
from mtp_study.compiled import inlined, step
from mtp_study.learners.trees.kernels.choosing import best_test
from mtp_study.learners.trees.kernels.impurity import add, clear, combine, deviance
from mtp_study.learners.trees.kernels.layout import (
    LEAF,
    LEAST_GAIN,
    MISSING,
    WEIGHT,
    Columns,
    Goal,
    Places,
    Scratch,
    Settings,
    Stacks,
    Sums,
    Tree,
    at,
    level_of,
    row_of,
)
from mtp_study.learners.trees.kernels.ordering import (
    MOVES,
    STAYS,
    divide_lists,
    list_column,
    list_root,
)

FRAME_FIELDS = 9
NO_ROOM = -1
_BOTH = STAYS | MOVES


@step
def grow(
    settings: Settings,
    columns: Columns,
    index: Places,
    goal: Goal,
    stacks: Stacks,
    scratch: Scratch,
    sums: Sums,
    tree: Tree,
    n_rows: int,
) -> int:
    """Grow on the first `n_rows` of the row stack. Gives the number of nodes, or `NO_ROOM`."""
    nodes, frames, weights = tree.nodes, stacks.frames, scratch.weights
    n_columns = len(columns.features)
    _sum_rows(goal, stacks, sums.nodes, 0, 0, n_rows)
    nodes[0]["feature"] = LEAF
    if not _may_split(settings, goal, sums.nodes, 0, n_rows, 0):
        return 1
    for position in range(n_rows):
        weights[stacks.rows[position]] = stacks.weights[position]
    top = list_root(columns, stacks, scratch, settings.keep_lists)
    _push(frames, 0, (0, 0, 0, n_rows, 0, n_columns, n_rows, n_columns, top))
    n_nodes, n_frames, subset_top = 1, 1, 0

    while n_frames:
        n_frames -= 1
        frame = frames[n_frames]
        node, depth, start, stop = frame[0], frame[1], frame[2], frame[3]
        first, last, row_top, segment_top, top = frame[4], frame[5], frame[6], frame[7], frame[8]
        rows, subset = stacks.rows[start:stop], tree.subsets[subset_top:]
        if (
            n_nodes + 2 > len(nodes)
            or n_frames + 2 > len(frames)
            or row_top + len(rows) >= len(stacks.rows)
            or segment_top + last - first >= len(stacks.segments)
            or len(subset) <= len(scratch.levels)
        ):
            return NO_ROOM
        for position in range(at(start), at(stop)):
            weights[at(stacks.rows[position])] = stacks.weights[position]
        test = best_test(
            settings, columns, index, goal, stacks, scratch, sums, node, rows, first, last, subset
        )
        if not test.gain:
            for row in rows:
                weights[at(row)] = 0
            _sum_rows(goal, stacks, sums.nodes, node, start, stop)
            continue

        segment = stacks.segments[test.segment]
        column, entries = segment[0], stacks.entries[segment[1] : segment[2]]
        if not settings.keep_lists:
            count = list_column(columns, index, scratch, column, rows, stacks.entries, False)
            entries = stacks.entries[:count]
        record = nodes[node]
        record["feature"], record["threshold"] = columns.features[column], test.threshold
        record["gain"], record["child"] = test.gain, n_nodes
        if columns.nominal[column]:
            record["feature"], record["threshold"] = LEAF - 1 - record["feature"], subset_top
            subset_top += subset[0] + 1
        yes_moves, share = _mark_sides(columns, scratch, column, rows, entries, test.level, subset)
        stay_stop, move_stop = _divide_rows(stacks, scratch, start, stop, row_top, share)

        staying, moving = (n_nodes + 1, n_nodes) if yes_moves else (n_nodes, n_nodes + 1)
        nodes[staying]["feature"] = nodes[moving]["feature"] = LEAF
        n_nodes, depth = n_nodes + 2, depth + 1
        _sum_rows(goal, stacks, sums.nodes, moving, row_top, move_stop)
        combine(sums.nodes, staying, sums.nodes, node, sums.nodes, moving, -1.0)
        n_staying, n_moving = stay_stop - start, move_stop - row_top
        if not _may_split(settings, goal, sums.nodes, moving, n_moving, depth):
            n_moving = 0
        if not _may_split(settings, goal, sums.nodes, staying, n_staying, depth):
            # A difference is good enough to split on, but a leaf's zero must be exactly zero.
            _sum_rows(goal, stacks, sums.nodes, staying, start, stay_stop)
            n_staying = 0

        own, stay_last = (first, last, move_stop, segment_top, top), last
        if settings.keep_lists and n_staying + n_moving:
            stay_last, move_last, move_top = divide_lists(
                stacks, scratch, first, last, segment_top, top, n_staying, n_moving
            )
            if move_top < 0:
                return NO_ROOM
            own = (segment_top, move_last, move_stop, move_last, move_top)
        if n_staying:
            inherited = (first, stay_last, row_top, segment_top, top)
            _push(frames, n_frames, (staying, depth, start, stay_stop) + inherited)  # noqa: RUF005
            n_frames += 1
        if n_moving:
            _push(frames, n_frames, (moving, depth, row_top, move_stop) + own)  # noqa: RUF005
            n_frames += 1
    return n_nodes


@inlined
def _push(frames: Ints, position: int, fields: tuple[int, ...]) -> None:
    for field in range(FRAME_FIELDS):
        frames[position, field] = fields[field]


@inlined
def _may_split(
    settings: Settings, goal: Goal, sums: Floats, node: int, n_rows: int, depth: int
) -> bool:
    if n_rows < 2 or depth >= settings.max_depth or sums[node, WEIGHT] < 2 * settings.least_weight:
        return False
    return deviance(goal, sums, node) >= LEAST_GAIN


@inlined
def _sum_rows(goal: Goal, stacks: Stacks, sums: Floats, node: int, start: int, stop: int) -> None:
    clear(sums, node)
    for position in range(at(start), at(stop)):
        add(sums, node, goal.rows, stacks.rows[position], stacks.weights[position])


@inlined
def _mark_sides(
    columns: Columns,
    scratch: Scratch,
    column: int,
    rows: Ints,
    entries: Ints,
    last_level: int,
    subset: NDArray[np.int32],
) -> tuple[bool, float]:
    """Fill `scratch.sides`. Gives whether "yes" is the side that moves, and that side's share."""
    sides, inside, nominal = scratch.sides, scratch.inside, columns.nominal[column]
    usual = columns.usual[column]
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
        side = MOVES if (inside[usual] if nominal else usual <= last_level) else STAYS
        for row in rows:
            sides[at(row)] = side
    for entry in entries:
        level = level_of(entry)
        if level == MISSING:
            sides[row_of(entry)] = _BOTH
        else:
            sides[row_of(entry)] = STAYS + (inside[level] > 0 if nominal else level <= last_level)
    yes, no = 0.0, 0.0
    for row in rows:
        yes += scratch.weights[at(row)] * (sides[at(row)] == MOVES)
        no += scratch.weights[at(row)] * (sides[at(row)] == STAYS)
    if yes <= no:
        return True, yes / (yes + no)
    for row in rows:
        side = sides[at(row)]
        sides[at(row)] = (side >> 1) | (side & STAYS) << 1
    return False, no / (yes + no)


@inlined
def _divide_rows(
    stacks: Stacks, scratch: Scratch, start: int, stop: int, top: int, share: float
) -> tuple[int, int]:
    """Give each child its rows, and say where they end. `share` is that of the moving side."""
    rows, weights, stay, move = stacks.rows, stacks.weights, start, top
    for position in range(at(start), at(stop)):
        row, weight = rows[position], weights[position]
        side = np.int64(scratch.sides[at(row)])
        scratch.weights[at(row)] = 0
        rows[at(stay)] = rows[at(move)] = row
        weights[at(stay)] = weights[at(move)] = weight
        if side == _BOTH:
            weights[at(stay)], weights[at(move)] = weight * (1 - share), weight * share
        stay, move = stay + (side & STAYS), move + (side >> 1)
    return stay, move
