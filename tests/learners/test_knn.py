from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.neighbors import KNeighborsRegressor

from mtp_study.learners.knn import _SIZES, Knn
from tests.learners.tables import fit_all, linear_table, table_of


def test_uniform_weights_give_scikit_learns_mean_over_the_rows_that_know_the_target():
    table, new = linear_table(missing=0.3), linear_table(seed=1).features
    model = fit_all(Knn(4, weights="uniform"), table)
    for y, predicted in zip(table.targets.values.T, model.predict(new).T, strict=True):
        peer = KNeighborsRegressor(4).fit(model.X[~np.isnan(y)], y[~np.isnan(y)])
        assert_allclose(predicted, peer.predict(model.inputs.transform(new)))


def test_distance_weights_fall_to_zero_at_the_first_row_left_out():
    table, new = linear_table(weighted=True), linear_table(5, seed=1).features
    model = fit_all(Knn(4), table)
    for x, predicted in zip(model.inputs.transform(new), model.predict(new), strict=True):
        distances = np.linalg.norm(model.X - x, axis=1)
        weights = table.weights * np.maximum(np.sort(distances)[4] - distances, 0)
        assert_allclose(predicted, np.average(table.targets.values, 0, weights), atol=1e-3)


def test_each_target_gets_the_size_with_the_least_leave_one_out_error():
    table = linear_table(200, 2)
    Y = table.targets.values
    Y += np.random.default_rng(1).normal(size=Y.shape) * [0, 3, 30]
    model = fit_all(Knn(weights="uniform"), table)
    peers = [KNeighborsRegressor(size).fit(model.X, Y) for size in _SIZES]
    losses = [((peer.predict(None) - Y) ** 2).sum(axis=0) for peer in peers]
    assert model.sizes.tolist() == _SIZES[np.argmin(losses, axis=0)].tolist()
    assert len(set(model.sizes)) == 3


@pytest.mark.parametrize("by_subject", [False, True])
def test_copies_of_a_subject_do_not_flatter_small_neighbourhoods(by_subject):
    rng, subjects = np.random.default_rng(0), np.repeat(np.arange(60), 4)
    table = table_of(rng.normal(size=(60, 3))[subjects], rng.normal(size=(60, 1))[subjects])
    model = fit_all(Knn(random_state=0), replace(table, subjects=subjects if by_subject else None))
    assert (model.sizes[0] > 10) == by_subject


def test_no_more_than_max_rows_are_kept():
    assert fit_all(Knn(max_rows=25, random_state=0), linear_table()).X.shape[0] == 25
