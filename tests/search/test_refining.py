import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from mtp_study import (
    AutoSearcher,
    ClusteringForestRegressor,
    ClusteringTreeClassifier,
    PartitionSearchClassifier,
    PartitionSearchRegressor,
    load_dataset,
)
from mtp_study.search.limit import Limit
from tests.studies import experiment, run_folds

DATA = load_dataset("planted", n_rows=120, n_features=9, groups=3, group_size=3)


def one_fold(data=DATA, limit=None, **settings):
    protocol = "nested", {"folds": 0, "repeats": 1}
    return run_folds(experiment(data, "paper_tree", ("auto", settings), protocol), limit)[0]


def test_synthetic_rows_find_better_trees_than_the_inner_folds_alone():
    gains = []
    for seed in range(12):
        shape = {"n_rows": 1150, "n_features": 8, "groups": 1, "group_size": 5, "noise": 0.7}
        data = load_dataset("planted", kind="linear", task="multilabel", seed=seed, **shape)
        scores = []
        for synthetic_rows in (True, False):
            model = PartitionSearchClassifier(
                ClusteringTreeClassifier(pruning="m5", shrinkage=0, min_samples_leaf=2),
                searcher=AutoSearcher(synthetic_rows=synthetic_rows),
                repeats=1,
                random_state=0,
            ).fit(data.X[:150], data.Y[:150])
            chances = np.array(model.predict_proba(data.X[150:]))[:, :, 1].T
            scores.append(roc_auc_score(data.Y[150:].astype(int), chances))
        gains.append(scores[0] - scores[1])
    assert np.mean(gains) > 0.002, gains


def test_the_choice_is_one_of_the_recorded_finalists_and_obeys_the_constraints():
    record = one_fold(must_link=[[0, 8]], cannot_link=[[0, 1]], max_groups=3)
    finalists = record.tables["finalists"]
    partitions = [json.loads(text) for text in finalists.partition]
    chosen = partitions.index([list(group) for group in record.partition])
    assert finalists.validation[chosen] == record.outcomes["chosen"].validation
    assert np.isfinite(finalists.synthetic).all()
    assert finalists.index[finalists.chosen].tolist() == [chosen]
    for groups in partitions:
        assert len(groups) <= 3
        assert 8 in groups[0]
        assert 1 not in groups[0]


def test_test_rows_steer_nothing():
    first = one_fold()
    X, Y = DATA.X.copy(), DATA.Y.copy()
    X.iloc[first.test_rows], Y.iloc[first.test_rows] = 0.5, 100.0
    second = one_fold(replace(DATA, X=X, Y=Y))
    assert first.tables["finalists"].equals(second.tables["finalists"])


def test_the_fits_are_bounded_by_the_budget():
    plain, refined = (one_fold(fits=10, synthetic_rows=on).groups_fitted for on in (False, True))
    forests, baselines, climbs = 9, 10, 10 + 9
    # Each group of a climb's end is validated on five folds, and perhaps refitted.
    assert forests + baselines < refined - plain <= forests + baselines + 2 + climbs * (1 + 5 + 1)


def test_a_limit_within_the_refinement_leaves_the_choice_of_the_inner_folds():
    plain = one_fold(synthetic_rows=False)
    cut = one_fold(limit=Limit(steps=plain.steps + 2))
    assert (cut.partition, cut.out_of_time) == (plain.partition, True)
    assert "finalists" not in cut.tables


@pytest.mark.parametrize(
    "estimator, beside",
    [
        (ClusteringForestRegressor(n_estimators=5), {}),
        (None, {"groups": np.arange(120) // 4}),
        (None, {"times": np.arange(120)}),
    ],
)
def test_forests_subjects_and_times_get_no_synthetic_rows(estimator, beside):
    model = PartitionSearchRegressor(
        estimator, searcher=AutoSearcher(synthetic_rows=True), repeats=1, random_state=0
    )
    assert "finalists" not in model.fit(DATA.X, DATA.Y, **beside).tables_
    assert model.notes_[0].startswith("No synthetic rows were used")


@pytest.mark.parametrize("asked", [None, True])
def test_a_shrunken_tree_gets_them_only_when_asked(asked):
    searcher = AutoSearcher(synthetic_rows=asked)
    model = PartitionSearchRegressor(searcher=searcher, repeats=1, random_state=0)
    assert ("finalists" in model.fit(DATA.X, DATA.Y).tables_) == bool(asked)
