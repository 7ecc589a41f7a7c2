"""The searches of Basgalupp et al. 2021, on its folds."""

import numpy as np
import pytest

from tests.studies import experiment, mean_test, run_folds

pytestmark = pytest.mark.usefixtures("benchmark_data")


def paper_study(dataset, searcher):
    study = experiment(dataset, "paper_tree", searcher, "paper")
    return study, run_folds(study)


@pytest.mark.parametrize(
    ("dataset", "searcher", "auroc", "n_groups"),
    [
        ("emotions", "exhaustive", 0.7469, 2.5),
        ("emotions", "oracle", 0.8035, 2.1),
        ("flags", "exhaustive", 0.6843, 3.5),
    ],
)
def test_published_figures(dataset, searcher, auroc, n_groups):
    study, records = paper_study(dataset, searcher)
    assert mean_test(study, records) == pytest.approx(auroc, abs=5e-5)
    assert np.mean([len(record.partition) for record in records]) == n_groups


@pytest.mark.parametrize("dataset", ["emotions", "flags"])
def test_the_genetic_algorithm_reaches_the_optimum_on_every_fold(dataset):
    exact, evolved = (
        [record.outcomes["chosen"].validation for record in paper_study(dataset, searcher)[1]]
        for searcher in ("exhaustive", "ga")
    )
    assert evolved == exact
