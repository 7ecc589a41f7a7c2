"""`python -m benchmarks.faults [KILLS]`: kill a GA study at random moments, and resume it.

Each kill has a new folder. The resumed study must equal an uninterrupted one, in one finished run
with each fold once.
"""

import random
import signal
import sys
import tempfile
import time
from pathlib import Path

from tests.command import Project, results

STUDY = (
    "dataset=planted dataset.n_rows=600 protocol.n_folds=3 protocol.repeats=1 "
    "searcher=ga searcher.population=30 searcher.generations=12"
)
SIGNALS = [signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM]


def check_resumed(project: Project, expected: dict) -> None:
    assert results(project.summary()) == results(expected)
    (study,), folds = project.runs("study"), project.runs("fold")
    assert sorted(run.data.tags["fold"] for run in folds) == ["0", "1", "2", "final"]
    assert {run.info.status for run in [study, *folds]} == {"FINISHED"}


def main(n_kills: int) -> None:
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        whole, started = Project(Path(folder)), time.monotonic()
        whole.run(STUDY)
        seconds, expected = time.monotonic() - started, whole.summary()
    n_killed = 0
    while n_killed < n_kills:
        stop, moment = SIGNALS[n_killed % len(SIGNALS)], rng.uniform(0, seconds)
        with tempfile.TemporaryDirectory() as folder:
            project = Project(Path(folder))
            process = project.start(STUDY)
            time.sleep(moment)
            process.send_signal(stop)
            process.communicate()
            if process.returncode == 0:
                continue
            n_folds = len(list(project.folder.glob("mlruns/studies/*/folds/*")))
            project.run(STUDY)
            check_resumed(project, expected)
        n_killed += 1
        print(f"{stop.name} at {moment:.1f} of {seconds:.1f} s, {n_folds} searches done: the same")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
