from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from mtp_study import InputError
from mtp_study.data.encoding import FeatureEncoder, TargetEncoder

NAN = np.nan


def test_each_kind_of_column():
    X = pd.DataFrame(
        {
            "size": pd.array([1, None, 3], dtype="Int64"),
            "wet": pd.array([True, False, None], dtype="boolean"),
            "site": ["north", None, "east"],
            "day": pd.to_datetime(["1970-01-03", None, "1970-01-01 12:00"], format="ISO8601"),
        }
    )
    features = FeatureEncoder.fit(X).transform(X)
    assert_array_equal(features.values, [[1, 1, 1, 2], [NAN, 0, NAN, NAN], [3, NAN, 0, 0.5]])
    assert features.n_categories.tolist() == [0, 0, 2, 0]


def test_new_rows_are_matched_by_name_and_spelling():
    encoder = FeatureEncoder.fit(pd.DataFrame({"x": [1.0, 2.0], "site": ["east", "north"]}))
    rows = pd.DataFrame({"extra": 0, "site": [" NORTH", "west"], "x": [5, 6]})
    assert_array_equal(encoder.transform(rows).values, [[5, 1], [6, 2]])
    with pytest.raises(InputError, match=r"\['site'\]"):
        encoder.transform(rows[["x", "extra"]])


def test_sparse_columns_stay_sparse_beside_others():
    X = pd.DataFrame({"site": ["b", "a"], "n": pd.arrays.SparseArray([0.0, 4.0], fill_value=0)})
    values = FeatureEncoder.fit(X).transform(X).values
    assert sparse.issparse(values)
    assert_array_equal(values.toarray(), [[1, 0], [0, 4]])


@pytest.mark.parametrize(
    ("column", "message"),
    [([1.0, np.inf], "'x' holds infinity in data row 2"), ([*"123456789", "n.d."], "'n.d.'")],
)
def test_bad_cells_are_named(column, message):
    X = pd.DataFrame({"x": column})
    with pytest.raises(InputError, match=message):
        FeatureEncoder.fit(X).transform(X)


def test_an_identifier_carries_no_information():
    X = pd.DataFrame({"id": [f"r{row}" for row in range(30)]})
    with pytest.warns(UserWarning, match="only identifies rows"):
        encoder = FeatureEncoder.fit(X)
    assert np.ptp(encoder.transform(X).values) == 0


def test_targets_of_every_kind_come_back_as_spelled():
    Y = pd.DataFrame({"t": [1.5, 2, 3], "ok": ["yes", "no", "no"], "grade": ["b", "c", "a"]})
    encoder = TargetEncoder.fit(Y)
    targets = encoder.transform(Y)
    assert_array_equal(targets.values[0], [1.5, 1, 0, 1, 0])
    assert encoder.decode(targets.values).to_dict("list") == Y.to_dict("list")
    Y.loc[0, "grade"] = None
    assert_array_equal(encoder.transform(Y).values[0], [1.5, 1, NAN, NAN, NAN])


def test_yes_and_no_are_known_in_any_spelling():
    encoder = FeatureEncoder.fit(pd.DataFrame({"wet": ["no", "yes"]}))
    rows = pd.DataFrame({"wet": ["TRUE", "N", "maybe"]})
    assert encoder.transform(rows).values.ravel().tolist() == [1, 0, 2]


@pytest.mark.parametrize("dtype", [float, int, bool, object, "U3", "M8[D]"])
def test_a_masked_cell_is_an_empty_one(dtype):
    cells = np.array([[0], [1], [1], [0]]).astype(dtype)
    masked = np.ma.array(cells, mask=[[False], [False], [True], [False]])
    encoder = FeatureEncoder.fit(masked)
    expected = encoder.transform(cells).values
    expected[2] = NAN
    assert_array_equal(encoder.transform(masked).values, expected)
    if dtype != "M8[D]":
        for Y in (masked, masked[:, 0]):
            assert_array_equal(TargetEncoder.fit(Y).transform(Y).values, [[0], [1], [NAN], [0]])


@pytest.mark.parametrize("gap", [NAN, None, pd.NA])
@pytest.mark.parametrize("form", [list, tuple, lambda rows: np.array(rows, dtype=object)])
def test_numbers_stay_numbers_beside_words_and_gaps(form, gap):
    rows = [[1.5, "u"], [gap, "v"], [10, gap]]
    expected = np.array([[1.5, 0], [NAN, 1], [10, NAN]])
    for width in (1, 2):
        cells = form([row[:width] for row in rows])
        features = FeatureEncoder.fit(cells).transform(cells)
        assert_array_equal(features.values, expected[:, :width])
        assert features.n_categories[0] == 0
        assert_array_equal(TargetEncoder.fit(cells).transform(cells).values, expected[:, :width])


@pytest.mark.parametrize("unit", ["D", "s"])
@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist])
def test_dates_in_any_form_are_days_and_no_substitute_for_numbers(form, unit):
    dates = form(np.array([["1970-01-03"], ["NaT"]], f"M8[{unit}]"))
    assert_array_equal(FeatureEncoder.fit(dates).transform(dates).values, [[2], [NAN]])
    with pytest.raises(InputError, match="held a number in training, but not here: it holds dates"):
        FeatureEncoder.fit([[1.0]]).transform(dates)


def test_decimals_from_a_database_are_numbers_and_the_users_frame_is_left_alone():
    frame = pd.DataFrame({"price": [Decimal("1.5"), None, Decimal(3)]})
    for encoder in (FeatureEncoder, TargetEncoder):
        assert_array_equal(encoder.fit(frame).transform(frame).values, [[1.5], [NAN], [3]])
    assert frame.price.dtype == object
