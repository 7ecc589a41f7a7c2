"""A fitted tree or forest."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import effective_n_jobs

from mtp_study.arrays import Floats, Ints
from mtp_study.data.encoding import FeatureEncoder, TargetEncoder
from mtp_study.data.table import Features
from mtp_study.errors import InputError
from mtp_study.learners.base import Model
from mtp_study.learners.trees.inputs import as_rows
from mtp_study.learners.trees.kernels.layout import LEAF, Tree
from mtp_study.learners.trees.kernels.predicting import add_predictions
from mtp_study.learners.trees.rules import tested_features, tree_rules

_DESCENTS_WORTH_A_THREAD = 20_000


@dataclass(eq=False)
class TreeModel(Model):
    """The mean of some trees. Each is stored as the plain tuple of a `Tree`'s arrays."""

    arrays: list[tuple[Any, ...]]
    n_features: int
    n_outputs: int
    n_jobs: int

    @property
    def trees(self) -> list[Tree]:
        return [Tree(*(np.require(part, requirements="W") for part in own)) for own in self.arrays]

    @property
    def size(self) -> int:
        return sum(len(tree.nodes) // 2 for tree in self.trees)

    def predict(self, features: Features) -> Floats:
        rows, trees = as_rows(features), self.trees
        if rows.n_features != self.n_features:
            raise InputError(f"The model needs {self.n_features} features, not {rows.n_features}.")
        outputs = np.zeros((rows.n_rows, self.n_outputs))

        def predict_part(chosen: Ints) -> None:
            for tree in trees:
                add_predictions(tree, rows, chosen, outputs)

        # Threads take rows and not trees, so that each row's sum has one order.
        worthwhile = rows.n_rows * len(trees) // _DESCENTS_WORTH_A_THREAD
        n_parts = min(effective_n_jobs(self.n_jobs), worthwhile)
        if n_parts > 1:
            with ThreadPoolExecutor(n_parts) as threads:
                list(threads.map(predict_part, np.array_split(np.arange(rows.n_rows), n_parts)))
        else:
            predict_part(np.arange(rows.n_rows))
        if len(trees) > 1:
            outputs /= len(trees)
        return outputs

    def importances(self) -> Floats:
        """Each feature's share of the impurity that the tests remove; zeros if there is no test."""
        gains = np.zeros(self.n_features)
        for tree in self.trees:
            tests = tree.nodes[tree.nodes["feature"] != LEAF]
            gains += np.bincount(tested_features(tests), tests["gain"], self.n_features)
        return gains / (gains.sum() or 1)

    def rules(self, features: FeatureEncoder, targets: TargetEncoder) -> str:
        """The tests and leaves as indented text, in the user's names and spellings."""
        texts = [tree_rules(tree, self.n_outputs, features, targets) for tree in self.trees]
        if len(texts) == 1:
            return texts[0]
        return "\n\n".join(f"Tree {i} of {len(texts)}\n{text}" for i, text in enumerate(texts, 1))
