"""A data set as its user knows it: frames with the file's names and spellings."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from mtp_study.arrays import Ints

Task = Literal["regression", "multilabel", "multiclass", "mixed"]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features `X` and targets `Y`, one row each for every example.

    In `Y`, a numeric dtype marks a numeric target and the categorical dtype a target with classes.
    `folds` holds each row's given test fold, or -1 for a row that is never tested. Where a set has
    one fixed split, `validation_rows` are its published validation rows. `aside` holds the columns
    that are neither features nor targets, among them `id_column`. `published` sets are scored as
    their papers do; the others by a metric that no target's units can dominate. `notes` tell the
    user what reading decided.
    """

    name: str
    X: pd.DataFrame
    Y: pd.DataFrame
    task: Task
    folds: Ints | None = None
    validation_rows: Ints | None = None
    aside: pd.DataFrame = field(default_factory=pd.DataFrame)
    id_column: str | None = None
    published: bool = False
    notes: tuple[str, ...] = ()
    true_partition: list[list[str]] | None = None
