"""Independent linear models, with a penalty for each target."""

from collections.abc import Sequence

import numpy as np
from sklearn import linear_model

from mtp_study.arrays import Floats
from mtp_study.data.table import Table, Targets
from mtp_study.errors import InputError
from mtp_study.learners.base import resolve_seed
from mtp_study.learners.estimator import Classifier, Regressor
from mtp_study.learners.independent import IndependentFitter
from mtp_study.learners.inner import some_rows
from mtp_study.learners.inputs import row_weights
from mtp_study.learners.linear.model import LinearLearner, LinearModel
from mtp_study.learners.linear.path import Path
from mtp_study.learners.linear.readout import Readout
from mtp_study.learners.linear.spectrum import LARGEST_FACTORIZATION
from mtp_study.learners.outputs import best_for_each_target, by_known_rows
from mtp_study.learners.settings import require_number


class Ridge(LinearLearner):
    """Minimises ||Y - Phi Theta||^2 + sum_m alpha_m ||theta_m||^2, with free intercepts.

    Classes are fitted as 0/1 columns, and a logistic curve fitted to the leave-one-out
    predictions makes them probabilities.

    Parameters
    ----------
    alpha : a penalty, one for each target, or None to choose each by leave-one-out.
    feature_map : Phi: "linear", or the kernel "polynomial", "rbf" or "exponential".
    gamma : a kernel's sharpness, in units of the mean squared distance between rows.
    degree : of the polynomial.
    n_landmarks : on more rows than this, a kernel is approximated from so many (Nystroem).
    scale : standardise features and targets. Otherwise the penalty is in their own units.
    reach : with `scale`, how many times its training range a feature may go beyond that range
        before it is clipped; None for no limit.
    """

    def __init__(
        self,
        alpha: float | Sequence[float] | None = None,
        *,
        feature_map: str = "linear",
        gamma: float = 1.0,
        degree: int = 2,
        n_landmarks: int = 2000,
        scale: bool = True,
        reach: float | None = 1.0,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.alpha = alpha
        self.feature_map = feature_map
        self.gamma = gamma
        self.degree = degree
        self.n_landmarks = n_landmarks
        self.scale = scale
        self.reach = reach
        self.random_state = random_state

    def prepare(self, table: Table) -> IndependentFitter:
        targets, weights, seed = table.targets, row_weights(table), resolve_seed(self.random_state)
        penalties = self._given_penalties(targets)
        design, scale = self._design(table, seed), self._output_scale(table)
        Y, readout = scale.standardize(targets.values), Readout.uncalibrated(scale)
        coefficients, intercepts = np.zeros((design.width, Y.shape[1])), np.zeros(Y.shape[1])
        for rows, alike in by_known_rows(table):
            outputs, factorized = targets.outputs(alike), rows
            if (
                self.feature_map == "linear"
                and min(design.width, len(rows)) > LARGEST_FACTORIZATION
            ):
                # The best penalty is a ratio of noise to signal, so a part of the rows can find it.
                factorized = rows[some_rows(len(rows), LARGEST_FACTORIZATION // 2, seed)]
            path = Path(design, table, factorized, Y[:, outputs], seed)
            if self.alpha is None:
                best = best_for_each_target(path.losses(), targets.select(alike.tolist()))
                penalties[outputs] = path.grid[best]
            if len(factorized) == len(rows):
                fitted = path.spectrum.unfold(path.spectrum.solve(penalties[outputs]))
            else:
                solver = linear_model.Ridge(penalties[outputs], solver="sparse_cg", tol=1e-8)
                solver.fit(design.X[rows], Y[np.ix_(rows, outputs)], weights[rows])
                fitted = solver.coef_.reshape(len(outputs), -1).T, solver.intercept_
            coefficients[:, outputs], intercepts[outputs] = fitted
            if scale.n_classes[outputs].any():
                checked = path.checked_rows
                values = targets.values[np.ix_(checked, outputs)]
                readout.calibrate(
                    outputs, path.signals(penalties[outputs]), values, weights[checked]
                )
        model = LinearModel(design.feature_map, coefficients, intercepts, readout, penalties)
        return IndependentFitter(model, targets)

    def targets_interact(self, targets: Targets) -> bool:
        return False

    def _given_penalties(self, targets: Targets) -> Floats:
        """One an output; NaN where they are to be chosen."""
        if self.alpha is None:
            return np.full(targets.values.shape[1], np.nan)
        given = np.atleast_1d(np.array(self.alpha, dtype=object))
        for penalty in given:
            require_number("alpha", penalty)
        if len(given) not in (1, len(targets)):
            raise InputError(
                f"alpha has {len(given)} values, but there are {len(targets)} targets."
            )
        return np.repeat(np.broadcast_to(given, len(targets)), targets.widths).astype(np.float64)


class RidgeRegressor(Regressor, Ridge):
    """Ridge regression with a penalty for each target, in `model_.penalties`. See `Ridge`."""


class RidgeClassifier(Classifier, Ridge):
    """Ridge on labels or classes, with calibrated probabilities. See `Ridge`."""
