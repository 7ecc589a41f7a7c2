"""From a grown tree to a model: pruning, shrinkage, and the leaves' predictions."""

from mtp_study.arrays import Floats, Ints
from mtp_study.compiled import inlined, step
from mtp_study.learners.trees.kernels.impurity import NOTHING, combine, deviance, known_weight
from mtp_study.learners.trees.kernels.layout import FIRST, LEAF, WEIGHT, Goal, Settings, Tree, at


@step
def settle(
    settings: Settings, goal: Goal, sums: Floats, tree: Tree, n_nodes: int, notes: Floats
) -> None:
    """Prune, then put each node's estimates in place of its sums."""
    nodes = tree.nodes
    for node in range(n_nodes - 1, -1, -1):
        size, residual, child = 1.0, 0.0, nodes[node]["child"]
        if nodes[node]["feature"] != LEAF:
            combine(sums, node, sums, child, sums, child + 1, 1.0)
            size += notes[child, 0] + notes[child + 1, 0]
            residual = notes[child, 1] + notes[child + 1, 1]
        own, weight = deviance(goal, sums, node), sums[node, WEIGHT]
        if size == 1 or (
            settings.prune and own * _m5(weight, 1.0) ** 2 <= residual * _m5(weight, size) ** 2
        ):
            nodes[node]["feature"], size, residual = LEAF, 1.0, own
        notes[node, 0], notes[node, 1] = size, residual
    noise = (notes[0, 1] / (deviance(goal, sums, 0) + NOTHING)) ** 0.5

    for output in range(goal.n_outputs):
        weight = known_weight(goal, sums, 0, output)
        sums[0, FIRST + output] = sums[0, FIRST + output] / weight if weight > NOTHING else 0.0
    for node in range(n_nodes):
        if nodes[node]["feature"] == LEAF:
            continue
        for child in range(nodes[node]["child"], nodes[node]["child"] + 2):
            for output in range(goal.n_outputs):
                weight, column = known_weight(goal, sums, child, output), FIRST + output
                prior = settings.shrinkage * noise if weight > NOTHING else 1.0
                blend = sums[child, column] + prior * sums[node, column]
                sums[child, column] = blend / (weight + prior)


@inlined
def _m5(weight: float, size: float) -> float:
    """By how much M5 inflates the error of a subtree with `size` nodes."""
    return (weight + 2 * size) / (weight - size) if weight > size else 10.0


@step
def pack(
    tree: Tree,
    n_nodes: int,
    sums: Floats,
    settled: bool,
    offsets: Floats,
    scales: Floats,
    parents: Ints,
) -> int:
    """Drop the nodes that pruning cut off, write the leaves, and count the nodes that remain."""
    nodes, kept, n_leaves, top = tree.nodes, 0, 0, 0
    for node in range(n_nodes):
        parents[node] = -1
    for node in range(n_nodes):
        if node and parents[node] < 0:
            continue
        record, child = nodes[kept], nodes[node]["child"]
        record["feature"], record["threshold"] = nodes[node]["feature"], nodes[node]["threshold"]
        record["gain"], record["weight"] = nodes[node]["gain"], sums[node, WEIGHT]
        if node & 1:
            nodes[parents[node]]["child"] = kept
        if record["feature"] != LEAF:
            parents[child] = parents[child + 1] = kept
        else:
            record["child"], record["gain"], record["threshold"] = n_leaves, 0.0, 0.0
            tree.leaf_starts[n_leaves] = top
            divisor = 1.0 if settled or not sums[node, WEIGHT] else sums[node, WEIGHT]
            for output in range(len(offsets)):
                value = offsets[output] + scales[output] * (sums[node, FIRST + output] / divisor)
                tree.leaf_outputs[at(top)], tree.leaf_values[at(top)] = output, value
                top += value != 0
            n_leaves += 1
        kept += 1
    tree.leaf_starts[n_leaves] = top
    return kept
