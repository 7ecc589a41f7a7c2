import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from mtp_study import (
    GeneticSearcher,
    InputError,
    PartitionedClassifier,
    PartitionedRegressor,
    PartitionSearchClassifier,
    PartitionSearchRegressor,
    load_dataset,
)
from mtp_study.learners.trees import ClusteringTree
from mtp_study.scoring.engine import Engine
from mtp_study.search.limit import Limit
from tests.studies import experiment, mean_test, run_folds

DATA = load_dataset("planted", n_rows=250, n_features=6, groups=2, group_size=3)


@parametrize_with_checks(
    [
        PartitionedRegressor(ClusteringTree()),
        PartitionedClassifier(ClusteringTree()),
        PartitionSearchRegressor(inner_folds=2, repeats=1, n_jobs=1),
        PartitionSearchClassifier(inner_folds=2, repeats=1, n_jobs=1),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def search(X=DATA.X, Y=DATA.Y, **settings):
    return PartitionSearchRegressor(random_state=0, **settings).fit(X, Y)


def test_what_a_fitted_search_shows():
    model = search(searcher="greedy")
    assert model.partition_ == model.results_.partition[0] == DATA.true_partition
    assert model.best_score_ == model.study_.best_value < min(model.baselines_.values())
    assert len(model.study_.trials) == len(model.results_)
    assert list(model.group_importances_) == [", ".join(group) for group in model.partition_]
    assert model.rules().count("Group ") == 2
    assert pickle.loads(pickle.dumps(model)).predict(DATA.X).equals(model.predict(DATA.X))


def test_python_and_the_command_lines_study_agree(tmp_path):
    study = experiment(DATA, metric="rrmse")
    with Engine() as engine:
        record, final = study.run_final(engine, journal=tmp_path / "log", limit=Limit())
    model = search()
    assert record.outcomes["chosen"].validation == model.best_score_
    assert (final.predict(study.table.features) == model.predict(DATA.X)).all(axis=None)


def test_frames_arrays_and_sparse_matrices_agree():
    expected = search().predict(DATA.X).to_numpy()
    for X in (DATA.X.to_numpy(), sparse.csc_matrix(DATA.X)):
        assert_allclose(search(X, DATA.Y.to_numpy()).predict(X), expected)


def test_units_and_offsets_change_nothing():
    model, moved = search(), search(Y=DATA.Y.assign(y0=DATA.Y.y0 * 1e6, y1=DATA.Y.y1 + 1e9))
    assert moved.partition_ == model.partition_
    assert_allclose(moved.predict(DATA.X).y1 - 1e9, model.predict(DATA.X).y1, atol=1e-5)


def test_mixed_targets_with_gaps_come_back_as_spelled():
    Y = pd.DataFrame(
        {
            "ok?": np.where(DATA.X.x0 > 0, "yes", "no"),
            "mass [g]": np.where(DATA.X.x1 > 0, 5.0, 2.0),
            "grade": pd.cut(DATA.X.x2, [-9, -0.5, 0.5, 9], labels=["C", "B", "A"]),
            "never": False,
        }
    )
    model = search(Y=Y.mask(np.random.default_rng(0).random(Y.shape) < 0.3))
    predicted = model.predict(DATA.X)
    assert list(predicted) == list(Y)
    assert all((predicted[name] == Y[name]).mean() > 0.95 for name in ("ok?", "grade", "never"))
    assert (predicted["mass [g]"] - Y["mass [g]"]).abs().mean() < 0.2
    assert [block.shape[1] for block in model.predict_proba(DATA.X)] == [2, 1, 3, 2]


@pytest.mark.parametrize("n_targets", [1, 2])
@pytest.mark.parametrize("searcher", ["auto", "ga", "exhaustive", "similarity", "greedy", "random"])
def test_few_targets_and_fewer_rows_than_folds(searcher, n_targets):
    model = search(DATA.X[:4], DATA.Y.iloc[:4, :n_targets], searcher=searcher)
    assert np.isfinite(model.predict(DATA.X)).all(axis=None)
    assert sum(map(len, model.partition_)) == n_targets


def test_in_a_pipeline_and_a_grid_search():
    searcher = GeneticSearcher(generations=1, population=4)
    model = PartitionSearchRegressor(ClusteringTree(), searcher=searcher, repeats=1, random_state=0)
    grid = {
        "partitionsearchregressor__estimator__max_depth": [1, 4],
        "partitionsearchregressor__searcher__elites": [1, 2],
    }
    found = GridSearchCV(make_pipeline(StandardScaler(), model), grid, cv=2).fit(DATA.X, DATA.Y)
    assert found.best_estimator_[-1].estimator.max_depth == 4


def test_any_estimator_on_a_given_partition():
    model = PartitionedRegressor(LinearRegression(), [["y0", 5], ["y1", "y2", "y3", "y4"]])
    expected = LinearRegression().fit(DATA.X, DATA.Y).predict(DATA.X)
    assert_allclose(model.fit(DATA.X, DATA.Y).predict(DATA.X), expected)


def test_subjects_stay_together_in_the_inner_folds():
    rng, subjects = np.random.default_rng(0), np.arange(200) // 10
    X, Y = rng.normal(size=(20, 3))[subjects], rng.normal(size=(20, 2))[subjects]
    model = PartitionSearchRegressor(random_state=0)
    assert model.fit(X, Y).best_score_ < 0.5 < 0.9 < model.fit(X, Y, groups=subjects).best_score_


def test_an_ensemble_beats_one_noisy_tree_and_stands_beside_a_forest():
    protocol = "nested", {"folds": [0, 1, 2], "repeats": 1}
    one, many = (
        experiment(DATA, ClusteringTree(shrinkage=0.0), protocol=protocol, ensemble=n)
        for n in (1, 8)
    )
    records = run_folds(many)
    assert mean_test(many, records) < mean_test(one, run_folds(one))
    assert set(records[0].outcomes) == {"chosen", "global", "local", "forest"}


def test_neither_hydra_nor_mlflow_is_imported():
    code = (
        "import sys, mtp_study as m; [getattr(m, name) for name in m.__all__];"
        "print([name for name in ('hydra', 'mlflow', 'matplotlib') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_search_that_can_score_nothing_says_so():
    model = PartitionSearchRegressor().fit(np.eye(5), np.eye(5)[:, :3] + np.arange(5)[:, None])
    assert "No inner fold could be scored by rrmse" in model.notes_[-1]


@pytest.mark.parametrize("unit", [1e160, 1e-300])
def test_a_target_whose_squares_leave_the_range_of_floats_is_refused(unit):
    with pytest.raises(InputError, match="Change its unit"):
        PartitionSearchRegressor().fit(np.eye(20), unit * np.arange(40.0).reshape(20, 2))
