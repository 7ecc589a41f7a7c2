"""Groups scored on one core, as in a search, against scikit-learn with equal settings.

Each side fits random groups on the training rows of fold 0 and predicts its validation rows. Times
are CPU seconds a group. A search sorts the features once for thousands of groups, so that is left
out here; benchmarks/estimators.py includes it.
"""

import time

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeRegressor

from mtp_study.data.encoding import encode
from mtp_study.data.loading import load_dataset
from mtp_study.learners.trees import ClusteringForest, ClusteringTree

QUICK_SETS = ["water-quality", "oes10", "yeast"]
SETS = [
    *QUICK_SETS, "birds", "corel5k", "emotions", "flags", "genbase", "oes97", "osales",
    "rf1", "rf2", "scm1d", "scm20d",
]  # fmt: skip
# A forest's cost is linear in its trees, and the peer needs minutes for 50 on the larger sets.
TREES_ON_SMALL_SETS, TREES_ON_LARGE_SETS = 50, 5
PEER_SECONDS = 0.3


def run(quick: bool) -> list[dict]:
    rows = []
    for name in QUICK_SETS if quick else SETS:
        dataset = load_dataset(name)
        table = encode(dataset)[0]
        train = table.take(np.flatnonzero((dataset.folds > 0) & (dataset.folds < 9)))
        validation = table.take(np.flatnonzero(dataset.folds == 9))
        for kind in ["tree", "forest"]:
            sizes = {"half": len(table.targets) // 2, "small": None}
            for label in ["half"] if quick else sizes:
                measured = compare(kind, train, validation, sizes[label])
                rows.append({"case": f"{kind}, {label} groups, {name}", **measured})
    return rows


def compare(kind, train, validation, size):
    """Time both on groups of this size, or of one to three targets."""
    ours, peer = rivals(kind, train)
    rng, n_targets = np.random.default_rng(0), len(train.targets)
    groups, predictions, peer_seconds = [], [], 0.0
    while peer_seconds < PEER_SECONDS:
        count = size or (2, 1, 3)[len(groups) % 3]
        groups.append(tuple(sorted(rng.choice(n_targets, count, replace=False).tolist())))
        started = time.process_time()
        predictions.append(predict_by_peer(peer, train, validation, groups[-1]))
        peer_seconds += time.process_time() - started

    fitter = ours.prepare(train)
    fitter.predict_groups(groups[:1], validation.features)
    started = time.process_time()
    outputs = fitter.predict_groups(groups * 2, validation.features).outputs
    seconds = (time.process_time() - started) / 2
    truth = validation.targets.select(np.concatenate(groups))
    return {
        "ours": seconds / len(groups),
        "peer": peer_seconds / len(groups),
        "ours_score": score(truth, outputs[:, : len(truth)]),
        "peer_score": score(truth, np.hstack(predictions)),
    }


def rivals(kind, train):
    """On 0/1 labels variance orders tests as Gini does, and the peer's regressor is its faster."""
    if kind == "tree":
        ours = ClusteringTree(min_samples_leaf=2, shrinkage=0)
        return ours, DecisionTreeRegressor(min_samples_leaf=2, random_state=0)
    settings = {
        "n_estimators": TREES_ON_SMALL_SETS if len(train) < 3000 else TREES_ON_LARGE_SETS,
        # With one row a leaf it does not matter that the peer counts a row drawn twice as one.
        "min_samples_leaf": 1,
        "max_features": len(train.features.names).bit_length(),
        "random_state": 0,
        "n_jobs": 1,
    }
    return ClusteringForest(**settings), RandomForestRegressor(**settings)


def predict_by_peer(peer, train, validation, group):
    Y = train.targets.values[:, group]
    spread = np.where(train.targets.n_classes[list(group)], 0, Y.std(axis=0))
    spread[spread == 0] = 1
    peer.fit(train.features.values, (Y / spread).squeeze())
    return peer.predict(validation.features.values).reshape(-1, len(group)) * spread


def score(truth, outputs):
    """MAE for numbers; for labels, AUROC over those with both classes."""
    if not truth.n_classes.any():
        return float(np.abs(truth.values - outputs).mean())
    varied = np.flatnonzero(np.ptp(truth.values, axis=0))
    each = [roc_auc_score(truth.values[:, i], outputs[:, i]) for i in varied]
    return float(np.mean(each or 0.5))
