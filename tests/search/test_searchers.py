"""One contract for every searcher, run from its shipped config."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import optuna
import pytest
from optuna.storages.journal import JournalFileBackend

from mtp_study import GeneticSampler, InputError, Partition, load_dataset
from mtp_study.partition import all_partitions
from mtp_study.scoring.engine import Engine
from mtp_study.search.limit import Limit
from tests.studies import CONF, configured, experiment, run_folds

SMALL_GA = {"population": 16, "generations": 6, "anneal_every": 3, "anneal_steps": 8}
SEARCHING = {
    "auto": ("auto", {}),
    "exhaustive": ("exhaustive", {}),
    "random": ("random", {}),
    "tpe": ("tpe", {"n_trials": 24, "startup_trials": 8}),
    "greedy": ("greedy", {}),
    "greedy racing": ("greedy", {"racing": True}),
    "ga": ("ga", SMALL_GA),
    "ga shrinkage": ("ga", SMALL_GA | {"shrinkage": True, "seed_with": "greedy"}),
    "ga window": ("ga", SMALL_GA | {"window": 2, "seed_with": "similarity"}),
    "ga noise": ("ga", SMALL_GA | {"second_objective": "noise"}),
    "ga size": ("ga", SMALL_GA | {"second_objective": "size"}),
    "similarity": ("similarity", {}),
    "communities": ("similarity", {"clustering": "communities"}),
    "gain": ("similarity", {"measure": "gain"}),
    "residual": ("similarity", {"measure": "residual"}),
}
EACH = pytest.mark.parametrize("searcher", SEARCHING.values(), ids=SEARCHING)
ONE_FOLD = "nested", {"folds": [0], "repeats": 1}


def planted(**options):
    shape = {"n_rows": 250, "n_features": 6, "groups": 2, "group_size": 3}
    return load_dataset("planted", **shape | options)


def one_fold(searcher, data=None, limit=None, n_jobs=2, learner="paper_tree", **setup):
    study = experiment(
        data or planted(), learner, searcher, setup.pop("protocol", ONE_FOLD), **setup
    )
    return run_folds(study, limit, n_jobs=n_jobs)[0]


@pytest.mark.parametrize(
    "path", sorted((CONF / "searcher").glob("*.yaml")), ids=lambda path: path.stem
)
def test_a_config_lists_every_setting_at_its_default(path):
    searcher = configured("searcher", path.stem)
    defaults = type(searcher)().get_params()
    assert searcher.get_params() == {k: [] if v == () else v for k, v in defaults.items()}
    assert all(f"{name}:" in path.read_text() for name in defaults)


@EACH
def test_neither_test_targets_nor_cores_change_the_search(searcher):
    data = planted()
    first = one_fold(searcher, data)
    Y = data.Y.copy()
    Y.iloc[first.test_rows] = np.random.default_rng(0).normal(0, 50, (len(first.test_rows), 6))
    second = one_fold(searcher, replace(data, Y=Y), n_jobs=1)
    assert second.outcomes["chosen"].test["mae"] > 10 * first.outcomes["chosen"].test["mae"]
    assert first.partition == second.partition
    assert first.tables["partitions"].equals(second.tables["partitions"])


@pytest.mark.parametrize(
    "searcher", [*SEARCHING.values(), ("oracle", {})], ids=[*SEARCHING, "oracle"]
)
def test_constraints_hold_against_the_evidence(searcher):
    data = planted()
    (a, b, c), (d, _, _) = Partition.parse(data.true_partition, list(data.Y))
    rules = {"must_link": [[a, f"y{d}"]], "cannot_link": [[b, c]], "max_groups": 2}
    genes = one_fold((searcher[0], searcher[1] | rules), data).partition.genes
    assert (genes[a] == genes[d], genes[b] == genes[c], max(genes)) == (True, False, 1)


@EACH
def test_a_search_out_of_time_has_a_result_that_its_steps_reproduce(searcher):
    for seconds in (0, 0.05):
        timed = one_fold(searcher, limit=Limit(seconds=seconds))
        replayed = one_fold(searcher, limit=Limit(steps=timed.steps))
        assert seconds or (timed.out_of_time and timed.steps == 0)
        assert (timed.partition, timed.outcomes) == (replayed.partition, replayed.outcomes)
        assert timed.out_of_time == replayed.out_of_time


@pytest.mark.parametrize(
    "name", ["auto", "exhaustive", "ga", "greedy", "similarity", "communities"]
)
def test_planted_groups_are_recovered(name):
    data = planted(n_features=30, n_rows=300, groups=2)
    record = one_fold(SEARCHING[name], data, protocol=("nested", {"folds": [0]}))
    assert record.partition.named(list(data.Y)) == data.true_partition


@pytest.mark.parametrize("measure", ["jaccard", "conditional"])
def test_labels_that_occur_together_are_grouped(measure):
    data = planted(task="multilabel")
    record = one_fold(("similarity", {"measure": measure}), data)
    assert record.partition.named(list(data.Y)) == data.true_partition


@pytest.mark.parametrize("learner", ["tree", "paper_tree"])
@pytest.mark.parametrize("searcher", ["auto", "exhaustive", "ga"])
def test_toy(searcher, learner):
    assert one_fold(searcher, load_dataset("toy"), learner=learner).partition == ((0, 1), (2, 3))


def test_exhaustive_search_ranks_all_partitions_as_scoring_each_does():
    exact = one_fold("exhaustive").tables["partitions"].set_index("partition").validation
    each = one_fold(("random", {"n_partitions": 500})).tables["partitions"]
    assert len(exact) == len(list(all_partitions(6)))
    assert exact.to_dict() == each.set_index("partition").validation.to_dict()


def test_racing_saves_fits():
    protocol = "nested", {"folds": [0], "repeats": 3}
    full, raced = (one_fold(("random", {"racing": on}), protocol=protocol) for on in (False, True))
    assert raced.partition == full.partition
    assert raced.groups_fitted < full.groups_fitted


def test_the_pareto_front_holds_no_dominated_partition():
    record = one_fold(SEARCHING["ga size"])
    tried = record.tables["partitions"]
    for row in record.tables["pareto"].itertuples():
        assert not ((tried.validation < row.validation) & (tried.model_size <= row.size)).any()


@pytest.mark.parametrize(
    ("searcher", "data", "metric", "message"),
    [
        ("exhaustive", {"groups": 7}, None, r"21 targets would fit 2,097,151 groups.*searcher=ga"),
        ("oracle", {"task": "multilabel"}, "f1_micro", "These would work: .*auroc"),
        (("ga", {"mutation": 2}), {}, None, "mutation must be a number from 0 to 1"),
        (("local", {"max_groups": 2}), {}, None, "breaks must_link"),
        ("fixed", {}, None, "Give the groups"),
    ],
)
def test_refused_before_any_fit(searcher, data, metric, message):
    with pytest.raises(InputError, match=message):
        experiment(planted(**data), searcher=searcher, metric=metric)


@pytest.mark.parametrize("name", ["auto", "ga", "greedy", "similarity"])
def test_heuristics_take_a_metric_that_does_not_add(name):
    outcomes = one_fold(SEARCHING[name], planted(task="multilabel"), metric="f1_samples").outcomes
    assert outcomes["chosen"].validation >= max(outcomes[m].validation for m in ("global", "local"))


def test_targets_that_do_not_interact_are_not_searched():
    record = one_fold("ga", learner="ridge")
    assert (record.steps, record.outcomes["global"]) == (0, record.outcomes["local"])
    assert "every partition is the same model" in record.notes[0]


def test_a_forest_is_validated_out_of_bag_with_one_fit_a_group():
    record = one_fold("global", learner=("forest", {"n_estimators": 20}))
    assert record.groups_fitted == 2 * 7
    outcome = record.outcomes["global"]
    assert outcome.validation == pytest.approx(outcome.test["mae"], rel=0.25)


def test_pooling_scores_a_label_that_no_single_inner_fold_can():
    data = planted(task="multilabel", n_rows=20)
    for pooled in (False, True):
        protocol = "nested", {"folds": [0], "inner_folds": 20, "repeats": 1, "pooled": pooled}
        validation = one_fold("global", data, protocol=protocol).outcomes["global"].validation
        assert np.isfinite(validation) == pooled


@pytest.mark.parametrize("groups", [2, 12], ids=["real genes", "packed"])
def test_each_partition_tried_is_a_trial_in_a_stored_study(groups, tmp_path):
    study = experiment(
        planted(groups=groups, n_rows=60), searcher=SEARCHING["ga"], protocol="paper"
    )
    with Engine() as engine:
        record = study.run_fold(study.folds[0], engine, journal=tmp_path / "log", limit=Limit())
    storage = optuna.storages.JournalStorage(JournalFileBackend(str(tmp_path / "log")))
    stored = optuna.load_study(study_name="fold 0", storage=storage)
    read = GeneticSampler(3 * groups).partition
    assert len({read(trial) for trial in stored.trials}) == len(record.tables["partitions"])
    assert read(stored.best_trial) == record.partition
    assert stored.best_value == record.outcomes["chosen"].validation


def test_a_seed_gives_the_same_result_in_another_process():
    code = "from tests.search.test_searchers import *; print(seeded_result())"
    other = subprocess.check_output([sys.executable, "-c", code], cwd=CONF.parent, text=True)
    assert other.strip() == seeded_result()


def seeded_result():
    record = one_fold(SEARCHING["ga"], learner=("forest", {"n_estimators": 8}), seed=3)
    return str((record.partition, record.outcomes, record.tables["partitions"].validation.sum()))
