"""Tunes a learner's settings inside the training rows, with one budget for every method."""

import math
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np
import optuna
import pandas as pd
from optuna.trial import TrialState

from mtp_study.arrays import Floats
from mtp_study.errors import InputError, require_choice, require_count
from mtp_study.learners.base import Learner
from mtp_study.partition import Group, Partition
from mtp_study.scoring.engine import OutOfTimeError
from mtp_study.scoring.metrics import mean_of_defined
from mtp_study.scoring.scorer import Scorer
from mtp_study.search.constraints import Constraints
from mtp_study.search.genes import Genome
from mtp_study.search.journal import quiet_optuna
from mtp_study.search.space import Settings, Space
from mtp_study.search.state import Problem

# Two, so that two cores have work; fixed, so that the result does not depend on the cores.
_ROUNDS_BETWEEN_PRUNINGS = 2


@dataclass(frozen=True, kw_only=True)
class Tuner:
    """When and how to tune. `trials` and `seconds` bound each tuning. See conf/tune."""

    when: str = "before"
    sampler: Literal["tpe", "random", "grid"] = "tpe"
    trials: int = 20
    seconds: float | None = None
    prune: bool = True
    grid_points: int = 4

    def __post_init__(self) -> None:
        require_choice("tune.when", self.when, ["before", "after", "joint"])
        require_choice("tune.sampler", self.sampler, ["tpe", "random", "grid"])
        require_count("tune.trials", self.trials, 1)
        require_count("tune.grid_points", self.grid_points, 2)
        if not (
            self.seconds is None or (isinstance(self.seconds, int | float) and self.seconds > 0)
        ):
            raise InputError(f"tune.seconds must be a positive number, not {self.seconds!r}.")
        if self.when == "joint" and self.sampler == "grid":
            raise InputError("A grid cannot cover the genes too. Use tune.sampler=tpe or random.")


class Tuned(NamedTuple):
    """The best trial, or the learner as it was given if none beat that."""

    loss: float
    groups: Sequence[Group]
    learner: Learner
    settings: Settings


@dataclass
class Tuning:
    """The tunings of one search, and their trials for the record."""

    tuner: Tuner
    problem: Problem
    learner: Learner
    space: Space
    _trials: list[dict[str, object]] = field(default_factory=list)
    _importances: list[dict[str, object]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._untuned = self.problem.scorer(self.learner)

    def tune(self, scope: str, groups: Sequence[Group], vary: Constraints | None = None) -> Tuned:
        """One set of settings for these groups. With `vary`, the partition is searched as well."""
        given = {name: self.learner.get_params()[name] for name in self.space.distributions}
        best = Tuned(_mean(self._losses(self._untuned, groups)), groups, self.learner, given)
        genome = Genome(len(self.problem.table.targets), packed=False)
        genes = {} if vary is None else genome.distributions
        end = time.monotonic() + (self.tuner.seconds or math.inf)
        with quiet_optuna(), suppress(OutOfTimeError):
            study, n_trials = self._new_study()
            for number in range(n_trials):
                if time.monotonic() > end:
                    break
                if vary is not None and number < n_trials // 3:
                    study.enqueue_trial(genome.params(Partition(groups)))
                trial = study.ask(self.space.distributions | genes)
                tried = groups if vary is None else vary.repair(genome.suggest(trial))
                settings = self.space.settings(trial.params)
                learner = self.space.learner(settings)
                loss, state = self._run(trial, learner, tried)
                # A grid's sampler tries to stop the study at its last point, as `optimize` would.
                with suppress(RuntimeError):
                    study.tell(trial, loss if state == TrialState.COMPLETE else None, state)
                score = self.problem.metric.sign * loss
                row = {"scope": scope, "trial": number, "state": state.name.lower()}
                shown = {name: trial.params[name] for name in settings}
                self._trials.append(row | {"validation": score} | shown)
                if state == TrialState.COMPLETE and loss < best.loss:
                    best = Tuned(loss, tried, learner, settings)
            self._weigh_settings(scope, study)
        return best

    def validation(self, pieces: Sequence[Tuned]) -> float:
        """The score of a model made of separately tuned pieces."""
        if self.problem.metric.additive or len(pieces) == 1:
            return self.problem.metric.sign * sum(piece.loss for piece in pieces)
        outputs = sum(self._scorer(piece.learner).predict(piece.groups)[0] for piece in pieces)
        return self.problem.metric.sign * _mean(
            self._untuned.prediction_losses(np.asarray(outputs))
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        rows = {"tuning": self._trials, "importances": self._importances}
        return {name: pd.DataFrame(table) for name, table in rows.items() if table}

    def _scorer(self, learner: Learner) -> Scorer:
        problem = self.problem
        return Scorer(problem.table, learner, self._untuned.rounds, problem.metric, problem.engine)

    def _new_study(self) -> tuple[optuna.Study, int]:
        n_trials, seed = self.tuner.trials, self.problem.seed
        sampler: optuna.samplers.BaseSampler = optuna.samplers.RandomSampler(seed)
        if self.tuner.sampler == "tpe":
            sampler = optuna.samplers.TPESampler(n_startup_trials=min(10, n_trials // 2), seed=seed)
        elif self.tuner.sampler == "grid":
            grid = self.space.grid(self.tuner.grid_points)
            sampler = optuna.samplers.GridSampler(grid, seed)
            n_trials = min(n_trials, math.prod(map(len, grid.values())))
        pruner = optuna.pruners.MedianPruner() if self.tuner.prune else optuna.pruners.NopPruner()
        return optuna.create_study(sampler=sampler, pruner=pruner), n_trials

    def _run(
        self, trial: optuna.Trial, learner: Learner, groups: Sequence[Group]
    ) -> tuple[float, TrialState]:
        scorer = self._scorer(learner)
        with self.problem.clock.step() as deadline:
            for done in range(
                _ROUNDS_BETWEEN_PRUNINGS, len(scorer.rounds), _ROUNDS_BETWEEN_PRUNINGS
            ):
                loss = _mean(self._losses(scorer, groups, range(done), deadline))
                trial.report(loss, done)
                if trial.should_prune():
                    return loss, TrialState.PRUNED
            return _mean(self._losses(scorer, groups, None, deadline)), TrialState.COMPLETE

    def _losses(
        self,
        scorer: Scorer,
        groups: Sequence[Group],
        rounds: Sequence[int] | None = None,
        deadline: float = math.inf,
    ) -> Floats:
        if scorer.metric.additive:
            return np.asarray(scorer.group_losses(groups, rounds, deadline).values.sum(axis=0))
        outputs, _ = scorer.predict(groups, rounds, deadline)
        targets = tuple(chain.from_iterable(groups))
        own = outputs[:, scorer.table.targets.outputs(targets)]
        return scorer.prediction_losses(own, rounds, targets)

    def _weigh_settings(self, scope: str, study: optuna.Study) -> None:
        values = {trial.value for trial in study.get_trials(False, [TrialState.COMPLETE])}
        if len(values) < 2:
            return
        with warnings.catch_warnings(action="ignore"):
            importances = optuna.importance.get_param_importances(
                study, params=list(self.space.distributions)
            )
        self._importances += [
            {"scope": scope, "setting": name, "importance": value}
            for name, value in importances.items()
        ]


def _mean(losses: Floats) -> float:
    mean = float(mean_of_defined(losses))
    return math.inf if math.isnan(mean) else mean
