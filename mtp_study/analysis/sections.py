"""What a report says: its sections, each a list of tables, figures and remarks."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes

from mtp_study.analysis import published_tables, ranks, report_figures, report_tables, summaries
from mtp_study.analysis.comparisons import Comparison, arrange
from mtp_study.analysis.drawing import to_bytes
from mtp_study.analysis.placing import BOTH_BASELINES, place_in_landscapes
from mtp_study.analysis.runs import Runs, label_studies
from mtp_study.analysis.tables import Table, count
from mtp_study.errors import InputError
from mtp_study.scoring.metrics import METRICS

# A sweep over a learner's settings has a section for each: past this many, read the overview.
MOST_SECTIONS_IN_FULL = 12
MOST_RANKINGS = 4
MOST_METHODS_IN_DIAGRAM = 30


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    png: bytes
    pdf: bytes


Part = Table | Figure | str


@dataclass(frozen=True)
class Section:
    title: str
    parts: list[Part]


def compose(
    runs: Runs, published: pd.DataFrame | None = None
) -> tuple[list[Section], pd.DataFrame]:
    """The sections, and the runs left out. Call it inside `house_style`."""
    comparisons, left_out = arrange(runs)
    if not comparisons:
        reasons = "; ".join(left_out["reason"].unique()[:3]) or "there are none"
        raise InputError(f"No run can be compared: {reasons}.")
    places = place_in_landscapes(runs, comparisons)
    per_metric = Counter(each.metric for each in comparisons if each.family is not None)
    sections = []
    for comparison in comparisons:
        summary = _summarise(comparison)
        parts: list[Part] = [
            report_tables.scores(summary, comparison.metric, comparison.higher_is_better)
        ]
        if comparison.family is None:
            parts += _across_sets(comparison, summary)
        elif per_metric[comparison.metric] > MOST_SECTIONS_IN_FULL:
            parts.append(f"For the other analyses, --filter to {MOST_SECTIONS_IN_FULL} learners.")
        else:
            parts += _searches(comparison, summary)
            parts += _across_sets(comparison, summary)
            parts += _validation(comparison, summary)
            parts += _landscape(places.get(comparison.title))
        if published is not None and comparison.family is not None:
            parts += _published(comparison, summary, published)
        sections.append(Section(comparison.title, parts))
    if published is not None:
        sections += _not_run(published, comparisons, summary.iloc[:0])
    if len(left_out):
        sections.append(_left_out(left_out))
    return [*sections, _runs(runs)], left_out


def _summarise(comparison: Comparison) -> pd.DataFrame:
    summary = summaries.summarise(comparison.scores)
    planned = comparison.scores.drop_duplicates("drawing").groupby("dataset")["n_folds"].sum()
    seeds = comparison.scores.groupby(summaries.CELL)["seed"].nunique().rename("seeds")
    return summary.assign(planned=summary["dataset"].map(planned)).join(seeds, on=summaries.CELL)


def _across_sets(comparison: Comparison, summary: pd.DataFrame) -> Iterator[Part]:
    table, higher_is_better = summaries.sets_by_methods(summary), comparison.higher_is_better
    if not (found := ranks.rankings(table, higher_is_better)[:MOST_RANKINGS]):
        yield "Ranks, Friedman's test and Wilcoxon's need the same methods on two sets or more."
        return
    yield report_tables.mean_ranks(found)
    for number, ranking in enumerate(found, 1):
        n_sets, n_methods = ranking.ranks.shape
        if ranking.differ and n_methods <= MOST_METHODS_IN_DIAGRAM:
            axes = report_figures.critical_difference_diagram(ranking)
            title = f"Critical-difference diagram on {n_sets} sets"
            yield _figure(f"critical-difference-{number}", title, axes)
    if len(pairs := ranks.compare_pairs(table, higher_is_better)):
        yield report_tables.pairs(pairs, higher_is_better)


def _searches(comparison: Comparison, summary: pd.DataFrame) -> Iterator[Part]:
    metric, higher_is_better = comparison.metric, comparison.higher_is_better
    if len(verdicts := summaries.against_baselines(comparison.scores, higher_is_better)):
        yield report_tables.verdicts(verdicts, summary)
    gains = summaries.gains_over_global(
        summaries.average_seeds(comparison.scores), higher_is_better
    )
    if _fits_a_figure(gains):
        axes = report_figures.gains(gains, metric, higher_is_better)
        yield _figure("gains", "Gain over global on each fold", axes)
    elif len(gains):
        yield f"For figures by fold, --filter to {report_figures.MOST_METHODS} methods."
    if len(searched := summary.dropna(subset="n_groups")):
        yield report_tables.search_sizes(searched)


def _validation(comparison: Comparison, summary: pd.DataFrame) -> Iterator[Part]:
    metric, higher_is_better = comparison.metric, comparison.higher_is_better
    if len(validated := summaries.optimism(summary, higher_is_better)):
        yield report_tables.validation_gaps(validated, higher_is_better)
        if validated["dataset"].nunique() > 1:
            found = summaries.overfitting(summary, higher_is_better)
            yield report_tables.overfitting(found, higher_is_better)
        gaps = summaries.optimism(summaries.average_seeds(comparison.scores), higher_is_better)
        if _fits_a_figure(gaps):
            axes = report_figures.optimism(gaps, metric, higher_is_better)
            yield _figure("validation", "Validation against test on each fold", axes)


def _landscape(places: pd.DataFrame | None) -> Iterator[Part]:
    if places is None:
        yield "No landscape: add a run with searcher=oracle or landscape=true."
        return
    yield report_tables.landscape(places)
    methods = places[places["method"] != BOTH_BASELINES]
    if _fits_a_figure(methods):
        yield _figure("landscape", "Landscape on each fold", report_figures.landscape(methods))


def _published(
    comparison: Comparison, summary: pd.DataFrame, published: pd.DataFrame
) -> Iterator[Part]:
    if len(theirs := published_tables.counterparts(published, comparison)):
        yield published_tables.beside(summary, theirs)
        yield from published_tables.analyses_of(theirs, comparison.higher_is_better)
    else:
        yield from published_tables.beside_best(summary, published, comparison)


def _not_run(
    published: pd.DataFrame, comparisons: list[Comparison], nothing: pd.DataFrame
) -> Iterator[Section]:
    matched = pd.concat(published_tables.counterparts(published, each) for each in comparisons)
    rest = published[~published.index.isin(matched.index)]
    for (learner, metric), theirs in rest.groupby(["learner", "metric"]):
        parts: list[Part] = [published_tables.beside(nothing, theirs)]
        parts += published_tables.analyses_of(theirs, METRICS[metric].higher_is_better)
        yield Section(f"Published only: {learner}, {metric}", parts)


def _left_out(left_out: pd.DataFrame) -> Section:
    shown = left_out.set_index(["name", "reason", "run_id"]).rename_axis(["run", "why", "id"])
    return Section(
        "Left out",
        [Table.of("runs", count(left_out["run_id"].nunique(), "run"), "", shown, left_out)],
    )


def _runs(runs: Runs) -> Section:
    columns = ["dataset", "learner", "searcher", "protocol", "metric", "seed", "run_id"]
    data = label_studies(runs.studies)[columns].sort_values(columns)
    caption = "To run one again: mtp-study reproduce RUN_ID"
    table = Table.of(
        "runs", count(len(data), "finished run"), caption, data.set_index(columns), data
    )
    return Section("Runs", [table])


def _fits_a_figure(rows: pd.DataFrame) -> bool:
    n_sets, n_methods = rows[summaries.CELL].nunique()
    return bool(0 < n_sets <= report_figures.MOST_SETS and n_methods <= report_figures.MOST_METHODS)


def _figure(name: str, title: str, axes: Axes) -> Figure:
    png = to_bytes(axes, "png", dpi=160)
    return Figure(name, title, png, to_bytes(axes, "pdf"))
