"""Writes a report: one self-contained page, the same as Markdown, and each table and figure."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import pandas as pd
from jinja2 import Environment, StrictUndefined

from mtp_study import __version__
from mtp_study.analysis.drawing import house_style
from mtp_study.analysis.runs import Runs
from mtp_study.analysis.sections import Figure, Section, compose
from mtp_study.analysis.tables import Table, escape_markdown
from mtp_study.data.export import formula_safe
from mtp_study.errors import InputError

MANIFEST_FORMAT = 1
_LONGEST_SLUG = 80


@dataclass(frozen=True)
class Report:
    """`left_out` has the columns run_id, name and reason."""

    page: Path
    sections: list[Section]
    left_out: pd.DataFrame


def write_report(runs: Runs, out: str | Path, published: pd.DataFrame | None = None) -> Report:
    """Write report.html, report.md, tables/ and figures/ into `out`, in place of an earlier report.

    `published` comes from `read_published`.
    """
    with house_style():
        sections, left_out = compose(runs, published)
    by_slug = _by_slug(sections)
    contents = dict(_exports(by_slug))
    contents["report.md"] = "\n".join(_markdown(by_slug)).encode()
    contents["report.html"] = _page(
        by_slug, len(runs.studies), left_out["run_id"].nunique()
    ).encode()
    try:
        _replace_files(Path(out), contents)
    except OSError as error:
        raise InputError(f"Cannot write the report into {out}: {error}") from error
    return Report(Path(out) / "report.html", sections, left_out)


def _by_slug(sections: list[Section]) -> dict[str, Section]:
    by_slug: dict[str, Section] = {}
    for section in sections:
        slug = "-".join(re.findall(r"[a-z0-9]+", section.title.lower()))[:_LONGEST_SLUG]
        by_slug[f"{slug}--{len(by_slug)}" if slug in by_slug else slug] = section
    return by_slug


def _exports(sections: dict[str, Section]) -> Iterator[tuple[str, bytes]]:
    for slug, section in sections.items():
        for part in section.parts:
            if isinstance(part, Table):
                stem = f"tables/{slug}_{part.name}"
                yield f"{stem}.csv", formula_safe(part.data).to_csv(index=False).encode()
                yield f"{stem}.md", part.markdown().encode()
                yield f"{stem}.tex", part.latex().encode()
            elif isinstance(part, Figure):
                yield f"figures/{slug}_{part.name}.png", part.png
                yield f"figures/{slug}_{part.name}.pdf", part.pdf


def _markdown(sections: dict[str, Section]) -> Iterator[str]:
    yield "# mtp-study report\n"
    for slug, section in sections.items():
        yield f"## {escape_markdown(section.title)}\n"
        for part in section.parts:
            if isinstance(part, Table):
                yield f"### {part.title}\n"
                if part.caption:
                    yield f"{escape_markdown(part.caption)}\n"
                yield part.markdown()
            elif isinstance(part, Figure):
                yield f"![{part.title}](figures/{slug}_{part.name}.png)\n"
            else:
                yield f"{escape_markdown(part)}\n"


def _page(sections: dict[str, Section], n_runs: int, n_left_out: int) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    environment.tests["table"] = lambda part: isinstance(part, Table)
    template = files("mtp_study.analysis").joinpath("report.html.jinja").read_text("utf-8")
    return environment.from_string(template).render(
        sections=sections, n_runs=n_runs, n_left_out=n_left_out, version=__version__
    )


def _replace_files(out: Path, contents: dict[str, bytes]) -> None:
    """An earlier report's leftovers would pass for results, so they go. Users' own files stay."""
    manifest = out / "report.json"
    try:
        earlier = set(json.loads(manifest.read_bytes())["files"]) if manifest.exists() else set()
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{manifest} is not a report's list of files. Choose another folder."
        ) from error
    if foreign := [name for name in contents if name not in earlier and (out / name).exists()]:
        raise InputError(
            f"{out / foreign[0]} is not from an earlier report. Move it, or choose another folder."
        )
    for folder in ("tables", "figures"):
        (out / folder).mkdir(parents=True, exist_ok=True)
        for path in list((out / folder).iterdir()):
            if f"{folder}/{path.name}" in earlier:
                path.unlink()
    manifest.write_text(
        json.dumps({"format": MANIFEST_FORMAT, "files": sorted(contents)}, indent=1)
    )
    for name, content in contents.items():
        (out / name).write_bytes(content)
