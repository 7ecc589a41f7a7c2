"""Decision thresholds for labels, tuned on inner folds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mtp_study.arrays import Floats
from mtp_study.data.table import Features, Table, Targets
from mtp_study.errors import require_choice
from mtp_study.learners.base import Fitter, Learner, Model, resolve_seed
from mtp_study.learners.estimator import Classifier
from mtp_study.learners.inner import inner_splits
from mtp_study.learners.nested import CrossFitter, inner_learner, ready_learner
from mtp_study.learners.outputs import cell_weights
from mtp_study.partition import Group

# Each from the weight of the true and false positives, and of all positive and negative rows.
_METRICS: dict[str, Callable[[Floats, Floats, float, float], Floats]] = {
    "f1": lambda tp, fp, positive, negative: 2 * tp / (tp + fp + positive),
    "balanced_accuracy": lambda tp, fp, positive, negative: tp / positive - fp / negative,
    "accuracy": lambda tp, fp, positive, negative: tp - fp,
}


class Thresholded(Learner):
    """Shifts each label's log-odds so that its best threshold falls at one half.

    The order of the rows, and so AUROC, stays as it was; the probabilities are no longer
    calibrated. Targets other than labels pass through.

    Parameters
    ----------
    estimator : any learner or scikit-learn estimator; None is the default forest.
    metric : what a threshold maximises out of fold: "f1", "balanced_accuracy" or "accuracy".
    n_folds : the inner folds.
    """

    takes_weights = True

    def __init__(
        self,
        estimator: Any = None,
        *,
        metric: str = "f1",
        n_folds: int = 5,
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.metric = metric
        self.n_folds = n_folds
        self.n_jobs = n_jobs
        self.random_state = random_state

    def prepare(self, table: Table) -> "ThresholdedFitter":
        require_choice("metric", self.metric, _METRICS)
        seed = resolve_seed(self.random_state)
        learner = ready_learner(self.estimator, table, seed)
        on_folds = CrossFitter(learner, table, inner_splits(table, self.n_folds, seed))
        return ThresholdedFitter(learner.prepare(table), on_folds, table, self.metric)

    def targets_interact(self, targets: Targets) -> bool:
        return inner_learner(self.estimator).targets_interact(targets)


@dataclass(frozen=True)
class ThresholdedModel(Model):
    """`thresholds` has one value an output; one half changes nothing."""

    model: Model
    thresholds: Floats

    @property
    def size(self) -> int:
        return self.model.size

    def predict(self, features: Features) -> Floats:
        outputs, moved = self.model.predict(features), self.thresholds != 0.5
        chances, thresholds = outputs[:, moved], self.thresholds[moved]
        positive = chances * (1 - thresholds)
        outputs[:, moved] = positive / (positive + (1 - chances) * thresholds)
        return outputs


@dataclass(frozen=True)
class ThresholdedFitter(Fitter):
    on_all: Fitter
    on_folds: CrossFitter
    table: Table
    metric: str

    def fit(self, group: Group, n_jobs: int = 1) -> ThresholdedModel:
        table = self.table.select(group)
        targets, thresholds = table.targets, np.full(table.targets.values.shape[1], 0.5)
        labels = targets.offsets[:-1][targets.n_classes == 2]
        if len(labels):
            chances = self.on_folds.predict([group], n_jobs)
            weights = cell_weights(table) * ~np.isnan(chances)
            for label in labels:
                rows = weights[:, label] > 0
                columns = (values[rows, label] for values in (chances, targets.values, weights))
                thresholds[label] = best_threshold(self.metric, *columns)
        return ThresholdedModel(self.on_all.fit(group, n_jobs), thresholds)


def best_threshold(metric: str, chances: Floats, truth: Floats, weights: Floats) -> float:
    """The best of one half and the midpoints between chances; on a tie, the nearest to one half."""
    positive, negative = float(weights @ truth), float(weights @ (1 - truth))
    if not (positive and negative):
        return 0.5
    order = np.argsort(chances)
    levels = np.unique(np.append(chances, [0, 1]))
    candidates = np.append((levels[1:] + levels[:-1]) / 2, 0.5)
    # At 0 or 1 the shift would be infinite.
    candidates = candidates[(candidates > 0) & (candidates < 1)]
    candidates = candidates[np.argsort(np.abs(candidates - 0.5), kind="stable")]
    n_below = np.searchsorted(chances[order], candidates, side="right")
    tp, fp = (
        total - np.append(0, np.cumsum((weights * side)[order]))[n_below]
        for total, side in ((positive, truth), (negative, 1 - truth))
    )
    return float(candidates[_METRICS[metric](tp, fp, positive, negative).argmax()])


class ThresholdedClassifier(Classifier, Thresholded):
    """Any classifier, with its thresholds tuned: see `model_.thresholds` and `Thresholded`."""
