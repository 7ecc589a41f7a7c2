"""A model for each group of targets, and weighted blends of such models."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from mtp_study.arrays import Floats, Ints
from mtp_study.data.encoding import FeatureEncoder, TargetEncoder
from mtp_study.data.table import Features, Table, Targets
from mtp_study.learners.base import Fitter, Learner, Model, title
from mtp_study.learners.estimator import Classifier, Estimator, Regressor
from mtp_study.learners.wrapped import as_learner
from mtp_study.partition import Group, Partition


class Part(NamedTuple):
    """A learner on a group, with a weight a target. A target's weights over all parts sum to 1."""

    learner: Learner
    group: Group
    weights: tuple[float, ...]


def parts_of(learner: Learner, groups: Iterable[Group], weight: float = 1.0) -> list[Part]:
    return [Part(learner, group, (weight,) * len(group)) for group in groups]


@dataclass(frozen=True)
class Member:
    """A fitted part. `outputs` are its places among the blend's, and `weights` one an output."""

    model: Model
    learner: str
    group: Group
    outputs: Ints
    weights: Floats


@dataclass(frozen=True)
class BlendModel(Model):
    members: list[Member]
    n_outputs: int

    @property
    def size(self) -> int:
        return sum(member.model.size for member in self.members)

    def predict(self, features: Features) -> Floats:
        outputs = np.zeros((len(features), self.n_outputs))
        for member in self.members:
            outputs[:, member.outputs] += member.weights * member.model.predict(features)
        return outputs

    def describe(self, features: FeatureEncoder, targets: TargetEncoder) -> str:
        """What predicts which targets, and the features that count most where a model can say."""
        lines = []
        for member in self.members:
            low, high = member.weights.min(), member.weights.max()
            share = f", weight {low:.2f}" + ("" if low == high else f" to {high:.2f}")
            lines += [_names(member, targets), f"  by {member.learner}{share if low < 1 else ''}"]
            if hasattr(member.model, "importances"):
                top = pd.Series(member.model.importances(), features.names).nlargest(5)
                used = ", ".join(f"{name} {value:.0%}" for name, value in top[top > 0].items())
                lines.append(f"  from {used or 'no feature'}")
        return "\n".join(lines)

    def rules(self, features: FeatureEncoder, targets: TargetEncoder) -> str:
        """Each group's tree as readable rules."""
        texts = []
        for member in self.members:
            own = TargetEncoder(
                tuple(targets.names[target] for target in member.group),
                tuple(targets.classes[target] for target in member.group),
            )
            rules = _offering(member, "rules")(features, own)
            texts.append(f"Group {_names(member, targets)}\n{rules}")
        return "\n\n".join(texts)

    def importances_by_group(
        self, features: FeatureEncoder, targets: TargetEncoder
    ) -> pd.DataFrame:
        """A row a feature and a column a group."""
        return pd.DataFrame(
            np.column_stack([_offering(member, "importances")() for member in self.members]),
            index=list(features.names),
            columns=[_names(member, targets) for member in self.members],
        )


def _names(member: Member, targets: TargetEncoder) -> str:
    return ", ".join(targets.names[target] for target in member.group)


def _offering(member: Member, method: str) -> Any:
    if not hasattr(member.model, method):
        raise AttributeError(f"{member.learner} has no {method}.")
    return getattr(member.model, method)


class BlendFitter(Fitter):
    """Fits, of each part, the targets that are in the group asked for."""

    def __init__(self, parts: Sequence[Part], table: Table) -> None:
        self._parts, self._targets = parts, table.targets
        learners = {id(part.learner): part.learner for part in parts}
        self._fitters = {key: learner.prepare(table) for key, learner in learners.items()}
        self._titles = {key: title(learner) for key, learner in learners.items()}

    def fit(self, group: Group, n_jobs: int = 1) -> BlendModel:
        targets = self._targets.select(group)
        position = {target: index for index, target in enumerate(group)}
        shares = [
            (part, shared)
            for part in self._parts
            if (shared := tuple(target for target in part.group if target in position))
        ]

        def fit_member(part: Part, shared: Group) -> Member:
            key, inside = id(part.learner), tuple(position[target] for target in shared)
            model = self._fitters[key].fit(shared, max(1, n_jobs // len(shares)))
            own = np.array(part.weights)[np.searchsorted(part.group, shared)]
            weights = np.repeat(own, targets.widths[list(inside)])
            return Member(model, self._titles[key], inside, targets.outputs(inside), weights)

        members = Parallel(min(n_jobs, len(shares)), backend="threading")(
            delayed(fit_member)(*share) for share in shares
        )
        return BlendModel(members, targets.values.shape[1])


class Partitioned(Learner):
    """One copy of `estimator` for each group of `partition`.

    `estimator` is a learner of this package or any scikit-learn estimator. `partition` is lists of
    target names or positions; None puts each target on its own.
    """

    takes_weights = True

    def __init__(
        self,
        estimator: Any,
        partition: Iterable[Iterable[str | int]] | None = None,
        *,
        n_jobs: int | None = -1,
    ) -> None:
        self.estimator = estimator
        self.partition = partition
        self.n_jobs = n_jobs

    def prepare(self, table: Table) -> BlendFitter:
        learner = as_learner(self.estimator)
        learner.refuse_unusable_weights(table)
        return BlendFitter(parts_of(learner, self._partition(table.targets)), table)

    def targets_interact(self, targets: Targets) -> bool:
        shared = len(self._partition(targets)) < len(targets)
        return shared and as_learner(self.estimator).targets_interact(targets)

    def _partition(self, targets: Targets) -> Partition:
        if self.partition is None:
            return Partition.apart(len(targets))
        return Partition.parse(self.partition, targets.names)


class ByGroup(Estimator):
    """What an estimator with a model for each group can show."""

    model_: BlendModel

    def describe(self) -> str:
        """What predicts which targets."""
        check_is_fitted(self)
        return self.model_.describe(self.feature_encoder_, self.target_encoder_)

    def rules(self) -> str:
        """Each group's tree as readable rules."""
        check_is_fitted(self)
        return self.model_.rules(self.feature_encoder_, self.target_encoder_)

    @property
    def group_importances_(self) -> pd.DataFrame:
        """Feature importances of trees and forests: a row a feature and a column a group."""
        check_is_fitted(self)
        return self.model_.importances_by_group(self.feature_encoder_, self.target_encoder_)


class PartitionedRegressor(ByGroup, Regressor, Partitioned):
    """A regressor for each group of a given partition. See `Partitioned`."""


class PartitionedClassifier(ByGroup, Classifier, Partitioned):
    """A classifier for each group of a given partition. See `Partitioned`."""
