"""The settings of trees and forests, and their scikit-learn estimators."""

import math
from numbers import Integral, Real
from typing import Any, ClassVar

from sklearn.utils.validation import check_is_fitted

from mtp_study.arrays import Floats
from mtp_study.data.table import Table
from mtp_study.errors import InputError, require_choice, require_count
from mtp_study.learners.base import Learner, resolve_seed
from mtp_study.learners.estimator import Classifier, Regressor
from mtp_study.learners.trees.fitter import TreeFitter
from mtp_study.learners.trees.kernels.layout import BLEND, LEARN, PAPER, Settings

_MISSING = {"learn": LEARN, "blend": BLEND, "paper": PAPER}
_WEIGHT_ROUNDING = 1e-9
_FEATURES_A_SORT_COSTS = 5


class _Trees(Learner):
    """What trees and forests share."""

    takes_weights: ClassVar[bool] = True
    criterion: str
    min_samples_leaf: int
    max_depth: int | None
    thresholds: str
    missing: str
    discount_sets: bool

    def rules(self: Any) -> str:
        """The fitted tests and leaves as readable text."""
        check_is_fitted(self)
        return str(self.model_.rules(self.feature_encoder_, self.target_encoder_))

    @property
    def feature_importances_(self: Any) -> Floats:
        """Each feature's share of the impurity that the fitted tests remove."""
        check_is_fitted(self)
        importances: Floats = self.model_.importances()
        return importances

    def _settings(self, table: Table) -> Settings:
        """The settings of one unpruned tree on all rows and features."""
        require_choice("criterion", self.criterion, ["gini", "entropy"])
        require_choice("missing", self.missing, _MISSING)
        require_choice("discount_sets", self.discount_sets, [True, False])
        require_count("min_samples_leaf", self.min_samples_leaf, 1)
        if self.max_depth is not None:
            require_count("max_depth", self.max_depth, 1)
        return Settings(
            least_weight=float(self.min_samples_leaf) - _WEIGHT_ROUNDING,
            max_depth=min(int(self.max_depth or len(table)), len(table)),
            n_drawn=len(table.features.n_categories),
            redraw=False,
            random_cuts=self.thresholds == "random",
            midpoints=self.thresholds == "midpoint",
            missing=_MISSING[self.missing],
            discount=bool(self.discount_sets),
            bootstrap=False,
            prune=False,
            shrinkage=0.0,
            keep_lists=True,
        )


class ClusteringTree(_Trees):
    """A predictive clustering tree: one tree whose leaves predict all targets.

    Parameters
    ----------
    criterion : "gini" or "entropy"
        The impurity of targets with classes. Numeric targets use their variance.
    min_samples_leaf : int
        The least row weight on each side of a test.
    max_depth : int or None
        The most tests on a path.
    thresholds : "midpoint" or "value"
        Cut halfway between two training values, or at the lower one as the paper does.
    missing : "learn", "blend" or "paper"
        Rows that lack a tested value go to the side that suits them best, or to both sides.
        "paper" is "blend" with a quirk of the paper's runs on single targets (docs/trees.md).
    discount_sets : bool
        Take from a nominal test's gain what so many categories would gain by chance.
    pruning : None or "m5"
        The paper's pruning.
    shrinkage : float
        How strongly a leaf is pulled towards its ancestors where the data is noisy; 0 for not.
    """

    def __init__(
        self,
        *,
        criterion: str = "gini",
        min_samples_leaf: int = 1,
        max_depth: int | None = None,
        thresholds: str = "midpoint",
        missing: str = "learn",
        discount_sets: bool = True,
        pruning: str | None = None,
        shrinkage: float = 40.0,
    ) -> None:
        self.criterion = criterion
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.thresholds = thresholds
        self.missing = missing
        self.discount_sets = discount_sets
        self.pruning = pruning
        self.shrinkage = shrinkage

    def prepare(self, table: Table) -> TreeFitter:
        require_choice("thresholds", self.thresholds, ["midpoint", "value"])
        require_choice("pruning", self.pruning, [None, "m5"])
        if not isinstance(self.shrinkage, Real) or not 0 <= self.shrinkage < math.inf:
            raise InputError(f"shrinkage must be a number from 0 up, not {self.shrinkage!r}.")
        settings = self._settings(table)._replace(
            prune=self.pruning == "m5", shrinkage=float(self.shrinkage)
        )
        return TreeFitter(table, settings, self.criterion == "entropy", n_trees=1, seed=0, n_jobs=1)


class ClusteringForest(_Trees):
    """A random forest of unpruned predictive clustering trees.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    criterion, min_samples_leaf, max_depth, missing, discount_sets
        As in `ClusteringTree`.
    max_features : int, float, "sqrt", "log2" or None
        How many features a node draws: a count, a share, the square root, the paper's
        floor(log2 D) + 1, or all.
    redraw : bool
        Whether a node draws on when those features allow no test. In the paper it becomes a leaf.
    thresholds : "midpoint", "value" or "random"
        As in `ClusteringTree`, or one random test for each drawn feature.
    bootstrap : bool
        Whether each tree has its own sample of the rows, drawn with replacement.
    random_state : int, RandomState or None
    n_jobs : int or None
        Threads for `fit` and `predict`; -1 for all cores. Results do not depend on it.
    """

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        criterion: str = "gini",
        min_samples_leaf: int = 1,
        max_depth: int | None = None,
        max_features: float | str | None = "sqrt",
        redraw: bool = True,
        thresholds: str = "midpoint",
        missing: str = "learn",
        discount_sets: bool = True,
        bootstrap: bool = True,
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.max_features = max_features
        self.redraw = redraw
        self.thresholds = thresholds
        self.missing = missing
        self.discount_sets = discount_sets
        self.bootstrap = bootstrap
        self.random_state = random_state
        self.n_jobs = n_jobs

    def has_out_of_bag(self) -> bool:
        return bool(self.bootstrap)

    def prepare(self, table: Table) -> TreeFitter:
        require_count("n_estimators", self.n_estimators, 1)
        require_choice("thresholds", self.thresholds, ["midpoint", "value", "random"])
        require_choice("redraw", self.redraw, [True, False])
        require_choice("bootstrap", self.bootstrap, [True, False])
        settings = self._settings(table)
        n_drawn = self._n_drawn(settings.n_drawn)
        settings = settings._replace(
            n_drawn=n_drawn,
            redraw=bool(self.redraw),
            bootstrap=bool(self.bootstrap),
            keep_lists=not settings.random_cuts
            and n_drawn * _FEATURES_A_SORT_COSTS >= settings.n_drawn,
        )
        entropy, seed = self.criterion == "entropy", resolve_seed(self.random_state)
        return TreeFitter(table, settings, entropy, self.n_estimators, seed, self.n_jobs or 1)

    def _n_drawn(self, n_features: int) -> int:
        wanted: Any = self.max_features
        if isinstance(wanted, Integral):
            require_count("max_features", wanted, 1)
            return min(int(wanted), n_features)
        if isinstance(wanted, Real) and 0 < float(wanted) <= 1:
            return max(int(float(wanted) * n_features), 1)
        named = {"sqrt": math.isqrt(n_features), "log2": n_features.bit_length(), None: n_features}
        if not isinstance(wanted, str | None) or wanted not in named:
            raise InputError(
                f"max_features is a count, a share up to 1, sqrt, log2 or None, not {wanted!r}."
            )
        return named[wanted]


class ExtraTrees(ClusteringForest):
    """Extremely randomised trees: a `ClusteringForest` with random thresholds, on all rows."""

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        criterion: str = "gini",
        min_samples_leaf: int = 1,
        max_depth: int | None = None,
        max_features: float | str | None = 0.3,
        redraw: bool = True,
        thresholds: str = "random",
        missing: str = "learn",
        discount_sets: bool = True,
        bootstrap: bool = False,
        random_state: Any = None,
        n_jobs: int | None = -1,
    ) -> None:
        super().__init__(
            n_estimators=n_estimators,
            criterion=criterion,
            min_samples_leaf=min_samples_leaf,
            max_depth=max_depth,
            max_features=max_features,
            redraw=redraw,
            thresholds=thresholds,
            missing=missing,
            discount_sets=discount_sets,
            bootstrap=bootstrap,
            random_state=random_state,
            n_jobs=n_jobs,
        )


class ClusteringTreeRegressor(Regressor, ClusteringTree):
    """One tree for numeric or mixed targets. See `ClusteringTree`."""


class ClusteringTreeClassifier(Classifier, ClusteringTree):
    """One tree for labels and classes. See `ClusteringTree`."""


class ClusteringForestRegressor(Regressor, ClusteringForest):
    """A random forest for numeric or mixed targets. See `ClusteringForest`."""


class ClusteringForestClassifier(Classifier, ClusteringForest):
    """A random forest for labels and classes. See `ClusteringForest`."""


class ExtraTreesRegressor(Regressor, ExtraTrees):
    """Extremely randomised trees for numeric or mixed targets. See `ClusteringForest`."""


class ExtraTreesClassifier(Classifier, ExtraTrees):
    """Extremely randomised trees for labels and classes. See `ClusteringForest`."""
