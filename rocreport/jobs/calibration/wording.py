"""The findings, headlines and tables of a calibration."""

from collections.abc import Iterator

from rocreport.base.names import listing
from rocreport.jobs.shared import tables
from rocreport.jobs.shared.sizes import MOST_ROWS, MOST_SCORES
from rocreport.jobs.shared.wording import described
from rocreport.results.result import Result
from rocreport.results.table import Rows, Table
from rocreport.results.text import Cell, Estimate, Sentence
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
_SCORES = ("brier", "miscalibration", "discrimination", "uncertainty", "log_loss", "scaled_brier")


def describe(result: Result) -> Result:
    tidy = result.tidy
    best = min(tidy.whole, key=lambda series: series.value("brier"))
    names = [name for name in ("slope", "observed_expected") if best.value(name) is not None]
    headlines = map(best.headline, names)
    return described(result, [*_tables(tidy), *tables.compared(tidy)], _findings(tidy.whole, best), headlines)


def _faults(series: Series) -> list[str]:
    """What the intervals show to be wrong with the risks."""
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


def _strays(series: Series) -> bool:
    return (series.estimate("ici").interval or (0, 0))[0] > 0


def _finding(series: Series) -> Sentence:
    lead, faults = f"The risks of {series.label}", _faults(series)
    if not faults and _strays(series):
        lead += " stray from the observed shares, on average by "
        return series.tidy.sentence(lead, series.estimate("ici"), ".")
    lead += f" are {listing(faults)}" if faults else " show no clear miscalibration"
    slope = (" and the slope ", series.estimate("slope")) if series.value("slope") is not None else ()
    ratio = ": observed over expected is ", series.estimate("observed_expected")
    return series.tidy.sentence(lead, *ratio, *slope, ", where 1 is ideal.")


def _findings(whole: list[Series], best: Series) -> list[Sentence]:
    if len(whole) <= MOST_SCORES:
        return list(map(_finding, whole))
    count = sum(bool(_faults(series)) or _strays(series) for series in whole)
    signs = f"{count or 'none'} {'show' if count > 1 else 'shows'} signs of miscalibration"
    chance = ", as some may by chance among so many" if 0 < count < len(whole) else ""
    tally = f"Of {len(whole)} scores, {signs}{chance}"
    return [Sentence(f"{tally}; {best.label} has the lowest Brier score."), _finding(best)]


def _tables(tidy: Tidy) -> Iterator[Table]:
    parts, scores = list(tidy), {name: tidy.measures[name].title for name in _SCORES}
    few, many = len(parts) <= _MOST_ACROSS, len(parts) > MOST_ROWS
    title = f"Calibration, with {tidy.level} intervals"
    rows: Rows = [[own, *(part.estimate(name) for part in parts)] for name, own in (_FITS | scores).items()]
    yield Table("measures", title, ["Measure", *(series.label for series in parts)], rows, shown=few)
    rows = [[series.label, *map(series.estimate, _FITS)] for series in parts]
    yield Table("calibration", title, ["Score", *_FITS.values()], rows, folded=many, shown=not few)
    rows = [[series.label, *map(series.estimate, scores)] for series in parts]
    title = "Brier score = miscalibration − discrimination + uncertainty"
    yield Table("brier", title, ["Score", *scores.values()], rows, shown=not (few or many))
    rows = [[series.label, *_bin(own)] for series in parts for own in series.rows("bins").to_dicts()]
    headings = ["Score", "From", "To", "Rows", "Mean risk", f"Observed ({tidy.level} CI)"]
    yield Table("bins", "The bins", headings, rows, folded=True, shown=not many)


def _bin(own: Record) -> list[Cell]:
    ends = Estimate(own["from"]), Estimate(own["to"])
    return [*ends, own["n"], Estimate(own["predicted"]), estimate_in(own, "observed")]
