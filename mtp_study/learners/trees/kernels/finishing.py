"""From a grown tree to a model: pruning, shrinkage, and the leaves' predictions."""

import math

from mtp_study.arrays import Floats, Ints
from mtp_study.compiled import inlined, step
from mtp_study.learners.trees.kernels.impurity import NOTHING, combine, deviance, known_weight
from mtp_study.learners.trees.kernels.layout import FIRST, LEAF, WEIGHT, Goal, Outputs, Tree, at

_SMALL_NODE = 16
_NO_NOISE = 1e-10


@step
def sum_upwards(
    goal: Goal, sums: Floats, tree: Tree, n_nodes: int, m5: bool, notes: Floats
) -> None:
    """Give each test the sums of its leaves, and prune by `m5` on the way."""
    nodes = tree.nodes
    for node in range(n_nodes - 1, -1, -1):
        size, residual, child = 1.0, 0.0, nodes[node]["child"]
        if nodes[node]["feature"] != LEAF:
            combine(sums, node, sums, child, sums, child + 1, 1.0)
            size += notes[child, 0] + notes[child + 1, 0]
            residual = notes[child, 1] + notes[child + 1, 1]
        own, weight = deviance(goal, sums, node), sums[node, WEIGHT]
        if size == 1 or (m5 and own * _m5(weight, 1.0) ** 2 <= residual * _m5(weight, size) ** 2):
            nodes[node]["feature"], size, residual = LEAF, 1.0, own
        notes[node, 0], notes[node, 1] = size, residual


@inlined
def _m5(weight: float, size: float) -> float:
    """By how much M5 inflates the error of a subtree with `size` nodes."""
    return (weight + 2 * size) / (weight - size) if weight > size else 10.0


@step
def weigh_noise(
    goal: Goal, sums: Floats, tree: Tree, weights: Floats, owners: Ints, work: Floats, stack: Ints
) -> None:
    """Put in `work[0]` the share of each target's variance that is left inside small nodes.

    Small nodes and not leaves, since leaves fit the noise too. A constant target gets infinity.
    """
    left, whole, nodes = work[0], work[1], tree.nodes
    for output in range(goal.n_outputs):
        left[output] = 0
    for row in range(len(weights)):
        for output in range(goal.n_outputs):
            left[output] += weights[row] * goal.rows[row, at(FIRST + output)] ** 2
    for output in range(goal.n_outputs):
        whole[output] = left[output] - _explained(goal, sums, 0, output)
    small, n_waiting, stack[0] = min(_SMALL_NODE, sums[0, WEIGHT] / 4), 1, 0
    while n_waiting:
        n_waiting -= 1
        node = stack[n_waiting]
        if nodes[node]["feature"] == LEAF or sums[node, WEIGHT] <= small:
            for output in range(goal.n_outputs):
                left[output] -= _explained(goal, sums, node, output)
        else:
            stack[n_waiting], stack[n_waiting + 1] = nodes[node]["child"], nodes[node]["child"] + 1
            n_waiting += 2
    # The classes of one target share a value, so that their probabilities still add up to 1.
    start, within, total = 0, 0.0, 0.0
    for output in range(goal.n_outputs):
        within, total = within + left[output], total + whole[output]
        if output + 1 == goal.n_outputs or owners[output + 1] != owners[output]:
            share = within / total if total > NOTHING else math.inf
            for member in range(start, output + 1):
                left[member] = share if share > _NO_NOISE else 0.0
            start, within, total = output + 1, 0.0, 0.0


@inlined
def _explained(goal: Goal, sums: Floats, node: int, output: int) -> float:
    weight = known_weight(goal, sums, node, output)
    return sums[at(node), at(FIRST + output)] ** 2 / weight if weight > NOTHING else 0.0


@step
def estimate(
    goal: Goal, sums: Floats, tree: Tree, shrinkage: float, work: Floats, stack: Ints, path: Floats
) -> None:
    """Put each leaf's estimates in place of its sums.

    A node of weight n keeps n / (n + shrinkage * noise) of its step from its parent's mean. Where
    that is under half for every target, it becomes a leaf. An unknown output keeps its parent's.
    """
    nodes, priors, faintest = tree.nodes, work[0], math.inf
    for output in range(goal.n_outputs):
        priors[output] = shrinkage * priors[output] if shrinkage else 0.0
        faintest = min(faintest, priors[output])
        weight = known_weight(goal, sums, 0, output)
        sums[0, FIRST + output] = sums[0, FIRST + output] / weight if weight > NOTHING else 0.0
        path[0, output] = 0
    # `path` holds for each waiting node how far its estimate is from its own mean.
    n_waiting, stack[0] = 1, 0
    while n_waiting:
        top = n_waiting - 1
        node = stack[top]
        if nodes[node]["feature"] == LEAF or (node and sums[node, WEIGHT] < faintest):
            nodes[node]["feature"], n_waiting = LEAF, top
            for output in range(goal.n_outputs):
                sums[node, at(FIRST + output)] += path[top, output]
            continue
        for side in range(1, -1, -1):
            child = stack[top + side] = nodes[node]["child"] + side
            for output in range(goal.n_outputs):
                weight, column = known_weight(goal, sums, child, output), at(FIRST + output)
                above, pull = sums[node, column], path[top, output]
                if weight > NOTHING:
                    mean = sums[child, column] / weight
                    pull += (above - mean) * (1 - weight / (weight + priors[output]))
                    above = mean
                sums[child, column], path[top + side, output] = above, pull
        n_waiting += 1


@step
def pack(
    tree: Tree,
    n_nodes: int,
    sums: Floats,
    estimated: bool,
    outputs: Outputs,
    own: Ints,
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
        record["share"] = nodes[node]["share"]
        if node & 1:
            nodes[parents[node]]["child"] = kept
        if record["feature"] != LEAF:
            parents[child] = parents[child + 1] = kept
        else:
            record["child"] = n_leaves
            record["gain"] = record["threshold"] = record["share"] = 0.0
            tree.leaf_starts[n_leaves] = top
            divisor = 1.0 if estimated or not sums[node, WEIGHT] else sums[node, WEIGHT]
            for output in range(len(own)):
                source, value = at(own[output]), sums[at(node), at(FIRST + output)] / divisor
                value = outputs.offsets[source] + outputs.scales[source] * value
                if outputs.are_classes[source]:
                    value = 0.0 if value < 0 else 1.0 if value > 1 else value
                tree.leaf_outputs[at(top)], tree.leaf_values[at(top)] = output, value
                top += value != 0
            n_leaves += 1
        kept += 1
    tree.leaf_starts[n_leaves] = top
    return kept
