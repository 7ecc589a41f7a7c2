"""The compiled engine grows the tree that the obvious algorithm does."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from mtp_study.learners.trees import ClusteringForest, ClusteringTree
from mtp_study.learners.trees.fitter import TreeFitter
from tests.learners.tables import fit_all
from tests.learners.trees.naive_tree import NaiveTree
from tests.learners.trees.random_tables import FEATURE_KINDS, as_sparse, random_table

# Each vector width, the general scan, classes, and a mixture.
TARGETS = [[0], [2], [0] * 3, [2] * 7, [0] * 11, [0] * 35, [3], [2, 4], [0, 2, 3]]

learners = st.builds(
    ClusteringTree,
    criterion=st.sampled_from(["gini", "entropy"]),
    min_samples_leaf=st.integers(1, 3),
    max_depth=st.sampled_from([None, None, 3]),
    thresholds=st.sampled_from(["midpoint", "value"]),
    missing=st.sampled_from(["learn", "blend", "paper"]),
    discount_sets=st.booleans(),
    pruning=st.sampled_from([None, "m5"]),
    shrinkage=st.just(0),
)
shapes = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 10**6),
        "n_rows": st.sampled_from([30, 19, 6, 1]),
        "kinds": st.lists(st.sampled_from(FEATURE_KINDS), min_size=1, max_size=5),
        "gaps": st.sampled_from([0.0, 0.15]),
        "masked": st.sampled_from([0.0, 0.0, 0.3]),
        "weighted": st.booleans(),
    }
)


def assert_same_tree(table, learner, model):
    naive = NaiveTree(table, learner)
    # Other rows of the same values, with gaps that training never saw.
    rng = np.random.default_rng(0)
    X = rng.permuted(np.tile(table.features.values, (2, 1)), axis=0)
    X[rng.random(X.shape) < 0.1] = np.nan
    features = type(table.features)(X, table.features.n_categories, table.features.names)
    assert model.size == naive.size
    assert_allclose(model.predict(features), naive.predict(X), atol=1e-9)


@pytest.mark.parametrize("n_classes", TARGETS, ids=lambda own: f"{own[-3:]} of {len(own)}")
@given(learner=learners, shape=shapes)
@settings(max_examples=25)
def test_any_table_and_settings(n_classes, learner, shape):
    table = random_table(n_classes=n_classes, **shape)
    model = fit_all(learner, table)
    assert_same_tree(table, learner, model)
    thin = as_sparse(table)
    assert_array_equal(fit_all(learner, thin).predict(thin.features), model.predict(table.features))


@pytest.mark.parametrize("n_targets", [1, 3, 8, 20])
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_many_features_in_tiny_nodes(n_targets, gaps):
    table = random_table(1, 14, ["number"] * 70, [0] * n_targets, gaps)
    learner = ClusteringTree(shrinkage=0)
    assert_same_tree(table, learner, fit_all(learner, table))


@pytest.mark.parametrize("weighted", [False, True])
def test_many_rare_labels(weighted):
    kinds = ["rare", "number", "signed", "few", "rare"]
    table = random_table(2, 60, kinds, [2] * 40, weighted=weighted, rarity=0.04)
    learner = ClusteringTree(min_samples_leaf=2, shrinkage=0)
    assert_same_tree(table, learner, fit_all(learner, table))


def test_shrinkage_follows_its_formula():
    table = random_table(3, 70, ["number", "few"], [0, 0, 0])
    learner = ClusteringTree()
    expected = NaiveTree(table, learner).predict_shrunk(table.features.values, learner.shrinkage)
    assert_allclose(fit_all(learner, table).predict(table.features), expected, atol=1e-9)


@pytest.mark.parametrize("missing", ["learn", "blend"])
@pytest.mark.parametrize("n_classes", [[0], [2] * 6, [0, 3]])
def test_sorting_on_demand_finds_the_tests_of_inherited_lists(missing, n_classes):
    """Large enough for every way to sort, and for the screen's rounding to build up."""
    table = random_table(4, 9000, FEATURE_KINDS, n_classes, gaps=0.002)
    X = table.features.values
    X[:, 2] *= np.random.default_rng(0).random(len(X)) < 0.08
    learner = ClusteringForest(bootstrap=False, max_features=None, missing=missing)
    settings = learner._settings(table)
    inherited, sorted_anew = (
        TreeFitter(table, settings._replace(keep_lists=keep), False, 1, 0, 1).predict_groups(
            [tuple(range(len(n_classes)))], table.features
        )
        for keep in (True, False)
    )
    assert inherited.sizes == sorted_anew.sizes > 1000
    assert_allclose(inherited.outputs, sorted_anew.outputs, atol=1e-9)
