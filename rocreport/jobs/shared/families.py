"""Each kind's curves at one step of a sweep. A `Member` is that step's curve in one panel of the family."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from rocreport.base.words import capitalised
from rocreport.charts.axis import Axis, rate_axis, with_scale
from rocreport.charts.palette import DASHES
from rocreport.charts.plots.family import Member
from rocreport.charts.plots.roc import RocAxes, corners
from rocreport.results.result import Result
from rocreport.results.theory import NumberLine, PlaneView
from rocreport.results.tidy import Series, frame

_RATES = "false_positive_rate", "sensitivity"


def _having(result: Result, name: str) -> Iterator[tuple[Series, pl.DataFrame]]:
    return ((series, series.rows(name)) for series in result.tidy.whole if series.rows(name).height)


def _title(series: Series, curves: str) -> str:
    return f"{curves} of {series.title}" if series.tidy.whole[1:] else curves


def roc(result: Result) -> Iterator[Member]:
    axes = RocAxes(result.details.scale, *result.details.least_rates)
    name = "mean_roc" if result.tidy.repeats and "mean_roc" in result.frames else "roc"
    for series, rows in _having(result, name):
        title = _title(series, "DET curves" if axes.scale == "det" else "ROC curves")
        yield Member(title, corners(rows).select(_RATES), _RATES, axes)


def threshold(result: Result) -> Iterator[Member]:
    for series, rows in _having(result, "roc"):
        point = frame(
            false_positive_rate=1 - series.value("specificity"), sensitivity=series.value("sensitivity")
        )
        title, caption = _title(series, "The cut-off on the ROC curve"), "Dots mark the cut-offs."
        yield Member(title, corners(rows).select(_RATES), _RATES, RocAxes(), caption, point)


def against_the_rest(result: Result) -> Iterator[Member]:
    """One-against-the-rest ROC curves, if there are enough dash patterns to tell the classes apart."""
    rows = result.frames.get("roc", frame())
    name = "class" if "class" in rows else "label"
    for of_model in rows.partition_by("score") if "score" in rows else [rows] * bool(rows.height):
        if of_model[name].n_unique() <= len(DASHES):
            model = f" of {of_model['score'][0]}" if result.tidy.whole[1:] else ""
            curves = corners(of_model.select(*_RATES, line=name))
            yield Member(
                f"ROC curves{model}", curves, _RATES, RocAxes(), f"Each {name} is set against the rest."
            )


def precision_recall(result: Result) -> Iterator[Member]:
    for series, rows in _having(result, "precision_recall"):
        curves = pl.concat([rows.head(1).with_columns(recall=0.0), rows]).select("recall", "precision")
        title, axes = _title(series, "Precision-recall curves"), (rate_axis("Recall"), rate_axis("Precision"))
        yield Member(title, curves, ("recall", "precision"), axes, interpolate="step-before")


def calibration(result: Result) -> Iterator[Member]:
    ends, fields = (result.details.low, result.details.high), ("predicted", "observed")
    is_log = bool(ends[0])
    across, up = (
        Axis(with_scale(title, "log" if is_log else "linear"), ends, log=is_log, extra={"format": "~g"})
        for title in ("Predicted risk", "Observed risk")
    )
    ideal = frame(predicted=[1e-12, 1.0], observed=[1e-12, 1.0])
    caption = "Well-calibrated risks follow the dashed diagonal."
    for series, steps in _having(result, "isotonic"):
        curves = (series.rows("smooth") if series.rows("smooth").height else steps).select(fields)
        yield Member(_title(series, "Calibration curves"), curves, fields, (across, up), caption, guide=ideal)


def decision_curve(result: Result) -> Iterator[Member]:
    fields, ends = ("threshold", "net_benefit"), result.details[1]
    across = Axis("Risk at which one would treat", ends, extra={"format": "~%"})
    nobody, caption = frame(threshold=[0.0, 1.0], net_benefit=0.0), "The dashed line is treating none."
    for series, rows in _having(result, "net_benefit"):
        title, top = _title(series, "Decision curves"), max(0.01, *rows["net_benefit"])
        up = Axis("Net benefit", (-0.15 * top, 1.06 * top))
        yield Member(title, rows.select(fields), fields, (across, up), caption, guide=nobody)


def lift(result: Result) -> Iterator[Member]:
    axes = rate_axis(f"Top share of the {result.tidy.unit}"), rate_axis("Share of the positives found")
    fields, caption = ("share", "gain"), "The dashed line is chance."
    chance = frame(share=[0.0, 1.0], gain=[0.0, 1.0])
    for series, rows in _having(result, "gains"):
        yield Member(_title(series, "Gains"), rows.select(fields), fields, axes, caption, guide=chance)


def histogram(result: Result) -> Iterator[Member]:
    """The histogram of all rows, by the job's first rule for bins."""
    for series, rows in _having(result, "bins"):
        bins = rows.filter(rule=rows["rule"][0])
        x, y = np.r_[bins["start"][0], bins["start"], bins["end"][-1]], np.r_[0, bins["density"], 0]
        across = Axis(series.score.axis_title, (x[0], x[-1]), grid=False)
        up = Axis("Density", (0, 1.05 * y.max() or 1))
        title, outline = f"Histograms of {series.title}", frame(value=x, density=y)
        yield Member(title, outline, ("value", "density"), (across, up), interpolate="step-after")


def sample_size(result: Result) -> Iterator[Member]:
    tidy = result.tidy
    for (_,), needs in tidy.frames["needs"].group_by("target", maintain_order=True):
        need = needs.sort("n").row(-1, named=True)
        curves = tidy.frames["widths"].filter(target=need["target"]).select(pl.col("n").cast(float), "width")
        across = Axis(f"Number of {tidy.unit}", (0, curves["n"][-1]))
        axes = across, Axis("Width of the interval", (0, 2 * need["width"]))
        met, caption = frame(n=need["n"], width=need["width"]), "Dots mark where the target is met."
        yield Member(capitalised(need["noun"]), curves, ("n", "width"), axes, caption, met)


def decisions(result: Result) -> Iterator[Member]:
    """The classes of a model along their axis, with the boundaries. In a plane, the boundaries alone."""
    details, frames = result.details, result.frames
    plane: PlaneView | None = getattr(details, "plane", None)
    line: NumberLine | None = details[0] if type(details) is tuple else details.line
    if plane:
        across, up = (
            Axis(title, domain, grid=False) for title, domain in zip(plane.titles, plane.domains, strict=True)
        )
        # A ring closes just outside its step's frame. That stretch is cut, since a wider frame would show it.
        ends = (("x", *plane.domains[0]), ("y", *plane.domains[1]))
        beyond = [side for name, low, high in ends for side in (pl.col(name) < low, pl.col(name) > high)]
        is_cut = pl.any_horizontal(pl.col("ring").diff() != 0, *(side & side.shift(1) for side in beyond))
        rings = frames["borders"].filter(pl.col("ring") >= 0)
        rings = rings.select("x", "y", piece=is_cut.fill_null(True).cum_sum())
        yield Member("Decision boundaries", rings, ("x", "y"), (across, up))
    elif line and len(line.names) <= len(DASHES):
        curves, regions = frames["densities"].select("x", "density", line="class"), frames["regions"]
        starts = regions.filter(pl.col("start").is_between(*line.domain, closed="none")).select(x="start")
        axes = (
            Axis(line.axis, line.domain, grid=False),
            Axis(line.height_title, (0, 1.1 * max(curves["density"]))),
        )
        yield Member(
            "The classes", curves, ("x", "density"), axes, "Upright lines are the boundaries.", starts
        )
