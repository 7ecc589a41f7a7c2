import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mtp_study import InputError
from mtp_study.analysis.published import read_published
from mtp_study.analysis.ranks import compare_pairs, critical_difference, rank_methods, rankings
from mtp_study.analysis.summaries import overfitting, sets_by_methods, summarise
from tests.analysis.made_up import PAPER_TABLES


def published(learner, metric):
    scores = read_published(PAPER_TABLES)
    return summarise(scores[(scores["learner"] == learner) & (scores["metric"] == metric)])


@pytest.mark.parametrize(
    ("learner", "metric", "expected"),
    [
        ("tree", "mae", [2.67, 2.17, 1.17]),
        ("forest", "mae", [2.72, 1.39, 1.89]),
        ("tree", "auroc", [1.50, 2.43, 2.07]),
        ("forest", "auroc", [1.43, 2.14, 2.43]),
    ],
)
def test_the_paper_s_tables_give_its_mean_ranks(learner, metric, expected):
    on_all, with_exhaustive = rankings(sets_by_methods(published(learner, metric)), metric != "mae")
    assert on_all.mean_ranks.round(2).to_dict() == dict(
        zip(["global", "local", "ga"], expected, strict=True)
    )
    assert list(with_exhaustive.ranks) == ["global", "local", "exhaustive", "ga"]


def test_the_paper_s_tables_give_its_overfitting():
    gaps = overfitting(published("tree", "auroc"), True).set_index("method").round(3)
    assert gaps["optimism"].to_dict() == {"global": 0.0, "ga": 0.044}
    assert gaps.loc["ga", "p_global_normal"] == 0.036


def test_critical_difference_matches_demsar_s_table():
    at_5 = [1.960, 2.343, 2.569, 2.728, 2.850, 2.949, 3.031, 3.102, 3.164]
    at_10 = [1.645, 2.052, 2.291, 2.459, 2.589, 2.693, 2.780, 2.855, 2.920]
    for alpha, table in ((0.05, at_5), (0.1, at_10)):
        ours = [critical_difference(k, 14, alpha) / (k * (k + 1) / 84) ** 0.5 for k in range(2, 11)]
        assert ours == pytest.approx(table, abs=1e-3)


@given(st.integers(0, 1000), st.integers(3, 5), st.integers(3, 15))
def test_friedman_is_scipy_s_and_nemenyi_agrees_with_the_critical_difference(seed, k, n):
    table = pd.DataFrame(np.random.default_rng(seed).normal(np.arange(k), size=(n, k)).round(1))
    ranking = rank_methods(table, False)
    assert ranking.p == pytest.approx(stats.friedmanchisquare(*table.to_numpy().T).pvalue)
    apart = np.abs(np.subtract.outer(*[ranking.mean_ranks.to_numpy()] * 2))
    assert ((ranking.nemenyi() < 0.05) == (apart > ranking.critical_difference)).all(axis=None)


def test_rounding_breaks_no_tie_and_the_oracle_is_not_ranked():
    table = pd.DataFrame({"a": [0.3] * 2, "b": 0.1 + 0.2, "c": 0.3, "oracle (bound)": 0.0})
    ranking = rank_methods(table, False)
    assert ranking.mean_ranks.to_dict() == {"a": 2, "b": 2, "c": 2}
    assert not ranking.differ
    with pytest.raises(InputError, match="two or more methods"):
        rank_methods(table[["a", "oracle (bound)"]], False)


def test_wilcoxon_on_errors_ignores_a_set_s_units():
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (9, 3)), columns=list("abc"))
    rescaled = table.mul(10.0 ** np.arange(9), axis=0)
    pd.testing.assert_frame_equal(compare_pairs(table, False), compare_pairs(rescaled, False))


@pytest.mark.parametrize(("n_methods", "n_rows", "n_pairs"), [(3, 3, 3), (10, 9, 45)])
def test_holm_counts_every_pair(n_methods, n_rows, n_pairs):
    table = pd.DataFrame(np.outer(np.arange(1, 13), np.arange(n_methods)))
    found = compare_pairs(table, True)
    assert found["wins"].tolist() == [12] * n_rows
    assert found["p"].tolist() == pytest.approx([2 / 2**12] * n_rows)
    assert found["p_holm"].tolist() == pytest.approx([n_pairs * 2 / 2**12] * n_rows)
