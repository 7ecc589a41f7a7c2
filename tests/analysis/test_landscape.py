import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import stirling2

from mtp_study import InputError
from mtp_study.analysis.comparisons import arrange
from mtp_study.analysis.landscape import Landscape
from mtp_study.analysis.placing import BOTH_BASELINES, place_in_landscapes
from mtp_study.partition import all_partitions, count_partitions
from tests.analysis.made_up import run, runs_of


def groups(scores):
    return pd.DataFrame({"mask": np.arange(1, len(scores) + 1), "score": scores})


@given(st.integers(1, 6), st.integers(0, 1000), st.booleans())
def test_counts_equal_enumeration(n_targets, seed, higher_is_better):
    tenths = np.random.default_rng(seed).integers(1, 9, 2**n_targets - 1)
    sums = np.array(
        [
            sum(tenths[sum(1 << target for target in group) - 1] for group in partition)
            for partition in all_partitions(n_targets)
        ]
    )
    places = Landscape.from_table(groups(tenths / 10)[::-1]).place(sums / 10, higher_is_better)
    better = sums > sums[:, None] if higher_is_better else sums < sums[:, None]
    np.testing.assert_allclose(places["better"], better.mean(axis=1))


@pytest.mark.parametrize(("n_targets", "exact"), [(12, True), (13, False)])
def test_counts_up_to_12_targets_and_samples_uniformly_beyond(n_targets, exact):
    # With each group scoring 1, a partition's score is its number of groups.
    truth = stirling2(n_targets, range(1, 5), exact=True).sum() / count_partitions(n_targets)
    landscape = Landscape.from_table(groups(np.ones(2**n_targets - 1)))
    place = landscape.place(5, False).iloc[0]
    assert place["exact"] == exact
    assert place["low"] <= truth <= place["high"] < place["low"] + 0.02
    assert (place["partitions"] == count_partitions(n_targets)) == exact


@pytest.mark.parametrize("better", [0, 30, 100])
def test_a_sample_has_clopper_and_pearson_s_interval(better):
    place = Landscape.from_table(pd.DataFrame({"score": range(100)})).place(better, False).iloc[0]
    expected = stats.binomtest(better, 100).proportion_ci()
    assert (place["low"], place["high"]) == pytest.approx(tuple(expected))


def test_refuses_a_table_that_lacks_groups():
    with pytest.raises(InputError, match="each group once"):
        Landscape.from_table(groups(np.ones(6)))


def test_a_landscape_serves_the_runs_that_share_data_folds_learner_and_metric():
    runs = runs_of(
        run(searcher="oracle", has_landscape=True),
        run(test=1.5, protocol="paper", seed=1),
        run(dataset="b"),
        run(learner="ridge"),
        run(metric="mse"),
        landscapes=lambda run_id: [(0, pd.DataFrame({"score": [1.0, 1.7, 2.5, 4.0]}))],
    )
    places = place_in_landscapes(runs, arrange(runs)[0])
    assert set(places) == {"tree, nested protocol, mae", "tree, paper protocol, mae"}
    assert set(places["tree, nested protocol, mae"]["dataset"]) == {"a"}
    better = places["tree, paper protocol, mae"].set_index("method")["better"].to_dict()
    assert better == {"global": 0.5, "local": 0.75, "ga": 0.25, BOTH_BASELINES: 0.5}
