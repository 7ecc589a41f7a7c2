"""Writes tables so that no spreadsheet takes their text for a formula."""

import re
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from mtp_study.data.text import format_suffix
from mtp_study.errors import InputError

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384


def write_table(frame: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write CSV or TSV (also compressed), Parquet or Excel, by the suffix, without the index."""
    path = Path(path).expanduser()
    suffix = path.suffix.lower()
    separator = _SEPARATORS.get(format_suffix(path))
    if separator is None and suffix not in (".parquet", ".xlsx"):
        raise InputError(f"Cannot write {path}: end its name in .csv, .tsv, .parquet or .xlsx.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if suffix == ".parquet":
            frame.rename(columns=str).to_parquet(path, index=False)
        elif suffix == ".xlsx":
            _write_sheet(frame, path)
        else:
            formula_safe(frame).to_csv(path, sep=separator, index=False)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def formula_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with an apostrophe before each name or text that would start a formula."""
    safe = frame.rename(columns=_as_text)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OU":
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(_as_text))
    return safe


def _as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def _write_sheet(frame: pd.DataFrame, path: Path) -> None:
    if len(frame) > _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise InputError(f"Cannot write {path}: the table is too large for a sheet. Use .csv.")
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        sheet = writer.book.add_worksheet("Sheet1")
        # Left alone, the writer turns some text into formulas and links. None leaves a cell empty.
        sheet.add_write_handler(
            str,
            lambda _, row, at, text, *style: (
                sheet.write_string(row, at, text, *style) if text else None
            ),
        )
        frame.to_excel(writer, index=False)
