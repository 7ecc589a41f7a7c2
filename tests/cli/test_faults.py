"""Interrupted studies end as uninterrupted ones. benchmarks/faults.py is the long version."""

import os
import signal

import pytest

from benchmarks.faults import STUDY, check_resumed
from tests.command import Project, wait_until

IN_TURN = f"{STUDY} n_jobs=1"


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("uninterrupted"))
    project.run(STUDY)
    return project.summary()


def interrupt(project, stop, sign_of_progress, study=STUDY):
    process = project.start(study)
    wait_until(lambda: any(project.folder.glob(sign_of_progress)) or process.poll() is not None)
    process.send_signal(stop)
    output, _ = process.communicate()
    assert process.returncode in (-signal.SIGKILL, 128 + stop), output
    return output


def test_each_signal_in_turn(project, expected):
    interrupt(project, signal.SIGKILL, "mlruns/studies/*/folds/0", IN_TURN)
    output = interrupt(project, signal.SIGINT, "mlruns/studies/*/folds/1", IN_TURN)
    assert "goes on from it" in output and "Traceback" not in output
    assert [run.info.status for run in project.runs("study")] == ["KILLED"]
    interrupt(project, signal.SIGTERM, "mlruns/studies/*/folds/2")
    project.run(STUDY)
    check_resumed(project, expected)


def test_a_killed_run_is_closed_by_the_next_command(project):
    endless = f"{STUDY} searcher.generations=10000000 searcher.patience=10000000"
    interrupt(project, signal.SIGKILL, "mlruns/mlflow.db.part", endless)
    interrupt(project, signal.SIGINT, "mlruns/artifacts/*/artifacts/config.json", endless)
    assert [run.info.status for run in project.runs("study")] == ["KILLED"]
    process = project.start(endless)
    wait_until(lambda: project.runs("study")[0].info.status == "RUNNING")
    process.kill()
    process.communicate()
    assert [run.info.status for run in project.runs("study")] == ["RUNNING"]
    project.run("sync")
    assert [run.info.status for run in project.runs("study")] == ["KILLED"]


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs /dev/full")
def test_a_full_disk_costs_no_finished_fold(project, expected):
    interrupt(project, signal.SIGKILL, "mlruns/studies/*/folds/0", IN_TURN)
    (archive,) = project.folder.glob("mlruns/studies/*/")
    (archive / "results").mkdir()
    (full := archive / "results" / "target_groups.png").symlink_to("/dev/full")
    assert "The disk is full" in project.run(STUDY, status=1)
    full.unlink()
    assert "Went on from 4 finished folds" in project.run(STUDY)
    check_resumed(project, expected)
