"""From a linear model's scores to the targets' units, and for classes to probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from mtp_study.arrays import Floats, Ints
from mtp_study.compiled import kernel
from mtp_study.learners.outputs import OutputScale, as_probabilities

# A held-out slope near or below zero is noise. Keeping some of it keeps the rows' ranking.
_LEAST_SLOPE = 0.05


@dataclass(frozen=True)
class Readout:
    """`slopes * scores + offsets` is a numeric target's value, or a class's log-odds."""

    slopes: Floats
    offsets: Floats
    n_classes: Ints

    @classmethod
    def uncalibrated(cls, scale: OutputScale) -> Self:
        """For classes, the logistic curve that touches the linear prediction at its mean."""
        slopes, offsets, classes = scale.spreads.copy(), scale.means.copy(), scale.n_classes > 0
        shares = scale.means[classes]
        slopes[classes] /= np.maximum(shares * (1 - shares), np.finfo(np.float64).eps)
        offsets[classes] = logit(shares)
        return cls(slopes, offsets, scale.n_classes)

    def calibrate(self, outputs: Ints, signals: Floats, values: Floats, weights: Floats) -> None:
        """Platt's scaling, in place, of those of these outputs that are classes.

        `signals` are held-out scores and `values` the truth, both (rows, these outputs).
        """
        for column, output in enumerate(outputs):
            known = ~np.isnan(values[:, column]) & (weights > 0)
            if self.n_classes[output] and self.slopes[output] and known.any():
                factor, self.offsets[output] = _platt(
                    self.slopes[output] * signals[known, column],
                    values[known, column],
                    weights[known] / weights[known].mean(),
                    self.offsets[output],
                )
                self.slopes[output] *= factor

    def select(self, outputs: Ints) -> "Readout":
        return Readout(self.slopes[outputs], self.offsets[outputs], self.n_classes[outputs])

    def __call__(self, scores: Floats) -> Floats:
        outputs = self.slopes * scores
        outputs += self.offsets
        if not (classes := self.n_classes > 0).any():
            return outputs
        outputs[:, classes] = expit(outputs[:, classes])
        return as_probabilities(outputs, self.n_classes)


@kernel
def _platt(x: Floats, y: Floats, weights: Floats, prior_offset: float) -> tuple[float, float]:
    """Slope and offset of a logistic curve, by Newton's method with step halving.

    Unit normal priors around slope 1 and `prior_offset` keep it finite on separable classes.
    """
    slope, offset = _LEAST_SLOPE, prior_offset
    slope_step, offset_step, best = 0.0, 0.0, np.inf
    for _ in range(200):
        a, b = slope + slope_step, offset + offset_step
        loss = ((a - 1) ** 2 + (b - prior_offset) ** 2) / 2
        by_a, by_b, by_aa, by_ab, by_bb = a - 1, b - prior_offset, 1.0, 0.0, 1.0
        for i in range(len(x)):
            margin = a * x[i] + b
            tail = np.exp(-abs(margin))
            p = (1.0 if margin > 0 else tail) / (1 + tail)
            loss += weights[i] * (max(margin, 0.0) + np.log1p(tail) - y[i] * margin)
            error, curvature = weights[i] * (p - y[i]), weights[i] * p * (1 - p)
            by_a, by_b = by_a + error * x[i], by_b + error
            by_aa, by_ab = by_aa + curvature * x[i] ** 2, by_ab + curvature * x[i]
            by_bb += curvature
        if loss <= best * (1 + 1e-12):
            slope, offset, best = a, b, loss
            slope_step = (by_ab * by_b - by_bb * by_a) / (by_aa * by_bb - by_ab**2)
            slope_step = max(slope_step, _LEAST_SLOPE - slope)
            offset_step = -(by_b + by_ab * slope_step) / by_bb
        else:
            slope_step, offset_step = slope_step / 2, offset_step / 2
        if abs(slope_step) + abs(offset_step) < 1e-9:
            break
    return slope, offset
