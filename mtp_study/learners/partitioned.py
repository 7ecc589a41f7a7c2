"""A model for each group of targets, and weighted blends of such models."""

from collections import defaultdict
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

_MOST_NAMES = 8


class Part(NamedTuple):
    """A learner on a group, with a weight a target. A target's weights over all parts sum to 1."""

    learner: Learner
    group: Group
    weights: tuple[float, ...]


def parts_of(learner: Learner, groups: Iterable[Group], weight: float = 1.0) -> list[Part]:
    return [Part(learner, group, (weight,) * len(group)) for group in groups]


@dataclass(frozen=True)
class Member:
    """A fitted part. `outputs` are its places among the blend's, and `weights` one an output.

    It is `shared` if its targets affect each other's predictions.
    """

    model: Model
    learner: str
    group: Group
    outputs: Ints
    weights: Floats
    shared: bool = True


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
        """For targets with the same models and weights: those models, the heaviest first."""
        widths = np.array(targets.widths)
        recipes: list[list[tuple[float, int]]] = [[] for _ in targets.names]
        for number, member in enumerate(self.members):
            weights = member.weights[widths[list(member.group)].cumsum() - 1]
            for target, weight in zip(member.group, weights.tolist(), strict=True):
                recipes[target] += [(weight, number)] if weight else []
        alike: defaultdict[tuple[tuple[float, int], ...], list[int]] = defaultdict(list)
        for target, recipe in enumerate(recipes):
            alike[tuple(sorted(recipe, key=lambda entry: -entry[0]))].append(target)

        lines, sources = [], [_sources(member.model, features) for member in self.members]
        for entries, own in alike.items():
            lines.append(_names(own, targets))
            for weight, number in entries:
                member = self.members[number]
                share = f", weight {weight:.2f}" if len(entries) > 1 else ""
                lines.append(f"  by {member.learner}{share}{_company(member, own, targets)}")
                lines += sources[number]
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
            texts.append(f"Group {_names(member.group, targets)}\n{rules}")
        return "\n\n".join(texts)

    def importances_by_group(
        self, features: FeatureEncoder, targets: TargetEncoder
    ) -> pd.DataFrame:
        """A row a feature and a column a group."""
        return pd.DataFrame(
            np.column_stack([_offering(member, "importances")() for member in self.members]),
            index=list(features.names),
            columns=[_names(member.group, targets) for member in self.members],
        )


def _names(group: Iterable[int], targets: TargetEncoder) -> str:
    return ", ".join(targets.names[target] for target in group)


def _company(member: Member, listed: list[int], targets: TargetEncoder) -> str:
    """With which other targets a member learnt the listed ones."""
    if not member.shared:
        return ", each target alone" if len(listed) > 1 else ""
    if not (others := sorted(set(member.group) - set(listed))):
        return ""
    more = f" and {len(others) - _MOST_NAMES} more" if len(others) > _MOST_NAMES else ""
    return f", together with {_names(others[:_MOST_NAMES], targets)}{more}"


def _sources(model: Model, features: FeatureEncoder) -> list[str]:
    """A line with the features that count most, where the model can say."""
    if not hasattr(model, "importances"):
        return []
    top = pd.Series(model.importances(), features.names).nlargest(5)
    used = ", ".join(f"{name} {value:.0%}" for name, value in top[top > 0].items())
    return [f"  from {used or 'no feature'}"]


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
        self._interact = {
            key: learner.targets_interact(table.targets) for key, learner in learners.items()
        }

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
            outputs = targets.outputs(inside)
            return Member(model, self._titles[key], inside, outputs, weights, self._interact[key])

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
