"""What every learner provides: shared work once for a split, then a model for any group."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Integral
from typing import ClassVar, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_random_state

from mtp_study.arrays import Floats, Ints
from mtp_study.data.table import Features, Table, Targets
from mtp_study.errors import InputError, require_count
from mtp_study.partition import Group


class Model(ABC):
    """A fitted model of one group. It holds only what skops can store."""

    @property
    @abstractmethod
    def size(self) -> int:
        """Tests in trees, else parameters. Of equally good partitions the smaller one wins."""

    @abstractmethod
    def predict(self, features: Features) -> Floats:
        """The group's outputs, shape (rows, outputs), in the layout of `Targets`."""


class Batch(NamedTuple):
    """Several groups' outputs side by side, shape (rows, outputs), and each group's model size."""

    outputs: Floats
    sizes: Ints


class Fitter(ABC):
    """A learner bound to training rows. Several threads may call it at once.

    A group's model depends on the rows, the settings and that group's targets alone: not on the
    table's other targets, on the targets' positions, or on the batch it comes in.
    """

    @abstractmethod
    def fit(self, group: Group, n_jobs: int = 1) -> Model: ...

    def predict_groups(self, groups: Sequence[Group], features: Features) -> Batch:
        """Fit each group and predict these rows. A search passes the same `features` each time."""
        outputs, sizes = [], []
        for group in groups:
            model = self.fit(group)
            outputs.append(model.predict(features))
            sizes.append(model.size)
        return Batch(np.hstack(outputs), np.array(sizes, dtype=np.int64))

    def predict_out_of_bag(self, groups: Sequence[Group]) -> Batch:
        """Predict each training row by the members that did not train on it; NaN if none."""
        raise NotImplementedError


class Learner(BaseEstimator, ABC):
    """The settings of a way to learn, for targets of any kind.

    `learners.estimator` turns a learner into a scikit-learn regressor and classifier. A learner
    that draws random numbers has the parameter `random_state`.
    """

    takes_weights: ClassVar[bool] = False

    @abstractmethod
    def prepare(self, table: Table) -> Fitter:
        """Check the settings, and do the work that all groups share on these training rows."""

    def targets_interact(self, targets: Targets) -> bool:
        """Whether a target's predictions can depend on which others are in its group."""
        return True

    def has_out_of_bag(self) -> bool:
        """Whether its fitter has `predict_out_of_bag`."""
        return False

    def refuse_unusable_weights(self, table: Table) -> None:
        if table.weights is not None and not self.takes_weights:
            raise InputError(f"{type(self).__name__} cannot use sample_weight.")


def resolve_seed(random_state: int | np.random.RandomState | None) -> int:
    """One seed from scikit-learn's `random_state`, for every group of a fitter to share."""
    if isinstance(random_state, Integral):
        require_count("random_state", random_state, 0)
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def seeded(learner: Learner, seed: int) -> Learner:
    """A copy in which every `random_state` left at None, nested ones too, is this seed."""
    copy: Learner = clone(learner)
    unset = [
        name
        for name, value in copy.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    copy.set_params(**dict.fromkeys(unset, seed))
    return copy


def title(learner: Learner) -> str:
    """The learner and its changed settings, on one line."""
    return " ".join(repr(learner).split())
