"""A predictor as an MLflow model. Stored models name this module as their loader."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import mlflow.pyfunc
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from mtp_study.tracking.schema import COLUMNS, Json

if TYPE_CHECKING:
    from mtp_study.tracking.predictor import Predictor

_TYPES = {"f": "double", "i": "long", "u": "long", "b": "boolean"}


def save_mlflow_model(predictor: Path, folder: Path, study: Json) -> None:
    columns = json.loads(predictor.with_name(COLUMNS).read_text("utf-8"))
    signature = ModelSignature(
        # A typed input would refuse whole numbers for a double, and an empty cell for a long. The
        # predictor checks the values itself, and the metadata says what each column holds.
        Schema([ColSpec(AnyType(), name) for name in columns["features"]]),
        Schema(
            [ColSpec(_TYPES.get(kind, "string"), name) for name, kind in columns["targets"].items()]
        ),
        ParamSchema([ParamSpec("probabilities", "boolean", False)]),
    )
    mlflow.pyfunc.save_model(
        str(folder),
        loader_module=__name__,
        data_path=str(predictor),
        signature=signature,
        metadata={"features": columns["features"]},
        pip_requirements=[
            f"{name}=={version}"
            for name, version in study["versions"].items()
            if name in ("numba", "numpy", "scikit-learn")
        ],
    )


def _load_pyfunc(path: str) -> "Predictor":
    # Here, because skops takes a second to import and logging does not need it.
    from mtp_study.tracking.predictor import Predictor

    return Predictor.load(Path(path))
