import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from mtp_study import InputError
from mtp_study.data.table import Targets
from mtp_study.scoring.cells import Truth
from mtp_study.scoring.metrics import choose_metric, measure_all

SEEDS = st.integers(0, 10**6)


def truth_of(values, n_classes, weights=None, prior=0.0):
    values = np.array(values, dtype=float)
    targets = Targets(values, np.array(n_classes), tuple("abcdef"[: len(n_classes)]))
    weights = np.ones(len(values)) if weights is None else weights
    return Truth(targets, weights, np.full(values.shape[1], prior))


@given(SEEDS)
def test_numeric_metrics_equal_scikit_learn_on_the_known_cells(seed):
    rng = np.random.default_rng(seed)
    actual, predicted, weights = *rng.normal(size=(2, 30, 3)), rng.uniform(0.1, 2, 30)
    actual[rng.random(actual.shape) < 0.2] = np.nan
    overall, by_target = measure_all(truth_of(actual, [0, 0, 0], weights, 0.3), predicted)
    for target, known in enumerate(~np.isnan(actual.T)):
        y, guess, w = actual[known, target], predicted[known, target], weights[known]
        rmse = reference.root_mean_squared_error(y, guess, sample_weight=w)
        expected = {
            "mae": reference.mean_absolute_error(y, guess, sample_weight=w),
            "mse": rmse**2,
            "rmse": rmse,
            "rrmse": rmse / reference.root_mean_squared_error(y, 0 * y + 0.3, sample_weight=w),
            "r2": reference.r2_score(y, guess, sample_weight=w),
        }
        assert {name: scores[target] for name, scores in by_target.items()} == pytest.approx(
            expected
        )
    assert overall == pytest.approx({name: np.mean(scores) for name, scores in by_target.items()})


@given(SEEDS)
def test_label_metrics_equal_scikit_learn_with_ties(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=(25, 3))
    y[0], y[1] = 0, 1
    scores, w = rng.integers(6, size=y.shape) / 5, rng.uniform(0.1, 2, 25)
    overall, _ = measure_all(truth_of(y, [2, 2, 2], w), scores)
    hard = scores > 0.5
    expected = {
        "auroc": reference.roc_auc_score(y, scores, sample_weight=w),
        "average_precision": reference.average_precision_score(y, scores, sample_weight=w),
        "hamming_loss": reference.hamming_loss(y, hard, sample_weight=w),
        "subset_accuracy": reference.accuracy_score(y, hard, sample_weight=w),
    }
    for kind in ("macro", "micro", "samples"):
        f1 = reference.f1_score(y, hard, average=kind, sample_weight=w, zero_division=1)
        expected[f"f1_{kind}"] = f1
    assert {name: overall[name] for name in expected} == pytest.approx(expected)


def test_a_mixed_table_scores_each_target_by_its_kind():
    rng = np.random.default_rng(0)
    classes, chances = np.arange(30) % 3, rng.dirichlet([1, 1, 1], 30)
    numbers = rng.normal(size=30)
    truth = truth_of(np.c_[numbers, np.eye(3)[classes]], [0, 3])
    overall, by_target = measure_all(truth, np.c_[numbers + 1, chances])
    guess = chances.argmax(axis=1)
    assert overall["mae"] == pytest.approx(1)
    assert overall["auroc"] == pytest.approx(
        reference.roc_auc_score(classes, chances, multi_class="ovr")
    )
    assert overall["f1_macro"] == pytest.approx(reference.f1_score(classes, guess, average="macro"))
    assert overall["hamming_loss"] == pytest.approx(np.mean(guess != classes))
    assert np.isnan([by_target["mae"][1], by_target["auroc"][0]]).all()
    assert choose_metric(None, truth.targets, raw_units=True).name == "rrmse"
    with pytest.raises(InputError, match=r"cannot score the target 'b'.*rrmse, r2"):
        choose_metric("mae", truth.targets)


@pytest.mark.parametrize(("undefined", "auroc"), [(np.nan, 1.0), (0.5, 2 / 3)])
def test_labels_of_one_class(undefined, auroc):
    truth = truth_of([[0, 1, 0], [0, 1, 1]], [2, 2, 2])
    overall, _ = measure_all(truth, np.array([[0.1, 0.9, 0.2], [0.2, 0.8, 0.7]]), undefined)
    assert overall["auroc"] == pytest.approx(auroc)


def test_a_large_offset_costs_no_precision():
    actual, predicted = np.random.default_rng(0).normal(size=(2, 50, 1))
    plain, _ = measure_all(truth_of(actual, [0]), predicted)
    moved, _ = measure_all(truth_of(actual + 1e9, [0], prior=1e9), predicted + 1e9)
    assert moved == pytest.approx(plain, rel=1e-6)
