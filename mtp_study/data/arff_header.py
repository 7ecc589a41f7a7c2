"""What an ARFF file declares, and the label lists of Mulan and MEKA."""

import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from mtp_study.data import limits
from mtp_study.errors import InputError

# A quote opens only at the start of a value, so that an apostrophe inside a bare word stays.
_QUOTED_OR_COMMENT = re.compile(
    r"""'(?<![^\s,{]')(?:[^'\\\n]|\\.)*+'|"(?<![^\s,{]")(?:[^"\\\n]|\\.)*+"|%(?<![^\s,}'"]%).*"""
)
_PLAIN = re.compile(r"[\w.+-]+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_ATTRIBUTE = re.compile(r"@attribute\s+([^\s{]+)\s*(\{.*\}|\w+)\s*(\S*)", re.IGNORECASE)
_KINDS = {"numeric": "number", "real": "number", "integer": "number"}
_KINDS |= {"string": "text", "date": "date"}
_MARK = "\x01"


class Quotes:
    """Swaps quoted values for bare tokens, after which commas and spaces only separate."""

    def __init__(self) -> None:
        self._tokens: dict[str, str] = {}
        self._values: dict[str, str] = {}

    def hide(self, text: str) -> str:
        """The text without comments, and with a token for each quoted value."""
        if not any(character in text for character in "'\"%"):
            return text
        return _QUOTED_OR_COMMENT.sub(self._token, text)

    def reveal(self, token: str) -> str:
        token = token.strip()
        return self._values.get(token, token)

    def _token(self, match: re.Match[str]) -> str:
        quoted = match[0]
        if quoted[0] == "%":
            return ""
        if quoted not in self._tokens:
            value = re.sub(r"\\(.)", lambda pair: _ESCAPES.get(pair[1], pair[1]), quoted[1:-1])
            token = value if _PLAIN.fullmatch(value) else f"{_MARK}{len(self._tokens)}"
            self._tokens[quoted], self._values[token] = token, value
        return self._tokens[quoted]


class Attribute(NamedTuple):
    """`kind` is number, text, date or nominal. A date has a Java `pattern`, or is ISO 8601."""

    name: str
    kind: str
    categories: tuple[str, ...] = ()
    pattern: str = ""


class Header(NamedTuple):
    relation: str
    attributes: list[Attribute]

    @property
    def meka_labels(self) -> int | None:
        """MEKA's `-C n`: the first n attributes are labels, or the last if n is negative."""
        match = re.search(r"(?:^|[\s:])-[Cc]\s+(-?\d+)", self.relation)
        return int(match[1]) if match else None


def parse_header(text: str, quotes: Quotes) -> Header:
    relation, attributes = "", []
    for number, line in enumerate(map(str.strip, quotes.hide(text).split("\n")), start=1):
        if line.lower().startswith("@relation"):
            relation = quotes.reveal(line[len("@relation") :])
        elif line:
            attributes.append(_attribute(line, number, quotes))
    if not attributes:
        raise InputError("The header declares no @attribute.")
    limits.check_shape("The file", 0, len(attributes))
    return Header(relation, attributes)


def _attribute(line: str, number: int, quotes: Quotes) -> Attribute:
    if match := _ATTRIBUTE.fullmatch(line):
        name, declared, pattern = map(quotes.reveal, match.groups())
        if declared.startswith("{"):
            categories = dict.fromkeys(map(quotes.reveal, declared[1:-1].split(",")))
            return Attribute(name, "nominal", tuple(categories))
        if kind := _KINDS.get(declared.lower()):
            return Attribute(name, kind, pattern=pattern)
    raise InputError(
        f"Line {number} is not '@attribute NAME TYPE' with the type numeric, string, date or "
        f"{{a,b}}. Quote a name that has spaces. The line is {line[:80]!r}."
    )


def read_label_list(path: Path) -> list[str]:
    """The names in Mulan's XML list of labels, nested ones included."""
    try:
        labels = ElementTree.parse(path).iterfind(".//{*}label")
        names = [label.attrib["name"] for label in labels]
    except (OSError, ElementTree.ParseError, KeyError) as error:
        raise InputError(f"The label list {path} cannot be read: {error}.") from error
    if not names:
        raise InputError(f'The label list {path} has no <label name="...">.')
    return names
