"""Finds the columns that only tell rows apart."""

import re

import numpy as np
import pandas as pd

from mtp_study.arrays import Floats
from mtp_study.data.columns import FEWEST_ROWS_OF_AN_IDENTIFIER, is_categorical

_FEWEST_ROWS_OF_A_SHUFFLED_COUNTER = 20
_ID_NAME = re.compile(r"(?i:(.*[ _.-])?(id|index|key)|id[ _.-].*|column_1|unnamed: 0)|.*[a-z]I[Dd]")


def suspect_columns(frame: pd.DataFrame) -> list[str]:
    """The few columns that may be empty or identify rows, by their dtype and first rows."""
    dtypes = frame.dtypes.tolist()
    numeric = np.array(
        [d.kind in "iuf" and not isinstance(d, pd.SparseDtype) for d in dtypes], bool
    )
    repeating = [0 < len(getattr(d, "categories", ())) < len(frame) for d in dtypes]
    suspect = np.array([d.kind in "OM" for d in dtypes], bool) & ~np.array(repeating, bool)
    top = (
        frame.iloc[:_FEWEST_ROWS_OF_A_SHUFFLED_COUNTER]
        .iloc[:, numeric]
        .to_numpy(np.float64, na_value=np.nan)
    )
    distinct = (np.diff(np.sort(top, axis=0), axis=0) != 0).all(axis=0)
    suspect[numeric] = np.isnan(top).all(axis=0) | (distinct & (top == np.floor(top)).all(axis=0))
    return list(frame.columns[suspect])


def identifies_rows(column: pd.Series) -> bool:
    """Whether a converted column only tells rows apart: names, serial numbers or a row counter."""
    if column.dtype.kind == "O" and not is_categorical(column):
        return True
    if len(column) < FEWEST_ROWS_OF_AN_IDENTIFIER:
        return False
    if is_categorical(column):
        return len(column.dtype.categories) >= len(column) and column.is_unique
    if column.dtype.kind not in "iuf":
        return False
    return _is_serial(str(column.name), column.to_numpy(np.float64, na_value=np.nan))


def _is_serial(name: str, values: Floats) -> bool:
    named = _ID_NAME.fullmatch(name) is not None
    if not (named or np.ptp(values) == len(values) - 1):
        return False
    if (values % 1).any() or not np.diff(np.sort(values)).all():
        return False
    in_order = (abs(np.diff(values)) == 1).all()
    return bool(named or in_order or len(values) >= _FEWEST_ROWS_OF_A_SHUFFLED_COUNTER)
