"""Trees and forests as a Python user meets them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.utils.estimator_checks import parametrize_with_checks

import mtp_study as mtp
from mtp_study.learners.trees import ClusteringForest, ClusteringTree, ExtraTrees
from tests.learners.tables import shipped

_FEW = {"n_estimators": 5, "n_jobs": 1}


def exceptions(estimator):
    if not getattr(estimator, "bootstrap", False):
        return {}
    reason = "a bootstrap sample draws a weighted row as one row, but its repeats one by one"
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@parametrize_with_checks(
    [
        *(mtp.ClusteringTreeRegressor(), mtp.ClusteringTreeClassifier()),
        *(mtp.ClusteringForestRegressor(**_FEW), mtp.ClusteringForestClassifier(**_FEW)),
        *(mtp.ExtraTreesRegressor(**_FEW), mtp.ExtraTreesClassifier(**_FEW)),
    ],
    expected_failed_checks=exceptions,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("name", "learner"),
    [("tree", ClusteringTree), ("forest", ClusteringForest), ("extra_trees", ExtraTrees)],
)
def test_the_yaml_holds_the_class_defaults(name, learner):
    assert shipped(name).get_params() == learner().get_params()


def rules_of(column, target):
    return mtp.ClusteringTreeRegressor().fit(pd.DataFrame({"x": column}), target).rules()


def test_rules_use_the_users_names_and_spellings():
    Y = pd.DataFrame({"cost": [1.5, 1.5, 4.0, 4.0], "grade": ["low", "low", "high", "high"]})
    assert rules_of([1, 2, 3, 4], Y).splitlines() == [
        "if x > 2.5:",
        "  cost = 4, grade = high (100%)  [n = 2]",
        "else:",
        "  cost = 1.5, grade = low (100%)  [n = 2]",
    ]


@pytest.mark.parametrize(
    ("column", "test"),
    [
        (["a", "c", "b", "d"], "x in {a, c}"),
        (["no", "no", "yes", "yes"], "x is yes"),
        ([1, 2, None, None], "x is known"),
        ([1, 2, 3, None], "x > 2.5 or missing"),
        (pd.Categorical(["a", "b", None, None], categories=["a", "b", "c"]), "x is missing"),
        (
            pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-04", "2020-01-05"]),
            "x > 2020-01-03",
        ),
    ],
)
def test_rules_word_each_kind_of_test(column, test):
    assert rules_of(column, [0.0, 0, 1, 1]).splitlines()[0] == f"if {test}:"


def test_rules_keep_the_digits_above_a_large_offset():
    assert "y0 = 1000000000.25 " in rules_of([0, 1], 1e9 + np.array([0.25, 0.5]))


def test_importances_are_shares_of_the_variance_explained():
    X = np.array([[a, b, 0] for a in (0, 1) for b in (0, 1)] * 3)
    tree = mtp.ClusteringTreeRegressor().fit(X, 2.0 * X[:, 0] + X[:, 1])
    assert_allclose(tree.feature_importances_, [0.8, 0.2, 0], atol=1e-6)
    assert not tree.fit(X, np.ones(len(X))).feature_importances_.any()


@pytest.mark.parametrize(
    ("estimator", "setting"),
    [
        *((mtp.ClusteringTreeRegressor, {name: "wrong"}) for name in ClusteringTree().get_params()),
        (mtp.ClusteringTreeRegressor, {"shrinkage": -1}),
        (mtp.ClusteringTreeRegressor, {"min_samples_leaf": 0}),
        *((mtp.ClusteringForestRegressor, {"max_features": bad}) for bad in (0, 1.5, "half", [1])),
        *((mtp.ClusteringForestRegressor, {name: 0}) for name in ("n_estimators", "max_depth")),
    ],
)
def test_a_bad_setting_is_named(estimator, setting):
    with pytest.raises(mtp.InputError, match=next(iter(setting))):
        estimator(**setting).fit(np.eye(3), [1.0, 2, 3])


@pytest.mark.parametrize("n_categories", [100, 400])
def test_many_meaningless_categories_do_not_crowd_out_a_real_feature(n_categories):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"lot": pd.Categorical(rng.integers(n_categories, size=800)), "x": rng.normal(size=800)}
    )
    y = (X["x"] > 0) + 0.7 * rng.normal(size=800)
    discounted, plain = (
        mtp.ClusteringTreeRegressor(discount_sets=on).fit(X[:400], y[:400]).score(X[400:], y[400:])
        for on in (True, False)
    )
    assert discounted > max(0.2, plain + 0.05)
