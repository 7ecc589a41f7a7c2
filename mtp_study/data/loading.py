"""The one way in to every data set."""

from collections.abc import Callable
from functools import partial
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any

from mtp_study.data.catalogue import CATALOGUE
from mtp_study.data.dataset import Dataset
from mtp_study.data.embedded import load_digits, load_toy
from mtp_study.data.files import load_file
from mtp_study.data.openml import load_openml
from mtp_study.data.planted import make_planted
from mtp_study.data.published import load_published
from mtp_study.errors import InputError, unknown_name

_NAMED: dict[str, Callable[..., Dataset]] = {
    "digits": load_digits,
    "toy": load_toy,
    "planted": make_planted,
    "openml": load_openml,
    **{name: partial(load_published, name) for name in CATALOGUE},
}


def load_dataset(name_or_path: str | PathLike[str], **options: Any) -> Dataset:
    """An embedded or published set by its name, `"openml"` with an `id`, or a file by its path.

    `options` are those of `make_planted`, `load_openml` or `load_file`.
    """
    if name_or_path in _NAMED:
        load = _NAMED[str(name_or_path)]
        try:
            signature(load).bind(**options)
        except TypeError as error:
            raise InputError(f"Wrong options for {name_or_path}: {error}.") from error
        return load(**options)
    path = Path(name_or_path)
    if not (path.suffix or path.expanduser().exists() or len(path.parts) > 1):
        raise unknown_name("data set or file", str(path), _NAMED)
    return load_file(path, **options)
