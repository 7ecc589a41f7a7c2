"""Decides whether a column holds numbers, dates or categories, and converts it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mtp_study.arrays import Bools, Ints
from mtp_study.data.dates import is_date, parse_dates
from mtp_study.data.labels import as_label, in_one_case, truths
from mtp_study.data.numerals import CODE, parse_numbers, without_unit
from mtp_study.data.reading import MISSING_MARKS, MISSING_NUMBERS, Reading
from mtp_study.errors import InputError

KINDS = ("number", "date", "category")
_WORDS_TO_JUDGE_BY = 200
_SHARE_THAT_SETS_THE_KIND = 0.8
_MOST_STRAY_WORDS = 3
FEWEST_ROWS_OF_AN_IDENTIFIER = 5
_DISTINCT_SHARE_OF_AN_IDENTIFIER = 0.95


def is_categorical(column: Any) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def kind_of(dtype: Any) -> str:
    return "date" if dtype.kind == "M" else "number" if dtype.kind in "biufm" else "category"


def _is_settled(dtype: Any, kind: str | None) -> bool:
    """Whether the dtype already says what a column is, and that is the `kind` asked for, if any."""
    typed = dtype.kind in "biufmM" or isinstance(dtype, pd.CategoricalDtype)
    return typed and kind in (None, kind_of(dtype))


@dataclass(frozen=True)
class Converter:
    """Converts the columns of one file."""

    reading: Reading
    decimals: str

    def changes(self, dtype: Any, kind: str | None) -> bool:
        """Whether `convert` may have work to do on a column of this dtype."""
        return self.reading.missing is not None or not _is_settled(dtype, kind)

    def convert(self, column: pd.Series, kind: str | None = None) -> pd.Series:
        """The column as `kind`, or as what its cells suggest. Text that names rows stays text."""
        if _is_settled(column.dtype, kind):
            return self._without_missing_marks(column)
        try:
            values = self._from_words(_Words(as_text(column), self.reading.missing_marks), kind)
        except InputError as error:
            raise InputError(f"Column {column.name!r} {error}") from error.__cause__
        return pd.Series(values, column.index, name=column.name, copy=False)

    def _without_missing_marks(self, column: pd.Series) -> pd.Series:
        if not (marks := self.reading.missing_marks) or column.dtype.kind in "bmM":
            return column
        if is_categorical(column):
            return column.cat.remove_categories(column.cat.categories.intersection(marks))
        return column.mask(column.isin(pd.to_numeric(pd.Series(marks), errors="coerce")))

    def _from_words(self, words: "_Words", kind: str | None) -> Any:
        if kind == "category":
            return words.categories()
        filled = ~words.among(MISSING_NUMBERS)
        sample = words.distinct.filter(filled)[:_WORDS_TO_JUDGE_BY].to_pylist()
        positive = truths(sample)
        if kind == "number" and positive is not None and any(map(str.isalpha, sample)):
            values = np.full(len(filled), np.nan)
            values[filled] = positive
            return words.spread(values)
        date_format = self.reading.date_format
        if kind == "date" or (kind is None and (date_format or any(map(is_date, sample)))):
            dates = parse_dates(pd.Series(words.distinct, dtype="str"), date_format)
            if words.are("date", dates.notna().to_numpy(), filled, kind):
                return words.spread(dates.array)
        codes = any(map(CODE.fullmatch, sample)) and not any("." in word for word in sample)
        countable = not sample or re.search(r"(?m)^\W{0,3}\d", "\n".join(sample))
        if kind == "number" or (countable and not codes):
            numbers = parse_numbers(without_unit(words.distinct, sample), self.decimals)
            if words.are("number", ~np.isnan(numbers), filled, kind):
                return whole_if_possible(words.spread(np.where(filled, numbers, np.nan)))
        if positive is not None and len(set(positive)) == 2:
            return words.categories(blank=~filled)
        return words.text() if words.name_rows() else in_one_case(words.categories())


class _Words:
    """A text column as its distinct trimmed words, which is all that deciding needs to look at."""

    def __init__(self, column: pd.Series, missing: list[str]) -> None:
        cells = pa.array(column, pa.large_string())
        if not isinstance(cells, pa.ChunkedArray):
            cells = pa.chunked_array([cells])
        encoded = cells.dictionary_encode(null_encoding="encode").combine_chunks()
        self.distinct, self.codes = encoded.dictionary, encoded.indices.to_numpy()
        trimmed = pc.utf8_trim_whitespace(self.distinct).fill_null("")
        if not trimmed.equals(self.distinct):
            merged = trimmed.dictionary_encode()
            self.distinct, self.codes = merged.dictionary, merged.indices.to_numpy()[self.codes]
        self._missing = pc.ascii_lower(pa.array(missing, pa.string())).to_pylist()
        self._lowered = pc.ascii_lower(self.distinct)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.distinct))

    @cached_property
    def blank(self) -> Bools:
        return self.among(MISSING_MARKS)

    def among(self, marks: frozenset[str]) -> Bools:
        known = pa.array([*marks, *self._missing], pa.large_string())
        return np.asarray(pc.is_in(self._lowered, known))

    def spread(self, values: Any) -> Any:
        """A value for each word, as a value for each row."""
        return values.take(self.codes)

    def are(self, kind: str, parsed: Bools, filled: Bools, required: str | None) -> bool:
        """Whether all words are of the kind. If nearly all are, the others are mistakes."""
        strays, fitting = filled & ~parsed, filled & parsed
        if not strays.any():
            return True
        n_fitting, n_strays = self.counts[fitting].sum(), self.counts[strays].sum()
        mostly = n_fitting >= _SHARE_THAT_SETS_THE_KIND * (n_fitting + n_strays)
        few_words = strays.sum() <= min(_MOST_STRAY_WORDS, fitting.sum() / 2)
        if not (required or mostly or few_words or n_strays == 1 < n_fitting):
            return False
        row = int(np.argmax(strays[self.codes]))
        word = self.distinct[self.codes[row]].as_py()
        other_fix = "" if required else " If the column holds categories, say so with kinds."
        if kind == "date":
            other_fix += " date_format gives another way to write dates."
        raise InputError(
            f"holds {word[:60]!r} in data row {row + 1}, where a {kind} belongs. Mend that cell, "
            f"or list the word under missing if it marks an empty one.{other_fix}"
        )

    def name_rows(self) -> bool:
        if len(self.distinct) < FEWEST_ROWS_OF_AN_IDENTIFIER:
            return False
        filled = ~self.blank
        n_cells = self.counts[filled].sum()
        return bool(
            n_cells >= max(FEWEST_ROWS_OF_AN_IDENTIFIER, len(self.codes) / 2)
            and filled.sum() >= _DISTINCT_SHARE_OF_AN_IDENTIFIER * n_cells
        )

    def text(self) -> Any:
        words = pc.if_else(self.blank, None, self.distinct) if self.blank.any() else self.distinct
        return pd.array(words.take(self.codes), dtype="str")

    def categories(self, blank: Bools | None = None) -> pd.Categorical:
        kept = ~(self._blank_among_words() if blank is None else blank)
        order = pc.sort_indices(self.distinct).to_numpy()
        order = order[kept[order]]
        codes = np.full(len(kept), -1, dtype=np.min_scalar_type(-len(kept) - 1))
        codes[order] = np.arange(len(order))
        names = pd.Index(self.distinct.take(order), dtype="str")
        return pd.Categorical.from_codes(self.spread(codes), names, validate=False)

    def _blank_among_words(self) -> Bools:
        """Beside other short capitals NA is one of them: Namibia, or North America."""
        blank = self.blank
        others = self.distinct.filter(~blank)[:_WORDS_TO_JUDGE_BY].to_pylist()
        capitals = all(re.fullmatch("[A-Z]{2,5}", word) for word in others)
        if capitals and truths(others) is None and "na" not in self._missing:
            blank = blank & ~np.asarray(pc.equal(self.distinct, "NA"))
        return blank


def as_text(column: pd.Series) -> pd.Series:
    """Any column as text, with 7.0 as "7"."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype.kind == "f":
        return column.astype("str").str.removesuffix(".0")
    return column.astype("str")


def whole_if_possible(numbers: Any) -> Any:
    whole = (abs(numbers) < 2**53).all() and (numbers == np.floor(numbers)).all()
    return numbers.astype(np.int64) if whole else numbers


def as_feature(column: pd.Series) -> pd.Series:
    """True and false become booleans; yes, Yes and YES become one category."""
    if not is_categorical(column):
        return column
    if (label := as_label(column.array)) is None:
        return column
    if str(label.categories[1]).casefold() != "true":
        respelled = len(column.cat.categories) > 2
        return pd.Series(label, column.index, name=column.name) if respelled else column
    truth = pd.Series(label.codes == 1, column.index, name=column.name)
    return truth.astype("boolean").mask(label.codes < 0) if label.isna().any() else truth
