"""Whether predicted risks mean what they say."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from altair import LayerChart
from pydantic import Field

from rocreport.base import limits
from rocreport.base.names import in_prose, listing, plural
from rocreport.base.numbers import estimate, fixed, level
from rocreport.charts import mirror, shapes
from rocreport.charts.palette import INK, Style
from rocreport.charts.plot import Plot, rate_axis, rows
from rocreport.charts.theme import PANEL, SMALL
from rocreport.document.result import Cell
from rocreport.job import Context, Estimate, Figure, Note, Palette, Result, Table
from rocreport.kit.grouped import GroupedJob, Measured, Survey
from rocreport.stats import calibration
from rocreport.stats.arrays import thin
from rocreport.stats.counts import Counts
from rocreport.stats.rates import clopper_pearson

_MOST_PANELS = 12
_FITS = {
    "intercept": "Intercept",
    "slope": "Slope",
    "observed_expected": "Observed / expected",
    "ece": "Expected calibration error",
}
_SCORES = {
    "brier": "Brier score",
    "miscalibration": "Miscalibration",
    "discrimination": "Discrimination",
    "uncertainty": "Uncertainty",
    "log_loss": "Log loss",
}


class Calibration(GroupedJob):
    """Observed against predicted risk, with the intercept, slope and Brier score."""

    heading: ClassVar[str] = "Calibration"

    bins: Annotated[int, Field(ge=1, le=limits.BINS)] = 10
    """The number of bins."""
    binning: Literal["quantile", "uniform"] = "quantile"
    """Bins of equal size in rows, or of equal width in risk."""

    def compute(self, context: Context) -> Result:
        table = context.table()
        risks = [table.risks(each) for each in table.scores(self.scores)]
        survey = Survey.of(table, risks, self.by, lambda counts: self._measure(counts, context.confidence))
        findings = [
            f"{each.binary.score.title} has a calibration slope of "
            f"{estimate(v['slope'], v['slope_ci'], context.confidence)} and an intercept of "
            f"{estimate(v['intercept'], v['intercept_ci'], context.confidence)}, where 1 and 0 are ideal; "
            f"its Brier score is {fixed(v['brier'])}."
            for each in survey.whole[:3]
            for v in [each.values]
        ]
        confidence = level(context.confidence)
        return Result(
            survey.values,
            _tables(survey, confidence),
            survey.notes + _warnings(survey, self.bins),
            findings,
            f"{survey.sentence} Risks were grouped into at most {self.bins} {self.binning} bins, with exact "
            f"{confidence} intervals (Clopper and Pearson, 1934). "
            "The calibration intercept comes from a logistic fit with the logit of the risk as offset, and "
            "the slope from one on that logit, with Wald "
            "intervals (Cox, 1958). The Brier score was decomposed by isotonic regression (Dimitriadis, "
            "Gneiting and Jordan, 2021).",
            survey,
        )

    def _measure(self, counts: Counts, confidence: float) -> dict[str, Any]:
        if not counts.total:
            return {**dict.fromkeys([*_FITS, *_SCORES, "intercept_ci", "slope_ci"]), "bins": []}
        bins = calibration.bins(counts, self.bins, self.binning)
        (intercept, slope) = calibration.logistic_fits(counts, confidence)
        return calibration.scores(counts) | {
            "intercept": intercept.value,
            "intercept_ci": intercept.interval,
            "slope": slope.value,
            "slope_ci": slope.interval,
            "ece": calibration.expected_error(bins),
            "bins": [
                {
                    "from": each.low,
                    "to": each.high,
                    "n": each.n,
                    "predicted": each.predicted,
                    "observed": each.observed,
                    "observed_ci": clopper_pearson(each.events, each.n, confidence),
                }
                for each in bins
            ],
        }

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        survey: Survey = result.details
        figures = []
        for at, each in enumerate(survey.whole):
            score = each.binary.score
            suffix = f"-{score.name}" * (len(survey.whole) > 1)
            curve = _reliability("Observed against predicted", each, palette.of_score(score.name), PANEL)
            charts = {f"curve{suffix}": curve, f"risks{suffix}": _risks(each, palette)}
            caption = (
                "Well-calibrated risks lie on the diagonal: above it they are too low, and below it too "
                "high. The isotonic curve needs no bins. The second panel shows which "
                "risks each class was given."
            )
            figures.append(Figure(f"Calibration of {score.title}", caption, charts))
            groups = {name: own[at] for name, own in survey.groups.items() if own[at].binary.curve.total}
            largest = sorted(groups, key=lambda name: -groups[name].binary.curve.total)[:_MOST_PANELS]
            if charts := {
                f"group{suffix}-{name}": _reliability(name, own, palette.of_group(name), SMALL)
                for name, own in groups.items()
                if name in largest
            }:
                caption = (
                    "Each group has bins of its own, drawn as dots with intervals, and its isotonic curve."
                )
                caption += f" The {_MOST_PANELS} largest are drawn." * (len(groups) > _MOST_PANELS)
                figures.append(Figure(f"Calibration of {score.title} by {self.by}", caption, charts))
        return figures


def _warnings(survey: Survey, asked: int) -> list[Note]:
    notes = []
    for each in survey.whole:
        if certain := calibration.certain_rows(each.binary.curve):
            wrong = " One of them is wrong, so the log loss is infinite." * (
                each.values["log_loss"] == np.inf
            )
            problem = (
                f"{each.binary.score.title} is exactly 0 or 1 in {plural(int(certain), 'row')}, which the "
                "intercept and slope leave out"
            )
            notes.append(Note("certain-risks", f"{problem}.{wrong}"))
        made = len(each.values["bins"])
        if made <= asked / 2 and made < len(each.binary.curve.keys):
            problem = f"Tied risks leave {each.binary.score.title} with {plural(made, 'bin')} of {asked:,}"
            remedy = "Read the isotonic curve, or set `binning: uniform`."
            notes.append(Note("bins-merged", f"{problem}, which can hide miscalibration. {remedy}"))
    for label, each in survey.labelled():
        if each.binary.curve.has_both and (
            lacking := [name for name in ("intercept", "slope") if each.values[name] is None]
        ):
            notes.append(
                Note(
                    "fit-undefined",
                    f"The calibration {listing(lacking)} of {label} cannot be estimated: "
                    "its risks do not vary, or the classes do not overlap.",
                )
            )
    return notes


def _tables(survey: Survey, confidence: str) -> list[Table]:
    def measures(names: dict[str, str], places: int) -> list[list[Cell]]:
        return [
            [label, *(Estimate(each.values[name], each.values.get(f"{name}_ci"), places) for name in names)]
            for label, each in survey.labelled()
        ]

    bins: list[list[Cell]] = [
        [
            label,
            Estimate(b["from"]),
            Estimate(b["to"]),
            b["n"],
            Estimate(b["predicted"]),
            Estimate(b["observed"], b["observed_ci"]),
        ]
        for label, each in survey.labelled()
        for b in each.values["bins"]
    ]
    return [
        Table(
            "calibration",
            f"Calibration, with {confidence} intervals",
            ["Score", *_FITS.values()],
            measures(_FITS, 3),
        ),
        Table(
            "brier",
            "Brier score = miscalibration − discrimination + uncertainty",
            ["Score", *_SCORES.values()],
            measures(_SCORES, 4),
        ),
        Table(
            "bins",
            "The bins",
            ["Score", "From", "To", "Rows", "Mean risk", f"Observed ({confidence} CI)"],
            bins,
        ),
    ]


def _reliability(title: str, each: Measured, style: Style, size: int) -> LayerChart:
    slope, intercept = fixed(each.values["slope"]), fixed(each.values["intercept"])
    told = f"{title}: observed share against predicted risk, with slope {slope} and intercept {intercept}."
    axes = rate_axis("Predicted risk"), rate_axis(f"Observed share of {in_prose(each.binary.positive)}")
    plot = Plot(title, told, *axes, size)
    plot.corner = "right"
    plot.diagonal()
    k = plot.series(style, "Bins, with intervals" if size == PANEL else None, "circle")
    points = []
    for b in (b for b in each.values["bins"] if b["n"]):
        low, high = b["observed_ci"]
        tips = {
            "t0": fixed(b["predicted"]),
            "t1": str(Estimate(b["observed"], (low, high))),
            "t2": f"{b['n']:,}",
        }
        points += rows(k=k, x=b["predicted"], y=b["observed"], low=low, high=high, **tips)
    x, y = calibration.isotonic(each.binary.curve)
    kept = thin(x, y, 160)
    k = plot.series(Style(INK), "Isotonic curve" if size == PANEL else None)
    plot.lines(rows(k=k, x=x[kept], y=y[kept]), strokeWidth=1.2)
    plot.add("rule", points, {"x": "x", "y": "low", "y2": "high", "color": "k"}, strokeWidth=1.5, opacity=0.8)
    plot.dots(points, ["Mean risk", "Observed", "Rows"])
    return plot.chart()


def _risks(each: Measured, palette: Palette) -> LayerChart:
    binary = each.binary
    outline = shapes.bars(binary.curve, np.arange(26) / 25)
    told = (
        f"The predicted risks of {in_prose(binary.positive)}, above the axis, and of "
        f"{in_prose(binary.negative)}, below it."
    )
    return mirror.mirror(
        "Predicted risks by outcome", told, binary, outline, "Share of the class", palette, (PANEL, PANEL)
    ).chart()
