"""Weights for a blend of out-of-fold predictions."""

import math
from collections.abc import Sequence

import numpy as np

from mtp_study.arrays import Floats
from mtp_study.partition import Group, Partition
from mtp_study.scoring.metrics import mean_of_defined, standard_error
from mtp_study.scoring.scorer import Scorer

_MOST_PICKS = 12
# A group leaves the common weights only on strong evidence, since many are tried on few rows.
_ERRORS_TO_LEAVE = 2.5
_FEWEST_VIEWS = 3


class Blender:
    """`predictions` are each member's outputs on the judge's rounds."""

    def __init__(self, judge: Scorer, predictions: Sequence[Floats]) -> None:
        self._judge, self._predictions = judge, predictions

    def weights(self, partition: Partition) -> Floats:
        """Shape (members, targets): common weights, then each group's own where they are better."""
        common = self._common()
        weights = np.repeat(common[:, None], len(self._judge.table.targets), axis=1)
        if self._judge.metric.additive and len(partition) > 1:
            for group in partition:
                weights[:, group] = self._own(common, group)[:, None]
        return weights

    def loss(self, weights: Floats) -> float:
        by_output = np.repeat(weights, self._judge.table.targets.widths, axis=1)
        outputs = sum(w * own for w, own in zip(by_output, self._predictions, strict=True))
        return float(mean_of_defined(self._judge.prediction_losses(np.asarray(outputs))))

    def _common(self) -> Floats:
        """Forward selection with replacement (Caruana et al. 2004), kept at its best length."""
        picks, total = np.zeros(len(self._predictions)), np.zeros_like(self._predictions[0])
        best, lowest = picks, math.inf
        for count in range(1, _MOST_PICKS + 1):
            views = [
                self._judge.prediction_losses((total + own) / count) for own in self._predictions
            ]
            losses = np.nan_to_num(mean_of_defined(np.array(views)))
            pick = int(losses.argmin())
            picks[pick] += 1
            total += self._predictions[pick]
            if losses[pick] < lowest:
                best, lowest = picks / count, losses[pick]
        return best

    def _own(self, common: Floats, group: Group) -> Floats:
        """The common weights, or those moved half or all of the way to one member."""
        outputs = self._judge.table.targets.outputs(group)
        members = np.stack([own[:, outputs] for own in self._predictions], axis=-1)
        alone = np.eye(len(common))
        options = np.vstack([common, (common + alone) / 2, alone])
        losses = np.array(
            [self._judge.prediction_losses(members @ w, group=group) for w in options]
        )
        gains = losses[0] - losses
        if np.isfinite(gains[0]).sum() < _FEWEST_VIEWS:
            return common
        evidence = mean_of_defined(gains) - _ERRORS_TO_LEAVE * standard_error(gains)
        return np.asarray(options[evidence.argmax()])
