"""CSV and its kin, through Arrow's reader. The first rows tell how the file is written."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from mtp_study.arrays import Bools
from mtp_study.data import layout, limits
from mtp_study.data.layout import Row
from mtp_study.data.names import loosely
from mtp_study.data.numerals import CODE, EITHER_MARK, LIKELY_POINT, decimal_marks, is_number
from mtp_study.data.reading import RawTable, Reading, Wanted, distinct_names
from mtp_study.data.text import block_size, read_utf8
from mtp_study.errors import InputError

_SEPARATORS = "\t;|,"  # On a tie the earlier wins, since commas also occur inside cells.
_SAMPLE_BYTES = 50_000
_FEWEST_SAMPLE_LINES = 12
# While both marks are in doubt Arrow gets neither, and leaves such numbers as text.
_ARROW_DECIMALS = {".": ".", ",": ",", LIKELY_POINT: ".", EITHER_MARK: "\x01"}
_CODE_LINE = re.compile(rf"\n{CODE.pattern}\n")
_EMPTY_NUMBERS = ["", "NA", "N/A", "#N/A", "n/a", "NaN", "nan", "NULL", "null", "?"]


def read_delimited(path: Path, reading: Reading, wanted: Wanted) -> RawTable:
    text = read_utf8(path, reading.encoding)
    if (nul := text.find(b"\0")) >= 0:
        line = text.count(b"\n", 0, nul) + 1
        raise InputError(
            f"Line {line} holds a NUL character, so the file is damaged or not text. "
            "If it is UTF-16, set encoding=utf-16-le."
        )
    lines = _first_lines(text, reading.header_row or 0)
    separator = reading.delimiter or _find_separator(lines)
    rows, ends = _sample(lines, separator)
    at = layout.find_header(rows, reading.header_row, wanted)
    names = layout.column_names(rows[at]) if at >= 0 else [""] * max(map(len, rows))
    notes = []
    if at >= 0 and layout.starts_with_units(rows[at + 1 :]):
        at, notes = at + 1, [layout.UNITS_NOTE]
    n_lines_above = ends[at] if at >= 0 else 0
    start = len("".join(lines[:n_lines_above]).encode())
    end, footer = _find_footer(text, start, separator, len(names))
    # Counting lines takes a pass over the file, and a short one cannot hold too many.
    long = end > min(limits.MAX_ROWS * len(names), limits.MAX_CELLS)
    limits.check_shape("The file", text.count(b"\n", start, end) if long else 0, len(names))

    sample = rows[at + 1 :]
    # Files with semicolons mostly come from countries that write decimal commas.
    unproven = EITHER_MARK if separator == ";" else LIKELY_POINT
    decimals = reading.decimal_mark or decimal_marks(chain.from_iterable(sample), unproven)
    as_text = _text_columns(names, sample, wanted)
    table = _Body(text, start, end, separator, names, as_text, decimals).read()
    kept = [i for i, name in enumerate(names) if name or table[i].null_count < len(table)]
    frame = _to_frame(table if len(kept) == len(names) else table.select(kept))
    frame.columns = [names[i] for i in kept]
    return RawTable(frame, decimals, notes=notes + layout.footer_note(footer))


def _first_lines(text: bytes, n_above: int) -> list[str]:
    """A sample past `n_above` lines; short if they are long, so a wide file is quick to judge."""
    lines: list[str] = []
    start, most = 0, layout.ROWS_TO_JUDGE_BY
    while start < len(text) and len(lines) < n_above + most:
        end = text.find(b"\n", start) + 1 or len(text)
        lines.append(text[start:end].decode())
        start = end
        if start > _SAMPLE_BYTES:
            most = _FEWEST_SAMPLE_LINES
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

    if _is_one_column_of_decimals(unquoted):
        return ";"
    best = max(_SEPARATORS, key=agreeing_rows)
    return best if agreeing_rows(best) else ","


def _is_one_column_of_decimals(lines: Sequence[str]) -> bool:
    """A name without a comma above nothing but numbers such as 1,5."""
    name, *cells = lines
    return not re.search("[,\t|]", name) and all(
        map(is_number, filter(None, map(str.strip, cells)))
    )


def _find_footer(text: bytes, start: int, separator: str, width: int) -> tuple[int, list[Row]]:
    """Where the rows that begin at `start` end, and the rows below them."""
    end, blank = len(text), f"\n \x1a{separator}".encode()
    while end > start and text[end - 1] in blank:
        end -= 1
    if end == start:
        raise InputError("The file has a header but no rows.")
    end = len(text) if (line_end := text.find(b"\n", end)) < 0 else line_end
    tail = end
    for _ in range(layout.FOOTER_ROWS):
        tail = max(text.rfind(b"\n", start, tail), start)
    lines = text[tail:end].decode().split("\n")
    if any(line.count('"') % 2 for line in lines):  # Lines are not rows here.
        return end, []
    rows, _ = _sample(lines, separator)
    n_kept = len(rows) - layout.count_footer(rows, width)
    return tail + len("\n".join(lines[:n_kept]).encode()), rows[n_kept:]


def _text_columns(names: Row, sample: Sequence[Row], wanted: Wanted) -> list[int]:
    """The columns that must not be taken for numbers on sight."""
    asked = {loosely(name) for name in wanted.as_text}
    chosen = {i for i, name in enumerate(distinct_names(names)) if asked and loosely(name) in asked}
    for i, cells in enumerate(zip_longest(*sample, fillvalue="")):
        if _CODE_LINE.search("\n".join(["", *cells, ""])):
            chosen.add(i)
    return [i for i in chosen if i < len(names)]


@dataclass(frozen=True)
class _Body:
    """The rows between the positions `start` and `end` of a file's text."""

    text: bytes
    start: int
    end: int
    separator: str
    names: Row
    as_text: list[int]
    decimals: str

    def read(self) -> pa.Table:
        # Where Arrow would fail or err, the slow way mends the rows or says which is at fault.
        with suppress(pa.ArrowInvalid):
            if not self._has_odd_quotes():
                table = self._parse(memoryview(self.text)[self.start : self.end])
                blank = self._blank_rows(table)
                if blank is not None and not self._has_joined_lines(table):
                    return table.filter(~blank) if blank.any() else table
        tidy = io.StringIO()
        csv.writer(tidy, delimiter=self.separator, lineterminator="\n").writerows(self._rows())
        if not tidy.tell():
            raise InputError("The file has a header but no rows.")
        return self._parse(tidy.getvalue().encode(), line_breaks=True)

    def _has_odd_quotes(self) -> bool:
        """Arrow misses a padded quote, and accepts one that the last line leaves open."""
        if b'"' not in self.text:
            return False
        padded = re.search(rb'"(?<=[ %b] ")' % self._escaped_separator, self.text)
        last_line = self.text.rfind(b"\n", 0, self.end) + 1
        return bool(padded or self.text.count(b'"', last_line, self.end) % 2)

    def _blank_rows(self, table: pa.Table) -> Bools | None:
        """The rows of nothing but separators; None if the table cannot tell them from others."""
        blank = np.ones(len(table), dtype=bool)
        for column in sorted(table, key=lambda column: column.type == pa.string()):
            is_text = column.type == pa.string()
            empty = pc.equal(pc.ascii_trim_whitespace(column), "") if is_text else column.is_null()
            blank &= np.asarray(empty)
            if not blank.any():
                return blank
        # A row of NA is empty too by now, but is a row all the same.
        lines = re.compile(rb'\n[ "%b]+(?=\n)' % self._escaped_separator)
        n_lines = len(lines.findall(self.text, max(self.start - 1, 0), self.end))
        return blank if n_lines == blank.sum() else None

    def _has_joined_lines(self, table: pa.Table) -> bool:
        """Perhaps a cell holds a line break; perhaps two stray quotes have swallowed rows."""
        texts = [column for column in table if column.type == pa.string()]
        return b'"' in self.text and any(pc.any(pc.match_substring(c, "\n")).as_py() for c in texts)

    @property
    def _escaped_separator(self) -> bytes:
        return re.escape(self.separator.encode())

    def _parse(self, text: bytes | memoryview, line_breaks: bool = False) -> pa.Table:
        positions = [str(i) for i in range(len(self.names))]
        return arrow_csv.read_csv(
            pa.py_buffer(text),
            arrow_csv.ReadOptions(column_names=positions, block_size=block_size(len(positions))),
            arrow_csv.ParseOptions(delimiter=self.separator, newlines_in_values=line_breaks),
            arrow_csv.ConvertOptions(
                column_types={positions[i]: pa.string() for i in self.as_text},
                null_values=_EMPTY_NUMBERS,
                true_values=[],
                false_values=[],
                decimal_point=_ARROW_DECIMALS[self.decimals],
            ),
        )

    def _rows(self) -> Iterator[Row]:
        width, edge = len(self.names), rf"[^\n{re.escape(self.separator)}]"
        n_named = max((i + 1 for i, name in enumerate(self.names) if name), default=width)
        text = self.text[self.start : self.end].decode()
        if ' "' in text or '" ' in text:
            text = re.sub(rf'(?<!{edge}) *("(?:[^"]|"")*+") *(?!{edge})', r"\1", text)
        reader = csv.reader(
            io.StringIO(text), delimiter=self.separator, skipinitialspace=True, strict=True
        )
        line = first_line = self.text.count(b"\n", 0, self.start) + 1
        try:
            for row in reader:
                if any(map(str.strip, row)):
                    if len(row) < n_named or any(map(str.strip, row[width:])):
                        raise self._ragged(line, len(row), n_named)
                    yield (row + [""] * (width - len(row)))[:width]
                line = first_line + reader.line_num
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
