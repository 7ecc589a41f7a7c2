"""Linear models that are pulled towards their group's mean (Evgeniou and Pontil 2004)."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from mtp_study.arrays import Floats, Ints
from mtp_study.data.table import Features, Split, Table
from mtp_study.errors import InputError
from mtp_study.learners.base import Batch, Fitter, resolve_seed
from mtp_study.learners.estimator import Classifier, Regressor
from mtp_study.learners.inner import LastRows, inner_splits
from mtp_study.learners.inputs import row_weights
from mtp_study.learners.linear.feature_map import Design, blocks
from mtp_study.learners.linear.masked import MaskedPool
from mtp_study.learners.linear.model import LinearLearner, LinearModel
from mtp_study.learners.linear.path import Path
from mtp_study.learners.linear.pools import ByPenalty, Pools
from mtp_study.learners.linear.readout import Readout
from mtp_study.learners.linear.spectrum import LARGEST_FACTORIZATION
from mtp_study.learners.outputs import OutputScale, cell_weights
from mtp_study.learners.settings import require_number
from mtp_study.partition import Group

# Bounds the memory of a batch of groups.
_CELLS_A_CHUNK = 2**22
# With missing cells every candidate costs a fit a fold, so fewer of the grid's are tried.
_COARSE = slice(0, 19, 2)
_FOLDS = 3


class MeanRegularized(LinearLearner):
    """With m the mean of a group's g columns of Theta, and free intercepts, minimises

        ||Y - Phi Theta||^2 + alpha sum_t ||theta_t - m||^2 + mean_alpha g ||m||^2.

    Equal penalties give ridge, and a huge `alpha` one shared model. A penalty left at None is
    chosen for each group by leave-one-out. Targets with over two classes share class by class,
    with those that have as many. The other settings, and the probabilities, are as in `Ridge`.
    """

    def __init__(
        self,
        alpha: float | None = None,
        mean_alpha: float | None = None,
        *,
        feature_map: str = "linear",
        gamma: float = 1.0,
        degree: int = 2,
        n_landmarks: int = 2000,
        scale: bool = True,
        reach: float | None = 1.0,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.alpha = alpha
        self.mean_alpha = mean_alpha
        self.feature_map = feature_map
        self.gamma = gamma
        self.degree = degree
        self.n_landmarks = n_landmarks
        self.scale = scale
        self.reach = reach
        self.random_state = random_state

    def prepare(self, table: Table) -> "MeanRegularizedFitter":
        given = {"alpha": self.alpha, "mean_alpha": self.mean_alpha}
        for name, penalty in given.items():
            require_number(name, 0 if penalty is None else penalty)
        seed = resolve_seed(self.random_state)
        design = self._design(table, seed)
        if self.feature_map == "linear" and min(design.X.shape) > LARGEST_FACTORIZATION:
            raise InputError(
                f"mean_regularized needs at most {LARGEST_FACTORIZATION:,} rows or as few encoded "
                f"features, not {design.X.shape}. Use feature_map=rbf, or ridge."
            )
        scale = self._output_scale(table)
        return MeanRegularizedFitter(design, table, scale, list(given.values()), seed)


class MeanRegularizedFitter(Fitter):
    """One factorisation, from which a group without missing cells takes only sums."""

    def __init__(
        self, design: Design, table: Table, scale: OutputScale, given: list[float | None], seed: int
    ) -> None:
        self._design, self._table, self._given, self._seed = design, table, given, seed
        self._weights, self._readout = row_weights(table), Readout.uncalibrated(scale)
        self._Y = np.nan_to_num(scale.standardize(table.targets.values))
        rows = np.flatnonzero(self._weights)
        self._has_gaps = np.asarray(np.isnan(table.targets.values[rows]).any(axis=0))
        self._slots = _slots(table, scale)
        self._path = path = Path(design, table, rows, self._Y, seed)
        # The given penalties follow the grid, so that every penalty is a position here.
        self._penalties = np.append(path.grid, np.array(given, dtype=np.float64))
        self._solutions = ByPenalty(self._penalties, path.spectrum.solve)
        self._predictions: LastRows[ByPenalty] = LastRows()

    def fit(self, group: Group, n_jobs: int = 1) -> LinearModel:
        pools, _ = self._pools([group])
        if self._has_gaps[pools.outputs].any():
            return self._fit_masked(pools)
        choices = self._choose(pools)
        fitted = self._path.spectrum.unfold(pools.combine(self._solutions, choices))
        penalties = self._penalties[np.array(choices)]
        return LinearModel(self._design.feature_map, *fitted, self._read(pools, choices), penalties)

    def predict_groups(self, groups: Sequence[Group], features: Features) -> Batch:
        alone = self._predictions.get(features, self._predict_alone)
        outputs, n_outputs = [], []
        for chunk in self._chunks(groups, len(features)):
            pools, numbers = self._pools(chunk)
            n_outputs.append(np.bincount(numbers))
            if self._has_gaps[pools.outputs].any():
                outputs.append(super().predict_groups(chunk, features).outputs)
            else:
                choices = self._choose(pools)
                outputs.append(self._read(pools, choices)(pools.combine(alone, choices)))
        joined = outputs[0] if len(outputs) == 1 else np.hstack(outputs)
        return Batch(joined, self._design.width * np.concatenate(n_outputs))

    def _chunks(self, groups: Sequence[Group], n_rows: int) -> Iterator[Sequence[Group]]:
        cells = max(n_rows, len(self._table), len(self._penalties)) * self._Y.shape[1]
        step = max(1, _CELLS_A_CHUNK // cells)
        return (groups[start : start + step] for start in range(0, len(groups), step))

    def _pools(self, groups: Sequence[Group]) -> tuple[Pools, Ints]:
        """The groups' pools, and for each of their outputs the number of its group."""
        targets, members = self._table.targets, np.fromiter(chain.from_iterable(groups), np.int64)
        outputs = targets.outputs(members)
        numbers = np.repeat(np.arange(len(groups)), [*map(len, groups)])
        numbers = np.repeat(numbers, targets.widths[members])
        return Pools.from_keys(outputs, self._slots[outputs] * len(groups) + numbers), numbers

    def _choose(self, pools: Pools) -> tuple[Ints, Ints]:
        best = pools.choose(self._products) if None in self._given else ()
        alpha, mean_alpha = (
            best[i] if penalty is None else np.full(len(pools.outputs), len(self._path.grid) + i)
            for i, penalty in enumerate(self._given)
        )
        return alpha, mean_alpha

    def _read(self, pools: Pools, choices: tuple[Ints, Ints]) -> Readout:
        readout = self._readout.select(pools.outputs)
        if readout.n_classes.any():
            rows = self._path.checked_rows
            self._calibrate(readout, pools, rows, pools.combine(self._signals, choices))
        return readout

    def _calibrate(self, readout: Readout, pools: Pools, rows: Ints, signals: Floats) -> None:
        values = self._table.targets.values[np.ix_(rows, pools.outputs)]
        readout.calibrate(np.arange(len(pools.outputs)), signals, values, self._weights[rows])

    @cached_property
    def _signals(self) -> ByPenalty:
        return ByPenalty(self._penalties, self._path.signals)

    @cached_property
    def _products(self) -> Floats:
        roots = np.sqrt(self._weights[self._path.checked_rows])[:, None]
        errors = (roots * self._path.residuals(penalty) for penalty in self._path.grid)
        return np.stack([error.T @ error for error in errors], axis=1)

    def _predict_alone(self, features: Features) -> ByPenalty:
        spectrum, feature_map = self._path.spectrum, self._design.feature_map
        scores = self._scores(feature_map.inputs.transform(features))
        return ByPenalty(self._penalties, lambda penalty: scores @ spectrum.solve(penalty))

    def _scores(self, X: Any) -> Floats:
        columns, spectrum = self._design.feature_map.columns, self._path.spectrum
        return np.vstack([spectrum.scores(columns(X[block])) for block in blocks(X.shape[0])])

    @cached_property
    def _masked_setting(self) -> tuple[Floats, Floats, Floats, list[Split]]:
        scores = np.column_stack([np.ones(len(self._table)), self._scores(self._design.X)])
        eigenvalues = np.append(self._weights.sum(), self._path.spectrum.eigenvalues)
        splits = inner_splits(self._table, _FOLDS, self._seed)
        return scores, eigenvalues, cell_weights(self._table), splits

    def _fit_masked(self, pools: Pools) -> LinearModel:
        scores, eigenvalues, weights, splits = self._masked_setting
        readout, n_outputs = self._readout.select(pools.outputs), len(pools.outputs)
        solution, penalties = np.zeros((len(eigenvalues), n_outputs)), np.zeros((2, n_outputs))
        signals = np.zeros((len(scores), n_outputs))
        grid = self._path.grid[_COARSE]
        candidates = [grid if penalty is None else np.array([penalty]) for penalty in self._given]
        for owner in range(len(pools.sizes)):
            own = pools.outputs[inside := pools.owners == owner]
            pool = MaskedPool(scores, eigenvalues, self._Y[:, own], weights[:, own], splits)
            pair = pool.choose(*candidates)
            solution[:, inside], penalties.T[inside] = pool.solve(*pair), pair
            if readout.n_classes[inside].any():
                signals[:, inside] = pool.held_out(*pair)
        if splits:
            tested = np.concatenate([split.test for split in splits])
            self._calibrate(readout, pools, tested, signals[tested])
        coefficients, intercepts = self._path.spectrum.unfold(solution[1:])
        intercepts += solution[0]
        return LinearModel(self._design.feature_map, coefficients, intercepts, readout, penalties)


def _slots(table: Table, scale: OutputScale) -> Ints:
    """A number for each output. In a group, the outputs with equal numbers share a mean."""
    targets, positions = table.targets, np.arange(len(scale.means))
    widths = np.repeat(targets.widths, targets.widths)
    classes = positions - np.repeat(targets.offsets[:-1], targets.widths)
    # A constant output has nothing to share, and would drag the mean towards zero.
    return np.where(scale.spreads > 0, widths**2 + classes, -1 - positions)


class MeanRegularizedRegressor(Regressor, MeanRegularized):
    """Mean-regularised multi-task regression. See `MeanRegularized`."""


class MeanRegularizedClassifier(Classifier, MeanRegularized):
    """Mean-regularised ridge on labels, with calibrated probabilities. See `MeanRegularized`."""
