"""Generated sets whose targets fall into known groups."""

from collections.abc import Callable, Iterable, Sequence
from numbers import Real

import numpy as np
import pandas as pd

from mtp_study.arrays import Floats, Ints
from mtp_study.data import limits
from mtp_study.data.dataset import Dataset, Task
from mtp_study.data.labels import ClassFrame
from mtp_study.errors import InputError, require_choice, require_count
from mtp_study.partition import Partition

_TREE_DEPTH = 3
_OWN_PART_OF_A_LEAF = 0.5
_OWN_PART_OF_A_WEIGHT = 0.15
_CLASSES: dict[str, Sequence[object] | None] = {
    "regression": None,
    "multilabel": [0, 1],
    "multiclass": ["low", "middle", "high"],
}


def make_planted(
    *,
    n_rows: int = 400,
    n_features: int = 30,
    groups: int | Iterable[int] = 3,
    group_size: int = 4,
    noise: float = 1.0,
    task: Task = "regression",
    kind: str = "tree",
    seed: int = 0,
) -> Dataset:
    """Targets that share a signal within each group and nothing across groups.

    `groups` is their number, each of `group_size` targets, or a list of their sizes. `noise` is a
    standard deviation; the signal's is 1. Of `kind` "tree", a group's targets have one tree's tests
    and related leaves. Of "linear", they have nearly the same weights. Of "independent", each has
    a tree of its own, so that no grouping helps.
    """
    require_choice("kind", kind, _SIGNALS)
    require_choice("task", task, _CLASSES)
    if not (isinstance(noise, Real) and 0 <= noise < np.inf):
        raise InputError(f"noise must be a number from 0 up, not {noise!r}.")
    require_count("n_rows", n_rows, 2)
    require_count("n_features", n_features, 1)
    require_count("seed", seed, 0)
    sizes = _group_sizes(groups, group_size)
    limits.check_shape("The planted set", n_rows, n_features + sum(sizes))
    if kind == "independent":
        sizes = [1] * sum(sizes)

    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_features))
    # Shuffled, so that a target's position says nothing of its group.
    genes = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    partition = Partition.from_genes(genes.tolist())
    features = rng.permutation(n_features)
    values = np.empty((n_rows, len(genes)))
    for number, group in enumerate(partition):
        own_first = np.roll(features, -number * _TREE_DEPTH)
        values[:, group] = _SIGNALS[kind](X, own_first, len(group), rng)
    values += noise * rng.standard_normal(values.shape)

    names = [f"y{target}" for target in range(len(genes))]
    return Dataset(
        "planted",
        pd.DataFrame(X, columns=[f"x{feature}" for feature in range(n_features)], copy=False),
        _targets(pd.DataFrame(values, columns=names), task),
        task,
        published=True,
        true_partition=partition.named(names),
    )


def _group_sizes(groups: int | Iterable[int], group_size: int) -> list[int]:
    if not isinstance(groups, Iterable):
        require_count("groups", groups, 1)
        require_count("group_size", group_size, 1)
        limits.check_shape("The planted set", 1, groups * group_size)
        return [group_size] * groups
    sizes = list(groups)
    for size in sizes or [0]:
        require_count("Each size in groups", size, 1)
    return sizes


def _tree_signals(X: Floats, features: Ints, size: int, rng: np.random.Generator) -> Floats:
    """Steps on the first few features, so that groups test different ones while they last."""
    sides = X[:, np.resize(features, _TREE_DEPTH)] > 0
    leaves = sides @ 2 ** np.arange(_TREE_DEPTH)
    own = _OWN_PART_OF_A_LEAF * rng.standard_normal((2**_TREE_DEPTH, size))
    signals = (2 * sides.sum(axis=1, keepdims=True) - _TREE_DEPTH) + own[leaves]
    return np.asarray(signals / np.sqrt(_TREE_DEPTH + _OWN_PART_OF_A_LEAF**2))


def _linear_signals(X: Floats, features: Ints, size: int, rng: np.random.Generator) -> Floats:
    shared = rng.standard_normal((len(features), 1))
    weights = shared + _OWN_PART_OF_A_WEIGHT * rng.standard_normal((len(features), size))
    return np.asarray(X @ (weights / np.linalg.norm(weights, axis=0)))


_SIGNALS: dict[str, Callable[[Floats, Ints, int, np.random.Generator], Floats]] = {
    "tree": _tree_signals,
    "linear": _linear_signals,
    "independent": _tree_signals,
}


def _targets(values: pd.DataFrame, task: Task) -> pd.DataFrame:
    """The values themselves, or their bands of equal frequency."""
    if (classes := _CLASSES[task]) is None:
        return values
    levels = np.arange(1, len(classes)) / len(classes)
    bands = {name: np.searchsorted(np.quantile(y, levels), y) for name, y in values.items()}
    return ClassFrame({name: pd.Categorical.from_codes(y, classes) for name, y in bands.items()})
