"""From a user's file to predictions: by the command, by MLflow's loader, and by its server."""

import json
from io import StringIO
from urllib.request import Request

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose

from mtp_study import PartitionSearchRegressor, load_dataset
from mtp_study.errors import InputError
from mtp_study.tracking.predictor import Predictor
from tests.command import Project, direct, free_port

TARGETS = ["yield (%)", "=cost", "Swainson's/größe", "7"]


def plant(n_rows, seed):
    rng = np.random.default_rng(seed)
    heat, site = rng.normal(size=n_rows).round(3), rng.choice(["north", "south", "=east"], n_rows)
    frame = pd.DataFrame(
        {
            "batch_id": [f"B{seed}-{row}" for row in range(n_rows)],
            "heat": heat,
            "count": rng.integers(5, size=n_rows),
            "site": site,
            "rinsed": rng.random(n_rows) < 0.5,
            "day": pd.Timestamp("2024-01-13") + pd.to_timedelta(rng.integers(90, size=n_rows), "D"),
            "yield (%)": 1e9 + 3 * heat + rng.normal(size=n_rows).round(3),
            "=cost": 5.0 * (site == "north") + heat,
            "Swainson's/größe": np.where(heat > 0, "Yes", "No"),
            "7": np.select([heat > 0.5, heat < -0.5], ["high", "low"], "=mid"),
        }
    )
    frame.loc[::7, "heat"] = frame.loc[1::9, "=cost"] = np.nan
    return frame


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("models"))
    plant(150, 0).to_csv(project.folder / "plant.csv", index=False)
    project.rows = plant(20, 1).drop(columns=TARGETS).replace({"south": "unseen"})
    project.rows.iloc[:, ::-1].to_csv(project.folder / "new.csv", index=False, sep=";", decimal=",")
    project.output = project.run(
        "dataset=file dataset.path=plant.csv dataset.targets=-4 protocol.n_folds=3"
    )
    data = load_dataset(project.folder / "plant.csv", targets=TARGETS)
    model = PartitionSearchRegressor(random_state=0).fit(data.X, data.Y)
    project.expected = model.predict(project.rows)
    return project


def assert_same(found, expected):
    assert list(found.columns) == TARGETS
    assert_allclose(found[TARGETS[:2]].to_numpy(float), expected[TARGETS[:2]], rtol=1e-12)
    assert found[TARGETS[2:]].to_numpy().tolist() == expected[TARGETS[2:]].to_numpy().tolist()


def test_the_run_says_what_reading_decided(trained):
    assert "mixed" in trained.output and "batch_id" in trained.output


def test_predict_gives_what_python_gives_and_keeps_the_ids(trained):
    trained.run(f"predict {trained.summary()['run_id']} new.csv --out predictions.parquet")
    found = pd.read_parquet(trained.folder / "predictions.parquet")
    assert found.pop("batch_id").tolist() == trained.rows["batch_id"].tolist()
    assert_same(found, trained.expected)


def test_probabilities_add_up_and_no_cell_is_a_formula(trained):
    warning, _, table = trained.run("predict latest new.csv --probabilities").partition("\n")
    assert warning.startswith("Warning: 'site' holds a category that training never saw")
    found = pd.read_csv(StringIO(table))
    assert "'=cost" in found.columns
    assert_allclose(found.filter(regex="^7").sum(axis=1), 1)
    for path in trained.folder.glob("mlruns/**/*.csv"):
        cells = pd.read_csv(path, header=None, dtype=str).stack().dropna()
        assert not cells.str.startswith("=").any(), path


def test_a_missing_column_is_named(trained):
    trained.rows.drop(columns="heat").to_csv(trained.folder / "short.csv", index=False)
    output = trained.run("predict latest short.csv", status=2)
    assert "short.csv" in output and "heat" in output


def test_mlflow_loads_the_model_in_a_new_process_without_pickle(trained):
    trained.rows.to_parquet(trained.folder / "new.parquet")
    (trained.folder / "load.py").write_text(
        "import sys, mlflow, pandas as pd\n"
        "mlflow.set_tracking_uri('sqlite:///mlruns/mlflow.db')\n"
        "def refuse(event, what):\n"
        "    assert event != 'pickle.find_class' or 'mtp_study' not in what[0], what\n"
        "loading = [True]\n"
        "sys.addaudithook(lambda *event: loading and refuse(*event))\n"
        f"model = mlflow.pyfunc.load_model('runs:/{trained.summary()['run_id']}/model')\n"
        "loading.clear()\n"
        "assert 'heat' in model.metadata.signature.inputs.input_names()\n"
        "model.predict(pd.read_parquet('new.parquet')).to_parquet('loaded.parquet')\n"
    )
    trained.run("load.py", program="python")
    assert_same(pd.read_parquet(trained.folder / "loaded.parquet"), trained.expected)


def test_mlflow_serves_the_model(trained):
    port, model = free_port(), f"runs:/{trained.summary()['run_id']}/model"
    address = f"http://127.0.0.1:{port}"
    command = f"models serve -m {model} --env-manager local --host 127.0.0.1 --port {port}"
    store = {"MLFLOW_TRACKING_URI": "sqlite:///mlruns/mlflow.db"}
    rows = trained.rows.to_json(orient="records", date_format="iso")
    request = Request(
        f"{address}/invocations",
        f'{{"dataframe_records": {rows}}}'.encode(),
        {"Content-Type": "application/json"},
    )
    with trained.serving(command, f"{address}/ping", program="mlflow", **store):
        answer = json.load(direct.open(request))
    assert_same(pd.DataFrame(answer["predictions"]), trained.expected)


def test_a_model_with_foreign_types_needs_leave(tmp_path):
    skops.io.dump({"format": 1, "predictor": Project(None)}, tmp_path / "model.skops")
    with pytest.raises(InputError, match="--allow tests"):
        Predictor.load(tmp_path / "model.skops")
    assert Predictor.load(tmp_path / "model.skops", ["tests"]) == Project(None)
