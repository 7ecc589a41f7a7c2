"""Loads a set of the catalogue."""

from dataclasses import replace

import numpy as np

from mtp_study.data.arff import read_arff_parts
from mtp_study.data.cache import fetch
from mtp_study.data.catalogue import CATALOGUE
from mtp_study.data.dataset import Dataset
from mtp_study.data.openml import load_openml
from mtp_study.data.reading import RawTable, Reading
from mtp_study.data.roles import Assembly, Roles
from mtp_study.data.tasks import type_targets
from mtp_study.errors import unknown_name


def load_published(name: str) -> Dataset:
    """The set with its published folds, downloaded if the cache lacks it."""
    if name not in CATALOGUE:
        raise unknown_name("data set", name, CATALOGUE)
    entry = CATALOGUE[name]
    if entry.openml_id is not None:
        return replace(load_openml(entry.openml_id, task=entry.task), name=name, published=True)
    frame, lengths = read_arff_parts(fetch(entry.files))
    n = entry.n_targets
    if entry.split is None:
        roles = Roles(n if entry.labels_first else -n, entry.task)
        return replace(Assembly(RawTable(frame), roles, Reading()).finish(name), published=True)

    # The paper's sets keep every column, even genbase's identifier, so that its figures come out.
    X, (Y, task, _) = frame.iloc[:, :-n], type_targets(frame.iloc[:, -n:], entry.task)
    part = np.repeat(np.arange(len(lengths)), lengths)
    if entry.split == "folds":
        return Dataset(name, X, Y, task, part, published=True)
    folds, validation_rows = np.where(part == 2, 0, -1), np.flatnonzero(part == 1)
    return Dataset(name, X, Y, task, folds, validation_rows, published=True)
