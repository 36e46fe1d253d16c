"""The ROC job's tables, findings and headlines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rocreport.base.names import listing
from rocreport.base.numbers import exact, fixed, number
from rocreport.jobs.shared import tables
from rocreport.jobs.shared.sizes import MOST_SCORES
from rocreport.jobs.shared.wording.findings import described
from rocreport.results.result import Result
from rocreport.results.table import Table
from rocreport.results.text import Cell, Estimate, Formatted, Sentence, p_cell
from rocreport.results.theory import NumberLine
from rocreport.results.tidy import Record, Series, Tidy

# The further estimates that the table of areas has a column for, with their decimals.
_FURTHER = {
    "theoretical_auc": ("Theoretical AUC", 3),
    "binormal_auc": ("Binormal AUC", 3),
    "equal_error_rate": ("Equal error rate", 3),
    "partial_auc": ("Partial AUC", 4),
    "partial_auc_standardized": ("Standardised", 3),
}


@dataclass(frozen=True)
class PartialRange:
    """The range of a partial AUC. `axis` is "specificity" or "sensitivity"."""

    axis: str
    low: float
    high: float

    def __str__(self) -> str:
        return f"a {self.axis} of {exact(self.low)} to {exact(self.high)}"


@dataclass(frozen=True)
class RocDetails:
    """What the tables and figures need beside the frames.

    `models` name the sources that are drawn beside the job's own `source`. Two normals have a `line`.
    Log and DET axes start at the `least_rates` of false positives and of misses. With several
    `tables`, each score has a curve for each, and the first score's come first.
    """

    scale: str
    least_rates: tuple[float, float]
    partial: PartialRange | None
    source: str
    models: Sequence[str]
    line: NumberLine | None
    tables: int = 1

    @property
    def is_overlay(self) -> bool:
        return self.tables > 1


def describe(result: Result) -> Result:
    tidy, settings = result.tidy, result.details
    best = tidy.whole if settings.is_overlay else tidy.ranked("auc")
    further = [best[0].headline("equal_error_rate")] if "equal_error_rate" in tidy.measures else []
    if best[0].value("d_prime") is not None:
        further.append(best[0].headline("d_prime", "d′"))
    headlines = [series.headline("auc") for series in best[: 3 - len(further)]] + further
    picked = None if settings.is_overlay else best[0]
    return described(result, _tables(tidy, settings), _findings(tidy, settings), headlines, picked)


def _area_table(name: str, title: str, settings: RocDetails, rows: Sequence[Series]) -> Table:
    tidy = rows[0].tidy
    on_rows = tidy.on_rows and not rows[0].of
    columns: tables.Columns = {"Score": [series.title for series in rows]}
    if settings.models and not on_rows:
        columns = {"Model": [series.of.get("model", settings.source) for series in rows]}
    if on_rows:
        counts = [series.row("counts") for series in rows]
        columns[f"AUC ({tidy.level} CI)"] = [series.estimate("auc") for series in rows]
        columns["SE"] = [Estimate((series.record("auc") or {})["se"], places=4) for series in rows]
        columns["Positives"] = [n["n_positive"] for n in counts]
        columns["Negatives"] = [n["n_negative"] for n in counts]
        columns |= {"Censored": censored} if any(censored := [n["n_censored"] for n in counts]) else {}
    else:
        columns["AUC"] = [series.estimate("auc", 4) for series in rows]
    if any(series.value("d_prime") is not None for series in rows):
        columns["d′"] = [series.estimate("d_prime") for series in rows]
    for measure, (heading, places) in _FURTHER.items():
        if any(series.record(measure) for series in rows):
            columns[heading] = [series.estimate(measure, places) for series in rows]
    title += f", and the partial area over {settings.partial}" if settings.partial else ""
    table = Table.of(name, title, columns)
    if rows[0].group is None:
        # A finding gives the areas of one or two scores, and a figure those of many.
        has_more = any(heading in columns for heading in ("d′", *(label for label, _ in _FURTHER.values())))
        return replace(
            table,
            shown=has_more or len(rows) > 2 or bool(settings.models) or settings.is_overlay,
            folded=len(rows) > MOST_SCORES and not has_more,
        )
    cells = [[row[0], series.group, *row[1:]] for series, row in zip(rows, table.rows, strict=True)]
    return Table(name, title, ["Score", tidy.by, *table.columns[1:]], cells)


def _tables(tidy: Tidy, settings: RocDetails) -> Iterator[Table]:
    others = [tidy.whole[0].at(model=name) for name in settings.models]
    title = f"Area under the curve{tidy.outcome.at_horizon}"
    yield _area_table("auc", title, settings, tidy.whole + ([] if tidy.on_rows else others))
    if others and tidy.on_rows:
        yield _area_table("models", "The models' areas", settings, others)
    groups = [_area_table("groups", f"{title} by {tidy.by}", settings, tidy.in_groups)] if tidy.groups else []
    with_folds = [
        whole for whole in tidy.whole if settings.is_overlay and whole.at(over_folds="mean").record("auc")
    ]
    for table in tables.compared(tidy, *groups, folds_of=with_folds, paired=not settings.is_overlay):
        for test in tidy.records("overall") if table.name == "comparisons" else ():
            row = "All the AUCs are equal", Estimate(test["chi2"], places=2), test["df"], p_cell(test["p"])
            yield Table("overall", "Overall test", ["Hypothesis", "χ²", "df", "p"], [row], folded=True)
        yield table
    if rows := [
        _fitted(series, point) for series in tidy.whole for point in series.rows("fitted").to_dicts()
    ]:
        title, rate = "Cut-offs from the fitted normal, and what they achieve", "false-positive rate"
        headings = ["Score", f"Nominal {rate}", "Cut-off", f"Actual {rate}", "Sensitivity"]
        yield Table("fitted", title, headings, rows, folded=True)


def _fitted(series: Series, point: Record) -> list[Cell]:
    cutoff = Formatted(point["threshold"], series.score.spell(point["rounded"]))
    rates = Estimate(point["false_positive_rate"]), Estimate(point["sensitivity"])
    return [series.title, Estimate(point["alpha"], places=2), cutoff, *rates]


def _areas(tidy: Tidy) -> Sentence:
    best, *rest = tidy.ranked("auc")
    lead, auc = f"For {tidy.outcome.contrast}, the AUC", best.estimate("auc")
    if len(rest) == 1:
        second = rest[0].estimate("auc"), f" with {rest[0].label}."
        return tidy.sentence(f"{lead} is ", auc, f" with {best.label} and ", *second)
    if rest:
        lowest = Estimate(rest[-1].value("auc")), f" with {rest[-1].label} to "
        return tidy.sentence(
            f"{lead}s of {len(rest) + 1} scores run from ", *lowest, auc, f" with {best.label}."
        )
    area = best.value("theoretical_auc")
    theory = "" if area is None else f"; theory gives {fixed(area)}"
    return tidy.sentence(
        f"{lead} of {best.label} is{'' if tidy.on_rows else ', in theory,'} ", auc, f"{theory}."
    )


def _of_sources(tidy: Tidy, curves: Sequence[Series]) -> Sentence:
    """The AUCs in the order of the sources, since none of them is picked as the best."""
    parts: list[str | Estimate] = []
    for series, end in zip(curves, [*[", "] * (len(curves) - 2), " and ", "."], strict=True):
        parts += [series.estimate("auc"), f" for {series.label}{end}"]
    return tidy.sentence(f"For {tidy.outcome.contrast}, the AUC is ", *parts)


def _findings(tidy: Tidy, settings: RocDetails) -> Iterator[str | Sentence]:
    leading = tidy.whole[: settings.tables] if settings.is_overlay else tidy.ranked("auc")[:1]
    yield _of_sources(tidy, leading) if settings.is_overlay else _areas(tidy)
    if settings.models:
        areas = (f"{fixed(tidy.whole[0].at(model=name).value('auc'))} for {name}" for name in settings.models)
        yield f"Beside it, the AUC is {listing(areas, most=5)}."
    for series in leading[:MOST_SCORES]:
        yield from _further_findings(tidy, settings, series)


def _further_findings(tidy: Tidy, settings: RocDetails, best: Series) -> Iterator[Sentence]:
    if (sd := best.at(over_folds="sd").estimate("auc")).value is not None:
        estimates = tidy.estimates.filter(score=best.name)
        folds, mean = estimates["fold"].drop_nulls().n_unique(), best.at(over_folds="mean")
        lead = f"Over {folds} folds, the mean AUC of {best.label} is "
        yield tidy.sentence(lead, mean.estimate("auc"), ", with an SD of ", sd, ".")
    if "equal_error_rate" in tidy.measures:
        lead = f"The two error rates of {best.label} are equal at "
        yield tidy.sentence(lead, best.estimate("equal_error_rate"), ".")
    if partial := settings.partial:
        lead, most = f"Over {partial}, the partial AUC of {best.label} is ", partial.high - partial.low
        yield tidy.sentence(lead, best.estimate("partial_auc"), f", of a possible {number(most)}.")
