"""Sorts a user's columns into features, targets and the rest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mtp_study.arrays import Ints
from mtp_study.data import limits
from mtp_study.data.columns import KINDS
from mtp_study.data.dataset import Dataset, Task
from mtp_study.data.identifiers import identifies_rows, suspect_columns
from mtp_study.data.names import Columns
from mtp_study.data.reading import RawTable, Reading, Wanted, as_names
from mtp_study.data.tasks import TASKS, type_targets
from mtp_study.data.typist import type_columns
from mtp_study.errors import InputError, require_choice

_NEVER_TESTED = ("train", "training", "-1")
_VALIDATION = ("val", "valid", "validation", "dev")


@dataclass(frozen=True)
class Roles:
    """What the user says of the columns, by names, globs or a count."""

    targets: Any = None
    task: Task | None = None
    ignore: Any = None
    id_column: Any = None
    fold_column: Any = None
    kinds: Mapping[Any, str] | None = None

    def __post_init__(self) -> None:
        if self.task is not None:
            require_choice("task", self.task, TASKS)
        if not isinstance(self.kinds or {}, Mapping):
            raise InputError(f"Give kinds as {{name: category}}, not as {self.kinds!r}.")
        for kind in (self.kinds or {}).values():
            require_choice("A kind in kinds", kind, KINDS)

    @property
    def wanted(self) -> Wanted:
        names = [] if isinstance(self.targets, int) else as_names(self.targets)
        as_text = [str(name) for name, kind in (self.kinds or {}).items() if kind != "number"]
        return Wanted(names, as_text + as_names(self.id_column))


class Assembly:
    """One table on its way to a data set. Its typed `frame` may gain rows before `finish`."""

    def __init__(self, raw: RawTable, roles: Roles, reading: Reading) -> None:
        self.task, self.notes = roles.task, list(raw.notes)
        columns = Columns(raw.frame.columns.tolist())
        self.id_column, self.fold_column = (
            None if name is None else columns.find(name)
            for name in (roles.id_column, roles.fold_column)
        )
        named = [name for name in (self.id_column, self.fold_column) if name is not None]
        # A glob in `ignore` spares the targets that are given by name.
        spared = set(map(columns.get, roles.wanted.names)) - set(as_names(roles.ignore))
        ignored = [name for name in columns.select(roles.ignore) if name not in spared]
        self.aside = list(dict.fromkeys(named + ignored))
        self.targets = _choose_targets(raw, roles, columns, self.aside)
        self.kinds = {
            name: kind
            for pattern, kind in (roles.kinds or {}).items()
            for name in columns.select([pattern])
        }
        forced = dict.fromkeys(self.targets if roles.task == "regression" else (), "number")
        self.frame = type_columns(
            raw, reading, self.kinds | forced, self.targets, self.aside, self.id_column
        )
        self._set_aside_useless_columns()

    @property
    def features(self) -> list[str]:
        others = {*self.targets, *self.aside}
        return [name for name in self.frame.columns.tolist() if name not in others]

    def finish(self, name: str, folds: Ints | None = None) -> Dataset:
        if not (features := self.features):
            raise InputError(" ".join(["No column is left to predict from.", *self.notes]))
        X, validation_rows = self.frame[features], None
        numeric = frozenset(name for name, kind in self.kinds.items() if kind == "number")
        Y, task, notes = type_targets(self.frame[self.targets], self.task, numeric)
        if self.fold_column is not None:
            folds, validation_rows = _given_folds(self.frame[self.fold_column])
        return Dataset(
            name,
            X,
            Y,
            task,
            folds,
            validation_rows,
            aside=self.frame[self.aside],
            id_column=self.id_column,
            notes=(*self.notes, *_describe_features(X), *notes),
        )

    def _set_aside_useless_columns(self) -> None:
        free = set(self.features) - set(self.kinds)
        for name in filter(free.__contains__, suspect_columns(self.frame)):
            column = self.frame[name]
            if identifies_rows(column):
                reason = "it only identifies rows"
                self.id_column = self.id_column or name
            elif column.isna().all():
                reason = "it is empty"
            else:
                continue
            self.aside.append(name)
            self.notes.append(f"Left out {name!r}: {reason}. Name it in kinds to keep it.")


def _choose_targets(raw: RawTable, roles: Roles, columns: Columns, aside: list[str]) -> list[str]:
    declared = raw.declared_targets
    if roles.targets is not None:
        targets = columns.targets(roles.targets, aside)
    elif isinstance(declared, list):
        listed = {columns.find(label, "attribute for the label") for label in declared}
        targets = [name for name in columns.names if name in listed and name not in aside]
    else:
        targets = [name for name in columns.targets(declared, []) if name not in aside]
    if not targets:
        raise InputError(
            "Say which columns to predict: targets=[a,b], a glob such as targets='y_*', or a count "
            f"such as targets=-3 for the last three. The last columns are {columns.names[-8:]}."
        )
    for twin, name in raw.twins.items():
        if (twin in targets) != (name in targets) and not {twin, name} & set(aside):
            raise InputError(
                f"Two columns are named {name!r}, and only one would be a target. Rename one, or "
                f"put the other in targets or ignore: the later one goes by {twin!r}."
            )
    return targets


def _describe_features(X: pd.DataFrame) -> list[str]:
    found: dict[str, list[str]] = {"categories": [], "dates": []}
    for name, dtype in zip(X.columns.tolist(), X.dtypes.tolist(), strict=True):
        if dtype.kind == "M":
            found["dates"].append(name)
        elif isinstance(dtype, pd.CategoricalDtype):
            found["categories"].append(name)
            if len(dtype.categories) > limits.MAX_CATEGORIES:
                raise InputError(
                    f"Column {name!r} has {len(dtype.categories):,} categories, and the limit is "
                    f"{limits.MAX_CATEGORIES:,}. Put it in ignore; it can still group the rows."
                )
    return [
        f"Read as {kind}: {', '.join(names[:8])}{f' and {len(names) - 8} more' * (len(names) > 8)}."
        for kind, names in found.items()
        if names
    ]


def _given_folds(column: pd.Series) -> tuple[Ints, Ints | None]:
    """Each value is a test fold, except the words for training and validation rows."""
    if column.dtype.kind == "O":
        column = column.astype("str").str.lower()
    codes, values = pd.factorize(column, sort=True)
    words = pd.Index([str(value).removesuffix(".0") for value in values])
    tested = ~words.isin(_NEVER_TESTED + _VALIDATION)
    folds = np.append(np.where(tested, np.cumsum(tested) - 1, -1), -1)[codes]
    if folds.max() < 0 or (folds == 0).all():
        raise InputError(
            f"The fold column {column.name!r} must hold two folds or more, or train and test, "
            f"but it holds {words.tolist()}."
        )
    validation_rows = np.flatnonzero(np.append(words.isin(_VALIDATION), False)[codes])
    return folds, validation_rows if len(validation_rows) and folds.max() == 0 else None
