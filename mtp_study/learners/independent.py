"""The fitter of learners whose targets do not interact, and are cheapest fitted all at once."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from mtp_study.arrays import Floats, Ints
from mtp_study.data.table import Features, Targets
from mtp_study.learners.base import Batch, Fitter, Model
from mtp_study.learners.inner import LastRows
from mtp_study.partition import Group


class SeparableModel(Model):
    """A model in which every output has the same size, and can do without the others."""

    @abstractmethod
    def select(self, outputs: Ints) -> "SeparableModel": ...


class IndependentFitter(Fitter):
    """Holds the model of all targets. A group's model is a part of it."""

    def __init__(self, model: SeparableModel, targets: Targets) -> None:
        self._model, self._targets = model, targets
        self._predictions: LastRows[Floats] = LastRows()

    def fit(self, group: Group, n_jobs: int = 1) -> SeparableModel:
        return self._model.select(self._targets.outputs(group))

    def predict_groups(self, groups: Sequence[Group], features: Features) -> Batch:
        outputs = [self._targets.outputs(group) for group in groups]
        predictions = self._predictions.get(features, self._model.predict)
        size = self._model.size // predictions.shape[1]
        return Batch(predictions[:, np.concatenate(outputs)], size * np.array([*map(len, outputs)]))
