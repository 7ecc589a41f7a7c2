"""Empirical Bayes for groups: pull a noisy score towards what similar groups suggest."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from mtp_study.arrays import Floats, Ints
from mtp_study.partition import Partition
from mtp_study.scoring.cells import ratio
from mtp_study.scoring.metrics import mean_of_defined, spread
from mtp_study.scoring.scorer import Scorer, starts_of

# One view cannot show its noise; half of the variance is typical for single trees.
_NOISE_SHARE_OF_ONE_VIEW = 0.5
_TRUST_IN_A_TARGETS_OWN_SLOPE = 0.5
_RIDGE = 0.1


def shrunken_losses(scorer: Scorer, partitions: Sequence[Partition]) -> Floats:
    """Each partition's loss, with every group's part in it shrunken. All are already scored."""
    groups = list(dict.fromkeys(chain.from_iterable(partitions)))
    shares = scorer.shares(scorer.target_losses(groups).values)
    shares = shares[:, ~np.isnan(shares[0])]
    if not shares.size:
        return np.zeros(len(partitions))
    lengths = [len(group) for group in groups]
    # Repeats redraw the training rows but score the same rows again, so they count for less.
    n_independent = math.sqrt(shares.shape[1] * views_in_a_pass(scorer))
    shrunken = shrink(shares, np.concatenate(groups), np.repeat(lengths, lengths), n_independent)
    cost = dict(zip(groups, np.add.reduceat(shrunken, starts_of(groups)).tolist(), strict=True))
    return np.array([sum(cost[group] for group in partition) for partition in partitions])


def views_in_a_pass(scorer: Scorer) -> float:
    """How many views it takes to score each row once."""
    rows = np.concatenate([round_.rows for round_ in scorer.rounds])
    return sum(round_.n_views for round_ in scorer.rounds) * len(np.unique(rows)) / len(rows)


def shrink(losses: Floats, targets: Ints, sizes: Ints, n_independent: float) -> Floats:
    """Shrink each row's mean. A row holds a target's losses, by view, in a group of that size.

    The prior is the target's mean over its groups, plus a curve in the group's size that all
    targets share, plus part of the target's own trend in size.
    """

    def per_target(values: Floats) -> Floats:
        """The mean over each row's target."""
        totals = np.zeros((targets.max() + 1, *values.shape[1:]))
        np.add.at(totals, targets, values)
        return np.asarray((totals.T / np.maximum(np.bincount(targets), 1)).T[targets])

    typical = per_target(losses)
    scale = np.sqrt(per_target(((losses - typical) ** 2).mean(axis=1)))
    # A target on which all groups agree, to rounding, has nothing to say about them.
    live = scale > 1e-9 * np.abs(typical).mean(axis=1)
    if not live.any():
        return np.asarray(typical.mean(axis=1))
    deviations = np.nan_to_num(ratio(losses - typical, (scale * live)[:, None]))
    observed = deviations.mean(axis=1)

    size = np.log(sizes) / math.log(max(targets.max() + 1, 2))
    terms = np.column_stack([size, size**2, sizes == 1])
    terms = (terms - per_target(terms)) * live[:, None]
    prior = terms @ np.linalg.solve(terms.T @ terms + _RIDGE * np.eye(3), terms.T @ observed)
    trend = terms[:, 0]
    slopes = np.nan_to_num(ratio(per_target(trend * (observed - prior)), per_target(trend**2)))
    prior += _TRUST_IN_A_TARGETS_OWN_SLOPE * slopes * trend

    residual = observed - prior
    noise = float(mean_of_defined(spread(deviations[live]) ** 2)) / n_independent
    noise_share = noise / max(residual[live].var(), 1e-12)
    reliability = max(0.0, 1 - (_NOISE_SHARE_OF_ONE_VIEW if math.isnan(noise) else noise_share))
    # Squared, because the search has already steered towards the lucky groups.
    return np.asarray(typical.mean(axis=1) + scale * (prior + reliability**2 * residual))
