from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from mtp_study.learners.inputs import MOST_CATEGORIES, Inputs
from tests.learners.tables import messy_table, table_of

NAN = np.nan


def column(values, n_categories=0):
    X = np.array(values, dtype=float)[:, None]
    return table_of(X, np.zeros_like(X), n_categories=[n_categories])


@given(st.sampled_from(["none", "centered", "linear", "compressed"]), st.integers(0, 99))
def test_sparse_rows_give_the_dense_rows_matrix_and_stay_sparse(scaling, seed):
    table, thin = messy_table(30, seed), messy_table(30, seed, is_sparse=True)
    _, expected = Inputs.fit_transform(table, scaling, reach=0)
    inputs, matrix = Inputs.fit_transform(thin, scaling, reach=0)
    assert sparse.issparse(matrix)
    assert_allclose(matrix.toarray(), expected, atol=1e-12)
    assert_allclose(inputs.transform(thin.features).toarray(), expected, atol=1e-12)
    assert_array_equal(table.features.values, messy_table(30, seed).features.values)
    assert_array_equal(thin.features.values.toarray(), table.features.values)


def test_new_rows_are_filled_scaled_and_clipped_by_the_training_rows():
    inputs, _ = Inputs.fit_transform(column([8, 10, 12, NAN]), "linear", reach=1)
    matrix = inputs.transform(column([NAN, 14, 1e9, -1e9]).features)
    assert_allclose(matrix, [[0, 1], [2, 0], [3, 0], [-3, 0]])


def test_a_rare_flag_is_not_blown_up():
    assert Inputs.fit_transform(column([1] + [0] * 999), "linear")[1].max() == 1


def test_one_wild_training_value_does_not_flatten_a_compressed_feature():
    values = np.append(np.random.default_rng(0).normal(size=500), 1e9)
    assert Inputs.fit_transform(column(values), "compressed")[1][:-1].std() > 0.4


def test_categories_that_training_lacks_get_no_column():
    inputs, _ = Inputs.fit_transform(column([0, 2, NAN], 4), "linear")
    matrix = inputs.transform(column([NAN, 0, 1, 2, 4], 4).features)
    assert_array_equal(matrix, [[1, 0, 0], [0, 1, 0], [0, 0, 0], [0, 0, 1], [0, 0, 0]])


def test_only_the_most_frequent_categories_get_a_column():
    _, matrix = Inputs.fit_transform(column([*range(1000), 999], 1000), "linear")
    assert matrix.shape[1] == MOST_CATEGORIES
    assert matrix[-1].any()


@pytest.mark.parametrize("scaling", ["linear", "compressed"])
def test_a_weight_is_a_repeat(scaling):
    table = messy_table(40)
    counts = np.random.default_rng(0).integers(4, size=40)
    weighted, repeated = (
        Inputs.fit_transform(rows, scaling, reach=0)[0].transform(table.features)
        for rows in (replace(table, weights=counts * 1.0), table.take(np.repeat(range(40), counts)))
    )
    assert_allclose(weighted, repeated)
