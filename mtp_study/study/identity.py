"""What a study is: its resolved config, its data and the code that runs it."""

import hashlib
import json
import platform
from collections.abc import Mapping
from importlib.metadata import version

import joblib
import numpy as np

import mtp_study
from mtp_study.learners.trees import ENGINE_VERSION
from mtp_study.study.fold import Experiment
from mtp_study.tracking.schema import Json

_LIBRARIES = ("numba", "numpy", "optuna", "pandas", "scikit-learn", "scipy")


def describe(experiment: Experiment, config: Json, choices: Mapping[str, str]) -> Json:
    """The study as its archive holds it. `config` has only the settings that change results."""
    dataset, table, oracle = (
        experiment.dataset,
        experiment.table,
        experiment.setup.searcher.sees_test_rows,
    )
    searcher = "oracle (a bound)" if oracle else choices["searcher"]
    extras = [
        text
        for text, shown in [
            (choices["protocol"], choices["protocol"] != "nested"),
            (f"tuned {choices['tune']}", config["tune"]),
            (f"ensemble of {config['ensemble']}", config["ensemble"] != 1),
            (f"seed {config['seed']}", config["seed"]),
        ]
        if shown
    ]
    return {
        "name": " / ".join([dataset.name, choices["learner"], searcher, *extras]),
        "choices": dict(choices) | {"dataset": dataset.name},
        "config": config,
        "dataset": {
            "name": dataset.name,
            "task": dataset.task,
            "n_rows": len(table),
            "n_features": len(table.features.names),
            "targets": list(table.targets.names),
            "fingerprint": table.fingerprint,
        },
        "metric": experiment.metric.name,
        "higher_is_better": experiment.metric.higher_is_better,
        "oracle": oracle,
        "splits": experiment.folds_fingerprint,
        "n_folds": len(experiment.all_folds),
        "test_share": float(np.mean([len(fold.test) for fold in experiment.all_folds]))
        / len(table),
        "notes": list(experiment.notes),
        "versions": versions(),
    }


def versions() -> dict[str, str]:
    own = {"mtp-study": mtp_study.__version__, "tree engine": str(ENGINE_VERSION)}
    return (
        own | {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    )


def identity(experiment: Experiment, study: Json) -> str:
    """Equal for two studies only if one's results, spellings and ids can stand for the other's."""
    dataset = experiment.dataset
    ids = None if dataset.id_column is None else dataset.aside[dataset.id_column].tolist()
    spellings = joblib.hash((experiment.feature_encoder, experiment.target_encoder, repr(ids)))
    parts = [study[key] for key in ("config", "choices", "dataset", "splits", "versions")]
    return hashlib.sha256(json.dumps([parts, spellings], sort_keys=True).encode()).hexdigest()[:16]
