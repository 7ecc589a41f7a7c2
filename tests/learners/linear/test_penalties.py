"""Choosing penalties and calibrating on held-out rows, against refitting."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit
from sklearn import linear_model

from mtp_study import MeanRegularizedRegressor, PartitionSearchRegressor, RidgeClassifier
from mtp_study.data.encoding import encode
from mtp_study.data.planted import make_planted
from mtp_study.errors import InputError
from mtp_study.learners.linear.mean_regularized import MeanRegularized
from mtp_study.learners.linear.path import Path
from mtp_study.learners.linear.readout import _platt
from mtp_study.learners.linear.ridge import Ridge
from mtp_study.learners.linear.spectrum import Spectrum
from mtp_study.partition import Partition, all_partitions
from tests.learners.tables import fit_all, linear_table, table_of


def path_of(table):
    design = Ridge(scale=False)._design(table, 0)
    return Path(design, table, np.arange(len(table)), table.targets.values, 0)


def refitted_residuals(table, alpha):
    X, Y, residuals = table.features.values, table.targets.values, []
    for row, others in enumerate(~np.eye(len(X), dtype=bool)):
        model = linear_model.Ridge(alpha).fit(X[others], Y[others], table.weights[others])
        residuals.append(Y[row] - model.predict(X[[row]])[0])
    return np.array(residuals)


@pytest.mark.parametrize("n_features", [4, 30])
@pytest.mark.parametrize("alpha", [1e-4, 10])
def test_leave_one_out_equals_refitting(n_features, alpha):
    table = linear_table(15, n_features, weighted=True)
    assert_allclose(path_of(table).residuals(alpha), refitted_residuals(table, alpha), 0, 1e-5)


def test_ridge_chooses_the_penalties_that_ridge_cv_does():
    table = linear_table(40, 15)
    table.targets.values[:] += np.random.default_rng(1).normal(size=(40, 3)) * [0, 4, 30]
    peer = linear_model.RidgeCV(path_of(table).grid, alpha_per_target=True)
    peer.fit(table.features.values, table.targets.values)
    assert len(set(peer.alpha_)) == 3
    assert_allclose(fit_all(Ridge(scale=False), table).penalties, peer.alpha_)


def test_a_group_gets_the_pair_of_penalties_with_the_least_error():
    table = linear_table(25, 12, 4)
    group = table.select((0, 2, 3))
    path = path_of(group)

    def loss(pair):
        own, shared = map(path.residuals, pair)
        return ((own + (shared - own).mean(axis=1, keepdims=True)) ** 2).sum()

    model = MeanRegularized(scale=False).prepare(table).fit((0, 2, 3))
    assert_allclose(model.penalties[:, 0], min(product(path.grid, repeat=2), key=loss))


def test_one_factorisation_serves_every_group_and_penalty(monkeypatch):
    calls, real = [], Spectrum.fit
    monkeypatch.setattr(Spectrum, "fit", lambda *args: calls.append(1) or real(*args))
    table = linear_table(n_targets=5)
    groups = sorted({group for partition in all_partitions(5) for group in partition})
    fitter = MeanRegularized().prepare(table)
    batch = fitter.predict_groups(groups, table.features)
    one_by_one = np.hstack([fitter.fit(group).predict(table.features) for group in groups])
    assert_allclose(batch.outputs, one_by_one)
    assert len(calls) == 1


def test_copies_of_a_subject_do_not_flatter_small_penalties():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(30), 4)
    table = table_of(rng.normal(size=(30, 40))[subjects], rng.normal(size=(30, 3))[subjects])
    assert fit_all(Ridge(), table).penalties.max() < 0.1
    assert fit_all(Ridge(random_state=0), replace(table, subjects=subjects)).penalties.min() > 10


def test_platt_scaling_finds_its_optimum():
    rng = np.random.default_rng(0)
    x, weights = 3 * rng.normal(size=300), rng.uniform(0.5, 1.5, 300)
    for y in (rng.random(300) < expit(x - 4), x > 6):

        def loss(p, y=y):
            margins = p[0] * x + p[1]
            prior = ((p[0] - 1) ** 2 + (p[1] + 3) ** 2) / 2
            return weights @ (np.logaddexp(0, margins) - y * margins) + prior

        assert_allclose(_platt(x, y * 1.0, weights, -3.0), minimize(loss, [0, 0]).x, atol=1e-4)


def test_probabilities_are_calibrated():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 5))
    chances = expit(X[:, :3] * [3, 1, 0] - [0, 3, 1])
    Y = rng.random(chances.shape) < chances
    predicted = np.column_stack([p[:, 1] for p in RidgeClassifier().fit(X, Y).predict_proba(X)])
    assert np.abs(predicted - chances).mean(axis=0).max() < 0.015


def planted(seed, missing=0.0, **options):
    """The set, 40 rows of it to train on, and 400 to test on."""
    data = make_planted(n_rows=440, n_features=30, kind="linear", noise=0.7, seed=seed, **options)
    table = encode(data)[0]
    train = table.take(np.arange(40))
    train.targets.values[
        np.random.default_rng(seed).random(train.targets.values.shape) < missing
    ] = np.nan
    return data, train, table.take(np.arange(40, 440))


@pytest.mark.parametrize(
    "task, missing", [("regression", 0), ("regression", 0.4), ("multilabel", 0)]
)
@pytest.mark.parametrize("seed", range(3))
def test_sharing_beats_ridge_on_related_targets(seed, task, missing):
    _, train, test = planted(seed, missing, groups=1, group_size=8, task=task)
    alone, shared = (
        ((fit_all(learner, train).predict(test.features) - test.targets.values) ** 2).mean()
        for learner in (Ridge(), MeanRegularized(random_state=0))
    )
    assert shared < 0.9 * alone


@pytest.mark.parametrize("seed", range(3))
def test_a_search_recovers_planted_groups_and_beats_the_global_model(seed):
    data = make_planted(n_rows=480, n_features=30, kind="linear", noise=0.7, seed=seed)
    train, test = (data.X[:80], data.Y[:80]), (data.X[80:], data.Y[80:])
    search = PartitionSearchRegressor(MeanRegularized(), n_jobs=1, random_state=0).fit(*train)
    names = list(data.Y)
    assert Partition.parse(search.partition_, names) == Partition.parse(data.true_partition, names)
    assert search.score(*test) > MeanRegularizedRegressor().fit(*train).score(*test) + 0.02


def test_a_table_too_large_to_factorise_is_refused(monkeypatch):
    monkeypatch.setattr("mtp_study.learners.linear.mean_regularized.LARGEST_FACTORIZATION", 4)
    with pytest.raises(InputError, match="feature_map=rbf"):
        MeanRegularized().prepare(linear_table())
