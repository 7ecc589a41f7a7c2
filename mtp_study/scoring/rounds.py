"""A round of evidence: the fits that it takes, and the rows on which they are scored."""

import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import joblib
import numpy as np
import sklearn

import mtp_study
from mtp_study.arrays import Floats, Ints
from mtp_study.data.table import Features, Split, Table
from mtp_study.errors import InputError
from mtp_study.learners.base import Fitter, Learner, title
from mtp_study.learners.trees import ENGINE_VERSION
from mtp_study.partition import Group
from mtp_study.scoring.cells import Cells, Truth
from mtp_study.scoring.metrics import Metric


@dataclass(frozen=True, eq=False)
class Round:
    """Splits whose predictions come from one pass, and the views in which those are scored.

    A view is a split's test rows, or all of them if `pooled`. With `out_of_bag`, one fit on all
    the test rows predicts them, and the splits only draw the views.
    """

    splits: tuple[Split, ...]
    pooled: bool = False
    out_of_bag: bool = False

    @cached_property
    def rows(self) -> Ints:
        """The predicted rows, in the order of the predictions."""
        return np.concatenate([split.test for split in self.splits])

    @property
    def n_fits(self) -> int:
        return 1 if self.out_of_bag else len(self.splits)

    @property
    def n_views(self) -> int:
        return 1 if self.pooled else len(self.splits)

    def views(self, table: Table) -> list[tuple[slice, Truth]]:
        """Each view's place among the predictions, and its true values."""
        if self.pooled:
            trained = np.unique(np.concatenate([split.train for split in self.splits]))
            return [(slice(None), Truth.of(table, Split(trained, self.rows)))]
        ends = np.cumsum([len(split.test) for split in self.splits])
        return [
            (slice(end - len(split.test), end), Truth.of(table, split))
            for end, split in zip(ends, self.splits, strict=True)
        ]


@dataclass(frozen=True, eq=False)
class Assignment:
    """What to compute for a group: its scores by `metric`, or its predictions if that is None."""

    learner: Learner
    round: Round
    metric: Metric | None
    fingerprint: str

    @cached_property
    def key(self) -> str:
        """Equal for two assignments only if they give the same numbers."""
        parts = [self.learner, *self.learner.get_params().values()]
        libraries = {type(part).__module__.partition(".")[0] for part in parts}
        versions = [getattr(sys.modules.get(name), "__version__", "") for name in sorted(libraries)]
        code = ENGINE_VERSION, mtp_study.__version__, sklearn.__version__, versions
        evidence = self.round.splits, self.round.pooled, self.round.out_of_bag
        inputs = self.fingerprint, self.learner, evidence, repr(self.metric)
        return str(joblib.hash((code, inputs), hash_name="sha1"))


class Worker:
    """Carries out an assignment for batches of groups. The learner prepares each split once."""

    def __init__(self, table: Table, assignment: Assignment) -> None:
        self._table, self._assignment = table, assignment
        self._prepared: list[tuple[Fitter, Features | None]] = []
        self._lock = threading.Lock()

    def run(self, groups: Sequence[Group]) -> list[bytes]:
        """Each group's entry: the bytes of a matrix whose last column is the model's size.

        Scores have a row a target and a column a view; predictions a row an output and a column
        for each of the round's rows.
        """
        self._prepare()
        batches = [
            fitter.predict_out_of_bag(groups)
            if rows is None
            else fitter.predict_groups(groups, rows)
            for fitter, rows in self._prepared
        ]
        values: Floats = np.vstack([batch.outputs for batch in batches]).T
        if not self._assignment.round.out_of_bag and not np.isfinite(values).all():
            raise InputError(f"{title(self._assignment.learner)} predicted NaN or infinity.")
        return self._entries(groups, values, np.mean([batch.sizes for batch in batches], axis=0))

    def score(self, group: Group, predictions: bytes) -> bytes:
        """The group's entry from its entry of predictions on the same round, without a fit."""
        matrix = np.frombuffer(predictions).reshape(-1, len(self._assignment.round.rows) + 1)
        return self._entries([group], matrix[:, :-1], matrix[:1, -1])[0]

    def _entries(self, groups: Sequence[Group], values: Floats, sizes: Floats) -> list[bytes]:
        targets = np.fromiter(chain.from_iterable(groups), np.int64)
        heights = np.array([len(group) for group in groups])
        if (metric := self._assignment.metric) is None:
            widths = self._table.targets.widths[targets]
            heights = np.add.reduceat(widths, np.cumsum(heights) - heights)
        else:
            views = (Cells(truth, targets, values[:, rows]) for rows, truth in self._views)
            values = np.column_stack([metric.by_target(cells) for cells in views])
        entries = np.column_stack([values, np.repeat(sizes, heights)])
        ends = np.cumsum(heights).tolist()
        return [entries[a:b].tobytes() for a, b in zip([0, *ends], ends, strict=False)]

    @cached_property
    def _views(self) -> list[tuple[slice, Truth]]:
        return self._assignment.round.views(self._table)

    def _prepare(self) -> None:
        table, learner, round_ = self._table, self._assignment.learner, self._assignment.round
        with self._lock:
            if self._prepared:
                return
            if round_.out_of_bag:
                self._prepared = [(learner.prepare(table.take(round_.rows)), None)]
            else:
                self._prepared = [
                    (learner.prepare(table.take(split.train)), table.features.take(split.test))
                    for split in round_.splits
                ]
