"""Keeps the passwords in addresses out of everything that is written or printed."""

import re
from typing import Any

# Up to the last @, since a password may hold one.
PASSWORD = re.compile(
    r"(?P<before>://[^\s/:@]*:)(?P<secret>(?!\$\{)[^\s'\"]+)(?=@)"
    r"|(?P<key>[?&;](?:\w*password|pwd|\w*token|sig|\w*secret)=)(?P<value>(?!\$\{)[^\s&;'\"]+)",
    re.IGNORECASE,
)


def redact(text: str) -> str:
    return PASSWORD.sub(lambda match: f"{match['before'] or match['key']}***", text)


def redact_all(value: Any) -> Any:
    """Every text in nested lists and dicts, redacted."""
    if isinstance(value, dict):
        return {key: redact_all(each) for key, each in value.items()}
    if isinstance(value, list):
        return [redact_all(each) for each in value]
    return redact(value) if isinstance(value, str) else value
