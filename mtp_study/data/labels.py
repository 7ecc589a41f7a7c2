"""The ways in which people spell a label's two classes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from mtp_study.arrays import Floats

_PAIRS = [
    ("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"), ("-1", "1"),
    ("negative", "positive"), ("neg", "pos"), ("absent", "present"), ("off", "on"),
    ("nein", "ja"), ("falsch", "wahr"), ("non", "oui"), ("faux", "vrai"), ("no", "sí"),
    ("no", "si"), ("falso", "verdadero"),
]  # fmt: skip
_WORDS = {word for pair in _PAIRS for word in pair}
# One column may mix these, as when several people filled it in.
_NEGATIVE, _POSITIVE = zip(*_PAIRS[:4], strict=True)
_NUMERIC_LABELS = {negative: pd.CategoricalDtype([negative, 1]) for negative in (0, -1)}


class ClassFrame(pd.DataFrame):
    """A frame that turns into an array of numbers where its classes are numbers.

    A plain frame of categorical columns gives objects, which scikit-learn's metrics refuse.
    """

    @property
    def _constructor(self) -> type["ClassFrame"]:
        return ClassFrame

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        cells = super().__array__(dtype, copy)
        if dtype is not None or cells.dtype != object or not cells.size:
            return cells
        return pd.DataFrame(cells).infer_objects().to_numpy()


def truths(spellings: Iterable[object]) -> list[bool] | None:
    """Whether each spelling is the positive one, if together they spell a label."""
    words = [str(spelling).casefold() for spelling in spellings]
    if not _WORDS.issuperset(words):
        return None
    for negative, positive in [(_NEGATIVE, _POSITIVE), *(((no,), (yes,)) for no, yes in _PAIRS)]:
        if words and all(word in negative or word in positive for word in words):
            return [word in positive for word in words]
    return None


def as_label(column: pd.Categorical) -> pd.Categorical | None:
    """The column with the categories (negative, positive), each in its commonest spelling."""
    if (positive := truths(column.categories.tolist())) is None:
        return None
    commonest = _commonest_spellings(column, positive)
    classes = [
        commonest[side] if side in commonest else _opposite(commonest[not side])
        for side in (False, True)
    ]
    if classes in (["0", "1"], ["-1", "1"]):
        classes = [int(spelling) for spelling in classes]
    return pd.Categorical.from_codes(np.array([*positive, -1])[column.codes], classes)


def in_one_case(column: pd.Categorical) -> pd.Categorical:
    """Pass, pass and PASS as their commonest spelling. Codes such as a, A, aa and AaBb stay."""
    spellings = column.categories
    words = spellings.str.casefold()
    alike = spellings[words.duplicated(keep=False)]
    if alike.empty or not all(
        len(each) > 2 and each in (each.lower(), each.upper(), each.title(), each.capitalize())
        for each in alike
    ):
        return column
    commonest = _commonest_spellings(column, words)
    codes, kept = pd.factorize(words.map(commonest), sort=True)
    return pd.Categorical.from_codes(np.append(codes, -1)[column.codes], kept)


def _commonest_spellings(column: pd.Categorical, meanings: Any) -> dict[Any, Any]:
    """For each meaning, the commonest of the categories that have it."""
    spellings = column.categories.tolist()
    counts = np.bincount(column.codes + 1, minlength=len(spellings) + 1)[1:]
    return {meanings[at]: spellings[at] for at in np.argsort(counts, kind="stable")}


def _opposite(spelling: Any) -> Any:
    """The class that never occurs, spelled in the manner of the one that does."""
    if isinstance(spelling, bool):
        return not spelling
    word = str(spelling).casefold()
    other = next(pair[1 - pair.index(word)] for pair in _PAIRS if word in pair)
    if not isinstance(spelling, str):
        return int(other)
    return other.upper() if spelling.isupper() else other.title() if spelling.istitle() else other


def numbers_as_label(values: Floats) -> pd.Categorical | None:
    """Numbers as a label, if they are all 0 or 1, or all -1 or 1."""
    positive, empty = values == 1, np.isnan(values)
    for negative, dtype in _NUMERIC_LABELS.items():
        if (positive | empty | (values == negative)).all():
            codes = positive.astype(np.int8) - empty
            return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)
    return None
