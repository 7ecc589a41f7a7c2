"""The columns on which a linear model is fitted: features, or a kernel's values at landmarks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import gen_batches
from sklearn.utils.extmath import safe_sparse_dot

from mtp_study.arrays import Floats, Ints
from mtp_study.learners.inputs import Inputs

KINDS = ("linear", "polynomial", "rbf", "exponential")

_ROWS_A_BLOCK = 4096
# Whitening magnifies the rounding in the Gram matrix by the inverse of this.
_SMALLEST_WHITENED_SHARE = 1e-9


@dataclass(frozen=True)
class FeatureMap:
    """`gamma` multiplies the squared distance, or for "polynomial" the inner product."""

    inputs: Inputs
    kind: str = "linear"
    landmarks: Any = None
    gamma: float = 1.0
    degree: int = 2

    def columns(self, X: Any) -> Any:
        """For rows that `inputs` has prepared."""
        if self.kind == "linear":
            return X
        if self.kind == "polynomial":
            products = safe_sparse_dot(X, self.landmarks.T, dense_output=True)
            return (1 + self.gamma * products) ** self.degree
        exponents = euclidean_distances(X, self.landmarks, squared=True)
        exponents *= self.gamma
        if self.kind == "exponential":
            np.sqrt(exponents, out=exponents)
        return np.exp(np.negative(exponents, out=exponents), out=exponents)

    def times(self, X: Any, coefficients: Floats) -> Floats:
        """`columns(X) @ coefficients`, without holding a kernel's values for every row."""
        return np.vstack([self.columns(X[block]) @ coefficients for block in blocks(X.shape[0])])


@dataclass(frozen=True)
class Design:
    """A feature map on the training rows `X`."""

    feature_map: FeatureMap
    X: Any

    @property
    def width(self) -> int:
        landmarks = self.feature_map.landmarks
        return int(self.X.shape[1] if landmarks is None else landmarks.shape[0])

    @property
    def is_exact_kernel(self) -> bool:
        """Whether every row is a landmark."""
        return self.feature_map.landmarks is self.X

    def columns(self, rows: Ints) -> Any:
        if self.is_exact_kernel:
            return self._kernel[rows]
        return self.feature_map.columns(self.X[rows])

    @cached_property
    def whitener(self) -> Floats:
        """Nystroem's matrix: on `columns @ whitener`, the kernel's norm is the plain one."""
        values, vectors = linalg.eigh(self._kernel, driver="evd")
        kept = values > _SMALLEST_WHITENED_SHARE * values[-1]
        return np.asarray(vectors[:, kept] / np.sqrt(values[kept]))

    @cached_property
    def _kernel(self) -> Floats:
        return np.asarray(self.feature_map.columns(self.feature_map.landmarks))


def blocks(n_rows: int) -> Iterator[slice]:
    yield from gen_batches(n_rows, _ROWS_A_BLOCK)
