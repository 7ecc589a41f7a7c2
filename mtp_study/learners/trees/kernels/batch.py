"""The engine's entry: grow the trees of several groups, and predict with each as it is grown."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtp_study.arrays import Floats, Ints
from mtp_study.compiled import kernel, step
from mtp_study.learners.trees.kernels.chance import uniform
from mtp_study.learners.trees.kernels.finishing import estimate, pack, sum_upwards, weigh_noise
from mtp_study.learners.trees.kernels.growing import NO_ROOM, grow
from mtp_study.learners.trees.kernels.layout import (
    FIRST,
    MOST_LANES,
    SQUARES,
    VARIANCE,
    WEIGHT,
    Columns,
    Goal,
    Lookup,
    Outputs,
    Rows,
    Scratch,
    Settings,
    Sketch,
    Stacks,
    Sums,
    Tree,
)
from mtp_study.learners.trees.kernels.predicting import FLOCK_ROOM, descend
from mtp_study.learners.trees.kernels.widths import n_parts

_SPARSE_SHARE = 1 / 16


class Order(NamedTuple):
    """Group g has the outputs `outputs[starts[g]:starts[g + 1]]`, and a tree for each seed."""

    outputs: Ints
    emphasis: Floats
    starts: Ints
    seeds: NDArray[np.uint64]
    out_of_bag: bool


class Harvest(NamedTuple):
    """Sums of the trees' predictions, how many trees predicted each row, and each group's tests."""

    outputs: Floats
    votes: Floats
    sizes: Ints


@kernel
def grow_batch(
    settings: Settings,
    columns: Columns,
    lookup: Lookup,
    outputs: Outputs,
    order: Order,
    queries: Rows,
    stacks: Stacks,
    scratch: Scratch,
    tree: Tree,
    harvest: Harvest,
) -> bool:
    """Fill `harvest`, and leave the last tree in `tree`. False if there is too little room."""
    n_rows, room = len(outputs.row_weights), len(tree.nodes)
    places, shares = np.empty(room + FLOCK_ROOM, np.int64), np.empty(room)
    notes, draws, usable = np.empty((room, 2)), np.empty(n_rows), np.empty(n_rows)
    chosen, holders = np.empty(queries.n_rows, np.int64), np.zeros(queries.n_features, np.int64)
    for group in range(len(harvest.sizes)):
        first, last = order.starts[group], order.starts[group + 1]
        own, count = order.outputs[first:last], last - first
        masked = _weigh_rows(outputs, own, usable)
        padded = (count + 3) & -4 if count <= 8 else MOST_LANES * n_parts(count)
        width = FIRST + padded * (1 + masked)
        kinds, owners, plain = np.empty(count, np.int64), np.empty(count, np.int64), not masked
        for output in range(count):
            kinds[output], owners[output] = outputs.kinds[own[output]], outputs.owners[own[output]]
            plain &= kinds[output] == VARIANCE
        lanes = 0 if not plain or count > MOST_LANES else 1 if count == 1 else padded
        goal = Goal(
            np.empty((n_rows, width)), np.empty(width), np.empty(width), kinds, count,
            (FIRST + padded) * masked, plain, lanes,
        )  # fmt: skip
        n_cells = _fill_goal(goal, outputs, own, order.emphasis[first:last])
        sparse = plain and not lanes and n_cells < _SPARSE_SHARE * n_rows * count
        sketch = Sketch(
            np.empty(n_rows * padded, np.float32),
            np.empty(n_rows + 8, np.float32),
            np.empty(n_rows + 8, np.float32),
            scratch.unsorted,
            np.empty((n_rows + 1) * sparse, np.int64),
            np.empty(n_cells * sparse + 1, np.int64),
            np.empty(n_cells * sparse + 1),
            np.empty(n_rows),
            np.empty(padded),
        )
        if sparse:
            _compress(goal, sketch)
        sums = Sums(
            np.empty((room, width)),
            np.empty((len(scratch.levels), width)),
            np.empty((3, width)),
            np.empty(n_rows * lanes),
        )
        path = np.empty((room // 2 + 1, count))
        estimated = masked or settings.prune or settings.shrinkage > 0

        for seed in order.seeds:
            scratch.random[0] = seed
            n_drawn = _draw_rows(settings.bootstrap, usable, draws, stacks, scratch)
            n_nodes = grow(
                settings, columns, lookup, goal, stacks, scratch, sums, sketch, tree, n_drawn
            )
            if n_nodes == NO_ROOM:
                return False
            if estimated:
                sum_upwards(goal, sums.nodes, tree, n_nodes, settings.prune, notes)
                if settings.shrinkage:
                    weigh_noise(goal, sums.nodes, tree, usable, owners, sums.spare, places)
                estimate(goal, sums.nodes, tree, settings.shrinkage, sums.spare, places, path)
            n_nodes = pack(tree, n_nodes, sums.nodes, estimated, outputs, own, places)
            harvest.sizes[group] += n_nodes >> 1
            n_chosen = 0
            for row in range(queries.n_rows):
                if not (order.out_of_bag and draws[row]):
                    chosen[n_chosen] = row
                    harvest.votes[row, group] += 1
                    n_chosen += 1
            asked = chosen[:n_chosen]
            descend(tree, queries, asked, harvest.outputs, first, last, places, shares, holders)
    return True


@step
def _weigh_rows(outputs: Outputs, own: Ints, usable: Floats) -> bool:
    """Give no weight to rows without a known cell. Says whether the others lack any cell."""
    for row in range(len(usable)):
        usable[row] = 0
    for output in own:
        for row in range(len(usable)):
            usable[row] += not math.isnan(outputs.values[output, row])
    masked = False
    for row in range(len(usable)):
        masked |= 0 < usable[row] < len(own)
        usable[row] = outputs.row_weights[row] if usable[row] else 0.0
    return masked


@step
def _fill_goal(goal: Goal, outputs: Outputs, own: Ints, emphasis: Floats) -> int:
    """Gives the number of cells that are not zero."""
    n_cells = 0
    for column in range(len(goal.emphasis)):
        goal.emphasis[column] = goal.root_emphasis[column] = 0
    for output in range(len(own)):
        goal.emphasis[FIRST + output] = emphasis[output]
        goal.root_emphasis[output] = math.sqrt(emphasis[output])
    for row in range(len(goal.rows)):
        cells, squares = goal.rows[row], 0.0
        for column in range(len(cells)):
            cells[column] = 0
        for output in range(len(own)):
            value = outputs.values[own[output], row]
            if not math.isnan(value):
                cells[FIRST + output] = value
                n_cells += value != 0
                squares += emphasis[output] * value * value
                if goal.known:
                    cells[goal.known + output] = 1
        cells[WEIGHT], cells[SQUARES] = 1, squares
    return n_cells


@step
def _compress(goal: Goal, sketch: Sketch) -> None:
    top = sketch.starts[0] = 0
    for row in range(len(goal.rows)):
        for output in range(goal.n_outputs):
            value = goal.rows[row, FIRST + output]
            if value:
                sketch.columns[top], sketch.values[top] = output, value * goal.root_emphasis[output]
                top += 1
        sketch.starts[row + 1] = top
    for output in range(len(sketch.running)):
        sketch.running[output] = 0


@step
def _draw_rows(
    bootstrap: bool, usable: Floats, draws: Floats, stacks: Stacks, scratch: Scratch
) -> int:
    """Put one tree's rows on the stack, and how often each row was drawn in `draws`."""
    count = 0
    for row in range(len(usable)):
        stacks.rows[count] = row
        draws[row], scratch.weights[row] = not bootstrap, 0
        count += usable[row] > 0
    if bootstrap:
        for _ in range(count):
            draws[stacks.rows[int(uniform(scratch.random) * count)]] += 1
    count = 0
    for row in range(len(usable)):
        stacks.rows[count], stacks.weights[count] = row, usable[row] * draws[row]
        count += stacks.weights[count] > 0
    return count
