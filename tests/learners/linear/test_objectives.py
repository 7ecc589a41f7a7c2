"""The linear learners against a general-purpose optimiser, and at their limits."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.linalg import sqrtm
from scipy.optimize import least_squares
from scipy.spatial.distance import cdist
from sklearn.linear_model import LinearRegression

from mtp_study.learners.inputs import row_weights
from mtp_study.learners.linear.mean_regularized import MeanRegularized
from mtp_study.learners.linear.ridge import Ridge
from tests.learners.tables import fit_all, linear_table, table_of


def optimised(Phi, table, penalty_terms):
    """Predictions for the rows of `Phi`, whose first rows are the table's."""
    Y, roots = table.targets.values, np.sqrt(row_weights(table))[:, None]

    def predict(flat):
        theta = flat.reshape(-1, Y.shape[1])
        return theta[0] + Phi @ theta[1:]

    def terms(flat):
        errors = roots * (Y - predict(flat)[: len(Y)])
        penalties = penalty_terms(flat.reshape(-1, Y.shape[1])[1:])
        return np.concatenate([errors[~np.isnan(Y)], penalties.ravel()])

    start = np.zeros((Phi.shape[1] + 1) * Y.shape[1])
    return predict(least_squares(terms, start, "cs", xtol=1e-14, ftol=1e-14, gtol=1e-12).x)


def pull_and_shrink(alpha, mean_alpha):
    def terms(theta):
        mean = theta.mean(axis=1, keepdims=True)
        return np.hstack([alpha**0.5 * (theta - mean), (mean_alpha * theta.shape[1]) ** 0.5 * mean])

    return terms


def with_new_rows(**shape):
    table = linear_table(30, **shape)
    return table.take(np.arange(20)), table.features


shapes = st.fixed_dictionaries(
    {
        "n_features": st.sampled_from([1, 4, 25]),
        "missing": st.sampled_from([0, 0.3]),
        "weighted": st.booleans(),
        "seed": st.integers(0, 99),
    }
)
penalties = st.floats(0.01, 100)


@given(shapes, st.lists(penalties, min_size=3, max_size=3))
def test_ridge_minimises_its_objective(shape, alphas):
    table, rows = with_new_rows(**shape)
    expected = optimised(rows.values, table, lambda theta: np.sqrt(alphas) * theta)
    assert_allclose(fit_all(Ridge(alphas, scale=False), table).predict(rows), expected, 0, 1e-6)


@given(shapes, penalties, penalties)
def test_mean_regularized_minimises_its_objective(shape, alpha, mean_alpha):
    table, rows = with_new_rows(**shape)
    expected = optimised(rows.values, table, pull_and_shrink(alpha, mean_alpha))
    model = fit_all(MeanRegularized(alpha, mean_alpha, scale=False), table)
    assert_allclose(model.predict(rows), expected, 0, 1e-6)


@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize("n_landmarks", [8, 20])
@pytest.mark.parametrize("kind", ["polynomial", "rbf", "exponential"])
def test_kernels_minimise_the_objective_on_their_feature_map(kind, n_landmarks, missing):
    table, rows = with_new_rows(missing=missing, weighted=True)
    settings = {"feature_map": kind, "n_landmarks": n_landmarks, "scale": False, "random_state": 0}
    model = fit_all(MeanRegularized(2.0, 0.1, **settings), table)
    landmarks, X = model.feature_map.landmarks, model.feature_map.inputs.transform(rows)
    unit = cdist(landmarks, landmarks, "sqeuclidean").mean()
    kernel = {
        "polynomial": lambda A: (1 + A @ landmarks.T / unit) ** 2,
        "rbf": lambda A: np.exp(-cdist(A, landmarks, "sqeuclidean") / unit),
        "exponential": lambda A: np.exp(-cdist(A, landmarks) / unit**0.5),
    }[kind]
    Phi = kernel(X) @ np.linalg.inv(sqrtm(kernel(landmarks)))
    assert len(landmarks) == n_landmarks
    assert_allclose(model.predict(rows), optimised(Phi, table, pull_and_shrink(2, 0.1)), 0, 1e-6)
    alone = fit_all(Ridge(2.0, **settings), table).predict(rows)
    assert_allclose(alone, optimised(Phi, table, pull_and_shrink(2, 2)), 0, 1e-6)


def test_scaling_puts_the_objective_on_standardised_targets():
    table, rows = with_new_rows()
    Y = table.targets.values * [1, 100, 0.01]
    model = fit_all(MeanRegularized(5.0, 0.0, reach=None), table_of(table.features.values, Y))
    standardised = table_of(table.features.values, Y / Y.std(axis=0))
    expected = optimised(
        model.feature_map.inputs.transform(rows), standardised, pull_and_shrink(5, 0)
    )
    assert_allclose(model.predict(rows) / Y.std(axis=0), expected, 0, 1e-6)


@pytest.mark.parametrize("learner", [Ridge(0, reach=None), MeanRegularized(0, 0, reach=None)])
@pytest.mark.parametrize("missing", [0, 0.2])
def test_no_penalty_gives_independent_least_squares(learner, missing):
    table, rows = with_new_rows(missing=missing)
    X, predictions = table.features.values, fit_all(learner, table).predict(rows)
    for y, predicted in zip(table.targets.values.T, predictions.T, strict=True):
        alone = LinearRegression().fit(X[~np.isnan(y)], y[~np.isnan(y)])
        assert_allclose(predicted, alone.predict(rows.values), 0, 1e-6)


@pytest.mark.parametrize("alpha", [1e12, np.inf])
@pytest.mark.parametrize("missing", [0, 0.2])
def test_a_huge_pull_gives_one_shared_model(alpha, missing):
    table, rows = with_new_rows(missing=missing)
    row, target = np.nonzero(~np.isnan(table.targets.values))
    pooled = np.hstack([table.features.values[row], np.eye(3)[target]])
    shared = np.linalg.lstsq(pooled, table.targets.values[row, target])[0]
    model = fit_all(MeanRegularized(alpha, 0, scale=False), table)
    assert_allclose(model.predict(rows), (rows.values @ shared[:5])[:, None] + shared[5:], 0, 1e-7)


def test_a_huge_penalty_gives_the_mean():
    table, rows = with_new_rows()
    predictions = fit_all(Ridge(1e14), table).predict(rows)
    assert_allclose(predictions - table.targets.values.mean(axis=0), 0, atol=1e-6)


@pytest.mark.parametrize("learner", [Ridge(3.0), MeanRegularized(30.0, 0.5)])
def test_at_given_penalties_a_weight_is_a_repeat(learner):
    table, rows = with_new_rows(missing=0.1)
    counts = np.random.default_rng(0).integers(4, size=len(table))
    weighted = fit_all(learner, replace(table, weights=counts.astype(float)))
    repeated = fit_all(learner, table.take(np.repeat(np.arange(len(table)), counts)))
    assert_allclose(weighted.predict(rows), repeated.predict(rows), 0, 1e-7)


def test_conjugate_gradients_agree_with_the_factorisation(monkeypatch):
    X = sparse.random_array((120, 90), density=0.1, format="csr", rng=0)
    table = replace(
        linear_table(120, weighted=True), features=table_of(X, X[:, :1].toarray()).features
    )
    direct = fit_all(Ridge([1, 2, 3]), table).predict(table.features)
    monkeypatch.setattr("mtp_study.learners.linear.ridge.LARGEST_FACTORIZATION", 50)
    assert_allclose(fit_all(Ridge([1, 2, 3]), table).predict(table.features), direct, 0, 1e-5)
