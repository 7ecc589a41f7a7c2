"""`learner=auto`: several learners on their partitions, blended by out-of-fold evidence."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mtp_study.arrays import Floats
from mtp_study.data.table import Table
from mtp_study.errors import InputError
from mtp_study.learners.base import Fitter, Learner, resolve_seed, seeded, title
from mtp_study.learners.knn import Knn
from mtp_study.learners.linear.ridge import Ridge
from mtp_study.learners.partitioned import Part
from mtp_study.learners.trees import ClusteringForest, ExtraTrees
from mtp_study.learners.wrapped import as_learner
from mtp_study.partition import Partition
from mtp_study.scoring.engine import OutOfTimeError
from mtp_study.scoring.metrics import mean_of_defined
from mtp_study.scoring.rounds import Round
from mtp_study.search.blending import Blender
from mtp_study.search.plan import Plan, Selection
from mtp_study.search.searcher import Given, Searcher, run_search
from mtp_study.search.state import Problem, as_json

# A handful of weights needs no more evidence than this, and each further split costs every fit.
_ROWS_TO_SCORE = 2500
# Rows times landmarks squared.
_KERNEL_WORK = 1e10


class Portfolio(Learner):
    """`candidates` are the learners to choose from; None is `default_candidates`.

    Only a search can use it: as `learner=auto`, or as the estimator of a search estimator.
    """

    takes_weights = True

    def __init__(self, candidates: Sequence[Any] | None = None, random_state: Any = None) -> None:
        self.candidates = candidates
        self.random_state = random_state

    def prepare(self, table: Table) -> Fitter:
        raise InputError("learner=auto runs a search of its own, so it cannot be inside a learner.")

    def learners(self, table: Table) -> list[Learner]:
        seed = resolve_seed(self.random_state)
        candidates = self.candidates or default_candidates(len(table))
        learners = [seeded(as_learner(each), seed) for each in candidates]
        for learner in learners if self.candidates else []:
            learner.refuse_unusable_weights(table)
        return [learner for learner in learners if table.weights is None or learner.takes_weights]


def default_candidates(n_rows: int) -> list[Learner]:
    """Learners that err differently. The first is the answer if there is no time for more."""
    n_landmarks = int(np.clip(np.sqrt(_KERNEL_WORK / n_rows), 500, 2000))
    return [
        ClusteringForest(),
        Ridge(),
        Ridge(feature_map="exponential", n_landmarks=n_landmarks),
        Ridge(feature_map="rbf", gamma=0.3, n_landmarks=n_landmarks),
        Knn(),
        ExtraTrees(),
        ClusteringForest(max_features=0.3, min_samples_leaf=4),
    ]


class Entrant(NamedTuple):
    """A learner on a partition (None if its targets do not interact), and its predictions."""

    learner: Learner
    partition: Partition | None
    outputs: Floats


def choose_blend(problem: Problem, portfolio: Portfolio, searcher: Searcher) -> Selection:
    """Score every learner, search partitions for the best one that has any, then blend."""
    targets = problem.table.targets
    all_rounds = problem.rounds_for
    problem = replace(problem, rounds_for=lambda learner: _first_pass(all_rounds(learner)))
    # The portfolio has no out-of-bag rows, so its rounds are those that every learner predicts.
    judge = problem.scorer(portfolio)
    n_rows = sum(len(round_.rows) for round_ in judge.rounds)
    whole = Partition.together(len(targets))
    entrants: list[Entrant] = []

    def enter(learner: Learner, partition: Partition, deadline: float = np.inf) -> None:
        own = partition if learner.targets_interact(targets) else None
        if not any(each.learner is learner and each.partition == own for each in entrants):
            outputs, _ = problem.scorer(learner).predict(own or whole, deadline=deadline)
            entrants.append(Entrant(learner, own, outputs[:n_rows]))

    def loss(entrant: Entrant) -> float:
        return float(mean_of_defined(judge.prediction_losses(entrant.outputs)))

    first, *others = portfolio.learners(problem.table)
    enter(first, whole)
    with suppress(OutOfTimeError):
        for learner in others:
            with problem.clock.step() as deadline:
                enter(learner, whole, deadline)
    # A search is many fits, so a learner that validates with one fit a group goes first.
    leader = min(
        entrants, key=lambda e: (e.partition is None, not e.learner.has_out_of_bag(), loss(e))
    ).learner
    search = run_search(problem, leader, searcher)
    for partition in (search.result, *search.baselines.values()):
        enter(leader, partition)

    given = [search.result] if isinstance(searcher, Given) else None
    plans, chosen = {}, pd.DataFrame()
    for method, wanted in {
        "chosen": given,
        **{k: [v] for k, v in search.baselines.items()},
    }.items():
        allowed = [
            each
            for each in entrants
            if each.partition is None
            or (each.partition in wanted if wanted else search.constraints.allows(each.partition))
        ]
        blender = Blender(judge, [each.outputs for each in allowed])
        weights = blender.weights(
            search.result if len(search.result) > 1 else search.baselines["local"]
        )
        plans[method] = Plan(_parts(allowed, weights), problem.metric.sign * blender.loss(weights))
        if method == "chosen":
            chosen = _account(allowed, weights, [problem.metric.sign * loss(e) for e in allowed])
    search.notes.append(
        f"The model blends learners; the partition shown is that of {title(leader)}."
    )
    return Selection(search.result, plans, search, tables={"blend": chosen})


def _first_pass(rounds: list[Round]) -> list[Round]:
    """The first rounds, until enough rows are predicted or one would be predicted again."""
    seen: set[int] = set()
    for count, round_ in enumerate(rounds):
        if len(seen) >= _ROWS_TO_SCORE or int(round_.rows[0]) in seen:
            return rounds[:count]
        seen.update(round_.rows.tolist())
    return rounds


def _parts(entrants: list[Entrant], weights: Floats) -> list[Part]:
    whole = Partition.together(weights.shape[1])
    return [
        Part(entrant.learner, group, tuple(own[list(group)].tolist()))
        for entrant, own in zip(entrants, weights, strict=True)
        for group in entrant.partition or whole
        if own[list(group)].any()
    ]


def _account(entrants: list[Entrant], weights: Floats, scores: list[float]) -> pd.DataFrame:
    frame = pd.DataFrame(
        {
            "learner": [title(each.learner) for each in entrants],
            "partition": [as_json(each.partition or []) for each in entrants],
            "validation": scores,
        }
    )
    by_target = pd.DataFrame(weights).stack().rename("weight").rename_axis(["entrant", "target"])
    return frame.join(by_target.reset_index("target")).reset_index(drop=True)
