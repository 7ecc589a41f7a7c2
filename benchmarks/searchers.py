"""Each searcher through the estimator, against scikit-learn fitting the same groups once each.

Both use two cores. The peer is spared the search itself, and is timed on 60 of its fits.
"""

import time

import numpy as np

from benchmarks.peer import seconds_to_fit
from mtp_study import (
    ClusteringTreeRegressor,
    PartitionSearchRegressor,
    RandomSearcher,
    load_dataset,
)
from mtp_study.data.encoding import encode
from mtp_study.data.folds import make_splits
from mtp_study.search.estimators import SEARCHERS

TREE = ClusteringTreeRegressor(min_samples_leaf=2, shrinkage=0)


def run(quick: bool) -> list[dict]:
    rows = []
    _timed(load_dataset("toy"), "exhaustive")
    for n_rows, n_features in [(200, 20)] if quick else [(200, 20), (3000, 40)]:
        data = load_dataset(
            "planted", n_rows=n_rows, n_features=n_features, groups=[4, 3, 2], seed=7
        )
        table = encode(data)[0]
        for name in SEARCHERS:
            model, seconds = _timed(data, name)
            groups = {tuple(group) for partition in model.results_.partition for group in partition}
            if name == "exhaustive":
                groups = {
                    tuple(map(int, g.strip("[]").split(","))) for g in model.tables_["groups"].group
                }
            fits = [(split, group) for split in make_splits(table, 5, 0) for group in groups]
            peer = seconds_to_fit(table, fits, n_jobs=2, most=60)
            rows.append({"case": f"{name}, {n_rows} x {n_features}", "ours": seconds, "peer": peer})
    return rows + _cost_of_a_trial()


def _timed(data, searcher):
    model = PartitionSearchRegressor(TREE, searcher=searcher, repeats=1, n_jobs=2, random_state=0)
    started = time.perf_counter()
    model.fit(data.X, np.asarray(data.Y))
    return model, time.perf_counter() - started


def _cost_of_a_trial() -> list[dict]:
    """On a table so small that the fits cost little beside the trials."""
    data = load_dataset("planted", n_rows=20, n_features=2, groups=[5, 5])
    few, many = (_timed(data, RandomSearcher(n_partitions=n))[1] / n for n in (1000, 10_000))
    return [{"case": "a trial among 10,000, against one among 1,000", "ours": many, "peer": few}]
