"""Test scores of each method on the published folds, kept a row at a time so that runs resume."""

import tempfile
import time
from pathlib import Path

import pandas as pd
from filelock import FileLock

from benchmarks.quality.peer import best_of_four
from mtp_study.data.table import Split
from mtp_study.scoring.engine import Engine
from mtp_study.scoring.protocols import Fold
from mtp_study.search.limit import Limit
from mtp_study.study.fold import Experiment
from tests.studies import experiment

DEVELOPMENT = ["flags", "emotions", "water-quality", "oes97", "oes10", "yeast"]
HELD_OUT = ["osales", "genbase", "birds", "rf1", "scm20d", "scm1d", "rf2", "corel5k"]
SCORES = Path(__file__).parents[1] / "results" / "quality.csv"

# Each remedy is tried on this smaller GA, since each inner split multiplies the fits.
_GA = {"population": 20, "generations": 10, "anneal_every": 5, "anneal_steps": 10}
_ONCE = {"repeats": 1}
METHODS = {
    "auto": {},
    "random": {"searcher": ("random", {"blind": True}), "validation": {"inner_folds": 2} | _ONCE},
    "learner=auto": {"learner": "auto"},
    "scikit-learn": {},
}
ABLATION = {
    "GA, hold-out": {"searcher": ("ga", _GA), "validation": {"hold_out": True}},
    "GA, inner 5-fold": {"searcher": ("ga", _GA), "validation": _ONCE},
    "GA, inner 5-fold, pooled": {"searcher": ("ga", _GA), "validation": _ONCE | {"pooled": True}},
    "GA, inner 5-fold, window": {"searcher": ("ga", _GA | {"window": 1}), "validation": _ONCE},
    "GA, inner 5-fold, racing": {"searcher": ("ga", _GA | {"racing": True}), "validation": _ONCE},
    "GA, inner 5-fold, shrinkage": {
        "searcher": ("ga", _GA | {"shrinkage": True}),
        "validation": _ONCE,
    },
    "GA, inner 5-fold, noise objective": {
        "searcher": ("ga", _GA | {"second_objective": "noise"}),
        "validation": _ONCE,
    },
    "similarity, inner 5-fold": {"searcher": "similarity", "validation": _ONCE},
    "similarity, repeated": {"searcher": "similarity"},
    "auto, no synthetic rows": {"searcher": ("auto", {"synthetic_rows": False})},
    "auto, no synthetic rows, no evidence asked": {
        "searcher": ("auto", {"synthetic_rows": False, "evidence": 0})
    },
    "ensemble of 10": {"ensemble": 10, "searcher": ("auto", {"synthetic_rows": False})},
    "default tree": {"learner": "tree"},
    "default tree, synthetic rows": {
        "learner": "tree",
        "searcher": ("auto", {"synthetic_rows": True}),
    },
}


_KEYS = ["method", "dataset", "seed", "fold"]


def read_scores() -> pd.DataFrame:
    empty = pd.DataFrame(columns=_KEYS)
    return pd.read_csv(SCORES) if SCORES.exists() else empty


def measure(
    method: str, dataset: str, seed: int, folds: list[int], n_jobs: int, cache: Path | None
) -> None:
    scores = read_scores().query("method == @method and dataset == @dataset and seed == @seed")
    if not (wanted := sorted(set(folds) - set(scores.fold))):
        return
    parts = {"learner": "paper_tree"} | (METHODS | ABLATION)[method]
    settings = {"undefined_auroc": 0.5, "folds": wanted} | parts.pop("validation", {})
    study = experiment(dataset, protocol=("nested", settings), seed=seed, **parts)
    for fold in study.folds:
        started = time.process_time()
        row = {"method": method, "dataset": dataset, "seed": seed, "fold": fold.number}
        row |= {"metric": study.metric.name} | _run(method, study, fold, n_jobs, cache)
        _append({"cpu_seconds": round(time.process_time() - started, 2)} | row)


def _run(method: str, study: Experiment, fold: Fold, n_jobs: int, cache: Path | None) -> dict:
    metric, seed = study.metric.name, study.setup.seed
    if method == "scikit-learn":
        return best_of_four(study.table, Split(fold.train, fold.test), metric, seed)
    with Engine(n_jobs, cache) as engine, tempfile.TemporaryDirectory() as folder:
        record = study.run_fold(fold, engine, journal=Path(folder) / "log", limit=Limit())
    tests = {name: outcome.test[metric] for name, outcome in record.outcomes.items()}
    validation = record.outcomes["chosen"].validation
    return {
        "test": tests.pop("chosen"),
        "validation": validation,
        "groups": len(record.partition),
    } | tests


def _append(row: dict) -> None:
    with FileLock(Path(tempfile.gettempdir()) / "mtp-study-quality.lock"):
        scores = pd.DataFrame([*read_scores().to_dict("records"), row])
        draft = SCORES.with_suffix(".part")
        scores.sort_values(_KEYS).to_csv(draft, index=False, float_format="%.7g")
        draft.replace(SCORES)
