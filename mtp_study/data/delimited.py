"""CSV and its kin, through Arrow's reader. The first rows tell how the file is written."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from mtp_study.data import layout, limits
from mtp_study.data.layout import Row
from mtp_study.data.names import loosely
from mtp_study.data.numerals import CODE, decimal_marks
from mtp_study.data.reading import RawTable, Reading, Wanted, distinct_names
from mtp_study.data.text import read_text
from mtp_study.errors import InputError

_SEPARATORS = "\t;|,"  # On a tie the earlier wins, since commas also occur inside cells.
_SAMPLE_CHARACTERS = 50_000
_CELLS_TO_JUDGE_BY = 500
_FOOTER_LINES = 12
_EMPTY_NUMBERS = ["", "NA", "N/A", "#N/A", "n/a", "NaN", "nan", "NULL", "null", "?"]


def read_delimited(path: Path, reading: Reading, wanted: Wanted) -> RawTable:
    text = read_text(path, reading.encoding)
    if "\0" in text:
        raise InputError("The file is not plain text. If it is UTF-16, set encoding=utf-16-le.")
    lines = _first_lines(text, layout.ROWS_TO_JUDGE_BY + (reading.header_row or 0))
    separator = reading.delimiter or _find_separator(lines)
    rows, ends = _sample(lines, separator)
    at = layout.find_header(rows, reading.header_row, wanted)
    names = layout.column_names(rows[at]) if at >= 0 else [""] * max(map(len, rows))
    n_lines_above = ends[at] if at >= 0 else 0
    body, footer = _cut_footer(text[sum(map(len, lines[:n_lines_above])) :], separator, len(names))
    limits.check_shape("The file", body.count("\n"), len(names))

    sample = rows[at + 1 :]
    decimals = reading.decimal_mark or _decimals(sample, separator)
    as_text = _text_columns(names, sample, wanted, decimals)
    table = _Body(body, separator, n_lines_above + 1, names).read(as_text, decimals)
    kept = [i for i, name in enumerate(names) if name or table[i].null_count < len(table)]
    frame = _to_frame(table.select(kept))
    frame.columns = [names[i] for i in kept]
    return RawTable(frame, decimals, notes=layout.footer_note(footer))


def _first_lines(text: str, n_lines: int) -> list[str]:
    """Up to `n_lines` lines; fewer if they are long, so that a wide file is not slow to judge."""
    lines: list[str] = []
    start = 0
    while start < len(text) and len(lines) < n_lines:
        end = text.find("\n", start) + 1 or len(text)
        lines.append(text[start:end])
        start = end
        if start > _SAMPLE_CHARACTERS and len(lines) > n_lines - layout.ROWS_TO_JUDGE_BY + 12:
            break
    return lines


def _sample(lines: Sequence[str], separator: str) -> tuple[list[Row], list[int]]:
    """Rows of trimmed cells, and the number of the line on which each ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    ends = []
    try:
        for row in reader:
            rows.append(list(map(str.strip, row)))
            ends.append(reader.line_num)
    except csv.Error as error:
        raise InputError(f"Line {reader.line_num} cannot be split into cells: {error}.") from error
    return rows, ends


def _find_separator(lines: Sequence[str]) -> str:
    """Excel's `sep=` line, or else the separator that gives the most rows the same width."""
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE)):
        return declared[1]
    unquoted = re.sub(r'"[^"]*"', "", "".join(lines)).split("\n")

    def agreeing_rows(separator: str) -> int:
        counts = Counter(line.count(separator) for line in unquoted if separator in line)
        return max(counts.values(), default=0)

    best = max(_SEPARATORS, key=agreeing_rows)
    return best if agreeing_rows(best) else ","


def _cut_footer(body: str, separator: str, width: int) -> tuple[str, list[Row]]:
    end = len(body)
    while end and body[end - 1] in f"\n \x1a{separator}":
        end -= 1
    end = len(body) if (line_end := body.find("\n", end)) < 0 else line_end
    start = end
    for _ in range(_FOOTER_LINES):
        start = max(body.rfind("\n", 0, start), 0)
    lines = body[start:end].split("\n")
    if any(line.count('"') % 2 for line in lines):  # Lines are not rows here.
        return body, []
    rows, _ = _sample(lines, separator)
    n_rows = layout.count_footer(rows, width)
    cut = sum(len(line) + 1 for line in lines[len(lines) - n_rows :])
    return body[: max(end - cut, 0) + 1], rows[len(rows) - n_rows :]


def _decimals(sample: Sequence[Row], separator: str) -> str:
    marked = (cell for row in sample for cell in row if "." in cell or "," in cell)
    proven = decimal_marks(islice(marked, _CELLS_TO_JUDGE_BY))
    if len(proven) == 1:
        return proven
    return ".," if separator == ";" else "?"


def _text_columns(names: Row, sample: Sequence[Row], wanted: Wanted, decimals: str) -> list[int]:
    """The columns that must not be taken for numbers on sight."""
    asked = {loosely(name) for name in wanted.as_text}
    chosen = {i for i, name in enumerate(distinct_names(names)) if asked and loosely(name) in asked}
    for row in sample:
        chosen.update(i for i, cell in enumerate(row) if cell.isdigit() and CODE.fullmatch(cell))
        if decimals == ".,":
            chosen.update(i for i, cell in enumerate(row) if "." in cell)
    return sorted(chosen)


class _Body:
    """The lines below the header, of which the first is line `first_line` of the file."""

    def __init__(self, text: str, separator: str, first_line: int, names: Row) -> None:
        self.separator, self.first_line, self.names = separator, first_line, names
        # Spreadsheets write an empty row as its separators.
        self.text = re.sub(rf"\n[ \t{re.escape(separator)}]+(?=\n|\Z)", "\n", "\n" + text)[1:]
        if not self.text or self.text.isspace():
            raise InputError("The file has a header but no rows.")

    def read(self, as_text: list[int], decimals: str) -> pa.Table:
        if not self._has_odd_quotes():
            try:
                return self._parse(self.text, as_text, decimals)
            except pa.ArrowInvalid:
                pass  # Rows differ in width: the slow way mends them, or says which is at fault.
        tidy = io.StringIO()
        csv.writer(tidy, delimiter=self.separator, lineterminator="\n").writerows(self._rows())
        return self._parse(tidy.getvalue(), as_text, decimals)

    def _has_odd_quotes(self) -> bool:
        """Arrow reads to the end after a quote that is never closed, and misses a padded one."""
        if '"' not in self.text:
            return False
        return (
            self.text.count('"') % 2 == 1
            or f'{self.separator} "' in self.text
            or '  "' in self.text
        )

    def _parse(self, text: str, as_text: list[int], decimals: str) -> pa.Table:
        return arrow_csv.read_csv(
            pa.py_buffer(text.encode()),
            arrow_csv.ReadOptions(
                column_names=[str(i) for i in range(len(self.names))], block_size=1 << 24
            ),
            arrow_csv.ParseOptions(delimiter=self.separator, newlines_in_values='"' in text),
            arrow_csv.ConvertOptions(
                column_types={str(i): pa.string() for i in as_text},
                null_values=_EMPTY_NUMBERS,
                true_values=[],
                false_values=[],
                decimal_point="," if decimals == "," else ".",
            ),
        )

    def _rows(self) -> Iterator[Row]:
        width, edge = len(self.names), rf"[^\n{re.escape(self.separator)}]"
        n_named = max((i + 1 for i, name in enumerate(self.names) if name), default=width)
        text = re.sub(rf'(?<!{edge}) *("(?:[^"]|"")*+") *(?!{edge})', r"\1", self.text)
        reader = csv.reader(
            io.StringIO(text), delimiter=self.separator, skipinitialspace=True, strict=True
        )
        line = self.first_line
        try:
            for row in reader:
                if any(row):
                    if len(row) < n_named or any(map(str.strip, row[width:])):
                        raise self._ragged(line, len(row), n_named)
                    yield (row + [""] * (width - len(row)))[:width]
                line = self.first_line + reader.line_num
        except csv.Error as error:
            raise InputError(
                f"A quotation mark in line {line} is not closed where its cell ends. "
                "Is the file cut short?"
            ) from error

    def _ragged(self, line: int, n_cells: int, n_names: int) -> InputError:
        advice = (
            "The file is cut short, or that line lacks the separators of its empty cells."
            if n_cells < n_names
            else f"Put quotes around a cell that holds {self.separator!r}, or set separator or "
            "header_row if they were misjudged."
        )
        return InputError(
            f"Line {line} has {n_cells} cells, but the header has {n_names}. {advice}"
        )


def _to_frame(table: pa.Table) -> pd.DataFrame:
    """Arrow's empty and time-of-day columns have no counterpart in pandas."""
    casts = {pa.null(): pa.float64(), pa.time32("s"): pa.string()}
    if not casts.keys().isdisjoint(types := table.schema.types):
        kept = [casts.get(kind, kind) for kind in types]
        table = table.cast(pa.schema(zip(table.column_names, kept, strict=True)))
    return table.to_pandas(date_as_object=False)
