"""Turning sorted feature values into lists of entries, once for a set of training rows."""

import math

import numpy as np
from numpy.typing import NDArray

from mtp_study.arrays import Floats, Ints
from mtp_study.compiled import kernel
from mtp_study.learners.trees.kernels.layout import MISSING, NO_LEVEL, Columns, at, level_of, row_of

USUAL_SHARE = 0.6
"""A value in more of the rows than this goes unlisted. Below it a full list is faster."""


@kernel
def list_columns(
    cells: Floats,
    rows: Ints,
    starts: Ints,
    order: Ints,
    n_rows: int,
    entries: Ints,
    values: Floats,
    summary: Ints,
) -> None:
    """List compressed sparse columns, whose absent cells are zero. Empty `rows` means dense.

    `order` sorts each column's cells upwards, NaN last, by position within the column. A row of
    `summary` gets the column's numbers of entries and values, and its usual level; it stays zero
    for a constant column.
    """
    levels, cursors = np.empty(n_rows, np.int64), np.empty(n_rows + 2, np.int64)
    for column in range(len(summary)):
        start, n_cells = starts[column], starts[column + 1] - starts[column]
        n_levels, n_missing, zero_level = 0, 0, -1
        absent = n_rows - n_cells
        for rank in range(n_cells - 1, -2, -1):
            cell = order[at(start + rank)] if rank >= 0 else -1
            value = cells[at(start + cell)] if rank >= 0 else -math.inf
            if math.isnan(value):
                levels[cell] = MISSING
                n_missing += 1
                continue
            if absent and zero_level < 0 and value <= 0:
                zero_level, values[n_levels], cursors[n_levels] = n_levels, 0.0, absent
                n_levels += 1
            if rank >= 0:
                if not n_levels or value != values[at(n_levels - 1)]:
                    values[at(n_levels)], cursors[at(n_levels)] = value, 0
                    n_levels += 1
                levels[at(cell)] = n_levels - 1
                cursors[at(n_levels - 1)] += 1
        if n_levels + (n_missing > 0) < 2:
            continue

        usual, n_listed = NO_LEVEL, 0
        for level in range(n_levels):
            count, cursors[level] = cursors[level], n_listed
            if count > USUAL_SHARE * n_rows:
                usual = level
            else:
                n_listed += count
        cursors[n_levels] = n_listed
        n_listed += n_missing

        every_row, cell = usual != zero_level or not len(rows), 0
        for visit in range(n_rows if every_row else n_cells):
            row, level = visit if every_row else rows[start + visit], zero_level
            if not len(rows) or (cell < n_cells and rows[start + cell] == row):
                level, cell = levels[at(cell)], cell + 1
            if level != usual:
                slot = at(n_levels if level == MISSING else level)
                entries[at(cursors[slot])] = level << 32 | row
                cursors[slot] += 1
        summary[column, 0], summary[column, 1], summary[column, 2] = n_listed, n_levels, usual
        entries, values = entries[n_listed:], values[n_levels:]


@kernel
def tabulate_levels(columns: Columns, tabled: Ints, levels: NDArray[np.int32]) -> None:
    """Write the levels of the `tabled` columns, a row of `levels` for each."""
    for slot in range(len(tabled)):
        column = tabled[slot]
        for row in range(levels.shape[1]):
            levels[slot, row] = columns.usual[column]
        for entry in columns.entries[columns.starts[column] : columns.starts[column + 1]]:
            levels[slot, row_of(entry)] = level_of(entry)
