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
    """Rows on which a spectrum is tested. `own_weights` are those that they have inside it."""

    rows: Ints
    spectrum: Spectrum
    scores: Floats
    own_weights: Floats | None = None
    total_weight: float = 0.0

    def residuals(self, Y: Floats, penalty: float | Floats) -> Floats:
        spectrum = self.spectrum
        residuals: Floats = Y[self.rows] - spectrum.means - self.scores @ spectrum.solve(penalty)
        if self.own_weights is None:
            return residuals
        leverages = self._squares @ (1 / (spectrum.eigenvalues[:, None] + penalty))
        leverages = self.own_weights[:, None] * (leverages + 1 / self.total_weight)
        return np.asarray(residuals / np.maximum(1 - leverages, 1e-12))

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
        return np.vstack([check.residuals(self._Y, penalty) for check in self._checks])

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
                tested = self._sample(rows[test], _MOST_CHECKED_ROWS // _FOLDS)
                spectrum = self._factorize(rows[train])
                checks.append(
                    _Check(tested, spectrum, spectrum.scores(self._design.columns(tested)))
                )
        if checks:
            return checks
        tested = self._sample(rows, _MOST_CHECKED_ROWS)
        scores = self.spectrum.scores(self._design.columns(tested))
        total = self._weights[rows].sum()
        return [_Check(tested, self.spectrum, scores, self._weights[tested], total)]

    def _factorize(self, rows: Ints) -> Spectrum:
        return Spectrum.fit(self._design, rows, self._weights[rows], self._Y[rows])

    def _sample(self, rows: Ints, most: int) -> Ints:
        return rows[some_rows(len(rows), most, self._seed)]
