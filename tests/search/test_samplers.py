import pickle

import optuna
import pytest

from mtp_study import GeneticSampler, Partition, PartitionSampler
from mtp_study.partition import all_partitions
from mtp_study.search.state import Fitness

optuna.logging.set_verbosity(optuna.logging.ERROR)

SAMPLERS = pytest.mark.parametrize(
    "make",
    [
        lambda n: PartitionSampler(n, order="sequential", n_partitions=40),
        lambda n: PartitionSampler(n, n_partitions=40, seed=1),
        lambda n: GeneticSampler(
            n, population=10, generations=4, anneal_every=2, anneal_steps=5, seed=1
        ),
    ],
    ids=["sequential", "random", "genetic"],
)
WIDTHS = pytest.mark.parametrize("n_targets", [6, 40], ids=["real genes", "packed"])


def disagreements(partition):
    """Pairs of targets on which it differs from evens and odds."""
    genes = partition.genes
    return sum(
        (a == b) != (i % 2 == j % 2) for i, a in enumerate(genes) for j, b in enumerate(genes)
    )


def optimize(sampler, n_trials=None, storage=None, n_jobs=1, direction="minimize"):
    study = optuna.create_study(
        sampler=sampler, storage=storage, study_name="s", load_if_exists=True, direction=direction
    )
    sign = 1 if direction == "minimize" else -1
    study.optimize(
        lambda trial: sign * disagreements(sampler.suggest(trial)), n_trials, n_jobs=n_jobs
    )
    return [sampler.partition(trial) for trial in study.trials]


@SAMPLERS
@WIDTHS
def test_a_users_study_tries_what_the_searcher_tries_and_each_once(make, n_targets):
    batched = []

    def evaluate(batch):
        batched.extend(batch)
        return [Fitness(disagreements(p), 0, len(p)) for p in batch]

    make(n_targets).drive(evaluate)
    assert optimize(make(n_targets)) == list(dict.fromkeys(batched))
    assert optimize(make(n_targets), direction="maximize") == list(dict.fromkeys(batched))


@SAMPLERS
@WIDTHS
def test_a_stored_study_goes_on_where_it_stopped(make, n_targets):
    storage, sampler = optuna.storages.InMemoryStorage(), make(n_targets)
    optimize(sampler, 13, storage)
    assert optimize(pickle.loads(pickle.dumps(sampler)), None, storage) == optimize(make(n_targets))


@SAMPLERS
def test_threads_never_share_a_partition(make):
    tried = optimize(make(8), 25, n_jobs=3)
    assert len(set(tried)) == len(tried) == 25


@SAMPLERS
def test_other_parameters_and_failed_trials(make):
    sampler = make(6)
    study = optuna.create_study(sampler=sampler)
    study.optimize(
        lambda trial: trial.suggest_float("x", 0, 1) / (len(sampler.suggest(trial)) % 2),
        15,
        catch=ZeroDivisionError,
    )
    assert len({trial.params["x"] for trial in study.trials}) == 15
    assert len({sampler.partition(trial) for trial in study.trials}) == 15


@pytest.mark.parametrize("order", ["random", "sequential"])
def test_all_partitions_come_once_and_the_study_stops(order):
    assert sorted(optimize(PartitionSampler(5, order=order, seed=0))) == sorted(all_partitions(5))


def test_the_genetic_algorithm_finds_one_partition_in_four_million_in_any_units():
    def tried(scale):
        seen = []

        def evaluate(batch):
            seen.extend(batch)
            return [Fitness(scale * disagreements(p), 0, len(p)) for p in batch]

        GeneticSampler(12, seed=0).drive(evaluate)
        return seen

    assert Partition.from_genes([0, 1] * 6) in tried(1)
    assert tried(1) == tried(2**20)
