"""`learner=auto`: several learners on their partitions, blended by out-of-fold evidence."""

import time
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from mtp_study.arrays import Floats
from mtp_study.learners.base import Learner, title
from mtp_study.learners.partitioned import Part
from mtp_study.partition import Partition
from mtp_study.scoring.engine import OutOfTimeError
from mtp_study.scoring.metrics import mean_of_defined
from mtp_study.scoring.rounds import Round
from mtp_study.scoring.scorer import Scorer
from mtp_study.search.auto import AutoSearcher
from mtp_study.search.blending import Blender
from mtp_study.search.plan import Plan, Selection
from mtp_study.search.portfolio import Portfolio
from mtp_study.search.searcher import Given, Searcher, reserve_for_refits, run_search
from mtp_study.search.state import Problem, Search, as_json

# A handful of weights needs no more evidence than this, and each further split costs every fit.
_ROWS_TO_SCORE = 2500
# A partition improves a forest by a percent or two, of which the blend keeps only its share.
_SHARE_WORTH_A_SEARCH = 0.4


class Entrant(NamedTuple):
    """A learner on a partition (None if its targets do not interact), and its predictions."""

    learner: Learner
    partition: Partition | None
    outputs: Floats
    loss: float


class Blend(NamedTuple):
    """`weights` has the shape (entrants, targets). `sign` turns a loss into a score."""

    entrants: list[Entrant]
    weights: Floats
    validation: float
    sign: int

    def parts(self) -> list[Part]:
        """The heaviest entrant's first."""
        whole = Partition.together(self.weights.shape[1])
        pairs = sorted(zip(self.entrants, self.weights, strict=True), key=lambda e: -e[1].sum())
        return [
            Part(entrant.learner, group, tuple(own[list(group)].tolist()))
            for entrant, own in pairs
            for group in entrant.partition or whole
            if own[list(group)].any()
        ]

    def heaviest_partition(self) -> Partition | None:
        totals: defaultdict[Partition, float] = defaultdict(float)
        for entrant, own in zip(self.entrants, self.weights, strict=True):
            if entrant.partition and own.any():
                totals[entrant.partition] += own.sum()
        return max(totals, key=totals.__getitem__, default=None)

    def account(self) -> pd.DataFrame:
        frame = pd.DataFrame(
            {
                "learner": [title(each.learner) for each in self.entrants],
                "partition": [as_json(each.partition or []) for each in self.entrants],
                "validation": [self.sign * each.loss for each in self.entrants],
            }
        )
        weights = pd.DataFrame(self.weights).stack().rename("weight")
        by_target = weights.rename_axis(["entrant", "target"]).reset_index("target")
        return frame.join(by_target).reset_index(drop=True)


def choose_blend(problem: Problem, portfolio: Portfolio, searcher: Searcher) -> Selection:
    """Score every learner, search partitions for the best one that has any, then blend."""
    all_rounds = problem.rounds_for
    problem = replace(problem, rounds_for=lambda learner: _first_pass(all_rounds(learner)))
    contest = _Contest(problem, portfolio)
    contest.enter_learners()
    search = contest.search(searcher)
    given = search.result if isinstance(searcher, Given) else None
    blends = {
        method: contest.blend(search, partition)
        for method, partition in {"chosen": given, **search.baselines}.items()
    }
    heaviest = blends["chosen"].heaviest_partition()
    search.notes.append(
        "The partition shown is the heaviest among the blend's learners of groups."
        if heaviest
        else "No learner in the blend shares anything between targets."
    )
    partition = given or heaviest or search.constraints.repair(search.baselines["local"])
    plans = {method: Plan(blend.parts(), blend.validation) for method, blend in blends.items()}
    return Selection(partition, plans, search, tables={"blend": blends["chosen"].account()})


class _Contest:
    def __init__(self, problem: Problem, portfolio: Portfolio) -> None:
        self._problem, self._portfolio = problem, portfolio
        # The portfolio has no out-of-bag rows, so its rounds are those that every learner predicts.
        self._judge = problem.scorer(portfolio)
        self._whole = Partition.together(len(problem.table.targets))
        self._entrants: list[Entrant] = []
        self._notes: list[str] = []

    def enter_learners(self) -> None:
        problem = self._problem
        first, *others = self._portfolio.learners(problem.table)
        self._enter(problem.scorer(first), self._whole)
        try:
            for learner in others:
                with problem.clock.step() as deadline:
                    self._enter(problem.scorer(learner), self._whole, deadline)
        except OutOfTimeError:
            self._notes.append("Time ran out before all learners were tried; see the blend table.")

    def search(self, searcher: Searcher) -> Search:
        problem, n_targets = self._problem, len(self._problem.table.targets)
        # A search is many fits, so a learner that validates with one fit a group goes first.
        leader = min(
            self._entrants,
            key=lambda e: (e.partition is None, not e.learner.has_out_of_bag(), e.loss),
        ).learner
        searched = self._portfolio.for_a_search(leader, len(problem.rows) * n_targets)
        scorer, started = problem.scorer(searched), time.monotonic()
        for partition in (self._whole, Partition.apart(n_targets)):
            self._enter(scorer, partition)
        reserve_for_refits(problem, scorer, time.monotonic() - started)
        own_budget = isinstance(searcher, AutoSearcher) and searcher.fits is None
        if own_budget and self._share_of([leader, searched]) < _SHARE_WORTH_A_SEARCH:
            searcher = clone(searcher).set_params(fits=0)
            self._notes.append(
                f"The best learner of groups had under {_SHARE_WORTH_A_SEARCH:.0%} of the weight, "
                "so the search was skipped."
            )
        search = run_search(problem, scorer, searcher)
        self._enter(scorer, search.result)
        search.notes += self._notes
        return search

    def blend(self, search: Search, only: Partition | None) -> Blend:
        """The best blend on the partition `only`, or on any that is allowed."""
        allowed = [
            each
            for each in self._entrants
            if each.partition is None
            or (each.partition == only if only else search.constraints.allows(each.partition))
        ]
        blender, sign = (
            Blender(self._judge, [e.outputs for e in allowed]),
            self._problem.metric.sign,
        )
        weights = blender.weights(
            search.result if len(search.result) > 1 else search.baselines["local"]
        )
        return Blend(allowed, weights, sign * blender.loss(weights), sign)

    def _enter(self, scorer: Scorer, partition: Partition, deadline: float = np.inf) -> None:
        learner = scorer.learner
        own = partition if learner.targets_interact(scorer.table.targets) else None
        if not any(each.learner is learner and each.partition == own for each in self._entrants):
            outputs, _ = scorer.predict(own or self._whole, deadline=deadline)
            n_rows = sum(len(round_.rows) for round_ in self._judge.rounds)
            loss = float(mean_of_defined(self._judge.prediction_losses(outputs[:n_rows])))
            self._entrants.append(Entrant(learner, own, outputs[:n_rows], loss))

    def _share_of(self, learners: list[Learner]) -> float:
        weights = Blender(self._judge, [e.outputs for e in self._entrants]).weights(self._whole)
        return float(weights[[each.learner in learners for each in self._entrants], 0].sum())


def _first_pass(rounds: list[Round]) -> list[Round]:
    """The first rounds, until enough rows are predicted or one would be predicted again."""
    seen: set[int] = set()
    for count, round_ in enumerate(rounds):
        if len(seen) >= _ROWS_TO_SCORE or int(round_.rows[0]) in seen:
            return rounds[:count]
        seen.update(round_.rows.tolist())
    return rounds
