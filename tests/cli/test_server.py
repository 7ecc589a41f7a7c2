"""A real MLflow server on PostgreSQL, on loopback."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.cli.test_sweeps import ONE_FOLD, assert_all_logged
from tests.command import Project, free_port, needs

PASSWORD = "s3cret-Word"


@pytest.fixture(scope="module")
def database():
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=0
    )
    if not found:
        needs("PostgreSQL")
    # PostgreSQL refuses to run as root.
    user, port = "postgres" if os.geteuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [Path(found).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "-U", "mtp", "-A", "trust", "-E", "UTF8", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k {folder} -F"
        call("pg_ctl", "-o", options, "-l", "log", "-w", "start")
        yield f"postgresql+psycopg2://mtp:{PASSWORD}@127.0.0.1:{port}/postgres"
        call("pg_ctl", "-m", "immediate", "stop")


def test_four_jobs_log_to_a_server_and_one_waits_for_it(project, database, tmp_path_factory):
    port, host = free_port(), Project(tmp_path_factory.mktemp("server"))
    address = f"http://127.0.0.1:{port}"
    tracked = f"{ONE_FOLD} tracking.uri=http://someone:{PASSWORD}@127.0.0.1:{port}"
    outputs = [project.run(f"{tracked} seed=9", status=1, MLFLOW_HTTP_REQUEST_MAX_RETRIES="0")]
    assert "results are kept" in outputs[0]
    outputs.append(project.run("sync"))
    assert "give --tracking-uri" in outputs[1]

    server = f"server --backend-store-uri {database} --host 127.0.0.1 --port {port} --workers 1"
    with host.serving(f"{server} --uvicorn-opts '--log-level warning'", address, program="mlflow"):
        assert "Logged planted" in project.run(f"sync --tracking-uri {address}")
        shutil.rmtree(project.folder / "outputs")
        sweep = f"-m {tracked} seed=0,1,2,3,9 hydra/launcher=joblib hydra.launcher.n_jobs=4"
        outputs.append(project.run(sweep))
        assert_all_logged(project, 5, address)
        outputs.append(project.run(f"report --tracking-uri {address}"))
    assert "Read 5 finished runs" in outputs[-1]

    assert PASSWORD not in "".join(outputs)
    for path in [*project.folder.rglob("*"), *host.folder.rglob("*")]:
        assert path.is_dir() or PASSWORD.encode() not in path.read_bytes(), path
