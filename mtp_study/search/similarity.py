"""Cluster the targets by how alike they are, and let the scorer pick the cut."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from mtp_study.arrays import Floats
from mtp_study.data.table import Targets
from mtp_study.errors import InputError, require_choice, require_count
from mtp_study.partition import Group, Partition
from mtp_study.scoring.metrics import Metric, mean_of_defined
from mtp_study.search.affinity import MEASURES
from mtp_study.search.searcher import Heuristic
from mtp_study.search.state import Search

USUAL_CUTS = 20
_CUTS_IN_A_STEP = 4


@dataclass(kw_only=True, repr=False, eq=False)
class SimilaritySearcher(Heuristic):
    """Tries `n_cuts` levels of an average-linkage tree, or resolutions of Louvain's method."""

    measure: str = "correlation"
    clustering: Literal["hierarchical", "communities"] = "hierarchical"
    n_cuts: int = USUAL_CUTS

    def check(self, targets: Targets, metric: Metric) -> None:
        super().check(targets, metric)
        require_choice("measure", self.measure, MEASURES)
        require_choice("clustering", self.clustering, ["hierarchical", "communities"])
        require_count("n_cuts", self.n_cuts, 1)
        if self.measure == "gain":
            metric.require_additive("Measured gain", targets)
        if self.measure in ("jaccard", "conditional") and not targets.n_classes.all():
            raise InputError(f"The measure {self.measure} needs classes. Use correlation.")

    def explore(self, search: Search) -> None:
        affinity = MEASURES[self.measure](search)
        if self.clustering == "communities":
            cuts = list(communities(affinity, self.n_cuts, search.problem.seed))
        else:
            cuts = hierarchy(affinity, self.n_cuts)
        for start in range(0, len(cuts), _CUTS_IN_A_STEP):
            search.evaluate(cuts[start : start + _CUTS_IN_A_STEP])
        if self.clustering == "hierarchical" and search.problem.metric.additive:
            search.evaluate([mixed_levels(search, cuts)])


def hierarchy(affinity: Floats, n_cuts: int) -> list[Partition]:
    """Levels of the tree between global and local; if not all, then more of the coarse ones."""
    n_targets = len(affinity)
    if n_targets < 3:
        return []
    wanted = set(range(2, n_targets))
    if n_cuts < len(wanted):
        wanted = set(
            np.geomspace(2, n_targets, n_cuts, endpoint=False).round().astype(int).tolist()
        )
    merges = linkage(squareform(affinity.max() - affinity, checks=False), "average")
    clusters: dict[int, Group] = {target: (target,) for target in range(n_targets)}
    cuts = []
    for number, (a, b) in enumerate(merges[:, :2].astype(int).tolist(), n_targets):
        clusters[number] = clusters.pop(a) + clusters.pop(b)
        if len(clusters) in wanted:
            cuts.append(Partition.from_groups(clusters.values()))
    return cuts[::-1]


def communities(affinity: Floats, n_cuts: int, seed: int) -> Iterator[Partition]:
    import networkx  # Slow to import, and only needed here.

    weights = np.maximum(affinity, 0) * (1 - np.eye(len(affinity)))
    graph = networkx.from_numpy_array(weights)
    for resolution in np.geomspace(0.5, 4, n_cuts):
        found = networkx.community.louvain_communities(graph, resolution=resolution, seed=seed)
        yield Partition.from_groups(found)


def mixed_levels(search: Search, cuts: list[Partition]) -> Partition:
    """The best partition that cuts each branch at its own level, from the levels already scored."""
    scored = set(search.candidates())
    levels = [*search.baselines.values(), *(cut for cut in cuts if cut in scored)]
    groups = list(dict.fromkeys(group for level in levels for group in level))
    losses = np.nan_to_num(mean_of_defined(search.scorer.group_losses(groups).values))
    return best_levels(dict(zip(groups, losses.tolist(), strict=True)))


def best_levels(costs: dict[Group, float]) -> Partition:
    """The cheapest partition from the groups of one hierarchy, its single targets included."""
    chosen: dict[int, Group] = {}
    for group in sorted(costs, key=len):
        inside = dict.fromkeys(chosen[target] for target in group if target in chosen)
        if not inside or costs[group] <= sum(costs[part] for part in inside):
            chosen |= dict.fromkeys(group, group)
    return Partition.from_groups(set(chosen.values()))
