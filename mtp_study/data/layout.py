"""Finds the table on a page: below its title, and above its totals and footnotes."""

import re
from collections.abc import Sequence

from mtp_study.data.names import loosely
from mtp_study.data.numerals import is_number
from mtp_study.data.reading import MISSING_MARKS, Wanted
from mtp_study.errors import InputError

Row = Sequence[str]

ROWS_TO_JUDGE_BY = 100
FOOTER_ROWS = 12
UNITS_NOTE = "Left out the row below the header: it holds units, not values."
_REMARK = re.compile(r"(?i)[#*]|(sources?|notes?|exported|generated|created)\b.* |\(?\d+ rows")
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt|average|mean):?")


def find_header(rows: Sequence[Row], header_row: int | None, wanted: Wanted) -> int:
    """The header's position among a page's first rows of trimmed cells; -1 if there is none."""
    filled = [sum(map(bool, row)) for row in rows]
    if not any(filled):
        raise InputError("The file is empty.")
    if header_row is not None:
        if header_row > len(rows):
            raise InputError(f"header_row={header_row} is past the last row.")
        return header_row - 1
    usual = sorted(filter(None, filled))[sum(map(bool, filled)) * 3 // 4]
    wide = [at for at, count in enumerate(filled) if count * 2 > usual]
    if (named := row_with_names([rows[at] for at in wide], wanted)) is not None:
        return wide[named]
    # Comments, and the narrower rows of a title or of captions, give way to a full row of words.
    first_full = (at for at in wide if filled[at] >= usual and not rows[at][0].startswith("#"))
    if (at := next(first_full, wide[0])) < wide[-1] and _only_words(rows[at]):
        return at
    if len(wide) > 1 and _alike(rows[wide[0]], rows[wide[1]]):
        raise InputError(
            f"Row {wide[0] + 1} looks like data, not like column names. Set header_row=0 if the "
            f"file has no header, or header_row={wide[0] + 1} if these are the names."
        )
    return wide[0]


def row_with_names(rows: Sequence[Row], wanted: Wanted) -> int | None:
    """The first row that has all the wanted names, else the first with any."""
    names = {loosely(name) for name in wanted.names}
    partial = None
    for at, row in enumerate(rows if names else ()):
        found = names.intersection(map(loosely, row))
        if found == names:
            return at
        # A number among the data is no sign of a header.
        if partial is None and not all(map(is_number, found)):
            partial = at
    return partial


def _only_words(row: Row) -> bool:
    return not any(map(is_number, row))


def starts_with_units(rows: Sequence[Row]) -> bool:
    """Whether the first row has no number, and words only where the rows below have numbers."""
    if len(rows) < 2 or not _only_words(rows[0]):
        return False
    units = {at: cell for at, cell in enumerate(rows[0]) if cell.lower() not in MISSING_MARKS}
    numeric = {at for row in rows[1:6] for at, cell in enumerate(row) if is_number(cell)}
    bare = {at for at, cell in units.items() if not re.fullmatch(r"-+|[(\[].*[)\]]", cell)}
    return len(units) > 1 and bool(numeric & set(units)) and bare <= numeric


def _alike(first: Row, second: Row) -> bool:
    numbers = [
        is_number(above)
        for above, below in zip(first, second, strict=False)
        if above and is_number(below)
    ]
    return bool(numbers) and all(numbers)


def count_footer(last_rows: Sequence[Row], width: int) -> int:
    """How many of a page's last rows are not data: footnotes below a gap, and a row of totals."""
    end = len(last_rows)
    for at in reversed(range(end)):
        cells = [cell for cell in last_rows[at] if cell]
        if not cells:
            end = at
        elif len(cells) > 1 or width < 2 or is_number(cells[0]):
            break
        elif end == at + 1 and _REMARK.match(cells[0]):
            end = at
    titles = [next(filter(None, row), "") for row in last_rows[:end]]
    if end > 1 and _TOTAL.fullmatch(titles[-1]) and not any(map(_TOTAL.fullmatch, titles[:-1])):
        end -= 1
    return len(last_rows) - end


def footer_note(rows: Sequence[Row]) -> list[str]:
    firsts = [next(filter(None, row)) for row in rows if any(row)]
    return [f"Left out below the table: the row that starts {cell[:40]!r}." for cell in firsts]


def column_names(header: Row) -> list[str]:
    """A name that wraps in its cell is one line here."""
    return [" ".join(cell.split()) if "\n" in cell else cell for cell in header]
