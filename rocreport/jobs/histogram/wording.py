"""The histogram job's findings, headline and tables."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import polars as pl

from rocreport.base.names import plural
from rocreport.base.numbers import digits_apart, exact, number
from rocreport.results.result import Result
from rocreport.results.table import Rows, Table
from rocreport.results.text import Formatted, Headline
from rocreport.results.tidy import Record, Series, Tidy

TITLES = {"sturges": "Sturges", "scott": "Scott", "freedman_diaconis": "Freedman–Diaconis"}
QUARTILES = ("lower_quartile", "median", "upper_quartile")
# A table of more cells than this stays off the page.
_MOST_CELLS = 20_000


def describe(result: Result) -> Result:
    """A median that pools groups would describe none of them, and is no headline."""
    tidy, (whole,) = result.tidy, result.tidy.whole
    median = whole.value("median")
    headline = Headline("Median", Formatted(median, spell(tidy, median)), whole.title)
    headlines = [] if whole.score.levels or tidy.groups else [headline]
    return replace(result, tables=[*_tables(whole)], findings=_findings(whole), headlines=headlines)


def title(rule: Record) -> str:
    if rule["rule"].startswith("width"):
        return f"Bins {exact(rule['width'])} wide"
    return TITLES.get(rule["rule"]) or plural(int(rule["rule"]), "bin")


def digits(tidy: Tidy) -> int:
    """The significant digits that the column's range calls for."""
    ends = tidy.frames["extent"]["least", "most"].to_numpy()[0]
    return digits_apart(ends, ends[1] - ends[0], 4)


def spell(tidy: Tidy, value: float) -> str:
    return number(value, digits(tidy))


def bins_of(series: Series, rule: Record) -> pl.DataFrame:
    return series.rows("bins").filter(rule=rule["rule"])


def spans(bins: pl.DataFrame, tidy: Tidy) -> list[str]:
    edges = np.r_[bins["start"], bins["end"][-1]]
    if levels := tidy.whole[0].score.levels:
        first = np.r_[np.ceil(edges[:-1]), edges[-1] + 1].clip(0).astype(int).tolist()
        return [", ".join(levels[low:high]) or "none" for low, high in pairwise(first)]
    digits = digits_apart(edges[[0, -1]], min(edges[-1] - edges[0], 100 * np.diff(edges).min()), 4)
    return [f"{low} to {high}" for low, high in pairwise(number(edge, digits) for edge in edges.tolist())]


def _findings(whole: Series) -> list[str]:
    def said(value: float) -> str:
        levels = whole.score.levels
        return levels[round(value)] if levels else whole.score.with_unit(spell(tidy, value))

    tidy = whole.tidy
    (size, least, most) = tidy.frames["extent"].row(0)
    middle = "weighted median" if tidy.weighted else "median"
    lower, median, upper = (said(whole.value(name)) for name in QUARTILES)
    told = [f"{whole.title} has a {middle} of {median}, with the middle half from {lower} to {upper}."]
    if tidy.min_rows == 1:
        told.append(f"Its {plural(size, 'value')} run from {said(least)} to {said(most)}.")
    medians = sorted(
        (series.value("median"), series.group)
        for series in whole.groups
        if series.value("median") is not None
    )
    if medians[1:]:
        low, high = (f"{said(value)} ({name})" for value, name in (medians[0], medians[-1]))
        told.insert(0, f"By {tidy.by}, the {middle} of {whole.title} runs from {low} to {high}.")
    return told


def _tables(whole: Series) -> Iterator[Table]:
    tidy, rules = whole.tidy, whole.tidy.records("rules")
    rows: Rows = [[title(rule), rule["rule_width"], rule["bins"], rule["width"]] for rule in rules]
    yield Table(
        "rules",
        "What each rule gives" + ", before merging" * (tidy.min_rows > 1),
        ["Rule", "Width asked for, h", "Bins, k", "Width drawn"],
        rows,
    )
    # Groups have columns where they share their bins, and otherwise rows of their own.
    edges = tidy.frames["bins"].group_by("group").agg("start")["start"]
    across, down = (whole.groups, [whole]) if edges.n_unique() == 1 else ([], [whole, *whole.groups])
    rows, amount = [], "Weight" if tidy.weighted else tidy.unit.heading
    headings = ["Rule", *[tidy.by] * bool(down[1:]), "Bin", amount, "Density", *tidy.groups[: len(across)]]
    for rule, series in product(rules, down):
        bins, counts = bins_of(series, rule), (bins_of(group, rule)["count"] for group in across)
        lead = [title(rule), *[series.group or f"All {tidy.unit}"] * bool(down[1:])]
        columns = spans(bins, tidy), bins["count"], bins["density"], *counts
        rows += ([*lead, *row] for row in zip(*columns, strict=True))
    shown = len(rows) * len(headings) <= _MOST_CELLS
    yield Table("bins", "Every bin", headings, rows, folded=True, shown=shown)
