"""An average of several good and different partitions, and the forest that it must beat."""

from collections import Counter
from contextlib import suppress

import numpy as np

from mtp_study.learners.base import seeded
from mtp_study.learners.partitioned import Part, parts_of
from mtp_study.learners.trees import ClusteringForest
from mtp_study.partition import Group, Partition
from mtp_study.scoring.engine import OutOfTimeError
from mtp_study.scoring.metrics import mean_of_defined
from mtp_study.search.plan import Plan, blend
from mtp_study.search.samplers import PartitionSampler
from mtp_study.search.state import Search

_DRAWS_PER_MEMBER = 2


def ensemble_plans(search: Search, n_members: int) -> dict[str, Plan]:
    """The ensemble as "chosen", and as "forest" a global forest with as many trees in all."""
    problem, scorer, learner = search.problem, search.scorer, search.scorer.learner
    # A search's leaders share most of their groups, so random partitions supply the variety.
    draws = _DRAWS_PER_MEMBER * n_members
    with suppress(OutOfTimeError):
        PartitionSampler(search.n_targets, n_partitions=draws, seed=problem.seed).drive(
            search.evaluate
        )
    members = _members(search, n_members)
    uses = Counter(group for member in members for group in member)
    parts = [Part(learner, g, (count / len(members),) * len(g)) for g, count in uses.items()]
    validation = np.nan
    if scorer.rounds:
        losses = scorer.prediction_losses(blend(parts, lambda _: scorer)[0])
        validation = problem.metric.sign * float(mean_of_defined(losses))
    n_trees = len(parts) * getattr(learner, "n_estimators", 1)
    forest = seeded(ClusteringForest(n_estimators=n_trees), problem.seed)
    search.notes.append(f"The model averages {len(members)} partitions; the first is shown.")
    return {
        "chosen": Plan(parts, validation),
        "forest": Plan(parts_of(forest, search.baselines["global"]), np.nan),
    }


def _members(search: Search, n_members: int) -> list[Partition]:
    """The result, then each time the best trade of score against groups already in use."""
    pool = [partition for partition in search.candidates() if partition != search.result]
    losses = np.nan_to_num([search.trials[partition].fitness.loss for partition in pool], posinf=0)
    # The whole range of scores counts half as much as repeating every group.
    penalty = (losses - losses.min(initial=np.inf)) / (2 * np.ptp(losses) or 1) if pool else losses
    members, used = [search.result], set[Group](search.result)
    for _ in range(min(n_members - 1, len(pool))):
        repeated = [sum(len(g) for g in partition if g in used) for partition in pool]
        best = int((penalty + np.array(repeated) / search.n_targets).argmin())
        penalty[best] = np.inf
        members.append(pool[best])
        used.update(pool[best])
    return members
