"""The best partitions from the costs of all groups, by dynamic programming over bit masks."""

import heapq
from collections.abc import Iterator
from functools import lru_cache
from itertools import count

import numpy as np

from mtp_study.arrays import Floats, Ints
from mtp_study.compiled import kernel
from mtp_study.partition import Group, Partition

_TIE = 1e-11


def group_of(mask: int) -> Group:
    return tuple(target for target in range(mask.bit_length()) if mask >> target & 1)


class SubsetProgramme:
    """`costs[mask]` is a group's share of the loss, and infinite for a group that is not allowed.

    Ties go to the smaller sum of `sizes`, then to fewer groups.
    """

    def __init__(self, costs: Floats, sizes: Floats, max_groups: int) -> None:
        self._costs, self._everything = costs, len(costs) - 1
        # Row m of a layer: the cost, size, number of groups and first group of m's best partition.
        layer = np.zeros((len(costs), 4))
        layer[1:, 0] = np.inf
        if max_groups >= self._everything.bit_length():
            _extend(costs, sizes, layer, layer)
            self._layers = [layer] * (max_groups + 1)
        else:
            self._layers = [layer]
            for _ in range(max_groups):
                self._layers.append(self._layers[0].copy())
                _extend(costs, sizes, self._layers[-2], self._layers[-1])

    def best(self) -> Partition:
        masks, left = list[int](), self._everything
        while left:
            masks.append(int(self._layers[-1 - len(masks)][left, 3]))
            left ^= masks[-1]
        return Partition.from_groups(map(group_of, masks))

    def ranked(self, most: int) -> Iterator[Partition]:
        """The cheapest partitions in order. Each differs from an earlier one from some group on."""

        @lru_cache(maxsize=4096)
        def options(left: int, depth: int) -> list[tuple[float, int]]:
            """The first groups for the targets `left`, each with its best completion's cost."""
            masks = _submasks_with_lowest_bit(left)
            totals = self._costs[masks] + self._layers[-2 - depth][left ^ masks, 0]
            order = np.argsort(totals, kind="stable")[: min(most, np.isfinite(totals).sum())]
            return list(zip(totals[order].tolist(), masks[order].tolist(), strict=True))

        arrival = count()
        heap: list[tuple[float, int, float, Group, int]] = [(0.0, next(arrival), 0.0, (), 0)]
        for _ in range(most):
            if not heap:
                return
            _, _, spent, masks, rank = heapq.heappop(heap)
            while left := self._everything - sum(masks):
                choices = options(left, len(masks))
                if rank + 1 < len(choices):
                    total = spent + choices[rank + 1][0]
                    heapq.heappush(heap, (total, next(arrival), spent, masks, rank + 1))
                mask = choices[rank][1]
                spent, masks, rank = spent + self._costs[mask], (*masks, mask), 0
            yield Partition.from_groups(map(group_of, masks))


def _submasks_with_lowest_bit(mask: int) -> Ints:
    lowest, *others = group_of(mask)
    masks = np.array([1 << lowest])
    for target in others:
        masks = np.concatenate([masks, masks | 1 << target])
    return masks


@kernel
def _extend(costs: Floats, sizes: Floats, fewer: Floats, best: Floats) -> None:
    """Fill `best` with one group more than `fewer` allows; without limit if they are one array."""
    fewer_costs = fewer[:, 0].copy()
    unlimited = fewer.ctypes.data == best.ctypes.data
    for mask in range(1, len(costs)):
        lowest = mask & -mask
        others = companions = mask ^ lowest
        cost = size = n_groups = np.inf
        margin, first = 0.0, mask
        while True:
            group, rest = companions | lowest, others ^ companions
            total = costs[group] + fewer_costs[rest]
            if total <= cost + margin and total < np.inf:
                own_size, own_count = sizes[group] + fewer[rest, 1], 1 + fewer[rest, 2]
                simpler = own_size < size - 1e-9 or (
                    own_size < size + 1e-9 and own_count < n_groups
                )
                if total < cost - margin or simpler:
                    cost, size, n_groups, first = total, own_size, own_count, group
                    margin = _TIE * abs(cost)
            if companions == 0:
                break
            companions = (companions - 1) & others
        best[mask, 0], best[mask, 1], best[mask, 2], best[mask, 3] = cost, size, n_groups, first
        if unlimited:
            fewer_costs[mask] = cost
