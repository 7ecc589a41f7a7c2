"""A sweep in MLflow's UI, in a real browser."""

from playwright.sync_api import expect

from mtp_study.tracking.view import page_of
from tests.analysis.browser import browser_page
from tests.command import QUICK, free_port

expect.set_options(timeout=60_000)


def test_filter_compare_and_open_a_fold(project):
    project.run(f"-m {QUICK} searcher=global,greedy learner=tree,paper_tree final_model=false")
    address = f"http://127.0.0.1:{(port := free_port())}"
    with project.serving(f"ui --port {port}", address), browser_page(2200) as page:
        page.goto(address + page_of("1"))
        studies = page.get_by_role("link", name="planted /")
        expect(studies).to_have_count(4)
        expect(page.get_by_role("columnheader", name="gain_percent").first).to_be_visible()
        page.screenshot(path=project.folder / "table.png")

        page.locator("label:has(input[value=CHART])").click()
        axes = page.locator(".parcoords .dimension")
        expect(axes).to_have_count(5)
        page.screenshot(path=project.folder / "chart.png")

        search = page.get_by_test_id("search-box")
        wanted = {"dataset": "planted", "learner": "tree", "searcher": "greedy"}
        terms = [f"params.{name} = '{value}'" for name, value in wanted.items()]
        search.fill(" and ".join([search.input_value(), *terms]))
        search.press("Enter")
        expect(studies).to_have_count(1)
        studies.click()
        expect(page.get_by_text("mean of 3 folds")).to_be_visible()
        page.screenshot(path=project.folder / "study.png")

        page.get_by_role("link", name="fold 1 of planted / tree / greedy").click()
        expect(page.get_by_text("search/best")).to_be_visible()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("partitions.csv").click()
        expect(page.get_by_text("[[0,1,2,3,4,5]]")).to_be_visible()
        page.screenshot(path=project.folder / "fold.png")
