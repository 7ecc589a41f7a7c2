"""The figures of a report. Call them inside `house_style`."""

from itertools import cycle
from math import ceil, floor
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from mtp_study.analysis import drawing
from mtp_study.analysis.drawing import GREY, LOOKS, legend_below, new_axes, shorten
from mtp_study.analysis.ranks import Ranking

_SEARCHER_LOOKS = [
    LOOKS["chosen"],
    (drawing.VERMILION, "D"),
    (drawing.PURPLE, "v"),
    (drawing.SKY, "P"),
    ("black", "X"),
    (GREY, "*"),
]
MOST_METHODS = len(_SEARCHER_LOOKS) + 2
MOST_SETS = 30
_LONGEST_METHOD = 48


def critical_difference_diagram(ranking: Ranking) -> Axes:
    from scikit_posthocs import critical_difference_diagram  # Brings seaborn and pyplot along.

    n_sets, n_methods = ranking.ranks.shape
    title = f"Mean ranks on {n_sets} sets; a bar joins methods that do not differ"
    axes = new_axes(title, 7.5, 1.9 + 0.2 * n_methods)
    critical_difference_diagram(
        ranking.mean_ranks,
        ranking.nemenyi(),
        cd=ranking.critical_difference,
        ax=axes,
        label_fmt_left="{label} ({rank:.2f}) ",
        label_fmt_right=" ({rank:.2f}) {label}",
        color_palette=["black"] * n_methods,
        elbow_props={"linewidth": 0.8},
        marker_props={"s": 14},
        crossbar_props={"color": drawing.BLUE, "linewidth": 3},
    )
    for label in axes.texts:
        label.set_text(f" {shorten(label.get_text(), _LONGEST_METHOD)} ")
    # The library draws the critical difference where the axis has its numbers.
    axes.lines[-1].set(ydata=[1.3, 1.3], color="black", linewidth=1, marker="|")
    axes.spines["top"].set_visible(True)
    axes.texts[-1].set_y(1.8)
    axes.set_ylim(top=2.2)
    axes.set_xticks(range(floor(ranking.mean_ranks.min()), ceil(ranking.mean_ranks.max()) + 1))
    return axes


def gains(by_fold: pd.DataFrame, metric: str, higher_is_better: bool) -> Axes:
    """From dataset, method and `gain`, a row a fold."""
    axes = _strips(by_fold, "gain", "mean", "Gain over global: each fold, and the mean")
    _label_difference(axes, f"gain in {metric} (right is better)", higher_is_better)
    return axes


def optimism(by_fold: pd.DataFrame, metric: str, higher_is_better: bool) -> Axes:
    """From dataset, method and `optimism`, a row a fold."""
    axes = _strips(by_fold, "optimism", "mean", "Validation against test: each fold, and the mean")
    _label_difference(axes, f"how much better {metric} looked on validation", higher_is_better)
    return axes


def landscape(places: pd.DataFrame) -> Axes:
    """From dataset, method and `better`, a row a fold."""
    axes = _strips(
        places, "better", "median", "Place among all partitions: each fold, and the median"
    )
    axes.axvline(0.5, color=GREY, linewidth=0.8)
    axes.set(
        xlim=(-0.02, 1.02), xlabel="partitions that are better on the test rows (left is better)"
    )
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return axes


def _label_difference(axes: Axes, label: str, higher_is_better: bool) -> None:
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_xlabel(label)
    if not higher_is_better:
        axes.xaxis.set_major_formatter(PercentFormatter(1))


def _strips(rows: pd.DataFrame, column: str, centre: str, title: str) -> Axes:
    """A band for each data set, and in it a strip of points for each method."""
    sets, methods = sorted(rows["dataset"].unique()), rows["method"].unique()
    height = 1.5 + len(sets) * max(0.3, 0.14 * len(methods)) + 0.2 * (len(methods) > 4)
    axes = new_axes(title, 7.5, max(2.4, height))
    spare_looks = cycle(_SEARCHER_LOOKS)
    for position, (method, own) in enumerate(rows.groupby("method", sort=False)):
        colour, marker = LOOKS.get(method) or next(spare_looks)
        heights = np.searchsorted(sets, own["dataset"]) + 0.8 * (
            (position + 0.5) / len(methods) - 0.5
        )
        centres = own[column].groupby(heights).agg(centre)
        axes.plot(own[column], heights, "|", color=colour, alpha=0.6, markersize=5)
        axes.plot(
            centres, centres.index, marker, color=colour, label=fill(shorten(method, 104), 26)
        )
    for band in range(0, len(sets), 2):
        axes.axhspan(band - 0.5, band + 0.5, color="#f2f2f2", zorder=0)
    axes.set_yticks(range(len(sets)), list(map(shorten, sets)))
    axes.set_ylim(len(sets) - 0.5, -0.5)
    legend_below(axes)
    return axes
