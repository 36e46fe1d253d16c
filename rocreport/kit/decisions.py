"""What the kinds that draw decision regions share: their results, their table and their explorer."""

import math
from collections.abc import Sequence
from typing import Any

from rocreport.base.names import listing
from rocreport.base.numbers import fixed, number
from rocreport.charts import text
from rocreport.charts.explorer import Control, Explorer, ratio_stops, round_stops, share_control
from rocreport.charts.scene import Scene
from rocreport.document.result import Formatted, Table
from rocreport.stats.models import regions
from rocreport.stats.models.regions import Region

# The ratio's axis, and the slider for tau, reach this many powers of ten to each side.
DECADES = 3


def region_values(scene: Scene) -> dict[str, Any]:
    found = [{"class": scene.names[each.winner], "from": each.low, "to": each.high} for each in scene.regions]
    return {"boundaries": scene.boundaries, "regions": found}


def region_table(scene: Scene) -> Table:
    rows: list[list[Any]] = []
    for each in scene.regions:
        masses = [
            prior * density.mass(each.low, each.high)
            for density, prior in zip(scene.densities, scene.priors, strict=True)
        ]
        right = masses.pop(each.winner)
        ends = [Formatted(end, scene.spell(end)) for end in (each.low, each.high)]
        rows.append([scene.names[each.winner], *ends, probability(right), probability(math.fsum(masses))])
    return Table(
        "regions",
        "Decision regions",
        ["Decide", "From", "To", "P(here and right)", "P(here and wrong)"],
        rows,
    )


def probability(value: float | None) -> Formatted:
    return Formatted(value, fixed(value, 5))


def rule_in_words(scene: Scene) -> str:
    if len(scene.regions) == 1:
        return f"always decide {scene.names[scene.regions[0].winner]}"
    first, *middle, last = scene.regions
    parts = [
        f"{scene.names[first.winner]} below {scene.spell(first.high)}",
        *(
            f"{scene.names[each.winner]} from {scene.spell(each.low)} to {scene.spell(each.high)}"
            for each in middle
        ),
        f"{scene.names[last.winner]} above that",
    ]
    return f"decide {listing(parts, most=6)}"


def off_the_chart(scene: Scene) -> str:
    """A caption's warning about what lies too far out to draw."""
    hidden = [scene.spell(each) for each in (*scene.boundaries, *scene.at) if not scene.shows(each)]
    return f" Too far out to draw: {listing(hidden)}; see the tables." if hidden else ""


def cut_regions(cutoff: float, sign: int) -> list[Region]:
    """The regions of a cut-off, with the positive class first."""
    below, above = (1, 0)[::sign]
    return [
        each
        for each in (Region(below, -math.inf, cutoff), Region(above, cutoff, math.inf))
        if each.low < each.high
    ]


def tau_range(tau: float) -> tuple[float, float]:
    centre = round(math.log10(tau))
    return 10.0 ** (centre - DECADES), 10.0 ** (centre + DECADES)


def explorer(
    scene: Scene,
    *,
    tau: float | None = None,
    tau_is_fixed: bool = False,
    cut: tuple[float, int] | None = None,
    sided: bool = True,
) -> Explorer | None:
    """For two classes, the positive first: a live tau or cut-off, and the parameters of two normals."""
    if len(scene.names) != 2:
        return None
    normals = [each.normal for each in scene.densities if each.normal]
    data: dict[str, Any] = {
        "names": list(scene.names),
        "labelWidths": [text.width(f"decide {name}") + 8 for name in scene.names],
        "domain": scene.domain,
        "digits": scene.digits,
        "at": list(scene.at),
        "prior": scene.priors[0],
        "weighted": scene.weighted,
        "sign": cut[1] if cut else 1,
        "tauIsFixed": tau_is_fixed,
        "tauRange": tau_range(tau or 1),
        "draggable": cut is not None,
    }
    live, controls = len(normals) == 2, []
    if cut:
        start = min(max(cut[0], -1e300), 1e300)
        stops = round_stops(*scene.domain, 200, start)
        controls.append(
            Control("cut", "Cut-off", stops, start, (-1e300, 1e300) if live else None, scene.spell(cut[0]))
        )
        solved = [] if live else [cut_regions(each, cut[1]) for each in stops]
    elif tau is not None:
        low, high = tau_range(tau)
        stops = ratio_stops(low * 10, high / 10, tau)
        controls.append(Control("tau", "Threshold τ", stops, tau, (low, high) if live else None, number(tau)))
        solved = [] if live else [regions.solve(scene.densities, [1, each]) for each in stops]
    elif not live:
        return None
    if live:
        controls.append(share_control("prior", f"Prior of {scene.names[0]}", scene.priors[0]))
        for k, (name, normal) in enumerate(zip(scene.names, normals, strict=True)):
            means = round_stops(*scene.domain, 100, normal.mean)
            sds = round_stops(normal.sd / 8, normal.sd * 3, 50, normal.sd)
            controls.append(Control(f"mean{k}", f"Mean of {name}", means, normal.mean, (-1e100, 1e100)))
            controls.append(
                Control(f"sd{k}", f"SD of {name}", sds, normal.sd, (normal.sd * 1e-6, normal.sd * 1e6))
            )
    else:
        # Other families cannot be solved in the page, so each stop's exact answer goes with it.
        data |= {
            "x": scene.grid[0],
            "densities": scene.grid[1],
            "stops": [_stop(scene, each) for each in solved],
        }
    return Explorer("regions", controls, _readouts(scene, sided), data)


def _stop(scene: Scene, found: Sequence[Region]) -> list[dict[str, Any]]:
    return [
        {
            "winner": each.winner,
            "low": each.low,
            "high": each.high,
            "masses": [d.mass(each.low, each.high) for d in scene.densities],
        }
        for each in found
    ]


def _readouts(scene: Scene, sided: bool) -> dict[str, tuple[str, str]]:
    missed = regions.missed(regions.outcomes(scene.densities, scene.priors, scene.regions))
    readouts = {
        "boundaries": ("Boundaries", ", ".join(map(scene.spell, scene.boundaries)) or "none"),
        "error": ("Error", fixed(sum(missed), 5)),
    }
    if sided:
        readouts["sensitivity"] = ("Sensitivity", fixed(1 - missed[0] / scene.priors[0], 4))
        readouts["fpr"] = ("False-positive rate", fixed(missed[1] / scene.priors[1], 4))
        readouts["joint"] = ("Joint P(FA)", fixed(missed[1], 4))
    return readouts
