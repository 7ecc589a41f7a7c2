"""Finds the columns that a user means."""

import re
import unicodedata
from collections.abc import Sequence
from fnmatch import translate
from functools import cached_property
from numbers import Integral
from typing import Any

from mtp_study.data.reading import as_names
from mtp_study.errors import InputError, unknown_name


def loosely(name: str) -> str:
    """The name without what eyes overlook: letter case, spacing, and how accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Columns:
    """A table's column names, to look up exactly or, where that leaves one choice, loosely."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self._exact = set(self.names)

    @cached_property
    def _loose(self) -> dict[str, list[str]]:
        matches: dict[str, list[str]] = {}
        for name in self.names:
            matches.setdefault(loosely(name), []).append(name)
        return matches

    def get(self, name: str) -> str | None:
        if name in self._exact:
            return name
        matches = self._loose.get(loosely(name), [])
        return matches[0] if len(matches) == 1 else None

    def find(self, name: object, role: str = "column") -> str:
        if (found := self.get(str(name))) is None:
            raise self._unknown(role, str(name))
        return found

    def select(self, wanted: Any, role: str = "column") -> list[str]:
        """Columns by names or globs, in that order. An exact name is never taken for a glob."""
        if isinstance(wanted, str) and self.get(wanted) is None:
            wanted = wanted.split(",")
        chosen = []
        for pattern in as_names(wanted):
            if (found := self.get(pattern)) is not None:
                chosen.append(found)
            elif matches := list(filter(re.compile(translate(pattern)).match, self.names)):
                chosen.extend(matches)
            else:
                raise self._unknown(role, pattern)
        return list(dict.fromkeys(chosen))

    def targets(self, wanted: Any, reserved: Sequence[str]) -> list[str]:
        """Like `select`, or a count of the columns not `reserved`: the last ones if negative."""
        free = [name for name in self.names if name not in reserved]
        if isinstance(wanted, Integral):
            count = int(wanted)
            if 0 < abs(count) < len(free):
                return free[:count] if count > 0 else free[count:]
            if str(count) not in self._exact:
                raise InputError(
                    f"targets={count} must leave a target and a feature among {len(free)} columns."
                    + self._one_column_hint()
                )
        chosen = self.select(wanted, "target column")
        if clash := [name for name in as_names(wanted) if name in reserved]:
            raise InputError(f"{clash[0]!r} is a target, so it cannot be ignored, the id or folds.")
        return [name for name in chosen if name not in reserved]

    def _unknown(self, role: str, name: str) -> InputError:
        return InputError(f"{unknown_name(role, name, self.names)}{self._one_column_hint()}")

    def _one_column_hint(self) -> str:
        if len(self.names) > 1:
            return ""
        return " Only one column was found: name the separator, as in separator=space."
