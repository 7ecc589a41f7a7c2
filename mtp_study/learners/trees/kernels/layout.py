"""The arrays that the kernels share, and what is in them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mtp_study.arrays import Bools, Floats, Ints
from mtp_study.compiled import inlined

LEAST_GAIN = 1e-9
TIE = 1e-6
"""A later test wins only by more than this."""

MISSING = 2**31 - 1
"""The level of a missing value. It sorts last."""
NO_LEVEL = MISSING - 1

NODE = np.dtype(
    [
        ("threshold", "f8"), ("feature", "i4"), ("child", "i4"),
        ("share", "f8"), ("weight", "f4"), ("gain", "f4"),
    ],
    align=True,
)  # fmt: skip
"""`share` is the part of a row with a missing value that goes to the "yes" child."""
LEAF = -1
"""The `feature` of a leaf. A test of feature f against a set of categories has `LEAF - 1 - f`."""

WEIGHT, SQUARES, FIRST = 0, 1, 4
"""Where a row of sums has its weight, its sum of squares, and its first output."""

VARIANCE, CLASS_ENTROPY, LABEL_ENTROPY = 0, 1, 2

LEARN, BLEND, PAPER = 0, 1, 2
"""The policies for missing feature values; see docs/trees.md."""
APART, LOW, HIGH = 0, 1, 2
"""Where one search for a threshold puts the missing values: aside, below all, or above all."""
MOST_LANES = 16


class Settings(NamedTuple):
    least_weight: float
    max_depth: int
    n_drawn: int
    redraw: bool
    random_cuts: bool
    midpoints: bool
    missing: int
    discount: bool
    bootstrap: bool
    prune: bool
    shrinkage: float
    keep_lists: bool
    """Hand sorted lists down the tree, rather than sort a feature when it is drawn."""


class Columns(NamedTuple):
    """Each feature that varies, as a list of entries sorted from the largest value down.

    An entry packs a row and its level, the rank of its value among the column's `values`. Rows at
    the column's `usual` level are not listed, which is what keeps sparse features sparse.
    """

    entries: Ints
    starts: Ints
    values: Floats
    value_starts: Ints
    usual: Ints
    features: Ints
    nominal: Bools
    n_features: int


class Lookup(NamedTuple):
    """The level of a row in a column, for sorting a few rows by that column.

    Column c has `levels[:, slots[c]]`. A short column has the slot -1, and its entries in the
    order of their rows in `by_row[starts[c]:starts[c + 1]]`.
    """

    levels: NDArray[np.int32]
    slots: Ints
    by_row: Ints
    starts: Ints


class Outputs(NamedTuple):
    """A table's outputs, shape (outputs, rows): numbers standardised, classes as 0 and 1.

    An output's owner is its target.
    """

    values: Floats
    offsets: Floats
    scales: Floats
    kinds: Ints
    are_classes: Bools
    owners: Ints
    row_weights: Floats


class Goal(NamedTuple):
    """One group's outputs, laid out so that adding up `rows` gives all that a node must know.

    A row holds 1, its squared length, then from `FIRST` the outputs and, if any cell is missing,
    from `known` a 1 for each known output. `emphasis` weights each column in the impurity, and
    `root_emphasis` is its square root for each output. A `plain` goal has neither missing cells nor
    entropy. `lanes` is the vector width that holds all its outputs, or 0 if there is none.
    """

    rows: Floats
    emphasis: Floats
    root_emphasis: Floats
    kinds: Ints
    n_outputs: int
    known: int
    plain: bool
    lanes: int


class Tree(NamedTuple):
    """Nodes, with the root first. A test's "yes" child is `child` and its "no" child the next.

    A set test's `threshold` is a position in `subsets`: the set's size, then its sorted codes.
    Leaf number `child` predicts its slice of `leaf_values` for its slice of `leaf_outputs`, and
    zero for the rest, so that forests on many rare labels stay small.
    """

    nodes: Any
    subsets: NDArray[np.int32]
    leaf_starts: Ints
    leaf_outputs: NDArray[np.int32]
    leaf_values: Floats


class Rows(NamedTuple):
    """Feature values to predict from: compressed sparse rows, or dense if `starts` is empty."""

    values: Floats
    columns: Ints
    starts: Ints
    n_rows: int
    n_features: int


class Stacks(NamedTuple):
    """The nodes that wait to be split: their rows and weights, and their sorted lists.

    A segment is (column, start, stop) in `entries`. Rows with a missing value go to both children,
    so the stacks have no fixed bound: a kernel that runs out of room says so, and is run again.
    """

    rows: Ints
    weights: Floats
    segments: Ints
    entries: Ints
    frames: Ints


class Scratch(NamedTuple):
    """Working space for one node at a time. `weights` is zero for the rows outside the node."""

    weights: Floats
    sides: NDArray[np.uint8]
    keys: NDArray[np.int32]
    ranks: NDArray[np.int32]
    tallies: NDArray[np.int32]
    unsorted: Ints
    bits: Ints
    levels: Ints
    inside: NDArray[np.uint8]
    random: NDArray[np.uint64]


class Sums(NamedTuple):
    """Rows of sums for each node, for each category, and to spare; the node's centred outputs."""

    nodes: Floats
    categories: Floats
    spare: Floats
    centred: Floats


class Sketch(NamedTuple):
    """What the screens work on: the node's centred outputs in single precision, with two tables
    by position; and, if most outputs are zero, the others as compressed sparse rows."""

    centred: NDArray[np.float32]
    balances: NDArray[np.float32]
    squares: NDArray[np.float32]
    turned: Ints
    starts: Ints
    columns: Ints
    values: Floats
    overlaps: Floats
    running: Floats


@inlined
def level_of(entry: int) -> int:
    return entry >> 32


@inlined
def row_of(entry: int) -> int:
    return entry & 0xFFFFFFFF


@inlined
def row_at(entries: Ints, position: int) -> int:
    return row_of(entries[at(position)])


@inlined
def at(index: int) -> Any:
    """An index known not to be negative, which spares numba's check for one."""
    return np.uint64(index)
