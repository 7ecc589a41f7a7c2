"""Two ways to have a node's rows in a feature's order: inherit the list, or sort on demand."""

from typing import Any

import numpy as np

from mtp_study.arrays import Ints
from mtp_study.compiled import inlined, step
from mtp_study.learners.trees.kernels.lanes import KEY_LANES, lowest_bit, rank_keys
from mtp_study.learners.trees.kernels.layout import (
    MISSING,
    Columns,
    Lookup,
    Scratch,
    Stacks,
    at,
    level_of,
    row_of,
)

STAYS, MOVES = 1, 2
"""Bits of a row's side. The larger child stays where its parent was; the other moves on top."""

_KEY_BITS = 7
_FEW_KEYS = 96
_LOOKUP_COST, _SEARCH_COST = 5, 32
"""How many entries of a whole list can be filtered in the time that finding one row takes."""


@inlined
def _filter(source: Ints, scratch: Scratch, entries: Ints, top: int) -> int:
    for entry in source:
        entries[at(top)] = entry
        top += scratch.weights[row_of(entry)] > 0
    return top


@step
def list_root(columns: Columns, stacks: Stacks, scratch: Scratch, keep_lists: bool) -> int:
    """Make a segment for each column, and give the number of entries in them."""
    top = 0
    for column in range(len(columns.features)):
        stacks.segments[column, 0], stacks.segments[column, 1] = column, top
        if keep_lists:
            source = columns.entries[columns.starts[column] : columns.starts[column + 1]]
            top = _filter(source, scratch, stacks.entries, top)
        stacks.segments[column, 2] = top
    return top


@step
def divide_lists(
    stacks: Stacks,
    scratch: Scratch,
    first: int,
    last: int,
    segment_top: int,
    top: int,
    n_staying: int,
    n_moving: int,
    fewest: int,
) -> tuple[int, int, int]:
    """Divide segments `first` to `last` between the children, dropping constant features.

    So is a feature that differs from its usual value in under `fewest` rows, too few for a leaf.
    Gives the new `last`, `segment_top` and `top`; the latter is -1 if the entries do not fit.
    """
    entries, segments, sides, kept = stacks.entries, stacks.segments, scratch.sides, first
    for segment in range(at(first), at(last)):
        column, start, stop = segments[segment, 0], segments[segment, 1], segments[segment, 2]
        if top + stop - start >= len(entries):
            return kept, segment_top, -1
        stay, move = start, top
        if n_moving:
            for position in range(at(start), at(stop)):
                entry = entries[position]
                side: Any = np.int64(sides[row_of(entry)])
                entries[at(stay)] = entries[at(move)] = entry
                stay, move = stay + (side & STAYS), move + (side >> 1)
        else:
            for position in range(at(start), at(stop)):
                entry = entries[position]
                entries[at(stay)] = entry
                stay += sides[row_of(entry)] & STAYS
        kept += _push_if_varied(stacks, kept, column, start, stay, n_staying, fewest)
        if n_moving and _push_if_varied(stacks, segment_top, column, top, move, n_moving, fewest):
            segment_top, top = segment_top + 1, move
    return kept, segment_top, top


@inlined
def _push_if_varied(
    stacks: Stacks, segment: int, column: int, start: int, stop: int, n_rows: int, fewest: int
) -> bool:
    segments, entries, slot = stacks.segments, stacks.entries, at(segment)
    segments[slot, 0], segments[slot, 1], segments[slot, 2] = column, start, stop
    if stop - start < n_rows:
        return stop - start >= fewest
    return n_rows > 0 and level_of(entries[at(start)]) != level_of(entries[at(stop - 1)])


@inlined
def list_column(
    columns: Columns,
    lookup: Lookup,
    scratch: Scratch,
    column: int,
    rows: Ints,
    entries: Ints,
    ordered: bool,
) -> int:
    """Write the node's entries of a column to the start of `entries`, and count them."""
    start, stop = columns.starts[at(column)], columns.starts[at(column + 1)]
    slot, usual = lookup.slots[at(column)], columns.usual[at(column)]
    if stop - start < len(rows) * (_SEARCH_COST if slot < 0 else _LOOKUP_COST):
        return _filter(columns.entries[start:stop], scratch, entries, 0)
    found, count = scratch.unsorted if ordered else entries, 0
    if slot < 0:
        by_row = lookup.by_row[lookup.starts[column] : lookup.starts[column + 1]]
        for row in rows:
            found[at(count)] = entry = _search(by_row, row)
            count += row_of(entry) == row
    else:
        for position in range(len(rows)):
            row = rows[position]
            found[position] = np.int64(lookup.levels[at(row), at(slot)]) << 32 | row
        count = len(rows)
        if stop - start < len(lookup.levels):
            count = 0
            for position in range(len(rows)):
                found[at(count)] = entry = found[position]
                count += level_of(entry) != usual
    if ordered:
        n_levels = columns.value_starts[at(column + 1)] - columns.value_starts[at(column)]
        if count <= _FEW_KEYS and n_levels < MISSING >> _KEY_BITS:
            _sort_by_comparing(scratch, count, n_levels, entries)
        else:
            _sort_by_tallying(scratch, count, n_levels, entries)
    return count


@inlined
def _search(by_row: Ints, row: int) -> int:
    """The last entry up to this row, or the first entry."""
    low, size = 0, len(by_row)
    while size > 1:
        half = size >> 1
        low += half * (row_of(by_row[at(low + half)]) <= row)
        size -= half
    entry: int = by_row[at(low)]
    return entry


@inlined
def _sort_by_comparing(scratch: Scratch, count: int, n_levels: int, entries: Ints) -> None:
    """A key's position is the number of smaller keys: quadratic, but in vectors and unbranched."""
    for position in range(count):
        level = level_of(scratch.unsorted[position])
        scratch.keys[position] = (level if level < n_levels else n_levels) << _KEY_BITS | position
    for first in range(0, count, KEY_LANES):
        rank_keys(scratch.keys, count, first, scratch.ranks)
    for position in range(count):
        entries[at(scratch.ranks[position])] = scratch.unsorted[position]


@inlined
def _sort_by_tallying(scratch: Scratch, count: int, n_levels: int, entries: Ints) -> None:
    """A counting sort that finds the levels in use through two tiers of bits."""
    bits, tallies, summary = scratch.bits, scratch.tallies, (n_levels >> 6) + 1
    for position in range(count):
        level = level_of(scratch.unsorted[position])
        scratch.keys[position] = level = level if level < n_levels else n_levels
        scratch.ranks[position] = tallies[at(level)]
        tallies[at(level)] += 1
        bits[at(level >> 6)] |= 1 << (level & 63)
        bits[at(summary + (level >> 12))] |= 1 << (level >> 6 & 63)
    top = 0
    for block in range((n_levels >> 12) + 1):
        words, bits[at(summary + block)] = bits[at(summary + block)], 0
        while words:
            number = block << 6 | lowest_bit(words)
            word, bits[at(number)] = bits[at(number)], 0
            words &= words - 1
            while word:
                slot = at(number << 6 | lowest_bit(word))
                tallies[slot], top = top, top + tallies[slot]
                word &= word - 1
    for position in range(count):
        place = tallies[at(scratch.keys[position])] + scratch.ranks[position]
        entries[at(place)] = scratch.unsorted[position]
    for position in range(count):
        tallies[at(scratch.keys[position])] = 0
