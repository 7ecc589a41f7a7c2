"""The manual's commands and snippets run, a page at a time, in an empty folder.

Blocks marked `text` need a server, a cluster, an install or hours, and are not run here.
"""

import re
import shlex
from pathlib import Path

import pytest

from mtp_study import load_dataset

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|bash|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_its_blocks_run(page, project):
    data = load_dataset("planted", n_rows=60, groups=[2, 1])
    plant = data.X.join(data.Y.set_axis(["yield", "purity", "cost"], axis=1))
    plant.to_csv(project.folder / "plant.csv", index=False)
    data.X.to_csv(project.folder / "new.csv", index=False)
    for language, code in BLOCK.findall(page.read_text()):
        program = "python" if language == "python" else "bash -e"
        assert "Traceback" not in project.run(f"-c {shlex.quote(code)}", program=program)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
