"""What a search relies on, and the cases that break other trees."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from mtp_study.learners.trees import ClusteringForest, ClusteringTree, ExtraTrees
from tests.learners.tables import fit_all, table_of
from tests.learners.trees.random_tables import FEATURE_KINDS, as_sparse, random_table

TABLE = random_table(0, 200, FEATURE_KINDS * 5, [0, 0, 2, 3, 0], gaps=0.05, masked=0.1)
FORESTS = [
    ClusteringForest(n_estimators=7, random_state=1),
    ClusteringForest(n_estimators=7, max_features=0.5, missing="blend", random_state=1),
    ExtraTrees(n_estimators=7, random_state=1),
]


@pytest.mark.parametrize("learner", [ClusteringTree(), *FORESTS], ids=repr)
def test_a_group_is_bit_identical_however_it_is_fitted(learner):
    groups = [(0, 3), (1,), (0, 1, 2, 3, 4), (2, 4)]
    batch = learner.prepare(TABLE).predict_groups(groups, TABLE.features)
    for table, n_jobs in [(TABLE, 1), (TABLE, 3), (as_sparse(TABLE), 1)]:
        models = [fit_all(learner, table.select(group), n_jobs) for group in groups]
        assert_array_equal(np.hstack([m.predict(table.features) for m in models]), batch.outputs)
        assert [model.size for model in models] == batch.sizes.tolist()


def test_threads_predict_what_one_does():
    model, features = fit_all(FORESTS[0], TABLE), TABLE.features.take(np.arange(8000) % 200)
    assert_array_equal(*(replace(model, n_jobs=n).predict(features) for n in (1, 2)))


def test_out_of_bag_rows_never_see_their_own_target():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 3))
    table = table_of(X, np.column_stack([rng.normal(size=400), X[:, 0]]))
    fitter = ClusteringForest(n_estimators=40, random_state=0).prepare(table)
    noise, signal = fitter.predict_out_of_bag([(0,), (1,)]).outputs.T
    assert abs(np.corrcoef(noise, table.targets.values[:, 0])[0, 1]) < 0.2
    assert np.corrcoef(signal, X[:, 0])[0, 1] > 0.95


def test_a_row_in_every_bag_has_no_out_of_bag_prediction():
    fitter = ClusteringForest(n_estimators=1, random_state=0).prepare(TABLE)
    outputs = fitter.predict_out_of_bag([(0, 1)]).outputs
    in_bag = np.isnan(outputs[:, 0])
    assert 0.5 < in_bag.mean() < 0.75
    assert_array_equal(outputs[~in_bag], fitter.fit((0, 1)).predict(TABLE.features)[~in_bag])


def toy(rows):
    X = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]] * 2)[list(rows)]
    return table_of(X, X[:, [0, 0, 1, 1]], [2] * 4)


def test_toy_needs_the_papers_numbers_of_tests():
    table = toy(range(8))
    batch = (
        ClusteringTree().prepare(table).predict_groups([(0, 1, 2, 3), (0, 1), (2,)], table.features)
    )
    assert batch.sizes.tolist() == [3, 1, 1]


@pytest.mark.parametrize("n_rows", [4, 5, 6, 7, 8])
def test_toy_is_learnt_exactly_from_a_few_rows(n_rows):
    for rows in combinations(range(8), n_rows):
        table = toy(rows)
        assert_allclose(
            fit_all(ClusteringTree(), table).predict(table.features), table.targets.values
        )


@pytest.mark.parametrize(("scale", "offset"), [(1, 2.0**30), (2.0**600, 0), (2.0**-600, 0)])
def test_units_and_offsets_cost_no_precision(scale, offset):
    table = random_table(0, 150, ["number"] * 3, [0, 0])
    Y = np.round(table.targets.values * 2**16) / 2**16
    plain, moved = (
        fit_all(ClusteringTree(), table_of(table.features.values, values)).predict(table.features)
        for values in (Y, Y * [scale, 1] + [offset, 0])
    )
    assert_allclose((moved - [offset, 0]) / [scale, 1], plain, atol=1e-6)


@pytest.mark.parametrize("learner", [ClusteringTree(), ExtraTrees(n_estimators=2)], ids=repr)
def test_neighbouring_floats_are_told_apart(learner):
    X = np.repeat([[1e9], [np.nextafter(1e9, np.inf)]], 4, axis=0)
    table = table_of(X, X > 1e9)
    assert_array_equal(fit_all(learner, table).predict(table.features), X > 1e9)


@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_the_scale_of_weights_does_not_matter(factor):
    weights = np.random.default_rng(0).uniform(0.5, 2, len(TABLE))
    plain, scaled = (
        fit_all(ClusteringTree(), replace(TABLE, weights=own)).predict(TABLE.features)
        for own in (weights, weights * factor)
    )
    assert_allclose(scaled, plain, atol=1e-9)


def test_an_unseen_category_gets_the_mean_over_the_seen_ones():
    for n_categories in (2, 3):
        codes = np.arange(12.0)[:, None] % n_categories
        table = table_of(codes, codes**2, n_categories=[n_categories])
        unseen = replace(table.features, values=np.array([[n_categories]], dtype=float))
        assert_allclose(fit_all(ClusteringTree(), table).predict(unseen), (codes**2).mean())


def test_hundreds_of_categories_are_parted_in_one_test():
    codes = np.arange(1800.0)[:, None] % 600
    table = table_of(codes, codes % 2, n_categories=[600])
    model = fit_all(ClusteringTree(), table)
    assert model.size == 1
    assert_allclose(model.predict(table.features), codes % 2, atol=1e-12)


@pytest.mark.parametrize("learner", [ClusteringTree(), *FORESTS[::2]], ids=repr)
def test_being_missing_is_a_signal(learner):
    X = np.random.default_rng(0).normal(size=(200, 1))
    X[::2] = np.nan
    table = table_of(X, np.isnan(X))
    assert np.abs(fit_all(learner, table).predict(table.features) - np.isnan(X)).mean() < 0.02


def test_a_tree_that_outgrows_its_working_space_is_grown_again():
    table = random_table(0, 40, ["number"] * 6, [0], gaps=0.5)
    table = replace(table, weights=np.full(40, 10.0))
    fitter = ClusteringTree(missing="blend", shrinkage=0).prepare(table)
    model = fitter.fit((0,))
    assert model.size > len(table)
    assert_array_equal(
        fitter.predict_groups([(0,)], table.features).outputs, model.predict(table.features)
    )


@pytest.mark.parametrize("learner", [ClusteringTree(max_depth=3), FORESTS[0]], ids=repr)
def test_a_sparse_matrix_too_large_to_be_dense(learner):
    X = sparse.random_array((30_000, 200_000), density=1e-6, format="csr", rng=0)
    flag = (np.arange(30_000) % 5 == 0)[:, None] * 1.0
    table = table_of(sparse.hstack([X, sparse.csr_array(flag)], format="csr"), flag)
    outputs = fit_all(learner, table).predict(table.features)
    assert outputs[::5].mean() > 0.9 > 0.1 > outputs[1::5].mean()


def test_without_redrawing_a_node_can_draw_only_useless_features():
    X = np.column_stack([np.arange(20.0), np.zeros((20, 9))])
    table = table_of(X, X[:, :1] > 9)
    forest = ClusteringForest(n_estimators=400, max_features=1, bootstrap=False, random_state=0)
    assert fit_all(forest, table).size == 400
    assert 20 < fit_all(forest.set_params(redraw=False), table).size < 60
