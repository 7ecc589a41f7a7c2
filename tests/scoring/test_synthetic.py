from dataclasses import replace
from math import inf

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from mtp_study.learners.trees import ClusteringTree
from mtp_study.scoring.engine import Engine
from mtp_study.scoring.metrics import METRICS
from mtp_study.scoring.synthetic import mix_with_neighbours, synthetic_scorer
from tests.learners.tables import messy_table, table_of


def mixed(X, seed=0, copies=5):
    table, sources = table_of(X, np.zeros((X.shape[0], 1))), np.tile(np.arange(X.shape[0]), copies)
    return mix_with_neighbours(table, sources, np.random.default_rng(seed))


def synthetic_table(table, metric="rrmse"):
    with Engine(1) as engine:
        scorer = synthetic_scorer(table, ClusteringTree(), METRICS[metric], engine, 0, inf)
    return scorer.table.take(scorer.rounds[0].rows)


def test_half_of_the_cells_come_from_the_nearest_rows_alike():
    # On a line every cell names its row, and the nearest are the four on each side.
    line = np.repeat(np.arange(100.0)[:, None], 40, axis=1)
    steps = (mixed(line) - np.tile(line, (5, 1))).reshape(5, 100, 40)[:, 40:60]
    distances, counts = np.unique(steps, return_counts=True)
    assert distances.tolist() == list(range(-4, 5))
    assert_allclose(counts / steps.size, [1 / 16] * 4 + [1 / 2] + [1 / 16] * 4, atol=0.025)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 40))
def test_neither_sparseness_nor_units_change_the_mix(seed, n_rows):
    rng = np.random.default_rng(seed)
    X = rng.choice([0, 0, 0, 1, 2, np.nan], size=(n_rows, 6))
    units, expected = 10.0 ** rng.integers(-3, 4, 6), mixed(X, seed)
    assert_array_equal(mixed(sparse.csr_array(X), seed).toarray(), expected)
    assert_array_equal(mixed(X * units, seed), expected * units)


def test_numbers_scatter_as_real_ones_and_labels_become_probabilities():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 5))
    y = X[:, :1] + rng.normal(size=(500, 1))
    made = synthetic_table(table_of(X, y))
    assert np.std(made.targets.values - made.features.values[:, :1]) == pytest.approx(1, abs=0.15)
    chances = synthetic_table(table_of(X, 1.0 * (y > 0), [2]), "auroc").targets.values
    assert np.mean((chances > 0) & (chances < 1)) > 0.7


def test_rows_without_weight_lend_nothing():
    table = messy_table(60)
    X, Y = table.features.values.copy(), table.targets.values.copy()
    X[::2, 0] = Y[::2, 0] = 1e6
    features, targets = replace(table.features, values=X), replace(table.targets, values=Y)
    made = synthetic_table(
        replace(table, features=features, targets=targets, weights=np.resize([0, 2.0], 60))
    )
    assert np.nanmax(made.features.values) < 1e3 > made.targets.values.max()
    assert set(made.weights) == {2}
