import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import ensemble, linear_model, naive_bayes, neighbors, neural_network, svm, tree
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from mtp_study import InputError, PartitionedRegressor, WrappedRegressor
from mtp_study.learners.knn import Knn
from mtp_study.learners.wrapped import Wrapped, as_learner
from tests.learners.tables import fit_all, linear_table, messy_table, table_of


def test_a_learner_stays_as_it_is():
    learner = Knn()
    assert as_learner(learner) is learner


@pytest.mark.parametrize(
    "estimator",
    [
        tree.DecisionTreeRegressor(random_state=0),
        linear_model.MultiTaskLasso(),
        make_pipeline(StandardScaler(), linear_model.Lasso()),
    ],
)
def test_on_plain_numbers_a_wrapped_estimator_is_itself(estimator):
    table, new = linear_table(), linear_table(seed=1).features
    itself = clone(estimator).fit(table.features.values, table.targets.values)
    assert_allclose(fit_all(as_learner(estimator), table).predict(new), itself.predict(new.values))


def test_a_pipeline_picks_its_columns_by_name():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"noise": rng.normal(size=50), "size": rng.normal(size=50)})
    X["colour"] = rng.choice(["red", "green", "blue"], 50)
    Y = pd.DataFrame({"a": X["size"] + X["noise"], "b": 2.0 * (X["colour"] == "red")})
    columns = make_column_transformer(
        (StandardScaler(), ["size"]), (OneHotEncoder(handle_unknown="ignore"), ["colour"])
    )
    pipeline, new = make_pipeline(columns, linear_model.Ridge()), X.replace("blue", "pink")
    ours = PartitionedRegressor(pipeline).fit(X, Y).predict(new)
    assert_allclose(ours, pipeline.fit(X, Y).predict(new), atol=1e-10)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        svm.SVR(),
        svm.SVC(),
        linear_model.Ridge(),
        linear_model.RidgeClassifier(),
        linear_model.MultiTaskLasso(0.05),
        linear_model.LogisticRegression(),
        naive_bayes.GaussianNB(),
        neighbors.KNeighborsClassifier(),
        neural_network.MLPClassifier(8, solver="lbfgs", max_iter=20, random_state=0),
        ensemble.RandomForestClassifier(5, random_state=0),
        ensemble.HistGradientBoostingRegressor(max_iter=5, learning_rate=0.5),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
@pytest.mark.parametrize("is_sparse", [False, True])
def test_any_estimator_gives_probabilities_and_says_whether_targets_interact(estimator, is_sparse):
    table, new = messy_table(is_sparse=is_sparse), messy_table(seed=1)
    fitter = Wrapped(estimator).prepare(table.select((2, 3, 4)))
    outputs = fitter.fit((0, 1, 2)).predict(new.features)
    assert outputs.min() >= 0
    assert_allclose(outputs[:, 1:4].sum(axis=1), 1)
    assert ((outputs[:, 0] > 0.5) == new.targets.values[:, 2]).mean() > 0.75
    apart = fitter.predict_groups([(0,), (1,), (2,)], new.features).outputs
    interact = Wrapped(estimator).targets_interact(table.targets.select((2, 3, 4)))
    assert interact == (not np.allclose(outputs, apart, atol=1e-3))


def test_a_multi_label_network_is_fitted_once():
    table = linear_table()
    labels = table_of(table.features.values, table.targets.values > 3, [2, 2, 2])
    network = neural_network.MLPClassifier(4, solver="lbfgs", random_state=0)
    expected = clone(network).fit(labels.features.values, labels.targets.values)
    outputs = fit_all(as_learner(network), labels).predict(labels.features)
    assert_allclose(outputs, expected.predict_proba(labels.features.values))


@pytest.mark.parametrize(
    "estimator, message",
    [
        (linear_model.Ridge, "instance"),
        ("ridge", "instance"),
        (StandardScaler(), "instance"),
        (svm.SVC(), "'y0' is numeric"),
        (neighbors.KNeighborsRegressor(), "KNeighborsRegressor cannot use sample_weight"),
    ],
)
def test_an_unfit_estimator_is_refused(estimator, message):
    with pytest.raises(InputError, match=message):
        WrappedRegressor(estimator).fit(
            np.eye(6), np.eye(6), np.ones(6) if "weight" in message else None
        )
