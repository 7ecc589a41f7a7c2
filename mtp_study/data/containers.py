"""The lists, arrays and frames that Python users bring, with their numbers and gaps intact."""

from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from mtp_study.errors import InputError

_NOT_NUMBERS = (str, date, timedelta)
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")


def frame_or_matrix(X: Any) -> Any:
    """A frame, a sparse matrix, or a contiguous float64 one."""
    if isinstance(X, pd.DataFrame):
        if 0 in X.shape:
            raise InputError(f"The features have {X.shape[0]} rows and {X.shape[1]} columns.")
        return inferred(X)
    # The check takes longer than a tree needs for a few hundred rows, and would pass these.
    if not (type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf"):
        X = check_array(
            faithful(X), accept_sparse="csr", dtype=None, ensure_all_finite=False, input_name="X"
        )
    kind = X.dtype.kind
    if kind in "UmM" or (kind == "O" and any(isinstance(c, _NOT_NUMBERS) for c in X.flat)):
        return inferred(pd.DataFrame(X))
    if kind == "O":
        X = np.where(pd.isna(X), np.nan, X)
    return X if sparse.issparse(X) else np.ascontiguousarray(X, dtype=np.float64)


def faithful(cells: Any) -> Any:
    """NumPy would read the values under a mask, and a list's numbers as text if any cell is."""
    if isinstance(cells, np.ma.MaskedArray):
        return pd.DataFrame(cells).to_numpy().reshape(cells.shape)
    if isinstance(cells, list | tuple):
        array = np.asarray(cells)
        return np.array(cells, dtype=object) if array.dtype.kind == "U" else array
    return cells


def inferred(frame: pd.DataFrame) -> pd.DataFrame:
    """As `infer_objects`, which passes over decimals, plain dates and numbers beside `pd.NA`."""
    frame = frame.infer_objects()
    for position, dtype in enumerate(frame.dtypes.tolist()):
        if isinstance(dtype, np.dtypes.ObjectDType):
            column = frame.iloc[:, position]
            held = pd.api.types.infer_dtype(column)
            if held in _NUMBERS:
                frame.isetitem(position, column.to_numpy(np.float64, na_value=np.nan))
            elif held in ("date", "datetime"):
                frame.isetitem(position, pd.to_datetime(column, utc=True))
    return frame
