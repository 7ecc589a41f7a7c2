"""Growing one tree, depth first and the smaller child first."""

import math

from mtp_study.arrays import Floats, Ints
from mtp_study.compiled import inlined, step
from mtp_study.learners.trees.kernels.choosing import best_test
from mtp_study.learners.trees.kernels.dividing import divide_rows, mark_sides, threshold_of
from mtp_study.learners.trees.kernels.impurity import add, clear, combine, deviance
from mtp_study.learners.trees.kernels.lanes import prefetch
from mtp_study.learners.trees.kernels.layout import (
    LEAF,
    LEAST_GAIN,
    WEIGHT,
    Columns,
    Goal,
    Lookup,
    Scratch,
    Settings,
    Sketch,
    Stacks,
    Sums,
    Tree,
    at,
)
from mtp_study.learners.trees.kernels.ordering import (
    divide_lists,
    list_column,
    list_root,
)

FRAME_FIELDS = 9
NO_ROOM = -1


@step
def grow(
    settings: Settings,
    columns: Columns,
    lookup: Lookup,
    goal: Goal,
    stacks: Stacks,
    scratch: Scratch,
    sums: Sums,
    sketch: Sketch,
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
    heaviest = 0.0
    for position in range(n_rows):
        weights[stacks.rows[position]] = weight = stacks.weights[position]
        heaviest = weight if weight > heaviest else heaviest
    fewest = math.ceil(settings.least_weight / heaviest)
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
        unweighted = True
        for position in range(at(start), at(stop)):
            weights[at(stacks.rows[position])] = stacks.weights[position]
            unweighted &= stacks.weights[position] == 1
        test = best_test(
            settings,
            columns,
            lookup,
            goal,
            stacks,
            scratch,
            sums,
            sketch,
            node,
            rows,
            unweighted,
            first,
            last,
            subset,
        )
        if not test.gain:
            for row in rows:
                weights[at(row)] = 0
            _sum_rows(goal, stacks, sums.nodes, node, start, stop)
            continue

        segment = stacks.segments[test.segment]
        column, entries = segment[0], stacks.entries[segment[1] : segment[2]]
        prefetch(columns.values, columns.value_starts[column] + test.above)
        prefetch(columns.values, columns.value_starts[column] + test.below)
        if not settings.keep_lists:
            count = list_column(columns, lookup, scratch, column, rows, stacks.entries, False)
            entries = stacks.entries[:count]
        record = nodes[node]
        record["feature"] = columns.features[column]
        record["gain"], record["child"] = test.gain, n_nodes
        if columns.nominal[column]:
            record["feature"], record["threshold"] = LEAF - 1 - record["feature"], subset_top
            subset_top += subset[0] + 1
        yes_moves, share = mark_sides(
            settings, columns, scratch, column, rows, entries, test, subset
        )
        record["share"] = share
        stay_stop, move_stop = divide_rows(
            stacks, scratch, start, stop, row_top, share if yes_moves else 1 - share
        )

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

        if not columns.nominal[column]:
            record["threshold"] = threshold_of(settings, columns, column, test)

        own, stay_last = (first, last, move_stop, segment_top, top), last
        if settings.keep_lists and n_staying + n_moving:
            stay_last, move_last, move_top = divide_lists(
                stacks, scratch, first, last, segment_top, top, n_staying, n_moving, fewest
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
