"""Ridge's errors on rows that it was not fitted to, at any penalty, without fitting again."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mtp_study.arrays import Floats, Ints
from mtp_study.data.table import Table
from mtp_study.learners.inner import inner_splits, rows_are_independent, some_rows
from mtp_study.learners.inputs import row_weights
from mtp_study.learners.linear.feature_map import Design
from mtp_study.learners.linear.spectrum import Spectrum

# Candidate penalties as multiples of the largest eigenvalue, three a decade. Strongest first, so
# that a tie goes to the plainer model.
_GRID = np.logspace(1, -8, 28)
_MOST_CHECKED_ROWS = 10_000
_FOLDS = 3


@dataclass(frozen=True)
class _Check:
    """Rows on which a spectrum is tested, with their outputs less its means.

    `own_weights` are the weights that the rows have inside it, if they are part of it.
    """

    rows: Ints
    spectrum: Spectrum
    scores: Floats
    centered: Floats
    own_weights: Floats | None
    total_weight: float

    def residuals(self, penalty: float | Floats) -> Floats:
        residuals = self.scores @ self.spectrum.solve(penalty)
        np.subtract(self.centered, residuals, out=residuals)
        if self.own_weights is not None:
            leverages = self._squares @ (1 / (self.spectrum.eigenvalues[:, None] + penalty))
            leverages = self.own_weights[:, None] * (leverages + 1 / self.total_weight)
            residuals *= 1 / np.maximum(1 - leverages, 1e-12)
        return residuals

    @cached_property
    def _squares(self) -> Floats:
        return self.scores**2


class Path:
    """Ridge of the outputs `Y` (a row for each of the table's) on `rows` of a design.

    Rows are left out one at a time, exactly. Where they have subjects or times that would flatter
    small penalties, so inner folds are left out instead.
    """

    def __init__(self, design: Design, table: Table, rows: Ints, Y: Floats, seed: int) -> None:
        self._design, self._table, self._rows, self._Y, self._seed = design, table, rows, Y, seed
        self._weights = row_weights(table)
        self.spectrum = self._factorize(rows)
        self.grid: Floats = _GRID * (self.spectrum.eigenvalues.max(initial=0) or 1)

    @cached_property
    def checked_rows(self) -> Ints:
        return np.concatenate([check.rows for check in self._checks])

    def residuals(self, penalty: float | Floats) -> Floats:
        """Held-out errors, shape (checked rows, outputs), at one penalty or one an output."""
        parts = [check.residuals(penalty) for check in self._checks]
        return parts[0] if len(parts) == 1 else np.vstack(parts)

    def signals(self, penalty: float | Floats) -> Floats:
        """Held-out predictions less the held-out mean, which leans away from the row's value."""
        return self.residuals(np.inf) - self.residuals(penalty)

    def losses(self) -> Floats:
        """Weighted squared held-out errors, shape (grid, outputs)."""
        weights = self._weights[self.checked_rows]
        return np.array([weights @ self.residuals(penalty) ** 2 for penalty in self.grid])

    @cached_property
    def _checks(self) -> list[_Check]:
        rows, checks = self._rows, []
        if not rows_are_independent(self._table):
            for train, test in inner_splits(self._table.take(rows), _FOLDS, self._seed):
                spectrum = self._factorize(rows[train])
                checks.append(self._check(spectrum, rows[test], _MOST_CHECKED_ROWS // _FOLDS))
        return checks or [self._check(self.spectrum, rows, _MOST_CHECKED_ROWS)]

    def _check(self, spectrum: Spectrum, rows: Ints, most: int) -> _Check:
        rows = rows[some_rows(len(rows), most, self._seed)]
        scores, centered = (
            spectrum.scores(self._design.columns(rows)),
            self._Y[rows] - spectrum.means,
        )
        own_weights = self._weights[rows] if spectrum is self.spectrum else None
        return _Check(
            rows, spectrum, scores, centered, own_weights, self._weights[self._rows].sum()
        )

    def _factorize(self, rows: Ints) -> Spectrum:
        return Spectrum.fit(self._design, rows, self._weights[rows], self._Y[rows])
