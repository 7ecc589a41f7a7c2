"""One factorisation of the training rows, from which ridge follows for any target and penalty."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse

from mtp_study.arrays import Floats, Ints
from mtp_study.learners.inputs import dense
from mtp_study.learners.linear.feature_map import Design, blocks

LARGEST_FACTORIZATION = 5000
"""Rows or columns, whichever are fewer. The time grows with the cube."""


@dataclass(frozen=True)
class Spectrum:
    """The principal components of a design's weighted, centred rows.

    Their scores are orthogonal, so on them ridge is a division: `solve`. `projections` are the
    scores' weighted products with the targets, and `means` the targets' weighted means. Scores are
    `columns @ basis - offsets`; for wide linear designs the columns first meet the rows `support`.
    """

    eigenvalues: Floats
    projections: Floats
    means: Floats
    basis: Floats
    offsets: Floats
    support: Any = None

    @classmethod
    def fit(cls, design: Design, rows: Ints, weights: Floats, Y: Floats) -> Self:
        """`weights` (positive) and `Y` belong to `rows` of the design."""
        means = weights @ Y / weights.sum()
        is_wide = design.feature_map.kind == "linear" and design.width > len(rows)
        factorize = cls._by_rows if design.is_exact_kernel or is_wide else cls._by_columns
        return factorize(design, rows, weights, weights[:, None] * (Y - means), means)

    @classmethod
    def _by_columns(
        cls, design: Design, rows: Ints, weights: Floats, weighted: Floats, means: Floats
    ) -> Self:
        gram = np.zeros((design.width, design.width))
        sums, products = np.zeros(design.width), np.zeros((design.width, len(means)))
        for block in blocks(len(rows)):
            columns, roots = design.columns(rows[block]), np.sqrt(weights[block])[:, None]
            sums += weights[block] @ columns
            products += columns.T @ weighted[block]
            scaled = (
                sparse.csr_array(columns * roots) if sparse.issparse(columns) else columns * roots
            )
            gram += dense(scaled.T @ scaled)
        center, magnitude = sums / weights.sum(), gram.diagonal().max()
        gram -= np.outer(sums, center)
        if design.feature_map.kind == "linear":
            eigenvalues, basis = _components(gram, magnitude)
        else:
            eigenvalues, basis = _components(design.whitener.T @ gram @ design.whitener, magnitude)
            basis = design.whitener @ basis
        return cls(eigenvalues, basis.T @ products, means, basis, center @ basis)

    @classmethod
    def _by_rows(
        cls, design: Design, rows: Ints, weights: Floats, weighted: Floats, means: Floats
    ) -> Self:
        columns, roots = design.columns(rows), np.sqrt(weights)
        kernel = columns[:, rows] if design.is_exact_kernel else dense(columns @ columns.T)
        center = weights @ kernel / weights.sum()
        magnitude = (weights * kernel.diagonal()).max()
        kernel -= center + (center - center @ weights / weights.sum())[:, None]
        eigenvalues, vectors = _components(roots[:, None] * kernel * roots, magnitude)
        projections = np.sqrt(eigenvalues)[:, None] * (vectors.T @ (weighted / roots[:, None]))
        duals = roots[:, None] * vectors / np.sqrt(eigenvalues)
        # Each column sums to zero but for rounding, which the kernel's mean would magnify.
        duals -= np.outer(weights / weights.sum(), duals.sum(axis=0))
        if not design.is_exact_kernel:
            return cls(eigenvalues, projections, means, duals, center @ duals, columns)
        basis = np.zeros((design.width, len(eigenvalues)))
        basis[rows] = duals
        return cls(eigenvalues, projections, means, basis, center @ duals)

    def scores(self, columns: Any) -> Floats:
        if self.support is not None:
            columns = dense(columns @ self.support.T)
        return np.asarray(columns @ self.basis - self.offsets)

    def solve(self, penalties: float | Floats) -> Floats:
        """Coefficients of the scores, (components, outputs), at one penalty or one an output."""
        return np.asarray(self.projections / (self.eigenvalues[:, None] + penalties))

    def unfold(self, solution: Floats) -> tuple[Floats, Floats]:
        """Coefficients of the scores as coefficients of the columns, and intercepts."""
        coefficients = self.basis @ solution
        if self.support is not None:
            coefficients = self.support.T @ coefficients
        return coefficients, -self.offsets @ solution


def _components(matrix: Floats, magnitude: float) -> tuple[Floats, Floats]:
    """Eigenvalues and vectors, less those lost in the rounding of entries of this magnitude."""
    values, vectors = linalg.eigh(matrix, driver="evd", overwrite_a=True, check_finite=False)
    kept = values > 4 * len(values) * np.finfo(np.float64).eps * max(magnitude, values[-1])
    return values[kept], vectors[:, kept]
