"""The learners' estimators, as scikit-learn and its users handle them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import mtp_study as mtp
from mtp_study.learners.base import seeded
from mtp_study.learners.linear.ridge import Ridge as OurRidge

_NET = {"hidden_layer_sizes": 16, "max_epochs": 8, "learning_rate": 0.05, "batch_size": 64}
_BOOST = {"n_estimators": 5, "learning_rate": 0.7, "n_jobs": 1, "colsample_bynode": 1.0}
_INNER, _NESTED = OurRidge(alpha=0.1), {"n_folds": 2, "n_jobs": 1}

ESTIMATORS = [
    *(mtp.RidgeRegressor(), mtp.RidgeClassifier(), mtp.KnnRegressor(), mtp.KnnClassifier()),
    *(mtp.MeanRegularizedRegressor(), mtp.MeanRegularizedClassifier()),
    *(mtp.SharedNetRegressor(**_NET), mtp.SharedNetClassifier(**_NET)),
    *(mtp.BoostingRegressor(**_BOOST), mtp.BoostingClassifier(**_BOOST)),
    *(mtp.LocalBoostingRegressor(40), mtp.LocalBoostingClassifier(40)),
    *(mtp.WrappedRegressor(Ridge()), mtp.WrappedClassifier(LogisticRegression(tol=1e-10))),
    mtp.StackingRegressor(_INNER, _INNER, **_NESTED),
    mtp.StackingClassifier(_INNER, _INNER, **_NESTED),
    *(mtp.ChainRegressor(_INNER, **_NESTED), mtp.ChainClassifier(_INNER, **_NESTED)),
    mtp.ThresholdedClassifier(_INNER, **_NESTED),
]

_LEFT_OUT = "a weighted row is left out whole, but a repeated one leaves its copies in"
_WEIGHTS_ARE_NOT_REPEATS = {
    learner + task: reason
    for learner, reason in {
        "Ridge": _LEFT_OUT,
        "MeanRegularized": _LEFT_OUT,
        "Stacking": _LEFT_OUT,
        "Thresholded": _LEFT_OUT,
        "Knn": "a weighted row is one neighbour, but a repeated one is several",
        "SharedNet": "batches are drawn from the rows",
        "Boosting": "each tree's sample is drawn from the rows",
    }.items()
    for task in ("Regressor", "Classifier")
} | {"ChainClassifier": "its ridge calibrates by leave-one-out, where " + _LEFT_OUT}


def exceptions(estimator):
    reason = _WEIGHTS_ARE_NOT_REPEATS.get(type(estimator).__name__)
    kinds = ("dense", "sparse") if reason else ()
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in kinds}


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=exceptions)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_a_grid_search_over_a_pipeline_survives_pickling(estimator):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(160, 3)), columns=["a", "b", "c"])
    Y = pd.DataFrame({"sum": X.a + X.b, "gap": X.a - X.b})
    Y = (Y > 0).map({True: "yes", False: "no"}.get) if is_classifier(estimator) else Y
    pipeline = make_pipeline(StandardScaler(), seeded(clone(estimator), 0))
    search = GridSearchCV(pipeline, {"standardscaler__with_std": [True, False]}, cv=2).fit(X, Y)
    predictions = pickle.loads(pickle.dumps(search)).predict(X)
    assert search.best_score_ > 0.6
    assert list(predictions.columns) == ["sum", "gap"]
    pd.testing.assert_frame_equal(predictions, search.predict(X))
