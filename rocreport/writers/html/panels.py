"""A chart as the page holds it: pre-drawn SVG, and the Vega-Lite that replaces it when scripts run."""

import math
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property

from rocreport.base.names import stopped
from rocreport.charts import theme
from rocreport.charts.legends import placed
from rocreport.document.model import Section
from rocreport.writers.pictures import render, svg

# The most pixels of charts that fit side by side on a wide page, when they shrink a little.
_ROW = 1160


@dataclass(frozen=True)
class Picture:
    """One drawing of a chart. `changes` turn the panel's spec into this picture's."""

    name: str
    changes: theme.Spec
    drawing: Future[str]

    @cached_property
    def width(self) -> int:
        return round(svg.size(self.drawing.result())[0])

    def svg(self, place: str = "") -> str:
        """A picture that stands in a second `place` needs other ids there."""
        return svg.for_page(self.drawing.result(), self.name + place)


@dataclass(frozen=True)
class Panel:
    """A broad chart has a second picture, drawn narrow, so that its text stays legible on a phone."""

    name: str
    description: str
    spec: theme.Spec
    pictures: list[Picture]

    @property
    def is_wide(self) -> bool:
        return _plot_width(self.spec) > theme.PANEL_LIMIT

    @classmethod
    def of(cls, name: str, chart: theme.Spec, fallback: str) -> "Panel":
        versions = [spec := placed(chart)]
        if _plot_width(spec) > theme.PHONE_LIMIT:
            versions.append(placed(theme.resized(chart, theme.NARROW)))
        drawn = [
            Picture(
                f"{name}-{at}",
                {key: value for key, value in each.items() if value is not spec.get(key)},
                render.convert(each, "svg"),
            )
            for at, each in enumerate(versions)
        ]
        return cls(name, spec.get("description") or fallback, spec, drawn)


def _plot_width(spec: theme.Spec) -> float:
    return width if isinstance(width := spec.get("width"), int | float) else 0


def start_drawing(section: Section) -> dict[str, Panel]:
    """Sends the charts that are shown, as they are now, to be drawn."""
    return {
        name: Panel.of(
            f"{section.id}-{name}", section.charts.spec(name), f"{stopped(figure.title)} {figure.caption}"
        )
        for figure in section.shown_figures
        for name in figure.charts
    }


def row_width(panels: Iterable[Panel]) -> int:
    """The width of a figure's longest row, from which all its small charts take one scale.

    The rows are as few as fit, and as even as can be: four charts stand two by two.
    """
    widths = [each.pictures[0].width for each in panels if not each.is_wide] or [1]
    for rows in range(math.ceil(len(widths) / 3), len(widths) + 1):
        count = math.ceil(len(widths) / rows)
        longest = max(sum(widths[at : at + count]) for at in range(0, len(widths), count))
        if longest <= _ROW:
            break
    return longest
