"""Gradient boosting with XGBoost's multi-output trees: each tree serves the whole group."""

from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mtp_study.arrays import Floats
from mtp_study.data.table import Features, Table
from mtp_study.errors import InputError, require_count, require_share
from mtp_study.learners.base import Fitter, Learner, Model, resolve_seed
from mtp_study.learners.estimator import Classifier, Regressor
from mtp_study.learners.inputs import Inputs, as_row_counts
from mtp_study.learners.outputs import OutputScale, cell_weights
from mtp_study.learners.settings import require_number
from mtp_study.partition import Group


class Boosting(Learner):
    """Boosted trees on squared error for numeric targets and cross-entropy for classes.

    The settings are XGBoost's. It comes with the extra `mtp-study[boosting]`.
    """

    takes_weights = True

    def __init__(
        self,
        n_estimators: int = 200,
        *,
        learning_rate: float = 0.08,
        max_depth: int = 4,
        subsample: float = 0.8,
        colsample_bynode: float = 0.3,
        reg_lambda: float = 3.0,
        max_bin: int = 32,
        n_jobs: int | None = -1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.subsample = subsample
        self.colsample_bynode = colsample_bynode
        self.reg_lambda = reg_lambda
        self.max_bin = max_bin
        self.n_jobs = n_jobs
        self.random_state = random_state

    def prepare(self, table: Table) -> "BoostingFitter":
        _xgboost()
        require_count("n_estimators", self.n_estimators, 1)
        require_count("max_depth", self.max_depth, 1)
        require_count("max_bin", self.max_bin, 2)
        require_number("learning_rate", self.learning_rate, positive=True)
        require_number("reg_lambda", self.reg_lambda)
        require_share("subsample", self.subsample)
        require_share("colsample_bynode", self.colsample_bynode)
        settings = self.get_params()
        for ours in ("n_estimators", "n_jobs", "random_state"):
            del settings[ours]
        settings["seed"] = resolve_seed(self.random_state)
        table = replace(table, weights=as_row_counts(table.weights, len(table)))
        # Centred, because XGBoost's 32-bit floats would lose a feature with a large offset.
        inputs, X = Inputs.fit_transform(table, "centered", keep_gaps=True)
        return BoostingFitter(table, inputs, X, settings, self.n_estimators)


@dataclass(frozen=True)
class BoostingModel(Model):
    """`trees` is the booster in XGBoost's own binary JSON, which holds no code."""

    inputs: Inputs
    trees: NDArray[np.uint8]
    n_tests: int
    scale: OutputScale

    @property
    def size(self) -> int:
        return self.n_tests

    def predict(self, features: Features) -> Floats:
        booster = _xgboost().Booster({"nthread": 1}, model_file=bytearray(self.trees.data))
        X = self.inputs.transform(features)
        X = sparse.csr_matrix(X) if sparse.issparse(X) else X
        margins = booster.inplace_predict(X, predict_type="margin")
        return self.scale.link(margins.reshape(len(features), -1).astype(np.float64))


@dataclass(frozen=True)
class BoostingFitter(Fitter):
    table: Table
    inputs: Inputs
    X: Any
    settings: dict[str, Any]
    n_rounds: int

    def fit(self, group: Group, n_jobs: int = 1) -> BoostingModel:
        xgboost, table = _xgboost(), self.table.select(group)
        scale, values, weights = OutputScale.fit(table), table.targets.values, cell_weights(table)

        # An objective of our own masks missing cells, and lets kinds of targets share a tree.
        def objective(margins: Floats, _: Any) -> tuple[Floats, Floats]:
            margins = margins.reshape(values.shape).astype(np.float64)
            return weights * scale.gradient(margins, values), weights * scale.curvature(margins)

        settings = self.settings | {
            "multi_strategy": "multi_output_tree",
            "num_target": values.shape[1],
            "base_score": 0,
            # It counts curvature, of which a rare label has little. reg_lambda restrains leaves.
            "min_child_weight": 1e-3,
            "nthread": n_jobs,
        }
        matrix = xgboost.QuantileDMatrix(self.X, max_bin=settings["max_bin"], nthread=n_jobs)
        booster = xgboost.train(settings, matrix, self.n_rounds, obj=objective)
        n_tests = int(sum(booster.get_score(importance_type="weight").values()))
        return BoostingModel(
            self.inputs, np.frombuffer(booster.save_raw(), np.uint8), n_tests, scale
        )


def _xgboost() -> ModuleType:
    try:
        import xgboost
    except ImportError as error:
        raise InputError("Boosting needs XGBoost: pip install 'mtp-study[boosting]'") from error
    return xgboost  # type: ignore[no-any-return]


class BoostingRegressor(Regressor, Boosting):
    """Multi-output boosted trees for regression. See `Boosting`."""


class BoostingClassifier(Classifier, Boosting):
    """Multi-output boosted trees for labels and classes. See `Boosting`."""
