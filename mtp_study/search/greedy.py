"""Hill climbing by merges, splits and single moves."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

import numpy as np

from mtp_study.arrays import Floats
from mtp_study.data.table import Targets
from mtp_study.errors import require_count
from mtp_study.partition import Group, Partition
from mtp_study.scoring.metrics import Metric
from mtp_study.search.affinity import correlation
from mtp_study.search.searcher import Heuristic
from mtp_study.search.similarity import hierarchy
from mtp_study.search.state import Search


@dataclass(kw_only=True, repr=False, eq=False)
class GreedySearcher(Heuristic):
    """Climbs from local and from global, each for at most `max_moves` moves.

    A move is the best of up to `n_neighbours` changes, those among correlated targets first.
    """

    n_neighbours: int = 200
    max_moves: int = 30

    def check(self, targets: Targets, metric: Metric) -> None:
        super().check(targets, metric)
        require_count("n_neighbours", self.n_neighbours, 1)
        require_count("max_moves", self.max_moves, 1)

    def explore(self, search: Search) -> None:
        affinity = correlation(search)
        for start in reversed(search.baselines.values()):
            current = search.constraints.repair(start)
            for _ in range(self.max_moves):
                around = [
                    current,
                    *islice(neighbours(search, current, affinity), self.n_neighbours),
                ]
                fitness = search.evaluate(around)
                if (best := fitness.index(min(fitness))) == 0:
                    break
                current = around[best]


def neighbours(search: Search, partition: Partition, affinity: Floats) -> Iterator[Partition]:
    """Allowed partitions one change away: the kinds in turn, and of each the likeliest first."""
    # Each target's mean affinity to the other members of each group.
    member = np.eye(len(partition))[partition.genes]
    others = member.sum(axis=0) - member
    pull = (affinity * (1 - np.eye(len(affinity)))) @ member / np.maximum(others, 1)
    kinds = _merges(partition, member, pull), _moves(partition, pull), _splits(partition, affinity)
    seen = {partition}
    for changed in filter(None, chain.from_iterable(zip_longest(*kinds))):
        if (allowed := search.constraints.repair(changed)) not in seen:
            seen.add(allowed)
            yield allowed


def _merges(partition: Partition, member: Floats, pull: Floats) -> Iterator[Partition]:
    first, second = np.triu_indices(len(partition), 1)
    closeness = (member.T @ pull / member.sum(axis=0)[:, None])[first, second]
    for pair in np.argsort(-closeness, kind="stable"):
        a, b = partition[first[pair]], partition[second[pair]]
        yield _replaced(partition, [a, b], [a + b])


def _moves(partition: Partition, pull: Floats) -> Iterator[Partition]:
    """A target goes to another group, or to a new one, whose pull is the mean of all."""
    genes = partition.genes
    pull = np.column_stack([pull, np.full(len(pull), pull.mean())])
    advantage = pull - pull[np.arange(len(genes)), genes][:, None]
    for index in np.argsort(-advantage, axis=None, kind="stable").tolist():
        target, group = divmod(index, pull.shape[1])
        yield Partition.from_genes([*genes[:target], group, *genes[target + 1 :]])


def _splits(partition: Partition, affinity: Floats) -> Iterator[Partition]:
    for group in sorted(partition, key=len, reverse=True):
        for halves in hierarchy(affinity[np.ix_(group, group)], 1):
            yield _replaced(partition, [group], [tuple(half) for half in halves.named(group)])


def _replaced(partition: Partition, old: list[Group], new: list[Group]) -> Partition:
    return Partition.from_groups([*(group for group in partition if group not in old), *new])
