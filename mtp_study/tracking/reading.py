"""Reads tracked studies back as data frames, with one search and no download but landscapes."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd
from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from mtp_study.analysis.runs import Runs
from mtp_study.errors import InputError, unknown_name
from mtp_study.tracking import schema
from mtp_study.tracking.schema import Json
from mtp_study.tracking.secrets import redact
from mtp_study.tracking.store import download, open_store

_PAGE = 5000
_UNFINISHED = {"FAILED": "it failed", "KILLED": "it was stopped before its end"}


def read_runs(
    *,
    uri: str | None = None,
    experiments: Sequence[str] = (),
    folders: Sequence[str | Path] = (),
    where: str = "",
) -> Runs:
    """The studies in a store: this folder's, or the one at `uri`. The other arguments narrow them.

    `folders` are Hydra's, of sweeps or single runs. `where` is a filter in MLflow's search syntax.
    """
    jobs = _jobs_in(folders)
    wanted = " and ".join(filter(None, [f"tags.{schema.LEVEL_TAG} = 'study'", where.strip()]))
    try:
        client = open_store(uri)
        found = list(_search(client, _experiment_ids(client, experiments), wanted))
    except MlflowException as error:
        hint = " A filter looks like this: \"params.learner = 'tree'\"." if where else ""
        raise InputError(f"Cannot read the runs: {redact(error.message)}{hint}") from None

    unusable = []
    if folders:
        of_jobs = set(jobs.values())
        found = [run for run in found if run.info.run_id in of_jobs]
        known = {run.info.run_id for run in found}
        for job, run_id in jobs.items():
            if run_id is None:
                unusable.append((job, job, "the job logged no result"))
            elif run_id not in known and not (where or experiments):
                unusable.append((run_id, job, "its run is not in this store"))
    if not found and not unusable:
        raise InputError("No study matches. Loosen --filter or --experiment, or run a study first.")

    studies, folds = [], []
    for run in found:
        try:
            study, scores = _read(run)
        except InputError as reason:
            unusable.append((run.info.run_id, run.info.run_name, str(reason).rstrip(".")))
        else:
            studies.append(study)
            folds += scores
    return Runs(
        pd.DataFrame(studies),
        _fold_frame(folds),
        pd.DataFrame(unusable, columns=["run_id", "name", "reason"]),
        partial(_landscapes, client, {run.info.run_id: run.info.experiment_id for run in found}),
    )


def _jobs_in(folders: Sequence[str | Path]) -> dict[str, str | None]:
    """Each job's run. A job that found its study done names the run of an earlier sweep."""
    jobs: dict[str, str | None] = {}
    for folder in map(Path, folders):
        marks = [*folder.rglob(".hydra"), *folder.rglob(schema.SUMMARY)]
        if not marks:
            raise InputError(f"{folder} holds no study. Give a folder in multirun/ or outputs/.")
        for job in sorted({mark.parent for mark in marks}):
            jobs[str(job)] = None
            with suppress(OSError, ValueError, KeyError):
                jobs[str(job)] = json.loads((job / schema.SUMMARY).read_bytes())["run_id"]
    return jobs


def _experiment_ids(client: MlflowClient, names: Sequence[str]) -> list[str]:
    ids = {each.name: each.experiment_id for each in client.search_experiments(max_results=_PAGE)}
    if unknown := [name for name in names if name not in ids]:
        raise unknown_name("experiment", unknown[0], ids)
    return [ids[name] for name in names or ids]


def _search(client: MlflowClient, experiment_ids: list[str], wanted: str) -> Iterator[Run]:
    search = partial(client.search_runs, experiment_ids, wanted, max_results=_PAGE)
    yield from (page := search())
    while page.token:
        yield from (page := search(page_token=page.token))


def _read(run: Run) -> tuple[Json, list[list[object]]]:
    """A row of `Runs.studies` and the rows of its folds, or an error that says why not."""
    tags, params = run.data.tags, run.data.params
    if run.info.status != "FINISHED":
        raise InputError(_UNFINISHED.get(run.info.status, "it has not finished"))
    try:
        schema.check_format({"format": tags[schema.FORMAT_TAG]}, "it")
        study = {name: params[name] for name in ("dataset", "learner", "searcher", "protocol")}
        study |= json.loads(tags[schema.FACTS_TAG]) | {"seed": int(params["seed"])}
        scores = [
            [run.info.run_id, *row]
            for key, rows in tags.items()
            if key.startswith(schema.SCORES_TAG)
            for row in json.loads(rows)
        ]
    except (KeyError, json.JSONDecodeError) as error:
        raise InputError("its record is incomplete, or not from mtp-study") from error
    if study.pop("oracle", False):
        study["searcher"] = "oracle"  # Whatever its config file is called, it is never ranked.
    about = {"run_id": run.info.run_id, "name": run.info.run_name, "started": run.info.start_time}
    return about | study | {"config": params}, scores


def _fold_frame(rows: list[list[object]]) -> pd.DataFrame:
    folds = pd.DataFrame(rows, columns=["run_id", *schema.SCORE_COLUMNS])
    of_the_search = ["n_groups", "seconds"]
    folds = folds.astype(dict.fromkeys(["validation", "test", *of_the_search], float))
    folds.loc[folds["role"] != "chosen", of_the_search] = float("nan")
    return folds


def _landscapes(
    client: MlflowClient, experiment_of: dict[str, str], run_id: str
) -> Iterator[tuple[int, pd.DataFrame]]:
    for child in _search(client, [experiment_of[run_id]], f"tags.mlflow.parentRunId = '{run_id}'"):
        # The scores are in the database, so artifacts out of reach cost only the landscape.
        with tempfile.TemporaryDirectory() as folder, suppress(InputError):
            if (fold := child.data.tags.get(schema.FOLD_TAG, "")).isdigit():
                yield int(fold), pd.read_parquet(download(client, child, schema.LANDSCAPE, folder))
