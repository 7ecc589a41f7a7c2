"""What the linear learners share: their settings, and the model that they fit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils.extmath import row_norms

from mtp_study.arrays import Floats, Ints
from mtp_study.data.table import Features, Table
from mtp_study.errors import require_choice, require_count
from mtp_study.learners.base import Learner
from mtp_study.learners.independent import SeparableModel
from mtp_study.learners.inner import some_rows
from mtp_study.learners.inputs import Inputs, Scaling
from mtp_study.learners.linear.feature_map import KINDS, Design, FeatureMap
from mtp_study.learners.linear.readout import Readout
from mtp_study.learners.outputs import OutputScale
from mtp_study.learners.settings import require_number


@dataclass(frozen=True)
class LinearModel(SeparableModel):
    """`coefficients` has shape (columns, outputs). `penalties` has a last axis of outputs."""

    feature_map: FeatureMap
    coefficients: Floats
    intercepts: Floats
    readout: Readout
    penalties: Floats

    @property
    def size(self) -> int:
        return self.coefficients.size

    def predict(self, features: Features) -> Floats:
        X = self.feature_map.inputs.transform(features)
        return self.readout(self.feature_map.times(X, self.coefficients) + self.intercepts)

    def select(self, outputs: Ints) -> "LinearModel":
        return LinearModel(
            self.feature_map,
            self.coefficients[:, outputs],
            self.intercepts[outputs],
            self.readout.select(outputs),
            self.penalties[..., outputs],
        )


class LinearLearner(Learner):
    """The settings of the feature map, which `Ridge` describes."""

    takes_weights = True

    feature_map: str
    gamma: float
    degree: int
    n_landmarks: int
    scale: bool
    reach: float | None

    def _design(self, table: Table, seed: int) -> Design:
        require_choice("feature_map", self.feature_map, KINDS)
        require_number("gamma", self.gamma, positive=True)
        require_count("degree", self.degree, 1)
        require_count("n_landmarks", self.n_landmarks, 1)
        if self.reach is not None:
            require_number("reach", self.reach)
        # A distance is at the mercy of its largest term, so distances need the tails bent.
        by_distance = self.feature_map in ("rbf", "exponential")
        scaling: Scaling = "compressed" if by_distance else "linear"
        inputs, X = Inputs.fit_transform(
            table, scaling if self.scale else "centered", reach=self.reach
        )
        if self.feature_map == "linear":
            return Design(FeatureMap(inputs), X)
        landmarks = X
        if len(table) > self.n_landmarks:
            landmarks = X[some_rows(len(table), self.n_landmarks, seed)]
        gamma = self.gamma / (_mean_squared_distance(landmarks) or 1)
        return Design(FeatureMap(inputs, self.feature_map, landmarks, gamma, self.degree), X)

    def _output_scale(self, table: Table) -> OutputScale:
        scale = OutputScale.fit(table)
        return scale if self.scale else replace(scale, spreads=np.sign(scale.spreads))


def _mean_squared_distance(X: Any) -> float:
    center = X.mean(axis=0)
    return max(2 * float(row_norms(X, squared=True).mean() - center @ center), 0)
