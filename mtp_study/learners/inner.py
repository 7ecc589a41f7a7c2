"""What learners share when they judge or combine models inside their training rows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from mtp_study.arrays import Ints
from mtp_study.data.folds import make_splits
from mtp_study.data.table import Features, Split, Table, Targets
from mtp_study.errors import InputError, require_count
from mtp_study.learners.inputs import row_weights

Value = TypeVar("Value")


def inner_splits(table: Table, n_folds: int, seed: int) -> list[Split]:
    """Up to `n_folds` splits that obey subjects and times; none if the rows cannot be split.

    They are not stratified, as a group's model must not depend on the targets outside it.
    """
    require_count("n_folds", n_folds, 2)
    blank = Targets(np.zeros((len(table), 1)), np.zeros(1, dtype=np.int64), ("",))
    try:
        splits = make_splits(replace(table, targets=blank), n_folds, seed)
    except InputError:
        return []
    weights = row_weights(table)
    return [split for split in splits if weights[split.train].any()]


def rows_are_independent(table: Table) -> bool:
    """Whether leaving one row out is a fair test: no other row is its subject's, or later."""
    return table.subjects is None and table.times is None


def some_rows(n_rows: int, most: int, seed: int) -> Ints:
    """All positions, or a random `most` of them, ascending."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(seed).choice(n_rows, most, replace=False))


class LastRows(Generic[Value]):
    """Remembers a function's value for the latest features, which a search passes again and again.

    Threads that race may each compute it.
    """

    def __init__(self) -> None:
        self._latest: tuple[Features, Value] | None = None

    def get(self, features: Features, compute: Callable[[Features], Value]) -> Value:
        latest = self._latest
        if latest is None or latest[0] is not features:
            self._latest = latest = (features, compute(features))
        return latest[1]
