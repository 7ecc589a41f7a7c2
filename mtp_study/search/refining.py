"""Hill climbing on synthetic rows, towards groups whose final trees turn out well."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain, islice

import numpy as np
import pandas as pd

from mtp_study.arrays import Floats
from mtp_study.learners.trees import ClusteringTree
from mtp_study.partition import Group, Partition
from mtp_study.scoring.metrics import mean_of_defined
from mtp_study.scoring.synthetic import synthetic_scorer
from mtp_study.search.affinity import correlation
from mtp_study.search.evidence import Challenge, estimates
from mtp_study.search.greedy import neighbours
from mtp_study.search.similarity import USUAL_CUTS, best_levels, hierarchy
from mtp_study.search.state import Search, as_json

# On more rows a tree's luck is small beside what the inner folds resolve.
MOST_ROWS = 20_000
_CLIMBS = 4
_TIE = 1e-9
_NEIGHBOURS_IN_A_STEP = 24
_LUCK = (
    "Synthetic rows favoured this partition's trees, so its groups need not be related targets. "
    "For those, see the stability table."
)


def can_refine(search: Search) -> bool:
    """Only single trees have such luck, and mixed rows imitate no new subject or later time."""
    problem = search.problem
    return (
        isinstance(search.scorer.learner, ClusteringTree)
        and problem.metric.additive
        and problem.table.subjects is None
        and problem.table.times is None
        and len(problem.rows) <= MOST_ROWS
    )


def refine(search: Search, fits: int, evidence: float) -> Partition:
    """Climb on synthetic rows, then choose by those and by the inner folds alike."""
    baselines = [search.constraints.repair(each) for each in search.baselines.values()]
    known = [*search.baselines.values(), *baselines, search.result]
    climber = _Climber(search, known, fits + search.n_targets)
    ends = climber.climb()
    search.evaluate(ends)

    candidates, views = estimates(search)
    finalists = [partition for partition in candidates if partition in known + ends]
    synthetic = np.array([climber.loss(partition) for partition in finalists])
    views = (views[list(map(candidates.index, finalists))] + synthetic[:, None]) / 2
    losses = np.nan_to_num(mean_of_defined(views))
    base = min(sorted(map(finalists.index, baselines)), key=losses.__getitem__)
    best = Challenge(search, views, base, evidence).winner()

    scores = {
        "validation": [search.validation(partition) for partition in finalists],
        "synthetic": search.problem.metric.sign * synthetic,
    }
    # Of finalists with the very same scores, the first is the smallest model.
    alike = [
        np.isclose(own, own[best], rtol=1e-11, atol=0, equal_nan=True) for own in scores.values()
    ]
    winner = finalists[int(np.all(alike, axis=0).argmax())]
    search.tables["finalists"] = pd.DataFrame(
        {
            "partition": map(as_json, finalists),
            **scores,
            "combined": search.problem.metric.sign * losses,
            "chosen": [partition == winner for partition in finalists],
        }
    )
    if winner != search.result:
        search.notes.append(_LUCK)
    return winner


class _Climber:
    """Fits the `known` partitions' groups, and at most `fits` more."""

    def __init__(self, search: Search, known: Sequence[Partition], fits: int) -> None:
        self._search, problem = search, search.problem
        with problem.clock.step() as deadline:
            self._scorer = synthetic_scorer(
                problem.training,
                search.scorer.learner,
                problem.metric,
                problem.engine,
                problem.seed,
                deadline,
            )
        self._costs: dict[Group, float] = {}
        self._most_groups = len(set(chain.from_iterable(known))) + fits
        self._known = self._score(known)

    def loss(self, groups: Iterable[Group]) -> float:
        return math.fsum(self._costs[group] for group in groups)

    def climb(self) -> list[Partition]:
        """Where the climbs end that start from the best few of the known partitions and cuts."""
        allowed, affinity = self._search.constraints, correlation(self._search)
        cuts = hierarchy(affinity, USUAL_CUTS)
        scored = self._score(map(allowed.repair, cuts))
        levels = [*self._search.baselines.values(), *(cut for cut in cuts if cut in scored)]
        mixed = best_levels({group: self._costs[group] for group in chain.from_iterable(levels)})
        starts = dict.fromkeys([*self._known, *scored, *self._score([allowed.repair(mixed)])])
        best = sorted(filter(allowed.allows, starts), key=self.loss)[:_CLIMBS]
        return list(dict.fromkeys(self._climb_from(start, affinity) for start in best))

    def _climb_from(self, current: Partition, affinity: Floats) -> Partition:
        around = neighbours(self._search, current, affinity)
        while batch := self._score(islice(around, _NEIGHBOURS_IN_A_STEP)):
            if (better := self._with_gains(current, batch)) != current:
                current, around = better, neighbours(self._search, better, affinity)
        return current

    def _with_gains(self, start: Partition, changed: list[Partition]) -> Partition:
        """Make every change that gains, best first, unless an earlier one took its groups."""
        current = start
        for partition in sorted(changed, key=self.loss):
            old, new = set(start) - set(partition), set(partition) - set(start)
            if old <= set(current) and self.loss(new) < self.loss(old) - _TIE * abs(self.loss(old)):
                joined = Partition.from_groups(set(current) - old | new)
                current = joined if self._search.constraints.allows(joined) else current
        return current

    def _score(self, partitions: Iterable[Partition]) -> list[Partition]:
        """Score those that the budget still pays for."""
        fresh: dict[Group, None] = {}
        scored = []
        for partition in partitions:
            own = dict.fromkeys(g for g in partition if g not in self._costs and g not in fresh)
            if len(self._costs) + len(fresh) + len(own) <= self._most_groups:
                fresh |= own
                scored.append(partition)
        if fresh:
            with self._search.problem.clock.step() as deadline:
                losses = self._scorer.group_losses(list(fresh), deadline=deadline).values
            self._costs.update(zip(fresh, np.nan_to_num(losses[:, 0]).tolist(), strict=True))
        return scored
