"""The tables of docs/results.md, from results/quality.csv."""

from pathlib import Path

import pandas as pd

from benchmarks.quality.measure import ABLATION, DEVELOPMENT, HELD_OUT, read_scores
from mtp_study.analysis.ranks import compare_pairs, rank_methods

PUBLISHED = pd.read_csv(Path(__file__).parents[2] / "docs/published/paper_tables.csv")
SIGN = PUBLISHED.groupby("dataset")["metric"].first().map({"auroc": 1, "mae": -1})


def print_tables() -> None:
    scores = read_scores()
    for table in (search, blend, ablation):
        print(f"\n{table.__doc__}\n\n{_markdown(table(scores))}")
    signed = search(scores)[["auto", "global", "local", "paper's GA", "random"]].dropna()
    signed = signed.mul(SIGN[signed.index], axis=0).div(signed["global"], axis=0)
    ranking = rank_methods(signed, True)
    print(f"\nMean ranks: {ranking.mean_ranks.round(2).to_dict()}")
    print(f"Friedman's p {ranking.p:.3f}, critical difference {ranking.critical_difference:.2f}")
    pairs = compare_pairs(signed, True)
    print(pairs[(pairs["first"] == "auto") | (pairs["second"] == "auto")].to_string())


def search(scores: pd.DataFrame) -> pd.DataFrame:
    """searcher=auto with the paper's tree"""
    auto = scores.query("method == 'auto'")
    table = _means(auto)[["seeds", "global", "local", "test"]].rename(columns={"test": "auto"})
    table["paper's GA"] = PUBLISHED.query("learner == 'tree'").set_index("dataset")["ga"]
    table["random"] = _means(scores.query("method == 'random'"))["test"]
    table["over the better baseline, %"] = _gain(table["auto"], _best(table[["global", "local"]]))
    table["over the GA, %"] = _gain(table["auto"], table["paper's GA"])
    plain = _means(scores.query("method == 'auto, no synthetic rows'"))["test"]
    table["over no synthetic rows, %"] = _gain(table["auto"], plain)
    return table


def blend(scores: pd.DataFrame) -> pd.DataFrame:
    """learner=auto. Against scikit-learn, both are scored on the folds and seeds that both ran"""
    ours, peer = (scores[scores.method == name] for name in ("learner=auto", "scikit-learn"))
    table = _means(ours)[["seeds", "folds", "test"]].rename(columns={"test": "auto"})
    figures = PUBLISHED.pivot(index="dataset", columns="learner")
    table["paper's best"] = _best(figures[["global", "local", "exhaustive", "ga"]])
    table["over it, %"] = _gain(table["auto"], table["paper's best"]).where(table["folds"] == 10)
    pairs = ours.merge(peer, on=["dataset", "seed", "fold"], suffixes=("", "_peer"))
    means = pairs.groupby("dataset").mean(numeric_only=True)
    table["folds with scikit-learn"] = pairs.groupby("dataset").size()
    table["over scikit-learn, %"] = _gain(means["test"], means["test_peer"])
    table["CPU s a fold"] = _means(ours)["cpu_seconds"].round(1)
    table["scikit-learn's"] = means["cpu_seconds_peer"].round(1)
    return table


def ablation(scores: pd.DataFrame) -> pd.DataFrame:
    """Gain over the better of global and local in %, with the paper's tree and seed 0"""
    gains = {}
    for method in [*ABLATION, "auto"]:
        means = _means(scores.query("method == @method and seed == 0"))
        gains[method] = _gain(means["test"], _best(means[["global", "local"]]))
        if "forest" in means and means["forest"].notna().any():
            gains["a forest of its cost"] = _gain(
                means["forest"], _best(means[["global", "local"]])
            )
    table = pd.DataFrame(gains).reindex(DEVELOPMENT).T
    return table.assign(mean=table.mean(axis=1, skipna=False).round(2)).rename_axis("method")


def _means(scores: pd.DataFrame) -> pd.DataFrame:
    by_set = scores.groupby("dataset")
    means = by_set.mean(numeric_only=True)
    means = means.assign(seeds=by_set["seed"].nunique(), folds=by_set["fold"].nunique())
    return means.loc[[name for name in DEVELOPMENT + HELD_OUT if name in means.index]]


def _best(table: pd.DataFrame) -> pd.Series:
    return table.mul(SIGN[table.index], axis=0).max(axis=1).abs()


def _gain(ours: pd.Series, other: pd.Series) -> pd.Series:
    return (100 * SIGN[ours.index] * (ours / other - 1)).round(2) + 0.0


def _markdown(table: pd.DataFrame) -> str:
    cells = table.map(lambda value: "" if pd.isna(value) else f"{value:.4g}").reset_index()
    rows = [cells.columns, ["---"] * cells.shape[1], *cells.to_numpy()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
