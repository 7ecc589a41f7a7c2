"""Random tables that reach every path through the engine."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from tests.learners.tables import table_of

FEATURE_KINDS = ["number", "few", "rare", "signed", "flag", "nominal", "skewed nominal", "constant"]
_CATEGORIES = {"flag": 2, "nominal": 6, "skewed nominal": 4}


def feature(kind, rng, n_rows):
    rare = rng.random(n_rows) < 0.25
    return {
        "number": rng.normal(size=n_rows),
        "few": rng.integers(4, size=n_rows),
        "rare": rare * rng.integers(1, 4, size=n_rows),
        "signed": rare * rng.normal(size=n_rows),
        "flag": ~rare,
        "nominal": rng.integers(5, size=n_rows),
        "skewed nominal": np.where(rare, rng.integers(4, size=n_rows), 1),
        "constant": np.full(n_rows, 3),
    }[kind]


def random_table(seed, n_rows, kinds, n_classes, gaps=0.0, masked=0.0, weighted=False, rarity=0.4):
    """`gaps` is the share of missing feature values, and `masked` that of missing target cells."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([feature(kind, rng, n_rows) for kind in kinds]).astype(float)
    blocks = []
    for classes in n_classes:
        signal = X @ rng.normal(size=len(kinds)) + rng.normal(size=n_rows)
        if classes == 2:
            block = (signal > np.quantile(signal, 1 - rarity))[:, None]
        elif classes:
            block = np.eye(classes)[signal.argsort().argsort() * classes // n_rows]
        else:
            block = signal[:, None]
        hidden = rng.random((n_rows, 1)) < masked
        hidden[0] = False
        blocks.append(np.where(hidden, np.nan, block))
    X[rng.random(X.shape) < gaps] = np.nan
    weights = np.append(1.0, rng.integers(4, size=n_rows - 1)) if weighted else None
    n_categories = [_CATEGORIES.get(kind, 0) for kind in kinds]
    return table_of(X, np.hstack(blocks), n_classes, n_categories, weights=weights)


def as_sparse(table):
    values = sparse.csr_array(table.features.values)
    return replace(table, features=replace(table.features, values=values))
