"""A tree as text that a person can follow."""

from typing import Any

import numpy as np
import pandas as pd

from mtp_study.arrays import Floats
from mtp_study.data.encoding import FeatureEncoder, TargetEncoder
from mtp_study.learners.trees.kernels.layout import LEAF, Tree


def tested_features(nodes: Any) -> Any:
    return np.where(nodes["feature"] < LEAF, LEAF - 1 - nodes["feature"], nodes["feature"])[()]


def tree_rules(tree: Tree, n_outputs: int, features: FeatureEncoder, targets: TargetEncoder) -> str:
    leaves, lines = _leaf_texts(tree, n_outputs, targets), []
    # A stack and not recursion: trees on sparse data are thousands of levels deep.
    waiting = [(0, 0, "")]
    while waiting:
        position, depth, heading = waiting.pop()
        node, indent = tree.nodes[position], "  " * depth
        if heading:
            lines.append(indent[2:] + heading)
        if node["feature"] == LEAF:
            lines.append(
                f"{indent}{leaves[node['child']]}  [n = {round(float(node['weight']), 1):g}]"
            )
        else:
            waiting.append((node["child"] + 1, depth + 1, "else:"))
            waiting.append((node["child"], depth + 1, f"if {_condition(tree, node, features)}:"))
    return "\n".join(lines)


def _condition(tree: Tree, node: Any, features: FeatureEncoder) -> str:
    """Rows that lack the value follow the "else", or both branches, unless it says otherwise."""
    name = features.names[tested_features(node)]
    is_empty_set = node["feature"] < LEAF and not tree.subsets[int(node["threshold"])]
    if is_empty_set or node["threshold"] == -np.inf:
        return f"{name} is {'missing' if is_empty_set else 'known'}"
    return _comparison(tree, node, features) + " or missing" * int(node["share"] == 1)


def _comparison(tree: Tree, node: Any, features: FeatureEncoder) -> str:
    is_set, threshold, feature = node["feature"] < LEAF, node["threshold"], tested_features(node)
    name, categories = features.names[feature], features.categories[feature]
    if features.kinds[feature] == "date":
        moment = pd.Timestamp(round(threshold * 86_400), unit="s")
        return f"{name} > {str(moment).removesuffix(' 00:00:00')}"
    if categories is None:
        return f"{name} > {threshold:.12g}"
    after = tree.subsets[int(threshold) :]
    chosen = [str(categories[code]) for code in (after[1 : after[0] + 1] if is_set else [1])]
    return f"{name} is {chosen[0]}" if len(chosen) == 1 else f"{name} in {{{', '.join(chosen)}}}"


def _leaf_texts(tree: Tree, n_outputs: int, targets: TargetEncoder) -> list[str]:
    counts = np.diff(tree.leaf_starts)
    outputs = np.zeros((len(counts), n_outputs))
    outputs[np.repeat(np.arange(len(counts)), counts), tree.leaf_outputs] = tree.leaf_values
    blocks = zip(targets.names, targets.classes, targets.probabilities(outputs), strict=True)
    columns = [
        [f"{name} = {text}" for text in _predictions(block, classes)]
        for name, classes, block in blocks
    ]
    return [", ".join(texts) for texts in zip(*columns, strict=True)]


def _predictions(block: Floats, classes: Any) -> list[str]:
    if classes is not None:
        return [f"{classes[row.argmax()]} ({row.max():.0%})" for row in block]
    # Enough digits to tell the leaves apart, also on top of a large offset.
    spread = np.ptp(block)
    digits = 4 + (max(int(np.log10(np.abs(block).max() / spread)), 0) if spread else 2)
    return [f"{float(f'{value:.{digits}g}'):.15g}" for value in block[:, 0]]
