"""What becomes of a user's columns, in training and at prediction."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from mtp_study import InputError, load_dataset
from mtp_study.data.encoding import encode
from mtp_study.data.files import read_new_rows


@pytest.fixture
def load(write):
    """Loads a CSV of these columns and one feature, `x`, that comes first."""

    def dataset(columns, targets="y*", **options):
        frame = pd.DataFrame(columns, dtype=object)
        frame.insert(0, "x", np.arange(len(frame)) / 4)
        return load_dataset(write(frame.to_csv(index=False)), targets=targets, **options)

    return dataset


NAMES = ["y[1]", "y1", "Swainson's", "café a/b", "2024", "=sum"]


@pytest.mark.parametrize(
    ("targets", "chosen"),
    [
        (["=sum", "y[1]", "café a/b", "Swainson's"], ["=sum", "y[1]", "café a/b", "Swainson's"]),
        ("y*", ["y[1]", "y1"]),
        ([2024], ["2024"]),
        (2024, ["2024"]),
        ("y1,=sum", ["y1", "=sum"]),
        (["CAFE\u0301 a/b"], ["café a/b"]),
        (2, ["x", "y[1]"]),
        (-2, ["2024", "=sum"]),
    ],
)
def test_targets_by_name_glob_or_count(load, targets, chosen):
    data = load(dict.fromkeys(NAMES, (1.5, 2.5)), targets)
    assert list(data.Y) == chosen
    assert list(data.X) == [name for name in ["x", *NAMES] if name not in chosen]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"targets": ["yeild"]}, "'yeild'. The nearest is 'yield'"),
        ({"targets": None}, "Say which columns to predict"),
        ({"targets": 3}, "must leave a target and a feature"),
        ({"targets": "*"}, "No column is left"),
        ({"targets": ["yield"], "ignore": "yield"}, "cannot be ignored"),
        ({"ignore": ["cots"]}, "nearest is 'cost'"),
        ({"task": "classification"}, "multilabel, multiclass"),
        ({"task": "multilabel"}, "measurements, not classes"),
        ({"kinds": {"cost": "text"}}, "number, date, category"),
        ({"seperator": ";"}, "nearest is 'separator'"),
        ({"fold_column": "cost"}, "two folds or more"),
    ],
)
def test_mistakes(load, options, message):
    with pytest.raises(InputError, match=message):
        load({"yield": [1.5, 2.5], "cost": [1, 1]}, **options)


def test_duplicate_names(write):
    path = write("a,a,a.1,y\n1,2,3,4.5\n")
    data = load_dataset(path, targets="y")
    assert data.X.to_dict("list") == {"a": [1], "a.2": [2], "a.1": [3]}
    assert "'a.2'" in data.notes[0]
    with pytest.raises(InputError, match="Two columns are named 'a'"):
        load_dataset(path, targets="a")


@pytest.mark.parametrize(
    ("cells", "classes", "codes"),
    [
        ([1, 0, None], [0, 1], [1, 0, -1]),
        ([1.0, 0.0], [0, 1], [1, 0]),
        ([1, -1], [-1, 1], [1, 0]),
        ([0, 0], [0, 1], [0, 0]),
        ([1, 1], [0, 1], [1, 1]),
        (["TRUE", "FALSE", "NA"], ["FALSE", "TRUE"], [1, 0, -1]),
        (["Yes", "no", "YES", "Yes", "1"], ["no", "Yes"], [1, 0, 1, 1, 1]),
        (["Yes", "Yes"], ["No", "Yes"], [1, 1]),
        (["false", "false"], ["false", "true"], [0, 0]),
        (["ja", "nein"], ["nein", "ja"], [1, 0]),
        (["pass", "fail"], ["fail", "pass"], [1, 0]),
    ],
)
def test_labels_have_the_negative_class_first(load, cells, classes, codes):
    data = load({"y": cells})
    assert data.task == "multilabel"
    assert repr(data.Y["y"].cat.categories.tolist()) == repr(classes)
    assert data.Y["y"].cat.codes.tolist() == codes


def test_empty_target_cells_keep_their_row_and_are_pointed_out(load):
    data = load({"y1": [1.5, None], "y2": [2.5, 3.5]})
    assert data.Y.isna().to_numpy().tolist() == [[False, False], [True, False]]
    assert data.notes == ("Empty target cells count as unknown, never as 0 or no: y1.",)


def test_scikit_learn_takes_the_labels(load):
    Y = load({"y1": [0, 1, 1], "y2": [1, 0, 1]}).Y
    assert f1_score(Y, [[0, 1], [1, 0], [1, 1]], average="macro") == 1
    assert f1_score(Y.iloc[1:], [[1, 0], [1, 1]], average="samples") == 1


@pytest.mark.parametrize(
    ("second", "given", "task", "n_classes"),
    [
        ([1.5, None, 3], None, "mixed", [2, 0]),
        (["a", "b", "c"], None, "multiclass", [2, 3]),
        ([1, 2, 3], "multiclass", "multiclass", [2, 3]),
        ([1, 2, 2], "multilabel", "multilabel", [2, 2]),
        (["yes", "no", "yes"], "regression", "regression", [0, 0]),
    ],
)
def test_tasks(load, second, given, task, n_classes):
    data = load({"y1": [0, 1, 0], "y2": second}, task=given)
    assert (data.task, len(data.Y)) == (task, 3)
    assert encode(data)[0].targets.n_classes.tolist() == n_classes


def test_ratings_and_zeros_are_numbers_unless_told(load):
    columns = {"y1": [1, 2, 3] * 3, "y2": [0] * 9}
    data = load(columns)
    assert data.task == "regression"
    assert "task=multiclass" in data.notes[-1]
    assert load(columns, kinds={"y1": "category"}).Y["y1"].cat.categories.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("cells", "task", "message"),
    [
        ([None, None], None, "empty in every row"),
        (["2024-01-01", "2024-01-02"], None, "holds dates"),
        (["a", "b", "c"], "multilabel", "3 classes"),
        (["a", "b"], "regression", "'a' in data row 1"),
    ],
)
def test_unusable_targets(load, cells, task, message):
    with pytest.raises(InputError, match=f"'y'.*{message}"):
        load({"y": cells}, task=task)


def test_columns_that_only_identify_rows_are_set_aside(load):
    shuffled = np.random.default_rng(0).permutation(30)
    useless = {
        "name": [f"s{n}" for n in shuffled],
        "row": range(1, 31),
        "serial": shuffled + 100,
        "patient_id": shuffled * 7,
        "empty": [None] * 30,
    }
    useful = {"price": shuffled * 7, "constant": [1] * 30, "site_id": shuffled // 3}
    columns = useless | useful | {"y": shuffled / 2}
    data = load(columns)
    assert (list(data.X), list(data.aside)) == (["x", *useful], list(useless))
    assert all(repr(name) in note for name, note in zip(useless, data.notes, strict=True))
    assert data.id_column == "name"
    assert encode(data, time="row")[0].times.tolist() == list(range(1, 31))
    assert "row" in load(columns, kinds={"row": "number"}).X


def test_ignored_columns_may_be_faulty_and_the_id_stays_as_written(load):
    columns = {"y": [1.5, 2, 3], "key": ["1.10", "2", "3"], "z": [1, 2, "oops"]}
    data = load(columns, -1, ignore="z", id_column="key")
    assert (list(data.X), list(data.Y)) == (["x"], ["y"])
    assert data.aside["key"].tolist() == ["1.10", "2", "3"]


def test_a_name_outranks_a_glob(load):
    columns = dict.fromkeys(["y1", "y2"], (1.5, 2.5))
    for data in (load(columns, ["y1"], ignore="y*"), load(columns, "y*", ignore="y2")):
        assert (list(data.X), list(data.Y)) == (["x"], ["y1"])


def test_a_fold_column(load):
    y = [1.5, 2, 3, 4]
    assert load({"y": y, "f": [10, 2, None, 2]}, fold_column="f").folds.tolist() == [1, 0, -1, 0]
    data = load({"y": y, "f": ["Train", "test", "valid", "train"]}, fold_column="f")
    assert (data.folds.tolist(), data.validation_rows.tolist()) == ([-1, 0, -1, -1], [2])


def test_a_test_file_is_read_like_the_training_file(write):
    training = write("id,c,b,y\nk,007,true,yes\nl,abc,false,no\n")
    test = write("y;b;c\nYES;TRUE;007\nno;;12\n", "test.csv")
    data = load_dataset(training, targets="y", test_path=test, id_column="id")
    assert data.folds.tolist() == [-1, -1, 0, 0]
    assert data.X["c"].tolist() == ["007", "abc", "007", "12"]
    assert data.X["b"].tolist() == [True, False, True, pd.NA]
    assert data.Y["y"].cat.codes.tolist() == [1, 0, 1, 0]
    with pytest.raises(InputError, match=r"other\.csv: .*lacks the column 'b'"):
        load_dataset(training, targets="y", ignore="id", test_path=write("c,y\nd,no", "other.csv"))


KINDS = {"code": "category", "day": "date", "size": "number", "flag": "number"}


def test_one_new_row_is_read_as_in_training(write):
    training = write("code,day,size,flag,y\n7,2024-01-25,1.5,true,2.5\nA,2024-01-26,,false,1\n")
    table, encoder, _ = encode(load_dataset(training, targets="y"))
    assert dict(zip(encoder.names, encoder.kinds, strict=True)) == KINDS
    new = write("Flag;extra;size;day;id;code\nYes;oops;1,5;25.01.2024;0042;7\n", "new.csv")
    rows = read_new_rows(new, KINDS, "id")
    assert (list(rows), rows["id"][0]) == (["id", *KINDS], "0042")
    assert (encoder.transform(rows).values == table.features.values[:1]).all()


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_new_rows_with_empty_columns_and_numbers_for_categories(tmp_path, suffix):
    frame = pd.DataFrame({"code": [7, 8], "day": None, "size": None, "flag": [True, False]})
    path = tmp_path / f"new.{suffix}"
    getattr(frame, f"to_{suffix.replace('xlsx', 'excel')}")(path, index=False)
    rows = read_new_rows(path, KINDS, "id")
    assert rows["code"].tolist() == ["7", "8"]
    assert (rows["day"].dtype.kind, rows["size"].dtype.kind) == ("M", "f")
    assert rows["flag"].astype(float).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("code,day,sise,flag\na,,1,1", "lacks the column 'size'.*'sise'"),
        ("code,day,size,flag\na,,big,1", "'size' holds 'big' in data row 1"),
        ("code,day,size,flag\na,soon,1,1", "'day' holds 'soon' in data row 1"),
    ],
)
def test_faulty_new_rows(write, text, message):
    with pytest.raises(InputError, match=rf"new\.csv: .*{message}"):
        read_new_rows(write(text, "new.csv"), KINDS)
