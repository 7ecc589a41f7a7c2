"""What a config from someone else's store may instantiate."""

from collections.abc import Iterable, Iterator
from typing import Any

from hydra.utils import get_object
from omegaconf import OmegaConf

from mtp_study.configs import CONF
from mtp_study.errors import InputError

_SETTINGS_CLASSES = (
    "mtp_study.learners.",
    "mtp_study.search.",
    "mtp_study.scoring.protocols.",
    "sklearn.",
)


def refuse_foreign(config: Any, allowed: Iterable[str]) -> None:
    """Only our data loaders, and classes defined in our learners and searchers or scikit-learn."""
    packages = tuple(f"{package}." for package in allowed)
    loaders = {OmegaConf.select(OmegaConf.load(p), "_target_") for p in CONF.glob("dataset/*.yaml")}
    for key, value in _leaves(config):
        if "${" in str(value):
            raise InputError(
                f"The stored config holds the interpolation {value!r}; a run's has none."
            )
        name = str(value)
        if key != "_target_" or name in loaders or name.startswith(packages):
            continue
        if not _is_settings_class(name):
            raise InputError(
                f"The run's config would call {name}, which is no learner or searcher of mtp-study "
                f"or scikit-learn. If you trust it, pass --allow {name.partition('.')[0]}."
            )


def _is_settings_class(name: str) -> bool:
    if not name.startswith(_SETTINGS_CLASSES):
        return False
    try:
        found = get_object(name)
    except ImportError:
        return False
    # A dotted name also reaches whatever those modules import, so ask where it is defined.
    return isinstance(found, type) and f"{found.__module__}.".startswith(_SETTINGS_CLASSES)


def _leaves(value: Any, key: object = None) -> Iterator[tuple[object, Any]]:
    if key == "_target_" or not isinstance(value, dict | list):
        yield key, value
    else:
        for name, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(each, name)
