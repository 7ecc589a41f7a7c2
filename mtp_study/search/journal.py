"""A finished search as an Optuna study."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import distribution_to_json
from optuna.storages import JournalStorage
from optuna.storages.journal import BaseJournalBackend, JournalFileBackend
from optuna.trial import TrialState, create_trial

from mtp_study.partition import Partition
from mtp_study.search.genes import Genome
from mtp_study.search.state import Search

Log = dict[str, Any]


@contextmanager
def quiet_optuna() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)


class _MemoryBackend(BaseJournalBackend):
    def __init__(self, logs: list[Log]) -> None:
        self.logs = logs

    def read_logs(self, log_number_from: int) -> Iterable[Log]:
        return self.logs[log_number_from:]

    def append_logs(self, logs: list[Log]) -> None:
        self.logs += logs


def journal_of(search: Search, name: str) -> list[Log]:
    """The journal of a study with a trial for each distinct partition tried.

    Adding trials one by one would take longer than scoring them. So Optuna writes the entries for
    the study and one trial, and that trial's entry is the pattern for the others.
    """
    metric, logs = search.problem.metric, list[Log]()
    with quiet_optuna():
        study = optuna.create_study(
            study_name=name,
            storage=JournalStorage(_MemoryBackend(logs)),
            direction="maximize" if metric.higher_is_better else "minimize",
        )
        study.set_user_attr("targets", list(search.problem.table.targets.names))
        study.set_user_attr("metric", metric.name)
        study.add_trial(create_trial(value=0.0))
    genome, now = Genome(search.n_targets), datetime.now(UTC).isoformat(timespec="microseconds")
    pattern = logs.pop() | {
        "distributions": {k: distribution_to_json(v) for k, v in genome.distributions.items()},
        "datetime_start": now,
        "datetime_complete": now,
    }

    def entry(partition: Partition) -> Log:
        step, fitness, views = search.trials[partition]
        details = {"step": step, "n_groups": fitness.n_groups, "model_size": fitness.size}
        scored = fitness.loss < float("inf")
        return pattern | {
            "state": TrialState.COMPLETE if scored and views is not None else TrialState.PRUNED,
            "value": metric.sign * fitness.loss if scored else None,
            "params": genome.params(partition),
            "user_attrs": details | genome.attributes(partition),
        }

    return logs + [entry(partition) for partition in search.trials]


def write_journal(logs: list[Log], path: Path) -> None:
    """Replace the file whole, so that it never ends in half a line."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.part")
    for leftover in path.parent.glob(f"{draft.name}*"):
        leftover.unlink()
    JournalFileBackend(str(draft)).append_logs(logs)
    draft.replace(path)


def open_journal(logs: list[Log]) -> optuna.Study:
    with quiet_optuna():
        return optuna.load_study(
            study_name=None, storage=JournalStorage(_MemoryBackend(list(logs)))
        )
