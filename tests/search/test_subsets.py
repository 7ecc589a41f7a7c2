from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtp_study import InputError
from mtp_study.partition import all_partitions
from mtp_study.search.constraints import Constraints
from mtp_study.search.subsets import SubsetProgramme

PAIRS = st.lists(st.sampled_from(list(combinations(range(5), 2))), max_size=3)


def total(values, partition):
    return sum(values[sum(1 << target for target in group)] for group in partition)


@given(st.integers(1, 6), st.integers(1, 6), st.integers(0, 10**6))
def test_the_programme_equals_enumeration_ties_included(n_targets, max_groups, seed):
    rng = np.random.default_rng(seed)
    costs, sizes = rng.integers(-2, 3, size=(2, 2**n_targets)).astype(float)
    costs[:-1][rng.random(len(costs) - 1) < 0.2] = np.inf
    max_groups = min(max_groups, n_targets)

    def key(partition):
        return total(costs, partition), total(sizes, partition), len(partition)

    allowed = [p for p in all_partitions(n_targets) if len(p) <= max_groups and key(p)[0] < np.inf]
    programme = SubsetProgramme(costs, sizes, max_groups)
    assert key(programme.best()) == min(map(key, allowed))
    ranked = list(programme.ranked(30))
    assert len(set(ranked)) == len(ranked)
    assert set(ranked) <= set(allowed)
    assert [key(p)[0] for p in ranked] == sorted(key(p)[0] for p in allowed)[:30]


@given(PAIRS, PAIRS, st.integers(1, 5))
def test_constraints_equal_their_definition(must, cannot, max_groups):
    def obeys(partition):
        genes = partition.genes
        linked = all(genes[a] == genes[b] for a, b in must)
        return linked and all(genes[a] != genes[b] for a, b in cannot)

    allowed = {p for p in all_partitions(5) if obeys(p) and len(p) <= max_groups}
    if not allowed:
        with pytest.raises(InputError):
            Constraints("abcde", must, cannot, max_groups)
        return
    constraints = Constraints("abcde", must, cannot, max_groups)
    assert {constraints.repair(p) for p in all_partitions(5)} == allowed
    for partition in all_partitions(5):
        assert constraints.allows(partition) == (partition in allowed)
        masks = np.array([sum(1 << target for target in group) for group in partition])
        assert constraints.allowed_masks(masks).all() == obeys(partition)
