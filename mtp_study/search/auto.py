"""The default searcher: spend a budget of fits where it counts, and doubt what it finds."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from mtp_study.arrays import Floats
from mtp_study.data.table import Targets
from mtp_study.errors import InputError, require_choice, require_count
from mtp_study.learners.trees import ClusteringTree
from mtp_study.partition import Partition, all_partitions
from mtp_study.scoring.engine import OutOfTimeError
from mtp_study.scoring.metrics import Metric, mean_of_defined, spread
from mtp_study.search.affinity import correlation
from mtp_study.search.greedy import neighbours
from mtp_study.search.refining import Refinement, can_refine
from mtp_study.search.searcher import Searcher
from mtp_study.search.shrinkage import shrunken_losses, views_in_a_pass
from mtp_study.search.similarity import hierarchy, mixed_levels
from mtp_study.search.state import Search, as_json

# The default budget: this many feature cells in all, for a tree, and within these bounds.
_WORK, _FEWEST_FITS, _MOST_FITS = 2e8, 200, 3000
_TREES_FOR_ANOTHER_LEARNER = 15
_MOST_TARGETS_TO_ENUMERATE = 7
_MOST_CUTS = 20
_NEIGHBOURS_IN_A_STEP = 12
_IDLE_STEPS = 3
_RESAMPLES = 100
_MOST_FITS_TO_REFINE = 400


@dataclass(kw_only=True, repr=False, eq=False)
class AutoSearcher(Searcher):
    """Tries all partitions if `fits` allows; else a hierarchy of the targets, then moves from it.

    `fits` counts the models that this fits beyond global and local; None scales it to the data and
    the learner. The better of those two stays unless a partition's shrunken gain over it exceeds
    `evidence` standard errors. With `synthetic_rows`, a single tree's search goes on: it scores the
    final trees themselves, on rows made from the training rows.
    """

    fits: int | None = None
    evidence: float = 0.5
    synthetic_rows: bool = True

    def check(self, targets: Targets, metric: Metric) -> None:
        super().check(targets, metric)
        if self.fits is not None:
            require_count("fits", self.fits, 0)
        require_choice("synthetic_rows", self.synthetic_rows, [True, False])
        if not (isinstance(self.evidence, int | float) and self.evidence >= 0):
            raise InputError(f"evidence must be a number from 0 up, not {self.evidence!r}.")

    def run(self, search: Search) -> None:
        baseline, fits = search.leader, self._fits(search)
        with suppress(OutOfTimeError):
            _Exploration(search, fits // sum(each.n_fits for each in search.scorer.rounds)).run()
        partitions, views = _estimates(search)
        base = partitions.index(baseline)
        margins = self._margins(search, views, base)
        search.choice = partitions[_choose(search, partitions, views, base, margins)]
        if views.shape[1] > 1:
            rng, n_views = (
                np.random.default_rng(search.problem.seed),
                views_in_a_pass(search.scorer),
            )
            resamples = rng.integers(views.shape[1], size=(_RESAMPLES, max(2, round(n_views))))
            chosen = [_choose(search, partitions, views[:, r], base, margins) for r in resamples]
            _report_stability(search, [partitions[index] for index in chosen])
        if self.synthetic_rows and fits and can_refine(search):
            with suppress(OutOfTimeError):
                search.choice = self._refine(search, min(fits, _MOST_FITS_TO_REFINE))

    def _refine(self, search: Search, fits: int) -> Partition:
        """Climb on synthetic rows, then choose by those and by the inner folds alike."""
        baselines = [search.constraints.repair(each) for each in search.baselines.values()]
        known = [*search.baselines.values(), *baselines, search.result]
        refinement, affinity = (
            Refinement(search, known, fits + search.n_targets),
            correlation(search),
        )
        ends = refinement.climb(hierarchy(affinity, _MOST_CUTS), affinity)
        search.evaluate(ends)
        candidates, views = _estimates(search)
        finalists = [partition for partition in candidates if partition in known + ends]
        synthetic = np.array([refinement.loss(partition) for partition in finalists])
        views = (views[list(map(candidates.index, finalists))] + synthetic[:, None]) / 2
        losses = np.nan_to_num(mean_of_defined(views))
        base = min(sorted(map(finalists.index, baselines)), key=losses.__getitem__)
        best = _best_if_clear(views, base, self._margins(search, views, base))
        validation = [search.validation(partition) for partition in finalists]
        scores = np.column_stack([validation, search.problem.metric.sign * synthetic])
        names = pd.Index(map(as_json, finalists), name="partition")
        search.tables["finalists"] = pd.DataFrame(
            scores, names, ["validation", "synthetic"]
        ).reset_index()
        # Of finalists with the very same scores, the first is the smallest model.
        alike = np.isclose(scores, scores[best], rtol=1e-11, atol=0, equal_nan=True).all(axis=1)
        return finalists[int(alike.argmax())]

    def _margins(self, search: Search, views: Floats, base: int) -> Floats:
        errors = spread(views - views[base]) / math.sqrt(views_in_a_pass(search.scorer))
        # With one view, how much the candidates differ is the only sign of the noise.
        return self.evidence * np.nan_to_num(errors, nan=float(np.nan_to_num(spread(views[:, 0]))))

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
        cuts = [cut for cut in hierarchy(affinity, _MOST_CUTS) if self._try([cut])]
        if search.problem.metric.additive:
            self._try([mixed_levels(search, cuts)])
        idle, centre = 0, None
        while idle < _IDLE_STEPS:
            partitions, views = _estimates(search)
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


def _estimates(search: Search) -> tuple[list[Partition], Floats]:
    """The candidates, and their losses by view moved so that each mean is the shrunken one."""
    partitions = search.candidates()
    views = np.array([search.trials[partition].views for partition in partitions])
    if search.problem.metric.additive:
        views += (shrunken_losses(search.scorer, partitions) - mean_of_defined(views))[:, None]
    return partitions, views


def _choose(
    search: Search, partitions: list[Partition], views: Floats, base: int, margins: Floats
) -> int:
    leader, baseline = (np.asarray(search.trials[partitions[i]].views) for i in (0, base))
    if np.array_equal(leader, baseline):
        # The very same scores from a smaller model need no further evidence.
        return 0
    return _best_if_clear(views, base, margins)


def _best_if_clear(views: Floats, base: int, margins: Floats) -> int:
    """The best candidate if it clears its margin, else the baseline."""
    gains = np.nan_to_num(mean_of_defined(views[base] - views))
    best = int(gains.argmax())
    return best if gains[best] > margins[best] else base


def _report_stability(search: Search, chosen: list[Partition]) -> None:
    together = np.zeros((search.n_targets, search.n_targets))
    for partition in dict.fromkeys(chosen):
        genes = np.array(partition.genes)
        together += (genes[:, None] == genes) * chosen.count(partition)
    first, second = np.triu_indices(search.n_targets, 1)
    shares = together[first, second] / len(chosen)
    search.tables["stability"] = pd.DataFrame({"first": first, "second": second, "share": shares})
