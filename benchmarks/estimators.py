"""One estimator's `fit` and `predict` on generated tables, against scikit-learn's.

Both have equal settings and all cores. Times are wall seconds, checks and sorting included. Scores
are R2 on new rows.
"""

import time

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

import mtp_study as mtp

# Learner, kind of features, rows, features, targets.
QUICK_CASES = [("tree", "dense", 200, 20, 3), ("tree", "dense", 10_000, 30, 8)]
CASES = [
    *QUICK_CASES,
    ("tree", "dense", 500_000, 10, 3),
    ("tree", "dense", 400, 500, 1029),
    ("tree", "binary", 50_000, 100, 8),
    ("tree", "sparse", 10_000, 2000, 8),
    ("tree", "nominal", 50_000, 20, 8),
    ("tree", "missing", 30_000, 30, 8),
    ("forest", "dense", 50_000, 50, 8),
    ("forest", "sparse", 5_000, 2000, 8),
    ("extra trees", "dense", 50_000, 50, 8),
]


def run(quick: bool) -> list[dict]:
    return [row for case in (QUICK_CASES if quick else CASES) for row in compare(*case)]


def compare(learner, kind, n_rows, n_features, n_targets):
    X, Y = generate(kind, 2 * n_rows, n_features, n_targets)
    title = f"{learner}, {kind}, {n_rows:,} x {n_features:,}, {n_targets:,} targets"
    fit, predict = {"case": f"fit {title}"}, {"case": f"predict {title}"}
    for side, estimator in zip(["ours", "peer"], rivals(learner), strict=True):
        if (side, kind) == ("peer", "nominal"):  # It has no nominal tests.
            estimator = make_pipeline(OneHotEncoder(sparse_output=False), estimator)
        train, new = X[:n_rows], X[n_rows:]
        estimator.fit(train[:20], Y[:20]).predict(train[:20])
        fit[side] = seconds(estimator.fit, train, Y[:n_rows])
        predict[side] = min(seconds(estimator.predict, new) for _ in range(3))
        fit[f"{side}_score"] = r2_score(Y[n_rows:], estimator.predict(new))
    return [fit, predict]


def seconds(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def rivals(learner):
    if learner == "tree":
        ours = mtp.ClusteringTreeRegressor(min_samples_leaf=2, shrinkage=0)
        return ours, DecisionTreeRegressor(min_samples_leaf=2, random_state=0)
    settings = {"n_estimators": 10, "max_features": "sqrt", "random_state": 0, "n_jobs": -1}
    if learner == "forest":
        return mtp.ClusteringForestRegressor(**settings), RandomForestRegressor(**settings)
    return mtp.ExtraTreesRegressor(**settings), ExtraTreesRegressor(**settings)


def generate(kind, n_rows, n_features, n_targets):
    """Targets that are noisy mixtures of a few smooth functions of the first features."""
    rng, shape = np.random.default_rng(0), (n_rows, n_features)
    if kind == "sparse":
        X = sparse.random_array(shape, density=0.005, format="csr", rng=rng)
        causes = X[:, :400] @ rng.normal(size=(400, 5))
    else:
        n_values = {"binary": 2, "nominal": 8}.get(kind)
        X = rng.integers(n_values, size=shape).astype(float) if n_values else rng.normal(size=shape)
        causes = X[:, :8] @ rng.normal(size=(8, 5)) / 3
    Y = np.sin(causes) @ rng.normal(size=(5, n_targets))
    Y = Y / Y.std(axis=0) + 0.3 * rng.normal(size=Y.shape)
    if kind == "missing":
        X[rng.random(shape) < 0.1] = np.nan
    return pd.DataFrame(X).astype("category") if kind == "nominal" else X, Y
