"""The paper's tree, written the slow and obvious way, as the oracle of the compiled engine."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import entr


@dataclass
class Node:
    mean: np.ndarray
    weight: float
    squares: np.ndarray
    deviance: float
    feature: int = -1
    says_yes: object = None
    share: float = 0.0
    children: tuple = ()

    def leaves(self):
        return [leaf for child in self.children for leaf in child.leaves()] or [self]

    def predict(self, row):
        if not self.children:
            return self.mean
        yes, no = self.children
        if np.isnan(row[self.feature]):
            return self.share * yes.predict(row) + (1 - self.share) * no.predict(row)
        return (yes if self.says_yes(row[self.feature]) else no).predict(row)


class NaiveTree:
    def __init__(self, table, learner):
        self.X, self.n_categories = table.features.values, table.features.n_categories
        self.Y, self.learner = table.targets.values, learner
        self.n_classes = np.repeat(table.targets.n_classes, table.targets.widths)
        weights = np.ones(len(table)) if table.weights is None else table.weights
        weights = weights * ~np.isnan(self.Y).all(axis=1)
        self.emphasis = self._emphasis(table.targets, weights)
        self.root = self._grow(weights, np.zeros(self.Y.shape[1]), 0)

    @property
    def size(self):
        return len(self.root.leaves()) - 1

    def predict(self, X):
        return np.array([self.root.predict(row) for row in X])

    def predict_shrunk(self, X, shrinkage):
        """For complete numeric targets: keep n / (n + prior) of each step down the tree."""
        small = min(16, self.root.weight / 4)

        def unexplained(node):
            if node.children and node.weight > small:
                return sum(map(unexplained, node.children))
            return node.squares

        priors = shrinkage * unexplained(self.root) / self.root.squares

        def shrunk(node, estimate):
            copy = replace(node, mean=estimate, children=())
            if node is self.root or node.weight >= priors.min():
                steps = [
                    (c.mean - node.mean) * c.weight / (c.weight + priors) for c in node.children
                ]
                copy.children = tuple(map(shrunk, node.children, (estimate + s for s in steps)))
            return copy

        root = shrunk(self.root, self.root.mean)
        return np.array([root.predict(row) for row in X])

    def _moments(self, weights):
        """Each output's known weight, mean and sum of squared deviations."""
        cell_weights = weights[:, None] * ~np.isnan(self.Y)
        known, Y = cell_weights.sum(axis=0), np.nan_to_num(self.Y)
        mean = (cell_weights * Y).sum(axis=0) / np.where(known > 0, known, 1)
        return known, mean, (cell_weights * (Y - mean) ** 2).sum(axis=0)

    def _impurities(self, weights):
        known, mean, squares = self._moments(weights)
        if self.learner.criterion == "gini":
            return squares
        mean = np.where(self.n_classes > 0, mean, 0).clip(0, 1)
        entropy = known * (entr(mean) + (self.n_classes == 2) * entr(1 - mean))
        return np.where(self.n_classes > 0, entropy, squares)

    def _emphasis(self, targets, weights):
        if targets.n_classes.all():
            halved = (self.n_classes > 2) & (self.learner.criterion == "gini")
            return np.where(halved, 0.5, 1) / len(targets)
        each = self._impurities(weights) / np.maximum(self._moments(weights)[0], 1e-300)
        by_target = np.add.reduceat(each, targets.offsets[:-1])
        by_target[by_target < 1e-20] = 1
        return 1 / np.repeat(by_target, targets.widths) / len(targets)

    def _gain(self, weights, feature, says_yes, gaps):
        """`gaps` is the side that missing values count for, or None to leave them out."""
        missing = np.isnan(self.X[:, feature])
        counted = weights * ~missing if gaps is None else weights
        is_yes = np.where(missing, bool(gaps), says_yes(self.X[:, feature]))
        yes, no = counted * is_yes, counted * ~is_yes
        if min(yes.sum(), no.sum()) < self.learner.min_samples_leaf - 1e-9:
            return -np.inf
        removed = self._impurities(counted) - self._impurities(yes) - self._impurities(no)
        gain = removed @ self.emphasis
        return gain if gain >= 1e-9 else -np.inf

    def _tests(self, weights, feature):
        column = self.X[weights > 0, feature]
        values, has_gaps = np.unique(column[~np.isnan(column)]), np.isnan(column).any()
        learns = has_gaps and self.learner.missing == "learn"
        if self.n_categories[feature] > 2:
            return [self._subset(weights, feature, values, learns)]
        midpoints = self.learner.thresholds == "midpoint"
        cuts = list(((values[:-1] + values[1:]) / 2 if midpoints else values[:-1])[::-1])
        tries = [(cut, None) for cut in cuts]
        if learns:
            tries = [(cut, False) for cut in [*cuts, -np.inf]] + [(cut, True) for cut in cuts]
        elif has_gaps and self.learner.missing == "paper" and self.Y.shape[1] == 1:
            tries = [(cut, True) for cut in [*values[-1:], *cuts]]
        return [(lambda x, cut=cut: x > cut, gaps) for cut, gaps in tries]

    def _subset(self, weights, feature, values, learns):
        def test(chosen):
            return (lambda x: np.isin(x, chosen)), (-1 in chosen if learns else None)

        chosen, best = [], -np.inf
        while True:
            grown = None
            for value in np.setdiff1d([-1, *values] if learns else values, chosen):
                gain = self._gain(weights, feature, *test([*chosen, value]))
                if gain > best + 1e-11:
                    best, grown = gain, [*chosen, value]
            if grown is None:
                return test(chosen)
            chosen = grown

    def _chance(self, weights, feature):
        column = self.X[weights > 0, feature]
        counted = column if self.learner.missing == "learn" else column[~np.isnan(column)]
        return (
            max(len(np.unique(counted)) - 2, 0) / max(len(column) - 1, 1) / self.Y.shape[1] ** 0.5
        )

    def _grow(self, weights, fallback, depth):
        known, mean, squares = self._moments(weights)
        mean = np.where(known > 0, mean, fallback)
        node = Node(mean, weights.sum(), squares, squares @ self.emphasis)
        best = -np.inf
        for feature in range(self.X.shape[1] if depth != self.learner.max_depth else 0):
            for says_yes, side in self._tests(weights, feature):
                gain = self._gain(weights, feature, says_yes, side)
                if self.learner.discount_sets and self.n_categories[feature] > 2:
                    gain = max(gain - self._chance(weights, feature) * node.deviance, gain / 1000)
                if gain > max(best + 1e-6, 1e-9):
                    best, node.feature, node.says_yes, gaps = gain, feature, says_yes, side
        if node.feature < 0:
            return node
        column = self.X[:, node.feature]
        missing, yes = np.isnan(column), node.says_yes(column)
        if gaps is None:
            node.share = weights[yes].sum() / weights[~missing].sum()
        elif self.learner.missing == "learn":
            node.share = float(gaps)
        else:
            node.share = weights[yes | missing].sum() / weights.sum()
        sides = np.where(missing, node.share, yes), np.where(missing, 1 - node.share, ~yes)
        node.children = tuple(self._grow(weights * side, node.mean, depth + 1) for side in sides)
        if self.learner.pruning == "m5" and _m5_prunes(node):
            node.children = ()
        return node


def _m5_prunes(node):
    n, leaves = node.weight, node.leaves()

    def error(deviance, k):
        return np.sqrt(deviance / n) * ((n + 2 * k) / (n - k) if n > k + 1e-9 else 10)

    subtree = error(sum(leaf.deviance for leaf in leaves), 2 * len(leaves) - 1)
    return error(node.deviance, 1) <= subtree
