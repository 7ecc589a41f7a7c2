"""The real command line, in processes of its own."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from mtp_study.tracking.store import open_store

ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}
SMALL = (
    "dataset=planted dataset.n_rows=120 dataset.groups=2 dataset.group_size=3 protocol.n_folds=3"
)
QUICK = f"{SMALL} searcher=greedy protocol.repeats=1 figures=false"
direct = build_opener(ProxyHandler({}))


@dataclass
class Project:
    """A working folder. Commands are typed as in a shell."""

    folder: Path

    def start(self, command, program="mtp-study", **environment):
        return subprocess.Popen(
            ["bash", "-c", f"exec {program} {command}"],
            cwd=self.folder,
            env=ENVIRONMENT | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            # A shell's background job ignores Ctrl-C, and its children would inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def run(self, command, status=0, **options):
        """What the command printed, once it has ended with this status."""
        process = self.start(command, **options)
        output, _ = process.communicate(timeout=600)
        assert process.returncode == status, output
        return output

    @contextmanager
    def serving(self, command, address, **options):
        process = self.start(command, **options)

        def answers():
            assert process.poll() is None, process.stdout.read()
            with suppress(OSError), direct.open(address, timeout=5):
                return True

        try:
            wait_until(answers)
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()

    def summaries(self):
        """Those of all runs and sweeps, oldest first."""
        paths = [*self.folder.glob("outputs/**/summary.json")]
        paths += self.folder.glob("multirun/**/summary.json")
        return [json.loads(path.read_bytes()) for path in sorted(paths, key=os.path.getmtime)]

    def summary(self):
        return self.summaries()[-1]

    def client(self, uri=None):
        with chdir(self.folder):
            return open_store(uri)

    def runs(self, level, uri=None):
        client = self.client(uri)
        experiments = [each.experiment_id for each in client.search_experiments()]
        return client.search_runs(experiments, f"tags.level = '{level}'")


def results(summary):
    """What two runs of one study must agree on."""
    return [summary[key] for key in ("test", "validation", "baselines", "partition", "folds")]


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def needs(what):
    """Skip a test that lacks something, or fail it in CI."""
    (pytest.fail if os.environ.get("MTP_STUDY_REQUIRE_DATA") else pytest.skip)(f"needs {what}")
