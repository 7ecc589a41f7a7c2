"""scikit-learn's best of four models, chosen by inner cross-validation."""

import numpy as np
from sklearn import ensemble
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mtp_study.arrays import Floats
from mtp_study.data.table import Split, Table
from mtp_study.scoring.cells import Truth
from mtp_study.scoring.metrics import measure_all

MODELS = ["forest", "extra_trees", "ridge", "boosting"]
INNER_FOLDS = 3


def best_of_four(table: Table, split: Split, metric: str, seed: int) -> tuple[float, str]:
    """The test score, and which model got it."""
    inner = [
        Split(split.train[train], split.train[test])
        for train, test in KFold(INNER_FOLDS, shuffle=True, random_state=seed).split(split.train)
    ]
    scores = [
        np.mean([_score(name, table, each, metric, seed) for each in inner]) for name in MODELS
    ]
    best = MODELS[np.argmax(scores) if metric == "auroc" else np.argmin(scores)]
    return _score(best, table, split, metric, seed), best


def _score(name: str, table: Table, split: Split, metric: str, seed: int) -> float:
    X, Y = table.features.values, table.targets.values[split.train]
    predicted = _predict(name, X[split.train], Y, X[split.test], metric == "auroc", seed)
    return measure_all(Truth.of(table, split), predicted, undefined_auroc=0.5)[0][metric]


def _predict(name: str, X: Floats, Y: Floats, rows: Floats, labels: bool, seed: int) -> Floats:
    """Library defaults throughout. Forests regress on labels, which equals splitting by Gini."""
    if name == "boosting":
        known = ~np.isnan(X).all(axis=0)
        return np.column_stack([_boost(X[:, known], y, rows[:, known], labels, seed) for y in Y.T])
    if name == "ridge":
        ridge = RidgeCV(np.logspace(-3, 5, 17), alpha_per_target=True)
        model = make_pipeline(SimpleImputer(), StandardScaler(), ridge)
    else:
        kind = ensemble.RandomForestRegressor if name == "forest" else ensemble.ExtraTreesRegressor
        model = kind(max_features="sqrt" if labels else 1.0, random_state=seed)
    return model.fit(X, Y).predict(rows)


def _boost(X: Floats, y: Floats, rows: Floats, labels: bool, seed: int) -> Floats:
    if not labels or y.min() == y.max():
        return ensemble.HistGradientBoostingRegressor(random_state=seed).fit(X, y).predict(rows)
    model = ensemble.HistGradientBoostingClassifier(random_state=seed)
    return model.fit(X, y).predict_proba(rows)[:, 1]
