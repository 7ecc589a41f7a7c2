"""Targets on a common scale for fitting, and raw scores back as values and probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit, softmax

from mtp_study.arrays import Bools, Floats, Ints
from mtp_study.data.table import Table, Targets
from mtp_study.learners.inputs import row_weights


@dataclass(frozen=True)
class OutputScale:
    """Each output's mean and standard deviation over its known cells, and its target's classes.

    An output that does not vary in training has spread 0, and is always predicted as its mean.
    """

    means: Floats
    spreads: Floats
    n_classes: Ints

    @classmethod
    def fit(cls, table: Table) -> Self:
        n_classes = np.repeat(table.targets.n_classes, table.targets.widths)
        # An output a row, so that its sums round alike whichever outputs stand beside it.
        values, weights = table.targets.values.T.copy(), cell_weights(table).T.copy()
        totals = weights.sum(axis=1)
        shares = weights / np.where(totals > 0, totals, 1)[:, None]
        # Measured from a known cell, a constant has exactly no spread and an offset costs nothing.
        origins = values[np.arange(len(values)), weights.argmax(axis=1)]
        shifted = np.where(weights > 0, values - origins[:, None], 0)
        means = (shares * shifted).sum(axis=1)
        spreads = np.sqrt((shares * (shifted - means[:, None]) ** 2).sum(axis=1))
        uninformed = (n_classes > 0) / np.maximum(n_classes, 1)
        return cls(np.where(totals > 0, origins + means, uninformed), spreads, n_classes)

    def select(self, outputs: Ints) -> "OutputScale":
        return OutputScale(self.means[outputs], self.spreads[outputs], self.n_classes[outputs])

    def standardize(self, values: Floats) -> Floats:
        return (values - self.means) / np.where(self.spreads > 0, self.spreads, 1)

    def restore(self, scores: Floats) -> Floats:
        """Standardised predictions as values, and for classes as probabilities."""
        return as_probabilities(self.means + self.spreads * scores, self.n_classes)

    def link(self, margins: Floats) -> Floats:
        """Margins as outputs: standard deviations from the mean, or log-odds added to the prior."""
        outputs = self.means + self.spreads * margins
        labels = self.n_classes == 2
        outputs[:, labels] = expit(logit(self.means[labels]) + margins[:, labels])
        for block in class_blocks(self.n_classes):
            with np.errstate(divide="ignore"):
                outputs[:, block] = softmax(np.log(self.means[block]) + margins[:, block], axis=1)
        return outputs

    def gradient(self, margins: Floats, values: Floats) -> Floats:
        """Of half the squared error, or of cross-entropy, by the margins; 0 at missing cells."""
        slopes = margins - self.standardize(values)
        if self.n_classes.any():
            slopes = np.where(self.n_classes > 0, self.link(margins) - values, slopes)
        return np.nan_to_num(slopes, copy=False)

    def curvature(self, margins: Floats) -> Floats:
        """The derivative of each cell's `gradient` by its own margin."""
        outputs = self.link(margins)
        return np.where(self.n_classes > 0, outputs * (1 - outputs), 1)

    def loss(self, margins: Floats, values: Floats) -> Floats:
        """Each cell's half squared error, or share of the cross-entropy; 0 at missing cells."""
        losses, classes = (margins - self.standardize(values)) ** 2 / 2, self.n_classes > 0
        chances, truth = self.link(margins)[:, classes].clip(1e-12, 1 - 1e-12), values[:, classes]
        negative = (self.n_classes[classes] == 2) * (1 - truth)
        losses[:, classes] = -truth * np.log(chances) - negative * np.log1p(-chances)
        return np.nan_to_num(losses, copy=False)


def cell_weights(table: Table) -> Floats:
    """The weight of each cell of the outputs: its row's, or 0 if it is missing."""
    return row_weights(table)[:, None] * ~np.isnan(table.targets.values)


def class_blocks(n_classes: Ints) -> list[slice]:
    """The outputs of each target that has more than two classes, given `n_classes` an output."""
    blocks, wide, position = [], np.flatnonzero(n_classes > 2), 0
    while position < len(wide):
        start = wide[position]
        blocks.append(slice(start, start + n_classes[start]))
        position += n_classes[start]
    return blocks


def as_probabilities(outputs: Floats, n_classes: Ints) -> Floats:
    """Clip the outputs of classes to [0, 1], in place, and make each target's sum to one."""
    if (classes := n_classes > 0).any():
        outputs[:, classes] = outputs[:, classes].clip(0, 1)
    for block in class_blocks(n_classes):
        shares = outputs[:, block]
        shares[~shares.any(axis=1)] = 1
        shares /= shares.sum(axis=1, keepdims=True)
    return outputs


def hardened(outputs: Floats, n_classes: Ints) -> Floats:
    """A copy in which each target's likeliest class has probability one."""
    hard = np.where(n_classes == 2, outputs > 0.5, outputs)
    for block in class_blocks(n_classes):
        hard[:, block] = np.eye(n_classes[block.start])[outputs[:, block].argmax(axis=1)]
    return hard


def by_known_rows(table: Table) -> list[tuple[Ints, Ints]]:
    """Rows and targets: each set of targets that are known on the same rows of some weight."""
    known: Bools = cell_weights(table)[:, table.targets.offsets[:-1]] > 0
    alike: dict[bytes, list[int]] = {}
    for target, column in enumerate(known.T):
        alike.setdefault(column.tobytes(), []).append(target)
    sets = [(np.flatnonzero(known[:, targets[0]]), np.array(targets)) for targets in alike.values()]
    return [(rows, targets) for rows, targets in sets if len(rows)]


def best_for_each_target(losses: Floats, targets: Targets) -> Ints:
    """For each output, the row of `losses` (candidates, outputs) that is least for its target."""
    totals = np.add.reduceat(losses, targets.offsets[:-1], axis=1)
    return np.repeat(totals.argmin(axis=0), targets.widths)
