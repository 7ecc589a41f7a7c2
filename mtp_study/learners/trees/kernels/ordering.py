"""Two ways to have a node's rows in a feature's order: inherit the list, or sort on demand."""

import numpy as np

from mtp_study.arrays import Ints
from mtp_study.compiled import inlined, step
from mtp_study.learners.trees.kernels.lanes import FEW_KEYS, count_below, lowest_bit
from mtp_study.learners.trees.kernels.layout import (
    Columns,
    Places,
    Scratch,
    Stacks,
    at,
    level_of,
    row_of,
)

STAYS, MOVES = 1, 2
"""Bits of a row's side. The larger child stays where its parent was; the other moves on top."""

_FILTER_RATIO = 4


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
) -> tuple[int, int, int]:
    """Divide segments `first` to `last` between the children, dropping constant features.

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
                side = np.int64(sides[row_of(entry)])
                entries[at(stay)] = entries[at(move)] = entry
                stay, move = stay + (side & STAYS), move + (side >> 1)
        else:
            for position in range(at(start), at(stop)):
                entry = entries[position]
                entries[at(stay)] = entry
                stay += sides[row_of(entry)] & STAYS
        kept += _push_if_varied(stacks, kept, column, start, stay, n_staying)
        if n_moving and _push_if_varied(stacks, segment_top, column, top, move, n_moving):
            segment_top, top = segment_top + 1, move
    return kept, segment_top, top


@inlined
def _push_if_varied(
    stacks: Stacks, segment: int, column: int, start: int, stop: int, n_rows: int
) -> bool:
    segments, entries, slot = stacks.segments, stacks.entries, at(segment)
    segments[slot, 0], segments[slot, 1], segments[slot, 2] = column, start, stop
    if stop - start < n_rows:
        return stop > start
    return n_rows > 0 and level_of(entries[at(start)]) != level_of(entries[at(stop - 1)])


@inlined
def list_column(
    columns: Columns,
    index: Places,
    scratch: Scratch,
    column: int,
    rows: Ints,
    entries: Ints,
    ordered: bool,
) -> int:
    """Write the node's entries of a column to the start of `entries`, and count them."""
    source = columns.entries[columns.starts[column] : columns.starts[column + 1]]
    places = index.places[index.starts[column] : index.starts[column + 1]]
    return _list(source, places, scratch, rows, entries, ordered)


@step
def _list(
    source: Ints, places: Ints, scratch: Scratch, rows: Ints, entries: Ints, ordered: bool
) -> int:
    keys, count = scratch.keys, 0
    direct = len(places) == len(scratch.weights)
    if len(source) < len(rows) * (_FILTER_RATIO if direct else 8 * _FILTER_RATIO):
        return _filter(source, scratch, entries, 0)
    for row in rows:
        place = places[at(row)] if direct else _search(source, places, row)
        keys[at(count)] = place
        count += place >= 0
    if not ordered:
        for position in range(count):
            entries[position] = source[at(keys[position])]
    elif count <= FEW_KEYS:
        _sort_by_counting(source, scratch, count, entries)
    else:
        _sort_by_bits(source, scratch, count, entries)
    return count


@inlined
def _search(source: Ints, places: Ints, row: int) -> int:
    low, size = 0, len(places)
    while size > 1:
        half = size >> 1
        low += half * (row_of(source[at(places[at(low + half)])]) <= row)
        size -= half
    place: int = places[at(low)]
    return place if row_of(source[at(place)]) == row else -1


@inlined
def _sort_by_counting(source: Ints, scratch: Scratch, count: int, entries: Ints) -> None:
    """A key's position is the number of smaller keys: quadratic, but without a branch."""
    keys = scratch.keys
    for position in range(count):
        key = keys[position]
        entries[at(count_below(keys, count, key))] = source[at(key)]


@inlined
def _sort_by_bits(source: Ints, scratch: Scratch, count: int, entries: Ints) -> None:
    """Keys are distinct, so set a bit for each and read them back; a summary skips empty words."""
    bits, one, summary = scratch.bits, np.uint64(1), (len(source) >> 6) + 1
    for key in scratch.keys[:count]:
        bits[at(key >> 6)] |= one << at(key & 63)
        bits[at(summary + (key >> 12))] |= one << at((key >> 6) & 63)
    position = 0
    for block in range((len(source) >> 12) + 1):
        words, bits[summary + block] = bits[summary + block], 0
        while words:
            number = at(block << 6) + lowest_bit(words)
            word, bits[number] = bits[number], 0
            words &= words - one
            while word:
                entries[at(position)] = source[(number << at(6)) + lowest_bit(word)]
                word &= word - one
                position += 1
