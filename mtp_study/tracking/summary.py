"""A study's results in brief: `summary.json`, and the verdict in words."""

from collections.abc import Sized
from statistics import fmean

import numpy as np

from mtp_study.analysis.statistics import compare_folds
from mtp_study.tracking.archive import FINAL
from mtp_study.tracking.schema import FORMAT, Json

ORACLE_WARNING = (
    "The oracle chose on the test rows: it is a bound that has seen the answers, not a method."
)
_MOST_GROUPS_SHOWN = 12
_MOST_NAMES_SHOWN = 10
_VERDICTS = {
    "better": "chosen is better, beyond fold noise",
    "worse": "chosen is worse, beyond fold noise",
    "within noise": "the difference is within fold noise",
    "too few folds": "too few folds to tell the difference from noise",
}


def summarize(study: Json, records: dict[int | str, Json]) -> Json:
    metric = study["metric"]
    searches = {fold: _search_summary(record, metric) for fold, record in records.items()}
    final = searches.pop(FINAL, None)
    folds = list(searches.values())
    baselines = {
        name: [fold["baselines"][name] for fold in folds] for name in folds[0]["baselines"]
    }
    tests = [fold["test"] for fold in folds]
    comparisons = {
        name: vars(
            compare_folds(
                np.array(tests, float),
                np.array(scores, float),
                study["higher_is_better"],
                study["test_share"],
            )
        )
        for name, scores in baselines.items()
    }
    copied = [
        "name",
        "metric",
        "higher_is_better",
        "oracle",
        "dataset",
        "splits",
        "versions",
        "config",
    ]
    # The final model is the one that the verdict shows, and a fold's notes may contradict it.
    noted = [records[FINAL]] if final else records.values()
    notes = [*study["notes"], *(note for record in noted for note in record["notes"])]
    return {
        "format": FORMAT,
        "run_id": None,
        "test": mean(tests),
        "validation": mean([fold["validation"] for fold in folds]),
        "baselines": {name: mean(scores) for name, scores in baselines.items()},
        "comparisons": comparisons,
        "partition": final and final["partition"],
        "groups_fitted": sum(record["groups_fitted"] for record in records.values()),
        "seconds": sum(record["seconds"] for record in records.values()),
        "out_of_time": any(record["out_of_time"] for record in records.values()),
        "notes": list(dict.fromkeys(notes)),
        "folds": folds,
        "final": final,
    } | {name: study[name] for name in copied}


def mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def verdict(summary: Json) -> list[str]:
    """The partition, its test score beside the baselines, and what to make of the difference."""
    folds, metric = summary["folds"], summary["metric"]
    partitions = [fold["partition"] for fold in folds]
    partition = summary["partition"] or max(partitions, key=partitions.count)
    source = "Partition of the final model" if summary["partition"] else "Most frequent partition"
    if not summary["partition"] and partitions.count(partition) == 1:
        source = f"Partition of fold {folds[0]['fold']}"
    lines = [f"{source} (chosen in {partitions.count(partition)} of {_count(folds, 'fold')}):"]
    lines += [f"  {line}" for line in show_partition(partition)]
    direction = "higher" if summary["higher_is_better"] else "lower"
    lines += ["", f"Test {metric}, mean of {_count(folds, 'fold')} ({direction} is better):"]
    own = "oracle" if summary["oracle"] else "chosen"
    validated = "" if summary["oracle"] or summary["validation"] is None else (
        f"validation {_number(summary['validation'])}"
    )  # fmt: skip
    lines.append(f"  {own:<7} {_number(summary['test']):>9}   {validated}".rstrip())
    for name, score in summary["baselines"].items():
        same = all(fold["test"] == fold["baselines"][name] for fold in folds)
        remark = _VERDICTS[summary["comparisons"][name]["verdict"]]
        remark = "" if summary["oracle"] else "the same as chosen" if same else remark
        lines.append(f"  {name:<7} {_number(score):>9}   {remark}".rstrip())
    return [*lines, "", _conclusion(summary), *_caveats(summary)]


def claims_a_gain(summary: Json) -> bool:
    return all(summary["comparisons"][name]["verdict"] == "better" for name in ("global", "local"))


def show_partition(partition: list[list[str]]) -> list[str]:
    """A line a group, the largest first, and one for all the targets that are alone."""

    def listed(names: list[str]) -> str:
        more = len(names) - _MOST_NAMES_SHOWN
        # A name could otherwise carry a terminal's control codes.
        shown = (name if name.isprintable() else ascii(name) for name in names[:_MOST_NAMES_SHOWN])
        return ", ".join(shown) + (f" and {more} more" if more > 0 else "")

    groups = sorted((group for group in partition if len(group) > 1), key=len, reverse=True)
    lines = [f"{{{listed(group)}}}" for group in groups[:_MOST_GROUPS_SHOWN]]
    if hidden := groups[_MOST_GROUPS_SHOWN:]:
        lines.append(f"and {_count(hidden, 'more group')}")
    if alone := [group[0] for group in partition if len(group) == 1]:
        lines.append(f"each alone: {listed(alone)}")
    return lines


def _conclusion(summary: Json) -> str:
    if summary["oracle"]:
        return ORACLE_WARNING
    if summary["test"] is None:
        return f"No fold could be scored by {summary['metric']}: use fewer folds or another metric."
    if all(
        score == fold["test"] for fold in summary["folds"] for score in fold["baselines"].values()
    ):
        return "Global and local score the same here, so there is nothing to choose."
    if summary["comparisons"]["global"]["verdict"] == "too few folds":
        return "Run three folds or more to learn whether grouping helps."
    if claims_a_gain(summary):
        return "Grouping helps here: the chosen model beats both global and local."
    return "There is no evidence here that grouping beats both global and local."


def _caveats(summary: Json) -> list[str]:
    lines = []
    if left_out := sum(fold["undefined_targets"] for fold in summary["folds"]):
        cells = len(summary["folds"]) * len(summary["dataset"]["targets"])
        lines.append(
            f"{left_out} of {cells} target scores are left out: their fold's rows hold one value. "
            "The run's per_target.csv names them."
        )
    if "forest" in summary["baselines"]:
        lines.append("The forest has as many trees as the ensemble: what the same cost would buy.")
    if summary["out_of_time"]:
        lines.append("The time budget ended the search early, with its best so far.")
    return lines


def _search_summary(record: Json, metric: str) -> Json:
    chosen = record["outcomes"]["chosen"]
    others = {k: v["test"].get(metric) for k, v in record["outcomes"].items() if k != "chosen"}
    copied = ["fold", "partition", "steps", "out_of_time", "undefined_targets", "tuned"]
    return {name: record[name] for name in copied} | {
        "validation": chosen["validation"],
        "test": chosen["test"].get(metric),
        "baselines": others if chosen["test"] else {},
        "metrics": chosen["test"],
    }


def _number(value: float | None) -> str:
    return (
        "undefined"
        if value is None
        else f"{value:.4f}"
        if 0.1 <= abs(value) < 1
        else f"{value:.5g}"
    )


def _count(items: Sized, noun: str) -> str:
    return f"{len(items)} {noun}{'' if len(items) == 1 else 's'}"
