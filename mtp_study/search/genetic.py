"""The genetic algorithm of Basgalupp et al. (2021), with its annealing and a second objective."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mtp_study.arrays import Bools, Ints
from mtp_study.errors import require_choice, require_count, require_share
from mtp_study.partition import Partition
from mtp_study.search.pareto import crowded_order, objectives
from mtp_study.search.state import Fitness


@dataclass(kw_only=True, repr=False, eq=False)
class GeneticSettings:
    """The defaults are the paper's. conf/searcher/ga.yaml explains each setting."""

    population: int = 100
    generations: int = 100
    patience: int = 30
    first_groups: float = 0.5
    tournament: int = 2
    elites: int = 1
    crossover: float = 0.7
    gene_swap: float = 0.25
    mutation: float = 0.4
    gene_mutation: float = 0.2
    anneal_every: int = 10
    anneal_steps: int = 50
    temperature: float = 0.5
    second_objective: Literal["noise", "size"] | None = None

    def validate(self) -> None:
        least = {"population": 2, "generations": 0, "patience": 1, "tournament": 1, "elites": 0}
        for name, value in (least | {"anneal_every": 1, "anneal_steps": 0}).items():
            require_count(name, getattr(self, name), value)
        chances = ["crossover", "gene_swap", "mutation", "gene_mutation"]
        for name in [*chances, "first_groups", "temperature"]:
            require_share(name, getattr(self, name))
        require_count("population", self.population, self.elites + 1)
        require_choice("second_objective", self.second_objective, [None, "noise", "size"])


@dataclass
class Evolution:
    n_targets: int
    settings: GeneticSettings
    rng: np.random.Generator

    def run(self, first: Sequence[Partition]) -> Generator[list[Partition], list[Fitness], None]:
        settings = self.settings
        population = self._first_population(first)
        population, fitness = self._survivors(population, (yield population))
        best, improved = min(fitness), 0
        for generation in range(1, settings.generations + 1):
            # With two objectives parents compete with their children, which keeps the front.
            kept = population if settings.second_objective else population[: settings.elites]
            population = kept + self._children(population)
            population, fitness = self._survivors(population, (yield population))
            if settings.anneal_steps and generation % settings.anneal_every == 0:
                population[-1], fitness[-1] = yield from self._anneal(population, fitness)
                population, fitness = self._survivors(population, fitness)
            if min(fitness) < best:
                best, improved = min(fitness), generation
            if generation - improved >= settings.patience:
                return

    def _first_population(self, first: Sequence[Partition]) -> list[Partition]:
        n_targets, size = self.n_targets, self.settings.population
        population = [Partition.together(n_targets), Partition.apart(n_targets), *first][:size]
        counts = self.rng.poisson(self.settings.first_groups * n_targets, size - len(population))
        for n_groups in np.clip(counts, 2, max(n_targets - 1, 1)):
            genes = np.r_[:n_groups, self.rng.integers(n_groups, size=n_targets - n_groups)]
            population.append(Partition.from_genes(self.rng.permutation(genes).tolist()))
        return population

    def _survivors(
        self, population: list[Partition], fitness: list[Fitness]
    ) -> tuple[list[Partition], list[Fitness]]:
        """The population from best to worst, cut to its size."""
        if second := self.settings.second_objective:
            order = crowded_order(objectives(fitness, second)).tolist()
        else:
            order = sorted(range(len(fitness)), key=fitness.__getitem__)
        order = order[: self.settings.population]
        return [population[i] for i in order], [fitness[i] for i in order]

    def _children(self, ranked: list[Partition]) -> list[Partition]:
        settings, rng = self.settings, self.rng
        n_children = settings.population - settings.elites
        n_pairs = math.ceil(n_children / 2)
        winners = rng.integers(len(ranked), size=(2, n_pairs, settings.tournament)).min(axis=2)
        parents = np.array([partition.genes for partition in ranked])[winners]
        swapped = self._marks(n_pairs, settings.crossover, settings.gene_swap)
        children = np.where(swapped, parents[::-1], parents).reshape(-1, self.n_targets)[
            :n_children
        ]
        mutated = self._marks(n_children, settings.mutation, settings.gene_mutation)
        children = np.where(mutated, self._redrawn(children), children)
        return [Partition.from_genes(genes) for genes in children.tolist()]

    def _marks(self, n_individuals: int, chance: float, gene_chance: float) -> Bools:
        genes = self.rng.random((n_individuals, self.n_targets)) < gene_chance
        return np.asarray(genes & (self.rng.random((n_individuals, 1)) < chance))

    def _redrawn(self, genes: Ints) -> Ints:
        """New values for all genes: one of the individual's groups, or a new group."""
        return self.rng.integers(genes.max(axis=-1, keepdims=True) + 2, size=genes.shape)

    def _anneal(
        self, population: list[Partition], fitness: list[Fitness]
    ) -> Generator[list[Partition], list[Fitness], tuple[Partition, Fitness]]:
        settings = self.settings
        best = current = min(zip(fitness, population, strict=True))
        # The population's spread sets the temperature, so that the metric's units do not matter.
        losses = [each.loss for each in fitness if each.loss < math.inf] or [0.0]
        hottest = settings.temperature * float(np.std(losses))
        for step in range(settings.anneal_steps):
            heat = 1 - step / settings.anneal_steps
            n_genes = max(1, round(heat * settings.gene_mutation * self.n_targets))
            genes = np.array(current[1].genes)
            moved = self.rng.permutation(self.n_targets)[:n_genes]
            genes[moved] = self._redrawn(genes)[moved]
            neighbour = Partition.from_genes(genes.tolist())
            (found,) = yield [neighbour]
            # Accepts with probability exp(-increase / temperature), and is safe at temperature 0.
            if found.loss - current[0].loss <= heat * hottest * self.rng.exponential():
                current = found, neighbour
            best = min(best, (found, neighbour))
        return best[1], best[0]
