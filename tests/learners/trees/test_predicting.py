"""Rows that descend in flocks get what each would get alone."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from mtp_study.learners.trees import ClusteringTree
from mtp_study.learners.trees.kernels.layout import LEAF
from mtp_study.learners.trees.kernels.predicting import FLOCK
from tests.learners.tables import fit_all, table_of
from tests.learners.trees.random_tables import FEATURE_KINDS, random_table


def alone(tree, row, n_outputs, place=0):
    node = tree.nodes[place]
    feature, child, threshold = node["feature"], node["child"], node["threshold"]
    if feature == LEAF:
        outputs, own = np.zeros(n_outputs), slice(*tree.leaf_starts[child : child + 2])
        outputs[tree.leaf_outputs[own]] = tree.leaf_values[own]
        return outputs
    value = row[feature if feature > LEAF else LEAF - 1 - feature]
    if np.isnan(value):
        yes = node["share"]
    elif feature > LEAF:
        yes = value > threshold
    else:
        yes = value in tree.subsets[int(threshold) + 1 :][: tree.subsets[int(threshold)]]
    sides = [(child, float(yes)), (child + 1, 1 - float(yes))]
    return sum(share * alone(tree, row, n_outputs, side) for side, share in sides if share)


def assert_predicts_each_row(learner, table, X):
    model = fit_all(learner, table)
    expected = [alone(model.trees[0], row, model.n_outputs) for row in X]
    dense, thin = (replace(table.features, values=own) for own in (X, sparse.csr_array(X)))
    assert_allclose(model.predict(dense), expected, atol=1e-12)
    assert_array_equal(model.predict(thin), model.predict(dense))
    for features in (dense, thin):
        batch = learner.prepare(table).predict_groups([(0,), (0, 1)], features)
        assert_array_equal(batch.outputs[:, 1:], model.predict(dense))


@pytest.mark.parametrize("n_rows", [1, FLOCK - 1, FLOCK, 2 * FLOCK + 1])
@given(
    seed=st.integers(0, 10**6),
    kinds=st.lists(st.sampled_from(FEATURE_KINDS), min_size=1, max_size=6),
    n_classes=st.sampled_from([[0, 0], [2, 3]]),
    gaps=st.sampled_from([0.0, 0.1]),
    missing=st.sampled_from(["learn", "blend"]),
)
@settings(max_examples=15)
def test_any_rows_dense_or_sparse(n_rows, seed, kinds, n_classes, gaps, missing):
    table = random_table(seed, 80, kinds, n_classes, gaps)
    X = random_table(seed + 1, n_rows, kinds, [0], gaps).features.values
    assert_predicts_each_row(ClusteringTree(missing=missing, shrinkage=0), table, X)


def test_every_row_of_a_flock_can_leave_by_a_test_of_its_own():
    X = np.diag(np.resize([1.0, -1.0], 2 * FLOCK))
    Y = np.random.default_rng(0).normal(size=(len(X), 2))
    assert_predicts_each_row(ClusteringTree(min_samples_leaf=1, shrinkage=0), table_of(X, Y), X)
