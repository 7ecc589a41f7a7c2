"""The metrics by name: which targets each suits, its direction, and whether it adds up."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from mtp_study.arrays import Bools, Floats, Ints
from mtp_study.data.table import Targets
from mtp_study.errors import InputError, unknown_name
from mtp_study.scoring.cells import Cells, Truth, ratio


@dataclass(frozen=True)
class Metric:
    """The method of `Cells` with this name. An additive one is a mean of per-target scores.

    `undefined` is the score of a target that has none on the scored rows; NaN leaves it out.
    """

    name: str
    kind: Literal["numeric", "classes", "any"]
    higher_is_better: bool
    additive: bool = True
    undefined: float = np.nan

    @property
    def sign(self) -> int:
        """Turns a score into a loss, and back."""
        return -1 if self.higher_is_better else 1

    def suits(self, targets: Targets) -> Bools:
        numeric = targets.n_classes == 0
        return np.asarray((self.kind == "any") | (numeric == (self.kind == "numeric")))

    def by_target(self, cells: Cells) -> Floats:
        scores: Floats = getattr(cells, self.name)()
        return np.where(np.isnan(scores), self.undefined, scores)

    def overall(self, cells: Cells) -> float:
        if self.additive:
            return float(mean_of_defined(self.by_target(cells)))
        return float(getattr(cells, self.name)())

    def require_additive(self, user: str, targets: Targets) -> None:
        if not self.additive:
            usable = [metric.name for metric in _suitable(targets) if metric.additive]
            raise InputError(
                f"{user} needs a metric that adds over targets, and {self.name} does not. "
                f"These would work: {', '.join(usable)}. So would searcher=ga or greedy."
            )


METRICS = {
    metric.name: metric
    for metric in [
        Metric("mae", "numeric", False),
        Metric("mse", "numeric", False),
        Metric("rmse", "numeric", False),
        Metric("rrmse", "any", False),
        Metric("r2", "any", True),
        Metric("auroc", "classes", True),
        Metric("average_precision", "classes", True),
        Metric("f1_macro", "classes", True),
        Metric("hamming_loss", "classes", False),
        Metric("f1_micro", "classes", True, additive=False),
        Metric("f1_samples", "classes", True, additive=False),
        Metric("subset_accuracy", "classes", True, additive=False),
    ]
}


def choose_metric(
    name: str | None, targets: Targets, *, raw_units: bool = False, undefined_auroc: float = np.nan
) -> Metric:
    """The named metric, or the default: AUROC for classes, else relative RMSE or raw MAE."""
    if name is None:
        numeric = targets.n_classes == 0
        name = "auroc" if not numeric.any() else "mae" if raw_units and numeric.all() else "rrmse"
    if (metric := METRICS.get(str(name).lower())) is None:
        raise InputError(f"{unknown_name('metric', name, METRICS)} All: {', '.join(METRICS)}.")
    if not (suited := metric.suits(targets)).all():
        raise InputError(
            f"The metric {name} cannot score the target {targets.names[suited.argmin()]!r}. "
            f"These would work: {', '.join(metric.name for metric in _suitable(targets))}."
        )
    return _with_undefined(metric, undefined_auroc)


def measure_all(
    truth: Truth, outputs: Floats, undefined_auroc: float = np.nan
) -> tuple[dict[str, float], dict[str, list[float]]]:
    """Every metric over the targets that it suits, and the additive ones by target too."""
    overall, by_target = {}, {}
    cells_of_kind: dict[str, Cells] = {}
    for metric in (_with_undefined(metric, undefined_auroc) for metric in METRICS.values()):
        suited: Ints = np.flatnonzero(metric.suits(truth.targets))
        if not suited.size:
            continue
        if metric.kind not in cells_of_kind:
            predicted = outputs.T[truth.targets.outputs(suited)]
            cells_of_kind[metric.kind] = Cells(truth, suited, predicted)
        cells = cells_of_kind[metric.kind]
        overall[metric.name] = metric.overall(cells)
        if metric.additive:
            scores = np.full(len(truth.targets), np.nan)
            scores[suited] = metric.by_target(cells)
            by_target[metric.name] = scores.tolist()
    return overall, by_target


def mean_of_defined(values: Floats) -> Floats:
    """The mean along the last axis without the NaNs; NaN, and no warning, if nothing is left."""
    return ratio(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))


def spread(values: Floats) -> Floats:
    """The standard deviation along the last axis without the NaNs; NaN if under two are left."""
    squares = np.nansum((values - mean_of_defined(values)[..., None]) ** 2, axis=-1)
    return np.sqrt(ratio(squares, (~np.isnan(values)).sum(axis=-1) - 1))


def standard_error(values: Floats) -> Floats:
    return ratio(spread(values), np.sqrt((~np.isnan(values)).sum(axis=-1)))


def _suitable(targets: Targets) -> list[Metric]:
    return [metric for metric in METRICS.values() if metric.suits(targets).all()]


def _with_undefined(metric: Metric, undefined_auroc: float) -> Metric:
    return replace(metric, undefined=undefined_auroc) if metric.name == "auroc" else metric
