"""Between users' frames and arrays and the numeric form of `table`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mtp_study.arrays import Floats, Ints
from mtp_study.data.dataset import Dataset
from mtp_study.data.feature_encoder import FeatureEncoder
from mtp_study.data.table import Table
from mtp_study.data.target_encoder import TargetEncoder
from mtp_study.errors import InputError, unknown_name

__all__ = ["FeatureEncoder", "TargetEncoder", "encode", "encode_subjects", "encode_times"]


def encode(
    dataset: Dataset, groups: str | None = None, time: str | None = None
) -> tuple[Table, FeatureEncoder, TargetEncoder]:
    """The data set's table. `groups` and `time` name the columns that its splits must obey."""
    # No subject of the test rows is seen in training, so the column cannot help as a feature.
    X = dataset.X.drop(columns=[str(groups)], errors="ignore") if groups else dataset.X
    feature_encoder, target_encoder = FeatureEncoder.fit(X), TargetEncoder.fit(dataset.Y)
    table = Table(feature_encoder.transform(X), target_encoder.transform(dataset.Y))
    if groups is not None:
        table = replace(table, subjects=encode_subjects(_column(dataset, str(groups))))
    if time is not None:
        table = replace(table, times=encode_times(_column(dataset, str(time))))
    return table, feature_encoder, target_encoder


def encode_subjects(subjects: Any) -> Ints:
    codes, _ = pd.factorize(_complete(subjects, "groups"))
    return np.asarray(codes, dtype=np.int64)


def encode_times(times: Any) -> Floats:
    """Ranks, since only the order matters and a float cannot hold every timestamp."""
    column = _complete(times, "time")
    if not (column.dtype.kind in "iufmM" or getattr(column.dtype, "ordered", False)):
        raise InputError(
            f"The time column {column.name!r} must hold dates or numbers, "
            f"but its first value is the text {column.iloc[0]!r}."
        )
    return np.asarray(column.rank(method="dense"), dtype=np.float64)


def _complete(values: Any, role: str) -> pd.Series:
    column = pd.Series(values).infer_objects()
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if (empty := np.flatnonzero(column.isna())).size:
        raise InputError(
            f"The {role} column {column.name!r} is empty in data row {empty[0] + 1}. "
            "Fill it in, or remove the row."
        )
    return column


def _column(dataset: Dataset, name: str) -> pd.Series:
    for frame in (dataset.X, dataset.aside):
        if name in frame:
            return frame[name]
    raise unknown_name("feature or id column", name, [*dataset.X, *dataset.aside])
