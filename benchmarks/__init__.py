"""Speed and quality, measured against peers."""

import resource
from importlib import import_module

import mtp_study.tracking  # noqa: F401 (turns off MLflow's telemetry before any import of it)


def measure(topic: str, quick: bool) -> tuple[list[dict], float]:
    rows = import_module(f"benchmarks.{topic}").run(quick)
    return rows, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
