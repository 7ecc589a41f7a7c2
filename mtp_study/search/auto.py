"""The default searcher: spend a budget of fits where it counts, and doubt what it finds."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np

from mtp_study.data.table import Targets
from mtp_study.errors import InputError, require_choice, require_count
from mtp_study.learners.trees import ClusteringTree
from mtp_study.partition import Partition, all_partitions
from mtp_study.scoring.engine import OutOfTimeError
from mtp_study.scoring.metrics import Metric, mean_of_defined
from mtp_study.search.affinity import correlation
from mtp_study.search.evidence import Challenge, estimates, stability
from mtp_study.search.greedy import neighbours
from mtp_study.search.refining import MOST_ROWS, can_refine, refine
from mtp_study.search.searcher import Searcher
from mtp_study.search.similarity import USUAL_CUTS, hierarchy, mixed_levels
from mtp_study.search.state import Search

# The default budget: this many feature cells in all, for a tree, and within these bounds.
_WORK, _FEWEST_FITS, _MOST_FITS = 2e8, 200, 3000
_TREES_FOR_ANOTHER_LEARNER = 15
_MOST_TARGETS_TO_ENUMERATE = 7
_NEIGHBOURS_IN_A_STEP = 12
_IDLE_STEPS = 3
_MOST_FITS_TO_REFINE = 400
_NO_SYNTHETIC_ROWS = (
    "No synthetic rows were used. They need a single tree, fits above 0, a metric that adds over "
    f"targets, and at most {MOST_ROWS:,} rows, without groups or times."
)


@dataclass(kw_only=True, repr=False, eq=False)
class AutoSearcher(Searcher):
    """Tries all partitions if `fits` allows; else a hierarchy of the targets, then moves from it.

    `fits` counts the models that this fits beyond global and local; None scales it to the data and
    the learner. The better of those two stays unless a partition's shrunken gain over it exceeds
    `evidence` standard errors. With `synthetic_rows`, a single tree's search goes on: it scores the
    final trees themselves, on rows made from the training rows. None is for unshrunken trees.
    """

    fits: int | None = None
    evidence: float = 0.5
    synthetic_rows: bool | None = None

    def check(self, targets: Targets, metric: Metric) -> None:
        super().check(targets, metric)
        if self.fits is not None:
            require_count("fits", self.fits, 0)
        require_choice("synthetic_rows", self.synthetic_rows, [None, True, False])
        if not (isinstance(self.evidence, int | float) and self.evidence >= 0):
            raise InputError(f"evidence must be a number from 0 up, not {self.evidence!r}.")

    def run(self, search: Search) -> None:
        baseline, fits = search.leader, self._fits(search)
        with suppress(OutOfTimeError):
            _Exploration(search, fits // sum(each.n_fits for each in search.scorer.rounds)).run()
        self._choose(search, baseline)
        if not (fits and can_refine(search)):
            if self.synthetic_rows:
                search.notes.append(_NO_SYNTHETIC_ROWS)
        elif self._wants_synthetic_rows(search):
            with suppress(OutOfTimeError):
                search.choice = refine(search, min(fits, _MOST_FITS_TO_REFINE), self.evidence)

    def _wants_synthetic_rows(self, search: Search) -> bool:
        if self.synthetic_rows is not None:
            return self.synthetic_rows
        # Shrinkage already takes the luck out of a tree, and on such trees no gain was measured.
        return not search.scorer.learner.get_params()["shrinkage"]

    def _choose(self, search: Search, baseline: Partition) -> None:
        partitions, views = estimates(search)
        challenge = Challenge(search, views, partitions.index(baseline), self.evidence)
        # The very same scores from a smaller model need no further evidence.
        leader, base = (np.asarray(search.trials[p].views) for p in (partitions[0], baseline))
        tied = np.array_equal(leader, base)
        search.choice = partitions[0 if tied else challenge.winner()]
        if views.shape[1] > 1:
            winners = [0] if tied else challenge.resampled_winners()
            search.tables["stability"] = stability(
                [partitions[i] for i in winners], search.n_targets
            )

    def _fits(self, search: Search) -> int:
        if self.fits is not None:
            return self.fits
        cells = len(search.problem.rows) * len(search.problem.table.features.names)
        fits = np.clip(_WORK / cells, _FEWEST_FITS, _MOST_FITS)
        is_tree = isinstance(search.scorer.learner, ClusteringTree)
        return int(fits if is_tree else fits / _TREES_FOR_ANOTHER_LEARNER)


class _Exploration:
    def __init__(self, search: Search, n_groups: int) -> None:
        self._search = search
        self._groups = {group for partition in search.trials for group in partition}
        self._most_groups = len(self._groups) + n_groups

    def run(self) -> None:
        search, n_targets = self._search, self._search.n_targets
        if n_targets <= _MOST_TARGETS_TO_ENUMERATE and 2**n_targets - 1 <= self._most_groups:
            self._try(all_partitions(n_targets))
            return
        affinity = correlation(search)
        cuts = [cut for cut in hierarchy(affinity, USUAL_CUTS) if self._try([cut])]
        if search.problem.metric.additive:
            self._try([mixed_levels(search, cuts)])
        idle, centre = 0, None
        while idle < _IDLE_STEPS:
            partitions, views = estimates(search)
            leader = partitions[int(np.nan_to_num(mean_of_defined(views)).argmin())]
            idle, centre = idle + 1 if leader == centre else 0, leader
            untried = (p for p in neighbours(search, centre, affinity) if p not in search.trials)
            if not self._try(islice(untried, _NEIGHBOURS_IN_A_STEP)):
                return

    def _try(self, partitions: Iterable[Partition]) -> bool:
        """Score those that the budget still pays for."""
        batch = []
        for partition in map(self._search.constraints.repair, partitions):
            if len(self._groups) + len(set(partition) - self._groups) <= self._most_groups:
                self._groups.update(partition)
                batch.append(partition)
        if batch:
            self._search.evaluate(batch)
        return bool(batch)
