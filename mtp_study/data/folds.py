"""Seeded folds for rows that have no published ones."""

import numpy as np

from mtp_study.arrays import Bools, Floats, Ints
from mtp_study.data.table import Split, Table, Targets
from mtp_study.errors import InputError


def make_splits(table: Table, n_folds: int, seed: int) -> list[Split]:
    """Cross-validation splits, stratified for classes, that obey the table's subjects and times.

    There are fewer than `n_folds` where the rows, subjects or times are too few for more. With
    times, the earliest rows are in no test part.
    """
    if n_folds < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {n_folds}.")
    rng = np.random.default_rng(seed)
    if table.times is not None:
        return _forward_splits(table.times, table.subjects, n_folds, rng)
    strata = _strata(table.targets)
    if table.subjects is None:
        n_folds = _at_most(n_folds, len(table), "rows")
        folds = _deal_rows(strata, n_folds, rng)
    else:
        distinct, subjects = np.unique(table.subjects, return_inverse=True)
        n_folds = _at_most(n_folds, len(distinct), "different values in the groups column")
        folds = _deal_subjects(strata, subjects, n_folds, rng)
    return [Split(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in range(n_folds)]


def _at_most(wanted: int, available: int, things: str) -> int:
    if available < 2:
        raise InputError(
            f"Splitting into training and test rows needs at least 2 {things}, but the part to "
            f"split has {available}. Bring more data."
        )
    return min(wanted, available)


def _strata(targets: Targets) -> Bools:
    """What to spread evenly, shape (rows, strata): each class, and a gappy target's known cells."""
    has_classes = np.repeat(targets.n_classes > 0, targets.widths)
    known = ~np.isnan(targets.values)[:, targets.offsets[:-1]]
    classes = (targets.values == 1)[:, has_classes]
    # A label that is nearly always positive has its negative rows to share out.
    labels = np.flatnonzero(targets.n_classes == 2)
    negative = (targets.values == 0)[:, targets.offsets[labels]]
    rare = negative.sum(axis=0) * 2 < known.sum(axis=0)[labels]
    return np.hstack([classes, negative[:, rare], known[:, ~known.all(axis=0)]])


def _deal_rows(strata: Bools, n_folds: int, rng: np.random.Generator) -> Ints:
    """Iterative stratification (Sechidis et al. 2011), the rarest stratum's rows at a time."""
    order = rng.permutation(len(strata))
    strata = strata[order]
    by_stratum = np.ascontiguousarray(strata.T)
    folds = np.full(len(strata), -1)
    waiting = strata.sum(axis=0)
    held = np.zeros((n_folds, strata.shape[1]), dtype=np.int64)
    sizes = np.zeros(n_folds, dtype=np.int64)
    while waiting.any():
        rarest = np.where(waiting > 0, waiting, len(strata) + 1).argmin()
        rows = np.flatnonzero(by_stratum[rarest] & (folds < 0))
        folds[rows] = chosen = _fill_up(held[:, rarest], sizes, len(rows), rng)
        members, stratum = strata[rows].nonzero()
        np.add.at(held, (chosen[members], stratum), 1)
        waiting -= np.bincount(stratum, minlength=len(waiting))
        sizes += np.bincount(chosen, minlength=n_folds)
    rest = np.flatnonzero(folds < 0)
    folds[rest] = _fill_up(sizes, sizes, len(rest), rng)
    return folds[np.argsort(order)]


def _fill_up(held: Ints, sizes: Ints, n_rows: int, rng: np.random.Generator) -> Ints:
    """Folds for rows that each go where the fewest are held, and on a tie to the smallest fold."""
    n_folds = len(held)
    depth = min(n_rows, n_rows // n_folds + int(np.ptp(held)) + 1)
    by_size = np.lexsort((rng.random(n_folds), sizes - held))
    levels = held[by_size, None] + np.arange(depth)
    return by_size[np.argsort(levels, axis=None, kind="stable")[:n_rows] // max(depth, 1)]


def _deal_subjects(strata: Bools, subjects: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """Each subject, the weightiest first, joins the fold that has least of what it brings."""
    sizes = np.bincount(subjects)
    shares = np.zeros((len(sizes), strata.shape[1] + 1), dtype=np.float32)
    rows, stratum = strata.nonzero()
    np.add.at(shares, (subjects[rows], stratum), 1 / strata.sum(axis=0)[stratum])
    # Even sizes count as much as all the strata together.
    shares[:, -1] = sizes / len(subjects) * np.sqrt(max(strata.shape[1], 1))
    # The jitter lets seeds differ where no two subjects weigh the same.
    weights = np.linalg.norm(shares, axis=1) * rng.uniform(0.5, 1.5, len(sizes))
    held = np.zeros((n_folds, shares.shape[1]))
    folds = np.empty(len(sizes), dtype=np.int64)
    for subject in np.argsort(-weights):
        folds[subject] = fold = (held @ shares[subject]).argmin()
        held[fold] += shares[subject]
    return folds[subjects]


def _forward_splits(
    times: Floats, subjects: Ints | None, n_folds: int, rng: np.random.Generator
) -> list[Split]:
    """Cut time into periods, and test each but the first on a model of the ones before it."""
    periods = _periods(times, n_folds + 1)
    splits = [
        Split(np.flatnonzero(periods < k), np.flatnonzero(periods == k))
        for k in range(1, periods.max() + 1)
    ]
    if subjects is None:
        return splits
    distinct, subjects = np.unique(subjects, return_inverse=True)
    subjects = rng.permutation(len(distinct))[subjects]
    parted = [_part_subjects(split, subjects, k, len(splits)) for k, split in enumerate(splits)]
    if usable := [split for split in parted if len(split.train) and len(split.test)]:
        return usable
    raise InputError(
        "No split keeps each group's rows together and also tests on later rows. "
        "Bring more groups, or give only one of groups and time."
    )


def _periods(times: Floats, wanted: int) -> Ints:
    """Each row's period. Periods have about equal rows, and equal times share one."""
    _, moments, counts = np.unique(times, return_inverse=True, return_counts=True)
    n_periods = _at_most(wanted, len(counts), "different values in the time column")
    rows_so_far = np.cumsum(counts)
    starts = [0]
    for left in range(n_periods, 1, -1):
        used = rows_so_far[starts[-1]] - counts[starts[-1]]
        start = int(np.searchsorted(rows_so_far, used + (len(times) - used) / left, side="right"))
        starts.append(min(max(start, starts[-1] + 1), len(counts) - left + 1))
    return np.searchsorted(starts, moments, side="right") - 1


def _part_subjects(split: Split, subjects: Ints, turn: int, n_turns: int) -> Split:
    """Test the period's new subjects, and a share of those that return, without their past."""
    earlier, present = np.unique(subjects[split.train]), np.unique(subjects[split.test])
    returning = np.intersect1d(earlier, present)
    tested = np.setdiff1d(present, earlier)
    if len(returning) and len(earlier) > 1:
        step = max(n_turns, 2)
        tested = np.union1d(tested, returning[turn % min(step, len(returning)) :: step])
    return Split(
        split.train[~np.isin(subjects[split.train], tested)],
        split.test[np.isin(subjects[split.test], tested)],
    )
