"""`mtp-study report` as a process on 1,000 runs, against the same on 100.

One real study's archive is logged again and again, under other names and with other scores.
"""

import shutil
import tempfile
import time
from contextlib import chdir
from itertools import islice, product
from pathlib import Path

import numpy as np
from mlflow.entities import Param, RunTag

from mtp_study.tracking import entries
from mtp_study.tracking.archive import Archive
from mtp_study.tracking.store import experiment_id, open_store
from tests.command import Project

STUDY = "dataset=planted dataset.n_rows=100 searcher=global final_model=false figures=false"


def run(quick: bool) -> list[dict]:
    counts = (20, 200) if quick else (100, 1000)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        project = Project(Path(folder))
        project.run(STUDY)
        (archive,) = map(Archive, project.folder.glob("mlruns/studies/*/"))
        few, many = (_report(project, archive, count) for count in counts)
    return [{"case": "{1:,} runs, against {0}".format(*counts), "ours": many, "peer": few}]


def _report(project: Project, archive: Archive, count: int) -> float:
    client, rng = open_store(), np.random.default_rng(0)
    experiment = experiment_id(client, f"runs{count}")
    searchers = ["auto", "ga", "greedy", "random", "similarity"]
    grid = product(range(count), ["tree", "forest"], searchers, [0, 1])
    for number, learner, searcher, seed in islice(grid, count):
        study, records = archive.read(), archive.records()
        study["choices"] |= {"dataset": f"set{number}", "learner": learner, "searcher": searcher}
        study["config"]["seed"], study["dataset"]["fingerprint"] = seed, str(number)
        for record in records.values():
            record["outcomes"]["chosen"]["test"][study["metric"]] *= rng.uniform(0.9, 1.1)
        tags = entries.study_tags(study) | entries.result_tags(study, records)
        run_id = client.create_run(experiment).info.run_id
        params = [Param(*each) for each in entries.study_params(study).items()]
        client.log_batch(run_id, params=params, tags=[RunTag(*each) for each in tags.items()])
        client.set_terminated(run_id)
    started = time.perf_counter()
    output = project.run(f"report --experiment runs{count}")
    seconds = time.perf_counter() - started
    assert f"Read {count:,} finished runs" in output and "Left out" not in output, output
    shutil.rmtree(project.folder / "report")
    return seconds
