"""What every searcher has, and the three that are given their answer."""

import time
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

from sklearn.base import BaseEstimator

from mtp_study.data.table import Targets
from mtp_study.errors import InputError
from mtp_study.partition import Partition
from mtp_study.scoring.engine import OutOfTimeError
from mtp_study.scoring.metrics import Metric
from mtp_study.scoring.scorer import Scorer
from mtp_study.search.constraints import Constraints, Links
from mtp_study.search.shrinkage import shrunken_losses
from mtp_study.search.state import Problem, Search


@dataclass(kw_only=True, repr=False, eq=False)
class Searcher(BaseEstimator, ABC):
    """Proposes partitions to `Search.evaluate`. A subclass is a dataclass of its settings."""

    sees_test_rows: ClassVar[bool] = False

    must_link: Links = ()
    cannot_link: Links = ()
    max_groups: int | None = None

    def constraints(self, targets: Targets) -> Constraints:
        return Constraints(targets.names, self.must_link, self.cannot_link, self.max_groups)

    def check(self, targets: Targets, metric: Metric) -> None:
        """Refuse, before any fit, a search that is set up wrongly or cannot finish."""
        self.constraints(targets)

    @abstractmethod
    def run(self, search: Search) -> None:
        """Search. `OutOfTimeError` may end this at any step, so keep `search.result` usable."""


@dataclass(kw_only=True, repr=False, eq=False)
class Heuristic(Searcher):
    """A searcher that tries many partitions in batches.

    `racing` drops poor candidates after a few splits. `shrinkage` picks the winner by shrunken
    scores rather than by raw ones.
    """

    racing: bool = False
    shrinkage: bool = False

    def check(self, targets: Targets, metric: Metric) -> None:
        super().check(targets, metric)
        if self.shrinkage:
            metric.require_additive("Shrinkage", targets)

    def run(self, search: Search) -> None:
        search.racing = self.racing
        with suppress(OutOfTimeError):
            self.explore(search)
        if self.shrinkage:
            partitions = search.candidates()
            search.choice = partitions[int(shrunken_losses(search.scorer, partitions).argmin())]

    @abstractmethod
    def explore(self, search: Search) -> None: ...


@dataclass(kw_only=True, repr=False, eq=False)
class Given(Searcher):
    """A searcher whose partition is known without looking at the data."""

    @abstractmethod
    def given(self, targets: Targets) -> Partition: ...

    def check(self, targets: Targets, metric: Metric) -> None:
        if not self.constraints(targets).allows(self.given(targets)):
            raise InputError(
                "This searcher's one partition breaks must_link, cannot_link or max_groups. "
                "Drop the constraint, or use searcher=auto."
            )

    def run(self, search: Search) -> None:
        search.choice = self.given(search.problem.table.targets)


@dataclass(kw_only=True, repr=False, eq=False)
class GlobalSearcher(Given):
    """One model for all targets."""

    def given(self, targets: Targets) -> Partition:
        return Partition.together(len(targets))


@dataclass(kw_only=True, repr=False, eq=False)
class LocalSearcher(Given):
    """One model for each target."""

    def given(self, targets: Targets) -> Partition:
        return Partition.apart(len(targets))


@dataclass(kw_only=True, repr=False, eq=False)
class FixedSearcher(Given):
    """The `partition` given, as lists of target names or positions."""

    partition: Links | None = None

    def given(self, targets: Targets) -> Partition:
        if self.partition is None:
            raise InputError("Give the groups, such as 'searcher.partition=[[a,b],[c]]'.")
        return Partition.parse(self.partition, targets.names)


def reserve_for_refits(problem: Problem, scorer: Scorer, seconds_for_baselines: float) -> None:
    """After the search, three models are fitted on more rows than one split has."""
    n_fits = max(1, sum(round_.n_fits for round_ in scorer.rounds))
    problem.clock.reserve(2 * seconds_for_baselines / n_fits)


def run_search(problem: Problem, scorer: Scorer, searcher: Searcher) -> Search:
    """Score global and local, then let the searcher go on until it ends or the limit ends it."""
    targets, learner = problem.table.targets, scorer.learner
    search = Search(problem, scorer, searcher.constraints(targets))
    baselines = list(search.baselines.values())
    started = time.monotonic()
    fitness = search.score([*baselines, *map(search.constraints.repair, baselines)])
    search.log([each.loss for each in fitness])
    reserve_for_refits(problem, scorer, time.monotonic() - started)
    if isinstance(searcher, Given) or (learner.targets_interact(targets) and len(targets) > 1):
        with suppress(OutOfTimeError):
            searcher.run(search)
    else:
        search.choice = search.constraints.repair(search.baselines["global"])
        reason = (
            "This learner's targets do not interact" if len(targets) > 1 else "There is one target"
        )
        search.notes.append(
            f"{reason}, so every partition is the same model and the search is skipped."
        )
    return search
