"""Mean-regularised ridge where cells are missing, so that there is no closed form."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from mtp_study.arrays import Floats
from mtp_study.data.table import Split

# A stronger penalty, as a multiple of the largest eigenvalue, would only add rounding.
_STRONGEST = 1e9


@dataclass(frozen=True)
class MaskedPool:
    """One pool's least squares over its known cells, solved by conjugate gradients.

    `scores` (rows, 1 + components) start with a column of ones, for the intercepts. `eigenvalues`
    are their weighted squared norms. `weights` (rows, outputs) are 0 at the missing cells of `Y`.
    """

    scores: Floats
    eigenvalues: Floats
    Y: Floats
    weights: Floats
    splits: list[Split]

    def solve(self, alpha: float, mean_alpha: float) -> Floats:
        """Intercepts and coefficients, shape (1 + components, outputs)."""
        return self._solve(self.weights, alpha, mean_alpha, tolerance=1e-11)

    def held_out(self, alpha: float, mean_alpha: float) -> Floats:
        """Out-of-fold predictions less their intercepts; 0 in the rows that no fold tests."""
        signals = np.zeros_like(self.Y)
        for train, test in self.splits:
            weights = np.zeros_like(self.weights)
            weights[train] = self.weights[train]
            solution = self._solve(weights, alpha, mean_alpha, tolerance=1e-4)
            signals[test] = self.scores[test, 1:] @ solution[1:]
        return signals

    def choose(self, alphas: Floats, mean_alphas: Floats) -> tuple[float, float]:
        """The penalties with the least out-of-fold error, searched one at a time."""

        @cache
        def loss(pair: tuple[float, float]) -> float:
            return float((self.weights * (self.Y - self.held_out(*pair)) ** 2).sum())

        alpha, mean_alpha = min(np.broadcast(alphas, mean_alphas), key=loss)
        if self.Y.shape[1] > 1:
            alpha, _ = min(np.broadcast(alphas, mean_alpha), key=loss)
            _, mean_alpha = min(np.broadcast(alpha, mean_alphas), key=loss)
        return float(alpha), float(mean_alpha)

    def _solve(self, weights: Floats, alpha: float, mean_alpha: float, tolerance: float) -> Floats:
        shape = (len(self.eigenvalues), self.Y.shape[1])
        penalized = np.minimum(np.arange(shape[0]), 1)[:, None]
        pull, shrink = (
            penalized * min(penalty, _STRONGEST * self.eigenvalues.max())
            for penalty in (alpha, mean_alpha)
        )
        # The closed form, had every cell the mean weight, is the preconditioner.
        share = weights.mean(axis=1).sum() / self.eigenvalues[0]
        typical = (share or 1) * self.eigenvalues[:, None]

        def by_part(flat: Floats, of_deviations: Floats, of_mean: Floats) -> Floats:
            mean = flat.reshape(shape).mean(axis=1, keepdims=True)
            deviations = flat.reshape(shape) - mean
            # Rounding leaves them a mean of their own, which a huge penalty would magnify.
            deviations -= deviations.mean(axis=1, keepdims=True)
            return np.ravel(of_deviations * deviations + of_mean * mean)

        def curvature(flat: Floats) -> Floats:
            fit = self.scores.T @ (weights * (self.scores @ flat.reshape(shape)))
            return fit.ravel() + by_part(flat, pull, shrink)

        def precondition(flat: Floats) -> Floats:
            return by_part(flat, 1 / (typical + pull), 1 / (typical + shrink))

        right = (self.scores.T @ (weights * self.Y)).ravel()
        system, inverse = (
            LinearOperator((len(right), len(right)), apply, dtype=np.float64)
            for apply in (curvature, precondition)
        )
        solution: Floats = cg(system, right, rtol=tolerance, M=inverse)[0]
        return solution.reshape(shape)
