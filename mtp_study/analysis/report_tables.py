"""The results of the analyses, worded and rounded for reading."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from mtp_study.analysis.ranks import MOST_METHODS_IN_ALL_PAIRS, Ranking, advantage, is_bound
from mtp_study.analysis.summaries import CELL, as_grid
from mtp_study.analysis.tables import Cell, Table, count, number_format, p_value

_MOST_COLUMNS = 7
_BOUND = " The oracle chose on the test rows: it is a bound, not a method, and is never ranked."


def scores(summary: pd.DataFrame, metric: str, higher_is_better: bool) -> Table:
    """`summary` also has `planned`, the number of folds in a whole run."""
    rivals = summary["test"].where(summary["complete"] & ~summary["method"].map(is_bound))
    best = rivals.groupby(summary["dataset"]).transform("max" if higher_is_better else "min")
    summary = summary.assign(best=advantage(rivals, best, higher_is_better) == 0)
    formats = formats_by_set(summary)

    def cell(row: Any) -> Cell:
        number = formats[row.dataset]
        spread = f" ± {number(row.spread)}" if row.folds > 1 else ""
        return Cell(number(row.test) + spread + folds_mark(row), row.best)

    caption = (
        f"Test {metric}, {'higher' if higher_is_better else 'lower'} is better: mean ± standard "
        "deviation over folds, with seeds averaged. The best is in bold, among the methods that "
        "have every fold that was run."
    ) + _BOUND * bool(summary["method"].map(is_bound).any())
    return grid_table("scores", "Test scores", caption, summary, cell, missing="not run")


def verdicts(found: pd.DataFrame, summary: pd.DataFrame) -> Table:
    formats = formats_by_set(summary)
    rows = [
        {
            "difference": formats[row.dataset](row.difference),
            "95% interval": " to ".join(
                filter(None, map(formats[row.dataset], (row.low, row.high)))
            ),
            "p": p_value(row.p),
            "verdict": Cell(row.verdict, row.verdict in ("better", "worse")),
        }
        for row in found.itertuples()
    ]
    caption = (
        "The method's test score minus the baseline's, on the same folds. The corrected resampled "
        "t-test allows for the training rows that folds share, but not for the number of rows in "
        "this table: by chance alone up to one in twenty passes."
    )
    shown = pd.DataFrame(rows, index=pd.MultiIndex.from_frame(found[[*CELL, "baseline"]]))
    return Table.of("verdicts", "Against global and local", caption, shown, found)


def mean_ranks(found: list[Ranking]) -> Table:
    data = pd.concat(
        pd.DataFrame({"ranking": number, "mean_rank": ranking.mean_ranks})
        .reset_index(names="method")
        .assign(sets=len(ranking.ranks), friedman=ranking.friedman, p=ranking.p)
        .assign(critical_difference=ranking.critical_difference)
        for number, ranking in enumerate(found)
    )
    columns = []
    for ranking in found:
        best = ranking.mean_ranks.min()
        ranks = [Cell(f"{rank:.2f}", rank == best) for rank in ranking.mean_ranks]
        name = f"on {len(ranking.ranks)} sets"
        columns.append(pd.Series(ranks, ranking.mean_ranks.index, name=name))
    tests = [
        [p_value(each.p) for each in found],
        [f"{each.critical_difference:.2f}" if each.differ else "" for each in found],
    ]
    shown = pd.concat(columns, axis=1)
    below = pd.DataFrame(tests, ["Friedman's p", "critical difference"], shown.columns)
    caption = (
        "1 is best. A column ranks the methods that have all folds of its sets. Where Friedman's "
        "test, which needs three methods, rejects at 5%, two ranks differ if they are Nemenyi's "
        "critical difference apart; otherwise no difference is shown and no diagram is drawn."
    )
    return Table.of(
        "ranks", "Mean ranks", caption, pd.concat([shown, below]).rename_axis("method"), data
    )


def pairs(found: pd.DataFrame, higher_is_better: bool) -> Table:
    shown = found.set_index(["first", "second"]).rename_axis(["method", "against"])
    shown[["p", "p_holm"]] = shown[["p", "p_holm"]].map(p_value)
    caption = (
        f"Wilcoxon's signed-rank test on the {'' if higher_is_better else 'relative '}differences "
        "over the sets that both have. Holm's p allows for the number of pairs. Beyond "
        f"{MOST_METHODS_IN_ALL_PAIRS} methods, only the best-ranked one's pairs are listed."
    )
    shown = shown.rename(columns={"p_holm": "Holm's p"})
    return Table.of("wilcoxon", "Pairs of methods", caption, shown, found)


def search_sizes(searched: pd.DataFrame) -> Table:
    def cell(row: Any) -> str:
        return f"{row.n_groups:.1f} ({row.seconds:,.1f} s)"

    caption = (
        "The mean number of groups in the chosen partition, and the seconds that a fold took. "
        "Scores found in the cache took no time."
    )
    data = searched[[*CELL, "n_groups", "seconds"]]
    return grid_table("groups", "Groups and time", caption, data, cell)


def validation_gaps(validated: pd.DataFrame, higher_is_better: bool) -> Table:
    formats = formats_by_set(validated)

    def cell(row: Any) -> str:
        return f"{formats[row.dataset](row.validation)} ({_gap(row.optimism, higher_is_better)})"

    caption = (
        "The validation score, and how much better it looked than the test score. Global and "
        "local choose nothing, so what a search shows beyond them is overfitting."
    )
    data = validated[[*CELL, "validation", "test", "optimism"]]
    return grid_table("validation", "Validation against test", caption, data, cell)


def overfitting(found: pd.DataFrame, higher_is_better: bool) -> Table:
    def both(name: str) -> list[str]:
        tests = found[[name, f"{name}_normal"]].map(p_value).to_numpy()
        return [exact and f"{exact} ({normal})" for exact, normal in tests]

    shown = found[["method", "sets"]].assign(
        **{
            "mean gap": [_gap(gap, higher_is_better) for gap in found["optimism"]],
            "p against none": both("p"),
            "p against global's": both("p_global"),
        }
    )
    caption = (
        "The gap between validation and test, by Wilcoxon's test over the sets. In brackets: the "
        "normal approximation with continuity correction."
    )
    return Table.of("overfitting", "Overfitting", caption, shown.set_index("method"), found)


def landscape(places: pd.DataFrame) -> Table:
    medians = places.groupby(CELL, sort=False, as_index=False).agg(
        **{name: (name, "median") for name in ("better", "low", "high")},
        exact=("exact", "all"),
        partitions=("partitions", "min"),
        folds=("fold", "nunique"),
    )

    def cell(row: Any) -> str:
        return f"{row.better:.1%}" + ("" if row.exact else f" ({row.low:.1%} to {row.high:.1%})")

    medians["dataset"] += [
        f" ({'all' if row.exact else 'a sample of'} {row.partitions:,}; {count(row.folds, 'fold')})"
        for row in medians.groupby("dataset")[["exact", "partitions", "folds"]]
        .transform("max")
        .itertuples()
    ]
    caption = (
        "The share of partitions that score better on the test rows, as the median over folds; "
        "lower is better. Where partitions were drawn uniformly, brackets give the medians of the "
        "folds' 95% limits."
    )
    return replace(grid_table("landscape", "Landscape", caption, medians, cell), data=places)


def grid_table(
    name: str,
    title: str,
    caption: str,
    cells: pd.DataFrame,
    cell: Callable[[Any], Cell | str],
    missing: str = "",
) -> Table:
    """Sets by methods, or the other way round where that is narrower."""
    texts = pd.Series(map(cell, cells.itertuples()), index=cells.index, dtype=object)
    shown = as_grid(cells, texts).sort_index().fillna(missing)
    if shown.shape[1] > max(_MOST_COLUMNS, len(shown)):
        shown = shown.T
    return Table.of(name, title, caption, shown, cells)


def formats_by_set(cells: pd.DataFrame) -> dict[str, Callable[[float], str]]:

    return {dataset: number_format(values) for dataset, values in cells.groupby("dataset")["test"]}


def folds_mark(row: Any) -> str:
    return f" ({row.folds:.0f} of {row.planned:.0f} folds)" if row.folds < row.planned else ""


def _gap(gap: float, higher_is_better: bool) -> str:
    return f"{gap:+z.3f}" if higher_is_better else f"{gap:+z.1%}"
