"""A network whose hidden layers the group shares, with outputs for each target (Caruana 1997)."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.neural_network import MLPRegressor

from mtp_study.arrays import Floats
from mtp_study.data.table import Features, Split, Table
from mtp_study.errors import require_count
from mtp_study.learners.base import Fitter, Learner, Model, resolve_seed
from mtp_study.learners.estimator import Classifier, Regressor
from mtp_study.learners.inner import inner_splits
from mtp_study.learners.inputs import Inputs, row_weights
from mtp_study.learners.outputs import OutputScale, cell_weights
from mtp_study.learners.settings import require_number
from mtp_study.partition import Group

# Early stopping watches one of so many folds.
_FOLDS = 8
# Fewer would stop the training by chance, so small tables train on all rows for `max_epochs`.
_FEWEST_WATCHED_ROWS = 8


class SharedNet(Learner):
    """scikit-learn's ReLU network, on squared error for numbers and cross-entropy for classes.

    Parameters
    ----------
    hidden_layer_sizes : the width of each shared layer.
    alpha, learning_rate : the weights' L2 penalty, and Adam's step size.
    batch_size : rows a step; None grows from 32 to 512 with the table.
    max_epochs : the most passes over the rows.
    patience : stop after so many epochs without a lower loss on an eighth of the rows, which is
        held out, and keep the best epoch. None trains on all rows for `max_epochs`.
    """

    takes_weights = True

    def __init__(
        self,
        hidden_layer_sizes: int | Sequence[int] = 128,
        *,
        alpha: float = 1.0,
        learning_rate: float = 0.003,
        batch_size: int | None = None,
        max_epochs: int = 200,
        patience: int | None = 12,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.alpha = alpha
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.patience = patience
        self.random_state = random_state

    def prepare(self, table: Table) -> "SharedNetFitter":
        widths = np.atleast_1d(np.array(self.hidden_layer_sizes, dtype=object)).tolist()
        for width in widths:
            require_count("hidden_layer_sizes", width, 1)
        require_number("alpha", self.alpha)
        require_number("learning_rate", self.learning_rate, positive=True)
        require_count("max_epochs", self.max_epochs, 1)
        batch_size = self.batch_size
        batch_size = min(max(len(table) // 16, 32), 512) if batch_size is None else batch_size
        require_count("batch_size", batch_size, 1)
        seed, split = resolve_seed(self.random_state), None
        if self.patience is not None:
            require_count("patience", self.patience, 1)
            # Under times, the last split trains on the most rows.
            for last in inner_splits(table, _FOLDS, seed)[-1:]:
                split = last if len(last.test) >= _FEWEST_WATCHED_ROWS else None
        settings = {
            "hidden_layer_sizes": widths,
            "alpha": self.alpha,
            "learning_rate_init": self.learning_rate,
            "shuffle": False,
            "random_state": seed,
        }
        inputs, X = Inputs.fit_transform(table, "linear", reach=1.0)
        patience = self.patience or self.max_epochs
        return SharedNetFitter(
            table, inputs, X, split, settings, batch_size, self.max_epochs, patience
        )


@dataclass(frozen=True)
class SharedNetModel(Model):
    inputs: Inputs
    coefficients: list[Floats]
    intercepts: list[Floats]
    scale: OutputScale

    @property
    def size(self) -> int:
        return sum(layer.size for layer in self.coefficients + self.intercepts)

    def predict(self, features: Features) -> Floats:
        return self.scale.link(self.margins(self.inputs.transform(features)))

    def margins(self, X: Any) -> Floats:
        for weights, biases in zip(self.coefficients[:-1], self.intercepts[:-1], strict=True):
            X = np.maximum(X @ weights + biases, 0)
        return np.asarray(X @ self.coefficients[-1] + self.intercepts[-1])


@dataclass(frozen=True)
class SharedNetFitter(Fitter):
    table: Table
    inputs: Inputs
    X: Any
    split: Split | None
    settings: dict[str, Any]
    batch_size: int
    max_epochs: int
    patience: int

    def fit(self, group: Group, n_jobs: int = 1) -> SharedNetModel:
        with config_context(assume_finite=True, skip_parameter_validation=True):
            return self._train(self.table.select(group))

    def _train(self, table: Table) -> SharedNetModel:
        scale, values = OutputScale.fit(table), table.targets.values
        weights = cell_weights(table) / row_weights(table).mean()
        train = np.arange(len(table)) if self.split is None else self.split.train
        network, rng = (
            MLPRegressor(**self.settings),
            np.random.default_rng(self.settings["random_state"]),
        )
        _step(network, self.X[train[:1]], np.zeros_like(values[:1]))
        # Training starts from the mean, not from noise that it would have to unlearn.
        network.coefs_[-1][:] = network.intercepts_[-1][:] = 0
        live = SharedNetModel(self.inputs, network.coefs_, network.intercepts_, scale)
        best, least, waited = live, np.inf, 0
        for _ in range(self.max_epochs):
            for rows in np.array_split(rng.permutation(train), -(-len(train) // self.batch_size)):
                X = self.X[rows]
                margins = live.margins(X)
                # The network follows the gradient `margins - goal`. With this goal that is our
                # loss's, which masks missing cells and serves every kind of target at once.
                _step(network, X, margins - weights[rows] * scale.gradient(margins, values[rows]))
            if self.split is None or not weights[watched := self.split.test].any():
                continue
            loss = (
                weights[watched] * scale.loss(live.margins(self.X[watched]), values[watched])
            ).sum()
            if loss < least:
                layers = deepcopy((live.coefficients, live.intercepts))
                best, least, waited = SharedNetModel(self.inputs, *layers, scale), loss, 0
            elif (waited := waited + 1) >= self.patience:
                break
        return best


def _step(network: MLPRegressor, X: Any, goal: Floats) -> None:
    network.batch_size = len(goal)
    network.partial_fit(X, goal[:, 0] if goal.shape[1] == 1 else goal)
    if not network.n_iter_:
        # scikit-learn catches Ctrl-C and returns as if it had finished.
        raise KeyboardInterrupt


class SharedNetRegressor(Regressor, SharedNet):
    """A multi-task network for regression. See `SharedNet`."""


class SharedNetClassifier(Classifier, SharedNet):
    """A multi-task network for labels and classes. See `SharedNet`."""
