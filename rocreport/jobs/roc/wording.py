"""The ROC job's tables, findings and headlines."""

from collections.abc import Sequence
from dataclasses import dataclass

from rocreport.base.names import in_prose, listing
from rocreport.base.numbers import exact, fixed, number
from rocreport.jobs.shared import tables
from rocreport.jobs.shared.wording import described
from rocreport.results.result import Result
from rocreport.results.table import Table
from rocreport.results.text import Cell, Estimate, Formatted, Headline, Sentence, p_cell
from rocreport.results.theory import NumberLine
from rocreport.results.tidy import Series, Tidy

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
    """Of "specificity" or of "sensitivity"."""

    axis: str
    low: float
    high: float

    def __str__(self) -> str:
        return f"a {self.axis} of {exact(self.low)} to {exact(self.high)}"


@dataclass(frozen=True)
class Settings:
    """`models` name the sources that are drawn beside the job's own `source`. Two normals have a `line`.

    Log and DET axes start at the `least_rates` of false positives and of misses.
    """

    scale: str
    least_rates: tuple[float, float]
    partial: PartialRange | None
    source: str
    models: Sequence[str]
    line: NumberLine | None


def describe(result: Result) -> Result:
    tidy, settings = result.tidy, result.details
    best = tidy.ranked("auc")
    further = [best[0].headline("equal_error_rate")] if "equal_error_rate" in tidy.measures else []
    if best[0].value("d_prime") is not None:
        further.append(Headline("d′", best[0].estimate("d_prime"), best[0].label))
    headlines = [series.headline("auc") for series in best[: 3 - len(further)]] + further
    return described(result, _tables(tidy, settings), _findings(tidy, settings), headlines)


def _area_table(name: str, title: str, settings: Settings, rows: Sequence[Series]) -> Table:
    tidy = rows[0].tidy
    on_rows = tidy.on_rows and not rows[0].of
    columns: tables.Columns = {"Score": [series.title for series in rows]}
    if settings.models and not on_rows:
        columns = {"Model": [series.of.get("model", settings.source) for series in rows]}
    if on_rows:
        counts = [series.row("counts") for series in rows]
        columns[f"AUC ({tidy.level} CI)"] = [series.estimate("auc") for series in rows]
        columns["SE"] = [Estimate((series.record("auc") or {})["se"], places=4) for series in rows]
        columns |= {
            "Positives": [n["n_positive"] for n in counts],
            "Negatives": [n["n_negative"] for n in counts],
        }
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
        return table
    cells = [[row[0], series.group, *row[1:]] for series, row in zip(rows, table.rows, strict=True)]
    return Table(name, title, ["Score", tidy.by, *table.columns[1:]], cells)


def _tables(tidy: Tidy, settings: Settings) -> list[Table]:
    others = [tidy.whole[0].at(model=name) for name in settings.models]
    made = [
        _area_table("auc", "Area under the curve", settings, tidy.whole + ([] if tidy.on_rows else others))
    ]
    if others and tidy.on_rows:
        made.append(_area_table("models", "The models' areas", settings, others))
    title = f"Area under the curve by {tidy.by}"
    compared = tables.compared(
        tidy, *([_area_table("groups", title, settings, tidy.in_groups)] if tidy.groups else [])
    )
    for test in tidy.records("overall"):
        row: list[Cell] = [
            "All the AUCs are equal",
            Estimate(test["chi2"], places=2),
            test["df"],
            p_cell(test["p"]),
        ]
        overall = Table("overall", "Overall test", ["Hypothesis", "χ²", "df", "p"], [row])
        compared.insert([table.name for table in compared].index("comparisons"), overall)
    points: list[list[Cell]] = [
        [
            series.title,
            Estimate(point["alpha"], places=2),
            Formatted(point["threshold"], series.score.spell(point["rounded"])),
            Estimate(point["false_positive_rate"]),
            Estimate(point["sensitivity"]),
        ]
        for series in tidy.whole
        for point in series.rows("fitted").to_dicts()
    ]
    headings = [
        "Score",
        "Nominal false-positive rate",
        "Cut-off",
        "Actual false-positive rate",
        "Sensitivity",
    ]
    fitted = Table(
        "fitted", "Cut-offs from the fitted normal, and what they achieve", headings, points, folded=True
    )
    return [*made, *compared, *([fitted] if points else [])]


def _areas(tidy: Tidy) -> Sentence:
    best, *rest = tidy.ranked("auc")
    classes, auc = f"{in_prose(tidy.positive)} from {in_prose(tidy.negative)}", best.estimate("auc")
    if len(rest) == 1:
        second = rest[0].estimate("auc"), f" for {rest[0].label}."
        return tidy.sentence(f"For telling {classes}, the AUC is ", auc, f" for {best.label} and ", *second)
    if rest:
        lowest = Estimate(rest[-1].value("auc")), f", for {rest[-1].label}, to "
        return tidy.sentence(
            f"The AUCs of {len(rest) + 1} scores run from ", *lowest, auc, f", for {best.label}."
        )
    theory = (
        f"; theory gives {fixed(best.value('theoretical_auc'))}" if best.record("theoretical_auc") else ""
    )
    lead = "" if tidy.on_rows else "In theory, "
    return tidy.sentence(f"{lead}{best.label} tells {classes} with an AUC of ", auc, f"{theory}.")


def _findings(tidy: Tidy, settings: Settings) -> list[Sentence]:
    best, told = tidy.ranked("auc")[0], [_areas(tidy)]
    if settings.models:
        areas = (f"{fixed(tidy.whole[0].at(model=name).value('auc'))} for {name}" for name in settings.models)
        told.append(Sentence(f"Beside it, the AUC is {listing(areas, most=5)}."))
    if (sd := best.at(over_folds="sd").estimate("auc")).value is not None:
        lead = (
            f"Over {tidy.estimates['fold'].drop_nulls().n_unique()} folds, the mean AUC of {best.label} is "
        )
        told.append(
            tidy.sentence(lead, best.at(over_folds="mean").estimate("auc"), ", with an SD of ", sd, ".")
        )
    if "equal_error_rate" in tidy.measures:
        lead = f"The two error rates of {best.label} are equal at "
        told.append(tidy.sentence(lead, best.estimate("equal_error_rate"), "."))
    if partial := settings.partial:
        lead = f"Over {partial}, the partial AUC of {best.label} is "
        most = number(partial.high - partial.low)
        told.append(tidy.sentence(lead, best.estimate("partial_auc"), f", of a possible {most}."))
    return told
