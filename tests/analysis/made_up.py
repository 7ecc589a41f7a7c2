"""Runs with known scores, in the form that tracking hands to a report."""

from itertools import count
from pathlib import Path

import pandas as pd

from mtp_study.analysis.runs import Runs

PAPER_TABLES = Path(__file__).parents[2] / "docs" / "published" / "paper_tables.csv"
_clock = count()


def run(dataset="a", searcher="ga", test=1.0, *, folds=range(4), baselines=(2.0, 3.0), **fields):
    """Each score rises by a tenth a fold, so the mean of four is 0.15 above the first."""
    started = next(_clock)
    study = {
        "run_id": f"run{started}",
        "name": f"{dataset} {searcher}",
        "started": started,
        "dataset": dataset,
        "learner": "tree",
        "searcher": searcher,
        "protocol": "nested",
        "metric": "mae",
        "higher_is_better": False,
        "seed": 0,
        "data": f"data of {dataset}",
        "splits": "published",
        "n_folds": 4,
        "test_share": 0.25,
        "has_landscape": False,
        "config": {},
    } | fields
    rows = [
        {"run_id": study["run_id"], "fold": fold, "role": role}
        | {"test": score + fold / 10, "validation": 0.9 * score}
        | ({"n_groups": 2, "seconds": 1.0} if role == "chosen" else {})
        for fold in folds
        for role, score in zip(("chosen", "global", "local"), (test, *baselines), strict=True)
    ]
    return study, rows


def runs_of(*made, landscapes=None):
    studies, folds = zip(*made, strict=True)
    return Runs(
        pd.DataFrame(studies),
        pd.DataFrame([row for rows in folds for row in rows]),
        pd.DataFrame(columns=["run_id", "name", "reason"]),
        landscapes,
    )
