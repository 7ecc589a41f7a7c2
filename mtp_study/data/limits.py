"""The largest input that is accepted."""

from mtp_study.errors import InputError

MAX_ROWS = 10_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 500_000_000
MAX_TEXT_BYTES = 2_000_000_000
MAX_CATEGORIES = 10_000
MAX_CLASSES = 1_000


def check_shape(subject: str, n_rows: int, n_columns: int, n_cells: int | None = None) -> None:
    """Refuse a table that is too large. A sparse one gives the `n_cells` that it stores."""
    cells = n_rows * n_columns if n_cells is None else n_cells
    for count, limit, things in [
        (n_rows, MAX_ROWS, "rows"),
        (n_columns, MAX_COLUMNS, "columns"),
        (cells, MAX_CELLS, "cells"),
    ]:
        if count > limit:
            raise InputError(
                f"{subject} has {count:,} {things}, and the limit is {limit:,}. Use a part of it."
            )
