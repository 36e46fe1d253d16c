"""The tables: the means, each label's own estimates, its differences between models, and the groups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rocreport.base.numbers import exact
from rocreport.jobs.multilabel import labels
from rocreport.jobs.multilabel.labels import Measures
from rocreport.jobs.shared import tables
from rocreport.jobs.shared.classes import MOST_SHOWN
from rocreport.jobs.shared.tables import p_of
from rocreport.results.table import Rows, Table
from rocreport.results.text import Cell, Formatted
from rocreport.results.tidy import Series, Tidy, estimate_in
from rocreport.stats.multilabel import AVERAGES


def of(tidy: Tidy, measures: Measures) -> Iterator[Table]:
    ci, (first, measure) = f"({tidy.level} CI)", next(iter(measures.items()))
    yield replace(_means("measures", f"Over all labels {ci}", tidy.whole, measures), leads=True)
    leading, many = labels.leading(tidy, first), labels.count(tidy) > MOST_SHOWN
    if many and (weakest := labels.weakest(leading, first, measures)[:MOST_SHOWN]):
        end, limit = ("highest", "lower") if measure.better < 0 else ("lowest", "upper")
        title = f"The {len(weakest)} labels with the {end} {measure.noun}, by its {limit} limit {ci}"
        yield _labels("weakest", title, [leading], measures, weakest)
    table = _labels("labels", f"Each label {ci}", tidy.whole, measures, list(labels.of(leading)))
    yield replace(table, folded=len(table.rows) > MOST_SHOWN)
    yield from _differences(tidy, first, measures)
    groups = [_means("groups", f"By {tidy.by} {ci}", tidy.in_groups, measures)] if tidy.groups else []
    yield from tables.compared(tidy, *groups, folds_of=tidy.whole)


def _means(name: str, title: str, parts: Sequence[Series], measures: Measures) -> Table:
    """Two rows for each part: its macro means and its micro means."""
    tidy, lines = parts[0].tidy, [(series, average) for series in parts for average in AVERAGES]
    columns: tables.Columns = {"Model": [series.name for series, _ in lines]} if tidy.scores else {}
    if parts[0].group is not None:
        columns["Group"] = [series.group for series, _ in lines]
        columns[tidy.unit.heading] = [series.row("counts")["n"] for series, _ in lines]
    columns["Mean"] = [average.capitalize() for _, average in lines]
    for key, measure in measures.items():
        columns[measure.title] = [series.estimate(f"{average}_{key}") for series, average in lines]
    return Table.of(name, title, columns)


def _labels(
    name: str, title: str, models: Sequence[Series], measures: Measures, titles: Sequence[str]
) -> Table:
    """A row for each of the labels with these `titles`, and for each model within that."""
    tidy = models[0].tidy
    rows = {series: {row["title"]: row for row in series.rows("labels").to_dicts()} for series in models}
    lines = [(rows[series][label], series) for label in titles for series in models]
    columns: tables.Columns = {"Label": [row["title"] for row, _ in lines]}
    columns |= {"Model": [series.name for _, series in lines]} if tidy.scores else {}
    columns["Positives"] = [row["n_positive"] for row, _ in lines]
    if len(cutoffs := {row["cutoff"] for row, _ in lines if "cutoff" in row}) > 1:
        columns["Cut-off"] = [_cutoff(row["cutoff"]) for row, _ in lines]
    elif cutoffs:
        title += f", at a cut-off of {_cutoff(cutoffs.pop())}"
    for key, measure in measures.items():
        columns[measure.title] = [series.at(label=row["label"]).estimate(key) for row, series in lines]
    return Table.of(name, title, columns)


def _cutoff(cutoff: float | None) -> Cell:
    return Formatted(cutoff, "none" if cutoff is None else exact(cutoff))


def _differences(tidy: Tidy, name: str, measures: Measures) -> Iterator[Table]:
    rows: Rows = [
        [title, series.name, estimate_in(test, "difference"), p_of(test, "p"), p_of(test, "p_holm")]
        for series in tidy.whole
        for title, test in labels.differences(series, name).items()
    ]
    if rows:
        title = f"Each label's {measures[name].noun}, less that of {tidy.reference}"
        headings = ["Label", "Model", f"Difference ({tidy.level} CI)", "p", "p (Holm)"]
        yield Table("label-comparisons", title, headings, rows, folded=True)
