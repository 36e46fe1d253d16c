"""The Bayes job's figures."""

from collections.abc import Iterator
from functools import partial

import altair as alt
import polars as pl

from rocreport.base.numbers import fixed, number, percent
from rocreport.charts.axis import Axis, rate_axis
from rocreport.charts.layers import DOT, chart, panel, rate_tip
from rocreport.charts.legends import Key
from rocreport.charts.palette import INK, MUTED, Palette, Style
from rocreport.charts.theory import plane
from rocreport.charts.theory.line import LineChart
from rocreport.jobs.bayes.wording import Problem
from rocreport.jobs.shared.models.regions import left_out, rule_in_words
from rocreport.results.result import Figure, Result
from rocreport.results.theory import REJECT, NumberLine, PlaneView
from rocreport.results.tidy import Tidy, frame

_TITLE = "Which class is the better guess?"


def draw(result: Result, palette: Palette) -> Iterator[Figure]:
    tidy, problem = result.tidy, result.details
    palette.of_classes(problem.leading)  # The positive class takes the first colour, as in other kinds.
    if problem.plane:
        yield _plane(tidy, problem, problem.plane, palette)
    if problem.line:
        yield _line(tidy, problem, problem.line, palette)
    if "error_reject" in tidy.frames:
        caption = f"The cheaper it is to reject, the more doubtful {tidy.unit} are set aside, "
        caption += "and the fewer errors are left."
        yield Figure("What rejecting buys", caption, {"error-reject": partial(_error_reject, tidy, problem)})
    if "by_prior" in tidy.frames:
        quantity = "risk" if problem.has_losses else "error"
        caption = (
            "A rule that is fixed for one prior follows a straight line when the true prior is another. "
            f"The minimax rule is the one whose line is level: no prior takes its {quantity} above the peak."
        )
        yield Figure("If the prior is wrong", caption, {"prior": partial(_by_prior, tidy, problem, quantity)})


def _plane(tidy: Tidy, problem: Problem, view: PlaneView, palette: Palette) -> Figure:
    caption = [
        "The background shows the best decision, and the bold line where it changes.",
        "Ellipses hold 50% and 90% of each class. The points are drawn from the classes at random.",
    ]
    if problem.dimensions != 2:
        caption.append(f"It uses the first two of {problem.dimensions} dimensions; the results use all.")
    elif tidy.frames["worked"].height * len(problem.names) < tidy.frames["decisions"].height:
        caption.append("Some points of the table lie too far out to draw.")
    charts = {"regions": partial(plane.of_model, view, tidy.frames, palette)}
    return Figure(_TITLE, " ".join(caption), charts, view.explorer)


def _line(tidy: Tidy, problem: Problem, line: NumberLine, palette: Palette) -> Figure:
    classes, rule = LineChart(line, tidy.frames, palette), rule_in_words(tidy, line)

    def densities() -> alt.LayerChart:
        title = f"Prior-weighted {'probabilities' if line.discrete else 'densities'}"
        told = f"Each class's density times its prior. The rule is to {rule}."
        return classes.panel(title, told, classes.densities(), Axis(line.height_title))

    def posteriors() -> alt.LayerChart:
        layers = classes.curves("posterior", {name: name for name in line.names})
        told = "The probability of each class, given the value."
        return classes.panel("Posterior probabilities", told, layers, rate_axis("P(class | value)"), 150)

    def risks() -> alt.LayerChart:
        labels = {name: f"decide {name}" for name in line.names}
        layers = classes.curves("risk", labels | ({REJECT: "reject"} if line.rejects else {}))
        told = f"The expected loss of each decision. The lowest wins: {rule}."
        return classes.panel("Conditional risks", told, layers, Axis("Expected loss"), 170)

    charts = {"densities": densities, "posteriors": posteriors}
    caption = [
        "At each value, the class that stands highest is the best guess.",
        "Dividing the upper panel by its sum gives the lower one, so both change leader at the same "
        "boundaries (dashed).",
    ]
    if problem.has_losses:
        charts["risks"] = risks
        caption = [
            "The priors and densities give the posteriors, and those give each decision's expected loss.",
            "The lowest curve of the last panel is the best decision.",
        ]
    if tidy.frames["posterior_at"].height:
        caption.append("Large dots mark the points worked out in the table.")
    along_ratio = "The same decision along the log likelihood ratio of {} to {}".format(*problem.leading)
    title = along_ratio if problem.dimensions else _TITLE
    return Figure(title, " ".join(caption + left_out(line)), charts, line.explorer)


def _error_reject(tidy: Tidy, problem: Problem) -> alt.LayerChart:
    curve, (rejected, error) = tidy.frames["error_reject"], map(tidy.whole[0].value, ("rejected", "error"))
    chosen = frame(rejected=rejected, error=error, text=f"Rejecting costs {number(problem.reject_cost)}")
    line, point = (chart(rows).encode(x="rejected:Q", y="error:Q") for rows in (curve, chosen))
    most, tips = curve["error"][0], [rate_tip("rejected", "Rejected"), rate_tip("error", "Error")]
    layers = [
        line.mark_line(color=INK),
        point.mark_circle(size=90, color=INK, **DOT).encode(tooltip=tips),
        point.mark_text(align="left" if rejected < 0.55 else "right", dx=4, dy=-16).encode(text="text:N"),
    ]
    told = f"The error falls from {fixed(most)} to {fixed(error)} when {percent(rejected)} are rejected."
    y = Axis(f"Error, as a share of all {tidy.unit}", (0, 1.08 * most or 1))
    return panel("Error against rejection", told, layers, rate_axis(f"Share of {tidy.unit} rejected"), y)


def _by_prior(tidy: Tidy, problem: Problem, quantity: str) -> alt.LayerChart:
    def drawn(rows: pl.DataFrame) -> alt.Chart:
        return chart(rows).encode(x="prior:Q", y="risk:Q")

    curves, value = tidy.frames["by_prior"], tidy.whole[0].value
    worst, peak = value("minimax_prior"), value("minimax_risk")
    best, fixed_rule = "The best rule for each prior", f"The rule for a prior of {number(problem.prior)}"
    rules = Key.named("rule", {best: Style(INK), fixed_rule: Style(MUTED, (6, 4))})
    name = f"Minimax: {number(peak, 3)} at {fixed(worst)}"
    line = curves[[0, -1]].select("prior", risk="fixed_rule_risk", rule=pl.lit(fixed_rule))
    lines = drawn(pl.concat([line, curves.select("prior", "risk", rule=pl.lit(best))]))
    minimax = drawn(frame(prior=worst, risk=peak, rule=name)).mark_point(filled=True, size=110, opacity=1)
    layers = [
        lines.mark_line(clip=True).encode(*rules.strokes()),
        drawn(frame(prior=problem.prior, risk=value("risk"))).mark_circle(size=70, color=MUTED, **DOT),
        minimax.encode(*Key.named("rule", {name: Style(INK)}).shapes(["diamond"])),
    ]
    low, x = min(0.0, *curves["risk"]), rate_axis(f"Prior of {problem.leading[0]}")
    y = Axis(quantity.capitalize(), (low, low + 1.6 * (max(curves["risk"]) - low) or 1))
    told = f"The least {quantity} peaks at {number(peak)}, at a prior of {fixed(worst)}."
    return panel(f"The Bayes {quantity} against the prior", told, layers, x, y)
