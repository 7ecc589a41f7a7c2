"""Trees bound to training rows: sorted once, then grown for any group."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from mtp_study.data.table import Features, Table
from mtp_study.learners.base import Batch, Fitter
from mtp_study.learners.inputs import as_row_counts
from mtp_study.learners.trees.inputs import as_columns, as_lookup, as_outputs, as_rows
from mtp_study.learners.trees.kernels.batch import Harvest, Order, grow_batch
from mtp_study.learners.trees.kernels.layout import (
    LEARN,
    MISSING,
    Columns,
    Lookup,
    Rows,
    Settings,
    Tree,
)
from mtp_study.learners.trees.model import TreeModel
from mtp_study.learners.trees.workspace import allocate, trimmed
from mtp_study.partition import Group

_NONE = np.empty(0, np.int64)
_NO_ROWS = Rows(np.empty(0), _NONE, _NONE, 0, 0)
_NO_LOOKUP = Lookup(np.empty((0, 0), np.int32), _NONE, _NONE, _NONE)


class TreeFitter(Fitter):
    """Grows `n_trees` trees a group. Every group uses the same seeds."""

    def __init__(
        self, table: Table, settings: Settings, entropy: bool, n_trees: int, seed: int, n_jobs: int
    ) -> None:
        self._features, self._targets = table.features, table.targets
        self._settings, self._entropy, self._n_jobs = settings, entropy, n_jobs
        self._seeds = np.asarray(
            np.random.SeedSequence(seed).generate_state(n_trees, np.uint64), np.uint64
        )
        weights = as_row_counts(table.weights, len(table))
        self._outputs, self._impurities = as_outputs(table.targets, weights, entropy)
        self._sorted: tuple[Columns, Lookup] | None = None
        self._sorting = Lock()
        self._room = 1

    def fit(self, group: Group, n_jobs: int = 1) -> TreeModel:
        self._sort(n_jobs)
        order = self._order([group], self._seeds, out_of_bag=False)

        def grown(number: int) -> Tree:
            harvest, tree = self._run(order._replace(seeds=self._seeds[number:][:1]), _NO_ROWS)
            return trimmed(tree, int(harvest.sizes[0]))

        numbers = range(len(self._seeds))
        with ThreadPoolExecutor(n_jobs) as threads:
            trees = list((threads.map if n_jobs > 1 else map)(grown, numbers))
        return TreeModel(
            [tuple(tree) for tree in trees],
            len(self._features.n_categories),
            len(order.outputs),
            self._n_jobs,
        )

    def predict_groups(self, groups: Sequence[Group], features: Features) -> Batch:
        return self._predict(groups, features, out_of_bag=False)

    def predict_out_of_bag(self, groups: Sequence[Group]) -> Batch:
        return self._predict(groups, self._features, out_of_bag=True)

    def _predict(self, groups: Sequence[Group], features: Features, out_of_bag: bool) -> Batch:
        order = self._order(groups, self._seeds, out_of_bag)
        harvest, _ = self._run(order, as_rows(features))
        with np.errstate(invalid="ignore"):
            outputs = harvest.outputs / np.repeat(harvest.votes, np.diff(order.starts), axis=1)
        return Batch(outputs, harvest.sizes)

    def _sort(self, n_jobs: int) -> tuple[Columns, Lookup]:
        """Sort at first use, when it is known how many cores may help."""
        with self._sorting:
            if self._sorted is None:
                columns, n_rows = as_columns(self._features, n_jobs), len(self._features)
                lookup = _NO_LOOKUP if self._settings.keep_lists else as_lookup(columns, n_rows)
                if (columns.entries[columns.starts[1:] - 1] >> 32 != MISSING).all():
                    # With nothing missing the policies agree, and this one has the most shortcuts.
                    self._settings = self._settings._replace(missing=LEARN)
                self._sorted = columns, lookup
            return self._sorted

    def _order(self, groups: Sequence[Group], seeds: NDArray[np.uint64], out_of_bag: bool) -> Order:
        """Lay out the groups' outputs, and weight each so that impurity is a mean over targets."""
        members = np.fromiter(chain.from_iterable(groups), np.int64)
        sizes = np.array([len(group) for group in groups])
        firsts = np.cumsum(sizes) - sizes
        n_classes, widths = self._targets.n_classes[members], self._targets.widths[members]
        # A label's variance is half its Gini index, and so more classes get half of theirs.
        emphasis = np.where((n_classes > 2) & (not self._entropy), 0.5, 1.0)
        # Beside numbers, whose variance is 1, classes are brought to impurity 1 too.
        mixed = np.repeat(np.logical_or.reduceat(n_classes == 0, firsts), sizes)
        emphasis = np.where(mixed, 1 / self._impurities[members], emphasis)
        emphasis = np.repeat(emphasis / np.repeat(sizes, sizes), widths)
        starts = np.concatenate([[0], np.cumsum(np.add.reduceat(widths, firsts))])
        return Order(self._targets.outputs(members), emphasis, starts, seeds, out_of_bag)

    def _run(self, order: Order, queries: Rows) -> tuple[Harvest, Tree]:
        columns, lookup = self._sort(1)
        n_groups, widest = len(order.starts) - 1, int(np.diff(order.starts).max())
        while True:
            room = self._room
            harvest = Harvest(
                np.zeros((queries.n_rows, len(order.outputs))),
                np.zeros((queries.n_rows, n_groups)),
                np.zeros(n_groups, np.int64),
            )
            space = allocate(self._settings, columns, len(self._features), widest, room)
            given = (self._settings, columns, lookup, self._outputs, order, queries)
            if grow_batch(*given, *space, harvest):
                return harvest, space[-1]
            self._room = 2 * room
