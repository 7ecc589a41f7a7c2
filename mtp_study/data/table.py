"""The numeric form of a data set, on which every learner, metric and searcher works."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from mtp_study.arrays import Floats, Ints


class Split(NamedTuple):
    """Row positions to fit on and to score on."""

    train: Ints
    test: Ints


@dataclass(frozen=True, eq=False)
class Features:
    """Feature values, shape (rows, features): a float64 array or a SciPy `csr_array`.

    NaN is a missing value. A nominal feature holds codes from 0 to `n_categories - 1`, and the
    code `n_categories` for a category that the encoder never saw. A numeric one has
    `n_categories` 0. A listed category need not occur in the rows at hand.
    """

    values: Any
    n_categories: Ints
    names: tuple[str, ...]

    def __len__(self) -> int:
        return int(self.values.shape[0])

    def take(self, rows: Ints) -> Self:
        return replace(self, values=self.values[rows])


@dataclass(frozen=True, eq=False)
class Targets:
    """Target values as outputs, shape (rows, outputs). Models predict in this same layout.

    A numeric target (`n_classes` 0) is one output. A label (`n_classes` 2) is one output, the
    probability of its second class. A target with more classes has one output a class. All of a
    target's outputs are NaN where its cell is missing.
    """

    values: Floats
    n_classes: Ints
    names: tuple[str, ...]

    def __len__(self) -> int:
        """The number of targets."""
        return len(self.names)

    @cached_property
    def widths(self) -> Ints:
        """How many outputs each target has."""
        return np.where(self.n_classes > 2, self.n_classes, 1)

    @cached_property
    def offsets(self) -> Ints:
        """Target t owns the outputs from `offsets[t]` up to `offsets[t + 1]`."""
        return np.concatenate([[0], np.cumsum(self.widths)])

    def outputs(self, targets: Sequence[int] | Ints) -> Ints:
        """Positions of the outputs of these targets, in their order. Targets may repeat."""
        chosen = np.asarray(targets, dtype=np.int64)
        if self.values.shape[1] == len(self):
            return chosen
        widths = self.widths[chosen]
        starts = self.offsets[chosen] - (np.cumsum(widths) - widths)
        positions: Ints = np.repeat(starts, widths) + np.arange(widths.sum())
        return positions

    def select(self, targets: Sequence[int]) -> "Targets":
        return Targets(
            self.values[:, self.outputs(targets)],
            self.n_classes[list(targets)],
            tuple(self.names[target] for target in targets),
        )

    def take(self, rows: Ints) -> Self:
        return replace(self, values=self.values[rows])


@dataclass(frozen=True, eq=False)
class Table:
    """Features and targets, with what the rows carry beside them.

    `weights` are sample weights. Rows with equal `subjects` stay on one side of every split, and
    test rows are later in `times` than training rows.
    """

    features: Features
    targets: Targets
    weights: Floats | None = None
    subjects: Ints | None = None
    times: Floats | None = None

    def __len__(self) -> int:
        return len(self.features)

    def take(self, rows: Ints) -> "Table":
        return Table(
            self.features.take(rows),
            self.targets.take(rows),
            None if self.weights is None else self.weights[rows],
            None if self.subjects is None else self.subjects[rows],
            None if self.times is None else self.times[rows],
        )

    def select(self, targets: Sequence[int]) -> Self:
        return replace(self, targets=self.targets.select(targets))

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the values, kinds and names; the same in every process."""
        values = self.features.values
        stored = [values] if isinstance(values, np.ndarray) else [
            values.data, values.indices.astype(np.int64), values.indptr.astype(np.int64)
        ]  # fmt: skip
        arrays = [
            *stored, self.features.n_categories, self.targets.values, self.targets.n_classes,
            self.weights, self.subjects, self.times,
        ]  # fmt: skip
        digest = hashlib.sha256(json.dumps([self.features.names, self.targets.names]).encode())
        for array in arrays:
            digest.update(b"-" if array is None else np.ascontiguousarray(array).data)
        return digest.hexdigest()
