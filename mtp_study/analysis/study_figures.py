"""The figures of one study, for its MLflow run."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from mtp_study.analysis.drawing import (
    BLUE,
    GREY,
    LOOKS,
    VERMILION,
    house_style,
    legend_below,
    new_axes,
    shorten,
    to_bytes,
)
from mtp_study.arrays import Floats
from mtp_study.partition import Partition

MOST_NAMES = 40
MOST_NUMBERED_CELLS = 8


def draw(
    *,
    names: Sequence[str],
    partitions: Sequence[Partition],
    scores: pd.DataFrame,
    per_target: pd.DataFrame,
    history: pd.DataFrame,
    metric: str,
    higher_is_better: bool,
) -> dict[str, bytes]:
    """PNG images by file name. A figure that would have nothing to show is left out.

    `partitions` has each fold's choice. The frames may be empty; a method is "chosen", "global" or
    "local", a target is a position in `names`, and all scores are by `metric`:

    - scores: fold, method, validation, test
    - per_target: fold, method, target, test
    - history: fold, step, best, mean
    """
    with house_style():
        figures = {
            "target_groups.png": _target_groups(names, partitions),
            "target_gains.png": _target_gains(names, per_target, metric, higher_is_better),
            "search_progress.png": _search_progress(history, metric, higher_is_better),
            "validation_against_test.png": _validation_against_test(scores, metric),
        }
        return {name: to_bytes(axes) for name, axes in figures.items() if axes is not None}


def shared_group_rates(partitions: Sequence[Partition]) -> Floats:
    """For each pair of targets, the share of the partitions that put them in one group."""
    genes = np.array([partition.genes for partition in partitions])
    rates: Floats = (genes[:, :, None] == genes[:, None, :]).mean(axis=0)
    return rates


def target_gains(per_target: pd.DataFrame, higher_is_better: bool) -> pd.DataFrame:
    """Each target's mean gain over global and local; positive is better.

    An error's gain is a share of the baseline's error, since targets have units of their own.
    """
    by_fold = per_target.pivot(index=["target", "fold"], columns="method", values="test")
    means = by_fold[["chosen", "global", "local"]].dropna().groupby("target").mean()
    baselines = means[["global", "local"]]
    differences = baselines.rsub(means["chosen"], axis=0)
    if higher_is_better:
        return differences
    return (-differences / baselines.where(baselines > 0)).mask(differences == 0, 0.0)


def _target_groups(names: Sequence[str], partitions: Sequence[Partition]) -> Axes | None:
    if len(names) < 2 or not partitions:
        return None
    rates = shared_group_rates(partitions)
    order = leaves_list(linkage(squareform(1 - rates), "average"))
    rates = rates[np.ix_(order, order)]

    # With many targets, name evenly spaced ones; the figure grows until each cell has a pixel.
    ticks = np.arange(0, len(names), -(-len(names) // MOST_NAMES))
    labels = [shorten(names[target]) for target in order[ticks]]
    side = max(3.0, 0.16 * len(ticks), min(len(names) / 100, 12)) + 0.07 * max(map(len, labels))
    title = "Which targets share a group"
    if len(ticks) < len(names):
        title += f" ({len(ticks)} of {len(names)} named)"
    axes = new_axes(title, side + 1.6, side + 0.8)
    image = axes.imshow(rates, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
    axes.set_xticks(ticks, labels, rotation=90)
    axes.set_yticks(ticks, labels)
    axes.spines[:].set_visible(True)
    axes.figure.colorbar(
        image, label=f"share of folds ({len(partitions)})", format=PercentFormatter(1), shrink=0.7
    )
    if len(names) <= MOST_NUMBERED_CELLS:
        for (row, column), rate in np.ndenumerate(rates):
            colour = "white" if rate > 0.6 else "black"
            axes.text(column, row, f"{rate:.0%}", ha="center", va="center", color=colour, size=8)
    return axes


def _target_gains(
    names: Sequence[str], per_target: pd.DataFrame, metric: str, higher_is_better: bool
) -> Axes | None:
    if per_target.empty or (gains := target_gains(per_target, higher_is_better)).empty:
        return None
    gains = gains.loc[gains.mean(axis=1).sort_values(kind="stable").index]
    title = "Each target's gain on the test rows"
    shown = gains
    if len(gains) > MOST_NAMES:
        half = MOST_NAMES // 2
        title += f": the {half} highest and {half} lowest of {len(gains)}"
        shown = pd.concat([gains.head(half), gains.tail(half)])

    axes = new_axes(title, 7.0, max(2.6, 1.4 + 0.18 * len(shown)))
    rows = np.arange(len(shown))
    axes.axvline(0, color=GREY, linewidth=0.8)
    for baseline, shift in (("global", 0.12), ("local", -0.12)):
        colour, marker = LOOKS[baseline]
        label = f"over {baseline} ({(gains[baseline] > 0).sum()} of {len(gains)} targets gain)"
        axes.plot(shown[baseline], rows + shift, marker, color=colour, markersize=5, label=label)
    if len(shown) < len(gains):
        axes.axhline(len(shown) / 2 - 0.5, color=GREY, linestyle=":")
    axes.set_yticks(rows, [shorten(names[target]) for target in shown.index])
    axes.set_ylim(-0.7, len(shown) - 0.3)
    axes.grid(axis="y", alpha=0.25)
    axes.set_xlabel(f"{'rise' if higher_is_better else 'fall'} in {metric} (right is better)")
    if not higher_is_better:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    legend_below(axes)
    return axes


def _search_progress(history: pd.DataFrame, metric: str, higher_is_better: bool) -> Axes | None:
    if history.empty or history["step"].nunique() < 2:
        return None
    # A fold whose search has ended keeps its last value, or the mean would jump as folds drop out.
    best, mean = (
        history.pivot_table(index="step", columns="fold", values=column).ffill()
        for column in ("best", "mean")
    )
    axes = new_axes("Progress of the search")
    for line in axes.plot(best, color=BLUE, alpha=0.25, linewidth=0.8)[:1]:
        line.set_label("best, each fold")
    axes.plot(best.mean(axis=1), color=BLUE, linewidth=2.2, label="best, mean of folds")
    axes.plot(mean.mean(axis=1), "--", color=VERMILION, label="average candidate")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel("generation or batch")
    axes.set_ylabel(f"validation {metric} ({'higher' if higher_is_better else 'lower'} is better)")
    legend_below(axes)
    return axes


def _validation_against_test(scores: pd.DataFrame, metric: str) -> Axes | None:
    if scores.empty or (scores := scores.dropna(subset=["validation", "test"])).empty:
        return None
    axes = new_axes("Validation against test, a point a fold", 6.0, 5.2)
    for method, (colour, marker) in LOOKS.items():
        folds = scores[scores["method"] == method]
        if not folds.empty:
            (points,) = axes.plot(
                folds["validation"], folds["test"], marker, color=colour, label=method
            )
            if method == "chosen":  # It often is a baseline: a ring leaves that marker visible.
                points.set(markerfacecolor="none", markersize=10)
    start = scores["test"].iloc[0]
    axes.axline((start, start), slope=1, color=GREY, linewidth=0.8, label="test = validation")
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xlabel=f"validation {metric}", ylabel=f"test {metric}")
    legend_below(axes)
    return axes
