"""Mean-regularised ridge for many groups at once, from the ridge of each output alone.

Ridge is linear in its targets. Write R(a) y for its solution at penalty a. Then an output's model
is R(alpha) y + mean(R(mean_alpha) y - R(alpha) y), the mean being over the outputs in its pool.
The same holds for anything linear in the solution: predictions, and held-out errors.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from mtp_study.arrays import Floats, Ints


class ByPenalty:
    """`compute(penalty)`, shape (values, outputs), kept for each penalty once it is asked for."""

    def __init__(self, penalties: Floats, compute: Callable[[float], Floats]) -> None:
        self._penalties, self._compute = penalties, compute
        first = compute(penalties[0]).T
        # The system gives memory only to the parts that are filled in.
        self._stack = np.empty((len(penalties), *first.shape))
        self._stack[0], self._filled = first, {0}

    def at(self, choices: Iterable[int]) -> Floats:
        """Shape (penalties, outputs, values), filled in at least for these penalties."""
        for choice in set(choices) - self._filled:
            self._stack[choice] = self._compute(self._penalties[choice]).T
            self._filled.add(choice)
        return self._stack


@dataclass(frozen=True)
class Pools:
    """Sets of outputs that share a mean: `outputs[i]` is in the pool `owners[i]`.

    `averager`, shape (pools, len(outputs)), takes each pool's mean.
    """

    outputs: Ints
    owners: Ints
    sizes: Ints
    averager: sparse.csr_array

    @classmethod
    def from_keys(cls, outputs: Ints, keys: Ints) -> Self:
        _, owners, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        order, starts = np.argsort(owners, kind="stable"), np.concatenate([[0], np.cumsum(sizes)])
        return cls(
            outputs, owners, sizes, sparse.csr_array((1 / sizes[owners[order]], order, starts))
        )

    def choose(self, products: Floats) -> tuple[Ints, Ints]:
        """For each output, the best candidate for its pool's deviations and for its pool's mean.

        `products[i, a, j]` is the product of the held-out errors of outputs i and j at candidate a.
        A pool's squared error splits into that of its mean and that of the deviations from it, so
        the two penalties are chosen apart.
        """
        averager, n_outputs = self.averager, len(products)
        with_mean = self._means(products.reshape(n_outputs, -1), self.outputs)
        with_mean = with_mean.reshape(-1, *products.shape[1:])
        of_means = averager @ with_mean[self.owners, :, self.outputs]
        of_deviations = averager @ products[self.outputs, :, self.outputs] - of_means
        return of_deviations.argmin(axis=1)[self.owners], of_means.argmin(axis=1)[self.owners]

    def combine(self, alone: ByPenalty, choices: tuple[Ints, Ints]) -> Floats:
        """The pooled models' values, shape (values, outputs), from those of each output alone."""
        stack = alone.at(np.concatenate(choices).tolist())
        rows = stack.reshape(stack.shape[0] * stack.shape[1], stack.shape[2])
        own, shared = (choice * stack.shape[1] + self.outputs for choice in choices)
        combined: Floats = rows[own]
        combined += (self._means(rows, shared) - self._means(rows, own))[self.owners]
        return combined.T

    def _means(self, matrix: Floats, rows: Ints) -> Floats:
        """`averager @ matrix[rows]`, without gathering the rows."""
        averager, shape = self.averager, (len(self.sizes), len(matrix))
        gatherer = sparse.csr_array((averager.data, rows[averager.indices], averager.indptr), shape)
        return np.asarray(gatherer @ matrix)
