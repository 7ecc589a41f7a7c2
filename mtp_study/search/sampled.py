"""The searchers that an Optuna sampler drives: random, TPE and the genetic algorithm."""

from dataclasses import dataclass, fields
from itertools import count

import optuna
import pandas as pd

from mtp_study.data.table import Targets
from mtp_study.errors import InputError, require_choice, require_count
from mtp_study.partition import Partition
from mtp_study.scoring.metrics import Metric
from mtp_study.search.genes import Genome
from mtp_study.search.genetic import GeneticSettings
from mtp_study.search.greedy import GreedySearcher
from mtp_study.search.journal import quiet_optuna
from mtp_study.search.pareto import front, knee, objectives
from mtp_study.search.samplers import GeneticSampler, PartitionSampler
from mtp_study.search.searcher import Heuristic
from mtp_study.search.similarity import SimilaritySearcher
from mtp_study.search.state import Fitness, Search, as_json

_SEEDERS = {"similarity": SimilaritySearcher, "greedy": GreedySearcher}
_TPE_BATCH = 4


@dataclass(kw_only=True, repr=False, eq=False)
class RandomSearcher(Heuristic):
    """The best of global, local and `n_partitions` uniform draws.

    With `blind`, the first draw is taken whatever it scores: the control that a search must beat.
    """

    n_partitions: int = 200
    blind: bool = False

    def check(self, targets: Targets, metric: Metric) -> None:
        super().check(targets, metric)
        require_count("n_partitions", self.n_partitions, 1)

    def explore(self, search: Search) -> None:
        sampler = PartitionSampler(
            search.n_targets, n_partitions=self.n_partitions, seed=search.problem.seed
        )
        if self.blind:
            search.choice = search.constraints.repair(next(sampler.propose())[0])
        else:
            sampler.drive(search.evaluate)


@dataclass(kw_only=True, repr=False, eq=False)
class TpeSearcher(Heuristic):
    """Optuna's tree-structured Parzen estimator over the genes, for `n_trials` trials."""

    n_trials: int = 200
    startup_trials: int = 20

    def check(self, targets: Targets, metric: Metric) -> None:
        super().check(targets, metric)
        require_count("n_trials", self.n_trials, 1)
        require_count("startup_trials", self.startup_trials, 0)

    def explore(self, search: Search) -> None:
        genome = Genome(search.n_targets, packed=False)
        sampler = optuna.samplers.TPESampler(
            n_startup_trials=self.startup_trials, seed=search.problem.seed
        )
        with quiet_optuna():
            study = optuna.create_study(sampler=sampler)
            for baseline in search.baselines.values():
                study.enqueue_trial(genome.params(baseline))
            for done in range(0, self.n_trials, _TPE_BATCH):
                trials = [study.ask() for _ in range(min(_TPE_BATCH, self.n_trials - done))]
                fitness = search.evaluate([genome.suggest(trial) for trial in trials])
                for trial, each in zip(trials, fitness, strict=True):
                    study.tell(trial, each.loss)


@dataclass(kw_only=True, repr=False, eq=False)
class GeneticSearcher(Heuristic, GeneticSettings):
    """The genetic algorithm.

    `seed_with` names a searcher whose best partitions join the first population. With `window`,
    each generation is scored on only that many of the inner splits, taken in turn.
    """

    seed_with: str | None = None
    window: int | None = None

    def check(self, targets: Targets, metric: Metric) -> None:
        super().check(targets, metric)
        self.validate()
        require_choice("seed_with", self.seed_with, [None, *_SEEDERS])
        if self.window is not None:
            require_count("window", self.window, 1)

    def run(self, search: Search) -> None:
        super().run(search)
        if self.second_objective:
            self._choose_on_front(search, self.second_objective)

    def explore(self, search: Search) -> None:
        rounds = search.scorer.rounds
        if self.window is not None and self.window >= len(rounds):
            raise InputError(
                f"A window of {self.window} cannot move over {len(rounds)} inner splits. Use "
                "protocol=nested, with protocol.out_of_bag=false for a forest."
            )
        if self.second_objective == "noise" and sum(each.n_views for each in rounds) < 2:
            raise InputError("One validation split shows no noise. Use protocol=nested.")
        first = []
        if self.seed_with is not None:
            _SEEDERS[self.seed_with]().explore(search)
            first = search.candidates()[: self.population // 4]
        generations, window = count(), list[int]()

        def evaluate(batch: list[Partition]) -> list[Fitness]:
            is_generation = len(batch) > 1
            if self.window is None:
                return search.evaluate(batch, logged=is_generation)
            if is_generation:
                start = next(generations) * self.window
                window[:] = [(start + offset) % len(rounds) for offset in range(self.window)]
            return search.evaluate_window([search.constraints.repair(p) for p in batch], window)

        settings = {field.name: getattr(self, field.name) for field in fields(GeneticSettings)}
        sampler = GeneticSampler(
            search.n_targets, first=first, seed=search.problem.seed, **settings
        )
        sampler.drive(evaluate)

    def _choose_on_front(self, search: Search, second: str) -> None:
        partitions = search.candidates()
        points = objectives([search.trials[partition].fitness for partition in partitions], second)
        best = front(points)
        search.choice = partitions[best[knee(points[best])]]
        search.tables["pareto"] = pd.DataFrame(
            {
                "partition": [as_json(partitions[index]) for index in best],
                "validation": search.problem.metric.sign * points[best, 0],
                second: points[best, 1],
            }
        )
