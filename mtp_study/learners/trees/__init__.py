"""Predictive clustering trees and their forests, on one compiled engine."""

from mtp_study.learners.trees.learners import (
    ClusteringForest,
    ClusteringForestClassifier,
    ClusteringForestRegressor,
    ClusteringTree,
    ClusteringTreeClassifier,
    ClusteringTreeRegressor,
    ExtraTrees,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
)

ENGINE_VERSION: int = 3
"""Part of the key of cached scores. Raise it with any change to what a tree predicts."""

__all__ = [
    "ENGINE_VERSION",
    "ClusteringForest",
    "ClusteringForestClassifier",
    "ClusteringForestRegressor",
    "ClusteringTree",
    "ClusteringTreeClassifier",
    "ClusteringTreeRegressor",
    "ExtraTrees",
    "ExtraTreesClassifier",
    "ExtraTreesRegressor",
]
