"""The one way in to every data set."""

from collections.abc import Callable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from mtp_study.data.catalogue import CATALOGUE
from mtp_study.data.dataset import Dataset
from mtp_study.data.embedded import load_digits, load_toy
from mtp_study.data.planted import make_planted
from mtp_study.data.published import load_published
from mtp_study.errors import unknown_name

_NAMED: dict[str, Callable[..., Dataset]] = {
    "digits": load_digits,
    "toy": load_toy,
    "planted": make_planted,
    **{name: partial(load_published, name) for name in CATALOGUE},
}


def load_dataset(name_or_path: str | PathLike[str], **options: Any) -> Dataset:
    """An embedded or published set by its name."""
    if name_or_path in _NAMED:
        return _NAMED[str(name_or_path)](**options)
    raise unknown_name("data set", Path(name_or_path).name, _NAMED)
