"""A search in progress: the problem, and every partition tried so far."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from mtp_study.arrays import Floats, Ints
from mtp_study.data.table import Table
from mtp_study.learners.base import Learner
from mtp_study.partition import Partition
from mtp_study.scoring.engine import Engine
from mtp_study.scoring.metrics import Metric, mean_of_defined, spread, standard_error
from mtp_study.scoring.rounds import Round
from mtp_study.scoring.scorer import Losses, Scorer
from mtp_study.search.constraints import Constraints
from mtp_study.search.limit import Clock

_ROUNDS_BEFORE_A_RACE_IS_JUDGED = 3


@dataclass(frozen=True)
class Problem:
    """What a search may use: these `rows` of the table, through the rounds drawn for a learner."""

    table: Table
    rows: Ints
    rounds_for: Callable[[Learner], list[Round]]
    metric: Metric
    engine: Engine
    seed: int
    clock: Clock
    on_step: Callable[[int, float], None] | None = None

    @cached_property
    def training(self) -> Table:
        return self.table.take(self.rows)

    def scorer(self, learner: Learner) -> Scorer:
        return Scorer(self.table, learner, self.rounds_for(learner), self.metric, self.engine)


class Fitness(NamedTuple):
    """Sorts from best to worst: by loss, then the smaller model, then fewer groups."""

    loss: float
    size: float
    n_groups: int
    noise: float = 0.0


class Trial(NamedTuple):
    """`views` holds the loss in every view, or is None if only some rounds scored the partition."""

    step: int
    fitness: Fitness
    views: Floats | None


@dataclass
class Search:
    """Searchers call `evaluate`. The result is `choice` if they set it, else the best trial.

    Global and local are always scored, but can only win where the constraints allow them. With
    `racing`, a candidate that trails the best after a few rounds is not scored on the rest.
    """

    problem: Problem
    scorer: Scorer
    constraints: Constraints
    racing: bool = False
    choice: Partition | None = None
    best: Partition | None = None
    trials: dict[Partition, Trial] = field(default_factory=dict)
    history: list[tuple[float, float]] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def n_targets(self) -> int:
        return len(self.problem.table.targets)

    @property
    def baselines(self) -> dict[str, Partition]:
        n_targets = self.n_targets
        return {"global": Partition.together(n_targets), "local": Partition.apart(n_targets)}

    @property
    def leader(self) -> Partition:
        assert self.best is not None, "the baselines are scored before a searcher runs"
        return self.best

    @property
    def result(self) -> Partition:
        return self.choice or self.leader

    def score(self, partitions: Sequence[Partition], deadline: float = math.inf) -> list[Fitness]:
        """Score partitions on every round. This is no step, so no limit refuses it."""
        fresh = [p for p in dict.fromkeys(partitions) if not self._is_complete(p)]
        if fresh:
            self._record(fresh, self.scorer.partition_losses(fresh, deadline=deadline))
        return [self.trials[partition].fitness for partition in partitions]

    def evaluate(self, partitions: Sequence[Partition], *, logged: bool = True) -> list[Fitness]:
        """One step: score the nearest allowed partitions. Raises `OutOfTimeError` at the limit."""
        allowed = [self.constraints.repair(partition) for partition in partitions]
        with self.problem.clock.step() as deadline:
            fresh = [p for p in dict.fromkeys(allowed) if p not in self.trials]
            if self.racing and fresh:
                self._race(fresh, deadline)
            else:
                self.score(allowed, deadline)
        fitness = [self.trials[partition].fitness for partition in allowed]
        if logged:
            self.log([each.loss for each in fitness])
        return fitness

    def evaluate_window(self, partitions: Sequence[Partition], rounds: list[int]) -> list[Fitness]:
        """One step on some rounds only. The winner there is then scored on all of them."""
        with self.problem.clock.step() as deadline:
            fitness = _fitness(
                partitions, self.scorer.partition_losses(partitions, rounds, deadline)
            )
            if len(partitions) > 1:
                self.score([partitions[fitness.index(min(fitness))]], deadline)
        for partition, each in zip(partitions, fitness, strict=True):
            self.trials.setdefault(partition, Trial(len(self.history), each, None))
        if len(partitions) > 1:
            self.log([each.loss for each in fitness])
        return fitness

    def log(self, losses: Sequence[float]) -> None:
        """Add a point to the series of best and mean scores."""
        sign = self.problem.metric.sign
        best = sign * self.trials[self.leader].fitness.loss
        self.history.append((best, sign * sum(losses) / len(losses)))
        self.report_progress()

    def report_progress(self) -> None:
        if self.problem.on_step is not None:
            self.problem.on_step(self.problem.clock.steps, self.validation(self.leader))

    def candidates(self) -> list[Partition]:
        """The allowed partitions that every round has scored, best first."""
        scored = (p for p in self.trials if self._is_complete(p) and self.constraints.allows(p))
        return sorted(scored, key=lambda partition: self.trials[partition].fitness)

    def validation(self, partition: Partition) -> float:
        """The partition's score in the metric's own direction; NaN if no view could score it."""
        loss = self.score([partition])[0].loss
        return self.problem.metric.sign * loss if loss < math.inf else math.nan

    def records(self) -> dict[str, pd.DataFrame]:
        """The search's tables, as `FoldRecord` describes them."""
        sign = self.problem.metric.sign
        tried = pd.DataFrame(
            [
                (step, as_json(partition), len(partition), sign * fitness.loss, fitness.size)
                for partition, (step, fitness, _) in self.trials.items()
            ],
            columns=["step", "partition", "n_groups", "validation", "model_size"],
        )
        history = pd.DataFrame(self.history, columns=["best", "mean"]).reset_index(names="step")
        series = {"partitions": tried, "history": history}
        return {k: v.replace([np.inf, -np.inf], np.nan) for k, v in series.items()} | self.tables

    def _is_complete(self, partition: Partition) -> bool:
        return partition in self.trials and self.trials[partition].views is not None

    def _record(self, partitions: Sequence[Partition], losses: Losses) -> None:
        fitness = _fitness(partitions, losses)
        for partition, each, views in zip(partitions, fitness, losses.values, strict=True):
            self.trials[partition] = Trial(len(self.history), each, views)
            leads = self.best is None or each < self.trials[self.best].fitness
            if leads and self.constraints.allows(partition):
                self.best = partition

    def _race(self, running: list[Partition], deadline: float) -> None:
        """Double the rounds, each time dropping who trails the best by a standard error."""
        leader, dropped = self.leader, {}
        n_rounds = _ROUNDS_BEFORE_A_RACE_IS_JUDGED
        while running and n_rounds < len(self.scorer.rounds):
            losses, sizes = self.scorer.partition_losses(
                [leader, *running], range(n_rounds), deadline
            )
            gaps = losses[1:] - losses[0]
            behind = mean_of_defined(gaps)
            trailing = behind > standard_error(gaps)
            for index in np.flatnonzero(trailing):
                loss = self.trials[leader].fitness.loss + behind[index]
                fitness = Fitness(loss, sizes[index + 1], len(running[index]))
                dropped[running[index]] = Trial(len(self.history), fitness, None)
            running = [partition for partition in running if partition not in dropped]
            n_rounds *= 2
        self.score(running, deadline)
        self.trials |= dropped


def as_json(groups: Sequence[object]) -> str:
    return json.dumps(groups, separators=(",", ":"))


def _fitness(partitions: Sequence[Partition], losses: Losses) -> list[Fitness]:
    means = mean_of_defined(losses.values)
    means[np.isnan(means)] = np.inf
    columns = means.tolist(), losses.sizes.tolist(), partitions, spread(losses.values).tolist()
    # Rounded, so that the order of a sum does not decide a tie.
    return [
        Fitness(float(f"{loss:.11e}"), size, len(partition), noise if noise > 0 else 0.0)
        for loss, size, partition, noise in zip(*columns, strict=True)
    ]
