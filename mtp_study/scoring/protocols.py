"""Which rows test a fold, and which rows its search may learn from."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mtp_study.arrays import Bools, Ints
from mtp_study.data.dataset import Dataset
from mtp_study.data.folds import make_splits
from mtp_study.data.table import Split, Table
from mtp_study.errors import InputError, require_count, require_share
from mtp_study.learners.base import Learner
from mtp_study.scoring.rounds import Round

# Repeats go on until about this many rows have been scored, since few rows are noisy and cheap.
_ROWS_TO_SCORE = 3000
_MOST_REPEATS = 4
# In rows times features times targets, over all repeats.
_WORK_TO_REPEAT = 30_000_000


class Fold(NamedTuple):
    """`validation` is the part of `train` on which the paper's protocol chooses."""

    number: int
    train: Ints
    test: Ints
    validation: Ints


@dataclass(frozen=True, kw_only=True)
class Validation:
    """How a search gets its evidence from the training rows: by inner cross-validation.

    `repeats` None picks 1 to 4 by the number of rows. `pooled` scores each repeat's predictions
    together. With `out_of_bag`, a forest is fitted once and scored on rows that its trees did not
    see. `inner_folds` 0 validates nothing, which suits only a given partition.
    """

    inner_folds: int = 5
    repeats: int | None = None
    pooled: bool = False
    out_of_bag: bool = True

    def __post_init__(self) -> None:
        if self.inner_folds != 0:
            require_count("inner_folds", self.inner_folds, 2)
        if self.repeats is not None:
            require_count("repeats", self.repeats, 1)

    def rounds(self, table: Table, rows: Ints, learner: Learner, seed: int) -> list[Round]:
        """Rounds that use these rows of the table and no others."""
        if self.inner_folds == 0:
            return []
        part = table.take(rows)

        def draw(repeat: int) -> tuple[Split, ...]:
            splits = make_splits(part, self.inner_folds, derive_seed(seed, repeat))
            return tuple(Split(rows[split.train], rows[split.test]) for split in splits)

        # A bootstrap sample would put a subject's rows, or later rows, on both sides.
        independent = table.subjects is None and table.times is None
        if self.out_of_bag and independent and learner.has_out_of_bag():
            return [Round(draw(0), self.pooled, out_of_bag=True)]
        work = len(rows) * len(table.features.names) * len(table.targets)
        affordable = min(_MOST_REPEATS, _ROWS_TO_SCORE // len(rows), _WORK_TO_REPEAT // work)
        repeats = self.repeats or max(1, affordable)
        draws = [draw(repeat) for repeat in range(repeats if table.times is None else 1)]
        if self.pooled:
            return [Round(splits, pooled=True) for splits in draws]
        return [Round((split,)) for splits in draws for split in splits]


@dataclass(frozen=True, kw_only=True)
class Protocol(Validation):
    """A study's test folds, and how each fold's search is validated. See conf/protocol."""

    n_folds: int = 10
    folds: list[int] | int | None = None
    groups: str | None = None
    time: str | None = None
    undefined_auroc: str | float = "skip"
    final_model: bool = True
    hold_out: bool = False
    raw_units: bool = False
    metric: str | None = None
    rarest_label: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("protocol.n_folds", self.n_folds, 3 if self.hold_out else 2)
        require_share("protocol.rarest_label", self.rarest_label)
        if str(self.undefined_auroc) not in ("skip", "0.5"):
            raise InputError(
                f"protocol.undefined_auroc is skip or 0.5, not {self.undefined_auroc}."
            )

    @property
    def auroc_when_undefined(self) -> float:
        return np.nan if self.undefined_auroc == "skip" else 0.5

    def without_rare_labels(self, dataset: Dataset) -> Dataset:
        if not self.rarest_label or dataset.task != "multilabel":
            return dataset
        rare = [
            name
            for name, label in dataset.Y.items()
            if (label.cat.codes == 1).mean() < self.rarest_label
        ]
        note = f"Left out {len(rare)} labels that under {self.rarest_label:.0%} of the rows have."
        notes = (*dataset.notes, note) if rare else dataset.notes
        return replace(dataset, Y=dataset.Y.drop(columns=rare), notes=notes)

    def test_folds(self, dataset: Dataset, table: Table, seed: int) -> list[Fold]:
        """All folds: the set's own where it has them, else drawn."""
        given = dataset.folds
        if given is not None and dataset.published and (self.groups or self.time):
            given = None
        if given is None:
            splits = dict(enumerate(make_splits(table, self.n_folds, seed)))
        else:
            splits = {
                int(number): _given_split(table, given == number)
                for number in np.unique(given[given >= 0])
            }
        numbers = list(splits)
        folds = []
        for position, (number, split) in enumerate(splits.items()):
            validation = splits[numbers[position - 1]].test
            if given is not None and dataset.validation_rows is not None:
                validation = dataset.validation_rows
            folds.append(Fold(number, *split, np.intersect1d(validation, split.train)))
        return folds

    def chosen_folds(self, folds: list[Fold]) -> list[Fold]:
        numbers = [fold.number for fold in folds]
        wanted = numbers if self.folds is None else np.ravel(self.folds).tolist()
        if not wanted or not set(wanted) <= set(numbers):
            raise InputError(f"protocol.folds is {self.folds}, but the folds are {numbers}.")
        return [fold for fold in folds if fold.number in wanted]

    def fold_rounds(self, table: Table, fold: Fold, learner: Learner, seed: int) -> list[Round]:
        if not self.hold_out:
            return self.rounds(table, fold.train, learner, seed)
        validation = fold.validation
        rest = np.setdiff1d(fold.train, validation)
        if len(validation) and len(rest) and table.times is None:
            return [Round((Split(rest, validation),))]
        # No other fold can serve: hold out as many of the training rows, the latest if in time.
        last = make_splits(table.take(fold.train), self.n_folds - 1, seed)[-1]
        return [Round((Split(fold.train[last.train], fold.train[last.test]),))]


def search_seed(seed: int, fold: int | None) -> int:
    """The seed of a fold's search, or of the final search on all rows."""
    return derive_seed(seed, 0 if fold is None else 1 + abs(fold))


def derive_seed(*numbers: int) -> int:
    return int(np.random.SeedSequence(numbers).generate_state(1)[0] >> 1)


def _given_split(table: Table, tested: Bools) -> Split:
    """A given test fold, checked against the subjects and times that it must obey."""
    split = Split(np.flatnonzero(~tested), np.flatnonzero(tested))
    if not len(split.train):
        raise InputError(
            "The fold column puts every row in one fold, which leaves none to train on."
        )
    subjects, times = table.subjects, table.times
    if subjects is not None and np.isin(subjects[split.test], subjects[split.train]).any():
        raise InputError(
            "The given test rows share a subject of protocol.groups with the training rows. "
            "Drop the fold column or test file, or drop protocol.groups."
        )
    if times is not None and times[split.test].min() <= times[split.train].max():
        raise InputError(
            "The given test rows are not all later by protocol.time than the training rows. "
            "Drop the fold column or test file, or drop protocol.time."
        )
    return split
