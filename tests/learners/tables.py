"""Small tables of every kind, and the shipped learners made small enough to run on many."""

from functools import cache
from pathlib import Path

import numpy as np
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate
from omegaconf import OmegaConf
from scipy import sparse

from mtp_study.data.table import Features, Table, Targets
from mtp_study.learners.base import seeded

CONF = Path(__file__).parents[2] / "conf"
_SMALL = {"n_estimators": 8, "max_epochs": 6, "n_folds": 2, "n_jobs": 1}
_BOLD = {
    "LocalBoosting": {"learning_rate": 0.5},
    "Boosting": {"learning_rate": 0.5},
    "SharedNet": {"learning_rate": 0.02},
}


@cache
def learner_config(name, *overrides):
    with initialize_config_dir(str(CONF), version_base=None):
        config = compose(f"learner/{name}", list(overrides))
    return OmegaConf.to_container(config.learner)


def _without_spaces(node):
    if not isinstance(node, dict):
        return node
    return {key: _without_spaces(value) for key, value in node.items() if key != "space"}


def shipped(name, *overrides):
    return instantiate(_without_spaces(learner_config(name, *overrides)), _convert_="all")


def small(learner):
    learner = seeded(learner, 0)
    settings = {
        key: _SMALL[last]
        for key in learner.get_params()
        if (last := key.rpartition("__")[2]) in _SMALL
    }
    return learner.set_params(**settings, **_BOLD.get(type(learner).__name__, {}))


def table_of(X, Y, n_classes=None, n_categories=None, **beside):
    n_classes = np.zeros(Y.shape[1], dtype=np.int64) if n_classes is None else np.array(n_classes)
    n_categories = np.zeros(X.shape[1]) if n_categories is None else n_categories
    names = tuple(f"x{i}" for i in range(X.shape[1]))
    return Table(
        Features(X, np.array(n_categories, dtype=np.int64), names),
        Targets(Y.astype(float), n_classes, tuple(f"y{i}" for i in range(len(n_classes)))),
        **beside,
    )


def linear_table(n_rows=40, n_features=5, n_targets=3, missing=0.0, weighted=False, seed=0):
    """Related linear targets, with noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(1, 2, (n_rows, n_features))
    theta = rng.normal(size=(n_features, 1)) + 0.3 * rng.normal(size=(n_features, n_targets))
    Y = 3 + X @ theta + rng.normal(size=(n_rows, n_targets))
    Y[rng.random(Y.shape) < missing] = np.nan
    return table_of(X, Y, weights=rng.uniform(0.2, 3, n_rows) if weighted else None)


def messy_table(n_rows=150, seed=0, missing=0.0, is_sparse=False):
    """Every kind of feature and of target.

    Features: a number, one with gaps, a constant, an empty one, a rare flag, and two nominal ones.
    Targets: two numbers, a label, three classes, and a label that is never positive.
    """
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, n_rows))
    colour, side = rng.integers(4, size=n_rows), rng.integers(2, size=n_rows)
    gappy, gappy_colour = (np.where(rng.random(n_rows) < 0.1, np.nan, x) for x in (b, colour))
    flag = rng.random(n_rows) < 0.1
    constant, empty = np.full(n_rows, 7.0), np.full(n_rows, np.nan)
    X = np.column_stack([a, gappy, constant, empty, flag, gappy_colour, side])
    noise = 0.2 * rng.normal(size=(4, n_rows))
    classes = np.eye(3)[np.digitize(a + noise[3], [-0.5, 0.5])]
    blocks = [2 * a + b + noise[0], 3 * (colour == 2) + noise[1], a + noise[2] > 0, classes, 0 * a]
    blocks = [np.column_stack([block]) for block in blocks]
    Y = np.hstack([np.where(rng.random((n_rows, 1)) < missing, np.nan, y) for y in blocks])
    X = sparse.csr_array(X) if is_sparse else X
    return table_of(X, Y, [0, 0, 2, 3, 2], [0, 0, 0, 0, 0, 5, 2])


def fit_all(learner, table, n_jobs=1):
    return learner.prepare(table).fit(tuple(range(len(table.targets))), n_jobs)
