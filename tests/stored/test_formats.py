"""What earlier releases stored still opens. make.py wrote the samples."""

import json
import shutil
from contextlib import chdir
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from mlflow.entities import Param, RunTag
from numpy.testing import assert_allclose

from mtp_study.errors import InputError
from mtp_study.scoring.cache import Shelf
from mtp_study.tracking.archive import Archive
from mtp_study.tracking.predictor import Predictor
from mtp_study.tracking.reading import read_runs
from mtp_study.tracking.store import experiment_id, open_store

SAMPLES = sorted(Path(__file__).parent.glob("format-*"))
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)


def stored(sample, name):
    return json.loads((sample / name).read_text())


@each_sample
def test_a_study_is_logged_predicts_and_reproduces(sample, project):
    archive = shutil.copytree(sample / "study", project.folder / "mlruns/studies/old")
    (archive / "unlogged").touch()
    assert "Logged planted" in project.run("sync")
    (run,) = project.runs("study")
    assert run.data.metrics["test"] == pytest.approx(stored(sample, "summary.json")["test"])
    assert len(project.runs("fold")) == 4
    predictions = pd.read_csv(StringIO(project.run(f"predict latest '{sample}/new.csv'")))
    assert predictions.shape == (3, 4) and predictions.notna().all(axis=None)
    assert "Identical" in project.run(f"reproduce '{sample}'")


@each_sample
def test_a_run_is_read_for_a_report(sample, tmp_path):
    run = stored(sample, "run.json")
    with chdir(tmp_path):
        client = open_store(create=True)
        run_id = client.create_run(experiment_id(client, "old")).info.run_id
        params = [Param(*each) for each in run["params"].items()]
        client.log_batch(run_id, params=params, tags=[RunTag(*t) for t in run["tags"].items()])
        client.set_terminated(run_id)
        folds = read_runs().folds
    expected = [fold["test"] for fold in stored(sample, "summary.json")["folds"]]
    assert folds.query("role == 'chosen'")["test"].tolist() == expected


@pytest.mark.parametrize(
    "path", [path for sample in SAMPLES for path in sample.glob("models/*")], ids=lambda p: p.stem
)
def test_a_model_predicts_what_it_did(path):
    sample = path.parents[1]
    found = Predictor.load(path).predict(pd.read_csv(sample / "new.csv")).to_numpy(float)
    assert_allclose(found, stored(sample, "predictions.json")[path.stem], rtol=1e-5)


@each_sample
def test_cached_scores_are_read(sample, tmp_path):
    shelves = [Shelf(f) for f in shutil.copytree(sample / "scores", tmp_path / "s").iterdir()]
    assert max(len(shelf.entries) for shelf in shelves) == 2**4 - 1
    assert all(np.isfinite(np.frombuffer(e)).all() for s in shelves for e in s.entries.values())


def test_a_newer_format_is_refused_by_name(tmp_path):
    (tmp_path / "study.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        Archive(tmp_path).read()
