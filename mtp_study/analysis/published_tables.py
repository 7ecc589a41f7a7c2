"""Published figures beside ours."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from mtp_study.analysis import report_tables
from mtp_study.analysis.comparisons import Comparison
from mtp_study.analysis.ranks import BOUND, is_bound, rankings
from mtp_study.analysis.report_tables import folds_mark, grid_table
from mtp_study.analysis.summaries import CELL, overfitting, sets_by_methods, summarise
from mtp_study.analysis.tables import Table, number_format

_OURS = [*CELL, "test", "folds", "planned"]
_UNITS = "ours / published (relative difference)"


def counterparts(published: pd.DataFrame, comparison: Comparison) -> pd.DataFrame:
    """The rows for this metric and learner. A published `tree` is also `paper_tree`'s."""
    of_metric, learner = _of_metric(published, comparison), comparison.family or ""
    if learner not in set(of_metric["learner"]):
        learner = learner.removeprefix("paper_")
    return of_metric[of_metric["learner"] == learner]


def beside(summary: pd.DataFrame, theirs: pd.DataFrame) -> Table:
    """Every published cell, and whatever else we ran on the published sets."""
    ours = summary.loc[summary["dataset"].isin(theirs["dataset"]), _OURS]
    # `ga [population=50]` stands beside the published `ga`, and `oracle (bound)` beside `oracle`.
    # An ensemble such as `ga x5` is another method.
    methods = [name for name in ours["method"].unique() if not re.search(r" x\d+$", name)]
    our_names = {
        plain: [method for method in methods if method.split()[0] == plain]
        or [BOUND if plain == "oracle" else plain]
        for plain in theirs["method"].unique()
    }
    theirs = theirs[CELL].assign(method=theirs["method"].map(our_names), published=theirs["test"])
    theirs = theirs.explode("method")
    order = {name: place for place, name in enumerate(theirs["method"].unique())}
    cells = theirs.merge(ours, on=CELL, how="outer")
    cells = cells.sort_values("method", key=lambda names: names.map(order), kind="stable")
    caption = f"Test scores: {_UNITS}. A mean over fewer folds is not compared."
    caption += " Only runs under the publication's own protocol replicate it."
    return _paired("published", "Beside the published figures", caption, cells)


def beside_best(
    summary: pd.DataFrame, published: pd.DataFrame, comparison: Comparison
) -> list[Table]:
    """Our methods against each set's best published figure, from any learner and method."""
    rivals = _of_metric(published, comparison)
    rivals = rivals[~rivals["method"].map(is_bound).astype(bool)]
    best = rivals.groupby("dataset")["test"].agg("max" if comparison.higher_is_better else "min")
    ours = summary.loc[~summary["method"].map(is_bound), _OURS]
    cells = ours.merge(best.rename("published"), on="dataset")
    caption = f"Test scores: {_UNITS}, against the best of any learner and method but the oracle."
    title = "Beside the best published figure"
    return [_paired("best-published", title, caption, cells)] if len(cells) else []


def analyses_of(theirs: pd.DataFrame, higher_is_better: bool) -> list[Table]:
    """The ranks, groups and overfitting that follow from the published figures alone."""
    summary, tables = summarise(theirs), []
    if found := rankings(sets_by_methods(summary), higher_is_better):
        tables.append(report_tables.mean_ranks(found))
    if len(sized := summary.dropna(subset="n_groups")[[*CELL, "n_groups"]]):
        tables.append(grid_table("groups", "Groups", "", sized, lambda row: f"{row.n_groups:.1f}"))
    if len(gaps := overfitting(summary, higher_is_better)):
        tables.append(report_tables.overfitting(gaps, higher_is_better))
    return [
        replace(table, name=f"published-{table.name}", title=f"{table.title}, as published")
        for table in tables
    ]


def _of_metric(published: pd.DataFrame, comparison: Comparison) -> pd.DataFrame:
    return published[published["metric"] == comparison.metric.split()[0]]


def _paired(name: str, title: str, caption: str, cells: pd.DataFrame) -> Table:
    whole = (cells["folds"] == cells["planned"]) & (cells["published"] != 0)
    difference = (cells["test"] - cells["published"]) / cells["published"].abs()
    cells = cells.assign(difference=difference.where(whole)).reset_index(drop=True)
    figures = cells["published"].dropna()
    decimals = next((n for n in range(6) if figures.round(n).equals(figures)), 6)

    def cell(row: Any) -> str:
        ours = number_format([row.test])(row.test) + folds_mark(row) or "not run"
        theirs = "none" if pd.isna(row.published) else f"{row.published:.{decimals}f}"
        change = "" if pd.isna(row.difference) else f" ({row.difference:+z.1%})"
        return f"{ours} / {theirs}{change}"

    return grid_table(name, title, caption, cells, cell)
