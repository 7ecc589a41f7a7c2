"""Comparing methods over several data sets (Demšar 2006).

A `table` has a row a data set and a column a method; a cell that was not run is NaN.
"""

from dataclasses import dataclass
from itertools import combinations
from math import nan, sqrt

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from mtp_study.analysis.statistics import ALPHA, ROUNDING
from mtp_study.arrays import Floats
from mtp_study.errors import InputError

BOUND = "oracle (bound)"
MOST_METHODS_IN_ALL_PAIRS = 8
MOST_EXACT_PAIRS = 50


def is_bound(method: object) -> bool:
    """The oracle has seen the test rows, so it is never ranked, tested or called the best."""
    return str(method).startswith("oracle")


def without_bounds(table: pd.DataFrame) -> pd.DataFrame:
    return table[[method for method in table if not is_bound(method)]]


@dataclass(frozen=True)
class Ranking:
    """`ranks` is a table with 1 for the best. With two methods, Friedman's test is NaN."""

    ranks: pd.DataFrame
    friedman: float
    p: float
    critical_difference: float

    @property
    def mean_ranks(self) -> pd.Series:
        return self.ranks.mean()

    @property
    def differ(self) -> bool:
        return self.p < ALPHA

    def nemenyi(self) -> pd.DataFrame:
        """The p-value for each pair of methods. Read it only if the ranks `differ`."""
        from scikit_posthocs import posthoc_nemenyi_friedman  # Brings seaborn and pyplot along.

        return posthoc_nemenyi_friedman(self.ranks)


def rank_methods(table: pd.DataFrame, higher_is_better: bool) -> Ranking:
    """Rank the methods on the data sets that have a score for each. Ties share their ranks."""
    table = without_bounds(table).dropna()
    n_sets, n_methods = table.shape
    if n_sets < 1 or n_methods < 2:
        raise InputError("Ranking needs a data set on which all of two or more methods were run.")
    # Equal models can differ in their last bits, which must not break a tie.
    scale = table.abs().max(axis=1).replace(0, 1)
    ranks = (
        (table.div(scale, axis=0) / ROUNDING).round().rank(axis=1, ascending=not higher_is_better)
    )
    if n_methods < 3:
        friedman, p = nan, nan
    elif (ranks.nunique(axis=1) == 1).all():
        friedman, p = 0.0, 1.0
    else:
        friedman, p = map(float, stats.friedmanchisquare(*ranks.to_numpy().T))
    return Ranking(ranks, friedman, p, critical_difference(n_methods, n_sets))


def rankings(table: pd.DataFrame, higher_is_better: bool) -> list[Ranking]:
    """A ranking for each choice of data sets that some method was run on, most sets first.

    A method that is missing on a few sets thus costs the others none of theirs.
    """
    table = without_bounds(table)
    present = table.notna().to_numpy()
    found = []
    for sets in np.unique(present.T, axis=0):
        block = table.loc[sets, present[sets].all(axis=0)]
        if min(block.shape) >= 2:
            found.append(rank_methods(block, higher_is_better))
    return sorted(found, key=lambda ranking: ranking.ranks.shape, reverse=True)


def critical_difference(n_methods: int, n_sets: int, alpha: float = ALPHA) -> float:
    """By Nemenyi's test, two mean ranks differ if they are at least this far apart."""
    q = stats.studentized_range.ppf(1 - alpha, n_methods, np.inf) / sqrt(2)
    return float(q) * sqrt(n_methods * (n_methods + 1) / (6 * n_sets))


def wilcoxon(differences: ArrayLike, *, approximate: bool = False) -> float:
    """The two-sided p-value of the signed-rank test. Zero and NaN differences are left out.

    It is exact up to 50 differences. Beyond, or if `approximate`, it is the normal approximation
    with continuity correction, which Basgalupp et al. report.
    """
    values = np.asarray(differences, dtype=float)
    values = values[np.abs(values) > 0]
    if not values.size:
        return 1.0
    method = "asymptotic" if approximate or values.size > MOST_EXACT_PAIRS else "exact"
    return float(stats.wilcoxon(values, correction=True, method=method).pvalue)


def advantage(first: ArrayLike, second: ArrayLike, higher_is_better: bool) -> Floats:
    """How much better `first` is. For errors it is a share of their mean, so units do not count."""
    ours, theirs = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    equal = np.isclose(ours, theirs, rtol=ROUNDING, atol=0)
    if higher_is_better:
        return np.where(equal, 0.0, ours - theirs)
    return np.where(equal, 0.0, theirs - ours) / np.where(equal, 1.0, (ours + theirs) / 2)


def compare_pairs(table: pd.DataFrame, higher_is_better: bool) -> pd.DataFrame:
    """Wilcoxon's test for each pair of methods that share two sets or more.

    Columns: first, second, wins, ties, losses (of the first), p, and p_holm, which allows for the
    number of pairs. Beyond eight methods, only the pairs with the best-ranked one are tested.
    """
    table = without_bounds(table)
    n_methods = table.shape[1]
    pairs = [(second, first) for first, second in combinations(table, 2)]
    passed_over = 0
    if n_methods > MOST_METHODS_IN_ALL_PAIRS:
        places = table.rank(axis=1, ascending=not higher_is_better).fillna(n_methods)
        best = places.mean().idxmin()
        passed_over = len(pairs) - (n_methods - 1)
        pairs = [(best, other) for other in table if other != best]
    rows = []
    for first, second in pairs:
        lead = advantage(table[first], table[second], higher_is_better)
        if np.isfinite(lead).sum() >= 2:
            counts = (lead > 0).sum(), (lead == 0).sum(), (lead < 0).sum()
            rows.append((first, second, *counts, wilcoxon(lead)))
    result = pd.DataFrame(rows, columns=["first", "second", "wins", "ties", "losses", "p"])
    # The best method was picked by these same scores, so the pairs passed over count as well.
    ascending = result["p"].astype(float).sort_values()
    remaining = passed_over + np.arange(len(rows), 0, -1)
    return result.assign(p_holm=(ascending * remaining).cummax().clip(upper=1))
