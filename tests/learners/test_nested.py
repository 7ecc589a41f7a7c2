"""Stacking, chains and tuned thresholds."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import linear_model, metrics, multioutput

from mtp_study import (
    ChainClassifier,
    ChainRegressor,
    PartitionSearchRegressor,
    RidgeClassifier,
    ThresholdedClassifier,
)
from mtp_study.errors import InputError
from mtp_study.learners.base import Fitter, Learner, Model
from mtp_study.learners.chain import Chain
from mtp_study.learners.knn import Knn
from mtp_study.learners.linear.mean_regularized import MeanRegularized
from mtp_study.learners.linear.ridge import Ridge
from mtp_study.learners.partitioned import Partitioned
from mtp_study.learners.stacking import Stacking
from mtp_study.learners.thresholded import best_threshold
from tests.learners.tables import fit_all, linear_table, messy_table, shipped, table_of


@dataclass
class Recognizer(Fitter, Model):
    """Predicts 1 if it trained on a row whose first feature is this one's or, by `later`, above."""

    seen: np.ndarray
    later: bool
    width: int = 1
    size = 1

    def fit(self, group, n_jobs=1):
        return replace(self, width=len(group))

    def predict(self, features):
        keys = features.values[:, 0]
        knows = keys <= self.seen.max() if self.later else np.isin(keys, self.seen)
        return np.tile(knows[:, None], self.width).astype(float)


@pytest.fixture
def spy():
    """A learner of recognizers, which lists the tables that it is given."""

    class Spy(Learner):
        tables = []  # noqa: RUF012

        def prepare(self, table):
            self.tables.append(table)
            return Recognizer(table.features.values[:, 0], table.times is not None)

    return Spy


def keyed_labels(beside):
    keys = np.arange(60) if beside is None else np.arange(60) // 3
    Y = np.random.default_rng(0).integers(2, size=(60, 3))
    return table_of(keys[:, None] * 1.0, Y, [2, 2, 2], **({beside: keys} if beside else {}))


@pytest.mark.parametrize("beside", [None, "subjects", "times"])
@pytest.mark.parametrize("partitioned", [False, True])
def test_level_2_never_sees_a_prediction_by_a_model_that_trained_on_the_row(
    spy, beside, partitioned
):
    table = keyed_labels(beside)
    level1 = Partitioned(spy(), [[0, 2], [1]]) if partitioned else spy()
    model = fit_all(Stacking(level1, spy(), random_state=0), table)
    links = spy.tables[-1].features.values[:, 1:]
    assert links.shape[1] == 3
    assert len(links) >= (45 if beside == "times" else 60)
    assert_array_equal(links, 0)
    # The level 1 that is kept does know these rows, so a leak would have shown.
    assert all(first.predict(table.features).all() for first in model.level1)


@pytest.mark.parametrize("beside", [None, "subjects", "times"])
def test_out_of_fold_links_come_from_models_that_never_saw_the_row(spy, beside):
    fit_all(Chain(spy(), links="out_of_fold", random_state=0), keyed_labels(beside))
    links = spy.tables[-1].features.values[:, 1:]
    assert links.shape == (60, 2)
    assert not (links == 1).any()
    assert (links == 0).sum() >= 90


@pytest.mark.parametrize("hard", [False, True])
@pytest.mark.parametrize("passthrough", [False, True])
def test_level_2_sees_what_the_settings_say(spy, hard, passthrough):
    fit_all(Stacking(Ridge(), spy(), hard=hard, passthrough=passthrough, n_folds=2), messy_table())
    values = spy.tables[-1].features.values
    assert values.shape[1] == 7 * passthrough + 7
    assert np.isin(values[:, -5:], [0, 1]).all() == hard


def test_level_1_is_a_model_a_target_unless_it_is_partitioned():
    table, inner = linear_table(), MeanRegularized(1e9, 0)
    fitter = inner.prepare(table)
    for level1, groups in [
        (inner, [(0,), (1,), (2,)]),
        (Partitioned(inner, [[0, 1], [2]]), [(0, 1), (2,)]),
    ]:
        model = fit_all(Stacking(level1, Ridge()), table)
        first = np.hstack([part.predict(table.features) for part in model.level1])
        assert_allclose(first, fitter.predict_groups(groups, table.features).outputs)


def test_a_search_at_level_1_is_given_all_the_targets():
    search = PartitionSearchRegressor(MeanRegularized(), n_jobs=1, random_state=0)
    (first,) = fit_all(Stacking(search, Ridge(), n_folds=2), linear_table()).level1
    assert sum(map(len, first.estimators[0].partition_)) == 3


def test_stacking_lends_one_targets_model_to_another():
    """Fifteen rows cannot show the wave, but can show that it is the other target's."""
    X = np.random.default_rng(0).normal(size=(300, 1))
    table = table_of(X, np.sin(6 * X) * [1, -2])
    table.targets.values[15:, 1] = np.nan
    predicted = fit_all(Stacking(Knn(), Ridge(), random_state=0), table).predict(table.features)
    alone = fit_all(Knn(), table).predict(table.features)
    errors = [np.abs(p[:, 1] + 2 * np.sin(6 * X[:, 0])).mean() for p in (predicted, alone)]
    assert errors[0] < errors[1] / 2


def test_nested_learners_are_swapped_from_the_command_line():
    overrides = "learner@learner.estimator=stacking", "learner@learner.estimator.level2=ridge"
    learner = shipped("thresholded", *overrides)
    assert isinstance(learner.estimator, Stacking)
    assert isinstance(learner.estimator.level2, Ridge)


@pytest.mark.parametrize("order", [None, [2, 0, 1]])
def test_chains_equal_scikit_learns(order):
    table = linear_table(80)
    X, Y = table.features.values, table.targets.values
    Y = (Y - Y.mean(axis=0)) / Y.std(axis=0)
    ridge, logistic = linear_model.Ridge(20), linear_model.LogisticRegression(tol=1e-10)
    ours = ChainRegressor(ridge, order=order).fit(X, Y).predict(X)
    assert_allclose(ours, multioutput.RegressorChain(ridge, order=order).fit(X, Y).predict(X))
    ours = ChainClassifier(logistic, order=order).fit(X, Y > 0).predict_proba(X)
    theirs = multioutput.ClassifierChain(logistic, order=order).fit(X, Y > 0).predict_proba(X)
    assert_allclose(np.array(ours)[:, :, 1].T, theirs, atol=1e-6)


def test_an_ensemble_is_the_mean_of_its_chains():
    table = linear_table(n_targets=4)
    model = fit_all(Chain(Ridge(20.0), n_chains=3, random_state=0), table)
    orders = [[int(link.outputs[0]) for link in chain] for chain in model.chains]
    singles = [fit_all(Chain(Ridge(20.0), order=o), table).predict(table.features) for o in orders]
    assert len(set(map(tuple, orders))) == 3
    assert_allclose(model.predict(table.features), np.mean(singles, axis=0))


@pytest.mark.parametrize("order", [["y0", "y1"], ["y0", "y0", "y1"], ["y0", "y1", "z"], "y0", 3])
def test_a_bad_order_is_refused(order):
    with pytest.raises(InputError):
        Chain(order=order).prepare(linear_table())


@given(st.sampled_from(["f1", "balanced_accuracy", "accuracy"]), st.integers(0, 999))
def test_the_threshold_is_the_best_there_is(metric, seed):
    rng = np.random.default_rng(seed)
    chances, weights = rng.integers(1, 6, 20) / 6, rng.uniform(0.1, 2, 20)
    truth = np.append([0.0, 1.0], rng.random(18) < chances[2:] ** 2)

    def score(threshold):
        return getattr(metrics, f"{metric}_score")(
            truth, chances > threshold, sample_weight=weights
        )

    best = max(map(score, (np.arange(6) + 0.5) / 6))
    assert score(best_threshold(metric, chances, truth, weights)) == pytest.approx(best)


def test_tuned_thresholds_raise_f1_on_rare_labels_and_keep_the_ranking():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 4))
    Y = X[:, :2] + 1.5 * rng.normal(size=(2000, 2)) > 2.5
    plain = RidgeClassifier().fit(X[:1000], Y[:1000])
    tuned = ThresholdedClassifier(Ridge(), random_state=0).fit(X[:1000], Y[:1000])
    f1 = [metrics.f1_score(Y[1000:], m.predict(X[1000:]), average="macro") for m in (plain, tuned)]
    assert f1[1] > f1[0] + 0.1
    before, after = (np.array(m.predict_proba(X))[:, :, 1].T for m in (plain, tuned))
    assert_array_equal(before.argsort(axis=0), after.argsort(axis=0))
    assert_array_equal(after > 0.5, before > tuned.model_.thresholds)
