"""What a search hands over: models to fit, and how they validated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from mtp_study.arrays import Floats
from mtp_study.data.table import Table
from mtp_study.learners.base import Learner
from mtp_study.learners.partitioned import BlendFitter, BlendModel, Part
from mtp_study.partition import Group, Partition
from mtp_study.scoring.scorer import Scorer
from mtp_study.search.state import Search


class Plan(NamedTuple):
    """Parts that together predict every target, and their validation score."""

    parts: list[Part]
    validation: float


@dataclass
class Selection:
    """`plans` has "chosen", "global" and "local", and beside an ensemble "forest"."""

    partition: Partition
    plans: dict[str, Plan]
    search: Search
    tuned: dict[str, object] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def records(self) -> dict[str, pd.DataFrame]:
        """Every table of the search and the tuning, as `FoldRecord` describes them."""
        return self.search.records() | self.tables

    def fit(self, table: Table, n_jobs: int) -> BlendModel:
        """The chosen plan, fitted on these rows."""
        fitter = BlendFitter(self.plans["chosen"].parts, table)
        return fitter.fit(tuple(range(len(table.targets))), n_jobs)


def blend(parts: Sequence[Part], scorer_of: Callable[[Learner], Scorer]) -> tuple[Floats, float]:
    """The parts' weighted predictions on the scorers' rounds, and the total model size."""
    layers: list[tuple[Learner, list[Group], dict[int, float]]] = []
    for learner, group, weights in parts:
        # Disjoint groups of one learner go to the scorer together, to be fitted side by side.
        if not layers or layers[-1][0] is not learner or layers[-1][2].keys() & group:
            layers.append((learner, [], {}))
        layers[-1][1].append(group)
        layers[-1][2].update(zip(group, weights, strict=True))
    outputs, size = np.zeros(1), 0.0
    for learner, groups, weight_of in layers:
        scorer = scorer_of(learner)
        targets = scorer.table.targets
        by_target = [weight_of.get(target, 0.0) for target in range(len(targets))]
        own, own_size = scorer.predict(groups)
        outputs, size = outputs + np.repeat(by_target, targets.widths) * own, size + own_size
    return outputs, size
