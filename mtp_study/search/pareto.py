"""Ranking by two objectives, as in NSGA-II (Deb et al. 2002)."""

from collections.abc import Sequence

import numpy as np

from mtp_study.arrays import Floats, Ints
from mtp_study.search.state import Fitness


def objectives(fitness: Sequence[Fitness], second: str) -> Floats:
    """Shape (individuals, 2), both to be minimised. An unscored individual is the worst by far."""
    points = np.array([(each.loss, getattr(each, second)) for each in fitness])
    return np.asarray(np.nan_to_num(points, posinf=1e300))


def front(points: Floats) -> Ints:
    """The points that no other dominates, from the lowest loss up; of equal points, the first."""
    order = np.lexsort(points.T[::-1])
    second = points[order, 1]
    return order[np.r_[True, second[1:] < np.minimum.accumulate(second)[:-1]]]


def crowded_order(points: Floats) -> Ints:
    """Front after front, and within one the loneliest points first."""
    left, order = np.arange(len(points)), []
    while len(left):
        layer = front(points[left])
        scaled = _scaled(points[left[layer]])
        room = np.full(len(layer), np.inf)
        room[1:-1] = np.abs(scaled[2:] - scaled[:-2]).sum(axis=1)
        order.append(left[layer[np.argsort(-room, kind="stable")]])
        left = np.delete(left, layer)
    return np.concatenate(order)


def knee(points: Floats) -> int:
    """The point of a front that is nearest to having the best of both; ties go to the loss."""
    return int((_scaled(points) ** 2).sum(axis=1).argmin())


def _scaled(points: Floats) -> Floats:
    extent = np.ptp(points, axis=0)
    return np.asarray((points - points.min(axis=0)) / np.where(extent > 0, extent, 1))
