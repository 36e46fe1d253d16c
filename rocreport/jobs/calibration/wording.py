"""The findings, headlines and tables of a calibration."""

from collections.abc import Iterator, Mapping, Sequence

from rocreport.base.names import listing, plural
from rocreport.base.numbers import p_value
from rocreport.jobs.shared import tables
from rocreport.jobs.shared.sizes import MOST_ROWS, MOST_SCORES
from rocreport.jobs.shared.wording.findings import described
from rocreport.results.result import Result
from rocreport.results.table import Rows, Table
from rocreport.results.text import Cell, Estimate, Sentence, p_cell
from rocreport.results.tidy import Record, Series, Tidy, estimate_in

# Up to this many scores and groups, a table has a column for each, and beyond that a row.
_MOST_ACROSS = 4
_FITS = {
    "intercept": "Intercept",
    "slope": "Slope",
    "observed_expected": "Observed / expected",
    "ece": "Expected calibration error",
    "ici": "Integrated calibration index",
    "e90": "E90",
}
_TEST = "Test of calibration, p (Holm)"
_SCORES = ("brier", "miscalibration", "discrimination", "uncertainty", "log_loss", "scaled_brier")


def describe(result: Result) -> Result:
    tidy = result.tidy
    best = min(tidy.whole, key=lambda series: series.value("brier"))
    leading = min(tidy.whole, key=lambda one: (one.row("calibration")["is_fitted"], one.value("brier")))
    names = [name for name in ("slope", "observed_expected") if leading.value(name) is not None]
    all_tables, picked = [*_tables(tidy), *tables.compared(tidy)], best if best is leading else None
    return described(result, all_tables, _findings(tidy.whole, best), map(leading.headline, names), picked)


def _faults(series: Series) -> list[str]:
    """How the risks are miscalibrated, judged by the intervals. Use it only if the test is significant."""
    least, most = series.estimate("observed_expected").interval or (1, 1)
    flattest, steepest = series.estimate("slope").interval or (1, 1)
    faults = {
        "too low on average": least > 1,
        "too high on average": most < 1,
        "reversed": steepest < 0,
        "too extreme": 0 <= steepest < 1,
        "too close together": flattest > 1,
    }
    return [words for words, is_shown in faults.items() if is_shown]


def _p(series: Series) -> float | None:
    p: float | None = series.row("tests")["p_holm"]
    return p


def _is_miscalibrated(series: Series) -> bool:
    return (p := _p(series)) is not None and p < 1 - series.tidy.confidence


def _verdict(series: Series) -> str:
    if (p := _p(series)) is None:
        return "cannot be tested for calibration in these data"
    is_adjusted = sum(_p(score) is not None for score in series.tidy.whole) > 1
    test = p_value(p, named=True) + " after Holm's correction" * is_adjusted
    if _is_miscalibrated(series):
        return f"are {listing(_faults(series)) or 'miscalibrated'} ({test})"
    # The test is blind to a bend in the curve.
    return f"show no clear miscalibration in level or slope ({test})"


def _finding(series: Series) -> Sentence:
    lead = f"The risks that {series.label} predicts{series.tidy.outcome.at_horizon} {_verdict(series)}"
    slope = (", and the slope ", series.estimate("slope")) if series.value("slope") is not None else ()
    ratio = ". Observed over expected is ", series.estimate("observed_expected")
    return series.tidy.sentence(lead, *ratio, *slope, "; 1 is ideal.")


def _findings(whole: list[Series], best: Series) -> list[Sentence]:
    if len(whole) <= MOST_SCORES:
        # The first finding stands in the summary, which must not hide a fault behind a sound score.
        return list(map(_finding, sorted(whole, key=lambda series: not _is_miscalibrated(series))))
    lowest = f"Of {len(whole)} scores, {best.label} has the lowest Brier score."
    if not (tested := sum(_p(series) is not None for series in whole)):
        return [Sentence(lowest), _finding(best)]
    wrong = [series.label for series in whole if _is_miscalibrated(series)]
    tally = (
        f"{len(wrong) or 'none'} {'show' if wrong[1:] else 'shows'} clear miscalibration in level or slope"
    )
    names = f": {listing(wrong, most=4)}" if wrong else ""
    lead = f"Of {plural(tested, 'score')} tested, {tally}, after Holm's correction{names}."
    return [Sentence(lead), Sentence(lowest), _finding(best)]


def _tables(tidy: Tidy) -> Iterator[Table]:
    parts, scores = list(tidy), {name: tidy.measures[name].title for name in _SCORES}
    few, many = len(parts) <= _MOST_ACROSS, len(parts) > MOST_ROWS
    title = f"Calibration{tidy.outcome.at_horizon}, with {tidy.level} intervals"
    every = {name: measure.title for name, measure in tidy.measures.items()} | _FITS
    featured = _grid(parts, {name: every[name] for name in tidy.featured}, across=few)
    yield Table("main", title, *featured, folded=many, of_groups=bool(tidy.groups))
    yield Table("measures", title, *_grid(parts, _FITS | scores | every, across=True), shown=False)
    yield Table("calibration", title, *_grid(parts, _FITS, across=False), shown=False)
    rows: Rows = [[series.label, *map(series.estimate, scores)] for series in parts]
    title = "Brier score = miscalibration − discrimination + uncertainty"
    yield Table("brier", title, ["Score", *scores.values()], rows, shown=False)
    rows = [[series.label, *_bin(row)] for series in parts for row in series.rows("bins").to_dicts()]
    headings = ["Score", "From", "To", tidy.unit.heading, "Mean risk", f"Observed ({tidy.level} CI)"]
    yield Table("bins", "The bins", headings, rows, folded=True, shown=not many)


def _grid(parts: Sequence[Series], titles: Mapping[str, str], *, across: bool) -> tuple[list[str], Rows]:
    """The headings and rows of some measures and the test. The parts run `across`, or else down."""
    names = [*titles.values(), _TEST]
    cells: Rows = [[*map(series.estimate, titles), p_cell(_p(series))] for series in parts]
    if not across:
        return ["Score", *names], [[series.label, *line] for series, line in zip(parts, cells, strict=True)]
    rows: Rows = [list(row) for row in zip(names, *cells, strict=True)]
    return ["Measure", *(series.label for series in parts)], rows


def _bin(row: Record) -> list[Cell]:
    ends = Estimate(row["from"]), Estimate(row["to"])
    return [*ends, row["n"], Estimate(row["predicted"]), estimate_in(row, "observed")]
