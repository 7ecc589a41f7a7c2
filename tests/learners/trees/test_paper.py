"""The paper's learners give the paper's numbers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import rankdata

from mtp_study.data.encoding import encode
from mtp_study.data.loading import load_dataset
from mtp_study.learners.base import seeded
from tests.learners.tables import shipped

SETS = ["flags", "emotions", "oes10", "oes97", "water-quality", "birds", "genbase", "yeast"]


def score(targets, outputs):
    """MAE, or AUROC with 0.5 for a label of one class."""
    truth = targets.values
    if not targets.n_classes.any():
        return np.abs(truth - outputs).mean()
    positives = truth.sum(axis=0)
    pairs = positives * (len(truth) - positives)
    wins = (rankdata(outputs, axis=0) * truth).sum(axis=0) - positives * (positives + 1) / 2
    return np.where(pairs > 0, wins / np.maximum(pairs, 1), 0.5).mean()


def global_and_local(learner, name, folds=range(10)):
    dataset = load_dataset(name)
    table, scores = encode(dataset)[0], []
    everything = tuple(range(len(table.targets)))
    for fold in folds:
        test = table.take(np.flatnonzero(dataset.folds == fold))
        fitter = seeded(learner, fold).prepare(table.take(np.flatnonzero(dataset.folds != fold)))
        batch = fitter.predict_groups([everything, *zip(everything)], test.features)
        scores.append([score(test.targets, half) for half in np.hsplit(batch.outputs, 2)])
    return np.array(scores)


@pytest.fixture
def reference(benchmark_data):
    def rows(file, **wanted):
        frame = pd.read_csv(benchmark_data.parent / "reference" / file)
        chosen = (frame[list(wanted)] == list(wanted.values())).all(axis=1)
        return frame.loc[chosen, ["global", "local"]].to_numpy()

    return rows


@pytest.mark.parametrize("name", SETS)
def test_paper_tree_gives_each_fold_of_clus(reference, name):
    expected = reference("clus_folds.csv", dataset=name)
    assert_allclose(global_and_local(shipped("paper_tree"), name), expected, rtol=1e-4)


@pytest.mark.parametrize("name", ["osales", "rf1"])
def test_paper_tree_gives_clus_with_missing_values(reference, name):
    """In local trees, Clus's rounding decides whether fractions of rows add up to two."""
    found = global_and_local(shipped("paper_tree"), name)
    expected = reference("clus_folds.csv", dataset=name)
    assert_allclose(found[:, 0], expected[:, 0], rtol=1e-4)
    assert_allclose(found[:, 1], expected[:, 1], rtol=2.5e-3)
    assert_allclose(found.mean(axis=0), expected.mean(axis=0), rtol=1e-3)


@pytest.mark.parametrize("name", ["emotions", "oes10", "water-quality", "yeast"])
def test_paper_forest_is_near_the_paper(reference, name):
    expected = reference("paper_tables.csv", learner="forest", dataset=name)[0]
    found = global_and_local(shipped("paper_forest"), name).mean(axis=0)
    assert_allclose(found, expected, rtol=0.05)


@pytest.mark.usefixtures("benchmark_data")
def test_default_tree_does_not_wreck_rf1():
    assert global_and_local(shipped("tree"), "rf1", [0])[0, 0] < 0.6


@pytest.mark.parametrize(("name", "sign"), [("emotions", 1), ("flags", 1), ("water-quality", -1)])
def test_default_tree_beats_the_papers(reference, name, sign):
    paper = reference("clus_folds.csv", dataset=name).mean(axis=0)
    assert (sign * (global_and_local(shipped("tree"), name).mean(axis=0) - paper) > 0).all()
