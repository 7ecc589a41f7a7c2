"""How alike two targets are: symmetric matrices, higher meaning more alike."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from mtp_study.arrays import Floats
from mtp_study.data.table import Targets
from mtp_study.scoring.cells import ratio
from mtp_study.scoring.metrics import mean_of_defined
from mtp_study.search.state import Search


def jaccard(search: Search) -> Floats:
    targets = search.problem.training.targets
    both, first = _cooccurrence(targets)
    return _by_target(ratio(both, first + first.T - both), targets)


def conditional(search: Search) -> Floats:
    """The mean of P(a | b) and P(b | a)."""
    targets = search.problem.training.targets
    given = np.nan_to_num(ratio(*_cooccurrence(targets)))
    return _by_target((given + given.T) / 2, targets)


def correlation(search: Search) -> Floats:
    targets = search.problem.training.targets
    return _by_target(_absolute_correlation(targets.values), targets)


def residual(search: Search) -> Floats:
    """The correlation of what the local models get wrong, out of fold."""
    scorer, targets = search.scorer, search.problem.table.targets
    with search.problem.clock.step() as deadline:
        outputs, _ = scorer.predict(search.baselines["local"], deadline=deadline)
    rows = np.concatenate([round_.rows for round_ in scorer.rounds])
    return _by_target(_absolute_correlation(targets.values[rows] - outputs), targets)


def gain(search: Search) -> Floats:
    """How much less two targets lose together than apart. It fits every pair."""
    n_targets = search.n_targets
    pairs = list(combinations(range(n_targets), 2))
    with search.problem.clock.step() as deadline:
        losses = search.scorer.group_losses([*search.baselines["local"], *pairs], deadline=deadline)
    alone, together = np.split(np.nan_to_num(mean_of_defined(losses.values)), [n_targets])
    first, second = np.triu_indices(n_targets, 1)
    gains = np.zeros((n_targets, n_targets))
    gains[first, second] = gains[second, first] = alone[first] + alone[second] - together
    return gains


MEASURES: dict[str, Callable[[Search], Floats]] = {
    measure.__name__: measure for measure in (correlation, residual, jaccard, conditional, gain)
}


def _cooccurrence(targets: Targets) -> tuple[Floats, Floats]:
    """For two outputs: the rows with both, and those with the first where both are known."""
    present = np.nan_to_num(targets.values)
    return present.T @ present, present.T @ ~np.isnan(targets.values)


def _absolute_correlation(values: Floats) -> Floats:
    centred = np.nan_to_num(values - mean_of_defined(values.T))
    unit = np.nan_to_num(ratio(centred, np.linalg.norm(centred, axis=0)))
    return np.abs(unit.T @ unit)


def _by_target(by_output: Floats, targets: Targets) -> Floats:
    """Two targets are as alike as their most alike outputs. Rounded, so that units break no tie."""
    starts = targets.offsets[:-1]
    rows = np.maximum.reduceat(np.nan_to_num(by_output), starts, axis=0)
    return np.asarray(np.round(np.maximum.reduceat(rows, starts, axis=1), 10), float)
