"""Published figures, read into the same shape as ours."""

from pathlib import Path

import pandas as pd

from mtp_study.errors import InputError, unknown_name
from mtp_study.scoring.metrics import METRICS

_KEYS = ["learner", "dataset", "metric"]
_PREFIXES = {"validation": "validation_", "n_groups": "groups_"}


def read_published(path: str | Path) -> pd.DataFrame:
    """Scores as `summarise` takes them, with the further columns learner and metric.

    The CSV file has the columns learner, dataset and metric, then one of test scores a method.
    Columns `validation_METHOD` and `groups_METHOD` are optional, and cells may be empty.
    """
    try:
        wide = pd.read_csv(path, dtype=dict.fromkeys(_KEYS, str))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the published figures in {path}: {error}") from error
    methods = [
        name for name in wide if name not in _KEYS and not name.startswith((*_PREFIXES.values(),))
    ]
    if not methods or not set(_KEYS) <= set(wide) or wide[_KEYS].isna().any(axis=None):
        raise InputError(
            f"Each row of {path} needs a learner, dataset and metric in columns of those names, "
            "and then a column of scores for each method."
        )
    for metric in set(wide["metric"]) - set(METRICS):
        raise InputError(f"In {path}: {unknown_name('metric', metric, METRICS)}")
    if (repeated := wide.duplicated(_KEYS)).any():
        raise InputError(f"{path} has two rows for {', '.join(wide[repeated].iloc[0][_KEYS])}.")
    for name in wide.columns.difference(_KEYS):
        if len(wide) and not pd.api.types.is_numeric_dtype(wide[name]):
            raise InputError(f"The column {name!r} of {path} must hold numbers or empty cells.")

    def scores_of(method: str) -> pd.DataFrame:
        measures = {
            name: wide.get(prefix + method, float("nan")) for name, prefix in _PREFIXES.items()
        }
        return wide[_KEYS].assign(method=method, fold=0, test=wide[method], **measures)

    return pd.concat(map(scores_of, methods), ignore_index=True).dropna(subset="test")
