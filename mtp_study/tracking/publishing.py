"""Makes MLflow hold what an archive holds. Doing so again changes nothing."""

import tempfile
from pathlib import Path

from mlflow.entities import Metric, Param, Run, RunTag

from mtp_study.tracking import entries, schema
from mtp_study.tracking.archive import FINAL, Archive, write_json
from mtp_study.tracking.model import save_mlflow_model
from mtp_study.tracking.schema import Json
from mtp_study.tracking.store import experiment_id, open_store
from mtp_study.tracking.summary import show_partition, summarize, verdict

_STATUS = {"running": "RUNNING", "finished": "FINISHED", "failed": "FAILED", "killed": "KILLED"}
_MOST_CHILDREN = 10_000


class Publisher:
    def __init__(self, archive: Archive, uri: str | None, experiment: str) -> None:
        self._archive = archive
        self._client = open_store(uri, create=True)
        self._experiment = experiment_id(self._client, experiment)
        self._parent: Run | None = None
        self._children: dict[str, Run] = {}
        self._logged: set[str] = set()
        self._status = ""

    def publish(self) -> str:
        """Log what is missing, and return the id of the study's run."""
        study = self._archive.read()
        assert study is not None, "a study is archived before it is published"
        parent = self._parent = self._parent or self._find_or_start(study)
        run_id, status = str(parent.info.run_id), _STATUS[study["state"]]
        if self._status != "FINISHED":
            records = self._archive.records()
            for fold, record in records.items():
                if str(fold) not in self._logged:
                    self._log_fold(study, run_id, record)
                    self._logged.add(str(fold))
            if status == "FINISHED":
                self._log_results(study, parent, records)
            if study["error"]:
                self._client.set_tag(run_id, "error", study["error"][-4000:])
            elif self._status == "FAILED":
                self._client.set_tag(run_id, "error", "")
            if status != "RUNNING":
                self._client.set_terminated(run_id, status, _milliseconds(study["ended"]))
            elif self._status != status:
                self._client.update_run(run_id, status)
            self._status = status
        return run_id

    def _find_or_start(self, study: Json) -> Run:
        client, attempt = self._client, f"tags.`{schema.ATTEMPT_TAG}` = '{study['attempt']}'"
        runs = client.search_runs([self._experiment], attempt, max_results=_MOST_CHILDREN)
        children = {run.data.tags.get(schema.FOLD_TAG): run for run in runs}
        if (parent := children.pop(None, None)) is None:
            started, tags = _milliseconds(study["started"]), entries.study_tags(study)
            parent = client.create_run(self._experiment, started, tags, study["name"])
        run_id, self._status = parent.info.run_id, parent.info.status
        self._children = {
            fold: run
            for fold, run in children.items()
            if run.data.tags["mlflow.parentRunId"] == run_id
        }
        self._logged = {
            fold for fold, run in self._children.items() if run.info.status == "FINISHED"
        }
        if self._status != "FINISHED":
            self._log(run_id, params=entries.study_params(study))
            client.log_dict(run_id, study["config"], schema.CONFIG)
        return parent

    def _log_fold(self, study: Json, parent_id: str, record: Json) -> None:
        fold, ended = record["fold"], _milliseconds(record["ended"])
        if str(fold) not in self._children:
            tags = {
                "mlflow.parentRunId": parent_id,
                "mlflow.source.name": "mtp-study",
                "mlflow.note.content": entries.as_note(show_partition(record["partition"])),
                schema.ATTEMPT_TAG: study["attempt"],
                schema.LEVEL_TAG: "fold",
                schema.FOLD_TAG: str(fold),
            }
            name = f"{'final search' if fold == FINAL else f'fold {fold}'} of {study['name']}"
            started = ended - _milliseconds(record["seconds"])
            self._children[str(fold)] = self._client.create_run(
                self._experiment, started, tags, name
            )
        run_id, history = self._children[str(fold)].info.run_id, record["history"]
        series = [
            Metric(f"search/{name}", value, ended, step)
            for name in ("best", "mean")
            for step, value in enumerate(history[name])
            if value is not None
        ]
        numbers = _metrics(entries.fold_metrics(study, record), ended)
        params = entries.identifying_params(study) | entries.tuned_params(record)
        self._log(run_id, numbers + series, params)
        for path in self._archive.fold_folder(fold).iterdir():
            if path.name != schema.PREDICTOR:
                self._client.log_artifact(run_id, str(path))
        self._client.set_terminated(run_id, "FINISHED", ended)

    def _log_results(self, study: Json, parent: Run, records: dict[int | str, Json]) -> None:
        run_id = parent.info.run_id
        summary = summarize(study, records) | {"run_id": run_id}
        self._client.log_artifacts(run_id, str(self._archive.results))
        with tempfile.TemporaryDirectory() as folder:
            write_json(Path(folder) / schema.SUMMARY, summary)
            if FINAL in records:
                predictor = self._archive.fold_folder(FINAL) / schema.PREDICTOR
                save_mlflow_model(predictor, Path(folder) / schema.MODEL, study)
            self._client.log_artifacts(run_id, folder)
        note = entries.as_note([*verdict(summary), *summary["notes"]])
        self._log(
            run_id,
            _metrics(entries.study_metrics(study, records, summary), _milliseconds(study["ended"])),
            entries.tuned_params(records[FINAL]) if FINAL in records else {},
            entries.result_tags(study, records) | {"mlflow.note.content": note},
        )

    def _log(
        self,
        run_id: str,
        metrics: list[Metric] | None = None,
        params: dict[str, str] | None = None,
        tags: dict[str, str] | None = None,
    ) -> None:
        self._client.log_batch(
            run_id,
            metrics or [],
            [Param(key, value) for key, value in (params or {}).items()],
            [RunTag(key, value) for key, value in (tags or {}).items()],
            synchronous=True,
        )


def _metrics(numbers: entries.Numbers, timestamp: int) -> list[Metric]:
    """The timestamp is the archive's, so that a store takes a second logging for the first."""
    return [Metric(k, float(v), timestamp, 0) for k, v in numbers.items() if v is not None]


def _milliseconds(seconds: float) -> int:
    return round(1000 * seconds)
