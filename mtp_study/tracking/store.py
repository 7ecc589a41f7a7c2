"""Opens an MLflow store: the working folder's, or the one at an address."""

import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from mtp_study.errors import InputError
from mtp_study.tracking.schema import HOME, LEVEL_TAG
from mtp_study.tracking.secrets import redact
from mtp_study.tracking.view import experiment_tags

_DATABASE = HOME / "mlflow.db"
_LOCATIONS = {"experiments": "artifact_location", "runs": "artifact_uri"}
LATEST = "latest"


def address_of(uri: str | None) -> str:
    return uri or f"sqlite:///{_DATABASE.resolve()}"


def open_store(uri: str | None = None, *, create: bool = False) -> MlflowClient:
    """A client. Without `create`, a folder that has no runs is an error rather than a new store."""
    if uri is None and not create and not _DATABASE.exists():
        raise InputError("This folder has no runs yet. Run a study here, or give --tracking-uri.")
    if uri is not None and not create:
        return MlflowClient(uri)
    HOME.mkdir(exist_ok=True)
    # Processes that create the tables at the same time crash each other.
    with FileLock(HOME / "store.lock"):
        if uri is None:
            _create_or_follow()
        return MlflowClient(address_of(uri))


def experiment_id(client: MlflowClient, name: str) -> str:
    """The experiment of this name, created if need be."""
    if (experiment := client.get_experiment_by_name(name)) is None:
        served = str(client.tracking_uri).startswith(("http", "databricks"))
        location = None if served else _artifacts().as_uri()
        try:
            return str(client.create_experiment(name, location, experiment_tags()))
        except MlflowException:
            if (experiment := client.get_experiment_by_name(name)) is None:
                raise
    if experiment.lifecycle_stage != "active":
        raise InputError(f"The experiment {name!r} was deleted. Set another tracking.experiment.")
    return str(experiment.experiment_id)


def find_study(client: MlflowClient, run_id: str) -> Run:
    """A study's run, by its id, by a fold's, or as the latest to have finished."""
    if run_id == LATEST:
        experiments = [each.experiment_id for each in client.search_experiments()]
        wanted = f"tags.{LEVEL_TAG} = 'study' and attributes.status = 'FINISHED'"
        runs = client.search_runs(experiments, wanted, max_results=1, order_by=["end_time DESC"])
        if not runs:
            raise InputError("No study has finished yet.")
        return runs[0]
    try:
        run = client.get_run(run_id)
    except MlflowException as error:
        raise InputError(f"Cannot open the run {run_id!r}: {redact(error.message)}") from error
    parent = run.data.tags.get("mlflow.parentRunId")
    return run if parent is None else client.get_run(parent)


def download(client: MlflowClient, run: Run, artifact: str, folder: str) -> Path:
    try:
        return Path(client.download_artifacts(run.info.run_id, artifact, folder))
    except (MlflowException, OSError) as error:
        raise InputError(
            f"The run {run.info.run_id} ({run.info.run_name}, {run.info.status.lower()}) has no "
            f"{artifact}."
        ) from error


def _artifacts() -> Path:
    return (HOME / "artifacts").resolve()


def _create_or_follow() -> None:
    """Make the database, or mend its absolute paths if the folder was moved or copied."""
    here, note = _artifacts().as_uri(), HOME / "location"
    if not _DATABASE.exists():
        # Built aside, since a process killed among the migrations would leave it unusable.
        draft = HOME.resolve() / "mlflow.db.part"
        for leftover in HOME.glob(f"{draft.name}*"):
            leftover.unlink()
        MlflowClient(f"sqlite:///{draft}")
        draft.replace(_DATABASE)
    there = note.read_text("utf-8") if note.exists() else ""
    if there == here:
        return
    with closing(sqlite3.connect(_DATABASE, timeout=60)) as database, database:
        for table, column in _LOCATIONS.items() if there else ():
            database.execute(
                f"UPDATE {table} SET {column} = :here || substr({column}, length(:there) + 1) "
                f"WHERE substr({column}, 1, length(:there)) = :there",
                {"here": here, "there": there},
            )
    note.write_text(here, "utf-8")
