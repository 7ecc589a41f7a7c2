import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingRegressor

from mtp_study import InputError, LocalBoostingRegressor
from mtp_study.learners.local_boosting.binning import Binning
from mtp_study.learners.local_boosting.learner import LocalBoosting
from tests.learners.tables import fit_all, table_of


def slow_tree(X, gradient, curvature, depth, penalty):
    """Each row's step, from trying every test at every node."""

    def worth(rows):
        return gradient[rows].sum() ** 2 / (curvature[rows].sum() + penalty)

    steps, best, side = np.empty(len(X)), worth(slice(None)), None
    for column in X.T if depth else []:
        for low in (column <= value for value in np.unique(column)):
            large_enough = min(curvature[low].sum(), curvature[~low].sum()) >= penalty - 1e-9
            if large_enough and worth(low) + worth(~low) > best * (1 + 1e-9):
                best, side = worth(low) + worth(~low), low
    if side is None:
        return np.full(len(X), -gradient.sum() / (curvature.sum() + penalty))
    for rows in (side, ~side):
        steps[rows] = slow_tree(X[rows], gradient[rows], curvature[rows], depth - 1, penalty)
    return steps


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(1, 5), st.booleans())
def test_the_kernel_agrees_with_a_slow_booster(seed, depth, least, label):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, [2, 5, 12], size=(50, 3)).astype(float)
    y, weights = X @ [2, 1, 0.3] + rng.normal(size=50), 1.0 * rng.integers(1, 4, 50)
    y = 1.0 * (y > np.median(y)) if label else y
    mean = np.average(y, weights=weights)
    margins = np.full(50, logit(mean) if label else mean)
    for _ in range(3):
        outputs = expit(margins) if label else margins
        curvature = weights * (outputs * (1 - outputs) if label else 1)
        penalty = least / 4 if label else least
        margins = margins + 0.5 * slow_tree(X, weights * (outputs - y), curvature, depth, penalty)
    table = table_of(X, y[:, None], [2 * label], weights=weights)
    learner = LocalBoosting(3, learning_rate=0.5, max_depth=depth, min_samples_leaf=least)
    predicted = fit_all(learner, table).predict(table.features)[:, 0]
    assert_allclose(predicted, expit(margins) if label else margins, atol=1e-9)


def test_many_values_share_bins_evenly_and_a_constant_gets_none():
    X = np.c_[np.random.default_rng(0).lognormal(size=640), np.ones(640), np.arange(640) % 3]
    table = table_of(X, X[:, :1])
    binning = Binning.fit(table)
    assert binning.n_bins.tolist() == [64, 3]
    assert set(np.bincount(binning.transform(table.features)[:, 0])) == {10}


def test_it_is_about_as_accurate_as_scikit_learns_boosting():
    rng = np.random.default_rng(0)
    X = rng.random((2000, 10))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 10 * X[:, 2] + rng.normal(size=2000)
    ours, peer = (
        np.abs(model.fit(X[:1000], y[:1000]).predict(X[1000:]) - y[1000:]).mean()
        for model in (LocalBoostingRegressor(), HistGradientBoostingRegressor())
    )
    assert ours < 1.03 * peer


@pytest.mark.parametrize("setting, value", [("max_depth", 30), ("learning_rate", 5)])
def test_a_setting_past_its_limit_is_refused(setting, value):
    with pytest.raises(InputError, match=f"{setting} .* at most"):
        LocalBoostingRegressor(**{setting: value}).fit(np.eye(4), np.arange(4.0))
