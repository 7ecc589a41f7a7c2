from dataclasses import replace

import numpy as np
import pytest

from mtp_study import InputError, PartitionSearchRegressor, Tuner, load_dataset
from tests.studies import configured, experiment, run_folds

SPACE = {"min_samples_leaf": {"low": 1, "high": 30, "log": True}}
UNPRUNED = "tree", {"shrinkage": 0.0, "min_samples_leaf": 1}
DATA = load_dataset("planted", n_rows=150, n_features=6, groups=2, group_size=2)
WHEN = pytest.mark.parametrize("when", ["before", "after", "joint"])


def tuned(when, data=DATA, space=SPACE, metric=None, **settings):
    tuner = configured("tune", when, **{"trials": 6} | settings)
    protocol = "nested", {"folds": [0], "repeats": 1}
    study = experiment(data, UNPRUNED, "greedy", protocol, space, tuner=tuner, metric=metric)
    return run_folds(study)[0]


@WHEN
def test_tuning_never_sees_test_rows(when):
    first = tuned(when)
    X, Y = DATA.X.copy(), DATA.Y.copy()
    X.iloc[first.test_rows], Y.iloc[first.test_rows] = 7.0, 100.0
    second = tuned(when, replace(DATA, X=X, Y=Y))
    assert second.outcomes["chosen"].test["mae"] > 50
    assert (first.partition, first.tuned) == (second.partition, second.tuned)
    assert first.tables["tuning"].equals(second.tables["tuning"])


@WHEN
def test_global_and_local_get_the_same_budget_and_gain_from_it(when):
    record = tuned(when)
    assert set(record.tables["tuning"].groupby("scope").size()) == {6}
    assert set(record.tables["importances"].setting) == {"min_samples_leaf"}
    protocol = "nested", {"folds": [0], "repeats": 1}
    (plain,) = run_folds(experiment(DATA, UNPRUNED, "greedy", protocol))
    for method, outcome in record.outcomes.items():
        assert outcome.validation < plain.outcomes[method].validation
        assert outcome.test["mae"] < plain.outcomes[method].test["mae"]


def test_a_grid_is_tried_whole():
    space = SPACE | {"thresholds": {"choices": ["value", "midpoint"]}}
    trials = tuned("before", space=space, sampler="grid", grid_points=2, prune=False).tables[
        "tuning"
    ]
    own = trials[trials.scope == "global"]
    assert sorted(zip(own.min_samples_leaf, own.thresholds, strict=True)) == [
        (1, "midpoint"), (1, "value"), (30, "midpoint"), (30, "value"),
    ]  # fmt: skip


def test_pruning_and_the_time_budget_save_fits():
    full, pruned = (tuned("before", sampler="random", trials=20, prune=on) for on in (False, True))
    assert "pruned" in set(pruned.tables["tuning"].state) - set(full.tables["tuning"].state)
    assert pruned.groups_fitted < full.groups_fitted
    assert len(tuned("before", trials=10**6, seconds=0.05).tables["tuning"]) < 1000


@WHEN
def test_a_metric_that_does_not_add(when):
    labels = load_dataset(
        "planted", n_rows=150, n_features=6, groups=2, group_size=2, task="multilabel"
    )
    scores = [o.validation for o in tuned(when, labels, metric="f1_micro").outcomes.values()]
    assert 0.5 < np.min(scores) <= np.max(scores) < 1


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"min_sample_leaf": {"low": 1, "high": 3}}, "nearest is 'min_samples_leaf'"),
        ({"shrinkage": {"low": 0.0, "high": 3, "log": True}}, "above 0 if log"),
        ({"shrinkage": None}, "nothing to tune"),
    ],
)
def test_a_wrong_space_is_explained(space, message):
    with pytest.raises(InputError, match=message):
        tuned("before", space=space)


def test_an_estimator_tunes_its_learners_shipped_ranges():
    model = PartitionSearchRegressor(tune=Tuner(trials=2), repeats=1).fit(DATA.X, DATA.Y)
    assert set(model.best_params_) == {"min_samples_leaf", "shrinkage"}
