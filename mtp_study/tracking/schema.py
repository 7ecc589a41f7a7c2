"""Where results are stored, under which names, and in which version."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mtp_study.errors import InputError

Json = dict[str, Any]

FORMAT = 1
"""Of a study's archive, its summary and its MLflow runs."""

HOME = Path("mlruns")

# MLflow's UI hides tags that start with "mlflow.", which suits those that only programs read.
_HIDDEN = "mlflow.mtp_study."
FORMAT_TAG = f"{_HIDDEN}format"
ATTEMPT_TAG = f"{_HIDDEN}attempt"
"""Ties a run to its archive, so that logging twice makes no second run."""
FACTS_TAG = f"{_HIDDEN}facts"
"""JSON: metric, higher_is_better, oracle, data, splits, n_folds, test_share, has_landscape."""
SCORES_TAG = f"{_HIDDEN}scores."
"""Numbered from 0, each a JSON list of rows with `SCORE_COLUMNS`. A report needs no download."""
SCORE_COLUMNS = ["fold", "role", "validation", "test", "n_groups", "seconds"]

LEVEL_TAG = "level"
"""`study` on a parent run, and `fold` on its children. Both have the parameters of `GROUPS`."""
FOLD_TAG = "fold"
"""A child's fold number, or `final`."""
SWEEP_TAG = "sweep"

GROUPS = ("dataset", "learner", "searcher", "protocol", "tune")

SUMMARY = "summary.json"
CONFIG = "config.json"
MODEL = "model"
PREDICTOR = "predictor.skops"
COLUMNS = "columns.json"
LANDSCAPE = "landscape.parquet"
"""In a child run: its `test_groups` or `test_sample` table."""


def check_format(stored: Mapping[str, Any], what: object, newest: int = FORMAT) -> None:
    if not 1 <= int(stored.get("format", 0)) <= newest:
        raise InputError(
            f"{what} has format {stored.get('format')}, and this version of mtp-study reads up to "
            f"{newest}. Upgrade mtp-study."
        )
