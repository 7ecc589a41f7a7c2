"""A study's results on disk. They land here first, and MLflow is filled from here.

mlruns/studies/<identity>/
    study.json           what was asked, and the state: running, finished, failed or killed
    unlogged             exists until MLflow has everything
    folds/<n or final>/  record.json and the fold's tables; appears whole or not at all
    optuna/              a journal a fold
    results/             what the parent run holds
"""

import json
import math
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from mtp_study.data.export import write_table
from mtp_study.tracking.record import FoldRecord
from mtp_study.tracking.schema import FORMAT, HOME, LANDSCAPE, Json, check_format

FINAL = "final"
STUDIES = HOME / "studies"
_MOST_ROWS_AS_TEXT = 100_000


class Archive:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.results = folder / "results"
        self.lock = FileLock(folder.with_suffix(".lock"))
        self._unlogged = folder / "unlogged"

    @classmethod
    def unlogged(cls) -> list["Archive"]:
        return [cls(marker.parent) for marker in sorted(STUDIES.glob("*/unlogged"))]

    def read(self) -> Json | None:
        path = self.folder / "study.json"
        if not path.exists():
            return None
        study: Json = json.loads(path.read_text("utf-8"))
        check_format(study, path)
        return study

    def update(self, **changes: Any) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self._unlogged.touch()
        write_json(self.folder / "study.json", (self.read() or {"format": FORMAT}) | changes)

    @property
    def is_unlogged(self) -> bool:
        return self._unlogged.exists()

    def mark_logged(self) -> None:
        self._unlogged.unlink(missing_ok=True)

    def clear(self) -> None:
        # Without this file the rest counts for nothing, should the deletion be cut short.
        (self.folder / "study.json").unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def fold_folder(self, fold: int | str) -> Path:
        return self.folder / "folds" / str(fold)

    def journal(self, fold: int | str) -> Path:
        return self.folder / "optuna" / f"{fold}.log"

    def records(self) -> dict[int | str, Json]:
        """The finished folds in order, and last the final search."""
        folders = (self.folder / "folds").glob("*")
        found = [json.loads((path / "record.json").read_text("utf-8")) for path in folders]
        found.sort(key=lambda record: math.inf if record["fold"] == FINAL else record["fold"])
        return {record["fold"]: record for record in found}

    @contextmanager
    def adding(self, record: FoldRecord, names: list[str]) -> Iterator[Path]:
        """Store a fold, with whatever else the caller writes into the folder given."""
        draft = self.folder / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        fold = FINAL if record.fold is None else record.fold
        plain = ["groups_fitted", "seconds", "steps", "out_of_time", "undefined_targets", "notes"]
        stored = {name: getattr(record, name) for name in [*plain, "tuned"]} | {
            "fold": fold,
            "ended": time.time(),
            "partition": record.partition.named(names),
            "outcomes": {method: asdict(each) for method, each in record.outcomes.items()},
            "history": record.tables["history"].to_dict("list"),
        }
        write_json(draft / "record.json", stored)
        for name, table in record.tables.items():
            if name in ("test_groups", "test_sample"):
                write_table(table, draft / LANDSCAPE)
            elif name != "history":
                save_table(table, draft, name)
        if record.fold is not None:
            save_table(per_target_table([stored], names), draft, "per_target")
        yield draft
        self.fold_folder(fold).parent.mkdir(exist_ok=True)
        draft.rename(self.fold_folder(fold))


def per_target_table(records: list[Json], names: list[str]) -> pd.DataFrame:
    """A row for each fold, method and target, and a column a metric."""
    frames = [
        pd.DataFrame(
            {"fold": record["fold"], "method": method, "target": names}
            | {k: pd.array(v, dtype=float) for k, v in outcome["per_target"].items()}
        )
        for record in records
        for method, outcome in record["outcomes"].items()
    ]
    return pd.concat(frames, ignore_index=True)


def save_table(table: pd.DataFrame, folder: Path, name: str) -> None:
    """As CSV, which MLflow's UI shows, unless it is too long to look at."""
    write_table(
        table, folder / f"{name}.{'csv' if len(table) <= _MOST_ROWS_AS_TEXT else 'parquet'}"
    )


def write_json(path: Path, value: Json) -> None:
    """Whole or not at all, and with null for NaN, which JSON lacks."""
    plain = json.loads(json.dumps(value, default=str), parse_constant=lambda _: None)
    draft = path.with_name(f".{path.name}.part")
    draft.write_text(json.dumps(plain, indent=1, ensure_ascii=False), "utf-8")
    draft.replace(path)
