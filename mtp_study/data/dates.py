"""Dates as people write them."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from mtp_study.errors import InputError

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_YEAR = r"(?:\d{4}|\d\d)"
_YEAR_LAST = rf"(?:\d\d?[/-]\d\d?[/-]{_YEAR}|\d\d?\. ?\d\d?\. ?\d{{4}}|\d\d\.\d\d\.\d\d)"
_DATE = (
    rf"(?i)(?:[a-z]{{3,9}},? )?(?:\d{{4}}[/.-]\d\d?[/.-]\d\d?|(?:19|20)\d\d-(?:0\d|1[012])"
    rf"|{_YEAR_LAST}|{_DAY}[ /-]?{_MONTH},?[ /-]?{_YEAR}"
    rf"|{_MONTH}[ -]{_DAY},?[ -]{_YEAR}|{_MONTH} \d{{4}})"
    r"(?:(?:T|,? +)\d\d?:\d\d.*)?"
)
_TWO_FIELDS = r"^(?:[A-Za-z]+,? )?(\d\d?)([/.-]) ?(\d\d?)[/.-]"


def is_date(word: str) -> bool:
    return re.fullmatch(_DATE, word) is not None


def parse_dates(words: pd.Series, date_format: str | None) -> pd.Series:
    """Text as moments in UTC, NaT where a word is no date."""
    dates = pd.Series(pd.NaT, words.index, "datetime64[us]")
    if date_format is not None:
        dates = _parse(words, date_format)
    rest = words[dates.isna()]
    rest = rest[rest.str.fullmatch(_DATE)]
    in_doubt = rest.str.match(_TWO_FIELDS)
    for part, may_swap in [(rest[~in_doubt], False), (rest[in_doubt], True)]:
        if len(part):
            day_first = may_swap and _day_is_first(part, date_format)
            dates[part.index] = _parse_any(part, day_first)
    return dates


def _day_is_first(words: pd.Series, date_format: str | None) -> bool:
    if date_format is not None and "%d" in date_format and "%m" in date_format:
        return date_format.index("%d") < date_format.index("%m")
    first, second = (
        words.str.replace(f"{_TWO_FIELDS}.*", field, regex=True).astype(int)
        for field in (r"\1", r"\3")
    )
    day_first, month_first = words[first > 12], words[second > 12]
    if len(day_first) and len(month_first):
        raise InputError(
            f"mixes dates such as {day_first.iloc[0]!r} and {month_first.iloc[0]!r}. "
            "Write them all one way."
        )
    if len(day_first) or len(month_first):
        return bool(len(day_first))
    # Nobody puts the month first between dots.
    doubtful = words[(first != second) & ~words.str.match(r"\D*\d+\.")]
    if len(doubtful):
        raise InputError(
            f"holds {doubtful.iloc[0]!r}, where either number may be the day. "
            "Set date_format=%d/%m/%Y or date_format=%m/%d/%Y."
        )
    return True


def _parse_any(words: pd.Series, day_first: bool) -> pd.Series:
    """By the first word's format, which is quick; those that differ from it go one by one."""
    with warnings.catch_warnings(action="ignore"):
        guess = guess_datetime_format(words.iloc[0], dayfirst=day_first)
        dates = _parse(words, guess or "mixed", dayfirst=day_first)
        if (left := np.flatnonzero(dates.isna())).size:
            dates.iloc[left] = _parse(words.iloc[left], "mixed", dayfirst=day_first)
    return dates


def _parse(words: pd.Series, date_format: str, **options: Any) -> pd.Series:
    try:
        dates = pd.to_datetime(words, format=date_format, errors="coerce", utc=True, **options)
    except (ValueError, re.error) as error:
        raise InputError(f"cannot be read with date_format={date_format}: {error}.") from error
    return dates.dt.tz_localize(None).dt.as_unit("us")
