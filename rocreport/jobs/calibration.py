"""Whether predicted risks mean what they say."""

import math
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from rocreport.base import limits
from rocreport.base.names import listing, plural
from rocreport.base.numbers import level
from rocreport.document.result import Cell
from rocreport.job import (
    Context,
    Estimate,
    Figure,
    Measure,
    Note,
    Palette,
    Result,
    Sentence,
    SpecError,
    Table,
)
from rocreport.kit import figures, tables
from rocreport.kit.breakdown import Breakdown, GroupedJob, Part
from rocreport.kit.comparisons import Comparisons
from rocreport.kit.reliability import Reliability
from rocreport.stats.calibration import Bins, certain_rows, rows_between
from rocreport.stats.measures.brier import Brier
from rocreport.stats.measures.brier_parts import Discrimination, Miscalibration, Uncertainty
from rocreport.stats.measures.e90 import E90
from rocreport.stats.measures.ece import Ece
from rocreport.stats.measures.ici import Ici
from rocreport.stats.measures.intercept import Intercept
from rocreport.stats.measures.log_loss import LogLoss
from rocreport.stats.measures.observed_expected import ObservedExpected
from rocreport.stats.measures.scaled_brier import ScaledBrier
from rocreport.stats.measures.slope import Slope
from rocreport.stats.uncertainty.calibration import bin_limits, bins_in_words

MOST_BINS_IN_ALL = 50_000

_MEASURES: dict[str, Measure] = {
    "intercept": Intercept(),
    "slope": Slope(),
    "observed_expected": ObservedExpected(),
    "ici": Ici(),
    "e90": E90(),
    "brier": Brier(),
    "miscalibration": Miscalibration(),
    "discrimination": Discrimination(),
    "uncertainty": Uncertainty(),
    "log_loss": LogLoss(),
    "scaled_brier": ScaledBrier(),
}
_FITS = {
    "intercept": "Intercept",
    "slope": "Slope",
    "observed_expected": "Observed / expected",
    "ece": "Expected calibration error",
    "ici": "ICI",
    "e90": "E90",
}
_SCORES = ("brier", "miscalibration", "discrimination", "uncertainty", "log_loss", "scaled_brier")
_METHODS = (
    "The calibration intercept comes from a logistic fit with the logit of the risk as offset, and the slope "
    "from one on that logit (Cox, 1958).",
    "The smooth curve is a logistic fit on a restricted cubic spline of that logit, with knots at its 5th, "
    "35th, 65th and 95th percentiles (Harrell, 2015) and a pointwise Wald band.",
    "The integrated calibration index (ICI) is its mean distance from the predicted risk, and E90 the 90th "
    "percentile of that distance (Austin and Steyerberg, 2019).",
    "The Brier score was decomposed by isotonic regression (Dimitriadis, Gneiting and Jordan, 2021).",
)


class Calibration(GroupedJob):
    """Observed against predicted risk, as a smooth curve, with the intercept, slope, ICI and Brier score."""

    heading: ClassVar[str] = "Calibration"

    bins: Annotated[int, Field(ge=1, le=limits.BINS)] = 10
    """The number of bins."""
    binning: Literal["quantile", "uniform"] = "quantile"
    """Bins of equal size in rows, or of equal width in risk."""
    axes: Literal["auto", "linear", "log"] = "auto"
    """The scale of both axes. `auto` is `log` where most risks are too small to tell apart otherwise."""

    def compute(self, context: Context) -> Result:
        context.table()
        breakdown = Breakdown.of(self, context)
        parts, whole = list(breakdown), breakdown.whole
        if self.bins > (most := MOST_BINS_IN_ALL // len(parts)):
            problem = (
                f"{len(parts):,} curves of {self.bins:,} bins pass the limit of {MOST_BINS_IN_ALL:,} in all"
            )
            raise SpecError(f"{problem}. Set `bins: {most}` or fewer.", "bins")
        for part in parts:
            for name, measure in (_MEASURES | {"ece": Ece(self.bins, self.binning)}).items():
                part.estimate(name, measure)
            part.values["bins"] = self._bins(part)
        comparisons = Comparisons.of(breakdown, ["intercept", "slope"] if breakdown.groups else [])
        binned = f"Risks were grouped into at most {plural(self.bins, f'{self.binning} bin')}"
        limited = bins_in_words(whole[0].subject(Brier()).cases, context.confidence)
        best = min(whole, key=lambda each: each.values["brier"])
        return Result(
            breakdown.values | (comparisons.values if breakdown.groups else {}),
            [*_tables(breakdown), *tables.of_folds(breakdown), *tables.of_groups(comparisons)],
            [*breakdown.notes(), *_notes(breakdown, self.bins), *comparisons.notes],
            comparisons.findings(*_findings(whole, best)),
            [*_METHODS, f"{binned}, {limited}.", *comparisons.methods()],
            breakdown,
            [best.headline(name) for name in ("slope", "observed_expected") if best.values[name] is not None],
        )

    def _bins(self, part: Part) -> list[dict[str, Any]]:
        cases = part.subject(Brier()).cases
        if not cases.counts.total:
            return []
        bins = Bins.of(cases.counts, self.bins, self.binning)
        sizes, ends = rows_between(cases, bins.steps), bin_limits(bins, cases, part.estimator.confidence)
        return [
            {
                "from": float(bins.edges[at + 1]),
                "to": float(bins.edges[at]),
                "n": int(sizes[at]),
                "predicted": float(bins.predicted[at]) if sizes[at] else None,
                "observed": float(bins.observed[at]) if sizes[at] else None,
                "observed_ci": ends[at],
            }
            for at in reversed(range(len(sizes)))
        ]

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        return Reliability(result.details, self.axes, palette).figures()


def _faults(part: Part) -> list[str]:
    """What the intervals show to be wrong with the risks."""
    (least, most), (flattest, steepest) = (
        part.found[name].interval or (1, 1) for name in ("observed_expected", "slope")
    )
    faults = {
        "too low": least > 1,
        "too high": most < 1,
        "reversed": steepest < 0,
        "too extreme": 0 <= steepest < 1,
        "too close together": flattest > 1,
    }
    return [words for words, is_shown in faults.items() if is_shown]


def _strays(part: Part) -> bool:
    return (part.found["ici"].interval or (0, 0))[0] > 0


def _finding(part: Part) -> Sentence:
    lead, faults, confidence = f"The risks of {part.label}", _faults(part), part.estimator.confidence
    if not faults and _strays(part):
        lead += " stray from the observed shares, on average by "
        return Sentence(lead, part.cell("ici"), ".", confidence=confidence)
    lead += f" are {listing(faults)}" if faults else " show no clear miscalibration"
    slope = (" and the slope ", part.cell("slope")) if part.values["slope"] is not None else ()
    ratio = ": observed over expected is ", part.cell("observed_expected")
    return Sentence(lead, *ratio, *slope, ", where 1 is ideal.", confidence=confidence)


def _findings(whole: list[Part], best: Part) -> list[Sentence]:
    if len(whole) <= figures.MOST_SCORES:
        return [_finding(each) for each in whole]
    count = sum(bool(_faults(each)) or _strays(each) for each in whole)
    tally = f"Of {len(whole)} scores, {count or 'none'} {'are' if count > 1 else 'is'} clearly miscalibrated"
    return [Sentence(f"{tally}; {best.label} has the lowest Brier score."), _finding(best)]


def _notes(breakdown: Breakdown, asked: int) -> list[Note]:
    notes = []
    for part in breakdown.whole:
        cases = part.subject(Brier()).cases
        if certain := certain_rows(cases):
            text = (
                f"{part.label} is exactly 0 or 1 in {plural(certain, 'row')}, which the intercept and slope "
                "leave out."
            )
            if part.values["log_loss"] == math.inf:
                text += " One of them is wrong, so the log loss is infinite."
            notes.append(Note("certain-risks", text))
        made = len(part.values["bins"])
        if made <= asked / 2 and made < len(cases.counts.keys):
            problem = f"Tied risks leave {part.label} with {plural(made, 'bin')} of {asked:,}"
            remedy = "Read the isotonic curve, or set `binning: uniform`."
            notes.append(Note("bins-merged", f"{problem}, which can hide miscalibration. {remedy}"))
    lacking: dict[str, list[str]] = {}
    for part in breakdown:
        fits = {"intercept": "intercept", "slope": "slope", "ici": "curve"}
        if part.binary.curve.has_both and (nouns := [fits[n] for n in fits if part.values[n] is None]):
            lacking.setdefault(listing(nouns), []).append(part.in_prose)
    for names, labels in lacking.items():
        problem = f"The calibration {names} of {listing(labels, most=4)} cannot be estimated"
        cause = "the risks do not vary, or the classes overlap too little"
        notes.append(Note("fit-undefined", f"{problem}: {cause}."))
    return notes


def _tables(breakdown: Breakdown) -> list[Table]:
    confidence, parts = level(breakdown.confidence), list(breakdown)
    many = len(parts) > figures.MOST_ROWS
    fits: list[list[Cell]] = [[part.label, *map(part.cell, _FITS)] for part in parts]
    scores: list[list[Cell]] = [[part.label, *map(part.cell, _SCORES)] for part in parts]
    bins: list[list[Cell]] = [
        [
            part.label,
            Estimate(each["from"]),
            Estimate(each["to"]),
            each["n"],
            Estimate(each["predicted"]),
            Estimate(each["observed"], each["observed_ci"]),
        ]
        for part in parts
        for each in part.values["bins"]
    ]
    identity = "Brier score = miscalibration − discrimination + uncertainty"
    heads = ["Score", "From", "To", "Rows", "Mean risk", f"Observed ({confidence} CI)"]
    return [
        Table(
            "calibration", f"Calibration, with {confidence} intervals", ["Score", *_FITS.values()], fits, many
        ),
        Table("brier", identity, ["Score", *(_MEASURES[name].title for name in _SCORES)], scores, many),
        Table("bins", "The bins", heads, bins, folded=True),
    ]
