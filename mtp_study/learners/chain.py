"""Classifier and regressor chains, and ensembles of them (Read et al. 2011)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mtp_study.arrays import Floats, Ints
from mtp_study.data.table import Features, Split, Table
from mtp_study.errors import InputError, require_choice, require_count
from mtp_study.learners.base import Fitter, Learner, Model, resolve_seed
from mtp_study.learners.estimator import Classifier, Regressor
from mtp_study.learners.inner import inner_splits
from mtp_study.learners.nested import CrossFitter, as_features, extended, ready_learner
from mtp_study.learners.outputs import OutputScale
from mtp_study.partition import Group, parse_groups


class Chain(Learner):
    """A model a target, each of which sees the features and the targets before it in the chain.

    Parameters
    ----------
    estimator : any learner or scikit-learn estimator; None is the default forest.
    links : what a model learns from. "observed": the earlier targets' values, for which
        predictions stand in later. "out_of_fold": their predictions on `n_folds` inner folds.
    order : the first chain's: None for the columns' order, "random", or a list of all targets.
    n_chains : so many chains are averaged. Those after the first have random orders.
    """

    takes_weights = True

    def __init__(
        self,
        estimator: Any = None,
        *,
        links: str = "observed",
        order: str | Sequence[str | int] | None = None,
        n_chains: int = 1,
        n_folds: int = 5,
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.links = links
        self.order = order
        self.n_chains = n_chains
        self.n_folds = n_folds
        self.n_jobs = n_jobs
        self.random_state = random_state

    def prepare(self, table: Table) -> "ChainFitter":
        require_choice("links", self.links, ("observed", "out_of_fold"))
        require_count("n_chains", self.n_chains, 1)
        seed = resolve_seed(self.random_state)
        splits = inner_splits(table, self.n_folds, seed) if self.links == "out_of_fold" else []
        learner = ready_learner(self.estimator, table, seed)
        return ChainFitter(learner, table, splits, self._ranks(table), self.n_chains, seed)

    def _ranks(self, table: Table) -> Ints | None:
        """Each target's place in the first chain; None if that is random."""
        if self.order is None:
            return np.arange(len(table.targets))
        if isinstance(self.order, str) or not np.iterable(self.order):
            if self.order == "random":
                return None
            raise InputError(f"order is null, random or a list of the targets, not {self.order!r}.")
        names = table.targets.names
        places = [target for (target,) in parse_groups([[name] for name in self.order], names)]
        if sorted(places) != list(range(len(names))):
            raise InputError(f"order must name each of the {len(names)} targets once.")
        return np.argsort(places)


@dataclass(frozen=True)
class Link:
    """One target's model, and where its outputs lie among the group's."""

    model: Model
    outputs: Ints


@dataclass(frozen=True)
class ChainModel(Model):
    chains: list[list[Link]]
    scale: OutputScale
    hard: bool

    @property
    def size(self) -> int:
        return sum(link.model.size for chain in self.chains for link in chain)

    def predict(self, features: Features) -> Floats:
        total = np.zeros((len(features), len(self.scale.means)))
        for chain in self.chains:
            earlier = np.empty((len(features), 0))
            for link in chain:
                predicted = link.model.predict(extended(features, earlier))
                total[:, link.outputs] += predicted
                columns = as_features(predicted, self.scale.select(link.outputs), self.hard)
                earlier = np.hstack([earlier, columns])
        return total / len(self.chains)


@dataclass(frozen=True)
class ChainFitter(Fitter):
    """Without `splits`, the links are the true values."""

    learner: Learner
    table: Table
    splits: list[Split]
    ranks: Ints | None
    n_chains: int
    seed: int

    def fit(self, group: Group, n_jobs: int = 1) -> ChainModel:
        table, rng = self.table.select(group), np.random.default_rng(self.seed)
        scale = OutputScale.fit(table)
        orders = [rng.permutation(len(group)) for _ in range(self.n_chains)]
        if self.ranks is not None:
            orders[0] = np.argsort(self.ranks[list(group)])
        chains = [self._fit_chain(table, scale, order, n_jobs) for order in orders]
        return ChainModel(chains, scale, hard=not self.splits)

    def _fit_chain(self, table: Table, scale: OutputScale, order: Ints, n_jobs: int) -> list[Link]:
        chain, earlier = [], np.empty((len(table), 0))
        for target in order.tolist():
            step = replace(table.select([target]), features=extended(table.features, earlier))
            outputs, values = table.targets.outputs([target]), step.targets.values
            chain.append(Link(self.learner.prepare(step).fit((0,), n_jobs), outputs))
            if self.splits and target != order[-1]:
                values = CrossFitter(self.learner, step, self.splits).predict([(0,)], n_jobs)
            earlier = np.hstack([earlier, as_features(values, scale.select(outputs), hard=False)])
        return chain


class ChainRegressor(Regressor, Chain):
    """Regressor chains. See `Chain`."""


class ChainClassifier(Classifier, Chain):
    """Classifier chains. See `Chain`."""
