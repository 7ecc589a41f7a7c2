"""Runs the command line in an empty folder, so that its score cache and its store are cold."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pandas as pd


class Finished(NamedTuple):
    folder: Path
    seconds: float
    peak_mb: float

    def summary(self) -> dict:
        return json.loads(next(self.folder.glob("outputs/*/*/summary.json")).read_text())

    def groups(self, fold: int) -> list[tuple[int, ...]]:
        """The distinct groups that any study's search scored on this fold."""
        tables = self.folder.glob(f"mlruns/studies/*/folds/{fold}/partitions.csv")
        partitions = pd.concat(map(pd.read_csv, tables))["partition"].map(json.loads)
        return list({tuple(group) for partition in partitions for group in partition})


@contextmanager
def python(*arguments: str, status: int = 0) -> Iterator[Finished]:
    root = str(Path(__file__).parents[1])
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            stdout=output,
            stderr=output,
            env=os.environ | {"PYTHONPATH": root, "MLFLOW_DISABLE_TELEMETRY": "true"},
        )
        _, ended, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if os.waitstatus_to_exitcode(ended) != status:
            output.seek(0)
            raise RuntimeError(output.read().decode())
        yield Finished(Path(folder), seconds, usage.ru_maxrss / 1024)


def study(overrides: str, status: int = 0):
    return python("-m", "mtp_study", *overrides.split(), status=status)
