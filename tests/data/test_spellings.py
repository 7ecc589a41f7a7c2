"""Units, letter case, ticks and codes, as people type them and spreadsheets save them."""

import numpy as np
import pandas as pd
import pytest

from mtp_study import ClusteringTreeRegressor, InputError, load_dataset, load_rows
from mtp_study.data.encoding import FeatureEncoder
from mtp_study.data.novelty import far_out, ranges_of


@pytest.fixture
def target(write):
    def read(*cells):
        rows = "".join(f"{row / 4};{cell}\n" for row, cell in enumerate(cells))
        return load_dataset(write(f"x;y\n{rows}"), targets=["y"]).Y["y"].tolist()

    return read


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["14.3 kg", "7 kg", "-2.25kg"], [14.3, 7, -2.25]),
        (["14,3 °C", "7 °C", "8"], [14.3, 7, 8]),
        (["1A", "2A", "3A"], ["1A", "2A", "3A"]),
        (
            ["Pass", "pass", "Fail", "Pass", "FAIL", "Fail"],
            ["Pass", "Pass", "Fail", "Pass", "Fail", "Fail"],
        ),
        (["AABB", "aabb", "AaBb"], ["AABB", "aabb", "AaBb"]),
        (["a", "A", "b"], ["a", "A", "b"]),
    ],
)
def test_a_target_gets_its_values(target, cells, values):
    assert target(*cells) == values


def test_a_second_unit_is_named(target):
    with pytest.raises(InputError, match="'300 g' in data row 6"):
        target("1.5 kg", "2 kg", "3 kg", "4 kg", "5 kg", "300 g")


@pytest.mark.parametrize("tick", ["x", "1", "yes"])
def test_ticks_among_empty_cells_are_ambiguous(target, tick):
    with pytest.raises(InputError, match=f"only '{tick}' and empty"):
        target(tick, "", "", tick)


def test_a_new_file_without_leading_zeros_and_with_other_dates(write):
    train = "line,day,y\n" + "01,25.01.2024,1.5\n02,26.01.2024,2.5\n10,27.01.2024,9.5\n" * 4
    data = load_dataset(write(train), targets=["y"], ignore="day")
    model = ClusteringTreeRegressor().fit(data.X, data.Y)
    new = write("day,line\n01/27/2024,10\n01/25/2024,1\n01/26/2024,2\n", "new.csv")
    for rows in load_rows(new, like=data.X), pd.read_csv(new):
        assert model.predict(rows)["y"].tolist() == pytest.approx([9.5, 1.5, 2.5])
    with pytest.warns(UserWarning, match="'line' holds a category .* 1 of 1 rows"):
        model.predict(pd.DataFrame({"line": ["7"]}))


def test_another_unit_is_noticed():
    train = pd.DataFrame({"share": [0.2, np.nan, 0.8], "heat": [10, 20, 30]})
    encode = FeatureEncoder.fit(train).transform
    (doubt,) = far_out(encode(train * [100, 1.5]), ranges_of(encode(train)))
    assert doubt.startswith("'share' runs from 20 to 80, but from 0.2 to 0.8")


def test_a_category_matches_in_another_unicode_form():
    encoder = FeatureEncoder.fit(pd.DataFrame({"site": ["S\u00fcd", "west"]}))
    assert encoder.transform(pd.DataFrame({"site": ["West.", "Su\u0308d"]})).values.tolist() == [
        [1],
        [0],
    ]
