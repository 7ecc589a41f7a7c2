"""Sets from OpenML, through scikit-learn."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from mtp_study.data import limits
from mtp_study.data.arff import sparse_frame
from mtp_study.data.cache import cache_folder
from mtp_study.data.dataset import Dataset, Task
from mtp_study.data.reading import RawTable, Reading
from mtp_study.data.roles import Assembly, Roles
from mtp_study.data.text import naming
from mtp_study.errors import InputError, require_count


def load_openml(
    id: int,
    targets: Any = None,
    *,
    task: Task | None = None,
    ignore: Any = None,
    id_column: str | None = None,
    fold_column: str | None = None,
    kinds: Mapping[str, str] | None = None,
) -> Dataset:
    """The set with this number. Its targets are those that OpenML lists, unless given."""
    require_count("id", id, 1)
    roles = Roles(targets, task, ignore, id_column, fold_column, kinds)
    with naming(f"OpenML set {id}"):
        bunch = _fetch(id)
        limits.check_shape("It", bunch.data.shape[0], bunch.data.shape[1], bunch.data.size)
        frame = bunch.data if isinstance(bunch.data, pd.DataFrame) else _sparse_frame(bunch)
        listed = bunch.details.get("default_target_attribute")
        raw = RawTable(frame, declared_targets=listed.split(",") if listed else None)
        return Assembly(raw, roles, Reading()).finish(bunch.details["name"])


def _fetch(number: int) -> Any:
    from sklearn.datasets import fetch_openml  # Slow to import, and other sets do without it.

    folder = cache_folder()
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "A network error")
            # Its other parser fails on TRUE and FALSE, and loses the order of categories.
            return fetch_openml(
                data_id=number,
                target_column=None,
                data_home=folder,
                n_retries=1,
                parser="liac-arff",
            )
    except Exception as error:  # The parser's errors share no public base class.
        raise InputError(
            f"It could not be fetched into {folder} ({error}). Check the number, the "
            "connection, and that MTP_STUDY_DATA can be written; or download its ARFF file from "
            f"https://www.openml.org/d/{number} and read that with dataset=file."
        ) from error


def _sparse_frame(bunch: Any) -> pd.DataFrame:
    """In a sparse set scikit-learn gives each nominal value as its position."""
    matrix = bunch.data.tocsc()
    nominal = {}
    for position, name in enumerate(bunch.feature_names):
        if (categories := bunch.categories.get(name)) not in (None, ["0", "1"]):
            codes = np.nan_to_num(matrix[:, [position]].toarray().ravel(), nan=-1)
            nominal[position] = pd.Categorical.from_codes(codes.astype(np.int64), categories)
    return sparse_frame(matrix, nominal).set_axis(bunch.feature_names, axis=1)
