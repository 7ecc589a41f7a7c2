"""Must-link, cannot-link and a maximum number of groups."""

from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from mtp_study.arrays import Bools, Ints
from mtp_study.errors import InputError, require_count
from mtp_study.partition import Partition, parse_groups

Links = Iterable[Iterable[str | int]]

_MOST_COLOURING_STEPS = 100_000


class Constraints:
    """Targets in one list of `must_link` share a group; no two in one of `cannot_link` do."""

    def __init__(
        self,
        names: Sequence[str],
        must_link: Links = (),
        cannot_link: Links = (),
        max_groups: int | None = None,
    ) -> None:
        if max_groups is not None:
            require_count("max_groups", max_groups, 1)
        self.max_groups = min(max_groups or len(names), len(names))
        linked = DisjointSet(range(len(names)))
        for targets in parse_groups(must_link, names):
            for target in targets:
                linked.merge(targets[0], target)
        self.blocks = Partition.from_groups(linked.subsets())
        block_of = self.blocks.genes
        self._rivals: list[set[int]] = [set() for _ in self.blocks]
        for targets in parse_groups(cannot_link, names):
            for a, b in combinations(targets, 2):
                if block_of[a] == block_of[b]:
                    raise InputError(f"{names[a]!r} and {names[b]!r} both must and cannot link.")
                self._rivals[block_of[a]].add(block_of[b])
                self._rivals[block_of[b]].add(block_of[a])
        self.free = len(self.blocks) == self.max_groups == len(names) and not any(self._rivals)
        self._feasible = self._colour()

    def allows(self, partition: Partition) -> bool:
        return self.repair(partition) == partition

    def repair(self, partition: Partition) -> Partition:
        """An allowed partition near this one; itself if it is allowed."""
        if self.free:
            return partition
        genes = partition.genes
        labels: list[int] = []
        for block, rivals in zip(self.blocks, self._rivals, strict=True):
            used = dict.fromkeys(labels)
            barred = {labels[rival] for rival in rivals if rival < len(labels)}
            wishes = [genes[block[0]], *used, len(genes) + len(labels)]
            room = len(used) < self.max_groups
            label = next((w for w in wishes if w not in barred and (room or w in used)), None)
            if label is None:
                return self._feasible
            labels.append(label)
        return self._spread(labels)

    def allowed_masks(self, masks: Ints) -> Bools:
        """Which groups, given as bit masks, keep the links."""
        bits = [sum(1 << target for target in block) for block in self.blocks]
        allowed = np.ones(len(masks), dtype=bool)
        for own, rivals in zip(bits, self._rivals, strict=True):
            barred = sum(bits[rival] for rival in rivals)
            allowed &= (masks & own == 0) | (masks & (own | barred) == own)
        return allowed

    def _spread(self, labels: Sequence[int]) -> Partition:
        return Partition.from_genes(labels[block] for block in self.blocks.genes)

    def _colour(self) -> Partition:
        """Any allowed partition, by backtracking over the blocks that have rivals."""
        order = sorted(range(len(self.blocks)), key=lambda block: -len(self._rivals[block]))
        labels, depth = [-1] * len(order), 0
        for _ in range(_MOST_COLOURING_STEPS):
            if depth == len(order) or not self._rivals[order[depth]]:
                return self._spread([max(label, 0) for label in labels])
            block = order[depth]
            barred = {labels[rival] for rival in self._rivals[block]}
            tried, labels[block] = labels[block], -1
            untried = range(tried + 1, min(max(labels) + 2, self.max_groups))
            labels[block] = next((label for label in untried if label not in barred), -1)
            depth += 1 if labels[block] >= 0 else -1
            if depth < 0:
                break
        raise InputError(
            f"Found no way to keep cannot_link within max_groups={self.max_groups}. Raise it."
        )
