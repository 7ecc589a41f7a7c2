"""How the default search weighs its candidates: shrunken losses, margins and stability."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mtp_study.arrays import Floats
from mtp_study.partition import Partition
from mtp_study.scoring.metrics import mean_of_defined, spread
from mtp_study.search.shrinkage import shrunken_losses, views_in_a_pass
from mtp_study.search.state import Search

_RESAMPLES = 100


def estimates(search: Search) -> tuple[list[Partition], Floats]:
    """The candidates, and their losses by view moved so that each mean is the shrunken one."""
    partitions = search.candidates()
    views = np.array([search.trials[partition].views for partition in partitions])
    if search.problem.metric.additive:
        views += (shrunken_losses(search.scorer, partitions) - mean_of_defined(views))[:, None]
    return partitions, views


@dataclass(frozen=True)
class Challenge:
    """A candidate, a row of `views`, must beat the row `base` by `evidence` standard errors."""

    search: Search
    views: Floats
    base: int
    evidence: float

    def winner(self) -> int:
        return self._winner(self.views, self._margins())

    def resampled_winners(self) -> list[int]:
        rng, margins = np.random.default_rng(self.search.problem.seed), self._margins()
        n_drawn = max(2, round(views_in_a_pass(self.search.scorer)))
        resamples = rng.integers(self.views.shape[1], size=(_RESAMPLES, n_drawn))
        return [self._winner(self.views[:, drawn], margins) for drawn in resamples]

    def _margins(self) -> Floats:
        n_views = views_in_a_pass(self.search.scorer)
        errors = spread(self.views - self.views[self.base]) / math.sqrt(n_views)
        # With one view, how much the candidates differ is the only sign of the noise.
        otherwise = float(np.nan_to_num(spread(self.views[:, 0])))
        return self.evidence * np.nan_to_num(errors, nan=otherwise)

    def _winner(self, views: Floats, margins: Floats) -> int:
        gains = np.nan_to_num(mean_of_defined(views[self.base] - views))
        best = int(gains.argmax())
        return best if gains[best] > margins[best] else self.base


def stability(chosen: list[Partition], n_targets: int) -> pd.DataFrame:
    """For each pair of targets, the share of these partitions in which it shares a group."""
    together = np.zeros((n_targets, n_targets))
    for partition in dict.fromkeys(chosen):
        genes = np.array(partition.genes)
        together += (genes[:, None] == genes) * chosen.count(partition)
    first, second = np.triu_indices(n_targets, 1)
    shares = together[first, second] / len(chosen)
    return pd.DataFrame({"first": first, "second": second, "share": shares})
