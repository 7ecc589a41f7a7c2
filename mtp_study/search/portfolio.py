"""`learner=auto`: several learners on their partitions, blended by out-of-fold evidence."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from sklearn.base import clone

from mtp_study.arrays import Floats
from mtp_study.data.table import Table
from mtp_study.errors import InputError
from mtp_study.learners.base import Fitter, Learner, resolve_seed, seeded, title
from mtp_study.learners.knn import Knn
from mtp_study.learners.linear.ridge import Ridge
from mtp_study.learners.local_boosting.learner import LocalBoosting
from mtp_study.learners.partitioned import Part
from mtp_study.learners.trees import ClusteringForest, ExtraTrees
from mtp_study.learners.wrapped import as_learner
from mtp_study.partition import Partition
from mtp_study.scoring.engine import OutOfTimeError
from mtp_study.scoring.metrics import mean_of_defined
from mtp_study.scoring.rounds import Round
from mtp_study.scoring.scorer import Scorer
from mtp_study.search.auto import AutoSearcher
from mtp_study.search.blending import Blender
from mtp_study.search.plan import Plan, Selection
from mtp_study.search.searcher import Given, Searcher, run_search
from mtp_study.search.state import Problem, as_json

# A handful of weights needs no more evidence than this, and each further split costs every fit.
_ROWS_TO_SCORE = 2500
# Rows times landmarks squared.
_KERNEL_WORK = 1e10
# Up to here an exact kernel is no slower than one from landmarks.
_ROWS_FOR_AN_EXACT_KERNEL = 2500
_MOST_TARGETS_TO_BOOST = 100
_TREE_CELLS, _FEWEST_TREES = 1_500_000, 25
# A partition improves a forest by a percent or two, of which the blend keeps only its share.
_SHARE_WORTH_A_SEARCH = 0.4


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
        candidates = self.candidates or default_candidates(len(table), len(table.targets))
        learners = [seeded(as_learner(each), seed) for each in candidates]
        for learner in learners if self.candidates else []:
            learner.refuse_unusable_weights(table)
        return [learner for learner in learners if table.weights is None or learner.takes_weights]


def default_candidates(n_rows: int, n_targets: int) -> list[Learner]:
    """Learners that err differently. The first is the answer if there is no time for more."""
    few_rows = n_rows <= _ROWS_FOR_AN_EXACT_KERNEL
    affordable = max(500, int(np.sqrt(_KERNEL_WORK / n_rows)))
    n_landmarks = _ROWS_FOR_AN_EXACT_KERNEL if few_rows else affordable
    return [
        ClusteringForest(),
        Ridge(),
        Ridge(feature_map="exponential", n_landmarks=n_landmarks),
        Ridge(feature_map="rbf", gamma=0.3, n_landmarks=n_landmarks),
        Knn(),
        *([LocalBoosting()] if n_targets <= _MOST_TARGETS_TO_BOOST else []),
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

    def enter(scorer: Scorer, partition: Partition, deadline: float = np.inf) -> None:
        learner = scorer.learner
        own = partition if learner.targets_interact(targets) else None
        if not any(each.learner is learner and each.partition == own for each in entrants):
            outputs, _ = scorer.predict(own or whole, deadline=deadline)
            entrants.append(Entrant(learner, own, outputs[:n_rows]))

    def loss(entrant: Entrant) -> float:
        return float(mean_of_defined(judge.prediction_losses(entrant.outputs)))

    first, *others = portfolio.learners(problem.table)
    enter(problem.scorer(first), whole)
    with suppress(OutOfTimeError):
        for learner in others:
            with problem.clock.step() as deadline:
                enter(problem.scorer(learner), whole, deadline)
    # A search is many fits, so a learner that validates with one fit a group goes first.
    leader = min(
        entrants, key=lambda e: (e.partition is None, not e.learner.has_out_of_bag(), loss(e))
    ).learner
    searched = (
        leader if portfolio.candidates else _thinned(leader, len(problem.rows) * len(targets))
    )
    scorer = problem.scorer(searched)
    for partition in (whole, Partition.apart(len(targets))):
        enter(scorer, partition)
    weights = Blender(judge, [each.outputs for each in entrants]).weights(whole)[:, 0]
    share = weights[[each.learner in (leader, searched) for each in entrants]].sum()
    minor = (
        share < _SHARE_WORTH_A_SEARCH
        and isinstance(searcher, AutoSearcher)
        and searcher.fits is None
    )
    search = run_search(problem, scorer, clone(searcher).set_params(fits=0) if minor else searcher)
    enter(scorer, search.result)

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
        f"The model blends learners; the partition shown is that of {title(searched)}."
    )
    if minor:
        search.notes.append("It has little weight, so only global and local were tried for it.")
    return Selection(search.result, plans, search, tables={"blend": chosen})


def _thinned(learner: Learner, n_cells: int) -> Learner:
    """On many target cells, the forest with fewer trees: a search fits one for each target."""
    if isinstance(learner, ClusteringForest):
        n_trees = max(_FEWEST_TREES, _TREE_CELLS // n_cells)
        if n_trees < learner.n_estimators:
            return cast(Learner, clone(learner).set_params(n_estimators=n_trees))
    return learner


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
