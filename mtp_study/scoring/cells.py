"""True and predicted values side by side, and the measures taken on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mtp_study.arrays import Floats, Ints
from mtp_study.compiled import kernel
from mtp_study.data.table import Split, Table, Targets


@dataclass(frozen=True)
class Truth:
    """The scored rows' targets and weights, and the training mean of each output."""

    targets: Targets
    weights: Floats
    prior: Floats

    @classmethod
    def of(cls, table: Table, split: Split) -> "Truth":
        weights = np.ones(len(table)) if table.weights is None else table.weights
        trained = table.targets.values[split.train]
        known = ~np.isnan(trained) * weights[split.train, None]
        prior = ratio((np.nan_to_num(trained) * known).sum(axis=0), known.sum(axis=0))
        return cls(table.targets.take(split.test), weights[split.test], prior)


class Cells:
    """Arrays of shape (outputs, rows) for some targets, which may repeat.

    A cell whose true or predicted value is missing has weight zero. A measure by target is NaN
    where the true values leave it undefined, so that this never depends on the model.
    """

    def __init__(self, truth: Truth, targets: Ints, predicted: Floats) -> None:
        outputs = truth.targets.outputs(targets)
        actual = truth.targets.values.T[outputs]
        known = ~np.isnan(actual + predicted)
        # Row-major, so that a target's sums round alike in any batch.
        self.actual = np.ascontiguousarray(np.where(known, actual, 0.0))
        self.predicted = np.ascontiguousarray(np.where(known, predicted, 0.0))
        self.weights = np.ascontiguousarray(known * truth.weights)
        self.row_weights = truth.weights
        self.prior = truth.prior[outputs]
        self.widths = truth.targets.widths[targets]
        self.starts = np.cumsum(self.widths) - self.widths

    def mae(self) -> Floats:
        return self._mean(np.abs(self.actual - self.predicted))

    def mse(self) -> Floats:
        return self._mean((self.actual - self.predicted) ** 2)

    def rmse(self) -> Floats:
        return np.sqrt(self.mse())

    def rrmse(self) -> Floats:
        """RMSE over that of predicting the training mean (for classes, their frequencies)."""
        return np.sqrt(self._error_relative_to(self.prior))

    def r2(self) -> Floats:
        return 1 - self._error_relative_to(ratio(self._total(self.actual), self._total(1.0)))

    def auroc(self) -> Floats:
        return self._mean_over_classes(self._ranking[0])

    def average_precision(self) -> Floats:
        return self._mean_over_classes(self._ranking[1])

    def f1_macro(self) -> Floats:
        f1 = ratio(2 * self._total(self.actual * self._hard), self._total(self.actual + self._hard))
        return self._mean_over_classes(np.where(self._total(self.actual) > 0, f1, np.nan))

    def hamming_loss(self) -> Floats:
        # A wrong class among several differs from the truth in two outputs.
        return self._mean(np.abs(self.actual - self._hard)) * np.where(self.widths > 1, 0.5, 1)

    def f1_micro(self) -> float:
        hits, marks = self._total(self.actual * self._hard), self._total(self.actual + self._hard)
        return float(2 * hits.sum() / marks.sum()) if marks.any() else 1.0

    def f1_samples(self) -> float:
        """F1 of each row's labels, where no label and none predicted counts as 1."""
        hits, marks = (self.actual * self._hard).sum(axis=0), (self.actual + self._hard).sum(axis=0)
        return self._mean_over_rows(np.nan_to_num(ratio(2 * hits, marks), nan=1.0))

    def subset_accuracy(self) -> float:
        return self._mean_over_rows(1.0 * (self.actual == self._hard).all(axis=0))

    def _total(self, values: Floats | float) -> Floats:
        return np.asarray((values * self.weights).sum(axis=1))

    def _by_target(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts)

    def _mean(self, values: Floats) -> Floats:
        return ratio(self._by_target(self._total(values)), self._total(1.0)[self.starts])

    def _mean_over_classes(self, values: Floats) -> Floats:
        defined = 1.0 - np.isnan(values)
        return ratio(self._by_target(np.nan_to_num(values)), self._by_target(defined))

    def _mean_over_rows(self, values: Floats) -> float:
        weights = self.row_weights * self.weights.any(axis=0)
        return float(ratio((values * weights).sum(), weights.sum()))

    def _error_relative_to(self, centre: Floats) -> Floats:
        scored = self.weights > 0
        highest = self.actual.max(axis=1, where=scored, initial=-np.inf)
        varies = highest > self.actual.min(axis=1, where=scored, initial=np.inf)
        spread = self._mean((self.actual - centre[:, None]) ** 2)
        return ratio(self.mse(), spread * (self._by_target(1.0 * varies) > 0))

    @cached_property
    def _hard(self) -> Floats:
        """The likeliest class of each target, as outputs of 0 and 1; the first on a tie."""
        hard = 1.0 * (self.predicted > 0.5)
        several = self.widths > 1
        for start, width in zip(self.starts[several], self.widths[several], strict=True):
            block = slice(start, start + width)
            hard[block] = self.predicted[block].argmax(axis=0) == np.arange(width)[:, None]
        return np.asarray(hard * (self.weights > 0))

    @cached_property
    def _ranking(self) -> Floats:
        areas = np.full((2, len(self.actual)), np.nan)
        order = np.argsort(-self.predicted, axis=1)
        _fill_areas(self.actual, self.predicted, self.weights, order, areas)
        return areas


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """NaN where the denominator is not positive."""
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.nan))


@kernel
def _fill_areas(
    actual: Floats, predicted: Floats, weights: Floats, order: Ints, areas: Floats
) -> None:
    """AUROC and average precision of each output; `order` ranks its rows from highest down."""
    n_outputs, n_rows = actual.shape
    for output in range(n_outputs):
        positives = negatives = tied_positives = tied_negatives = roc = precision = 0.0
        for rank in range(n_rows):
            row = order[output, rank]
            tied_positives += weights[output, row] * actual[output, row]
            tied_negatives += weights[output, row] * (1 - actual[output, row])
            following = order[output, min(rank + 1, n_rows - 1)]
            if rank + 1 < n_rows and predicted[output, following] == predicted[output, row]:
                continue
            roc += tied_negatives * (positives + tied_positives / 2)
            positives += tied_positives
            negatives += tied_negatives
            if tied_positives > 0:
                precision += tied_positives * positives / (positives + negatives)
            tied_positives = tied_negatives = 0.0
        if positives > 0 and negatives > 0:
            areas[0, output] = roc / (positives * negatives)
        if positives > 0:
            areas[1, output] = precision / positives
