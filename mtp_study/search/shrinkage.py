"""Empirical Bayes for groups: pull a noisy score towards what similar groups suggest."""

from collections.abc import Sequence

from mtp_study.partition import Partition
from mtp_study.search.state import Search


class Shrunken:
    def __init__(self, search: Search, partitions: Sequence[Partition]) -> None:
        self.partitions = partitions

    def best(self) -> Partition:
        raise NotImplementedError
