"""Runs a study's searches again, and says how results and conditions differ from its summary."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mtp_study.scoring.engine import Engine
from mtp_study.search.limit import Limit
from mtp_study.study.fold import Experiment
from mtp_study.study.identity import versions
from mtp_study.tracking.archive import FINAL
from mtp_study.tracking.record import FoldRecord
from mtp_study.tracking.schema import Json


def differences(experiment: Experiment, summary: Json, n_jobs: int) -> list[str]:
    found, folds = [], {fold.number: fold for fold in experiment.all_folds}
    with Engine(n_jobs) as engine, tempfile.TemporaryDirectory() as folder:
        journal = Path(folder) / "journal.log"
        for stored in filter(None, [*summary["folds"], summary["final"]]):
            number = stored["fold"]
            limit = Limit(steps=stored["steps"] if stored["out_of_time"] else None)
            if number == FINAL:
                record, _ = experiment.run_final(engine, journal=journal, limit=limit)
            elif number in folds:
                record = experiment.run_fold(folds[number], engine, journal=journal, limit=limit)
            else:
                found.append(f"fold {number} no longer exists")
                continue
            where = "the final search" if number == FINAL else f"fold {number}"
            found += [f"{where}: {change}" for change in _compare(experiment, stored, record)]
    return found


def causes(experiment: Experiment, config: Json, summary: Json) -> list[str]:
    """What is not as it was, among data, folds, versions and config."""
    found = []
    then, now = summary["dataset"]["fingerprint"], experiment.table.fingerprint
    if then != now:
        found.append(f"the data fingerprint was {then[:16]} and is {now[:16]}")
    if summary["splits"] != experiment.folds_fingerprint:
        found.append("the test folds hold other rows")
    found += [f"the version of {change}" for change in _changes(summary["versions"], versions())]
    return found + [f"the config's {change}" for change in _changes(summary["config"], config)]


def _compare(experiment: Experiment, stored: Json, record: FoldRecord) -> Iterator[str]:
    chosen, metric = record.outcomes["chosen"], experiment.metric.name
    if record.partition.named(experiment.table.targets.names) != stored["partition"]:
        yield "another partition"
    baselines = {
        name: record.outcomes[name].test.get(metric)
        for name in stored["baselines"]
        if name in record.outcomes
    }
    then = {"validation": stored["validation"]} | stored["baselines"] | stored["metrics"]
    now = {"validation": chosen.validation} | baselines | chosen.test
    defined = {
        name: None if value is None or math.isnan(value) else value for name, value in now.items()
    }
    yield from _changes(then, {name: defined.get(name) for name in then})


def _changes(then: Any, now: Any, key: str = "") -> Iterator[str]:
    if isinstance(then, dict) and isinstance(now, dict):
        for name in then | now:
            yield from _changes(then.get(name), now.get(name), f"{key}.{name}".lstrip("."))
    elif not _same(then, now):
        yield f"{key} was {then} and is {now}"


def _same(then: Any, now: Any) -> bool:
    """Another processor may add in another order, which shows in a score's last digits."""
    if isinstance(then, float) and isinstance(now, float):
        return math.isclose(then, now, rel_tol=1e-10)
    return bool(then == now)
