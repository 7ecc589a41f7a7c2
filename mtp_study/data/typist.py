"""Types all the columns of one file."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from mtp_study.data.columns import Converter, as_feature, is_categorical
from mtp_study.data.feature_encoder import refuse_infinite
from mtp_study.data.names import Columns
from mtp_study.data.reading import RawTable, Reading
from mtp_study.errors import InputError


def type_columns(
    raw: RawTable,
    reading: Reading,
    kinds: Mapping[str, str],
    targets: Collection[str] = (),
    aside: Collection[str] = (),
    id_column: str | None = None,
) -> pd.DataFrame:
    """Every column as the kind given for it, or else as the one that its cells suggest.

    Targets keep their spellings and the id its text. No fault in a column `aside` matters.
    """
    converter, targets, aside = Converter(reading, raw.decimals), set(targets), set(aside)
    frame, changed = raw.frame, {}
    for name, dtype in zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True):
        if name == id_column:
            changed[name] = frame[name].str.strip() if dtype == "str" else frame[name]
        elif converter.changes(dtype, kinds.get(name)):
            try:
                column = converter.convert(frame[name], kinds.get(name))
            except InputError:
                if name in aside:
                    continue
                raise
            as_written = name in kinds or name in targets or is_categorical(frame[name])
            changed[name] = column if as_written else as_feature(column)
    if changed:  # All at once, since setting a column costs more the more there are.
        parts = [frame.drop(columns=list(changed)), pd.DataFrame(changed, copy=False)]
        frame = pd.concat(parts, axis=1)[frame.columns]
    _refuse_infinite(frame.drop(columns=aside))
    return frame


def type_like_training(
    raw: RawTable,
    reading: Reading,
    kinds: Mapping[str, str],
    optional: Mapping[str, str | None],
    id_column: str | None,
) -> pd.DataFrame:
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


def _refuse_infinite(frame: pd.DataFrame) -> None:
    dtypes = frame.dtypes.tolist()
    thin = np.array([isinstance(dtype, pd.SparseDtype) for dtype in dtypes], dtype=bool)
    dense = frame.iloc[:, ~thin & np.array([dtype.kind == "f" for dtype in dtypes], dtype=bool)]
    refuse_infinite(dense.to_numpy(np.float64), tuple(dense.columns.tolist()))
    if thin.any():
        refuse_infinite(frame.iloc[:, thin].sparse.to_coo(), tuple(frame.columns[thin].tolist()))
