import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import f1_score, mean_absolute_error

from mtp_study import (
    ClusteringForestRegressor,
    ClusteringTreeRegressor,
    Partition,
    PartitionedClassifier,
    load_dataset,
)
from mtp_study.data.encoding import encode
from mtp_study.data.table import Split
from mtp_study.learners.trees import ClusteringForest, ClusteringTree
from mtp_study.scoring.engine import Engine
from mtp_study.scoring.metrics import METRICS
from mtp_study.scoring.rounds import Round
from mtp_study.scoring.scorer import Scorer
from mtp_study.search.subsets import group_of

SPLIT = Split(np.arange(60), np.arange(60, 90))
GROUPS = [group_of(mask) for mask in range(1, 16)]


def planted(**options):
    return load_dataset("planted", n_rows=90, n_features=6, groups=2, group_size=2, **options)


def scorer_on(engine, data=None, learner=None, metric="mae", split=SPLIT):
    table = encode(data or planted())[0]
    return Scorer(table, learner or ClusteringTree(), [Round((split,))], METRICS[metric], engine)


def cached_run(cache, cache_mb=10, **changes):
    with Engine(cache=cache, cache_mb=cache_mb) as engine:
        return scorer_on(engine, **changes).target_losses(GROUPS).values, engine.fits


@pytest.mark.parametrize(
    "learner",
    [ClusteringTreeRegressor(), ClusteringForestRegressor(n_estimators=5, random_state=0)],
)
def test_alone_in_a_batch_and_by_the_estimator(learner):
    data = planted()
    with Engine(2) as engine:
        batch = scorer_on(engine, data, learner).target_losses(GROUPS).values[:, 0]
    with Engine(1) as engine:
        scorer = scorer_on(engine, data, learner)
        alone = [scorer.target_losses([group]).values[:, 0] for group in GROUPS]
    assert_array_equal(batch, np.concatenate(alone))
    for group, losses in zip(GROUPS, alone, strict=True):
        Y = data.Y.iloc[:, list(group)]
        predicted = learner.fit(data.X[:60], Y[:60]).predict(data.X[60:])
        assert_allclose(
            losses, mean_absolute_error(Y[60:], predicted, multioutput="raw_values"), 1e-12
        )


def test_a_group_is_fitted_once_whichever_partitions_hold_it():
    with Engine() as engine:
        scorer = scorer_on(engine)
        scorer.partition_losses([Partition([(0, 1), (2, 3)]), Partition([(0, 1), (2,), (3,)])])
        scorer.partition_losses([Partition([(0,), (1,), (2, 3)])])
    assert engine.fits == 6


def test_predictions_at_hand_are_scored_without_another_fit():
    data, groups = planted(task="multiclass"), [(0, 2), (1,), (3,)]
    with Engine() as engine:
        expected = scorer_on(engine, data, metric="auroc").target_losses(groups)
    with Engine() as engine:
        scorer = scorer_on(engine, data, metric="auroc")
        scorer.predict(groups)
        losses = scorer.target_losses(groups)
    assert engine.fits == 3
    assert_array_equal(losses.values, expected.values)
    assert_array_equal(losses.sizes, expected.sizes)


def test_a_metric_that_does_not_add_is_taken_on_the_joined_predictions():
    data, partition = planted(task="multilabel"), Partition([(0, 2), (1, 3)])
    with Engine() as engine:
        loss = scorer_on(engine, data, metric="f1_micro").partition_losses([partition]).values
    model = PartitionedClassifier(ClusteringTree(), partition).fit(data.X[:60], data.Y[:60])
    expected = f1_score(data.Y[60:].astype(int), model.predict(data.X[60:]), average="micro")
    assert loss.item() == pytest.approx(-expected)


def test_the_cache_serves_a_repeat_and_nothing_else(tmp_path):
    first, fits = cached_run(tmp_path)
    again, refits = cached_run(tmp_path)
    assert (fits, refits) == (15, 0)
    assert_array_equal(first, again)
    changes = [
        {"data": planted(seed=1)},
        {"learner": ClusteringTree(min_samples_leaf=5)},
        {"learner": ClusteringForest(n_estimators=3, random_state=0)},
        {"learner": ClusteringForest(n_estimators=3, random_state=1)},
        {"metric": "mse"},
        {"split": Split(np.arange(59), np.arange(60, 90))},
    ]
    assert [cached_run(tmp_path, **change)[1] for change in changes] == [15] * len(changes)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[: len(content) // 2],
        lambda content: b"",
        lambda content: content[:-400] + bytes([content[-400] ^ 1]) + content[-399:],
    ],
)
def test_a_damaged_entry_is_recomputed(tmp_path, damage):
    first, _ = cached_run(tmp_path)
    for path in tmp_path.rglob("*.npz"):
        path.write_bytes(damage(path.read_bytes()))
    again, refits = cached_run(tmp_path)
    assert refits == 15
    assert_array_equal(first, again)
    assert cached_run(tmp_path)[1] == 0


def test_the_cache_keeps_the_newest_within_its_size(tmp_path):
    for seed in range(6):
        cached_run(tmp_path, cache_mb=5 / 1024, data=planted(seed=seed))
    assert 0 < sum(path.stat().st_size for path in tmp_path.rglob("*.npz")) <= 5 * 1024
    assert cached_run(tmp_path, data=planted(seed=5))[1] == 0
    assert cached_run(tmp_path, data=planted(seed=0))[1] == 15


def test_a_cache_that_cannot_be_written_only_costs_fits(tmp_path):
    (tmp_path / "file").touch()
    assert cached_run(tmp_path / "file" / "cache")[1] == 15
