"""Where a test score stands among those of all partitions."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from mtp_study.analysis.statistics import ALPHA, ROUNDING
from mtp_study.arrays import Floats, Ints
from mtp_study.errors import InputError
from mtp_study.partition import random_partition

MOST_TARGETS_COUNTED = 12  # 4,213,597 partitions; each further target brings seven times as many.
DRAWS = 20_000


@dataclass(frozen=True)
class Landscape:
    """One fold's test scores, ascending: of every partition if `exact`, else of uniform draws."""

    scores: Floats
    exact: bool

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> Self:
        """From every group's `mask` and `score`, or from the `score` of uniform draws alone.

        Bit t of a mask is target t, and a partition's score is the sum of its groups' scores.
        """
        if "mask" not in table:
            return cls(np.sort(table["score"].dropna().to_numpy(float)), exact=False)
        masks = table["mask"].to_numpy(np.int64)
        n_targets = len(masks).bit_length()
        if not np.array_equal(np.sort(masks), np.arange(1, 2**n_targets)):
            raise InputError("A landscape needs each group once: the masks 1 to 2^targets - 1.")
        by_mask = np.zeros(2**n_targets)
        by_mask[masks] = table["score"]
        exact = n_targets <= MOST_TARGETS_COUNTED
        scores = _all_sums(by_mask) if exact else by_mask[_drawn_masks(n_targets)].sum(axis=1)
        return cls(np.sort(scores[np.isfinite(scores)]), exact)

    def place(self, scores: ArrayLike, higher_is_better: bool) -> pd.DataFrame:
        """For each score, the share of partitions that are strictly `better`.

        `low` and `high` bound it: Clopper and Pearson's 95% interval where partitions were drawn.
        """
        given = np.atleast_1d(np.asarray(scores, dtype=float))
        slack, total = ROUNDING * np.abs(given), len(self.scores)
        if higher_is_better:
            counts = total - np.searchsorted(self.scores, given + slack, side="right")
        else:
            counts = np.searchsorted(self.scores, given - slack, side="left")
        low = high = better = counts / total
        if not self.exact:
            low = np.where(counts > 0, betaincinv(counts, total - counts + 1, ALPHA / 2), 0)
            high = np.where(better < 1, betaincinv(counts + 1, total - counts, 1 - ALPHA / 2), 1)
        places = pd.DataFrame({"better": better, "low": low, "high": high})
        places[np.isnan(given)] = np.nan
        return places.assign(partitions=total, exact=self.exact)


def _all_sums(by_mask: Floats) -> Floats:
    """The score of every partition: a subset's are those of its first target's group and the rest.

    The rest never holds target 0, so only the even subsets and the whole set are needed.
    """
    everything = len(by_mask) - 1
    sums = {0: np.zeros(1)}
    for subset in [*range(2, everything, 2), everything]:
        others = subset & (subset - 1)
        parts, rest = [np.array([by_mask[subset]])], others
        while rest:
            parts.append(by_mask[subset ^ rest] + sums[rest])
            rest = (rest - 1) & others
        sums[subset] = np.concatenate(parts)
    return sums[everything]


@lru_cache(maxsize=8)
def _drawn_masks(n_targets: int) -> Ints:
    """Uniformly drawn partitions, a row each, as masks padded with the empty group."""
    rng = np.random.default_rng(0)
    genes = np.array([random_partition(n_targets, rng).genes for _ in range(DRAWS)])
    masks = np.zeros((DRAWS, n_targets), dtype=np.int64)
    np.add.at(masks, (np.arange(DRAWS)[:, None], genes), 1 << np.arange(n_targets))
    return masks
