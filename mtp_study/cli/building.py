"""From a resolved config to the objects that it names."""

from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate

from mtp_study.errors import InputError, require_choice
from mtp_study.study.fold import Experiment, Setup
from mtp_study.tracking.schema import Json

OPERATIONAL = ("n_jobs", "force", "figures", "notice", "tracking", "cache", "cluster")
"""The config's keys that cannot change a result."""


def build_experiment(config: Json) -> Experiment:
    budget = config["time_budget"]
    if budget is not None and not (isinstance(budget, int | float) and budget >= 0):
        raise InputError(f"time_budget is a number of seconds, not {budget!r}.")
    require_choice("final_model", config["final_model"], [None, True, False])
    require_choice("landscape", config["landscape"], [True, False])
    setup = Setup(
        learner=build("learner", _without_spaces(config["learner"])),
        space=config["learner"].get("space") or {},
        searcher=build("searcher", config["searcher"]),
        protocol=build("protocol", config["protocol"]),
        tuner=build("tune", config["tune"]) if config["tune"] else None,
        **{key: config[key] for key in ("metric", "seed", "ensemble", "landscape")},
    )
    return Experiment(build("dataset", config["dataset"]), setup)


def build(group: str, settings: Json) -> Any:
    try:
        return instantiate(settings, _convert_="all")
    except InstantiationException as error:
        cause = error.__cause__
        if isinstance(cause, InputError):
            raise cause from None
        if isinstance(cause, TypeError | ImportError):
            raise InputError(f"Cannot build the {group}: {str(cause).splitlines()[0]}") from error
        raise


def _without_spaces(value: Any) -> Any:
    """A search space belongs to the tuning, not to the learner's constructor."""
    if isinstance(value, dict):
        return {key: _without_spaces(each) for key, each in value.items() if key != "space"}
    return [_without_spaces(each) for each in value] if isinstance(value, list) else value
