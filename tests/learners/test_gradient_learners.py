"""The loss that boosting and the network share, and what is particular to each."""

import sys

import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose
from sklearn.neural_network import MLPRegressor

from mtp_study.errors import InputError
from mtp_study.learners.boosting import Boosting
from mtp_study.learners.outputs import OutputScale
from mtp_study.learners.shared_net import SharedNet
from tests.learners.tables import fit_all, linear_table, messy_table, table_of


def test_gradient_and_curvature_are_the_losss_derivatives():
    table = messy_table(30, missing=0.2).select((0, 2, 3))
    scale, values = OutputScale.fit(table), table.targets.values
    margins = np.random.default_rng(0).normal(size=values.shape)
    for output, step in enumerate(1e-6 * np.eye(values.shape[1])):
        loss, gradient = (
            (f(margins + step, values) - f(margins - step, values)) / 2e-6
            for f in (scale.loss, scale.gradient)
        )
        assert_allclose(scale.gradient(margins, values)[:, output], loss.sum(axis=1), atol=1e-6)
        known = ~np.isnan(values[:, output])
        assert_allclose(scale.curvature(margins)[known, output], gradient[known, output], atol=1e-6)


def test_boosting_equals_xgboost_on_standardised_targets():
    table = linear_table(100)
    X, Y = table.features.values, table.targets.values
    Y = (Y - Y.mean(axis=0)) / Y.std(axis=0)
    settings = {"n_estimators": 10, "subsample": 1.0, "colsample_bynode": 1.0, "max_depth": 2}
    learner = Boosting(**settings, n_jobs=1, random_state=0)
    peer = xgboost.XGBRegressor(**learner.get_params(), multi_strategy="multi_output_tree")
    ours = fit_all(learner, table_of(X, Y)).predict(table.features)
    assert_allclose(ours, peer.fit(X, Y).predict(X), atol=1e-5)


def test_boosting_says_how_to_get_xgboost(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(InputError, match=r"pip install 'mtp-study\[boosting\]'"):
        Boosting().prepare(linear_table())


def test_early_stopping_keeps_the_network_from_learning_noise():
    rng = np.random.default_rng(0)
    table = table_of(rng.normal(size=(640, 40)), rng.normal(size=(640, 2)))
    stopped, unstopped = (
        fit_all(SharedNet(alpha=0, max_epochs=15, patience=patience, random_state=0), table)
        for patience in (3, None)
    )
    assert stopped.predict(table.features).std() < unstopped.predict(table.features).std() / 3


def test_the_network_does_not_swallow_ctrl_c(monkeypatch):
    def interrupted(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPRegressor, "_backprop", interrupted)
    with pytest.raises(KeyboardInterrupt), pytest.warns(UserWarning, match="interrupted"):
        fit_all(SharedNet(), linear_table())
