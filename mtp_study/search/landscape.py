"""The test scores of all partitions, or of a uniform sample, for the report's landscape."""

import numpy as np
import pandas as pd

from mtp_study.partition import random_partition
from mtp_study.scoring.scorer import Scorer
from mtp_study.search.subsets import group_of

_MOST_TARGETS_TO_COUNT = 12
_SAMPLE = 1000


def landscape_tables(tested: Scorer, seed: int) -> dict[str, pd.DataFrame]:
    """`test_groups` or `test_sample`, from a scorer whose one view is the test rows."""
    n_targets, sign = len(tested.table.targets), tested.metric.sign
    if n_targets <= _MOST_TARGETS_TO_COUNT and tested.metric.additive:
        masks = range(1, 2**n_targets)
        scores = sign * tested.group_losses([group_of(mask) for mask in masks]).values[:, 0]
        return {"test_groups": pd.DataFrame({"mask": masks, "score": scores})}
    rng = np.random.default_rng(seed)
    sample = [random_partition(n_targets, rng) for _ in range(_SAMPLE)]
    return {
        "test_sample": pd.DataFrame({"score": sign * tested.partition_losses(sample).values[:, 0]})
    }
