"""The error for mistakes that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral, Real


class InputError(ValueError):
    """Bad data or settings. The command line prints its message alone, without a traceback."""


def unknown_name(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest match."""
    spellings = {str(candidate).casefold(): str(candidate) for candidate in known}
    nearest = get_close_matches(str(name).casefold(), spellings, n=1, cutoff=0)
    hint = f" The nearest is {spellings[nearest[0]]!r}." if nearest else ""
    return InputError(f"There is no {kind} named {name!r}.{hint}")


def require_count(setting: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{setting} must be a whole number of at least {least}, not {value!r}.")


def require_share(setting: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{setting} must be a number from 0 to 1, not {value!r}.")


def require_choice(setting: str, value: object, choices: Iterable[object]) -> None:
    if value not in (options := list(choices)):
        raise InputError(f"{setting} is one of {', '.join(map(str, options))}, not {value!r}.")
