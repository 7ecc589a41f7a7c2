"""A learner's search space, as its YAML file spells it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import yaml
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from sklearn.base import clone

from mtp_study.configs import CONF
from mtp_study.errors import InputError, unknown_name
from mtp_study.learners.base import Learner

Settings = dict[str, Any]


def shipped_space(learner: Learner) -> Settings:
    """The ranges in the config file of the learner's class."""
    paths = [path for path in CONF.glob("learner/*.yaml") if not path.stem.startswith("paper_")]
    configs = [yaml.safe_load(path.read_bytes()) for path in paths]
    spaces = {each["_target_"].rpartition(".")[2]: each.get("space", {}) for each in configs}
    return next((spaces[cls.__name__] for cls in type(learner).mro() if cls.__name__ in spaces), {})


class Space:
    """Each setting has `low`, `high` and perhaps `log`, or `choices`. None takes it out."""

    def __init__(self, learner: Learner, ranges: Mapping[str, Mapping[str, Any] | None]) -> None:
        self._learner = learner
        self._choices: dict[str, dict[str, Any]] = {}
        self.distributions = {
            name: self._distribution(name, spec)
            for name, spec in ranges.items()
            if spec is not None
        }
        if not self.distributions:
            raise InputError(
                "There is nothing to tune. Give a range, such as "
                "'+learner.space.NAME={low:1,high:9}', or in Python space={'NAME': {'low': ...}}."
            )

    def settings(self, params: Mapping[str, Any]) -> Settings:
        """The learner's settings among a trial's parameters."""
        return {
            name: self._choices[name][params[name]] if name in self._choices else params[name]
            for name in self.distributions
        }

    def learner(self, settings: Settings) -> Learner:
        learner: Learner = clone(self._learner).set_params(**settings)
        return learner

    def grid(self, points: int) -> dict[str, list[Any]]:
        """Every choice, and this many evenly spaced points of each range."""
        grid: dict[str, list[Any]] = {}
        for name, distribution in self.distributions.items():
            if isinstance(distribution, FloatDistribution | IntDistribution):
                spaced = np.geomspace if distribution.log else np.linspace
                values = spaced(distribution.low, distribution.high, points)
                if isinstance(distribution, IntDistribution):
                    values = values.round().astype(int)
                grid[name] = np.unique(values).tolist()
            else:
                grid[name] = list(self._choices[name])
        return grid

    def _distribution(self, name: str, spec: Mapping[str, Any]) -> BaseDistribution:
        if name not in (known := self._learner.get_params()):
            raise unknown_name("setting of the learner", name, known)
        try:
            if "choices" in spec:
                # By their text, since Optuna cannot store a choice that is a list.
                self._choices[name] = {str(choice): choice for choice in spec["choices"]}
                return CategoricalDistribution(list(self._choices[name]))
            whole = isinstance(spec["low"], int) and isinstance(spec["high"], int)
            return (IntDistribution if whole else FloatDistribution)(**spec)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"The range of {name} needs low and high (above 0 if log), or choices, not {spec}."
            ) from error
