"""One study from the command line: what it prints, logs and leaves."""

import json
import shutil
from pathlib import Path

import optuna
import pandas as pd
import pytest
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend

from mtp_study import GeneticSearcher, PartitionSearchRegressor, load_dataset
from tests.command import QUICK, SMALL, Project, direct, free_port, results

GA = f"{SMALL} searcher=ga searcher.population=12 searcher.generations=4 metric=rrmse"


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("study"))
    project.output = project.run(GA)
    return project


@pytest.fixture
def copy(done, tmp_path):
    return Project(shutil.copytree(done.folder, tmp_path / "a copy"))


def test_the_verdict_is_all_that_is_printed(done):
    summary, lines = done.summary(), done.output.splitlines()
    assert lines[0] == "planted / tree / ga: regression, 120 rows, 30 features, 6 targets"
    for name, score in {"chosen": summary["test"], **summary["baselines"]}.items():
        assert any(line.split()[:2] == [name, f"{score:.4f}"] for line in lines)
    assert "{" + ", ".join(max(summary["partition"], key=len)) + "}" in done.output
    assert summary["run_id"] in done.output and "fold noise" in done.output
    assert len(lines) < 20


def test_mlflow_holds_the_study_and_each_fold(done):
    summary, client = done.summary(), done.client()
    (study,), folds = done.runs("study"), done.runs("fold")
    assert (study.info.run_id, study.info.status) == (summary["run_id"], "FINISHED")
    assert study.data.params.items() >= {"searcher": "ga", "searcher.population": "12"}.items()
    assert study.data.metrics["test"] == pytest.approx(summary["test"])
    assert study.data.metrics["test_local"] == pytest.approx(summary["baselines"]["local"])
    assert {"gap", "n_groups", "model_size", "seconds", "test/r2"} <= set(study.data.metrics)
    files = {each.path for each in client.list_artifacts(study.info.run_id)}
    assert {"config.json", "out_of_fold.csv", "model", "target_groups.png"} <= files

    by_fold = {run.data.tags["fold"]: run for run in folds}
    assert len(folds) == 4 and set(by_fold) == {"0", "1", "2", "final"}
    for fold in summary["folds"]:
        run = by_fold[str(fold["fold"])]
        assert run.data.tags["mlflow.parentRunId"] == study.info.run_id
        assert run.data.metrics["gap"] == pytest.approx(fold["test"] - fold["validation"])
        best = [each.value for each in client.get_metric_history(run.info.run_id, "search/best")]
        assert len(best) > 4 and min(best) == pytest.approx(fold["validation"])


def test_out_of_fold_predictions_give_the_logged_error(done):
    run = done.client().get_run(done.summary()["run_id"])
    rows = pd.read_csv(done.client().download_artifacts(run.info.run_id, "out_of_fold.csv"))
    truth = load_dataset("planted", n_rows=120, groups=2, group_size=3).Y
    errors = (rows.set_index("row")[truth.columns] - truth).abs().mean(axis=1)
    by_fold = errors.groupby(rows.set_index("row")["fold"]).mean()
    assert by_fold.mean() == pytest.approx(run.data.metrics["test/mae"])


def test_each_partition_tried_is_a_trial_that_the_dashboard_shows(done):
    (archive,) = done.folder.glob("mlruns/studies/*/")
    journal = archive / "optuna" / "0.log"
    storage = JournalStorage(JournalFileBackend(str(journal)))
    study = optuna.load_study(study_name=None, storage=storage)
    tried = pd.read_csv(archive / "folds" / "0" / "partitions.csv")
    assert len(study.trials) == len(tried) == tried["partition"].nunique()
    assert study.best_value == pytest.approx(done.summary()["folds"][0]["validation"])
    port = free_port()
    address = f"http://127.0.0.1:{port}/api/studies"
    command = f"{journal} --host 127.0.0.1 --port {port} --quiet"
    with done.serving(command, address, program="optuna-dashboard"):
        assert len(json.load(direct.open(f"{address}/0"))["trials"]) == len(tried)


def test_the_estimator_gives_the_final_model(done):
    data = load_dataset("planted", n_rows=120, groups=2, group_size=3)
    searcher = GeneticSearcher(population=12, generations=4)
    model = PartitionSearchRegressor(searcher=searcher, random_state=0).fit(data.X, data.Y)
    assert model.partition_ == done.summary()["partition"]
    assert model.best_score_ == done.summary()["final"]["validation"]


def test_a_repeat_is_skipped_and_a_forced_one_fits_nothing(copy):
    first = copy.summary()
    assert "already done" in copy.run(GA)
    assert copy.summary()["run_id"] == first["run_id"] and len(copy.runs("study")) == 1
    copy.run(f"{GA} force=true n_jobs=1")
    forced = copy.summary()
    assert forced["run_id"] != first["run_id"] and results(forced) == results(first)
    assert (forced["groups_fitted"], first["groups_fitted"] > 0) == (0, True)


def test_a_moved_folder_opens_its_runs_and_models(project):
    project.run(QUICK)
    moved = Project(Path(shutil.move(project.folder, f"{project.folder} größe")))
    data = load_dataset("planted", n_rows=5, groups=2, group_size=3)
    data.X.to_csv(moved.folder / "new.csv", index=False)
    assert len(moved.run("predict latest new.csv").splitlines()) == 6


def test_reproduce_from_a_run_and_from_a_changed_folder(copy):
    assert "Identical" in copy.run(f"reproduce {copy.summary()['run_id']}")
    (config,) = copy.folder.glob("outputs/*/*/.hydra/config.yaml")
    config.write_text(config.read_text().replace("noise: 1.0", "noise: 2.0"))
    output = copy.run(f"reproduce '{config.parents[1]}'", status=1)
    assert "data fingerprint" in output and "dataset.noise was 1.0 and is 2.0" in output


def test_a_study_cut_short_says_so_and_reproduces(project):
    endless = "searcher=ga searcher.generations=100000 searcher.patience=100000"
    output = project.run(
        f"dataset=planted {endless} time_budget=3 protocol.folds=[0] figures=false"
    )
    assert project.summary()["out_of_time"] and "time budget ended the search" in output
    assert "Identical" in project.run("reproduce latest")


def test_tuning_is_logged(project):
    project.run(f"{QUICK} tune=before tune.trials=6 protocol.folds=[0] final_model=false")
    (fold,) = project.runs("fold")
    assert "tuned.shrinkage" in fold.data.params
    files = {each.path for each in project.client().list_artifacts(fold.info.run_id)}
    assert {"tuning.csv", "importances.csv"} <= files


def test_a_failed_run_is_marked_with_its_error(project):
    broken = "learner=sklearn +learner.estimator.max_depth=-4"
    output = project.run(f"{QUICK} {broken}", status=2)
    (run,) = project.runs("study")
    assert run.info.status == "FAILED" and "max_depth" in run.data.tags["error"]
    assert "max_depth" in output and "Traceback" not in output


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("searcher=gaa", "'ga'"),
        ("searcher=ga searcher.populaton=3", "searcher.populaton"),
        ("reprot", "'report'"),
        ("seed=[", "seed"),
        ("dataset=file", "dataset.path needs a value"),
        ("dataset=toy metric=auroc", "mae"),
        ("dataset=planted dataset.groups=6 searcher=exhaustive", "searcher=ga"),
        ("predict latest new.csv", "no runs yet"),
    ],
)
def test_a_mistake_gets_one_message(project, command, message):
    output = project.run(command, status=2)
    assert output.startswith("Error: ") and message in output and "Traceback" not in output
    assert not list(project.folder.glob("mlruns/*.db"))


def test_help_imports_no_heavy_library(project):
    imports = project.run("-X importtime -m mtp_study --help", program="python")
    names = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "searcher: auto, exhaustive" in imports and not names & {"mlflow", "numpy", "optuna"}
    assert "n_estimators: 100" in project.run("learner=forest --help")
