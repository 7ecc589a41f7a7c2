import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

from mtp_study import InputError, load_dataset


def test_digits_has_eight_varying_targets_that_are_not_features():
    data = load_dataset("digits")
    assert (data.X.shape, data.Y.shape) == ((1797, 56), (1797, 8))
    assert data.Y.std().min() > 4
    assert not set(data.X) & set(data.Y)


def test_toy_has_each_combination_twice():
    data = load_dataset("toy")
    assert data.X.value_counts().tolist() == [2] * 4
    assert (data.Y.to_numpy() == data.X[["x1", "x1", "x2", "x2"]].to_numpy()).all()


@pytest.mark.parametrize(("task", "n_classes"), [("multilabel", 2), ("multiclass", 3)])
def test_planted_classes_and_group_sizes(task, n_classes):
    data = load_dataset("planted", n_rows=60, groups=[1, 2, 4], task=task)
    assert sorted(map(len, data.true_partition)) == [1, 2, 4]
    assert all(set(column.value_counts()) == {60 // n_classes} for _, column in data.Y.items())


def test_planted_follows_its_seed():
    first, again, other = (load_dataset("planted", seed=seed).Y for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again)
    assert not first.equals(other)


def tree_error(data, groups):
    error = 0
    for group in groups:
        tree = DecisionTreeRegressor(max_leaf_nodes=10, min_samples_leaf=5, random_state=0)
        Y = data.Y[group].to_numpy()
        predicted = tree.fit(data.X[:300], Y[:300]).predict(data.X[300:])
        error += ((predicted.reshape(-1, len(group)) - Y[300:]) ** 2).mean(axis=0).sum()
    return error


def test_the_planted_groups_help_a_tree():
    data = load_dataset("planted", n_rows=2000)
    extremes = tree_error(data, [list(data.Y)]), tree_error(data, [[y] for y in data.Y])
    assert tree_error(data, data.true_partition) < 0.92 * min(extremes)


def test_independent_targets_are_best_apart():
    data = load_dataset("planted", n_rows=2000, kind="independent", groups=2)
    names = list(data.Y)
    assert data.true_partition == [[name] for name in names]
    pairs = [names[at : at + 2] for at in range(0, 8, 2)]
    assert tree_error(data, data.true_partition) < tree_error(data, pairs)


def test_linear_targets_have_related_weights_within_a_group_only():
    data = load_dataset("planted", kind="linear", noise=0)
    weights = np.linalg.lstsq(data.X, data.Y)[0]
    np.testing.assert_allclose(data.X @ weights, data.Y, atol=1e-9)
    together = [
        [any({a, b} <= set(g) for g in data.true_partition) for a in data.Y] for b in data.Y
    ]
    assert ((weights.T @ weights > 0.9) == together).all()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("planted", {"kind": "trees"}, "tree, linear"),
        ("planted", {"groups": [2, 0]}, "size in groups"),
        ("planted", {"noise": -1}, "noise"),
        ("planted", {"n_rows": 10**9}, "limit"),
        ("toy", {"targets": 2}, "targets"),
        ("emotion", {}, "nearest is 'emotions'"),
    ],
)
def test_mistakes(name, options, message):
    with pytest.raises(InputError, match=message):
        load_dataset(name, **options)
