"""Find which targets to predict together, learn whether it helps, and get the model."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Resolved on first use, so that `mtp-study --help` does not wait for numba or scikit-learn.
_EXPORTS = {
    "data.files": ["load_rows"],
    "data.loading": ["load_dataset"],
    "errors": ["InputError"],
    "learners.boosting": ["BoostingClassifier", "BoostingRegressor"],
    "learners.chain": ["ChainClassifier", "ChainRegressor"],
    "learners.knn": ["KnnClassifier", "KnnRegressor"],
    "learners.linear.mean_regularized": ["MeanRegularizedClassifier", "MeanRegularizedRegressor"],
    "learners.linear.ridge": ["RidgeClassifier", "RidgeRegressor"],
    "learners.local_boosting.learner": ["LocalBoostingClassifier", "LocalBoostingRegressor"],
    "learners.partitioned": ["PartitionedClassifier", "PartitionedRegressor"],
    "learners.shared_net": ["SharedNetClassifier", "SharedNetRegressor"],
    "learners.stacking": ["StackingClassifier", "StackingRegressor"],
    "learners.thresholded": ["ThresholdedClassifier"],
    "learners.wrapped": ["WrappedClassifier", "WrappedRegressor"],
    "learners.trees": [
        "ClusteringForestClassifier",
        "ClusteringForestRegressor",
        "ClusteringTreeClassifier",
        "ClusteringTreeRegressor",
        "ExtraTreesClassifier",
        "ExtraTreesRegressor",
    ],
    "partition": ["Partition"],
    "search.auto": ["AutoSearcher"],
    "search.estimators": ["PartitionSearchClassifier", "PartitionSearchRegressor"],
    "search.exhaustive": ["ExhaustiveSearcher"],
    "search.greedy": ["GreedySearcher"],
    "search.portfolio": ["Portfolio"],
    "search.sampled": ["GeneticSearcher", "RandomSearcher", "TpeSearcher"],
    "search.samplers": ["GeneticSampler", "PartitionSampler"],
    "search.searcher": ["FixedSearcher", "GlobalSearcher", "LocalSearcher"],
    "search.similarity": ["SimilaritySearcher"],
    "search.tuning": ["Tuner"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
