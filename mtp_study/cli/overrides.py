"""Overrides as users type them, made fit for Hydra."""

import os
import re

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from mtp_study.errors import InputError
from mtp_study.tracking.secrets import PASSWORD

_SECRET = "MTP_STUDY_SECRET_"
_OVERRIDE = re.compile(r"(?P<key>\+{0,2}[\w.@/]+)=(?P<value>.+)", re.DOTALL)
_ITEM = re.compile(r"""\s*(?:"[^"]*"|'[^']*')\s*(?=[\],])|[^\[\],]+""")


def prepare(argument: str) -> str:
    """Hide passwords, and quote a value that Hydra's grammar refuses, such as größe or a (b)."""
    if not (override := _OVERRIDE.fullmatch(argument)):
        return argument
    key, value = override["key"], PASSWORD.sub(_hide, override["value"])
    try:
        OverridesParser.create().parse_override(f"{key}={value}")
    except HydraException:
        if value.startswith("[") and value.endswith("]"):
            value = _ITEM.sub(lambda item: _quoted(item[0].strip()), value)
        elif not value.startswith(("[", "{")):
            value = _quoted(value)
        else:
            raise InputError(
                f"Cannot read the value of {key}: check its brackets and quotes."
            ) from None
    return f"{key}={value}"


def _hide(match: re.Match[str]) -> str:
    """Hydra copies overrides into its files, so a password travels in the environment instead."""
    name = f"{_SECRET}{sum(key.startswith(_SECRET) for key in os.environ)}"
    os.environ[name] = match["secret"] or match["value"]
    return f"{match['before'] or match['key']}${{oc.env:{name}}}"


def _quoted(text: str) -> str:
    if not text or (len(text) > 1 and text[0] == text[-1] and text[0] in "'\""):
        return text
    return '"' + text.replace('"', '\\"') + '"'
