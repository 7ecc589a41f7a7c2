"""Numbers as people write them: 1,234.5, 1 234,5, $12, (3.5) and 40%."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mtp_study.arrays import Floats
from mtp_study.errors import InputError

EITHER_MARK = ".,"
"""Nothing tells which mark is decimal, so both 1.234 and 1,234 are in doubt."""
LIKELY_POINT = ".?"
"""Nothing tells, but in this kind of file only 1,234 is in doubt."""

_CELLS_TO_JUDGE_BY = 200
_GAPS = " '\u2019\u00a0\u202f\u2009"
_CURRENCY = "[$€£¥₹]"
_TRIMMINGS = f"[{_GAPS}]*(?:{_CURRENCY}|%)[{_GAPS}]*"
_INFINITY = "(?i:inf|infinity)"


def _pattern(decimal: str) -> str:
    marks = _GAPS + ",.".replace(decimal, "")
    # Groups of two before the last are the Indian way.
    whole = (
        rf"(?:\d+|[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+|[1-9]\d?(?:[{marks}]\d\d)+[{marks}]\d{{3}})"
    )
    return rf"^[+-]?(?:(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?|{_INFINITY})$"


_NUMBER = {decimal: _pattern(decimal) for decimal in ".,"}
_IS_NUMBER = {decimal: re.compile(pattern).match for decimal, pattern in _NUMBER.items()}
CODE = re.compile(r"(?:0\d+|\d{20,})")
"""Digits that are a name and not an amount: with a leading zero, or too many for an integer."""


_MEASURE = re.compile(r"[-+]?\d[\d.,]*(?:\s+|(?<=[.,]\d)|(?<=[.,]\d\d))((?:°|[^\W\d])[\w/°·]{0,7})")


def without_unit(words: Any, sample: list[str]) -> Any:
    """`14.3 kg` as `14.3`, if most of the sample has that unit. `1A` is a code, and stays."""
    units = Counter(found[1] for word in sample if (found := _MEASURE.fullmatch(word)))
    if not units or 2 * max(units.values()) <= len(sample):
        return words
    ((unit, _),) = units.most_common(1)
    return pc.replace_substring_regex(words, rf"(\d)\s*{unit}$", r"\1")


def is_number(cell: str) -> bool:
    return any(matches(cell) for matches in _IS_NUMBER.values())


def decimal_marks(cells: Iterable[str], otherwise: str) -> str:
    """The mark that the cells prove to be decimal: 1,5 does, and 1,500 does not."""
    proven = set()
    for cell in islice((cell for cell in cells if "." in cell or "," in cell), _CELLS_TO_JUDGE_BY):
        bare = cell.strip("$€£%() ")
        fits = [mark for mark, matches in _IS_NUMBER.items() if matches(bare)]
        if len(fits) == 1:
            proven.add(fits[0])
    return proven.pop() if len(proven) == 1 else otherwise


def parse_numbers(words: Any, decimals: str) -> Floats:
    """Arrow strings as numbers, NaN where a word is none.

    The words settle the decimal mark if they can; otherwise the file's `decimals` must.
    """
    scale = np.where(pc.ends_with(words, "%").to_numpy(zero_copy_only=False), 100, 1)
    bare = pc.replace_substring_regex(words, _TRIMMINGS, "", max_replacements=1)
    bare = pc.replace_substring(bare, "\u2212", "-")
    bare = pc.replace_substring_regex(bare, r"^\((.*)\)$|^([\d.,]+)-$", r"-\1\2")
    point, comma = (_parse(bare, decimal) / scale for decimal in EITHER_MARK)
    lead = int(np.isnan(comma).sum() - np.isnan(point).sum())
    if lead:
        return point if lead > 0 else comma
    if decimals in (".", ","):
        return point if decimals == "." else comma
    doubtful = (
        abs(comma) < abs(point) if decimals == LIKELY_POINT else (comma < point) | (comma > point)
    )
    if doubtful.any():
        raise InputError(
            f"holds {words[doubtful.argmax()].as_py()!r}, whose mark may be decimal or may "
            "separate thousands. Set decimal=point or decimal=comma."
        )
    return point


def _parse(words: Any, decimal: str) -> Floats:
    numbers = pc.if_else(pc.match_substring_regex(words, _NUMBER[decimal]), words, None)
    numbers = pc.replace_substring_regex(numbers, f"[{_GAPS}{',.'.replace(decimal, '')}]", "")
    numbers = pc.replace_substring(numbers, decimal, ".").cast(pa.float64())
    return np.asarray(numbers.to_numpy(zero_copy_only=False))
