"""The final model with its encoders, stored with skops so that loading runs no pickle."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED

import numpy as np
import pandas as pd
import skops.io

from mtp_study.arrays import Floats
from mtp_study.data.encoding import FeatureEncoder, TargetEncoder
from mtp_study.data.novelty import far_out, unseen_categories
from mtp_study.data.table import Features
from mtp_study.errors import InputError
from mtp_study.learners.base import Model
from mtp_study.tracking.archive import write_json
from mtp_study.tracking.schema import COLUMNS, check_format

FORMAT = 1
_TRUSTED_PACKAGES = ("mtp_study", "sklearn", "numpy", "scipy", "xgboost")
_TRUSTED_TYPES = ("builtins.bytearray", "builtins.range", "collections.OrderedDict")


@dataclass(frozen=True)
class Predictor:
    """`reading` holds how the training file spelled its numbers, dates and empty cells.

    `ranges` are its features' lowest and highest values.
    """

    features: FeatureEncoder
    targets: TargetEncoder
    model: Model
    id_column: str | None
    reading: dict[str, Any]
    ranges: Floats

    def doubts(self, features: Features) -> list[str]:
        """How the rows differ from the training rows, if they do. Dates are expected to move on."""
        dated = np.array(self.features.kinds) == "date"
        return unseen_categories(features) + far_out(features, np.where(dated, np.nan, self.ranges))

    def predict(self, rows: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """Values and classes, or with the parameter `probabilities` a column for each class."""
        probabilities = bool(params and params.get("probabilities"))
        return self.predict_encoded(self.features.transform(rows), probabilities)

    def predict_encoded(self, features: Features, probabilities: bool) -> pd.DataFrame:
        outputs = self.model.predict(features)
        if probabilities:
            return self.targets.probability_frame(outputs)
        return self.targets.decode(outputs)

    def save(self, path: Path) -> None:
        skops.io.dump(
            {"format": FORMAT, "predictor": self}, path, compression=ZIP_DEFLATED, compresslevel=1
        )
        # Beside it, so that the signature can be written without loading the model.
        kinds = ["f" if classes is None else classes.dtype.kind for classes in self.targets.classes]
        columns = {
            "features": dict(zip(self.features.names, self.features.kinds, strict=True)),
            "targets": dict(zip(self.targets.names, kinds, strict=True)),
        }
        write_json(path.with_name(COLUMNS), columns)

    @staticmethod
    def load(path: Path, allowed: Iterable[str] = ()) -> "Predictor":
        """Refuses types from packages other than ours, the `allowed` and MTP_STUDY_ALLOW's."""
        types = skops.io.get_untrusted_types(file=path)
        packages = {*_TRUSTED_PACKAGES, *allowed, *os.environ.get("MTP_STUDY_ALLOW", "").split(",")}
        foreign = [
            t for t in types if t.partition(".")[0] not in packages and t not in _TRUSTED_TYPES
        ]
        if foreign:
            package = foreign[0].partition(".")[0]
            raise InputError(
                f"The model holds {', '.join(foreign)}. If you trust its source, pass "
                f"--allow {package}, or set MTP_STUDY_ALLOW={package}."
            )
        stored = skops.io.load(path, trusted=types)
        check_format(stored, "The model", FORMAT)
        predictor: Predictor = stored["predictor"]
        return predictor
