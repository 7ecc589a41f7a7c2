"""From scores by fold to figures by data set and method.

`scores` has the columns dataset, method, fold and test; validation, n_groups and seconds are used
where present. Rows that repeat a data set, method and fold are seeds, and are averaged.
"""

import numpy as np
import pandas as pd

from mtp_study.analysis.ranks import advantage, is_bound, wilcoxon
from mtp_study.analysis.statistics import compare_folds
from mtp_study.errors import InputError

BASELINES = ("global", "local")
CELL = ["dataset", "method"]
_MEASURES = ["test", "validation", "n_groups", "seconds"]


def average_seeds(scores: pd.DataFrame) -> pd.DataFrame:
    if absent := [name for name in [*CELL, "fold", "test"] if name not in scores]:
        raise InputError(f"The scores lack these columns: {', '.join(absent)}.")
    keys = [*CELL, "fold"]
    scored = scores.reindex(columns=keys + _MEASURES).dropna(subset="test")
    return scored.groupby(keys, sort=False, as_index=False).mean()


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each data set and method: the means over folds, and three more columns.

    `spread` is the test score's standard deviation over the `folds`. A method is `complete` if it
    has every fold that any method has on that set; only complete means can be compared.
    """
    by_fold = average_seeds(scores)
    cells = by_fold.groupby(CELL, sort=False)
    summary = cells[_MEASURES].mean().assign(spread=cells["test"].std(), folds=cells.size())
    summary = summary.reset_index()
    all_folds = by_fold.groupby("dataset")["fold"].nunique()
    return summary.assign(complete=summary["folds"] == summary["dataset"].map(all_folds))


def sets_by_methods(summary: pd.DataFrame, column: str = "test") -> pd.DataFrame:
    """A column of the summary as a table for ranking. Incomplete cells are NaN."""
    return as_grid(summary, summary[column].where(summary["complete"]))


def as_grid(cells: pd.DataFrame, values: object) -> pd.DataFrame:
    """One value for each row of `cells`, laid out as sets by methods in order of appearance."""
    grid = cells[CELL].assign(value=values).pivot(index="dataset", columns="method", values="value")
    return grid.reindex(index=cells["dataset"].unique(), columns=cells["method"].unique())


def against_baselines(scores: pd.DataFrame, higher_is_better: bool) -> pd.DataFrame:
    """Each method against global and local on each set, on the folds that both have.

    `scores` also needs the column test_share: see `compare_folds`, whose fields the result has.
    """
    test_shares = scores.groupby("dataset")["test_share"].mean()
    rows = []
    for dataset, folds in average_seeds(scores).groupby("dataset", sort=False):
        grid = folds.pivot(index="fold", columns="method", values="test")
        methods = [name for name in folds["method"].unique() if not is_bound(name)]
        searched = [name for name in methods if name not in BASELINES]
        pairs = [(method, baseline) for method in searched for baseline in BASELINES]
        for method, baseline in pairs or [BASELINES[::-1]]:
            if method in grid and baseline in grid:
                found = compare_folds(
                    grid[method], grid[baseline], higher_is_better, test_shares[dataset]
                )
                numbers = found.difference, *found.interval, found.p
                rows.append((dataset, method, baseline, *numbers, found.verdict))
    columns = [*CELL, "baseline", "difference", "low", "high", "p", "verdict"]
    return pd.DataFrame(rows, columns=columns)


def gains_over_global(by_fold: pd.DataFrame, higher_is_better: bool) -> pd.DataFrame:
    """The other methods' rows of `average_seeds`, with their `gain` over global on that fold."""
    is_global = by_fold["method"] == "global"
    paired = by_fold[~is_global & ~by_fold["method"].map(is_bound)].merge(
        by_fold[is_global], on=["dataset", "fold"], suffixes=("", "_global")
    )
    return paired.assign(gain=advantage(paired["test"], paired["test_global"], higher_is_better))


def optimism(summary: pd.DataFrame, higher_is_better: bool) -> pd.DataFrame:
    """The summary's validated rows with `optimism`: how much better validation looked than test."""
    rows = summary[summary["validation"].notna() & ~summary["method"].map(is_bound)]
    return rows.assign(optimism=advantage(rows["validation"], rows["test"], higher_is_better))


def overfitting(summary: pd.DataFrame, higher_is_better: bool) -> pd.DataFrame:
    """For each method, its mean optimism over the sets, and Wilcoxon's tests of it.

    `p` asks whether the optimism is zero, and `p_global` whether it equals that of global, which
    chooses nothing. Each also comes by the normal approximation, as `p_normal` and so on.
    """
    validated = optimism(summary[summary["complete"]], higher_is_better)
    gaps = as_grid(validated, validated["optimism"])
    rows = []
    for method, gap in gaps.items():
        row = {"method": method, "sets": gap.count(), "optimism": gap.mean()}
        beyond_global = gap - (gaps.get("global", np.nan) if method != "global" else np.nan)
        for name, values in (("p", gap), ("p_global", beyond_global)):
            testable = values.count() >= 2
            row[name] = wilcoxon(values) if testable else np.nan
            row[f"{name}_normal"] = wilcoxon(values, approximate=True) if testable else np.nan
        rows.append(row)
    return pd.DataFrame(rows)
