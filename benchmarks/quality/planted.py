"""Whether the default study finds planted groups, and whether it claims gains where none exist."""

import numpy as np
from sklearn.metrics import adjusted_rand_score

from mtp_study import Partition, PartitionSearchRegressor, load_dataset
from mtp_study.analysis.statistics import compare_folds
from tests.studies import experiment, run_folds

# Not the seeds on which the search was developed.
FIRST_SEED = 100


def recovery(n_seeds: int, n_jobs: int) -> float:
    """The mean adjusted Rand index."""
    indices = []
    for seed in range(FIRST_SEED, FIRST_SEED + n_seeds):
        data = load_dataset("planted", seed=seed, groups=[[4, 4, 4], [6, 3, 2]][seed % 2])
        found = (
            PartitionSearchRegressor(n_jobs=n_jobs, random_state=seed)
            .fit(data.X, data.Y)
            .partition_
        )
        genes = (Partition.parse(each, list(data.Y)).genes for each in (data.true_partition, found))
        indices.append(adjusted_rand_score(*genes))
    return float(np.mean(indices))


def false_claims(n_seeds: int, n_jobs: int) -> int:
    """On how many seeds the verdict says that the chosen model beats both global and local."""
    claims = 0
    for seed in range(FIRST_SEED, FIRST_SEED + n_seeds):
        shape = {"n_rows": 200, "n_features": 18, "groups": 6, "group_size": 1}
        records = run_folds(
            experiment(load_dataset("planted", kind="independent", seed=seed, **shape), seed=seed),
            n_jobs=n_jobs,
        )
        chosen, *baselines = (
            [record.outcomes[method].test["mae"] for record in records]
            for method in ("chosen", "global", "local")
        )
        claims += all(
            compare_folds(chosen, each, False, 0.1).verdict == "better" for each in baselines
        )
    return claims
