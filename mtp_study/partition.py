"""The Partition value: canonical form, counting, enumeration and uniform sampling."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from numbers import Integral
from typing import Self, TypeVar

import numpy as np

from mtp_study.arrays import Floats
from mtp_study.errors import InputError, unknown_name

Group = tuple[int, ...]
"""Positions of targets, ascending."""

Name = TypeVar("Name")


class Partition(tuple[Group, ...]):
    """Groups of target positions, each ascending, ordered by their first member.

    Build one with the class methods, which give that canonical form.
    """

    __slots__ = ()

    @classmethod
    def from_genes(cls, genes: Iterable[Hashable]) -> Self:
        """Targets with equal genes share a group, whatever the genes' values."""
        members: dict[Hashable, list[int]] = {}
        for target, gene in enumerate(genes):
            members.setdefault(gene, []).append(target)
        return cls(map(tuple, members.values()))

    @classmethod
    def from_groups(cls, groups: Iterable[Iterable[int]]) -> Self:
        """From disjoint groups in any order. Empty ones are dropped."""
        return cls(sorted(filter(None, (tuple(sorted(group)) for group in groups))))

    @classmethod
    def parse(cls, groups: Iterable[Iterable[str | int]], names: Sequence[str]) -> Self:
        """From a user's lists of names or positions, which must hold each target once."""
        positions = parse_groups(groups, names)
        uses = Counter(target for group in positions for target in group)
        if repeated := [names[target] for target, count in uses.items() if count > 1]:
            raise InputError(f"The partition names these targets more than once: {repeated}.")
        if absent := [name for target, name in enumerate(names) if target not in uses]:
            raise InputError(f"The partition leaves out these targets: {absent}.")
        return cls.from_groups(positions)

    @classmethod
    def together(cls, n_targets: int) -> Self:
        """The global partition."""
        return cls([tuple(range(n_targets))])

    @classmethod
    def apart(cls, n_targets: int) -> Self:
        """The local partition."""
        return cls((target,) for target in range(n_targets))

    @property
    def genes(self) -> list[int]:
        """The number of each target's group."""
        genes = [0] * sum(map(len, self))
        for number, group in enumerate(self):
            for target in group:
                genes[target] = number
        return genes

    def named(self, names: Sequence[Name]) -> list[list[Name]]:
        return [[names[target] for target in group] for group in self]


def parse_groups(groups: Iterable[Iterable[str | int]], names: Sequence[str]) -> list[list[int]]:
    """Turn lists of target names or positions into lists of positions."""
    by_name = {name: position for position, name in enumerate(names)}

    def locate(target: str | int) -> int:
        if isinstance(target, Integral) and 0 <= int(target) < len(names):
            return int(target)
        # A name of digits alone reaches us from the command line as a number.
        if str(target) in by_name:
            return by_name[str(target)]
        raise unknown_name("target", target, names)

    lists = list(groups) if isinstance(groups, Iterable) else [groups]
    if any(isinstance(group, str) or not isinstance(group, Iterable) for group in lists):
        raise InputError(f"Give groups as lists of targets, such as [[a,b],[c]], not {groups!r}.")
    return [[locate(target) for target in group] for group in lists]


def count_partitions(n_targets: int) -> int:
    """The Bell number, by Bell's triangle."""
    row = [1]
    for _ in range(n_targets):
        following = [row[-1]]
        for value in row:
            following.append(following[-1] + value)
        row = following
    return row[0]


def all_partitions(n_targets: int) -> Iterator[Partition]:
    """Every partition once, in the order of its genes: global first, local last."""
    genes = [0] * n_targets
    while True:
        yield Partition.from_genes(genes)
        position = n_targets - 1
        while position > 0 and genes[position] > max(genes[:position]):
            position -= 1
        if position <= 0:
            return
        genes[position:] = [genes[position] + 1] + [0] * (n_targets - position - 1)


def random_partition(n_targets: int, rng: np.random.Generator) -> Partition:
    """A uniform draw from all partitions: throw the targets into a random number of urns."""
    chances = _urn_chances(n_targets)
    urns = 1 + rng.choice(len(chances), p=chances)
    return Partition.from_genes(rng.integers(urns, size=n_targets).tolist())


@cache
def _urn_chances(n_targets: int) -> Floats:
    """P(k urns) is proportional to k^n / k! (Stam 1983); the tail cut here is below rounding."""
    logs = np.log(np.arange(1, n_targets + 40))
    weights = n_targets * logs - np.cumsum(logs)
    chances = np.exp(weights - weights.max())
    return np.asarray(chances / chances.sum())
