"""The hot loops at each vector width. A width is a type, and so each has its own machine code."""

from mtp_study.arrays import Bools, Floats, Ints
from mtp_study.compiled import inlined, step
from mtp_study.learners.trees.kernels.lanes import zeros
from mtp_study.learners.trees.kernels.layout import MOST_LANES, Goal, Sketch, Sums
from mtp_study.learners.trees.kernels.screens import first_promising, sketch_node
from mtp_study.learners.trees.kernels.sweep import Cut, centre, sweep


@inlined
def n_parts(n_outputs: int) -> int:
    """How many of the widest vectors hold these outputs."""
    return (n_outputs + MOST_LANES - 1) // MOST_LANES


@step
def prepare_node(
    lanes: int,
    screened: bool,
    goal: Goal,
    sums: Sums,
    sketch: Sketch,
    node: int,
    rows: Ints,
    weights: Floats,
    least: float,
) -> None:
    exact, rough = (goal, sums, node, rows, weights), (goal, sketch, sums.nodes[node], rows, least)
    if lanes == 1:
        centre(zeros(1), *exact)
    elif lanes == 4:
        centre(zeros(4), *exact)
    elif lanes == 8:
        centre(zeros(8), *exact)
    elif lanes == MOST_LANES:
        centre(zeros(MOST_LANES), *exact)
    if not screened:
        return
    if lanes == 1:
        sketch_node(zeros(1), 1, *rough)
    elif lanes == 4:
        sketch_node(zeros(4), 1, *rough)
    elif lanes == 8:
        sketch_node(zeros(8), 1, *rough)
    else:
        sketch_node(zeros(MOST_LANES), n_parts(goal.n_outputs), *rough)


@step
def screen(
    lanes: int,
    n_outputs: int,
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
    given = (sketch, nominal, segments, entries, first, last, n_rows, blends, bar)
    if lanes == 1:
        return first_promising(zeros(1), 1, *given)
    if lanes == 4:
        return first_promising(zeros(4), 1, *given)
    if lanes == 8:
        return first_promising(zeros(8), 1, *given)
    return first_promising(zeros(MOST_LANES), n_parts(n_outputs), *given)


@step
def sweep_in_lanes(
    lanes: int,
    centred: Floats,
    weights: Floats,
    entries: Ints,
    usual: int,
    missing: int,
    weight: float,
    least: float,
    best: float,
) -> Cut:
    given = (centred, weights, entries, usual, missing, weight, least, best)
    if lanes == 1:
        return sweep(zeros(1), *given)
    if lanes == 4:
        return sweep(zeros(4), *given)
    if lanes == 8:
        return sweep(zeros(8), *given)
    return sweep(zeros(MOST_LANES), *given)
