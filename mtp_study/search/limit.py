"""When a search must stop: after some seconds, or after as many steps as an earlier run took."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from mtp_study.scoring.engine import OutOfTimeError


@dataclass(frozen=True)
class Limit:
    seconds: float | None = None
    steps: int | None = None


class Clock:
    """Counts finished steps. A step cut short leaves no trace, so the count reproduces a run."""

    def __init__(self, limit: Limit) -> None:
        self.steps = 0
        self.ran_out = False
        self._most_steps = math.inf if limit.steps is None else limit.steps
        self._deadline = math.inf if limit.seconds is None else time.monotonic() + limit.seconds

    def reserve(self, seconds: float) -> None:
        """Stop this much earlier, to leave time for what follows the search."""
        self._deadline -= seconds

    @contextmanager
    def step(self) -> Iterator[float]:
        """Gives the deadline for the scorer. Raises `OutOfTimeError` once the limit is reached."""
        try:
            if self.ran_out or self.steps >= self._most_steps or time.monotonic() > self._deadline:
                raise OutOfTimeError
            yield self._deadline
        except OutOfTimeError:
            self.ran_out = True
            raise
        self.steps += 1
