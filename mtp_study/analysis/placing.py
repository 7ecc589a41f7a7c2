"""Places every run's test scores in the landscapes that some runs logged."""

import pandas as pd

from mtp_study.analysis.comparisons import Comparison
from mtp_study.analysis.landscape import Landscape
from mtp_study.analysis.ranks import is_bound
from mtp_study.analysis.runs import Runs, label_studies
from mtp_study.analysis.summaries import BASELINES

BOTH_BASELINES = "better of global and local"
_SAME_LANDSCAPE = ["data", "splits", "learner", "metric"]


def place_in_landscapes(runs: Runs, comparisons: list[Comparison]) -> dict[str, pd.DataFrame]:
    """By a comparison's title: dataset, method, fold, seed, and the columns of `Landscape.place`.

    A landscape serves every run with its data, test fold, learner settings and metric, whatever
    the searcher and protocol. A run takes the landscape of its own seed where there is one.
    """
    sources = label_studies(runs.studies.sort_values("started", ascending=False, kind="stable"))
    sources = sources[sources["has_landscape"]].groupby(_SAME_LANDSCAPE)
    wanted = [_scores_to_place(each) for each in comparisons if each.family is not None]
    placed = []
    for key, scores in pd.concat(wanted, ignore_index=True).groupby(_SAME_LANDSCAPE):
        if key in sources.indices:
            placed += _place(scores, sources.get_group(key), runs)
    if not placed:
        return {}
    return {
        title: places.sort_index().drop(columns="title")
        for title, places in pd.concat(placed).groupby("title")
    }


def _scores_to_place(comparison: Comparison) -> pd.DataFrame:
    scores = comparison.scores[~comparison.scores["method"].map(is_bound)]
    baselines = scores[scores["method"].isin(BASELINES)]
    best_first = baselines.sort_values("test", ascending=not comparison.higher_is_better)
    better = best_first.drop_duplicates(["fold", "seed"]).assign(method=BOTH_BASELINES)
    return pd.concat([scores, better]).assign(title=comparison.title)


def _place(scores: pd.DataFrame, sources: pd.DataFrame, runs: Runs) -> list[pd.DataFrame]:
    higher_is_better = bool(scores["higher_is_better"].iloc[0])
    # Each fold and seed takes one table. They are small; a landscape made from one is not.
    tables: dict[int, dict[int, pd.DataFrame]] = {}
    for run_id, seed in sources[["run_id", "seed"]].to_numpy():
        for number, table in runs.landscapes(run_id):
            tables.setdefault(number, {}).setdefault(seed, table)
    placed = []
    for number, on_fold in scores[scores["number"].isin(tables)].groupby("number"):
        by_seed = tables[number]
        seeds = on_fold["seed"].where(on_fold["seed"].isin(by_seed), next(iter(by_seed)))
        for seed, rows in on_fold.groupby(seeds):
            places = Landscape.from_table(by_seed[seed]).place(rows["test"], higher_is_better)
            names = rows[["title", "dataset", "method", "seed"]].assign(fold=number)
            placed.append(names.join(places.set_axis(rows.index)))
    return placed
