"""Optuna samplers of partitions, for a user's `study.optimize` and for the searchers alike."""

import math
import threading
from abc import abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, Literal

import numpy as np
from optuna import Study, Trial
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from mtp_study.errors import require_choice, require_count
from mtp_study.partition import Partition, all_partitions, count_partitions, random_partition
from mtp_study.search.genes import Genome
from mtp_study.search.genetic import Evolution, GeneticSettings
from mtp_study.search.state import Fitness

Proposals = Generator[list[Partition], list[Fitness], None]
"""Yields batches of partitions, and is sent their fitness."""

_BATCH = 100
# Beyond this many targets no study can try every partition, so they need not be counted.
_MOST_TARGETS_TO_EXHAUST = 20


class ProposingSampler(BaseSampler):
    """Hands out the batches of `propose` one trial at a time, and each partition only once.

    In the objective, `sampler.suggest(trial)` gives the trial's partition. Other parameters are
    drawn at random. The study stops when the proposals end. Given the same seed, a sampler goes on
    where a stored study left off.
    """

    def __init__(self, n_targets: int, seed: int | None) -> None:
        require_count("n_targets", n_targets, 1)
        self.n_targets = n_targets
        self.seed = int(np.random.default_rng().integers(2**31)) if seed is None else seed
        self._genome = Genome(n_targets)
        self._others = RandomSampler(self.seed)
        self._restart()

    @abstractmethod
    def propose(self) -> Proposals: ...

    def drive(self, evaluate: Callable[[list[Partition]], list[Fitness]]) -> None:
        """Run all proposals through `evaluate`, a whole batch at a time."""
        proposals = self.propose()
        with suppress(StopIteration):
            batch = next(proposals)
            while True:
                batch = proposals.send(evaluate(batch))

    def suggest(self, trial: Trial) -> Partition:
        if not self._genome.packed:
            return self._genome.suggest(trial)
        partition = self._partition_of(trial.study, trial.number)
        for name, value in self._genome.attributes(partition).items():
            trial.set_user_attr(name, value)
        return partition

    def partition(self, trial: FrozenTrial) -> Partition | None:
        """The partition that a stored trial tried, such as `study.best_trial`."""
        return self._genome.read(trial)

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return {}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return {}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        if param_name in self._genome.positions:
            return self._partition_of(study, trial.number).genes[self._genome.positions[param_name]]
        return self._others.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        with self._lock:
            self._running.pop(trial.number, None)
            self._learn(study, trial, values if state == TrialState.COMPLETE else None)
            self._advance(study)
            if not self._batch:
                # Outside `optimize`, as with ask and tell, there is nothing to stop.
                with suppress(RuntimeError):
                    study.stop()

    def __getstate__(self) -> dict[str, Any]:
        # A generator cannot be pickled, and replaying the study restores it.
        return vars(self) | {"_proposals": None, "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._restart()

    def _restart(self) -> None:
        self._lock = threading.Lock()
        self._proposals: Proposals | None = None
        self._batch: list[Partition] = []
        self._known: dict[Partition, Fitness] = {}
        self._running: dict[int, Partition] = {}

    def _partition_of(self, study: Study, number: int) -> Partition:
        with self._lock:
            if number not in self._running:
                self._advance(study)
                busy = set(self._running.values())
                waiting = (p for p in self._batch if p not in self._known and p not in busy)
                self._running[number] = next(waiting, None) or self._spare(number, busy)
            return self._running[number]

    def _spare(self, number: int, busy: set[Partition]) -> Partition:
        """For a worker that asks while the whole batch is running: a new partition if any."""
        rng = np.random.default_rng([self.seed, number])
        unused = (
            p for p in _shuffled(self.n_targets, rng) if p not in self._known and p not in busy
        )
        return next(unused, Partition.together(self.n_targets))

    def _learn(self, study: Study, trial: FrozenTrial, values: Sequence[float] | None) -> None:
        if (partition := self._genome.read(trial)) is not None:
            sign = -1 if study.direction == StudyDirection.MAXIMIZE else 1
            loss = sign * values[0] if values else math.inf
            self._known[partition] = Fitness(loss, 0, len(partition))

    def _advance(self, study: Study) -> None:
        """Move on to the first batch that holds a partition without a result."""
        if self._proposals is None:
            self._raise_error_if_multi_objective(study)
            for trial in study.get_trials(deepcopy=False):
                if trial.state.is_finished():
                    self._learn(study, trial, trial.values)
            self._proposals = self.propose()
            self._batch = next(self._proposals)
        while self._batch and all(partition in self._known for partition in self._batch):
            try:
                self._batch = self._proposals.send([self._known[p] for p in self._batch])
            except StopIteration:
                self._batch = []


class PartitionSampler(ProposingSampler):
    """Each partition of `n_targets` once, in canonical form: in order, or uniformly at random."""

    def __init__(
        self,
        n_targets: int,
        *,
        order: Literal["random", "sequential"] = "random",
        n_partitions: int | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(n_targets, seed)
        require_choice("order", order, ["random", "sequential"])
        if n_partitions is not None:
            require_count("n_partitions", n_partitions, 1)
        self.order, self.n_partitions = order, n_partitions

    def propose(self) -> Proposals:
        partitions = all_partitions(self.n_targets)
        if self.order == "random":
            partitions = _shuffled(self.n_targets, np.random.default_rng(self.seed))
        partitions = islice(partitions, self.n_partitions)
        while batch := list(islice(partitions, _BATCH)):
            yield batch


class GeneticSampler(ProposingSampler):
    """The genetic algorithm with annealing. The keywords are those of `GeneticSettings`.

    `first` are partitions for the first population, beside global, local and random ones.
    """

    def __init__(
        self,
        n_targets: int,
        *,
        first: Sequence[Partition] = (),
        seed: int | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(n_targets, seed)
        self.first, self.settings = first, GeneticSettings(**settings)
        self.settings.validate()

    def propose(self) -> Proposals:
        rng = np.random.default_rng(self.seed)
        return Evolution(self.n_targets, self.settings, rng).run(self.first)


def _shuffled(n_targets: int, rng: np.random.Generator) -> Iterator[Partition]:
    """Uniform draws without replacement."""
    total = count_partitions(min(n_targets, _MOST_TARGETS_TO_EXHAUST))
    seen: set[Partition] = set()
    while 2 * len(seen) < total:
        if (partition := random_partition(n_targets, rng)) not in seen:
            seen.add(partition)
            yield partition
    # From here most draws would be repeats, and listing the rest costs no more than was spent.
    rest = [partition for partition in all_partitions(n_targets) if partition not in seen]
    yield from (rest[index] for index in rng.permutation(len(rest)))
