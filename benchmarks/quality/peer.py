"""scikit-learn's best of four models, chosen by inner cross-validation."""

import time

import joblib
import numpy as np
import pandas as pd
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
# Ridge never draws, and boosting only for early stopping, which starts above 10,000 rows.
_SAME_FOR_ALL_SEEDS = {"ridge", "boosting"}
_FEW_ROWS = 3000
_MOST_BINS = 255

_scored: dict[str, tuple[float, float]] = {}


def best_of_four(table: Table, split: Split, metric: str, seed: int) -> dict:
    """The test score, the model that got it, and the time, in which a reused fit counts again."""
    folds = KFold(3 if len(table) < _FEW_ROWS else 2, shuffle=True, random_state=0)
    inner = [Split(split.train[a], split.train[b]) for a, b in folds.split(split.train)]
    scores, seconds = np.transpose(
        [[_timed_score(name, table, each, metric, seed) for each in inner] for name in MODELS]
    )
    best = MODELS[(np.argmax if metric == "auroc" else np.argmin)(scores.mean(axis=0))]
    test, refit = _timed_score(best, table, split, metric, seed)
    return {"test": test, "model": best, "cpu_seconds": round(seconds.sum() + refit, 2)}


def _timed_score(
    name: str, table: Table, split: Split, metric: str, seed: int
) -> tuple[float, float]:
    key = joblib.hash((name, table.fingerprint, split, 0 if name in _SAME_FOR_ALL_SEEDS else seed))
    if key not in _scored:
        started = time.process_time()
        _scored[key] = _score(name, table, split, metric, seed), time.process_time() - started
    return _scored[key]


def _score(name: str, table: Table, split: Split, metric: str, seed: int) -> float:
    X, Y = table.features.values, table.targets.values[split.train]
    predicted = _predict(name, X[split.train], Y, X[split.test], metric == "auroc", seed)
    return measure_all(Truth.of(table, split), predicted, undefined_auroc=0.5)[0][metric]


def _predict(name: str, X: Floats, Y: Floats, rows: Floats, labels: bool, seed: int) -> Floats:
    """Library defaults throughout. Forests regress on labels, which equals splitting by Gini."""
    if name == "boosting":
        return _boost(X, Y, rows, labels, seed)
    if name == "ridge":
        ridge = RidgeCV(np.logspace(-3, 5, 17), alpha_per_target=True)
        model = make_pipeline(SimpleImputer(), StandardScaler(), ridge)
    else:
        kind = ensemble.RandomForestRegressor if name == "forest" else ensemble.ExtraTreesRegressor
        model = kind(max_features="sqrt" if labels else 1.0, random_state=seed)
    return model.fit(X, Y).predict(rows)


def _boost(X: Floats, Y: Floats, rows: Floats, labels: bool, seed: int) -> Floats:
    """Constant features and bins that stay empty are left out: the same model, sooner."""
    frame = pd.DataFrame(X)
    useful = (frame.nunique(dropna=False) > 1).to_numpy()
    X, rows = X[:, useful], rows[:, useful]
    settings = {
        "max_bins": int(np.clip(frame.nunique().max(), 2, _MOST_BINS)),
        "random_state": seed,
    }

    def predict(y: Floats) -> Floats:
        if not labels or y.min() == y.max():
            return ensemble.HistGradientBoostingRegressor(**settings).fit(X, y).predict(rows)
        model = ensemble.HistGradientBoostingClassifier(**settings)
        return model.fit(X, y).predict_proba(rows)[:, 1]

    return np.column_stack([predict(y) for y in Y.T])
