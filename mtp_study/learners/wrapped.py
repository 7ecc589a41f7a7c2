"""Any scikit-learn estimator as a learner."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import compose, dummy, impute, linear_model, multioutput, neighbors, preprocessing
from sklearn.base import clone, is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.kernel_ridge import KernelRidge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from mtp_study.arrays import Floats, Ints
from mtp_study.data.table import Features, Table, Targets
from mtp_study.errors import InputError
from mtp_study.learners.base import Fitter, Learner, Model
from mtp_study.learners.estimator import Classifier, Regressor
from mtp_study.learners.inputs import Inputs, dense
from mtp_study.learners.outputs import OutputScale, as_probabilities, by_known_rows
from mtp_study.partition import Group

# An estimator with one of these inside prepares its own features, so it gets them as they are.
_PREPARERS = (
    compose.ColumnTransformer, impute.KNNImputer, impute.SimpleImputer,
    preprocessing.FunctionTransformer, preprocessing.OneHotEncoder, preprocessing.OrdinalEncoder,
    preprocessing.TargetEncoder,
)  # fmt: skip
# These take many targets and fit each on its own. Their subclasses need not.
_INDEPENDENT = (
    dummy.DummyClassifier, dummy.DummyRegressor, KernelRidge, linear_model.ElasticNet,
    linear_model.Lasso, linear_model.LinearRegression, linear_model.Ridge,
    multioutput.MultiOutputClassifier, multioutput.MultiOutputRegressor,
    neighbors.KNeighborsClassifier, neighbors.KNeighborsRegressor, OneVsRestClassifier,
)  # fmt: skip
_CALIBRATION_FOLDS = 5


def as_learner(estimator: Any) -> Learner:
    """A learner as it is; any other estimator wrapped, to work in the data's own units."""
    return estimator if isinstance(estimator, Learner) else Wrapped(estimator, scale=False)


class Wrapped(Learner):
    """A scikit-learn regressor or classifier, fitted to each group.

    Gaps are filled and categories one-hot encoded, unless `estimator` holds a `ColumnTransformer`,
    imputer or encoder: then it gets a frame with the features' names, and categories as codes.
    With `scale`, numeric targets and prepared features are standardised.

    A regressor learns classes as 0/1 columns. Targets are fitted together where the estimator can
    and they are known on the same rows, and otherwise apart.
    """

    takes_weights = True

    def __init__(self, estimator: Any, *, scale: bool = True) -> None:
        self.estimator = estimator
        self.scale = scale

    def prepare(self, table: Table) -> "WrappedFitter":
        self._check_estimator()
        self.refuse_unusable_weights(table)
        numeric = np.flatnonzero(table.targets.n_classes == 0)
        if is_classifier(self.estimator) and len(numeric):
            raise InputError(
                f"{type(self.estimator).__name__} is a classifier, but target "
                f"{table.targets.names[numeric[0]]!r} is numeric. Use a regressor."
            )
        return WrappedFitter(self.estimator, self.scale, table)

    def targets_interact(self, targets: Targets) -> bool:
        self._check_estimator()
        independent = type(_last_step(self.estimator)[1]) in _INDEPENDENT
        return _fits_together(self.estimator, targets) and not independent

    def refuse_unusable_weights(self, table: Table) -> None:
        last = _last_step(self.estimator)[1]
        if table.weights is not None and not has_fit_parameter(last, "sample_weight"):
            raise InputError(f"{type(last).__name__} cannot use sample_weight.")

    def _check_estimator(self) -> None:
        methods = ("fit", "predict", "get_params", "__sklearn_tags__")
        if isinstance(self.estimator, type) or not all(hasattr(self.estimator, m) for m in methods):
            raise InputError(
                f"{self.estimator!r} is not a scikit-learn regressor or classifier. "
                "Give an instance of one, such as Ridge()."
            )


@dataclass(frozen=True)
class WrappedModel(Model):
    """`estimators[i]` predicts the outputs `columns[i]`; the other outputs are constant."""

    inputs: Inputs | None
    takes_sparse: bool
    estimators: list[Any]
    columns: list[list[Ints]]
    scale: OutputScale
    constants: Floats

    @property
    def size(self) -> int:
        return sum(_size(_last_step(estimator)[1]) for estimator in self.estimators)

    def predict(self, features: Features) -> Floats:
        X = _named(features) if self.inputs is None else self.inputs.transform(features)
        X = dense(X) if sparse.issparse(X) and not self.takes_sparse else X
        outputs = np.tile(self.constants, (len(features), 1))
        for estimator, columns in zip(self.estimators, self.columns, strict=True):
            at = np.concatenate(columns)
            if is_classifier(estimator):
                outputs[:, at] = _probabilities(estimator, X, [len(own) for own in columns])
            else:
                scores = np.asarray(estimator.predict(X)).reshape(len(features), -1)
                outputs[:, at] = self.scale.means[at] + self.scale.spreads[at] * scores
        return as_probabilities(outputs, self.scale.n_classes)


class WrappedFitter(Fitter):
    def __init__(self, estimator: Any, scale: bool, table: Table) -> None:
        self._estimator, self._table = estimator, table
        tags = get_tags(estimator)
        self._takes_sparse = tags.input_tags.sparse
        self._inputs: Inputs | None = None
        if any(isinstance(part, _PREPARERS) for part in estimator.get_params().values()):
            self._X = _named(table.features)
        else:
            scaled = scale and not tags.input_tags.positive_only
            self._inputs, X = Inputs.fit_transform(
                table,
                "linear" if scaled else "none",
                keep_gaps=tags.input_tags.allow_nan and not scaled,
            )
            self._X = X if self._takes_sparse else dense(X)
        self._moments = moments = OutputScale.fit(table)
        standardized = (moments.n_classes == 0) & bool(scale and not tags.target_tags.positive_only)
        self._scale = replace(
            moments,
            means=np.where(standardized, moments.means, 0),
            spreads=np.where(standardized, moments.spreads, 1),
        )

    def fit(self, group: Group, n_jobs: int = 1) -> WrappedModel:
        table, outputs = self._table.select(group), self._table.targets.outputs(group)
        targets, scale = table.targets, self._scale.select(outputs)
        values, varying = scale.standardize(targets.values), self._moments.spreads[outputs] > 0
        together = _fits_together(self._estimator, targets)
        estimators, columns = [], []
        for rows, alike in by_known_rows(table):
            blocks = [own for target in alike if varying[own := targets.outputs([target])].any()]
            if not (together or is_classifier(self._estimator)):
                blocks = [output[None] for own in blocks for output in own]
            for fitted in [blocks] if together and blocks else [[own] for own in blocks]:
                estimators.append(self._fit(rows, [values[np.ix_(rows, own)] for own in fitted]))
                columns.append(fitted)
        constants = self._moments.means[outputs]
        return WrappedModel(self._inputs, self._takes_sparse, estimators, columns, scale, constants)

    def _fit(self, rows: Ints, blocks: list[Floats]) -> Any:
        estimator = clone(self._estimator)
        if is_classifier(estimator):
            codes = [
                block.argmax(axis=1) if block.shape[1] > 1 else block[:, 0] for block in blocks
            ]
            y = np.column_stack(codes).astype(np.int64)
        else:
            y = np.hstack(blocks)
        if y.shape[1] == 1 and get_tags(_last_step(estimator)[1]).target_tags.single_output:
            y = y[:, 0]
        if is_classifier(estimator) and not hasattr(estimator, "predict_proba"):
            estimator = _calibrated(estimator, y)
        weights = self._table.weights
        extra = (
            {} if weights is None else {f"{_last_step(estimator)[0]}sample_weight": weights[rows]}
        )
        X = self._X.iloc[rows] if isinstance(self._X, pd.DataFrame) else self._X[rows]
        try:
            return estimator.fit(X, y, **extra)
        except ValueError as error:  # How scikit-learn refuses settings and data.
            raise InputError(
                f"{type(self._estimator).__name__} cannot be fitted: {error}"
            ) from error


def _last_step(estimator: Any) -> tuple[str, Any]:
    """The estimator at the end of any pipelines, after the prefix of its parameters."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator


def _fits_together(estimator: Any, targets: Targets) -> bool:
    tags = get_tags(_last_step(estimator)[1])
    if not is_classifier(estimator):
        return bool(tags.target_tags.multi_output)
    takes_labels = tags.classifier_tags.multi_label and (targets.n_classes == 2).all()
    return hasattr(estimator, "predict_proba") and bool(
        tags.target_tags.multi_output or takes_labels
    )


def _calibrated(classifier: Any, codes: Any) -> Any:
    """The classifier with probabilities from its scores: on inner folds, if classes allow it."""
    n_folds = min(_CALIBRATION_FOLDS, int(np.unique(codes, return_counts=True)[1].min()))
    rows = np.arange(len(codes))
    folds = n_folds if n_folds > 1 else [(rows, rows)]
    return CalibratedClassifierCV(classifier, cv=folds, ensemble=False)


def _probabilities(classifier: Any, X: Any, widths: list[int]) -> Floats:
    chances, classes = classifier.predict_proba(X), classifier.classes_
    if not isinstance(chances, list):
        if chances.shape[1] == len(widths):
            # Networks and chains give one column a label.
            return np.asarray(chances)
        chances, classes = [chances], [classes]
    blocks = []
    for block, seen, width in zip(chances, classes, widths, strict=True):
        blocks.append(block @ (np.asarray(seen)[:, None] == (np.arange(width) if width > 1 else 1)))
    return np.hstack(blocks)


def _named(features: Features) -> pd.DataFrame:
    frame = pd.DataFrame(dense(features.values), columns=list(features.names))
    for name, n_categories in zip(features.names, features.n_categories, strict=True):
        if n_categories:
            codes = frame[name].fillna(-1).astype(np.int64)
            frame[name] = pd.Categorical.from_codes(codes, np.arange(n_categories + 1).astype(str))
    return frame


def _size(estimator: Any) -> int:
    if hasattr(estimator, "tree_"):
        return int(estimator.tree_.node_count // 2)
    if hasattr(estimator, "estimators_"):
        members = estimator.estimators_
        return sum(map(_size, members.flat if isinstance(members, np.ndarray) else members))
    return int(np.size(getattr(estimator, "coef_", 0)))


class WrappedRegressor(Regressor, Wrapped):
    """Any regressor, on tables with categories and gaps. See `Wrapped`."""


class WrappedClassifier(Classifier, Wrapped):
    """Any estimator, on many labels or classes. See `Wrapped`."""
