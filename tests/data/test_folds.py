import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from iterstrat.ml_stratifiers import MultilabelStratifiedKFold

from mtp_study import InputError
from mtp_study.data.folds import _fill_up, make_splits
from mtp_study.data.table import Features, Table, Targets


def table(values, n_classes=0, **extras):
    values = np.asarray(values, dtype=float).reshape(len(values), -1)
    n_classes = np.full(1 if n_classes > 2 else values.shape[1], n_classes)
    features = Features(np.zeros((len(values), 1)), np.zeros(1, int), ("x",))
    names = tuple(map(str, range(len(n_classes))))
    return Table(features, Targets(values, n_classes, names), **extras)


def counts(values, splits):
    return np.array([values[split.test].sum(axis=0) for split in splits])


@given(st.integers(2, 60), st.integers(2, 12), st.integers(0, 99), st.sampled_from([0, 2]))
def test_each_row_is_tested_once_and_no_fold_is_empty(n_rows, n_folds, seed, n_classes):
    values = np.random.default_rng(seed).random((n_rows, 4)) < [0, 0.1, 0.5, 1]
    splits = make_splits(table(values, n_classes), n_folds, seed)
    assert len(splits) == min(n_rows, n_folds)
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(n_rows))
    for train, test in splits:
        assert len(test) > 0
        assert sorted([*train, *test]) == list(range(n_rows))


@pytest.mark.parametrize("extras", [{}, {"subjects": np.arange(100) // 4}])
def test_the_seed_decides(extras):
    tests = [make_splits(table(np.zeros(100), **extras), 5, s)[0].test.tolist() for s in (0, 0, 1)]
    assert tests[0] == tests[1] != tests[2]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=2), st.integers(1, 40))
def test_filling_up_equals_dealing_one_row_at_a_time(folds, n_rows):
    held, sizes = np.array(folds).T
    added = np.bincount(_fill_up(held, sizes, n_rows, np.random.default_rng(0)), None, len(held))
    dealt = [list(fold) for fold in folds]
    for _ in range(n_rows):
        emptiest = min(dealt)
        emptiest[:] = emptiest[0] + 1, emptiest[1] + 1
    assert sorted(np.array([held + added, sizes + added]).T.tolist()) == sorted(dealt)


def test_labels_are_spread_as_evenly_as_by_the_reference_library():
    values = np.random.default_rng(0).random((1000, 30)) < np.geomspace(0.01, 0.4, 30)
    ours = counts(values, make_splits(table(values, 2), 10, 0))
    reference = MultilabelStratifiedKFold(10, shuffle=True, random_state=0).split(values, values)
    theirs = np.array([values[test].sum(axis=0) for _, test in reference])
    assert ours.std(axis=0).mean() <= 1.15 * theirs.std(axis=0).mean()


def test_rare_classes_rare_negatives_and_rare_known_cells_reach_every_fold():
    classes = np.eye(3)[np.repeat([0, 1, 2], [5, 15, 80])]
    assert (counts(classes, make_splits(table(classes, 3), 5, 0)) == [1, 3, 16]).all()
    common = np.arange(100) >= 5
    assert (counts(~common, make_splits(table(common, 2), 5, 0)) == 1).all()
    gappy = np.where(common, np.nan, 1.5)
    assert (counts(~common, make_splits(table(gappy), 5, 0)) == 1).all()


@given(st.lists(st.integers(0, 15), min_size=2).filter(lambda s: len(set(s)) > 1))
def test_a_subject_is_in_one_fold(subjects):
    subjects = np.array(subjects)
    splits = make_splits(table(subjects % 2, 2, subjects=subjects), 5, 0)
    assert len(splits) == min(5, len(set(subjects)))
    assert sum(len(split.test) for split in splits) == len(subjects)
    for train, test in splits:
        assert len(test) > 0
        assert not set(subjects[train]) & set(subjects[test])


def test_subjects_are_stratified_too():
    subjects = np.arange(200) // 4
    splits = make_splits(table(subjects < 5, 2, subjects=subjects), 5, 0)
    assert counts(subjects < 5, splits).tolist() == [4] * 5
    assert [len(split.test) for split in splits] == [40] * 5


@given(st.lists(st.integers(0, 20), min_size=2).filter(lambda t: len(set(t)) > 1))
def test_tests_come_after_training(times):
    times = np.array(times, dtype=float)
    splits = make_splits(table(times, times=times), 4, 0)
    assert len(splits) == min(4, len(set(times)) - 1)
    assert all(times[train].max() < times[test].min() for train, test in splits)
    assert len(splits[0].train) + sum(len(split.test) for split in splits) == len(times)


@pytest.mark.parametrize("subjects", [np.arange(240) % 12, np.arange(240) // 7])
def test_subjects_and_times_together_in_a_panel_and_in_cohorts(subjects):
    times = np.arange(240.0) // 12
    splits = make_splits(table(times, subjects=subjects, times=times), 4, 0)
    assert len(splits) == 4
    for train, test in splits:
        assert times[train].max() < times[test].min()
        assert not set(subjects[train]) & set(subjects[test])
        assert len(train) >= 30
        assert len(test) >= 12


@pytest.mark.parametrize(
    ("n_rows", "extras", "message"),
    [
        (1, {}, "2 rows"),
        (4, {"subjects": np.zeros(4, int)}, "groups column"),
        (4, {"times": np.ones(4)}, "time column"),
        (4, {"subjects": np.zeros(4, int), "times": np.arange(4.0)}, "more groups"),
    ],
)
def test_rows_that_cannot_be_split(n_rows, extras, message):
    with pytest.raises(InputError, match=message):
        make_splits(table(np.zeros(n_rows), **extras), 3, 0)
