"""The error for mistakes that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad data or settings. The command line prints its message alone, without a traceback."""


def unknown_name(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest match."""
    spellings = {str(candidate).casefold(): str(candidate) for candidate in known}
    nearest = get_close_matches(str(name).casefold(), spellings, n=1, cutoff=0)
    hint = f" The nearest is {spellings[nearest[0]]!r}." if nearest else ""
    return InputError(f"There is no {kind} named {name!r}.{hint}")
