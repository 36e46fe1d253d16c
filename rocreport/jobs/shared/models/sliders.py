"""The explorers of a model: its sliders, its readouts, and what the page's script needs to know.

Normal classes are solved in the page. For other families, each stop of one slider brings its exact answer.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from rocreport.base.numbers import MODEL_PLACES, decimals, fixed, number
from rocreport.charts.text import safe
from rocreport.jobs.shared.models.plane import Plane, correlation, overhung
from rocreport.jobs.shared.models.scene import FAR, Scene, cut_regions
from rocreport.jobs.shared.readouts import rate_readout
from rocreport.results.explorer import ENDLESS, Control, Explorer, ratio_stops, round_stops, share_control
from rocreport.results.theory import REJECT
from rocreport.stats.arrays import Floats
from rocreport.theory import borders, regions
from rocreport.theory.distributions import Density
from rocreport.theory.pair import Pair

# The ratio's axis, and the slider for tau, reach this many powers of ten to each side.
DECADES = 3
MOST_CLASSES = 6


def tau_range(tau: float) -> tuple[float, float]:
    centre = round(math.log10(tau))
    return 10.0 ** (centre - DECADES), 10.0 ** (centre + DECADES)


def are_normal(densities: Sequence[Density]) -> bool:
    return all(density.normal for density in densities)


def _mean_control(name: str, label: str, value: float, domain: Sequence[float], group: str = "") -> Control:
    reach = 1e6 * (domain[1] - domain[0])
    stops = round_stops(domain[0], domain[1], 100, value)
    return Control(name, label, stops, value, (value - reach, value + reach), group=group)


def _sd_control(name: str, label: str, value: float, group: str = "") -> Control:
    stops = round_stops(value / 8, value * 3, 50, value)
    return Control(name, label, stops, value, (value * 1e-6, value * 1e6), group=group)


def normal_controls(
    names: Sequence[str], densities: Sequence[Density], domain: Sequence[float]
) -> list[Control]:
    """A mean and an sd for each normal class."""
    controls = []
    for k, (name, density) in enumerate(zip(names, densities, strict=True)):
        if normal := density.normal:
            controls.append(_mean_control(f"mean{k}", f"Mean of {name}", normal.mean, domain))
            controls.append(_sd_control(f"sd{k}", f"SD of {name}", normal.sd))
    return controls


def _reject_controls(loss: Floats | None) -> list[Control]:
    if loss is None or loss.shape[1] == len(loss):
        return []
    cost, worst = float(loss[0, -1]), float(np.abs(loss).max())
    return [Control("reject", "Cost of rejecting", round_stops(0, worst, 100, cost), cost, (0, 1e100))]


def readouts(
    joint: Floats, loss: Floats | None, digits: int, spell: Callable[[float, int], str] = fixed
) -> dict[str, tuple[str, str]]:
    """The error, risk and share rejected, from the joint probability of each class and decision."""
    shown = {"error": ("Error", spell(float(regions.missed(joint).sum()), digits))}
    if loss is not None:
        shown["risk"] = ("Risk", number(float((joint[:, : loss.shape[1]] * loss).sum()), digits))
        if loss.shape[1] > len(loss):
            shown["rejected"] = ("Rejected", spell(float(joint[:, -1].sum()), digits))
    return shown


def of_priors(scene: Scene, *, adjustable: bool) -> Explorer | None:
    """The Bayes rule under other priors. `adjustable` says that the classes' parameters may move too."""
    if len(scene.names) > MOST_CLASSES:
        return None
    if adjustable and are_normal(scene.densities):
        return _live(scene, _reject_controls(scene.loss), sided=False)
    first, *others = scene.priors
    stops = sorted({*(step / 20 for step in range(1, 20)), first})
    priors = [[stop, *(other * (1 - stop) / (1 - first) for other in others)] for stop in stops]
    solve = partial(regions.solve, scene.densities, loss=scene.loss)
    scenes = [replace(scene, priors=moved, regions=solve(moved)) for moved in priors]
    control = Control("prior0", f"Prior of {scene.names[0]}", stops, first, shown=number(first))
    return _stored(scene, control, scenes, sided=False)


def of_tau(
    scene: Scene, tau: float, *, adjustable: bool, is_fixed: bool = False, sided: bool = True
) -> Explorer:
    """The likelihood-ratio test of two classes. If `is_fixed`, tau does not follow the prior's slider."""
    low, high = tau_range(tau)
    control = Control("tau", "Threshold τ", ratio_stops(low * 10, high / 10, tau), tau, shown=number(tau))
    extra = {"tauRange": (low, high), "tauIsFixed": is_fixed}
    if adjustable and are_normal(scene.densities):
        return _live(scene, [replace(control, bounds=(low, high))], sided=sided, **extra)
    scenes = [replace(scene, regions=regions.solve(scene.densities, [1, stop])) for stop in control.stops]
    return _stored(scene, control, scenes, sided=sided, **extra)


def cutoff_stops(pair: Pair, domain: Sequence[float], about: int, *include: float) -> list[float]:
    stops = round_stops(domain[0], domain[1], about)
    return sorted({*(stop for stop in stops if not (pair.discrete and stop % 1)), *include})


def of_cutoff(scene: Scene, pair: Pair, cutoff: float, *, adjustable: bool) -> Explorer:
    start = min(max(cutoff, -ENDLESS), ENDLESS)
    stops = cutoff_stops(pair, scene.domain, 200, start)
    control = Control("cut", "Cut-off", stops, start, shown=scene.spell(cutoff))
    if adjustable and are_normal(scene.densities):
        return _live(scene, [replace(control, bounds=(-ENDLESS, ENDLESS))], sided=True, sign=pair.sign)
    edges = pair.edge(np.array(control.stops)).tolist()
    scenes = [replace(scene, regions=cut_regions(edge, pair.sign)) for edge in edges]
    return _stored(scene, control, scenes, sided=True)


def of_roc(scene: Scene, pair: Pair, cutoff: float) -> Explorer:
    """A cut-off on two normals. There is no slider for the prior, which does not change a ROC curve."""
    whole = of_cutoff(scene, pair, cutoff, adjustable=True)
    shown = {"auc": ("AUC", rate_readout(pair.area(), decimals())), "dPrime": ("d′", fixed(pair.d_prime))}
    shown |= {name: whole.readouts[name] for name in ("sensitivity", "fpr")}
    controls = [control for control in whole.controls if control.name != "prior0"]
    return replace(whole, controls=controls, readouts=shown)


def _live(scene: Scene, controls: list[Control], *, sided: bool, **extra: Any) -> Explorer:
    """An explorer of normal classes, which the page solves. Two classes need a slider for only one prior."""
    moving = enumerate(scene.names[:1] if len(scene.names) == 2 else scene.names)
    priors = [share_control(f"prior{k}", f"Prior of {name}", scene.priors[k]) for k, name in moving]
    parameters = normal_controls(scene.names, scene.densities, scene.domain)
    return _explorer(scene, [*controls, *priors, *parameters], extra, sided)


def _stored(scene: Scene, control: Control, scenes: list[Scene], *, sided: bool, **extra: Any) -> Explorer:
    """An explorer with one slider, whose stops are solved here: `scenes` has one for each."""
    logs = np.array([density.log(scene.points) for density in scene.densities]).clip(-1e30, 1e30)
    x, heights = scene.outlines
    curves = {"x": x, "heights": _rounded(heights), "points": scene.points, "logs": _rounded(logs)}
    return _explorer(scene, [control], curves | {"stops": list(map(_stop, scenes))} | extra, sided)


def _rounded(values: Floats, digits: int = 6) -> list[list[float]]:
    return [[float(f"{value:.{digits}g}") for value in row] for row in values.tolist()]


def _stop(scene: Scene) -> dict[str, Any]:
    return {
        "priors": list(scene.priors),
        "winners": [region.winner for region in scene.regions],
        "boundaries": scene.boundaries,
        "texts": list(map(scene.spell, scene.boundaries)),
        "masses": _rounded(scene.masses, 10),
    }


def _classes(model: Scene | Plane) -> dict[str, Any]:
    return {"classes": len(model.names), "decisions": [*map(safe, model.names), REJECT], "loss": model.loss}


def _explorer(scene: Scene, controls: list[Control], extra: Mapping[str, Any], sided: bool) -> Explorer:
    near = ", ".join(map(scene.spell, scene.near))
    shown = {"boundaries": ("Boundaries", near or ("far outside the data" if scene.boundaries else "none"))}
    places = decimals(MODEL_PLACES)
    shown |= readouts(scene.outcomes, scene.loss, places, rate_readout)
    if sided:
        tp, fp = scene.outcomes[:, 0].tolist()
        shown["sensitivity"] = ("Sensitivity", rate_readout(tp / scene.priors[0], places))
        shown["fpr"] = ("False-positive rate", rate_readout(fp / scene.priors[1], places))
        shown["joint"] = ("Joint P(FA)", rate_readout(fp, places))
    data = {
        "domain": scene.domain,
        "at": list(filter(math.isfinite, scene.at)),
        "weighted": scene.weighted,
        "places": places,
        "far": FAR,
    }
    return Explorer("regions", controls, shown, {**_classes(scene), **data, **extra})


def of_plane(plane: Plane, joint: Floats) -> Explorer | None:
    """Each class's sliders are a group, of which the page shows one at a time."""
    if len(plane.names) > MOST_CLASSES:
        return None
    controls = _reject_controls(plane.loss)
    for k, (name, bell) in enumerate(zip(plane.names, plane.bells, strict=True)):
        rho = correlation(bell)
        correlations = sorted({*(step / 20 for step in range(-19, 20)), rho})
        limit = max(0.999, abs(rho))
        for axis, title in enumerate(plane.titles):
            mean, ends = float(bell.mean[axis]), plane.corners[:, axis].tolist()
            controls.append(_mean_control(f"mean{'xy'[axis]}{k}", f"Mean of {title}", mean, ends, name))
        controls.append(replace(share_control(f"prior{k}", "Prior", plane.priors[k]), group=name))
        for axis, title in enumerate(plane.titles):
            controls.append(_sd_control(f"sd{'xy'[axis]}{k}", f"SD of {title}", float(bell.sd[axis]), name))
        controls.append(Control(f"rho{k}", "Correlation", correlations, rho, (-limit, limit), group=name))
    digits = min(3, decimals())  # The page's integral is coarser than the report's.
    data = _classes(plane) | {"box": overhung(plane.corners), "nodes": borders.NODES, "places": digits}
    return Explorer("plane", controls, readouts(joint, plane.loss, digits), data)
