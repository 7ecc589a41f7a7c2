"""A partition as an Optuna trial's genes, and back."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from optuna.distributions import CategoricalDistribution
from optuna.trial import FrozenTrial, Trial

from mtp_study.partition import Partition

MOST_REAL_GENES = 32
"""Above this many targets a trial's distributions would dwarf it, so the genome is packed."""


class Genome:
    """Target i has the parameter `gene_i`, from 0 to i; or all are in the attribute `genome`."""

    def __init__(self, n_targets: int, packed: bool | None = None) -> None:
        self.packed = n_targets > MOST_REAL_GENES if packed is None else packed
        self.positions = {f"gene_{target}": target for target in range(n_targets)}

    @cached_property
    def distributions(self) -> dict[str, CategoricalDistribution]:
        real = {} if self.packed else self.positions
        return {name: CategoricalDistribution(range(target + 1)) for name, target in real.items()}

    def params(self, partition: Partition) -> dict[str, int]:
        return {} if self.packed else dict(zip(self.positions, partition.genes, strict=True))

    def attributes(self, partition: Partition) -> dict[str, str]:
        return {"genome": " ".join(map(str, partition.genes))} if self.packed else {}

    def suggest(self, trial: Trial) -> Partition:
        """Ask the trial's sampler for each real gene."""
        return Partition.from_genes(
            trial.suggest_categorical(name, distribution.choices)
            for name, distribution in self.distributions.items()
        )

    def read(self, trial: FrozenTrial) -> Partition | None:
        """The trial's partition, or None if it has none."""
        if self.packed:
            genome = trial.user_attrs.get("genome")
            return None if genome is None else Partition.from_genes(genome.split())
        params: Mapping[str, Any] = trial.params
        if not params.keys() >= self.positions.keys():
            return None
        return Partition.from_genes(params[name] for name in self.positions)
