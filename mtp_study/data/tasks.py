"""Gives each target its kind, and the set its task."""

from typing import Any, get_args

import numpy as np
import pandas as pd

from mtp_study.data import limits
from mtp_study.data.columns import is_categorical, whole_if_possible
from mtp_study.data.dataset import Task
from mtp_study.data.labels import ClassFrame, as_label, numbers_as_label, truths
from mtp_study.data.numerals import is_number
from mtp_study.errors import InputError

TASKS = get_args(Task)
_MOST_VALUES_OF_A_RATING = 10
_EMPTY_SHARE_OF_TICKS = 0.2


def type_targets(
    Y: pd.DataFrame, task: Task | None = None, numeric: frozenset[str] = frozenset()
) -> tuple[pd.DataFrame, Task, list[str]]:
    """The targets with categorical dtypes for classes, their task, and notes on doubtful choices.

    Words are classes, and so are numbers that are all 0 or 1, unless `numeric` names them.
    """
    columns = {}
    for name, column in Y.items():
        as_number = task == "regression" or name in numeric
        columns[name] = _typed(column, as_number, as_classes=task in ("multilabel", "multiclass"))
    if any(not is_categorical(column) for column in columns.values()):
        # Among measurements, a constant 0 or 1 is one more measurement.
        for name, column in columns.items():
            if is_categorical(column) and Y[name].dtype.kind in "iuf" and Y[name].nunique() == 1:
                columns[name] = np.asarray(column, dtype=np.float64)
    n_classes = {name: len(c.categories) for name, c in columns.items() if is_categorical(c)}
    for name, count in n_classes.items():
        if count > (2 if task == "multilabel" else limits.MAX_CLASSES):
            most = (
                "a label has 2" if task == "multilabel" else f"the limit is {limits.MAX_CLASSES:,}"
            )
            raise InputError(
                f"Target {name!r} has {count:,} classes, such as "
                f"{columns[name].categories[:4].tolist()}, but {most}. Check targets and task."
            )
    found = _task(list(n_classes.values()), len(columns))
    notes = _rating_note(columns, set(n_classes) | numeric) if task is None else []
    if found in ("mixed", "multiclass"):
        shown = [f"{name} ({count})" for name, count in n_classes.items()]
        notes.append(
            f"Targets with classes: {', '.join(shown[:8])}{' and others' * (len(shown) > 8)}."
        )
    if gappy := [name for name, column in columns.items() if pd.isna(column).any()]:
        notes.append(
            f"Empty target cells count as unknown, never as 0 or no: {', '.join(gappy[:5])}"
            f"{' and others' if gappy[5:] else ''}."
        )
    frame = (ClassFrame if n_classes else pd.DataFrame)(columns)
    return frame, "multiclass" if task == "multiclass" else found, notes


def _rating_note(columns: dict[str, Any], settled: set[str]) -> list[str]:
    ratings = [name for name in columns if name not in settled and _is_rating(columns[name])]
    if not ratings:
        return []
    return [
        f"Targets with a few whole values are read as numbers: {', '.join(ratings[:5])}. "
        "If they are classes, set task=multiclass, or name them in kinds."
    ]


def _task(n_classes: list[int], n_targets: int) -> Task:
    if not n_classes:
        return "regression"
    if len(n_classes) < n_targets:
        return "mixed"
    return "multilabel" if max(n_classes) <= 2 else "multiclass"


def _typed(column: pd.Series, as_number: bool, as_classes: bool) -> Any:
    if column.dtype.kind in "mM":
        raise InputError(
            f"Target {column.name!r} holds dates or durations. Turn them into numbers."
        )
    if column.dtype.kind not in "iuf" and not as_number:
        values = column.array
        values = values if is_categorical(column) else pd.Categorical(column.astype(object))
    else:
        values = column.to_numpy(np.float64, na_value=np.nan)
    if pd.isna(values).all():
        raise InputError(f"Target {column.name!r} is empty in every row.")
    if not as_number:
        _refuse_ticks(column)
    if isinstance(values, pd.Categorical):
        return _ordered_classes(values)
    if not as_number and (label := numbers_as_label(values)) is not None:
        return label
    if not as_classes or as_number:
        return values
    codes, classes = pd.factorize(values, sort=True)
    if (classes := whole_if_possible(classes)).dtype.kind == "f" and len(classes) * 2 > len(codes):
        raise InputError(f"Target {column.name!r} holds measurements, not classes. Check task.")
    return pd.Categorical.from_codes(codes, classes)


def _refuse_ticks(column: pd.Series) -> None:
    """One mark among many empty cells: those may mean no, or unknown."""
    if column.isna().mean() > _EMPTY_SHARE_OF_TICKS and len(marks := column.dropna().unique()) == 1:
        mark = str(marks[0]).removesuffix(".0")
        if truths([mark]) == [True] or not (truths([mark]) or is_number(mark)):
            raise InputError(
                f"Target {column.name!r} holds only {mark!r} and empty cells, which count as "
                "unknown. If they mean no, write 0 and 1, or no and yes. Else drop the target."
            )


def _ordered_classes(values: pd.Categorical) -> pd.Categorical:
    if (label := as_label(values)) is not None:
        return label
    spellings = [str(spelling) for spelling in values.categories]
    if all(s.removeprefix("-").isdecimal() and str(int(s)) == s for s in spellings):
        return values.rename_categories([int(spelling) for spelling in spellings])
    return values


def _is_rating(values: Any) -> bool:
    known = values[~np.isnan(values)]
    if (known[:100] % 1).any():
        return False
    n_values = len(pd.unique(known))
    return 1 < n_values <= min(_MOST_VALUES_OF_A_RATING, len(known) / 3) and not (known % 1).any()
