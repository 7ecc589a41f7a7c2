"""The files that a finished study leaves: tables, predictions and figures."""

import shutil
from pathlib import Path

import pandas as pd

from mtp_study.data.export import write_table
from mtp_study.data.novelty import ranges_of
from mtp_study.learners.partitioned import BlendModel
from mtp_study.partition import Partition
from mtp_study.study.fold import Experiment
from mtp_study.tracking.archive import FINAL, Archive, per_target_table, save_table
from mtp_study.tracking.record import FoldRecord
from mtp_study.tracking.schema import PREDICTOR, Json

PREDICTIONS = "predictions.parquet"
ACCOUNT = "model.txt"
# A later file may be saved another way, but its values are likely spelled as in training.
_SPELLING_OPTIONS = ("decimal", "date_format", "missing")


def save_predictions(experiment: Experiment, record: FoldRecord, folder: Path) -> None:
    """A fold's test rows by their number in the data, from 0, and what was predicted for them."""
    assert record.test_rows is not None and record.predictions is not None
    dataset, encoder = experiment.dataset, experiment.target_encoder
    frame = encoder.decode(record.predictions)
    chances = encoder.probability_frame(record.predictions)
    keys = {"row": record.test_rows, "fold": record.fold}
    if dataset.id_column is not None:
        keys = {
            dataset.id_column: dataset.aside[dataset.id_column].to_numpy()[record.test_rows]
        } | {
            (f"{name} number" if name == dataset.id_column else name): v for name, v in keys.items()
        }
    keys = {(f"{name} number" if name in frame else name): value for name, value in keys.items()}
    parts = [pd.DataFrame(keys), frame, chances.drop(columns=frame.columns, errors="ignore")]
    write_table(pd.concat(parts, axis=1), folder / PREDICTIONS)


def save_model(experiment: Experiment, model: BlendModel, source: Json, folder: Path) -> None:
    """The final model and its account. `source` is the data set's config."""
    from mtp_study.tracking.predictor import Predictor  # skops is slow to import.

    encoders = experiment.feature_encoder, experiment.target_encoder
    reading = {key: source[key] for key in _SPELLING_OPTIONS if source.get(key) is not None}
    ranges = ranges_of(experiment.table.features)
    Predictor(*encoders, model, experiment.dataset.id_column, reading, ranges).save(
        folder / PREDICTOR
    )
    (folder / ACCOUNT).write_text(model.describe(*encoders) + "\n", "utf-8")


def save_results(experiment: Experiment, archive: Archive, figures: bool) -> None:
    records, folder = archive.records(), archive.results
    names = list(experiment.table.targets.names)
    folds = [record for fold, record in records.items() if fold != FINAL]
    folder.mkdir(exist_ok=True)
    groups = {
        "final" if fold == FINAL else f"fold {fold}": Partition.parse(
            record["partition"], names
        ).genes
        for fold, record in records.items()
    }
    save_table(
        pd.DataFrame({"position": range(len(names)), "target": names} | groups), folder, "groups"
    )
    per_target = per_target_table(folds, names)
    save_table(per_target, folder, "per_target")
    predictions = [pd.read_parquet(archive.fold_folder(r["fold"]) / PREDICTIONS) for r in folds]
    save_table(pd.concat(predictions), folder, "out_of_fold")
    if FINAL in records:
        shutil.copy(archive.fold_folder(FINAL) / ACCOUNT, folder)
    if figures:
        for name, image in _draw(experiment, folds, per_target).items():
            (folder / name).write_bytes(image)


def _draw(experiment: Experiment, folds: list[Json], per_target: pd.DataFrame) -> dict[str, bytes]:
    from mtp_study.analysis.study_figures import draw  # Matplotlib is slow to import.

    names, metric = experiment.table.targets.names, experiment.metric
    scores = pd.DataFrame(
        [
            (record["fold"], method, outcome["validation"], outcome["test"][metric.name])
            for record in folds
            for method, outcome in record["outcomes"].items()
        ],
        columns=["fold", "method", "validation", "test"],
    ).astype({"validation": float, "test": float})
    by_position = per_target.assign(
        target=pd.Index(names).get_indexer(per_target["target"]), test=per_target.get(metric.name)
    )
    history = [pd.DataFrame(r["history"], dtype=float).assign(fold=r["fold"]) for r in folds]
    return draw(
        names=names,
        partitions=[Partition.parse(record["partition"], names) for record in folds],
        scores=scores,
        per_target=by_position if metric.additive else by_position[:0],
        history=pd.concat(history, ignore_index=True),
        metric=metric.name,
        higher_is_better=metric.higher_is_better,
    )
