"""The findings, headlines and tables of a calibration."""

from collections.abc import Iterator

from rocreport.base.names import listing, plural
from rocreport.base.numbers import p_value
from rocreport.jobs.shared import tables
from rocreport.jobs.shared.sizes import MOST_ROWS, MOST_SCORES
from rocreport.jobs.shared.wording import described
from rocreport.results.result import Result
from rocreport.results.table import Rows, Table
from rocreport.results.text import Cell, Estimate, Sentence, p_cell
from rocreport.results.tidy import Record, Series, Tidy, estimate_in

# Up to so many scores and groups, a table has a column for each, and beyond that a row.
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
    names = [name for name in ("slope", "observed_expected") if best.value(name) is not None]
    headlines = map(best.headline, names)
    return described(
        result, [*_tables(tidy), *tables.compared(tidy)], _findings(tidy.whole, best), headlines, best
    )


def _faults(series: Series) -> list[str]:
    """In which way the risks are wrong, by the intervals. It may be said only once the test is clear."""
    least, most = series.estimate("observed_expected").interval or (1, 1)
    flattest, steepest = series.estimate("slope").interval or (1, 1)
    faults = {
        "too low": least > 1,
        "too high": most < 1,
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
        return "cannot be tested for calibration on these rows"
    is_adjusted = sum(_p(score) is not None for score in series.tidy.whole) > 1
    test = p_value(p, named=True) + " after Holm's correction" * is_adjusted
    if _is_miscalibrated(series):
        return f"are {listing(_faults(series)) or 'miscalibrated'} ({test})"
    # The test is blind to a bend in the curve.
    return f"show no clear miscalibration in level or slope ({test})"


def _finding(series: Series) -> Sentence:
    lead = f"The risks of {series.label} {_verdict(series)}"
    slope = (" and the slope ", series.estimate("slope")) if series.value("slope") is not None else ()
    ratio = ": observed over expected is ", series.estimate("observed_expected")
    return series.tidy.sentence(lead, *ratio, *slope, ", where 1 is ideal.")


def _findings(whole: list[Series], best: Series) -> list[Sentence]:
    if len(whole) <= MOST_SCORES:
        return list(map(_finding, whole))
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
    title = f"Calibration, with {tidy.level} intervals"
    rows: Rows = [[own, *(part.estimate(name) for part in parts)] for name, own in (_FITS | scores).items()]
    rows = [*rows, [_TEST, *(p_cell(_p(series)) for series in parts)]]
    yield Table("measures", title, ["Measure", *(series.label for series in parts)], rows, shown=few)
    rows = [[series.label, *map(series.estimate, _FITS), p_cell(_p(series))] for series in parts]
    yield Table("calibration", title, ["Score", *_FITS.values(), _TEST], rows, folded=many, shown=not few)
    rows = [[series.label, *map(series.estimate, scores)] for series in parts]
    title = "Brier score = miscalibration − discrimination + uncertainty"
    yield Table("brier", title, ["Score", *scores.values()], rows, shown=not (few or many))
    rows = [[series.label, *_bin(own)] for series in parts for own in series.rows("bins").to_dicts()]
    headings = ["Score", "From", "To", "Rows", "Mean risk", f"Observed ({tidy.level} CI)"]
    yield Table("bins", "The bins", headings, rows, folded=True, shown=not many)


def _bin(own: Record) -> list[Cell]:
    ends = Estimate(own["from"]), Estimate(own["to"])
    return [*ends, own["n"], Estimate(own["predicted"]), estimate_in(own, "observed")]
