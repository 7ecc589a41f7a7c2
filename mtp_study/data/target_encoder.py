"""Users' targets as outputs, and outputs back in users' names and spellings."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from mtp_study.arrays import Floats
from mtp_study.data.containers import faithful, inferred
from mtp_study.data.feature_encoder import (
    category_codes,
    column_names,
    refuse_infinite,
    refuse_stray_words,
)
from mtp_study.data.table import Targets
from mtp_study.errors import InputError

_LARGEST_TARGET = 1e120


@dataclass(frozen=True)
class TargetEncoder:
    """The targets' names, and the classes of each one that is not numeric."""

    names: tuple[str, ...]
    classes: tuple[NDArray[Any] | None, ...]

    @classmethod
    def fit(cls, Y: Any, classes_only: bool = False) -> Self:
        """A column of numbers is a numeric target, unless `classes_only`; any other has classes."""
        frame = _frame(Y)
        names = column_names(frame, "y")
        if (empty := frame.isna().to_numpy().all(axis=0)).any():
            raise InputError(f"Target {names[empty.argmax()]!r} is empty (NaN) in every row.")
        classes = (
            None if dtype.kind in "iuf" and not classes_only else _classes(frame.iloc[:, position])
            for position, dtype in enumerate(frame.dtypes)
        )
        return cls(names, tuple(classes))

    def transform(self, Y: Any) -> Targets:
        frame = _frame(Y)
        if (names := column_names(frame, "y")) != self.names and set(names) == set(self.names):
            frame = frame.iloc[:, pd.Index(names).get_indexer(self.names)]
        if frame.shape[1] != len(self.names):
            raise InputError(f"Expected {len(self.names)} targets, not {frame.shape[1]}.")
        n_classes = np.array([0 if each is None else max(len(each), 2) for each in self.classes])
        widths = np.array(self.widths)
        starts, numeric = np.cumsum(widths) - widths, n_classes == 0
        numbers = frame if numeric.all() else frame.iloc[:, numeric]
        values = np.empty((len(frame), widths.sum()))
        values[:, starts[numeric]] = numbers.to_numpy(np.float64, na_value=np.nan)
        for target, classes in enumerate(self.classes):
            if classes is not None:
                codes = category_codes(frame.iloc[:, target], classes.tolist())[:, None]
                wanted = np.arange(len(classes)) if len(classes) > 2 else 1
                own = slice(starts[target], starts[target] + widths[target])
                values[:, own] = np.where(np.isnan(codes), np.nan, codes == wanted)
        names = tuple(np.repeat(self.names, widths).tolist())
        refuse_infinite(values, names)
        _refuse_extreme_scales(values, names)
        return Targets(values, n_classes, self.names)

    def decode(self, outputs: Floats) -> pd.DataFrame:
        """One column a target: its value, or its likeliest class."""
        if all(classes is None for classes in self.classes):
            return pd.DataFrame(outputs, columns=list(self.names), copy=False)
        return pd.DataFrame(
            {
                name: block[:, 0] if classes is None else classes[block.argmax(axis=1)]
                for name, classes, block in self._blocks(outputs)
            }
        )

    def probabilities(self, outputs: Floats) -> list[Floats]:
        """An array a target, shape (rows, classes). A numeric target's is its one column."""
        return [block for _, _, block in self._blocks(outputs)]

    def probability_frame(self, outputs: Floats) -> pd.DataFrame:
        """A column `target=class` for each class, and a numeric target's value under its name."""
        columns: dict[str, Floats] = {}
        for name, classes, block in self._blocks(outputs):
            titles = [name] if classes is None else [f"{name}={value}" for value in classes]
            columns |= zip(titles, block.T, strict=True)
        return pd.DataFrame(columns)

    @property
    def widths(self) -> list[int]:
        """How many outputs each target has."""
        return [len(own) if own is not None and len(own) > 2 else 1 for own in self.classes]

    def _blocks(self, outputs: Floats) -> Iterator[tuple[str, NDArray[Any] | None, Floats]]:
        start = 0
        for name, classes, width in zip(self.names, self.classes, self.widths, strict=True):
            block = outputs[:, start : start + width]
            start += width
            if classes is not None and width == 1:
                block = np.hstack([1 - block, block]) if len(classes) == 2 else np.ones_like(block)
            yield name, classes, block


def _frame(Y: Any) -> pd.DataFrame:
    if sparse.issparse(Y):
        Y = Y.toarray()
    if not isinstance(Y, pd.DataFrame | pd.Series):
        Y = check_array(
            faithful(Y), ensure_2d=False, dtype=None, ensure_all_finite=False, input_name="y"
        )
    frame = inferred(pd.DataFrame(Y))
    if 0 in frame.shape:
        raise InputError(f"The targets have {frame.shape[0]} rows and {frame.shape[1]} columns.")
    return frame


def _classes(column: pd.Series) -> NDArray[Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.array(column.dtype.categories.tolist())
    if column.dtype.kind in "mM":
        raise InputError(
            f"Target {column.name!r} holds dates or durations. Turn them into numbers."
        )
    present = column.dropna().unique().tolist()
    if column.dtype.kind == "O":
        refuse_stray_words(column)
    classes = np.sort(np.array(present))
    if classes.dtype.kind == "f":
        refuse_infinite(column.to_numpy(np.float64, na_value=np.nan)[:, None], (str(column.name),))
        if (classes != np.round(classes)).any():
            raise InputError(
                f"Unknown label type: target {column.name!r} is continuous. Use a regressor."
            )
    if classes.tolist() in ([0], [1]):
        # A label that is never, or always, positive still has a positive class.
        return np.array([0, 1], dtype=classes.dtype)
    return classes


def _refuse_extreme_scales(values: Floats, names: tuple[str, ...]) -> None:
    """Squared errors of such targets overflow, or vanish."""
    largest = np.fmax.reduce(np.abs(values), initial=0)
    extreme = (largest > _LARGEST_TARGET) | ((largest > 0) & (largest < 1 / _LARGEST_TARGET))
    for output in np.flatnonzero(extreme):
        raise InputError(
            f"Target {names[output]!r} reaches {largest[output]:.3g} in size. Change its unit, so "
            f"that this lies between {1 / _LARGEST_TARGET:g} and {_LARGEST_TARGET:g}."
        )
