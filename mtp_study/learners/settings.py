"""The check of a learner's real-valued settings."""

import math
from numbers import Real

from mtp_study.errors import InputError


def require_number(
    setting: str, value: object, *, positive: bool = False, most: float = math.inf
) -> None:
    """A number of at least zero, or with `positive` above it."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not (0 < number <= most or (number == 0 and not positive)):
        bounds = "above 0" if positive else "of at least 0"
        bounds += f" and at most {most}" if most < math.inf else ""
        raise InputError(f"{setting} must be a number {bounds}, not {value!r}.")
