import json
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtp_study import InputError
from mtp_study.analysis.published import read_published
from mtp_study.analysis.report import write_report
from mtp_study.analysis.tables import Table, escape_latex, escape_markdown
from tests.analysis.browser import browser_page
from tests.analysis.made_up import PAPER_TABLES, run, runs_of

ODD_NAME = r"=1+1 <script>alert(1)</script> $\nosuch{$ 50% a_b|c"


def table(report, name):
    """The first table of that name, as its cells by row and column."""
    parts = (part for section in report.sections for part in section.parts)
    header, *rows = next(p for p in parts if isinstance(p, Table) and p.name == name).rows
    names = [cell.text for cell in header]
    return {row[0].text: dict(zip(names, row, strict=True)) for row in rows}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    sets = ["oes10", "oes97", "rf1", "rf2", ODD_NAME]
    runs = runs_of(
        *(run(name, learner="paper_tree") for name in sets),
        run("oes10", "oracle", 0.1, learner="paper_tree", has_landscape=True),
        run("oes10", "exhaustive", 0.2, learner="paper_tree", folds=[0]),
        landscapes=lambda run_id: [(0, pd.DataFrame({"score": [0.1, 1.5, 2.5, 4.0]}))],
    )
    return write_report(runs, tmp_path_factory.mktemp("report"), read_published(PAPER_TABLES))


def test_the_best_is_bold_but_never_the_oracle_or_a_run_on_fewer_folds(report):
    row = table(report, "scores")["oes10"]
    assert [method for method, cell in row.items() if cell.bold] == ["ga"]
    assert row["ga"].text == "1.1500 ± 0.1291"
    assert row["exhaustive"].text == "0.2000 (1 of 4 folds)"
    assert "oracle (bound)" in row
    assert list(table(report, "ranks"))[:4] == ["global", "local", "ga", "Friedman's p"]


def test_published_figures_stand_beside_ours(report):
    cells = table(report, "published")
    assert cells["rf1"]["global"].text == "2.1500 / 5.04 (-57.3%)"
    assert cells["oes10"]["exhaustive"].text == "0.2000 (1 of 4 folds) / 294.20"
    assert cells["scm1d"]["ga"].text == "not run / 68.19"
    assert "Published only: forest, auroc" in [section.title for section in report.sections]


def test_a_learner_that_was_not_published_meets_the_best_figure_but_the_oracle_s(tmp_path):
    runs = runs_of(run("oes10", "auto", 227.61, learner="auto"))
    written = write_report(runs, tmp_path, read_published(PAPER_TABLES))
    assert table(written, "best-published")["oes10"]["auto"].text == "227.76 / 227.76 (+0.0%)"


def test_every_link_leads_to_a_file_and_the_page_needs_none(report):
    page, folder = report.page.read_text("utf-8"), report.page.parent
    links = set(re.findall(r'href="((?:tables|figures)/[^"]+)"', page))
    assert links == {path.relative_to(folder).as_posix() for path in folder.glob("*/*")}
    assert {link.rsplit(".")[-1] for link in links} == {"csv", "md", "tex", "png", "pdf"}
    assert re.findall(r'src="(.{15})', page) == ["data:image/png;"] * 4
    assert all(path.read_bytes().startswith(b"%PDF") for path in folder.glob("figures/*.pdf"))


def test_users_names_stay_text(report):
    def written(suffix):
        return next(report.page.parent.glob(f"tables/*_scores.{suffix}"))

    assert "<script" not in report.page.read_text("utf-8")
    assert "<script" not in report.page.with_suffix(".md").read_text("utf-8")
    assert f"'{ODD_NAME}" in set(pd.read_csv(written("csv"))["dataset"])
    assert r"\$\textbackslash{}nosuch\{\$ 50\% a\_b\textbar{}c &" in written("tex").read_text()
    assert r"\$\\nosuch{\$ 50% a_b\|c |" in written("md").read_text("utf-8")


@given(st.text(alphabet="\\{}$&#^_~%<>|[]*`a \n"))
def test_no_markup_survives_escaping(text):
    latex = re.sub(r"\\text[a-z]+\{\}|\\[&%$#_{}]|\{[][*]\}", "", escape_latex(text))
    assert set(latex) <= set("`a ")
    markdown = re.sub(r"\\.|&(amp|lt|gt);|(?<=a)_(?=a)", "", escape_markdown(text))
    assert set(markdown) <= set("{}^%a ")


def test_a_new_report_replaces_the_old_one_and_spares_other_files(tmp_path):
    write_report(runs_of(run(learner="ridge")), tmp_path)
    (tmp_path / "tables" / "mine.csv").write_text("kept")
    write_report(runs_of(run()), tmp_path)
    assert not list(tmp_path.glob("*/ridge*"))
    assert (tmp_path / "tables" / "mine.csv").read_text() == "kept"
    assert json.loads((tmp_path / "report.json").read_text())["format"] == 1


def test_a_file_that_no_report_wrote_is_not_overwritten(tmp_path):
    (tmp_path / "report.md").write_text("my notes")
    with pytest.raises(InputError, match="not from an earlier report"):
        write_report(runs_of(run()), tmp_path)
    assert (tmp_path / "report.md").read_text() == "my notes"


def test_says_why_nothing_can_be_compared(tmp_path):
    undefined = float("nan")
    with pytest.raises(InputError, match="undefined on every test fold"):
        write_report(runs_of(run(test=undefined, baselines=[undefined] * 2)), tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "Cannot read"),
        ("dataset,ga\na,1", "needs a learner"),
        ("learner,dataset,metric,ga\ntree,a,mae,high", "'ga' .* must hold numbers"),
        ("learner,dataset,metric,ga\ntree,a,auc,1", "nearest is 'auroc'"),
        ("learner,dataset,metric,ga\ntree,a,mae,1\ntree,a,mae,2", "two rows for tree, a, mae"),
    ],
)
def test_mistakes_in_published_figures_are_named(tmp_path, content, message):
    (tmp_path / "theirs.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_published(tmp_path / "theirs.csv")


def test_the_page_works_alone_in_a_browser(report, tmp_path):
    alone = tmp_path / "alone.html"
    alone.write_bytes(report.page.read_bytes())
    with browser_page(width=420) as page:
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(alone.as_uri())
        assert requested == [alone.as_uri()]
        assert page.get_by_role("rowheader", name=ODD_NAME).first.is_visible()
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 500)") == [True] * 4
        assert page.evaluate("document.documentElement.scrollWidth") == 420
        page.get_by_role("link", name="Runs", exact=True).click()
        assert page.get_by_role("heading", name="7 finished runs").bounding_box()["y"] < 1000
