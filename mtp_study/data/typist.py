"""Types all the columns of one file, touching only those that need it."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from mtp_study.data.columns import Converter, as_feature, kind_of
from mtp_study.data.feature_encoder import refuse_infinite
from mtp_study.data.names import Columns
from mtp_study.data.reading import RawTable, Reading
from mtp_study.errors import InputError


class Typist:
    def __init__(self, raw: RawTable, reading: Reading) -> None:
        self.frame = raw.frame
        self.converter = Converter(reading, raw.decimals)

    def typed(
        self,
        kinds: Mapping[str, str],
        targets: Collection[str] = (),
        aside: Collection[str] = (),
        id_column: str | None = None,
    ) -> pd.DataFrame:
        """Every column as the kind given for it, or else as the one that its cells suggest.

        Targets keep their spellings and the id its text. No fault in a column `aside` matters.
        """
        frame, targets, aside = self.frame, set(targets), set(aside)
        changed = {}
        for name, dtype in zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True):
            kind = kinds.get(name)
            if name == id_column:
                if isinstance(dtype, pd.StringDtype):
                    changed[name] = frame[name].str.strip()
            elif self._needs_work(dtype, kind):
                with suppress(*[InputError] * (name in aside)):
                    column = self.converter.convert(frame[name], kind)
                    free = kind is None and name not in targets and dtype != "category"
                    changed[name] = as_feature(column) if free else column
        frame = _with_columns(frame, changed)
        _refuse_infinite(frame.drop(columns=aside) if aside else frame)
        return frame

    def like_training(
        self, kinds: Mapping[str, str], optional: Mapping[str, str | None], id_column: str | None
    ) -> pd.DataFrame:
        """The `optional` columns that the file has, then those of `kinds`, under these names."""
        columns = Columns(self.frame.columns.tolist())
        present = [name for name in optional if name not in kinds and columns.get(name)]
        for name in kinds:
            if columns.get(name) is None:
                spare = [other for other in columns.names if other not in kinds]
                hint = f" It has these others: {spare[:8]}." if spare else ""
                raise InputError(f"The file lacks the column {name!r}, which training had.{hint}")
        names = [*present, *kinds]
        self.frame = self.frame[[columns.find(name) for name in names]].set_axis(names, axis=1)
        known = {name: kind for name, kind in optional.items() if kind} | dict(kinds)
        return self.typed(known, aside=present, id_column=None if id_column in kinds else id_column)

    def _needs_work(self, dtype: Any, kind: str | None) -> bool:
        settled = dtype.kind in "biufmM" or isinstance(dtype, pd.CategoricalDtype)
        marks = self.converter.reading.missing_marks
        return not settled or kind not in (None, kind_of(dtype)) or bool(marks)


def _with_columns(frame: pd.DataFrame, changed: Mapping[str, pd.Series]) -> pd.DataFrame:
    """Set at once, since pandas takes longer for each column the more there are."""
    if not changed:
        return frame
    parts = [frame.drop(columns=list(changed)), pd.DataFrame(changed, copy=False)]
    return pd.concat(parts, axis=1)[frame.columns]


def _refuse_infinite(frame: pd.DataFrame) -> None:
    dtypes = frame.dtypes.tolist()
    thin = np.array([isinstance(dtype, pd.SparseDtype) for dtype in dtypes], dtype=bool)
    dense = frame.iloc[:, ~thin & np.array([dtype.kind == "f" for dtype in dtypes], dtype=bool)]
    refuse_infinite(dense.to_numpy(np.float64, na_value=np.nan), tuple(dense.columns.tolist()))
    for name, column in frame.iloc[:, thin].items():
        if np.isinf(column.array.sp_values).any():
            refuse_infinite(column.to_numpy()[:, None], (name,))
