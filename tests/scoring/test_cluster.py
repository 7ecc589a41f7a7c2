import json
import subprocess
import sys
import time

import pytest

from mtp_study import load_dataset
from mtp_study.scoring.engine import Engine
from mtp_study.search.limit import Limit
from tests.studies import experiment, run_folds

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address and two worker processes, all on loopback."""
    contact = tmp_path / "scheduler.json"
    dask = [sys.executable, "-m", "dask"]
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", str(contact)]
    worker = [*dask, "worker", *shared, "--nthreads", "1", "--no-nanny"]
    commands = [[*dask, "scheduler", *shared, "--port", "0"], worker, worker]
    processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    try:
        for _ in range(600):
            if contact.exists() and contact.read_text().endswith("}"):
                break
            time.sleep(0.1)
        address = json.loads(contact.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_result(cluster, tmp_path):
    address, workers = cluster
    study = experiment(
        load_dataset("planted", n_rows=150),
        searcher=("ga", {"population": 30, "generations": 8, "anneal_steps": 0}),
        protocol=("paper", {"folds": [0]}),
    )

    def kill_a_worker(step, best):
        if step == 3:
            workers[0].kill()

    with Engine(scheduler=address) as engine:
        remote = study.run_fold(
            study.folds[0], engine, journal=tmp_path / "log", limit=Limit(), on_step=kill_a_worker
        )
    (local,) = run_folds(study)
    assert workers[0].poll() is not None
    assert (remote.partition, remote.outcomes) == (local.partition, local.outcomes)
    assert remote.tables["partitions"].equals(local.tables["partitions"])
