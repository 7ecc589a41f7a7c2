"""Where the shipped configs are: inside an installed package, and beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
