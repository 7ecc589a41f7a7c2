"""A report's tables, and their text in Markdown and LaTeX. Users' names stay text in both."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import floor, isfinite, log10
from typing import NamedTuple, Self

import pandas as pd

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    # After the \\ that ends a row, a bare [ or * would be read as its argument.
    | {character: "{" + character + "}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "…": r"\ldots{}",
    }
)


class Cell(NamedTuple):
    text: str
    bold: bool = False


@dataclass(frozen=True)
class Table:
    """`rows` are for reading, the first one a header; `data` has the unrounded numbers, for CSV.

    The first `label_columns` columns hold names, and are set flush left.
    """

    name: str
    title: str
    caption: str
    rows: list[list[Cell]]
    data: pd.DataFrame
    label_columns: int = 1

    @classmethod
    def of(
        cls, name: str, title: str, caption: str, shown: pd.DataFrame, data: pd.DataFrame
    ) -> Self:
        """From a frame of texts or cells, whose index holds the names. NaN is an empty cell."""
        flat = shown.reset_index(allow_duplicates=True)
        rows = [list(map(_cell, row)) for row in [flat.columns, *flat.to_numpy(object)]]
        return cls(name, title, caption, rows, data, shown.index.nlevels)

    def markdown(self) -> str:
        header, *body = self._written(escape_markdown, "**{}**")
        rule = ["---" if side == "l" else "---:" for side in self._alignment()]
        return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])

    def latex(self) -> str:
        """A tabular for the booktabs package."""
        header, *body = (
            " & ".join(row) + r" \\" for row in self._written(escape_latex, r"\textbf{{{}}}")
        )
        start = rf"\begin{{tabular}}{{{self._alignment()}}}"
        lines = [start, r"\toprule", header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
        return "\n".join(lines) + "\n"

    def _alignment(self) -> str:
        return ("l" * self.label_columns).ljust(len(self.rows[0]), "r")

    def _written(self, escape: Callable[[str], str], bold: str) -> list[list[str]]:
        return [
            [(bold if cell.bold else "{}").format(escape(cell.text)) for cell in row]
            for row in self.rows
        ]


def escape_markdown(text: str) -> str:
    # An underscore inside a word is no markup, and most settings have one.
    marked = re.sub(r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return marked.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def escape_latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def number_format(values: Iterable[float]) -> Callable[[float], str]:
    """One format for numbers that are read together: four digits of the largest, five past 10."""
    largest = max((abs(value) for value in values if isfinite(value)), default=0) or 1
    digits = floor(log10(largest))
    pattern = f".{max(0, min(4, 4 - digits), 3 - digits)}f" if -5 < digits < 9 else ".3e"
    return lambda value: format(value, pattern) if isfinite(value) else ""


def p_value(p: float) -> str:
    return "" if not isfinite(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _cell(value: object) -> Cell:
    return value if isinstance(value, Cell) else Cell("" if pd.isna(value) else str(value))
