"""Users' own files: to learn from, and to predict for."""

from collections.abc import Mapping
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mtp_study.data.arff_header import read_label_list
from mtp_study.data.columns import is_categorical, kind_of
from mtp_study.data.dataset import Dataset, Task
from mtp_study.data.formats import read_raw
from mtp_study.data.labels import as_label
from mtp_study.data.reading import Reading, Wanted
from mtp_study.data.roles import Assembly, Roles
from mtp_study.data.text import format_suffix, naming
from mtp_study.data.typist import type_like_training
from mtp_study.errors import InputError, unknown_name

PathName = str | PathLike[str]

READING_OPTIONS = tuple(field.name for field in fields(Reading))


def load_file(
    path: PathName,
    targets: Any = None,
    *,
    task: Task | None = None,
    ignore: Any = None,
    id_column: str | None = None,
    fold_column: str | None = None,
    kinds: Mapping[str, str] | None = None,
    test_path: PathName | None = None,
    labels_xml: PathName | None = None,
    name: str | None = None,
    **options: Any,
) -> Dataset:
    """A CSV, TSV, Parquet, Excel or ARFF file as a data set. `docs/data.md` has the options.

    `targets` are names, globs, or a count: the first n columns, or the last n if negative. They
    override Mulan's label list, which in turn overrides MEKA's `-C n`.
    """
    path, reading = _located(path), _reading(options)
    roles = Roles(targets, task, ignore, id_column, fold_column, kinds)
    if test_path is not None and fold_column is not None:
        raise InputError("Give test_path or fold_column, not both: each says which rows to test.")
    with naming(path):
        raw = read_raw(path, reading, roles.wanted)
        if targets is None and (label_list := labels_xml or _label_list_beside(path)):
            raw.declared_targets = read_label_list(_located(label_list))
        assembly = Assembly(raw, roles, reading)
    folds = None
    if test_path is not None:
        test = _read_test_rows(assembly, _located(test_path), reading)
        folds = np.repeat([-1, 0], [len(raw.frame), len(test)])
        columns = assembly.frame.items()
        assembly.frame = pd.DataFrame({title: _stacked(c, test[title]) for title, c in columns})
    with naming(path):
        return assembly.finish(_stem(path) if name is None else str(name), folds)


def load_rows(path: PathName, like: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """A file's rows to predict for, with the columns of the training features `like`."""
    return read_new_rows(path, {name: kind_of(t) for name, t in like.dtypes.items()}, **options)


def read_new_rows(
    path: PathName, kinds: Mapping[str, str], id_column: str | None = None, **options: Any
) -> pd.DataFrame:
    """Rows to predict for: the id column if the file has it, then the columns of `kinds`.

    Each is read as the "number", "date" or "category" that it was in training, whatever these few
    rows suggest.
    """
    optional = {} if id_column is None else {id_column: None}
    return _read_like_training(_located(path), _reading(options), kinds, optional, id_column)


def _read_like_training(
    path: Path,
    reading: Reading,
    kinds: Mapping[str, str],
    optional: Mapping[str, str | None],
    id_column: str | None,
) -> pd.DataFrame:
    as_text = [name for name, kind in {**optional, **kinds}.items() if kind != "number"]
    with naming(path):
        raw = read_raw(path, reading, Wanted(list(kinds), as_text))
        return type_like_training(raw, reading, kinds, optional, id_column)


def _read_test_rows(assembly: Assembly, path: Path, reading: Reading) -> pd.DataFrame:
    kinds = {name: kind_of(dtype) for name, dtype in assembly.frame.dtypes.items()}
    optional = {name: kinds.pop(name) for name in assembly.aside}
    test = _read_like_training(path, reading, kinds, optional, assembly.id_column)
    return test.reindex(columns=assembly.frame.columns)


def _stacked(above: pd.Series, below: pd.Series) -> pd.Series:
    """One column of both files, in the first one's dtype and order of categories."""
    if is_categorical(above):
        spelled = {str(category): category for category in above.cat.categories}
        below = below.astype(object).map(lambda cell: spelled.get(str(cell), cell))
        categories = list(dict.fromkeys([*spelled.values(), *below.dropna()]))
        both = pd.Categorical([*above, *below], categories)
        respelled = as_label(both) if len(categories) > max(len(spelled), 2) else None
        return pd.Series(both if respelled is None else respelled)
    if above.dtype.kind == "b" and below.dropna().isin([0, 1]).all():
        below = below.astype("boolean" if below.hasnans else bool)
    elif above.dtype.kind == "b":
        above = above.astype(np.float64)
    elif above.dtype.kind == below.dtype.kind == "M":
        above, below = (pd.to_datetime(c, utc=True).dt.tz_localize(None) for c in (above, below))
    return pd.concat([above, below], ignore_index=True)


def _reading(options: Mapping[str, Any]) -> Reading:
    for option in options:
        if option not in READING_OPTIONS:
            raise unknown_name("option", option, [*READING_OPTIONS, *load_file.__annotations__])
    return Reading(**options)


def _located(path: PathName) -> Path:
    return Path(str(path)).expanduser()


def _stem(path: Path) -> str:
    """`a` for `a.csv.gz`."""
    packed = path.suffix.lower() != format_suffix(path)
    return Path(path.stem).stem if packed else path.stem


def _label_list_beside(path: Path) -> Path | None:
    """Mulan keeps `birds.xml` beside `birds.arff` and `birds-train.arff`."""
    if format_suffix(path) != ".arff":
        return None
    stems = [_stem(path), _stem(path).removesuffix("-train").removesuffix("-test")]
    return next(filter(Path.is_file, (path.with_name(f"{stem}.xml") for stem in stems)), None)
