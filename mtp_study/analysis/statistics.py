"""Whether two methods differ on the folds of one data set. Light to import, for the verdict."""

from dataclasses import dataclass
from math import nan, sqrt
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from mtp_study.errors import InputError

ALPHA = 0.05
MIN_FOLDS = 3
# Equal models that sum in another order differ by about this share of their score.
ROUNDING = 1e-9

Verdict = Literal["better", "worse", "within noise", "too few folds"]


@dataclass(frozen=True)
class FoldComparison:
    """`difference` is the mean of chosen minus baseline, and `interval` its 95% interval."""

    difference: float
    interval: tuple[float, float]
    p: float
    verdict: Verdict


def compare_folds(
    chosen: ArrayLike, baseline: ArrayLike, higher_is_better: bool, test_share: float
) -> FoldComparison:
    """Compare two methods' scores on the same folds by the corrected resampled t-test.

    Folds share most of their training rows, so a plain paired t-test underrates the noise. Nadeau
    and Bengio's correction widens it by the ratio of test rows to training rows. `test_share` is
    the share of all rows that one fold tests on: 0.1 for ten folds, however many of them were run.
    Folds on which either score is undefined are left out.
    """
    ours, theirs = np.asarray(chosen, dtype=float), np.asarray(baseline, dtype=float)
    if ours.ndim != 1 or ours.shape != theirs.shape:
        raise InputError(
            f"Give one score a fold for both methods, not shapes {ours.shape} and {theirs.shape}."
        )
    if not 0 < test_share < 1:
        raise InputError(f"test_share must lie between 0 and 1, not {test_share}.")

    scored = np.isfinite(ours) & np.isfinite(theirs)
    ours, theirs = ours[scored], theirs[scored]
    differences = np.where(np.isclose(ours, theirs, rtol=ROUNDING, atol=0), 0.0, ours - theirs)
    n_folds = len(differences)
    mean = float(differences.mean()) if n_folds else nan
    if n_folds < MIN_FOLDS:
        return FoldComparison(mean, (nan, nan), nan, "too few folds")

    error = sqrt((1 / n_folds + test_share / (1 - test_share)) * differences.var(ddof=1))
    p = float(2 * stdtr(n_folds - 1, -abs(mean) / error)) if error else float(mean == 0)
    margin = float(stdtrit(n_folds - 1, 1 - ALPHA / 2)) * error
    direction: Verdict = "better" if (mean > 0) == higher_is_better else "worse"
    verdict = direction if p < ALPHA else "within noise"
    return FoldComparison(mean, (mean - margin, mean + margin), p, verdict)
