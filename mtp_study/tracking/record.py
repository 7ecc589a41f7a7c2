"""The result of one fold, as the study hands it to tracking."""

from dataclasses import dataclass, field

import pandas as pd

from mtp_study.arrays import Floats, Ints
from mtp_study.partition import Partition


@dataclass(frozen=True)
class Outcome:
    """How one method did on one fold. Scores are in their metric's own units and direction.

    `validation` is by the study's metric, and NaN where nothing was validated. `test` holds every
    metric that suits the targets, and `per_target` those that are defined for each target (NaN
    where one is not).
    """

    validation: float
    model_size: int
    test: dict[str, float] = field(default_factory=dict)
    per_target: dict[str, list[float]] = field(default_factory=dict)


@dataclass(frozen=True)
class FoldRecord:
    """One fold's search and test. The final search on all rows has `fold` None and no test.

    `outcomes` has "chosen", "global" and "local"; beside a partition ensemble also "forest".
    `steps` counts the search's steps, and `out_of_time` says that the time budget ended it.
    `predictions` are the chosen model's outputs for `test_rows`. `tuned` holds the chosen settings.

    `tables`, each present only where the search makes it (partitions and groups are JSON lists of
    target positions):

    - partitions: step, partition, n_groups, validation, model_size. Every partition tried.
    - history: step, best, mean. One row a generation or batch.
    - groups: group, target, validation. Every group's scores in an exhaustive search.
    - test_groups: mask, score. Every group on the test rows; bit t of the mask is target t, and a
      partition's test score is the sum of its groups' scores.
    - test_sample: score. Test scores of uniformly drawn partitions.
    - pareto: partition, validation, and the second objective.
    - stability: first, second, share. How often two targets shared a group across resamples.
    - finalists: partition, validation, synthetic, combined, chosen. From the default search.
    - tuning: scope, trial, state, validation, and a column a setting.
    - blend: learner, partition, validation, target, weight. What `learner=auto` blends.
    - importances: scope, setting, importance.
    """

    fold: int | None
    partition: Partition
    outcomes: dict[str, Outcome]
    groups_fitted: int
    seconds: float
    steps: int
    out_of_time: bool = False
    undefined_targets: int = 0
    notes: tuple[str, ...] = ()
    tuned: dict[str, object] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    test_rows: Ints | None = None
    predictions: Floats | None = None
