"""Types all the columns of one file."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from mtp_study.data.columns import Converter, as_feature, is_categorical
from mtp_study.data.feature_encoder import refuse_infinite
from mtp_study.data.names import Columns
from mtp_study.data.reading import RawTable, Reading
from mtp_study.errors import InputError

_MOST_LOOSE_COLUMNS = 90

Typed = dict[str, pd.Series]
"""Columns kept apart until their roles are known, since every change to a frame copies it."""


def type_columns(
    raw: RawTable,
    reading: Reading,
    kinds: Mapping[str, str],
    targets: Collection[str] = (),
    aside: Collection[str] = (),
    id_column: str | None = None,
) -> Typed:
    """Every column as the kind given for it, or else as the one that its cells suggest.

    Targets keep their spellings and the id its text. No fault in a column `aside` matters.
    """
    converter, targets, aside = Converter(reading, raw.decimals), set(targets), set(aside)
    typed = {}
    for name, column in raw.frame.items():
        if name == id_column:
            typed[name] = column.str.strip() if column.dtype == "str" else column
            continue
        try:
            typed[name] = converted = converter.convert(column, kinds.get(name))
            _refuse_infinite(converted)
        except InputError:
            if name not in aside:
                raise
            typed[name] = column
        else:
            if not (name in kinds or name in targets or is_categorical(column)):
                typed[name] = as_feature(converted)
    return typed


def type_like_training(
    raw: RawTable,
    reading: Reading,
    kinds: Mapping[str, str],
    optional: Mapping[str, str | None],
    id_column: str | None,
) -> Typed:
    """The `optional` columns that the file has, then those of `kinds`, under these names."""
    columns = Columns(raw.frame.columns.tolist())
    present = [name for name in optional if name not in kinds and columns.get(name)]
    for name in kinds:
        if columns.get(name) is None:
            spare = [other for other in columns.names if other not in kinds]
            hint = f" It has these others: {spare[:8]}." if spare else ""
            raise InputError(f"The file lacks the column {name!r}, which training had.{hint}")
    names = [*present, *kinds]
    chosen = raw.frame[[columns.find(name) for name in names]].set_axis(names, axis=1)
    return type_columns(
        RawTable(chosen, raw.decimals),
        reading,
        {name: kind for name, kind in {**optional, **kinds}.items() if kind},
        aside=present,
        id_column=None if id_column in kinds else id_column,
    )


def to_frame(typed: Typed, names: Collection[str]) -> pd.DataFrame:
    """Copying gathers the columns into one block, without which a wide frame is slow to use."""
    dense = sum(isinstance(typed[name].dtype, np.dtype) for name in names)
    return pd.DataFrame(
        {name: typed[name].array for name in names}, copy=dense > _MOST_LOOSE_COLUMNS
    )


def _refuse_infinite(column: pd.Series) -> None:
    if column.dtype.kind == "f":
        stored = (
            column.array.sp_values if isinstance(column.dtype, pd.SparseDtype) else column.values
        )
        if np.isinf(stored).any():
            refuse_infinite(column.to_numpy(np.float64, na_value=np.nan)[:, None], (column.name,))
