"""The linear learners, boosting, stacking and chains, against the same built from scikit-learn."""

from collections.abc import Callable
from time import process_time
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.multioutput import MultiOutputRegressor, RegressorChain
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import mtp_study as mtp
from mtp_study.data.encoding import encode
from mtp_study.data.planted import make_planted
from mtp_study.learners.linear.mean_regularized import MeanRegularized
from mtp_study.learners.trees import ClusteringForest

Shape = tuple[int, int, int]
"""Training rows, features and targets."""

# The shapes of water-quality, oes10, yeast and scm1d, and a long table.
SHAPES = [(950, 16, 14), (360, 298, 16), (2200, 103, 14), (8800, 280, 16), (100_000, 50, 8)]
BOOSTED_SHAPES = [(950, 16, 8), (2200, 103, 4), (100_000, 50, 2)]
TEST_SHARE = 1 / 9
# As many as our ridge tries.
ALPHAS = np.logspace(-3, 6, 28)
INNER_FOLDS = 3


def run(quick: bool) -> list[dict[str, Any]]:
    """CPU seconds on one core. Scores are R2 on held-out rows."""
    forest_shapes = [(300, 16, 4)] if quick else [(950, 16, 8), (540, 72, 6)]
    n_trees, n_groups = (10, 200) if quick else (50, 1000)
    with threadpool_limits(1):
        return [
            *(_ridge(shape) for shape in SHAPES[: 2 if quick else None]),
            *(_groups(shape, n_groups) for shape in SHAPES[: 1 if quick else 3]),
            *(_boosting(shape) for shape in ([(300, 16, 4)] if quick else BOOSTED_SHAPES)),
            *(row for shape in forest_shapes for row in _on_forests(shape, n_trees)),
        ]


def _ridge(shape: Shape) -> dict[str, Any]:
    X, Y, new, truth = _arrays(shape, "linear")
    peer = make_pipeline(StandardScaler(), RidgeCV(ALPHAS, alpha_per_target=True))
    return _race(
        f"ridge, {_name(shape)}",
        lambda: mtp.RidgeRegressor(random_state=0).fit(X, Y).predict(new),
        lambda: peer.fit(X, Y).predict(new),
        truth,
        repeats=3,
    )


def _groups(shape: Shape, n_groups: int) -> dict[str, Any]:
    """Ours includes the factorisation and chooses two penalties a group; the peer is given one."""
    table, rng = encode(_planted(shape, "linear"))[0], np.random.default_rng(0)
    train, test = table.take(np.arange(shape[0])), table.take(np.arange(shape[0], len(table)))
    sizes = rng.integers(1, shape[2] + 1, n_groups)
    groups = [tuple(sorted(rng.permutation(shape[2])[:size].tolist())) for size in sizes]
    X, Y, new = train.features.values, train.targets.values, test.features.values

    def ours() -> Any:
        fitter = MeanRegularized(random_state=0).prepare(train)
        # A generation of the genetic algorithm brings about a hundred new groups.
        batches = (groups[start : start + 100] for start in range(0, n_groups, 100))
        return [fitter.predict_groups(batch, test.features).outputs for batch in batches]

    return _race(
        f"mean_regularized, {n_groups} groups, {_name(shape)}",
        ours,
        lambda: [Ridge().fit(X, Y[:, group]).predict(new) for group in groups],
        test.targets.values[:, np.concatenate(groups)],
    )


def _boosting(shape: Shape) -> dict[str, Any]:
    """Both see every feature at every node."""
    X, Y, new, truth = _arrays(shape, "tree")
    settings = {"max_depth": 4, "min_samples_leaf": 8, "random_state": 0}
    ours = mtp.LocalBoostingRegressor(150, max_features=1.0, n_jobs=1, **settings)
    peer = HistGradientBoostingRegressor(
        max_iter=150, max_bins=64, l2_regularization=8, early_stopping=False, **settings
    )
    # Loads the compiled kernels.
    clone(ours).fit(X[:20], Y[:20]).predict(new)
    return _race(
        f"local_boosting, {_name(shape)}",
        lambda: ours.fit(X, Y).predict(new),
        lambda: MultiOutputRegressor(peer).fit(X, Y).predict(new),
        truth,
    )


def _on_forests(shape: Shape, n_trees: int) -> list[dict[str, Any]]:
    X, Y, new, truth = _arrays(shape, "tree")
    settings = {"n_estimators": n_trees, "max_features": "sqrt", "min_samples_leaf": 1}
    ours, theirs = ClusteringForest(**settings), RandomForestRegressor(**settings, random_state=0)
    stacking = mtp.StackingRegressor(ours, ours, n_folds=INNER_FOLDS, n_jobs=1, random_state=0)
    chain = mtp.ChainRegressor(ours, n_jobs=1, random_state=0)
    # Loads the compiled kernels.
    clone(stacking).fit(X[:20], Y[:20]).predict(new)

    def their_stacking() -> Any:
        level, folds = (
            MultiOutputRegressor(theirs),
            KFold(INNER_FOLDS, shuffle=True, random_state=0),
        )
        held_out, first = cross_val_predict(level, X, Y, cv=folds), level.fit(X, Y).predict(new)
        return level.fit(np.hstack([X, held_out]), Y).predict(np.hstack([new, first]))

    return [
        _race(
            f"stacking, {_name(shape)}",
            lambda: stacking.fit(X, Y).predict(new),
            their_stacking,
            truth,
        ),
        _race(
            f"chain, {_name(shape)}",
            lambda: chain.fit(X, Y).predict(new),
            lambda: RegressorChain(theirs).fit(X, Y).predict(new),
            truth,
        ),
    ]


def _race(
    case: str, ours: Callable[[], Any], peer: Callable[[], Any], truth: Any, repeats: int = 1
) -> dict[str, Any]:
    row: dict[str, Any] = {"case": case, "ours": np.inf, "peer": np.inf}
    for side, predict in [("ours", ours), ("peer", peer)] * repeats:
        start = process_time()
        predictions = predict()
        row[side] = min(row[side], process_time() - start)
        if isinstance(predictions, list):
            predictions = np.column_stack(predictions)
        row[f"{side}_score"] = float(r2_score(truth, predictions))
    return row


def _planted(shape: Shape, kind: str) -> Any:
    n_rows, n_features, n_targets = shape
    n_rows += round(n_rows * TEST_SHARE)
    return make_planted(
        n_rows=n_rows, n_features=n_features, groups=[n_targets // 2] * 2, kind=kind
    )


def _arrays(shape: Shape, kind: str) -> tuple[Any, Any, Any, Any]:
    data, n_rows = _planted(shape, kind), shape[0]
    X, Y = data.X.to_numpy(), data.Y.to_numpy()
    return X[:n_rows], Y[:n_rows], X[n_rows:], Y[n_rows:]


def _name(shape: Shape) -> str:
    return "{:,} rows x {} features x {} targets".format(*shape)
