"""The parameters, tags and metrics of a study's runs."""

import json
import re
from collections.abc import Iterator
from textwrap import fill
from typing import Any

from mtp_study.tracking import schema
from mtp_study.tracking.archive import FINAL
from mtp_study.tracking.schema import Json
from mtp_study.tracking.summary import mean

Numbers = dict[str, float | None]

_LONGEST_VALUE = 5000
_SCORE_ROWS_IN_A_TAG = 40
_KEY = re.compile(r"[A-Za-z0-9_]{1,60}")


def identifying_params(study: Json) -> dict[str, str]:
    return study["choices"] | {"metric": study["metric"], "seed": str(study["config"]["seed"])}  # type: ignore[no-any-return]


def study_params(study: Json) -> dict[str, str]:
    """The resolved config by dotted key. The artifact `config.json` has it uncut."""
    flat = dict(_flatten(study["config"], tuned=bool(study["config"]["tune"])))
    shown = {key: value for key, value in flat.items() if key.partition(".")[2] != "_target_"}
    return shown | identifying_params(study) | {"task": study["dataset"]["task"]}


def study_tags(study: Json) -> dict[str, str]:
    sweep = {schema.SWEEP_TAG: study["sweep"]} if study["sweep"] else {}
    return sweep | {
        schema.LEVEL_TAG: "study",
        schema.FORMAT_TAG: str(schema.FORMAT),
        schema.ATTEMPT_TAG: study["attempt"],
        "mlflow.source.name": "mtp-study",
        "data_fingerprint": study["dataset"]["fingerprint"][:16],
        "versions": ", ".join(f"{name} {version}" for name, version in study["versions"].items()),
    }


def result_tags(study: Json, records: dict[int | str, Json]) -> dict[str, str]:
    facts = {
        name: study[name]
        for name in ("metric", "higher_is_better", "oracle", "splits", "n_folds", "test_share")
    }
    facts["data"] = study["dataset"]["fingerprint"]
    facts["has_landscape"] = study["oracle"] or study["config"]["landscape"]
    sizes = {"global": 1, "local": len(study["dataset"]["targets"]), "forest": 1}
    rows = [
        (
            fold,
            role,
            outcome["validation"],
            outcome["test"][study["metric"]],
            sizes.get(role, len(record["partition"])),
            round(record["seconds"], 3),
        )
        for fold, record in records.items()
        if fold != FINAL
        for role, outcome in record["outcomes"].items()
    ]
    return {schema.FACTS_TAG: json.dumps(facts)} | {
        f"{schema.SCORES_TAG}{number}": json.dumps(rows[start : start + _SCORE_ROWS_IN_A_TAG])
        for number, start in enumerate(range(0, len(rows), _SCORE_ROWS_IN_A_TAG))
    }


def fold_metrics(study: Json, record: Json) -> Numbers:
    """`gap` is how much better validation was than test, in either direction of the metric."""
    metric, chosen = study["metric"], record["outcomes"]["chosen"]
    numbers: Numbers = {"n_groups": len(record["partition"]), "model_size": chosen["model_size"]}
    numbers |= {name: record[name] for name in ("seconds", "groups_fitted", "steps", "out_of_time")}
    for method, outcome in record["outcomes"].items():
        suffix = "" if method == "chosen" else f"_{method}"
        numbers[f"validation{suffix}"] = outcome["validation"]
        numbers[f"test{suffix}"] = outcome["test"].get(metric)
        numbers |= {f"test{suffix}/{name}": value for name, value in outcome["test"].items()}
    validation, test = numbers["validation"], numbers["test"]
    if validation is not None and test is not None:
        numbers["gap"] = (validation - test) * (1 if study["higher_is_better"] else -1)
    return numbers | {"undefined_targets": record["undefined_targets"]}


def study_metrics(study: Json, records: dict[int | str, Json], summary: Json) -> Numbers:
    """Means over the test folds, but totals of time and fits, and the gain over the baselines."""
    folds = [fold_metrics(study, record) for fold, record in records.items() if fold != FINAL]
    names = dict.fromkeys(name for fold in folds for name in fold)
    numbers = {name: mean([fold.get(name) for fold in folds]) for name in names}
    numbers |= {name: summary[name] for name in ("seconds", "groups_fitted", "out_of_time")}
    sign = 1 if study["higher_is_better"] else -1
    baselines = [summary["baselines"][name] for name in ("global", "local")]
    if summary["test"] is not None and all(baselines):
        better = max(sign * score for score in baselines)
        numbers["gain_percent"] = 100 * (sign * summary["test"] - better) / abs(better)
    return numbers | {"n_targets": len(study["dataset"]["targets"])}


def tuned_params(record: Json) -> dict[str, str]:
    """Settings tuned for one group carry users' names, which a key cannot: see tuning.csv."""
    return {f"tuned.{k}": str(v) for k, v in record["tuned"].items() if _KEY.fullmatch(k)}


def as_note(lines: list[str]) -> str:
    """Markdown in which every line is code, so that no name is read as markup."""
    # A long line would push the links to the folds off the page.
    short = "\n".join(fill(line, 90, subsequent_indent="   ") for line in lines)
    return "\n".join(f"    {line}" for line in short.splitlines())[:_LONGEST_VALUE]


def _flatten(config: Json, tuned: bool, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in config.items():
        if key == "space" and not tuned:
            continue
        if isinstance(value, dict) and all(_KEY.fullmatch(str(name)) for name in value):
            yield from _flatten(value, tuned, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", _as_text(value)


def _as_text(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
