"""Signs that new rows are not like the training rows: another unit, or another spelling."""

import numpy as np
from scipy import sparse

from mtp_study.arrays import Floats
from mtp_study.data.table import Features


def ranges_of(features: Features) -> Floats:
    """Each feature's lowest and highest value, shape (2, features)."""
    values = features.values
    if sparse.issparse(values):
        return np.array([values.nanmin(axis=0).toarray(), values.nanmax(axis=0).toarray()])
    return np.array([np.fmin.reduce(values), np.fmax.reduce(values)])


def unseen_categories(features: Features, least_share: float = 0.0) -> list[str]:
    """A line for each nominal feature that is new in more than this share of the rows."""
    columns = np.flatnonzero(features.n_categories > 1)
    if not len(columns) or sparse.issparse(features.values):
        return []
    unseen = features.values == np.where(features.n_categories > 1, features.n_categories, np.nan)
    if not unseen.any():
        return []
    counts = unseen.sum(axis=0)[columns]
    return [
        f"{features.names[column]!r} holds a category that training never saw in {count:,} of "
        f"{len(features):,} rows."
        for column, count in zip(columns, counts, strict=True)
        if count > least_share * len(features)
    ]


def far_out(features: Features, ranges: Floats) -> list[str]:
    """A line for each number that passes its training range by more than that range's width."""
    (low, high), (new_low, new_high) = ranges, ranges_of(features)
    far = (high > low) & ((new_low < 2 * low - high) | (new_high > 2 * high - low))
    return [
        f"{features.names[at]!r} runs from {new_low[at]:g} to {new_high[at]:g}, but from "
        f"{low[at]:g} to {high[at]:g} in training. Is its unit the same?"
        for at in np.flatnonzero(far & (features.n_categories == 0))
    ]
