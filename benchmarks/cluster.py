"""A search on a Dask cluster of two local processes, against two threads, and what a task costs."""

import pickle
import time

from distributed import Client, LocalCluster

from mtp_study.scoring.rounds import Assignment
from tests.studies import experiment, run_folds


def run(quick: bool) -> list[dict]:
    searcher = "ga", {"generations": 5} if quick else {}
    study = experiment("oes10", "paper_tree", searcher, ("paper", {"folds": [0]}))
    warm_up = experiment("planted", "paper_tree", "random", ("paper", {"folds": [0]}))
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        run_folds(warm_up, scheduler=cluster.scheduler_address)
        (remote,) = run_folds(study, scheduler=cluster.scheduler_address)
        executor = client.get_executor(pure=False)
        started = time.perf_counter()
        for _ in range(100):
            executor.submit(int).result()
        latency = (time.perf_counter() - started) / 100
        started = time.perf_counter()
        list(executor.map(int, range(1000)))
        dispatch = (time.perf_counter() - started) / 1000
    run_folds(warm_up)
    (local,) = run_folds(study, n_jobs=2)
    assert remote.outcomes == local.outcomes
    protocol, learner = study.setup.protocol, study.strategy.learner
    (round_,) = protocol.fold_rounds(study.table, study.folds[0], learner, 0)
    task = Assignment(learner, round_, study.metric, study.table.fingerprint)
    group = 2 * local.seconds / local.groups_fitted
    return [
        {
            "case": "oes10, one GA fold, against threads",
            "ours": remote.seconds,
            "peer": local.seconds,
            "steps": local.steps,
            "groups": local.groups_fitted,
            "table_bytes": len(pickle.dumps(study.table)),
        },
        {
            "case": "a task's round trip, against a group's fit",
            "ours": latency,
            "peer": group,
            "task_bytes": len(pickle.dumps(task)),
        },
        {
            "case": "dispatching one of many tasks, against a group's fit",
            "ours": dispatch,
            "peer": group,
        },
    ]
