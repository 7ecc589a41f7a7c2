import numpy as np
import pytest

from mtp_study.analysis.comparisons import arrange
from mtp_study.analysis.summaries import against_baselines, sets_by_methods, summarise
from tests.analysis.made_up import run, runs_of


def compare(*made):
    """The first comparison's first-fold scores by set and method, and why runs were left out."""
    comparisons, left_out = arrange(runs_of(*made))
    table = (sets_by_methods(summarise(comparisons[0].scores)) - 0.15).round(6)
    return table.to_dict("index"), dict(zip(left_out["run_id"], left_out["reason"], strict=True))


def id_of(made):
    return made[0]["run_id"]


@pytest.mark.parametrize("searcher", ["global", "local"])
def test_a_single_run_gives_a_comparison(searcher):
    assert compare(run()) == ({"a": {"global": 2, "local": 3, "ga": 1}}, {})
    assert compare(run(searcher=searcher)) == ({"a": {"global": 2, "local": 3}}, {})


@pytest.mark.parametrize(
    "second",
    [
        {"seed": 1},
        {"seed": 1, "splits": "drawn anew"},
        {"data": "generated anew", "config": {"dataset.seed": "1"}},
    ],
)
def test_seeds_are_averaged_and_are_not_more_sets(second):
    table, left_out = compare(run(test=1), run(test=2, **second))
    assert (table, left_out) == ({"a": {"global": 2, "local": 3, "ga": 1.5}}, {})


def test_a_baseline_counts_once_a_seed_however_many_runs_carry_it():
    table, _ = compare(run(), run(searcher="greedy"), run(seed=1, baselines=(4, 3)))
    assert table["a"]["global"] == 3


@pytest.mark.parametrize(
    ("older", "reason"),
    [
        ({}, "repeats it"),
        ({"data": "before an edit"}, "data differ"),
        ({"splits": "x", "seed": 1}, "test folds"),
    ],
)
def test_says_which_runs_it_left_out_and_why(older, reason):
    old = run(test=9, **older)
    table, left_out = compare(old, run(), run(searcher="greedy"))
    assert table["a"]["ga"] == 1
    assert list(left_out) == [id_of(old)]
    assert reason in left_out[id_of(old)]


def test_grouped_and_plain_folds_are_never_averaged():
    plain, grouped = run(test=0.5), run(splits="by subject", config={"protocol.groups": "id"})
    table, left_out = compare(plain, grouped)
    assert list(left_out) == [id_of(plain)]
    assert 0.5 not in table["a"].values()


def test_metrics_and_the_rule_for_undefined_auroc_are_kept_apart():
    halved = run(metric="auroc", config={"protocol.undefined_auroc": "0.5"})
    comparisons, _ = arrange(runs_of(run(), run(metric="auroc"), halved))
    assert [each.metric for each in comparisons] == ["auroc", "auroc (0.5 where undefined)", "mae"]


def test_fewer_folds_are_not_ranked_but_are_tested_on_those_folds():
    made = run(), run(searcher="exhaustive", test=0.1, folds=[1, 2, 3])
    assert np.isnan(compare(*made)[0]["a"]["exhaustive"])
    verdicts = against_baselines(arrange(runs_of(*made))[0][0].scores, False)
    assert verdicts.iloc[0][["method", "baseline", "difference", "verdict"]].tolist() == [
        "exhaustive", "global", pytest.approx(-1.9), "better"
    ]  # fmt: skip


def test_runs_of_single_folds_add_up():
    assert compare(*(run(folds=[fold]) for fold in range(4))) == compare(run())


def test_settings_that_differ_make_methods_but_a_set_s_own_columns_do_not():
    table, _ = compare(
        run(config={"searcher.size": "10", "searcher.elite": "1"}),
        run(config={"searcher.size": "20", "searcher.elite": "1"}),
        run("a", "fixed", config={"searcher.partition": "[[x],[y]]"}),
        run("b", "fixed", config={"searcher.partition": "[[u],[v]]"}),
    )
    assert list(table["a"]) == ["global", "local", "fixed", "ga [size=10]", "ga [size=20]"]


def test_one_file_under_two_paths_is_one_set():
    table, _ = compare(
        run(config={"dataset.path": "a.csv"}), run(seed=1, config={"dataset.path": "./a.csv"})
    )
    assert len(table) == 1


def test_the_overview_lists_a_baseline_once_unless_protocols_change_it():
    table, _ = compare(run(), run(protocol="paper", baselines=(2, 4)))
    assert list(table["a"]) == [
        "global / tree",
        "local / tree / nested",
        "local / tree / paper",
        "ga / tree / nested",
        "ga / tree / paper",
    ]


def test_no_validation_score_comes_from_the_oracle_s_run():
    made = run(), run(searcher="oracle", baselines=(7, 7)), run("b", "oracle")
    summary = summarise(arrange(runs_of(*made))[0][0].scores).dropna(subset="validation")
    assert summary["validation"].tolist() == pytest.approx([1.8, 2.7, 0.9])


def test_an_ensemble_keeps_its_settings_and_another_protocol_adds_none():
    small, large = ({"searcher.size": size} for size in ("10", "20"))
    assert (
        "ga [size=10] x5"
        in compare(run(config=small | {"ensemble": "5"}), run(config=large))[0]["a"]
    )
    assert (
        "ga / tree / paper"
        in compare(run(config=small), run(protocol="paper", config=large))[0]["a"]
    )
