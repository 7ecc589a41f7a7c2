"""Users' features as numbers: categories become codes and dates become days."""

import re
import unicodedata
import warnings
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse

from mtp_study.arrays import Floats
from mtp_study.data.containers import frame_or_matrix
from mtp_study.data.labels import truths
from mtp_study.data.table import Features
from mtp_study.errors import InputError

Kind = Literal["number", "date", "category"]

_FEWEST_ROWS_OF_AN_IDENTIFIER = 20
_SHARE_OF_NUMBERS_IN_A_NUMERIC_COLUMN = 0.8


@dataclass(frozen=True)
class FeatureEncoder:
    """The names and kinds of the features, and each nominal one's categories."""

    names: tuple[str, ...]
    kinds: tuple[Kind, ...]
    categories: tuple[list[Any] | None, ...]

    @classmethod
    def fit(cls, X: Any) -> Self:
        X = frame_or_matrix(X)
        width = X.shape[1]
        if not isinstance(X, pd.DataFrame):
            return cls(tuple(f"x{i}" for i in range(width)), ("number",) * width, (None,) * width)
        kinds = tuple(_kind(dtype) for dtype in X.dtypes)
        categories = tuple(
            _categories(X.iloc[:, i]) if kind == "category" else None
            for i, kind in enumerate(kinds)
        )
        return cls(column_names(X), kinds, categories)

    def transform(self, X: Any) -> Features:
        """Encode rows. A frame's columns are matched by name, an array's by position."""
        X = frame_or_matrix(X)
        if not isinstance(X, pd.DataFrame) and "category" in self.kinds:
            X = pd.DataFrame(X.toarray() if sparse.issparse(X) else X, columns=self.names)
        values = self._encode(self._match(X)) if isinstance(X, pd.DataFrame) else X
        if sparse.issparse(values):
            values = sparse.csr_array(values, dtype=np.float64, copy=True)
            values.sum_duplicates()
            values.eliminate_zeros()
        refuse_infinite(values, self.names)
        n_categories = [0 if known is None else max(len(known), 1) for known in self.categories]
        return Features(values, np.array(n_categories, dtype=np.int64), self.names)

    def _match(self, frame: pd.DataFrame) -> pd.DataFrame:
        names = column_names(frame)
        if names == self.names:
            return frame
        positions = pd.Index(names).get_indexer(self.names)
        if (positions >= 0).all():
            return frame.iloc[:, positions]
        unnamed = tuple(f"x{i}" for i in range(len(names)))
        if len(names) == len(self.names) and unnamed in (names, self.names):
            return frame
        absent = [name for name, at in zip(self.names, positions, strict=True) if at < 0]
        raise InputError(f"The model needs these columns, which the rows lack: {absent[:10]}.")

    def _encode(self, frame: pd.DataFrame) -> Any:
        dtypes = frame.dtypes.tolist()
        numeric = np.array([kind == "number" for kind in self.kinds])
        numeric &= [dtype.kind in "biuf" for dtype in dtypes]
        thin = numeric & [isinstance(d, pd.SparseDtype) and d.fill_value == 0 for d in dtypes]
        if numeric.all() and not thin.any():
            return np.ascontiguousarray(frame.to_numpy(np.float64, na_value=np.nan))
        dense = np.flatnonzero(~thin)
        values = np.empty((len(frame), len(dense)), order="F")
        values[:, numeric[dense]] = frame.iloc[:, numeric & ~thin].to_numpy(
            np.float64, na_value=np.nan
        )
        for slot in np.flatnonzero(~numeric[dense]):
            values[:, slot] = self._encode_column(frame.iloc[:, dense[slot]], dense[slot])
        if not thin.any():
            return np.ascontiguousarray(values)
        blocks = [frame.iloc[:, thin].sparse.to_coo(), sparse.coo_array(values)]
        order = np.argsort(np.concatenate([np.flatnonzero(thin), dense]))
        return sparse.hstack(blocks, format="csc")[:, order]

    def _encode_column(self, column: pd.Series, position: int) -> Floats:
        known = self.categories[position]
        if known is not None:
            codes = category_codes(column, known)
            codes[codes < 0] = max(len(known), 1)
            return codes
        try:
            if self.kinds[position] == "date":
                # Only ISO 8601 text says for certain which number is the day.
                moments = pd.to_datetime(column, utc=True, format="ISO8601")
                column = (moments - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
            elif column.dtype.kind == "M":
                raise TypeError("it holds dates")
            elif column.dtype.kind == "m":
                column = column / pd.Timedelta(days=1)
            return np.asarray(pd.to_numeric(column).to_numpy(np.float64, na_value=np.nan))
        except (ValueError, TypeError) as error:
            raise InputError(
                f"Column {column.name!r} held a {self.kinds[position]} in training, but not here: "
                f"{str(error).splitlines()[0].partition('. You might')[0]}. "
                "load_rows reads a file as training read it."
            ) from error


def column_names(frame: pd.DataFrame, prefix: str = "x") -> tuple[str, ...]:
    if isinstance(frame.columns, pd.RangeIndex):
        return tuple(f"{prefix}{i}" for i in frame.columns)
    names = pd.Index([str(name) for name in frame.columns])
    if names.has_duplicates:
        raise InputError(f"Two columns are named {names[names.duplicated()][0]!r}. Rename one.")
    return tuple(names.tolist())


def category_codes(column: pd.Series, categories: Any) -> Floats:
    """Each cell's position among the categories: -1 if it is none of them, NaN if it is empty."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        cells, spellings = column.array.codes, column.dtype.categories
    else:
        cells, spellings = pd.factorize(column)
    # The text is a second key, since 7, "01" and "yes" may come back as "7", 1 and "YES".
    loose = {_loosely(value): code for code, value in enumerate(categories)}
    exact = {value: code for code, value in enumerate(categories)}

    def code_of(value: Any) -> int:
        code = exact.get(value, exact.get(str(value), loose.get(_loosely(value), -1)))
        if code < 0 and len(categories) <= 2 and (sides := truths([*categories, value])):
            return sides.index(sides[-1]) if sides[-1] in sides[:-1] else -1
        return code

    codes = [code_of(value) for value in spellings.tolist()]
    return np.array([*codes, np.nan])[cells]  # type: ignore[no-any-return]


def _loosely(value: Any) -> str:
    text = unicodedata.normalize("NFKC", str(value)).strip().removesuffix(".").casefold()
    return whole[1] if (whole := re.fullmatch(r"0*(\d+)(?:\.0+)?", text)) else text


def refuse_infinite(values: Any, names: tuple[str, ...]) -> None:
    if np.isinf(values.data if sparse.issparse(values) else values).any():
        rows, columns = (abs(values) == np.inf).nonzero()
        raise InputError(
            f"Column {names[columns[0]]!r} holds infinity in data row {rows[0] + 1}. "
            "Replace it with a number, or leave the cell empty."
        )


def refuse_stray_words(column: pd.Series) -> None:
    """A text column that is nearly all numbers is a numeric one with a typing mistake."""
    counts = column.value_counts()
    is_number = pd.to_numeric(counts.index.to_series(), errors="coerce").notna().to_numpy()
    if (
        _SHARE_OF_NUMBERS_IN_A_NUMERIC_COLUMN * counts.sum()
        <= counts[is_number].sum()
        < counts.sum()
    ):
        raise InputError(
            f"Column {column.name!r} holds numbers, and also {counts.index[~is_number][0]!r}. "
            "Mend that cell, or give the column the dtype 'category'."
        )


def _kind(dtype: Any) -> Kind:
    if isinstance(dtype, pd.CategoricalDtype):
        return "category"
    if dtype.kind == "M":
        return "date"
    return "number" if dtype.kind in "biufm" else "category"


def _categories(column: pd.Series) -> list[Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        values = column.dtype.categories.tolist()
    else:
        refuse_stray_words(column)
        values = sorted(column.dropna().unique().tolist(), key=str)
        if len(values) == len(column) >= _FEWEST_ROWS_OF_AN_IDENTIFIER:
            warnings.warn(
                f"Column {column.name!r} only identifies rows, so it is left out.", stacklevel=2
            )
            return []
    return [value if isinstance(value, int | float | str) else str(value) for value in values]
