"""What the kinds that solve decision regions share: their results, their table and their words."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import in_prose, listing, plural
from rocreport.base.numbers import exact
from rocreport.base.options import Number, one_or_more
from rocreport.charts.theory.plane import Plane
from rocreport.charts.theory.scene import Scene
from rocreport.results.result import Cell, Estimate, Formatted, Table
from rocreport.sources.models.model import Model, Space
from rocreport.stats.arrays import Floats
from rocreport.theory.bell import log_densities
from rocreport.theory.regions import Region

Point = Number | list[Number]
Points = Annotated[list[Point], Field(max_length=limits.POINTS), one_or_more(Point)]


def checked_points(model: Model, given: Sequence[Point]) -> list[Any]:
    """The points of `at`. In space, a bare list of the right length is one point."""
    size = len(model.space.features) if model.space else 1
    points: list[Any] = list(given)
    if model.space and len(points) == size and not any(isinstance(each, list) for each in points):
        return [points]
    for index, point in enumerate(points):
        if isinstance(point, list) != bool(model.space) or np.size(point) != size:
            form = f"lists of {size} numbers" if model.space else "single numbers"
            problem = f"The classes have {plural(size, 'dimension')}, which this point does not fit"
            raise SpecError(f"{problem}. Give a list of {form}.", "at", index)
        if not model.space and model.densities[0].discrete and point % 1:
            raise SpecError("The classes take whole numbers only. Round this point.", "at", index)
    return points


def log_likelihoods(model: Model, points: Sequence[Any]) -> Floats:
    """A row for each class, and a column for each point."""
    if not points:
        return np.empty((len(model.names), 0))
    if model.space:
        return log_densities(model.space.bells, np.array(points, float))
    return np.array([each.log(np.array(points, float)) for each in model.densities])


def point_cell(point: Any) -> Cell:
    return f"({', '.join(map(exact, point))})" if isinstance(point, list) else Formatted(point, exact(point))


def plane_of(space: Space, classes: Sequence[int], names: Sequence[str], priors: Sequence[float]) -> Plane:
    return Plane([each.title for each in space.features], names, [space.bells[at] for at in classes], priors)


def cut_regions(edge: float, sign: int) -> list[Region]:
    """The regions to either side of an edge, with the positive class first."""
    below, above = (1, 0)[::sign]
    both = (Region(below, -math.inf, edge), Region(above, edge, math.inf))
    return [each for each in both if each.low < each.high]


def decided(names: Sequence[str], winner: int) -> str | None:
    """A class, or None for rejection."""
    return names[winner] if winner < len(names) else None


def region_values(scene: Scene) -> dict[str, Any]:
    found = [
        {"class": decided(scene.names, each.winner), "from": each.low, "to": each.high}
        for each in scene.regions
    ]
    return {"boundaries": scene.boundaries, "regions": found}


def probability(value: float | None) -> Estimate:
    return Estimate(None if value is None else float(value), places=4)


def region_table(scene: Scene) -> Table:
    rows: list[list[Cell]] = []
    for each, joint in zip(scene.regions, scene.masses.T * scene.priors, strict=True):
        ends = [Formatted(end, scene.spell(end)) for end in (each.low, each.high)]
        if (name := decided(scene.names, each.winner)) is None:
            rows.append(["(reject)", *ends, probability(0), probability(0)])
        else:
            wrong = math.fsum(np.delete(joint, each.winner))
            rows.append([name, *ends, probability(joint[each.winner]), probability(wrong)])
    columns = ["Decide", "From", "To", "P(here and right)", "P(here and wrong)"]
    return Table("regions", f"Decision regions along {scene.axis}", columns, rows)


def _near_regions(scene: Scene) -> list[Region]:
    """The regions that hold the data, with the outermost of them running on for ever."""
    if not scene.near:
        return [scene.regions[int((np.array(scene.priors) @ scene.masses).argmax())]]
    kept = [each for each in scene.regions if each.high >= scene.near[0] and each.low <= scene.near[-1]]
    return [replace(kept[0], low=-math.inf), *kept[1:-1], replace(kept[-1], high=math.inf)]


def _stretch(scene: Scene, region: Region) -> str:
    if scene.densities[0].discrete:
        low, high = exact(region.low + 0.5), exact(region.high - 0.5)
        below, above = f"up to {high}", f"from {low}"
    else:
        low, high = scene.spell(region.low), scene.spell(region.high)
        below, above = f"below {high}", f"above {low}"
    if math.isinf(region.low) or math.isinf(region.high):
        return below if math.isinf(region.low) else above
    return f"at {low}" if low == high else f"from {low} to {high}"


def rule_in_words(scene: Scene) -> str:
    """Such as "decide a below 1.2 and b above 1.2". It leaves out what lies far outside the data."""
    found = _near_regions(scene)
    if len(found) == 1:
        return f"{'as good as ' if scene.boundaries else ''}always {scene.decisions[found[0].winner]}"
    chosen = [
        f"{in_prose(scene.names[r.winner])} {_stretch(scene, r)}"
        for r in found
        if r.winner < len(scene.names)
    ]
    rejected = [_stretch(scene, each) for each in found if each.winner == len(scene.names)]
    rule = f"decide {listing(chosen, most=6)}"
    return f"{rule}, and to reject {listing(rejected, most=4)}" if rejected else rule


def far_boundaries(scene: Scene) -> list[str]:
    """A finding on the boundaries that hardly a case reaches, if there are any."""
    if not (far := [scene.spell(each) for each in scene.boundaries if each not in scene.near]):
        return []
    subject = f"The boundaries at {listing(far, most=4)} lie" if far[1:] else f"The boundary at {far[0]} lies"
    return [f"{subject} far outside the data: under 1 in 10,000 of any class falls beyond."]


def left_out(scene: Scene) -> list[str]:
    """A caption's sentences on what a chart cannot show, if there is anything."""
    hidden = [scene.spell(each) for each in (*scene.boundaries, *scene.at) if not scene.shows(each)]
    sentences = [f"Too far out to draw: {listing(hidden, most=6)}."] if hidden else []
    if scene.is_crowded:
        sentences.append(f"The {len(scene.names)} classes share colours: tooltips and tables name them.")
    return sentences
