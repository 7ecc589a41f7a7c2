import json

import numpy as np
import pytest
from sklearn.metrics import r2_score

from mtp_study import (
    AutoSearcher,
    ClusteringForestRegressor,
    KnnRegressor,
    PartitionSearchClassifier,
    PartitionSearchRegressor,
    Portfolio,
    RidgeRegressor,
    load_dataset,
)
from mtp_study.search.shrinkage import shrink
from tests.studies import experiment, run_folds

SMALL = Portfolio([ClusteringForestRegressor(n_estimators=30), RidgeRegressor(), KnnRegressor()])


def fitted(data, **settings):
    return PartitionSearchRegressor(random_state=0, repeats=1, **settings).fit(data.X, data.Y)


def test_shrinkage_comes_nearer_the_truth_and_keeps_a_clear_signal():
    rng = np.random.default_rng(0)
    targets, sizes = np.arange(400) % 8, rng.integers(1, 9, 400)
    truth = 3.0 * targets + np.log(sizes) + 0.3 * rng.normal(size=400)
    noise = rng.normal(size=(400, 5))
    noisy = truth[:, None] + 2 * noise
    error = np.mean((shrink(noisy, targets, sizes, 5) - truth) ** 2)
    assert error < 0.3 * np.mean((noisy.mean(axis=1) - truth) ** 2)
    assert shrink(truth[:, None] + 0.01 * noise, targets, sizes, 5) == pytest.approx(
        truth, abs=0.03
    )


@pytest.mark.parametrize("fits", [0, 20, 100])
def test_the_budget_counts_fits(fits):
    study = experiment(
        "planted",
        searcher=("auto", {"fits": fits}),
        protocol=("nested", {"folds": 0, "repeats": 1}),
    )
    (record,) = run_folds(study)
    baselines, refits = 13 * 6, len(record.partition)
    assert fits / 2 <= record.groups_fitted - baselines <= fits + refits


def test_groups_of_unequal_size_are_recovered_and_stable():
    data = load_dataset("planted", groups=[6, 3, 2])
    model = fitted(data)
    assert model.partition_ == data.true_partition
    pairs = model.tables_["stability"]
    group_of = {int(name[1:]): n for n, group in enumerate(data.true_partition) for name in group}
    together = pairs["first"].map(group_of) == pairs["second"].map(group_of)
    assert pairs.share[together].mean() > 0.8 > 0.1 > pairs.share[~together].mean()


def test_without_evidence_the_better_baseline_stays():
    independent = load_dataset("planted", kind="independent", groups=2)
    assert len(fitted(independent).partition_) == 8
    doubting = fitted(load_dataset("planted"), searcher=AutoSearcher(evidence=1e3))
    assert len(doubting.partition_) in (1, 12)


def test_different_targets_get_different_learners():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 8))
    steps = 2.0 * ((X[:, 0] > 0) & (X[:, 1] > -0.5))
    Y = np.c_[X.sum(axis=1), X[:, ::2].sum(axis=1), steps, -steps] + 0.1 * rng.normal(size=(800, 4))
    model = PartitionSearchRegressor(SMALL, random_state=0).fit(X[:500], Y[:500])
    blend = model.tables_["blend"]
    assert blend.groupby("target").weight.sum().tolist() == pytest.approx([1] * 4)
    ridge = blend[blend.learner.str.startswith("Ridge")].set_index("target").weight
    assert ridge[[0, 1]].min() > 0.7 > 0.3 > ridge[[2, 3]].max()
    assert r2_score(Y[500:], model.predict(X[500:])) > 0.93
    assert "RidgeRegressor" in model.describe()


def test_boosting_carries_the_blend_where_it_suits_and_the_forest_is_not_searched():
    rng = np.random.default_rng(0)
    X = rng.random((900, 12))
    steps = (X[:, :6] > 0.6) * np.arange(1, 7)
    Y = np.c_[steps.sum(axis=1), steps[:, ::2].sum(axis=1), steps[:, 1:].sum(axis=1)]
    Y = Y + 0.3 * rng.normal(size=Y.shape)
    model = PartitionSearchRegressor("auto", random_state=0).fit(X[:300], Y[:300])
    blend = model.tables_["blend"]
    assert blend[blend.learner.str.startswith("LocalBoosting")].weight.min() > 0.8
    assert r2_score(Y[300:], model.predict(X[300:])) > 0.95
    assert len(model.results_) == 2
    assert "the search was skipped" in model.notes_[0]
    assert "LocalBoosting" in model.describe().splitlines()[1]


def test_a_budget_that_the_user_gave_is_spent_on_a_minor_learner_too():
    data = load_dataset("planted", kind="linear", n_rows=100, groups=2, group_size=2)
    assert len(fitted(data, estimator=SMALL).results_) == 2
    assert len(fitted(data, estimator=SMALL, searcher=AutoSearcher(fits=20)).results_) == 15


def test_the_partition_shown_is_one_that_the_blend_uses():
    shape = {"n_rows": 100, "n_features": 8, "groups": 2, "group_size": 2}
    model = fitted(load_dataset("planted", noise=0.3, **shape), estimator=SMALL)
    weights = model.tables_["blend"].query("partition != '[]'").groupby("partition").weight.sum()
    assert [[f"y{t}" for t in g] for g in json.loads(weights.idxmax())] == model.partition_
    linear = fitted(load_dataset("planted", kind="linear", noise=0.01, **shape), estimator=SMALL)
    assert len(linear.partition_) == 4
    assert linear.notes_[-1].startswith("No learner in the blend shares")


def test_a_blend_of_classifiers_gives_probabilities():
    data = load_dataset(
        "planted", task="multiclass", n_rows=120, n_features=6, groups=2, group_size=2
    )
    model = PartitionSearchClassifier("auto", random_state=0).fit(data.X, data.Y)
    assert np.sum(model.predict_proba(data.X), axis=2) == pytest.approx(1)
    assert model.best_score_ > 0.6


def test_a_blend_never_sees_test_rows():
    data = load_dataset("planted", n_rows=120, n_features=6, groups=2, group_size=2)
    protocol = "nested", {"folds": 0}
    (first,) = run_folds(experiment(data, SMALL, protocol=protocol))
    data.Y.iloc[first.test_rows] = 100.0
    (second,) = run_folds(experiment(data, SMALL, protocol=protocol))
    assert first.tables["blend"].equals(second.tables["blend"])
    assert (first.predictions == second.predictions).all()
