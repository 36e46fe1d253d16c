"""The Bayes job's figures."""

from dataclasses import replace

import numpy as np

from rocreport.base.numbers import fixed, number, percent
from rocreport.charts.palette import INK, MUTED, Palette, Style
from rocreport.charts.plot import Axis, Plot, rate_axis, rows
from rocreport.charts.theme import Spec
from rocreport.charts.theory import scene_layers as layers
from rocreport.charts.theory.scene import Scene
from rocreport.jobs.bayes.analysis import Analysis
from rocreport.jobs.shared import decisions, sliders
from rocreport.results.result import Figure
from rocreport.sources.models.model import Space
from rocreport.theory.pieces import Pieces


def draw(found: Analysis, palette: Palette) -> list[Figure]:
    model, figures = found.model, []
    for at in model.leading:  # The positive class takes the first colour, as in the two-class kinds.
        palette.of_class(model.names[at])
    if model.space and (len(model.space.features) == 2 or not found.scene):
        figures.append(_plane(found, model.space, palette))
    if found.scene:
        figures.append(_line(found, found.scene, palette))
    if found.pieces and found.rejects:
        figures.append(_error_reject(found, found.pieces))
    if found.pieces and len(model.names) == 2:
        figures.append(_by_prior(found, found.pieces))
    return figures


def _plane(found: Analysis, space: Space, palette: Palette) -> Figure:
    model = found.model
    plane = replace(
        decisions.plane_of(space, range(len(model.names)), model.names, model.priors), loss=found.loss
    )
    caption = [
        "The background shows the best decision, and the bold line where it changes.",
        "Ellipses hold 50% and 90% of each class. The points are drawn from the classes at random.",
    ]
    if len(space.features) == 2:
        plane = replace(plane, at=found.at)
        explorer = sliders.of_plane(plane, found.outcomes)
    else:
        plane, explorer = plane.over([0, 1]), None
        caption.append(f"It uses the first two of {len(space.features)} dimensions; the results use all.")
    if not all(map(plane.shows, plane.at)):
        caption.append("Some points of the table lie too far out to draw.")
    chart = plane.chart("Decision regions", palette, found.seed)
    return Figure("Which class is the better guess?", " ".join(caption), {"regions": chart}, explorer)


def _line(found: Analysis, scene: Scene, palette: Palette) -> Figure:
    charts = {"densities": _densities(scene, palette), "posteriors": _posteriors(scene, palette)}
    title = "Which class is the better guess?"
    if found.model.space:
        top, bottom = (scene.names[at] for at in found.model.leading)
        title = f"The same decision along the log likelihood ratio of {top} to {bottom}"
    if found.loss is None:
        caption = [
            "At each value, the class that stands highest is the best guess.",
            "Dividing the upper panel by its sum gives the lower one, so both change leader at the same "
            "boundaries (dashed).",
        ]
    else:
        charts["risks"] = _risks(scene, palette)
        caption = [
            "The priors and densities give the posteriors, and those give each decision's expected loss.",
            "The lowest curve of the last panel is the best decision.",
        ]
    if any(map(scene.shows, scene.at)):
        caption.append("Large dots mark the points worked out in the table.")
    explorer = sliders.of_priors(scene, adjustable=found.model.space is None)
    return Figure(title, " ".join(caption + decisions.left_out(scene)), charts, explorer)


def _densities(scene: Scene, palette: Palette) -> Spec:
    told = f"Each class's density times its prior. The rule is to {decisions.rule_in_words(scene)}."
    title = f"Prior-weighted {'probabilities' if scene.densities[0].discrete else 'densities'}"
    plot = layers.start(scene, title, told, Axis(scene.height_title), palette)
    layers.draw_densities(plot, scene, palette)
    return plot.chart()


def _posteriors(scene: Scene, palette: Palette) -> Spec:
    told = "The probability of each class, given the value."
    plot = layers.start(scene, "Posterior probabilities", told, rate_axis("P(class | value)"), palette, 150)
    plot.label_series([] if scene.is_crowded else scene.names)
    layers.draw_values(plot, scene, "posteriors", "Posterior")
    return plot.chart()


def _risks(scene: Scene, palette: Palette) -> Spec:
    told = f"The expected loss of each decision. The lowest wins: {decisions.rule_in_words(scene)}."
    plot = layers.start(scene, "Conditional risks", told, Axis("Expected loss"), palette, 170)
    plot.label_series([] if scene.is_crowded else scene.decisions)
    layers.draw_values(plot, scene, "risks", "Risk")
    return plot.chart()


def _error_reject(found: Analysis, pieces: Pieces) -> Figure:
    rejected, error = found.values["rejected"], found.values["error"]
    along, left = pieces.error_reject(found.model.priors, found.costs)
    x = np.union1d(np.linspace(0, 1, 101), np.geomspace(1e-4, 0.1, 30))
    told = f"The error falls from {fixed(left[0])} to {fixed(error)} when {percent(rejected)} are rejected."
    errors = Axis("Error, as a share of all cases", (0, 1.08 * left[0] or 1))
    plot = Plot("Error against rejection", told, rate_axis("Share of cases rejected"), errors)
    k = plot.series(Style(INK))
    plot.lines(rows(k=k, x=x, y=np.interp(x, along, left)), dashes=False)
    plot.dots(rows(k=k, x=rejected, y=error, t0=fixed(rejected), t1=fixed(error)), ["Rejected", "Error"], 90)
    label = rows(x=rejected, y=error, text=f"Rejecting costs {number(found.costs[0, -1])}")
    side = "left" if rejected < 0.55 else "right"
    plot.add("text", label, {"x": "x", "y": "y", "text": "text"}, align=side, dx=4, dy=-16)
    caption = (
        "The cheaper it is to reject, the more doubtful cases are set aside, and the fewer errors are left."
    )
    return Figure("What rejecting buys", caption, {"error-reject": plot.chart()})


def _by_prior(found: Analysis, pieces: Pieces) -> Figure:
    model, lead = found.model, found.model.leading[0]
    name, minimax = model.names[lead], found.values["minimax"]
    worst, prior = minimax["priors"][name], model.priors[lead]
    x = np.union1d(np.sin(np.linspace(0, np.pi / 2, 61)) ** 2, [worst, prior])
    curve = pieces.risk_by_prior(found.costs, 1 - x if lead else x)
    own = (found.outcomes[:, : found.costs.shape[1]] * found.costs).sum(axis=1) / model.priors
    quantity = "error" if found.loss is None else "risk"
    told = f"The least {quantity} peaks at {number(minimax['risk'])}, at a prior of {fixed(worst)}."
    low = min(0.0, float(curve.min()))
    y = Axis(quantity.capitalize(), (low, low + 1.6 * (float(curve.max()) - low) or 1))
    plot = Plot(f"The Bayes {quantity} against the prior", told, rate_axis(f"Prior of {name}"), y)
    k = plot.series(Style(INK), "The best rule for each prior")
    fixed_rule = plot.series(Style(MUTED, (6, 4)), f"The rule for a prior of {number(prior)}")
    plot.lines(rows(k=fixed_rule, x=[0, 1], y=own[[1 - lead, lead]]), strokeWidth=1.5, clip=True)
    plot.lines(rows(k=k, x=x, y=curve))
    peak = plot.series(Style(INK), f"Minimax: {number(minimax['risk'], 3)} at {fixed(worst)}", "diamond")
    plot.dots(rows(k=fixed_rule, x=prior, y=found.values["risk"]))
    plot.add(
        "point",
        rows(k=peak, x=worst, y=minimax["risk"]),
        shape="diamond",
        filled=True,
        size=110,
        color=INK,
        opacity=1,
    )
    caption = (
        "A rule that is fixed for one prior follows a straight line when the true prior is another. "
        f"The minimax rule is the one whose line is level: no prior takes its {quantity} above the peak."
    )
    return Figure("If the prior is wrong", caption, {"prior": plot.chart()})
