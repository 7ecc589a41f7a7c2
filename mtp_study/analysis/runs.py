"""Tracked runs as data frames, and names for the methods that tell them apart."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

# These name a data set's own columns, so they differ between sets for one and the same method.
_OF_THE_DATA = (
    "searcher.partition",
    "searcher.must_link",
    "searcher.cannot_link",
    "protocol.groups",
    "protocol.time",
)
# These choose the folds, the metric or the data, all of which are compared in their own right.
_NOT_OF_THE_METHOD = (
    "dataset.seed",
    "protocol.folds",
    "protocol.final_model",
    "protocol.metric",
    "protocol.undefined_auroc",
)
_FOLD_SETTINGS = ("protocol.n_folds", "protocol.groups", "protocol.time")


@dataclass(frozen=True)
class Runs:
    """What a report is made from.

    - studies, a row a finished run: run_id, name, started, dataset, learner, searcher, protocol,
      metric, higher_is_better, seed, data and splits (fingerprints), n_folds (all, run or not),
      test_share, has_landscape, and config (a dict of texts by dotted key).
    - folds: run_id, fold, role, validation, test, n_groups, seconds. A role is "chosen", "global",
      "local", or "forest" beside a partition ensemble.
    - unusable: run_id, name, reason.
    - landscapes: given a run's id, its folds and their tables for `Landscape.from_table`.
    """

    studies: pd.DataFrame
    folds: pd.DataFrame
    unusable: pd.DataFrame
    landscapes: Callable[[str], Iterable[tuple[int, pd.DataFrame]]]


def label_studies(studies: pd.DataFrame) -> pd.DataFrame:
    """Extend each name by the settings in which runs of that name differ: `tree [max_depth=3]`.

    Adds `family`, the learner's plain name; `data_seed`; and `layout`, how the folds were made.
    """

    def setting(key: str) -> pd.Series:
        return studies["config"].map(lambda config: config.get(key, ""))

    tuning = setting("tune.when")
    ensemble = setting("ensemble").replace("1", "")
    halved = (studies["metric"] == "auroc") & (setting("protocol.undefined_auroc") == "0.5")
    plain = studies.assign(
        family=studies["learner"],
        learner=studies["learner"].mask(tuning != "", studies["learner"] + " tuned " + tuning),
        metric=studies["metric"].mask(halved, "auroc (0.5 where undefined)"),
        data_seed=setting("dataset.seed"),
        layout=setting(_FOLD_SETTINGS[0]).str.cat(list(map(setting, _FOLD_SETTINGS[1:])), sep="|"),
    )
    datasets = _with_settings(plain, "dataset", ("dataset.", "protocol.rarest_label"))
    # One file reached by two paths is still one data set.
    plain["dataset"] = datasets.groupby(plain["data"]).transform("first")
    # Runs under other protocols stand in other tables, so their settings need not be told apart.
    searchers = pd.concat(
        _with_settings(alike, "searcher", ("searcher.", "time_budget"))
        for _, alike in plain.groupby("protocol")
    ).reindex(plain.index)
    return plain.assign(
        learner=_with_settings(plain, "learner", ("learner.", "tune.")),
        searcher=searchers.mask(ensemble != "", searchers + " x" + ensemble),
        protocol=_with_settings(plain, "protocol", ("protocol.",)),
    )


def _with_settings(studies: pd.DataFrame, column: str, prefixes: tuple[str, ...]) -> pd.Series:
    def relevant(config: Mapping[str, str]) -> dict[str, str]:
        return {
            key: value
            for key, value in config.items()
            if key.startswith(prefixes) and key not in _NOT_OF_THE_METHOD
        }

    labels = studies[column].copy()
    for name, alike in studies.groupby(column):
        settings = pd.DataFrame(map(relevant, alike["config"]), index=alike.index)
        settings = settings.fillna("None").replace("None", "null")
        varying = [
            key
            for key, values in settings.items()
            if values.nunique() > 1
            and (key not in _OF_THE_DATA or values.groupby(alike["dataset"]).nunique().max() > 1)
        ]
        if varying:
            keys = [key.removeprefix(f"{column}.") for key in varying]
            labels[alike.index] = [
                f"{name} [{', '.join(map('{}={}'.format, keys, values))}]"
                for values in settings[varying].to_numpy()
            ]
    return labels
