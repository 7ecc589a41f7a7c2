"""Sweeps under each launcher, and jobs that meet on one store."""

from collections import Counter

import pytest

from tests.command import QUICK

ONE_FOLD = f"{QUICK} protocol.folds=[0] final_model=false"


def assert_all_logged(project, n_studies, uri=None):
    studies, folds = project.runs("study", uri), project.runs("fold", uri)
    assert {run.info.status for run in [*studies, *folds]} == {"FINISHED"}
    named = {summary["run_id"] for summary in project.summaries()}
    assert len(named) == len(studies) == n_studies
    assert Counter(run.data.tags["mlflow.parentRunId"] for run in folds) == dict.fromkeys(named, 1)


def test_jobs_share_their_fits_and_outlive_a_failing_one(project):
    sweep = f"-m {ONE_FOLD} searcher=exhaustive,fixed,ga".replace("searcher=greedy", "")
    output = project.run(sweep, status=2)
    assert "Error in job 1" in output and "searcher.partition" in output
    exhaustive, ga = project.summaries()
    assert exhaustive["groups_fitted"] >= 5 * 63 and ga["groups_fitted"] == 0
    assert project.run(sweep, status=2).count("already done") == 2
    assert_all_logged(project, 2)


@pytest.mark.parametrize(
    ("launcher", "seeds"),
    [("joblib hydra.launcher.n_jobs=4", 4), ("submitit_local", 2)],
    ids=["joblib", "submitit"],
)
def test_parallel_launchers_on_a_new_store(project, launcher, seeds):
    project.run(f"-m {ONE_FOLD} 'seed=range({seeds})' hydra/launcher={launcher}")
    assert_all_logged(project, seeds)


def test_eight_processes_on_a_new_store_lose_no_run(project):
    # The last two are the same study, which must be run once.
    processes = [project.start(f"{ONE_FOLD} seed={seed} n_jobs=1") for seed in [*range(7), 6]]
    for process in processes:
        output, _ = process.communicate()
        assert process.returncode == 0, output
    assert_all_logged(project, 7)


def test_the_slurm_launcher_composes(project):
    output = project.run("hydra/launcher=slurm --cfg hydra -p hydra.launcher")
    assert "SlurmLauncher" in output and "cpus_per_task: 8" in output
