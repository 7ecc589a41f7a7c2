"""Loads a set of the catalogue."""

import numpy as np
import pandas as pd

from mtp_study.data.arff import read_arff_parts
from mtp_study.data.cache import fetch
from mtp_study.data.catalogue import CATALOGUE
from mtp_study.data.dataset import Dataset
from mtp_study.data.labels import binary_labels
from mtp_study.errors import unknown_name


def load_published(name: str) -> Dataset:
    """The set with its published folds, downloaded if the cache lacks it."""
    if name not in CATALOGUE:
        raise unknown_name("data set", name, CATALOGUE)
    entry = CATALOGUE[name]
    frame, _, lengths = read_arff_parts(fetch(entry.files))
    n = entry.n_targets
    targets = frame.columns[:n] if entry.labels_first else frame.columns[-n:]
    X, Y = frame.drop(columns=targets), frame[targets]
    if entry.task == "multilabel":
        Y = pd.DataFrame({t: binary_labels(np.asarray(Y[t], dtype=float)) for t in targets})
    part = np.repeat(np.arange(len(lengths)), lengths)
    if entry.split == "fixed":
        folds, validation = np.where(part == 2, 0, -1), np.flatnonzero(part == 1)
        return Dataset(name, X, Y, entry.task, folds, validation, published=True)
    return Dataset(name, X, Y, entry.task, part if entry.split else None, published=True)
