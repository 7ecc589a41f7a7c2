"""The check of a learner's real-valued settings."""

from numbers import Real

from mtp_study.errors import InputError


def require_number(setting: str, value: object, *, positive: bool = False) -> None:
    """A number of at least zero, or with `positive` above it."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and (value > 0 if positive else value >= 0)):  # type: ignore[operator]
        bound = "above 0" if positive else "of at least 0"
        raise InputError(f"{setting} must be a number {bound}, not {value!r}.")
