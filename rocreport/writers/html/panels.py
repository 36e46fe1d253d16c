"""A chart as the page holds it: pre-drawn SVG, and the Vega-Lite that replaces it when scripts run."""

import math
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property

from rocreport.base.names import stopped
from rocreport.charts import theme
from rocreport.charts.placement import placed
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

    @property
    def height(self) -> int:
        return round(svg.size(self.drawing.result())[1])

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
    is_wide: bool


def _panel(name: str, chart: theme.Spec, fallback: str) -> Panel:
    spec = placed(chart)
    width = spec["width"] if isinstance(spec.get("width"), int | float) else 0
    pictures = [Picture(f"{name}-0", {}, render.convert(spec, "svg"))]
    if width > theme.PHONE_LIMIT:
        narrow = placed(theme.resized(chart, theme.NARROW))
        changes = {key: value for key, value in narrow.items() if value is not spec.get(key)}
        pictures.append(Picture(f"{name}-1", changes, render.convert(narrow, "svg")))
    return Panel(name, spec.get("description") or fallback, spec, pictures, width > theme.PANEL_LIMIT)


def start_drawing(section: Section) -> dict[str, Panel]:
    """Sends the charts that are shown, as they are now, to be drawn."""
    panels = {}
    for figure in section.shown_figures:
        for name in figure.charts:
            caption = f"{stopped(figure.title)} {figure.caption}"
            panels[name] = _panel(f"{section.id}-{name}", section.charts.spec(name), caption)
    return panels


def row_width(panels: Iterable[Panel]) -> int:
    """The width of a figure's longest row, from which all its small charts take one scale.

    The rows are as few as fit, and as even as can be: four charts stand two by two.
    """
    widths = [panel.pictures[0].width for panel in panels if not panel.is_wide] or [1]
    for rows in range(math.ceil(len(widths) / 3), len(widths) + 1):
        count = math.ceil(len(widths) / rows)
        longest = max(sum(widths[at : at + count]) for at in range(0, len(widths), count))
        if longest <= _ROW:
            break
    return longest
