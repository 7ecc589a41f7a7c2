"""Exhaustive search: score every group, then take the best partition exactly."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from mtp_study.arrays import Floats
from mtp_study.data.table import Targets
from mtp_study.errors import InputError, require_count
from mtp_study.partition import Group, count_partitions
from mtp_study.scoring.engine import OutOfTimeError
from mtp_study.scoring.metrics import Metric, mean_of_defined
from mtp_study.scoring.scorer import starts_of
from mtp_study.search.searcher import Searcher
from mtp_study.search.state import Search, as_json
from mtp_study.search.subsets import SubsetProgramme, group_of

MOST_TARGETS = 20
_MOST_GROUPS_IN_A_STEP = 1024
# The programme takes about this long for each of its 3^T steps.
_SECONDS_PER_SUBSET_PAIR = 2e-9


@dataclass(kw_only=True, repr=False, eq=False)
class ExhaustiveSearcher(Searcher):
    """The best partition by validation score. The best `n_ranked` become trials."""

    n_ranked: int = 1000

    def check(self, targets: Targets, metric: Metric) -> None:
        super().check(targets, metric)
        require_count("n_ranked", self.n_ranked, 1)
        metric.require_additive("An exhaustive search", targets)
        if (n_targets := len(targets)) > MOST_TARGETS:
            groups, partitions = _about(2**n_targets - 1), _about(count_partitions(n_targets))
            raise InputError(
                f"An exhaustive search of {n_targets} targets would fit {groups} groups a split, "
                f"to compare {partitions} partitions. It works up to {MOST_TARGETS} targets: "
                "use searcher=auto or searcher=ga."
            )

    def run(self, search: Search) -> None:
        search.problem.clock.reserve(_SECONDS_PER_SUBSET_PAIR * 3**search.n_targets)
        costs, sizes, search.tables["groups"] = score_all_groups(search)
        programme = SubsetProgramme(costs, sizes, search.constraints.max_groups)
        fitness = search.score([programme.best(), *programme.ranked(self.n_ranked)])
        search.log([each.loss for each in fitness])
        if self.sees_test_rows:
            masks = np.flatnonzero(np.isfinite(costs))
            if len(masks) == len(costs) - 1:
                scores = search.problem.metric.sign * costs[masks]
                search.tables["test_groups"] = pd.DataFrame({"mask": masks, "score": scores})


@dataclass(kw_only=True, repr=False, eq=False)
class OracleSearcher(ExhaustiveSearcher):
    """The best partition on the test rows: a bound that has seen the answers, never a method."""

    sees_test_rows: ClassVar[bool] = True


def score_all_groups(search: Search) -> tuple[Floats, Floats, pd.DataFrame]:
    """Every allowed group's cost and size by mask, and its score for each target.

    Small groups come first, so a search that runs out of time has the most partitions to pick from.
    """
    costs, sizes = np.full(2**search.n_targets, np.inf), np.zeros(2**search.n_targets)
    scorer, frames = search.scorer, []

    def score(groups: list[Group], deadline: float = np.inf) -> None:
        losses, own_sizes = scorer.target_losses(groups, deadline=deadline)
        starts, targets = starts_of(groups), np.concatenate(groups)
        masks = np.add.reduceat(1 << targets, starts)
        shares = np.add.reduceat(scorer.shares(losses), starts)
        costs[masks], sizes[masks] = np.nan_to_num(mean_of_defined(shares)), own_sizes[starts]
        names = pd.array([as_json(group) for group in groups]).repeat(list(map(len, groups)))
        scores = scorer.metric.sign * mean_of_defined(losses)
        frames.append(pd.DataFrame({"group": names, "target": targets, "validation": scores}))

    score(list(dict.fromkeys(group for known in search.candidates() for group in known)))
    masks = np.arange(1, len(costs))
    masks = masks[search.constraints.allowed_masks(masks) & np.isinf(costs[1:])]
    masks = masks[np.argsort(np.bitwise_count(masks), kind="stable")]
    start, step = 0, 16
    with suppress(OutOfTimeError):
        while start < len(masks):
            with search.problem.clock.step() as deadline:
                score([group_of(mask) for mask in masks[start : start + step].tolist()], deadline)
            start, step = start + step, min(2 * step, _MOST_GROUPS_IN_A_STEP)
            search.report_progress()
    return costs, sizes, pd.concat(frames, ignore_index=True)


def _about(number: int) -> str:
    return f"{number:,}" if number < 10**9 else f"about 10^{round(math.log10(number))}"
