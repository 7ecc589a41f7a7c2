"""The memory in which one thread grows trees. Pages that are never touched cost nothing."""

import numpy as np

from mtp_study.learners.trees.kernels.growing import FRAME_FIELDS
from mtp_study.learners.trees.kernels.lanes import KEY_LANES
from mtp_study.learners.trees.kernels.layout import (
    LEAF,
    NODE,
    Columns,
    Scratch,
    Settings,
    Stacks,
    Tree,
)

_DEEPEST_STACK = 64


def allocate(
    settings: Settings, columns: Columns, n_rows: int, n_outputs: int, room: int
) -> tuple[Stacks, Scratch, Tree]:
    """Space that is nearly always enough, times `room`."""
    n_levels = int(np.diff(columns.value_starts)[columns.nominal].max(initial=0)) + 1
    n_entries = 3 * room * len(columns.entries) if settings.keep_lists else n_rows
    n_segments = (len(columns.features) + 1) * (n_rows.bit_length() + 2) * room
    n_leaves = (n_rows + 1) * room
    stacks = Stacks(
        rows=np.empty(4 * n_leaves, np.int64),
        weights=np.empty(4 * n_leaves),
        segments=np.empty((n_segments, 3), np.int64),
        entries=np.empty(n_entries + 1, np.int64),
        frames=np.empty((_DEEPEST_STACK * room, FRAME_FIELDS), np.int64),
    )
    scratch = Scratch(
        weights=np.empty(n_rows),
        sides=np.empty(n_rows, np.uint8),
        keys=np.empty(n_rows + KEY_LANES, np.int32),
        ranks=np.empty(n_rows + KEY_LANES, np.int32),
        tallies=np.zeros(n_rows + 1, np.int32),
        unsorted=np.empty(n_rows + 1, np.int64),
        bits=np.zeros(n_rows // 32 + 2, np.int64),
        levels=np.empty(n_levels, np.int64),
        inside=np.empty(n_levels, np.uint8),
        random=np.empty(1, np.uint64),
    )
    tree = Tree(
        nodes=np.empty(2 * n_leaves, NODE),
        subsets=np.empty(8 * (n_leaves + n_levels), np.int32),
        leaf_starts=np.empty(n_leaves + 1, np.int64),
        leaf_outputs=np.empty(n_leaves * n_outputs + 1, np.int32),
        leaf_values=np.empty(n_leaves * n_outputs + 1),
    )
    return stacks, scratch, tree


def trimmed(tree: Tree, n_tests: int) -> Tree:
    """A copy of the part of the working space that holds a tree."""
    nodes = tree.nodes[: 2 * n_tests + 1].copy()
    sets = nodes["threshold"][nodes["feature"] < LEAF].astype(np.int64)
    n_codes = (sets + tree.subsets[sets] + 1).max(initial=0)
    n_values = tree.leaf_starts[n_tests + 1]
    return Tree(
        nodes,
        tree.subsets[:n_codes].copy(),
        tree.leaf_starts[: n_tests + 2].copy(),
        tree.leaf_outputs[:n_values].copy(),
        tree.leaf_values[:n_values].copy(),
    )
