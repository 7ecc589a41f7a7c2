"""The one scorer: each group is fitted once a split, whichever partitions hold it."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from mtp_study.arrays import Floats, Ints
from mtp_study.data.table import Table
from mtp_study.learners.base import Learner
from mtp_study.partition import Group, Partition
from mtp_study.scoring.cells import Cells, Truth
from mtp_study.scoring.engine import Engine, Job
from mtp_study.scoring.metrics import Metric
from mtp_study.scoring.rounds import Assignment, Round


class Losses(NamedTuple):
    """Losses, shape (items, views), lower being better, and each item's model size."""

    values: Floats
    sizes: Floats


class Scorer:
    """Scores groups and partitions of `table` with `learner` on rounds of evidence.

    Methods take `rounds`, positions of the rounds to use, and use all by default. They raise
    `OutOfTimeError` once the monotonic time `deadline` has passed and fits are still to do.
    """

    def __init__(
        self,
        table: Table,
        learner: Learner,
        rounds: Sequence[Round],
        metric: Metric,
        engine: Engine,
    ) -> None:
        self.table, self.learner, self.rounds, self.metric = table, learner, rounds, metric
        self._engine = engine
        self._jobs: dict[tuple[int, bool], Job] = {}

    def target_losses(
        self,
        groups: Sequence[Group],
        rounds: Sequence[int] | None = None,
        deadline: float = math.inf,
    ) -> Losses:
        """A row for each target of each group in turn; NaN where a view cannot score it."""
        entries = self._entries(groups, rounds, deadline, scored=True)
        values = np.hstack([matrix[:, :-1] for matrix in entries.values()])
        sizes = sum(matrix[:, -1] for matrix in entries.values()) / len(entries)
        return Losses(self.metric.sign * values, np.asarray(sizes))

    def group_losses(
        self,
        groups: Sequence[Group],
        rounds: Sequence[int] | None = None,
        deadline: float = math.inf,
    ) -> Losses:
        """Each group's share of the loss of any partition that holds it."""
        losses, sizes = self.target_losses(groups, rounds, deadline)
        starts = starts_of(groups)
        return Losses(np.add.reduceat(self.shares(losses, rounds), starts), sizes[starts])

    def shares(self, losses: Floats, rounds: Sequence[int] | None = None) -> Floats:
        """Targets' losses over the number of targets that each view can score."""
        counts = np.concatenate([self._defined[index] for index in self._chosen(rounds)])
        return np.asarray(np.nan_to_num(losses) / np.where(counts > 0, counts, np.nan))

    def partition_losses(
        self,
        partitions: Sequence[Partition],
        rounds: Sequence[int] | None = None,
        deadline: float = math.inf,
    ) -> Losses:
        """A view that can score no target has the loss NaN."""
        if not self.rounds:
            return Losses(np.full((len(partitions), 1), np.nan), np.zeros(len(partitions)))
        row_of: dict[Group, int] = {}
        rows = [row_of.setdefault(group, len(row_of)) for group in chain.from_iterable(partitions)]
        if self.metric.additive:
            losses, sizes = self.group_losses(list(row_of), rounds, deadline)
            starts = starts_of(partitions)
            return Losses(
                np.add.reduceat(losses[rows], starts), np.add.reduceat(sizes[rows], starts)
            )
        self._engine.complete(self._jobs_for(rounds, scored=False), list(row_of), deadline)
        predictions = (self.predict(partition, rounds) for partition in partitions)
        scored = [(self.prediction_losses(outputs, rounds), size) for outputs, size in predictions]
        return Losses(*map(np.array, zip(*scored, strict=True)))

    def predict(
        self,
        groups: Sequence[Group],
        rounds: Sequence[int] | None = None,
        deadline: float = math.inf,
    ) -> tuple[Floats, float]:
        """Disjoint groups' outputs for the rounds' rows in turn, and their total model size.

        The shape is (rows, all outputs), with zeros for targets that are in no group.
        """
        targets = self.table.targets
        entries = list(self._entries(groups, rounds, deadline, scored=False).values())
        values = np.hstack([matrix[:, :-1] for matrix in entries])
        outputs = np.zeros((values.shape[1], targets.values.shape[1]))
        outputs[:, targets.outputs(list(chain.from_iterable(groups)))] = values.T
        firsts = starts_of([targets.outputs(group) for group in groups])
        return outputs, float(np.mean([matrix[firsts, -1].sum() for matrix in entries]))

    def prediction_losses(
        self, outputs: Floats, rounds: Sequence[int] | None = None, group: Group | None = None
    ) -> Floats:
        """Each view's loss for outputs laid out as `predict` gives them, or for a group's alone."""
        targets = np.arange(len(self.table.targets)) if group is None else np.array(group)
        scores, start = [], 0
        for index in self._chosen(rounds):
            own = outputs.T[:, start : start + len(self.rounds[index].rows)]
            start += own.shape[1]
            for rows, truth in self._views[index]:
                scores.append(self.metric.overall(Cells(truth, targets, own[:, rows])))
        return np.asarray(self.metric.sign * np.array(scores))

    @cached_property
    def _views(self) -> list[list[tuple[slice, Truth]]]:
        return [round_.views(self.table) for round_ in self.rounds]

    @cached_property
    def _defined(self) -> list[Ints]:
        """For each round, how many targets each of its views can score."""
        targets = np.arange(len(self.table.targets))

        def count(truth: Truth) -> int:
            scores = self.metric.by_target(Cells(truth, targets, truth.targets.values.T))
            return int((~np.isnan(scores)).sum())

        return [np.array([count(truth) for _, truth in views]) for views in self._views]

    def _chosen(self, rounds: Sequence[int] | None) -> Sequence[int]:
        return range(len(self.rounds)) if rounds is None else rounds

    def _jobs_for(self, rounds: Sequence[int] | None, scored: bool) -> list[Job]:
        for index in self._chosen(rounds):
            if (index, scored) not in self._jobs:
                metric = self.metric if scored else None
                work = Assignment(self.learner, self.rounds[index], metric, self.table.fingerprint)
                self._jobs[index, scored] = self._engine.job(self.table, work)
        return [self._jobs[index, scored] for index in self._chosen(rounds)]

    def _entries(
        self, groups: Sequence[Group], rounds: Sequence[int] | None, deadline: float, scored: bool
    ) -> dict[Job, Floats]:
        jobs = self._jobs_for(rounds, scored)
        if scored:
            self._score_what_is_predicted(groups, rounds)
        self._engine.complete(jobs, groups, deadline)
        matrices = {}
        for job in jobs:
            round_ = job.assignment.round
            width = 1 + (round_.n_views if scored else len(round_.rows))
            joined = b"".join(map(job.shelf.entries.__getitem__, groups))
            matrices[job] = np.frombuffer(joined).reshape(-1, width)
        return matrices

    def _score_what_is_predicted(
        self, groups: Sequence[Group], rounds: Sequence[int] | None
    ) -> None:
        for index in self._chosen(rounds):
            if (index, False) in self._jobs:
                job, predicted = self._jobs[index, True], self._jobs[index, False].shelf.entries
                for group in (predicted.keys() & groups) - job.shelf.entries.keys():
                    job.shelf.entries[group] = job.worker.score(group, predicted[group])


def starts_of(lists: Sequence[Sequence[object] | Ints]) -> Ints:
    """Where each list starts when all are joined."""
    lengths = np.fromiter(map(len, lists), np.int64, len(lists))
    return np.cumsum(lengths) - lengths
