import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mtp_study import InputError
from mtp_study.analysis.statistics import compare_folds


def test_is_the_paired_t_test_with_a_wider_error():
    chosen, baseline = np.random.default_rng(0).normal([[1], [0]], size=(2, 10))
    widening = np.sqrt((1 / 10 + 1 / 9) / (1 / 10))
    plain = stats.ttest_rel(chosen, baseline)
    result = compare_folds(chosen, baseline, True, 0.1)
    assert result.p == pytest.approx(2 * stats.t.sf(abs(plain.statistic) / widening, 9))
    assert np.ptp(result.interval) == pytest.approx(np.ptp(plain.confidence_interval()) * widening)


def test_overlapping_training_rows_do_not_make_it_claim_differences():
    # The correction's own model: differences on two folds correlate by the test share.
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(1000, 1)) * 0.1**0.5 + rng.normal(size=(1000, 10)) * 0.9**0.5
    verdicts = [compare_folds(row, np.zeros(10), True, 0.1).verdict for row in noise]
    assert np.mean(np.array(verdicts) != "within noise") < 0.07
    assert np.mean(stats.ttest_1samp(noise, 0, axis=1).pvalue < 0.05) > 0.12


@given(st.lists(st.tuples(*[st.integers(0, 99)] * 2), min_size=3, max_size=12), st.booleans())
def test_swapping_the_methods_mirrors_the_result(pairs, higher_is_better):
    first, second = np.transpose(pairs)
    forth = compare_folds(first, second, higher_is_better, 0.1)
    back = compare_folds(second, first, not higher_is_better, 0.1)
    assert (forth.verdict, forth.p, forth.difference) == (back.verdict, back.p, -back.difference)
    assert (forth.verdict == "within noise") == (forth.interval[0] <= 0 <= forth.interval[1])


@pytest.mark.parametrize(
    ("chosen", "higher_is_better", "verdict"),
    [
        ([2.0, 2.1, 2.0], True, "better"),
        ([2.0, 2.1, 2.0], False, "worse"),
        ([1.0, 1.0, 1.0], True, "within noise"),
        ([1 + 1e-15] * 3, True, "within noise"),
        ([2.0, 2.0, np.nan], True, "too few folds"),
        ([np.nan] * 3, True, "too few folds"),
    ],
)
def test_verdicts(chosen, higher_is_better, verdict):
    assert compare_folds(chosen, [1.0] * 3, higher_is_better, 0.1).verdict == verdict


def test_refuses_scores_that_do_not_pair_up():
    with pytest.raises(InputError, match="one score a fold"):
        compare_folds([1, 2, 3], [1], True, 0.1)


def test_imports_no_heavy_library():
    code = (
        "import sys, mtp_study.analysis.statistics;"
        "print({'matplotlib', 'pandas', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
