"""Random numbers from a state that each tree owns (SplitMix64)."""

import numpy as np
from numpy.typing import NDArray

from mtp_study.compiled import inlined


@inlined
def uniform(state: NDArray[np.uint64]) -> float:
    """A number from 0 up to 1."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    word = state[0]
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((word ^ (word >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53
