"""Excel and OpenDocument workbooks, through calamine."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from mtp_study.data import layout, limits
from mtp_study.data.columns import whole_if_possible
from mtp_study.data.layout import Row
from mtp_study.data.names import Columns
from mtp_study.data.numerals import EITHER_MARK, decimal_marks
from mtp_study.data.reading import RawTable, Reading, Wanted
from mtp_study.errors import InputError

_LIKE_THOUSANDS = re.compile(r"-?\d{1,3}\.\d{3}")


def read_sheet(path: Path, reading: Reading, wanted: Wanted) -> RawTable:
    try:
        with CalamineWorkbook.from_path(path) as book:
            cells, notes = _choose_sheet(book, reading, wanted)
    except (CalamineError, OSError) as error:
        raise InputError(f"The workbook is damaged, locked or cut short: {error}.") from error
    top = _as_rows(cells[: layout.ROWS_TO_JUDGE_BY + (reading.header_row or 0)])
    at = layout.find_header(top, reading.header_row, wanted)
    names = layout.column_names(top[at]) if at >= 0 else [""] * len(top[0])
    if at >= 0 and layout.starts_with_units(top[at + 1 :]):
        at, notes = at + 1, [*notes, layout.UNITS_NOTE]
    body = cells[at + 1 :]
    while body and _is_blank(body[-1]):
        body.pop()
    end = len(body) - layout.count_footer(
        _as_rows(body[-layout.FOOTER_ROWS :]), sum(map(bool, names))
    )
    notes += layout.footer_note(_as_rows(body[end:]))
    if not (rows := [row for row in body[:end] if not _is_blank(row)]):
        raise InputError("The sheet has a header but no rows.")
    named = zip(names, zip(*rows, strict=True), strict=True)
    columns = [(name, column) for name, column in named if name or not _is_blank(column)]
    frame = pd.DataFrame({i: _column(column) for i, (_, column) in enumerate(columns)})
    frame.columns = [name for name, _ in columns]
    typed = (cell for row in rows[: len(top)] for cell in row if isinstance(cell, str))
    return RawTable(frame, reading.decimal_mark or decimal_marks(typed, EITHER_MARK), notes=notes)


def _choose_sheet(book: Any, reading: Reading, wanted: Wanted) -> tuple[list[Any], list[str]]:
    """The named sheet, or the first that has the wanted columns, or else the largest."""
    if reading.sheet is not None:
        return _cells(book, Columns(book.sheet_names).find(reading.sheet, "sheet")), []
    shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = {}
    for name in shown or book.sheet_names:
        sheets[name] = cells = _cells(book, name)
        rows = _as_rows(cells[: layout.ROWS_TO_JUDGE_BY]) if len(shown) > 1 else []
        wide = [row for row in rows if sum(map(bool, row)) >= len(wanted.names)]
        if layout.row_with_names(wide, wanted) is not None:
            break
    else:
        name = max(sheets, key=lambda title: sum(map(len, sheets[title])))
    note = f"Read the sheet {name!r} of {len(shown)}; sheet=NAME chooses another."
    return sheets[name], [note] if len(shown) > 1 else []


def _cells(book: Any, name: str) -> list[Any]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    limits.check_shape(f"The sheet {name!r}", sheet.height, sheet.width)
    return list(sheet.to_python(skip_empty_area=False))


def _is_blank(cells: Sequence[Any]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in cells)


def _as_rows(cells: Sequence[Sequence[Any]]) -> list[Row]:
    return [list(map(_as_text, row)) for row in cells]


def _as_text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if not isinstance(cell, float):
        return str(cell).strip()
    # A true number must not turn into text whose point is in doubt.
    text = str(cell).removesuffix(".0")
    return f"{text}0" if _LIKE_THOUSANDS.fullmatch(text) else text


def _column(cells: Sequence[Any]) -> Any:
    """Numbers if every filled cell is one. Any other column is judged as text, like a CSV's."""
    types = set(map(type, cells))
    if types <= {float, int}:
        return whole_if_possible(np.array(cells, dtype=np.float64))
    if types <= {float, int, str} and not any(cell for cell in cells if isinstance(cell, str)):
        return np.array([np.nan if cell == "" else cell for cell in cells], dtype=np.float64)
    return pd.array(list(map(_as_text, cells)), dtype="str")
