"""What every shipped learner must do."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from mtp_study.errors import InputError
from tests.learners.tables import (
    CONF,
    fit_all,
    learner_config,
    messy_table,
    shipped,
    small,
    table_of,
)

# `auto` is a choice among these learners, which the search makes.
NAMES = sorted({path.stem for path in (CONF / "learner").glob("*.yaml")} - {"auto"})
KERNELS = ["ridge +rbf", "mean_regularized +polynomial"]
TRAIN, NEW = messy_table(), messy_table(seed=1)
EVERYTHING = (0, 1, 2, 3, 4)

pytestmark = [pytest.mark.parametrize("name", NAMES + KERNELS), pytest.mark.filterwarnings("error")]


@cache
def learner(name):
    name, _, kernel = name.partition(" +")
    made = small(shipped(name))
    return made.set_params(feature_map=kernel) if kernel else made


@cache
def fitter(name):
    return learner(name).prepare(TRAIN)


@cache
def model(name):
    return fitter(name).fit(EVERYTHING)


def with_values(table, values):
    return replace(table, targets=replace(table.targets, values=values))


def assert_probabilities(outputs):
    assert np.isfinite(outputs).all()
    assert ((outputs[:, 2:] >= 0) & (outputs[:, 2:] <= 1 + 1e-12)).all()
    assert_allclose(outputs[:, 3:6].sum(axis=1), 1)


def assert_learned(outputs):
    assert_probabilities(outputs)
    truth = NEW.targets.values
    unexplained = ((outputs - truth) ** 2).mean(axis=0)[:6] / truth.var(axis=0)[:6]
    # The middle class is beyond a linear model.
    assert (np.delete(unexplained, 4) < 0.7).all(), unexplained
    assert_allclose(outputs[:, 6], 0, atol=1e-9)


def test_learns_every_kind_of_target_from_every_kind_of_feature(name):
    assert_learned(model(name).predict(NEW.features))
    assert model(name).size > 0


def test_learns_from_sparse_features(name):
    fitted = fit_all(learner(name), messy_table(is_sparse=True))
    outputs = fitted.predict(messy_table(seed=1, is_sparse=True).features)
    assert_learned(outputs)
    assert_allclose(fitted.predict(NEW.features), outputs, atol=1e-6)


def test_sparse_features_are_never_made_dense(name, monkeypatch):
    X = sparse.random_array((40, 3000), density=0.01, format="csr", rng=0)
    table = table_of(X, np.random.default_rng(0).normal(size=(40, 2)))
    for kind in (sparse.csr_array, sparse.csc_array, sparse.csr_matrix, sparse.csc_matrix):

        def guarded(self, *args, real=kind.toarray, **kwargs):
            assert self.shape[0] * self.shape[1] < 40 * 1000
            return real(self, *args, **kwargs)

        monkeypatch.setattr(kind, "toarray", guarded)
    assert fit_all(learner(name), table).predict(table.features).shape == (40, 2)


def test_missing_cells_are_masked(name):
    """No row is complete, so dropping rows leaves nothing, and imputing would halve the slopes."""
    table = messy_table(400)
    values = table.targets.values.copy()
    values[::2, 0] = values[1::2, 1] = values[::3, 2] = values[1::3, 3:6] = np.nan
    outputs = fit_all(learner(name), with_values(table, values)).predict(NEW.features)
    assert_learned(outputs)
    assert np.polyfit(NEW.targets.values[:, 0], outputs[:, 0], 1)[0] > 0.6


def test_a_target_that_no_training_row_knows_gets_a_finite_prediction(name):
    values = TRAIN.targets.values.copy()
    values[:, [1, 3, 4, 5]] = np.nan
    assert_probabilities(fit_all(learner(name), with_values(TRAIN, values)).predict(NEW.features))


@pytest.mark.parametrize("n_rows", [1, 3])
def test_a_handful_of_rows_is_enough(name, n_rows):
    assert_probabilities(fit_all(learner(name), messy_table(n_rows)).predict(NEW.features))


def test_unseen_categories_and_wild_values_give_sane_predictions(name):
    X = NEW.features.values.copy()
    X[:, 2:] = [-3, 1, 0, 5, 2]
    X[::2, 5], X[:10, 0] = 4, 1e12
    outputs = model(name).predict(replace(NEW.features, values=X))
    assert_probabilities(outputs)
    assert np.abs(outputs).max() < 100


def test_a_targets_units_and_offset_change_nothing(name):
    # Powers of two and a coarse grid keep the change of units itself free of rounding.
    values = np.round(TRAIN.targets.values * 2**16) / 2**16
    factors, offsets = np.array([2.0**20, 1, 1, 1, 1, 1, 1]), np.array([0, 2.0**30, 0, 0, 0, 0, 0])
    plain, moved = (
        fit_all(learner(name), with_values(TRAIN, Y)).predict(NEW.features)
        for Y in (values, values * factors + offsets)
    )
    # Rounding flips ties between tests in scikit-learn's trees, which then differ as by a seed.
    tolerance = 0.2 if name == "sklearn" else 0.02
    assert np.median(np.abs((moved - offsets) / factors - plain), axis=0).max() < tolerance
    assert_learned((moved - offsets) / factors)


def test_a_groups_model_depends_on_that_group_alone(name):
    groups = [(1, 3), (0,), (0, 1, 2)]
    batch = fitter(name).predict_groups(groups, NEW.features)
    alone = [fit_all(learner(name), TRAIN.select(group)) for group in groups]
    assert_allclose(batch.outputs, np.hstack([m.predict(NEW.features) for m in alone]), atol=1e-8)
    assert batch.sizes.tolist() == [m.size for m in alone]


def test_threads_change_nothing(name):
    shared = learner(name).prepare(TRAIN)
    with ThreadPoolExecutor(2) as pool:
        for fitted in pool.map(shared.fit, [EVERYTHING] * 2, [1, 2]):
            assert_allclose(fitted.predict(NEW.features), model(name).predict(NEW.features))


def test_says_truthfully_whether_targets_interact(name):
    apart = fitter(name).predict_groups([(t,) for t in EVERYTHING], NEW.features).outputs
    differs = not np.allclose(apart, model(name).predict(NEW.features), atol=1e-8)
    assert learner(name).targets_interact(TRAIN.targets) == differs


def test_weights_count(name):
    """Half the rows tell the opposite story, but weigh nothing."""
    table = messy_table(300)
    values = table.targets.values.copy()
    values[::2, 0] *= -1
    table = replace(with_values(table, values), weights=np.resize([0, 1.0, 0, 2], 300))
    if not learner(name).takes_weights:
        with pytest.raises(InputError, match="sample_weight"):
            learner(name).refuse_unusable_weights(table)
        return
    outputs = learner(name).prepare(table).fit((0,)).predict(NEW.features)
    assert np.polyfit(NEW.targets.values[:, 0], outputs[:, 0], 1)[0] > 0.5


def test_weights_that_sum_to_one_learn_too(name):
    if learner(name).takes_weights:
        table = replace(TRAIN, weights=np.full(len(TRAIN), 1 / len(TRAIN)))
        assert_learned(fit_all(learner(name), table).predict(NEW.features))


@pytest.mark.parametrize("beside", ["subjects", "times"])
def test_learns_from_rows_with_subjects_or_times(name, beside):
    table = replace(TRAIN, **{beside: np.arange(len(TRAIN)) // 5})
    assert_learned(fit_all(learner(name), table).predict(NEW.features))


def test_model_is_stored_without_pickle(name):
    stored = skops.io.dumps(model(name))
    types = skops.io.get_untrusted_types(data=stored)
    assert {kind.partition(".")[0] for kind in types} <= {"mtp_study", "numpy", "scipy", "sklearn"}
    loaded = skops.io.loads(stored, trusted=types)
    assert_array_equal(loaded.predict(NEW.features), model(name).predict(NEW.features))


def test_both_ends_of_the_search_space_work(name):
    space = learner_config(name.split()[0])["space"]
    assert space
    for end, side in enumerate(("low", "high")):
        settings = {
            key: range_["choices"][-end] if "choices" in range_ else range_[side]
            for key, range_ in space.items()
        }
        tuned = small(small(learner(name)).set_params(**settings))
        outputs = tuned.prepare(messy_table(40)).fit((0, 2)).predict(NEW.features)
        assert np.isfinite(outputs).all()
