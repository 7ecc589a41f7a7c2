"""What a reader is told, and what it hands on."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from mtp_study.errors import InputError, require_choice, require_count

MISSING_MARKS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "<na>", "nat", "null", "\\n"})
# Among words these can be meant: "none" is a fine category.
MISSING_NUMBERS = MISSING_MARKS | {
    "none",
    "nil",
    "missing",
    "n.a.",
    "-",
    "--",
    ".",
    "\u2013",
    "\u2014",
}


@dataclass(frozen=True)
class Reading:
    """Settles what a file leaves open. Each is found from the file when it is None."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    missing: Any = None

    def __post_init__(self) -> None:
        if self.decimal is not None:
            require_choice("decimal", self.decimal, _DECIMALS)
        if self.header_row is not None:
            require_count("header_row", self.header_row, 0)
        if self.delimiter is not None and (
            len(self.delimiter.encode()) != 1 or self.delimiter in '"\n\r'
        ):
            raise InputError(
                f"separator is one character or one of {', '.join(_SEPARATORS)}, "
                f"not {self.separator!r}."
            )

    @property
    def delimiter(self) -> str | None:
        named = self.separator
        return None if named is None else _SEPARATORS.get(named, str(named))

    @property
    def decimal_mark(self) -> str | None:
        return _DECIMALS.get(self.decimal or "")

    @property
    def missing_marks(self) -> list[str]:
        return as_names(self.missing)


# The marks have names, since a shell or Hydra would take most of them for its own syntax.
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}
_DECIMALS = {"point": ".", "comma": ",", ".": ".", ",": ","}


@dataclass(frozen=True)
class Wanted:
    """Column names that help to find the header, and the columns to leave as they are written."""

    names: Collection[str] = ()
    as_text: Collection[str] = ()


@dataclass
class RawTable:
    """A file's columns. Those that are not plainly numbers, dates or categories are still text.

    `decimals` is the file's decimal mark, or else one of the states of doubt in `numerals`.
    """

    frame: pd.DataFrame
    decimals: str = "."
    declared_targets: list[str] | int | None = None
    notes: list[str] = field(default_factory=list)
    twins: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        names = [str(name) for name in self.frame.columns]
        self.frame.columns = distinct = distinct_names(names)
        for old, new in zip(names, distinct, strict=True):
            if old and old != new:
                self.twins[new] = old
                self.notes.append(f"Two columns are named {old!r}; the later one is now {new!r}.")


def distinct_names(names: Sequence[str]) -> list[str]:
    """A blank name becomes `column_3`, and the second `a` becomes `a.1`, as in pandas."""
    names = [name or f"column_{position}" for position, name in enumerate(names, start=1)]
    if len(set(names)) == len(names):
        return names
    taken, uses, distinct = set(names), Counter[str](), []
    for name in names:
        while uses[name] and f"{name}.{uses[name]}" in taken:
            uses[name] += 1
        distinct.append(f"{name}.{uses[name]}" if uses[name] else name)
        uses[name] += 1
    return distinct


def as_names(names: Any) -> list[str]:
    """One name, several or none as a list. A name of digits may arrive as a number."""
    if names is None:
        return []
    several = isinstance(names, Iterable) and not isinstance(names, str)
    return [str(name) for name in (names if several else [names])]
