"""Sorts runs into comparisons on the same data, test folds and metric, and says what it drops."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from mtp_study.analysis.ranks import BOUND, is_bound
from mtp_study.analysis.runs import Runs, label_studies
from mtp_study.analysis.summaries import BASELINES

_ONE_LEARNER = ["metric", "learner", "protocol"]
_ONE_FIT = ["dataset", "fold", "seed"]


@dataclass(frozen=True)
class Comparison:
    """`scores` suit the functions of `summaries`, and keep the columns of their runs.

    `family` is the learner's plain name, or None in the overview of all learners.
    """

    title: str
    metric: str
    higher_is_better: bool
    scores: pd.DataFrame
    family: str | None


def arrange(runs: Runs) -> tuple[list[Comparison], pd.DataFrame]:
    """The comparisons, and the runs left out (run_id, name, reason).

    Each metric, learner and protocol has its comparison of searchers. Where a metric has several,
    an overview of them all comes first.
    """
    if runs.studies.empty:
        return [], runs.unusable
    studies = label_studies(runs.studies.sort_values("started", ascending=False, kind="stable"))
    newest_data = studies.groupby(["dataset", "data_seed"])["data"].transform("first")
    current = studies["data"] == newest_data
    stale = _left_out(studies[~current], "its data differ from those of the newest run on this set")

    folds = studies[current].drop(columns="config").merge(runs.folds, on="run_id")
    folds["drawing"] = folds["data"] + folds["splits"]
    folds["number"] = folds["fold"]
    folds["fold"] = folds["drawing"] + "/" + folds["number"].astype(str)
    # The oracle validates on the test rows, and does so for its baselines too.
    folds["validation"] = folds["validation"].mask(folds["searcher"].map(is_bound))
    scored = folds.dropna(subset="test")
    unscored = studies[current & ~studies["run_id"].isin(scored["run_id"])]
    fresh = scored.drop_duplicates([*_ONE_LEARNER, *_ONE_FIT, "searcher", "role"])
    repeats = scored[~scored["run_id"].isin(fresh["run_id"])]
    left_out = [
        runs.unusable,
        stale,
        _left_out(unscored, "its metric is undefined on every test fold"),
        _left_out(repeats, "a newer run repeats it, with the same settings and seed"),
    ]

    comparisons = []
    for title, family, scores in _candidates(_name_methods(fresh)):
        shared = _on_shared_folds(scores)
        reason = f"in “{title}”, other methods were not run on its test folds"
        left_out.append(_left_out(scores[~shared], reason))
        validated_first = scores[shared].sort_values("validation", key=pd.isna, kind="stable")
        kept = validated_first.drop_duplicates(["method", *_ONE_FIT])
        metric, higher_is_better = kept.iloc[0][["metric", "higher_is_better"]]
        comparisons.append(Comparison(title, metric, bool(higher_is_better), _sorted(kept), family))
    return comparisons, pd.concat(left_out, ignore_index=True)


def _left_out(rows: pd.DataFrame, reason: str) -> pd.DataFrame:
    return rows[["run_id", "name"]].drop_duplicates().assign(reason=reason)


def _name_methods(folds: pd.DataFrame) -> pd.DataFrame:
    """Every run brings global and local, so a run of one of those adds no method of its own."""
    chosen = folds["role"] == "chosen"
    searcher = folds["searcher"].str.replace(r"^oracle", BOUND, regex=True)
    method = folds["role"].mask(chosen, searcher)
    method = method.mask(folds["role"] == "forest", "forest as costly as " + searcher)
    is_baseline = folds["searcher"].str.split().str[0].isin(BASELINES)
    return folds.assign(method=method)[~(chosen & is_baseline)]


def _candidates(scores: pd.DataFrame) -> Iterator[tuple[str, str | None, pd.DataFrame]]:
    for metric, of_metric in scores.groupby("metric"):
        parts = of_metric.groupby(["learner", "protocol"])
        if len(parts) > 1:
            yield f"All learners, {metric}", None, _name_across_learners(of_metric)
        for (learner, protocol), part in parts:
            yield f"{learner}, {protocol} protocol, {metric}", part["family"].iloc[0], part


def _name_across_learners(scores: pd.DataFrame) -> pd.DataFrame:
    """Add the learner to each method's name, and the protocol where it makes a difference."""
    method = scores["method"] + " / " + scores["learner"]
    several = scores["protocol"].groupby(method).transform("nunique") > 1
    results = scores["test"].groupby([method, *(scores[key] for key in _ONE_FIT)])
    agree = (results.transform("nunique") == 1).groupby(method).transform("all")
    differs = several & ~(agree & scores["role"].isin(BASELINES))
    return scores.assign(method=method.mask(differs, method + " / " + scores["protocol"]))


def _on_shared_folds(scores: pd.DataFrame) -> pd.Series:
    """Which rows to keep where a set's folds were drawn more than once, as seeds do.

    Keep the drawing on which most methods ran, and others made like it that have the same methods.
    """
    drawings = scores.groupby(["dataset", "drawing"], sort=False).agg(
        layout=("layout", "first"), methods=("method", frozenset), folds=("fold", "nunique")
    )
    drawings = drawings.reset_index().assign(n_methods=lambda rows: rows["methods"].map(len))
    fullest = drawings.sort_values(["n_methods", "folds"], ascending=False, kind="stable")
    likeness = ["dataset", "layout", "methods"]
    kept = drawings.merge(fullest.drop_duplicates("dataset")[likeness], on=likeness)
    return scores["drawing"].isin(kept["drawing"])


def _sorted(scores: pd.DataFrame) -> pd.DataFrame:
    """Sets by name; global and local first, bounds last."""
    place = scores["role"].map(dict(zip(BASELINES, (0, 1), strict=True))).fillna(2)
    keyed = scores.assign(bound=scores["method"].map(is_bound), place=place)
    return keyed.sort_values(["bound", "learner", "place", "method", "dataset", "number"])
