import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtp_study import InputError
from tests.data.tables import read_table


@pytest.fixture
def read(write):
    """The column that these cells give in a file."""

    def column(cells, between="\t", **options):
        lines = [f"value{between}other", *(f"{cell}{between}w" for cell in cells)]
        return read_table(write("\n".join(lines)), **options)["value"]

    return column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "2,000"], [1234.5, 2000]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1 234,5", "1\u00a0000"], [1234.5, 1000]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12.5%", "100 %"], [0.125, 1]),
        (["(3.5)", "\u22122", "4-", "+1e3"], [-3.5, -2, -4, 1000]),
        (["1.250", "none", "#N/A", ""], [1.25, np.nan, np.nan, np.nan]),
        (["1000000000.123456", "0.30000000000000004"], [1000000000.123456, 0.1 + 0.2]),
    ],
)
def test_numbers(read, cells, values):
    np.testing.assert_array_equal(read(cells), values)


@given(st.lists(st.integers(-(10**10), 10**10), min_size=1), st.sampled_from([",.", ".,", " ,"]))
def test_any_amounts_in_any_convention(tmp_path_factory, cents, marks):
    cells = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    path = tmp_path_factory.getbasetemp() / "amounts.csv"
    path.write_text("a;b\n" + "".join(f"{cell};w\n" for cell in cells))
    assert read_table(path)["a"].tolist() == [amount / 100 for amount in cents]


@pytest.mark.parametrize(
    ("cell", "between", "point", "comma"),
    [("1,234", "\t", 1234, 1.234), ("1.234", ";", 1.234, 1234)],
)
def test_a_doubtful_mark_is_asked_for(read, cell, between, point, comma):
    with pytest.raises(InputError, match=f"'value' holds '{cell}'.*decimal=point"):
        read(["7"] * 300 + [cell], between)
    assert read([cell, "7"], between, decimal="point")[0] == point
    assert read([cell, "7"], between, decimal="comma")[0] == comma


@pytest.mark.parametrize(
    "pattern",
    ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y",
     "%d %b %Y", "%a, %d %b %Y", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%Y-%m-%dT%H:%M:%S"],
)  # fmt: skip
def test_dates(read, pattern):
    days = pd.to_datetime(["2024-02-03", "2024-05-25", "2023-12-01"])
    assert read([*days.strftime(pattern), "n/a"]).tolist() == [*days, pd.NaT]


def test_dates_in_several_spellings_and_zones(read):
    cells = ["2024-02-03T01:00+01:00", "3 Feb 2024", "2024-02-03", "03.02.2024"]
    assert set(read(cells)) == {pd.Timestamp("2024-02-03")}


def test_a_doubtful_day_is_asked_for(read):
    cells = ["01/02/2024", "03/04/2024 10:00"]
    with pytest.raises(InputError, match=r"'01/02/2024'.*date_format=%d/%m/%Y"):
        read(cells)
    assert read(cells, date_format="%d/%m/%Y").dt.month.tolist() == [2, 4]
    assert read(cells, date_format="%m/%d/%Y").dt.month.tolist() == [1, 3]
    with pytest.raises(InputError, match="mixes dates"):
        read(["25/02/2024", "02/25/2024"])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.5", "2", "oops"], "'oops' in data row 3"),
        (["0", "1"] * 500 + ["l"], "'l' in data row 1001"),
        (["<LOD"] * 9 + ["1.5", "2.5"], "'<LOD' in data row 1"),
        (["low"] + [f"{n}.5" for n in range(300)], "'low' in data row 1"),
        (["2024-01-05", "2024-02-30", "2024-03-01"], "'2024-02-30' in data row 2, where a date"),
    ],
)
def test_a_stray_word_never_makes_categories(read, cells, message):
    with pytest.raises(InputError, match=f"'value' holds {message}"):
        read(cells)


def test_own_marks_for_missing(read):
    np.testing.assert_array_equal(read(["1", "<LOD", "3"], missing="<LOD"), [1, np.nan, 3])
    np.testing.assert_array_equal(read(["1", "-999"], missing=[-999]), [1, np.nan])


@pytest.mark.parametrize(
    "cells",
    [["007", "012", "100"], ["None", "Mild"], ["NA", "EU"], ["Aa", "AA", "aa"], ["1a", "2b", "3"],
     ["1.2.3", "1.10.0"], ["F", "M"], ["none", "yes"], ["1" * 20, "1" * 19 + "2"]],
)  # fmt: skip
def test_categories_keep_their_spellings(read, cells):
    column = read(cells * 2)
    assert column.dtype == "category"
    assert column.tolist() == cells * 2


def test_booleans(read):
    assert read(["TRUE", "false", "True"]).to_numpy().tolist() == [True, False, True]
    assert read(["true", "NA", "false"]).tolist() == [True, pd.NA, False]
    assert read(["yes", "YES", "yes", "N", "no", "no"]).tolist() == ["yes"] * 3 + ["no"] * 3
