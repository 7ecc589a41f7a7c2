from dataclasses import replace

import numpy as np
import pytest

from mtp_study import InputError, load_dataset
from tests.studies import experiment


def rounds_of(study, fold):
    return study.setup.protocol.fold_rounds(study.table, fold, study.strategy.learner, seed=0)


def with_columns(**columns):
    data = load_dataset("planted", n_rows=200, n_features=4, groups=1)
    return replace(data, X=data.X.assign(**columns), published=False)


def test_the_paper_validates_on_the_fold_before():
    study = experiment("planted", protocol="paper")
    for fold in study.folds:
        ((split,),) = (round_.splits for round_ in rounds_of(study, fold))
        assert split.test.tolist() == study.folds[fold.number - 1].test.tolist()
        assert sorted([*split.train, *split.test, *fold.test]) == list(range(len(study.table)))


@pytest.mark.parametrize("learner", ["tree", "forest"])
@pytest.mark.parametrize("protocol", ["nested", "paper"])
@pytest.mark.parametrize("rule", ["groups", "time"])
def test_inner_and_outer_splits_obey_subjects_and_time(rule, protocol, learner):
    values = np.random.default_rng(0).permutation(200) // 4
    study = experiment(with_columns(key=values), learner, protocol=(protocol, {rule: "key"}))
    for fold in study.folds:
        rounds = rounds_of(study, fold)
        assert not any(round_.out_of_bag for round_ in rounds)
        inner = [split for round_ in rounds for split in round_.splits]
        assert all({*split.train, *split.test} <= set(fold.train) for split in inner)
        for split in [fold, *inner]:
            assert not set(values[split.train]) & set(values[split.test])
            assert rule == "groups" or values[split.train].max() < values[split.test].min()


def test_given_folds_that_split_a_subject_are_refused():
    data = replace(with_columns(subject=np.arange(200) // 4), folds=np.arange(200) % 5)
    with pytest.raises(InputError, match="share a subject"):
        experiment(data, protocol=("nested", {"groups": "subject"}))


def test_the_default_metric_is_free_of_units_on_a_users_table():
    assert experiment(with_columns()).metric.name == "rrmse"
    assert experiment(with_columns(), protocol="paper").metric.name == "mae"


def test_probst_leaves_out_rare_labels():
    data = load_dataset("planted", n_rows=200, task="multilabel", groups=1)
    data.Y.loc[3:, "y2"] = 0
    study = experiment(data, protocol="probst")
    assert (study.table.targets.names, study.metric.name) == (("y0", "y1", "y3"), "f1_samples")
