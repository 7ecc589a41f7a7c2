from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from mtp_study import InputError, Partition
from mtp_study.partition import all_partitions, count_partitions, random_partition

GENES = st.lists(st.integers(0, 5), min_size=1, max_size=12)


@given(GENES, st.permutations(range(6)))
def test_relabelled_genes_are_one_partition(genes, labels):
    partition = Partition.from_genes(genes)
    assert partition == Partition.from_genes(labels[gene] for gene in genes)
    assert partition == Partition.from_genes(partition.genes)
    assert partition == Partition.from_groups(group[::-1] for group in partition[::-1])


@pytest.mark.parametrize(("n_targets", "bell"), [(1, 1), (2, 2), (3, 5), (6, 203), (7, 877)])
def test_enumeration_gives_each_partition_once(n_targets, bell):
    listed = list(all_partitions(n_targets))
    assert len(listed) == len(set(listed)) == count_partitions(n_targets) == bell


def test_draws_are_uniform():
    rng = np.random.default_rng(0)
    counts = Counter(random_partition(5, rng) for _ in range(5200))
    assert len(counts) == 52
    assert chisquare(list(counts.values())).pvalue > 0.01


def test_names_positions_and_names_of_digits():
    names = ["a", "b", "25400"]
    assert Partition.parse([[25400, "a"], [1]], names) == ((0, 2), (1,))


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([["cost"], ["yeild"]], "nearest is 'yield'"),
        ([["cost"]], r"leaves out these targets: \['yield'\]"),
        ([["cost", "yield"], ["cost"]], "more than once"),
        (["cost", "yield"], "lists of targets"),
    ],
)
def test_a_wrong_partition_is_explained(groups, message):
    with pytest.raises(InputError, match=message):
        Partition.parse(groups, ["cost", "yield"])
