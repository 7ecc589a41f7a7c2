"""ARFF files as frames: dense rows through Arrow's CSV reader, sparse rows as sparse columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from scipy import sparse

from mtp_study.data import limits
from mtp_study.data.arff_header import Attribute, Header, Quotes, parse_header
from mtp_study.data.text import block_size, naming, read_utf8
from mtp_study.errors import InputError

_DATA_LINE = re.compile(r"^[ \t]*@data\b.*\n?", re.IGNORECASE | re.MULTILINE)
_PLAIN_NUMBER = r"^-?\d+(\.\d+)?([eE]-?\d+)?$"
_MISSING = ["?", ""]
# The reader trims numbers itself, but looks for a missing value's mark as it is written.
_PADDED_MISSING = [" " * left + "?" + " " * right for left in range(24) for right in range(2)]
_JAVA_DATE_FIELDS = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p",
    "Z": "%z", "XXX": "%z", "'": "",
}  # fmt: skip


def read_arff(path: Path, encoding: str | None = None) -> tuple[pd.DataFrame, Header]:
    quotes = Quotes()
    head, body = _head_and_body(read_utf8(path, encoding).decode())
    header = parse_header(head, quotes)
    return _Rows(header.attributes, quotes, head.count("\n") + 2).read(body), header


def read_arff_parts(paths: Sequence[Path]) -> tuple[pd.DataFrame, list[int]]:
    """Files with the same attributes as one table, and each one's number of rows.

    They are parsed as one text, since a wide set's cost is mostly in setting up its columns.
    """
    heads, bodies = [], []
    for path in paths:
        with naming(path):
            head, body = _head_and_body(read_utf8(path).decode())
        heads.append(head)
        bodies.append(body.strip("\n"))
    quotes = Quotes()
    try:
        header, *others = (parse_header(head, quotes) for head in dict.fromkeys(heads))
        if any(other.attributes != header.attributes for other in others):
            raise InputError(f"The parts of the set in {paths[0].parent} differ in attributes.")
        frame = _Rows(header.attributes, quotes, 1).read("\n".join(bodies))
    except InputError:
        for path in paths:  # Alone, the faulty part gives its own name and line.
            with naming(path):
                read_arff(path)
        raise
    lengths = [body.count("\n") + 1 for body in bodies]
    if sum(lengths) != len(frame):  # Some lines were blank or comments.
        lengths = [len(re.findall(r"(?m)^[ \t]*[^%\s]", body)) for body in bodies]
    return frame, lengths


def _head_and_body(text: str) -> tuple[str, str]:
    if match := _DATA_LINE.search(text):
        return text[: match.start()], text[match.end() :]
    raise InputError("There is no @data line: the file is empty, cut short, or not ARFF.")


@dataclass
class _Rows:
    """Parses a data section that starts on `first_line` of its file."""

    attributes: list[Attribute]
    quotes: Quotes
    first_line: int

    def read(self, body: str) -> pd.DataFrame:
        body = self.quotes.hide(body)
        if not body or body.isspace():
            raise InputError("There are no rows after @data.")
        frame = self._sparse(body) if "{" in body else self._dense(body)
        frame.columns = [attribute.name for attribute in self.attributes]
        return frame

    def _dense(self, body: str) -> pd.DataFrame:
        limits.check_shape("The file", body.count("\n"), len(self.attributes))
        try:
            table = self._split(body, numbers=pa.float64())
        except pa.ArrowInvalid:
            table = self._split(self._tidy(body), numbers=pa.string())
        return pd.DataFrame(dict(enumerate(map(self._column, self.attributes, table.columns))))

    def _split(self, body: str, numbers: pa.DataType) -> pa.Table:
        words = pa.dictionary(pa.int32(), pa.string())
        types = {
            str(position): numbers if attribute.kind == "number" else words
            for position, attribute in enumerate(self.attributes)
        }
        return csv.read_csv(
            pa.py_buffer(body.encode()),
            csv.ReadOptions(column_names=list(types), block_size=block_size(len(types))),
            csv.ParseOptions(quote_char=False),
            csv.ConvertOptions(column_types=types, null_values=_MISSING + _PADDED_MISSING),
        )

    def _tidy(self, body: str) -> str:
        """The rows with commas between their values, once each is known to be whole."""
        lines = [line.strip() for line in body.split("\n")]
        lines = [line if "," in line else ",".join(line.split()) for line in lines]
        for number, line in enumerate(lines, start=self.first_line):
            if line and line.count(",") + 1 != len(self.attributes):
                raise InputError(
                    f"Line {number} has {line.count(',') + 1} values for {len(self.attributes)} "
                    "attributes. Is the file cut short, or a value with a comma not quoted?"
                )
        return "\n".join(lines)

    def _sparse(self, body: str) -> pd.DataFrame:
        n_rows, rows, positions, tokens = self._entries(body)
        width = len(self.attributes)
        thin = np.array([a.kind == "number" or a.categories == ("0", "1") for a in self.attributes])
        limits.check_shape("The file", n_rows, width, len(rows) + n_rows * (~thin).sum())
        # Each cell holds the number of its entry, from 1, so that 0 is left for an omitted one.
        entries = sparse.csc_array((np.arange(len(rows)) + 1, (rows, positions)), (n_rows, width))
        if entries.nnz < len(rows):
            raise InputError("A sparse row gives the same attribute twice.")
        tokens = tokens.take(entries.data - 1)
        owners = np.repeat(np.arange(width), np.diff(entries.indptr))
        plain = pc.match_substring_regex(tokens, _PLAIN_NUMBER)
        values = np.array(pc.if_else(plain, tokens, None).cast(pa.float64()))
        binary = np.array([bool(attribute.categories) for attribute in self.attributes])
        odd = np.isnan(values) | (binary[owners] & (values != 0) & (values != 1))
        dense = {}
        for position in np.union1d(owners[odd], np.flatnonzero(~thin)):
            span = slice(*entries.indptr[position : position + 2])
            attribute, own_rows = self.attributes[position], entries.indices[span]
            given = self._column(attribute, tokens[span], own_rows)
            if thin[position]:
                values[span] = np.asarray(given, dtype=np.float64)
            else:
                cells = np.full(n_rows, -1)
                cells[own_rows] = np.arange(len(own_rows))
                omitted = attribute.categories[0] if attribute.categories else None
                dense[position] = given.take(cells, allow_fill=True, fill_value=omitted)
        entries.data = values
        return sparse_frame(entries, dense)

    def _entries(self, body: str) -> tuple[int, Any, Any, pa.Array]:
        """The number of rows, and each given value's row, attribute and token."""
        numbers, lines = [], []
        for number, line in enumerate(map(str.strip, body.split("\n")), start=self.first_line):
            if not line:
                continue
            if "{" not in line and line.count(",") + 1 == len(self.attributes):
                line = "{" + ",".join(f"{i} {v}" for i, v in enumerate(line.split(","))) + "}"
            if line[0] != "{" or line[-1] != "}" or "{" in line[1:]:
                raise InputError(
                    f"Line {number} is not a whole row such as {{0 a, 3 b}}. The file is cut "
                    "short, or the row has a weight, which is not supported."
                )
            numbers.append(number)
            lines.append(line[1:-1])
        lists = pc.split_pattern(pa.array(lines, pa.large_string()), ",")
        entries = pc.ascii_trim_whitespace(lists.flatten())
        given = pc.not_equal(entries, "")
        rows = pc.list_parent_indices(lists).filter(given).to_numpy()
        pairs = pc.ascii_split_whitespace(entries.filter(given), max_splits=1)
        keys = pc.list_element(pairs, 0)
        sound = pc.and_(pc.ascii_is_decimal(keys), pc.equal(pc.list_value_length(pairs), 2))
        positions = pc.if_else(sound, keys, "inf").cast(pa.float64()).to_numpy()
        if (wrong := np.flatnonzero(positions >= len(self.attributes))).size:
            raise InputError(
                f"Line {numbers[rows[wrong[0]]]} has the entry "
                f"{' '.join(pairs[wrong[0]].as_py())!r}. It must be an index from 0 to "
                f"{len(self.attributes) - 1}, a space and a value."
            )
        return len(lines), rows, positions.astype(np.int64), pc.list_element(pairs, 1)

    def _column(self, attribute: Attribute, cells: Any, rows: Any = None) -> Any:
        """One attribute's values. `rows` are the cells' data rows, if they are not all there."""
        if attribute.kind == "number":
            return self._numbers(attribute, cells, rows)
        chunked = isinstance(cells, pa.ChunkedArray)
        cells = cells.combine_chunks() if chunked else cells.dictionary_encode()
        tokens, cells = cells.dictionary.to_pylist(), cells.indices.to_numpy()
        words = [None if t.strip() in _MISSING else self.quotes.reveal(t) for t in tokens]
        if attribute.kind == "text":
            return pd.array(words, dtype="str").take(cells)
        if attribute.kind == "date":
            dates = pd.to_datetime(words, format=_date_format(attribute), errors="coerce", utc=True)
            values, unknown = dates.tz_localize(None).array.take(cells), dates.isna().tolist()
        else:
            known: dict[str | None, int] = {
                category: code for code, category in enumerate(attribute.categories)
            }
            codes = np.array([known.get(word, -1) for word in words], dtype=np.int32)
            dtype = _nominal_dtype(attribute.categories)
            values = pd.Categorical.from_codes(codes[cells], dtype=dtype, validate=False)
            unknown = (codes < 0).tolist()
        for code, word in enumerate(words):
            if unknown[code] and word is not None:
                raise _misfit(attribute, word, int(np.argmax(cells == code)), rows)
        return values

    def _numbers(self, attribute: Attribute, cells: Any, rows: Any) -> Any:
        try:
            numbers = cells if cells.type == pa.float64() else cells.cast(pa.float64())
            return numbers.to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            values = np.full(len(cells), np.nan)
        for row, token in enumerate(cells.to_pylist()):
            if token.strip() not in _MISSING:
                try:
                    values[row] = float(self.quotes.reveal(token))
                except ValueError:
                    raise _misfit(attribute, self.quotes.reveal(token), row, rows) from None
        return values


def sparse_frame(matrix: Any, dense: dict[int, Any]) -> pd.DataFrame:
    """The matrix as sparse columns, except at the positions for which `dense` has a column."""
    frame = pd.DataFrame.sparse.from_spmatrix(matrix)
    if not dense:
        return frame
    return pd.concat([frame.drop(columns=list(dense)), pd.DataFrame(dense)], axis=1)[frame.columns]


@lru_cache(maxsize=64)
def _nominal_dtype(categories: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(list(categories))


def _date_format(attribute: Attribute) -> str:
    fields = re.compile("|".join(_JAVA_DATE_FIELDS))
    return fields.sub(lambda field: _JAVA_DATE_FIELDS[field[0]], attribute.pattern) or "ISO8601"


def _misfit(attribute: Attribute, value: str, cell: int, rows: Any) -> InputError:
    declared = f"one of {list(attribute.categories[:10])}" if attribute.categories else None
    return InputError(
        f"Attribute {attribute.name!r} holds {value!r} in data row "
        f"{1 + (cell if rows is None else rows[cell])}, which is not "
        f"{declared or 'a ' + attribute.kind} as declared. Mend it, or write ? for a missing value."
    )
