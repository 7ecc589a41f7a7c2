"""The scikit-learn faces of a learner: `class KnnRegressor(Regressor, Knn)` is an estimator."""

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from mtp_study.arrays import Floats
from mtp_study.data.containers import faithful, frame_or_matrix
from mtp_study.data.encoding import FeatureEncoder, TargetEncoder
from mtp_study.data.novelty import unseen_categories
from mtp_study.data.table import Table
from mtp_study.errors import InputError
from mtp_study.learners.base import Model


class Estimator:
    """Encodes users' data for a learner, and decodes what its model predicts."""

    _classes_only: ClassVar[bool]
    model_: Model

    if TYPE_CHECKING:

        def prepare(self, table: Table) -> Any: ...

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # scikit-learn reads from the signature of `fit` whether weights are supported.
        if getattr(cls, "takes_weights", False) and cls.fit is Estimator.fit:
            cls.fit = Estimator._fit_weighted  # type: ignore[method-assign]
        super().__init_subclass__(**kwargs)

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on features (rows, features) and targets (rows,) or (rows, targets)."""
        return self._fit_weighted(X, y)

    def _fit_weighted(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit on features (rows, features), targets (rows,) or (rows, targets), and weights."""
        table = self._encode(X, y, sample_weight)
        n_jobs = effective_n_jobs(getattr(self, "n_jobs", 1))
        self.model_ = self.prepare(table).fit(tuple(range(len(table.targets))), n_jobs)
        return self

    # A method found under another name than its own would not survive pickling.
    _fit_weighted.__name__ = "fit"

    def predict(self, X: Any) -> Any:
        """Predictions in the form that the targets had: a frame, a matrix or a vector."""
        outputs = self._outputs(X)
        if not (self._from_frame or _has_classes(self)):
            return outputs[:, 0] if self._from_vector else outputs
        predictions = self.target_encoder_.decode(outputs)
        if self._from_frame:
            return predictions.set_axis(X.index) if isinstance(X, pd.DataFrame) else predictions
        values = predictions.to_numpy()
        return np.array(values[:, 0] if self._from_vector else values)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.multi_output = True
        if tags.classifier_tags is not None:
            tags.classifier_tags.multi_label = True
        return tags

    def _encode(self, X: Any, y: Any, sample_weight: Any = None) -> Table:
        if y is None:
            raise InputError("This estimator requires y to be passed, but the target y is None.")
        self.feature_encoder_ = FeatureEncoder.fit(X)
        self.target_encoder_ = TargetEncoder.fit(y, classes_only=self._classes_only)
        table = Table(self.feature_encoder_.transform(X), self.target_encoder_.transform(y))
        validate_data(self, X, skip_check_array=True)
        check_consistent_length(table.features.values, table.targets.values)
        self._from_frame = isinstance(y, pd.DataFrame)
        self._from_vector = len(y.shape if hasattr(y, "shape") else np.asarray(y).shape) == 1
        self.n_outputs_ = len(table.targets)
        if self._classes_only:
            classes = list(self.target_encoder_.classes)
            self.classes_ = classes[0] if self._from_vector else classes
        if sample_weight is None:
            return table
        return replace(table, weights=_checked_weights(sample_weight, len(table)))

    def _outputs(self, X: Any) -> Floats:
        check_is_fitted(self)
        if not (isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_")):
            X = frame_or_matrix(X)
            validate_data(self, X, reset=False, skip_check_array=True)
        features = self.feature_encoder_.transform(X)
        # A few new categories are usual, as in any cross-validation.
        for doubt in unseen_categories(features, least_share=0.5):
            warnings.warn(doubt, stacklevel=3)
        return self.model_.predict(features)

    def _probabilities(self, X: Any) -> Any:
        outputs = self._outputs(X)
        blocks = self.target_encoder_.probabilities(outputs)
        return blocks[0] if self._from_vector else blocks

    def _against_truth(self, X: Any, y: Any, weights: Any) -> tuple[Floats, Floats, Floats]:
        """True and predicted outputs, with hard predictions for classes, and the rows' weights."""
        outputs = self._outputs(X)
        predicted = self.target_encoder_.decode(outputs)
        truth, guess = (self.target_encoder_.transform(Y).values for Y in (y, predicted))
        n_rows = len(truth)
        return (
            truth,
            guess,
            _checked_weights(np.ones(n_rows) if weights is None else weights, n_rows),
        )


def _has_classes(estimator: Estimator) -> bool:
    return any(classes is not None for classes in estimator.target_encoder_.classes)


class Regressor(Estimator, RegressorMixin):
    """For numeric targets. In a frame, targets of text or categories may stand beside them."""

    _classes_only = False

    @available_if(_has_classes)
    def predict_proba(self, X: Any) -> Any:
        """An array a target: (rows, classes), or a numeric target's predictions as one column."""
        return self._probabilities(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R2 over the known cells, averaged over the outputs."""
        truth, guess, weights = self._against_truth(X, y, sample_weight)
        scores = [
            r2_score(truth[known, i], guess[known, i], sample_weight=weights[known])
            for i, known in enumerate(~np.isnan(truth.T))
            if known.any()
        ]
        return float(np.mean(scores))


class Classifier(Estimator, ClassifierMixin):
    """For targets that are all labels or classes."""

    _classes_only = True

    def predict_proba(self, X: Any) -> Any:
        """A list with an array (rows, classes) a target; that array alone if y was a vector."""
        return self._probabilities(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows in which every known cell is right."""
        truth, guess, weights = self._against_truth(X, y, sample_weight)
        return float(np.average(((truth == guess) | np.isnan(truth)).all(axis=1), weights=weights))


def _checked_weights(sample_weight: Any, n_rows: int) -> Floats:
    weights: Floats = check_array(
        faithful(sample_weight),
        ensure_2d=False,
        dtype=np.float64,
        copy=True,
        input_name="sample_weight",
    )
    if weights.shape != (n_rows,):
        raise InputError(f"sample_weight has shape {weights.shape}; expected ({n_rows},).")
    if (weights < 0).any() or not weights.any():
        raise InputError("Sample weights must not be negative, and not all zero.")
    return weights
