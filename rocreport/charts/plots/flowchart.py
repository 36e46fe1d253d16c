"""A flow diagram: steps down the middle, a box to one side, and branches at the foot."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import altair as alt
import polars as pl

from rocreport.charts import text
from rocreport.charts.axis import Axis, actual
from rocreport.charts.layers import chart, expr, panel
from rocreport.charts.palette import FAINT, GRID, MUTED
from rocreport.charts.theme import PANEL

_PAD, _GAP, _SIZE = 6, 20, 12
# The size at which a heading is measured, since it is bold.
_BOLD = 13
# Shares of the width: a step, and the box to its side.
_STEP, _ASIDE = 0.48, 0.6


@dataclass(frozen=True)
class Box:
    heading: str
    lines: Sequence[str]

    def _texts(self) -> list[tuple[str, int]]:
        return [(self.heading, _BOLD), *((line, _SIZE) for line in self.lines)]

    def least_width(self) -> float:
        """The width that its longest word needs. A name such as `late_onset` may break after _, / or -."""
        words = ((word, size) for line, size in self._texts() for word in re.split(r" |(?<=[_/-])", line))
        return max(text.width(word[:60], size) for word, size in words) + _PAD + 1

    def wrapped(self, width: float) -> tuple[list[str], list[str]]:
        heading, *body = (
            text.wrap(line, width - _PAD, size, 12) if line else [] for line, size in self._texts()
        )
        return heading, list(chain(*body))

    def height(self, width: float) -> int:
        return sum(map(len, self.wrapped(width))) * text.LINE + 2 * _PAD


@dataclass
class _Drawing:
    """Boxes and the links between them. Each x is a share of the width, and each y is in pixels."""

    width: int
    boxes: list[tuple[float, float, float, float, str, str, int]] = field(default_factory=list)
    links: list[tuple[float, float, float, float, bool]] = field(default_factory=list)

    def row(self, boxes: Sequence[Box], centres: Sequence[float], share: float, top: int) -> int:
        """Adds boxes of one height side by side, and returns the y of their bottom."""
        bottom = top + max(box.height(share * self.width) for box in boxes)
        for box, x in zip(boxes, centres, strict=True):
            heading, body = box.wrapped(share * self.width)
            words = "\n".join(heading), "\n".join(body), len(heading)
            self.boxes.append((x - share / 2, x + share / 2, top, bottom, *words))
        return bottom

    def across(self, left: float, right: float, y: float) -> None:
        self.links.append((left, right, y, y, False))

    def down(self, x: float, top: float, bottom: float, *, head: bool = True) -> None:
        self.links.append((x, x, top, bottom, head))

    def layers(self) -> list[alt.Chart]:
        sides = ["left", "right", "top", "bottom"]
        links = chart(pl.DataFrame(self.links, [*sides, "has_head"], orient="row"))
        boxes = chart(pl.DataFrame(self.boxes, [*sides, "heading", "body", "heading_lines"], orient="row"))
        corners: dict[str, Any] = {"x": "left:Q", "x2": "right", "y": "top:Q", "y2": "bottom"}
        heads = links.transform_filter("datum.has_head").encode(x="left:Q", y="bottom:Q")
        middles = boxes.transform_calculate(middle="(datum.left + datum.right) / 2")
        words = middles.encode(x="middle:Q", y="top:Q")
        # Drawn narrower, as for a phone, the text shrinks with its boxes.
        size = expr(f"{_SIZE} * min(1, {actual('width', self.width)} / {self.width})")
        font: dict[str, Any] = {
            "baseline": "top",
            "fontSize": size,
            "lineHeight": text.LINE,
            "lineBreak": "\n",
        }
        below = expr(f"{_PAD + 2} + {text.LINE} * datum.heading_lines")
        return [
            links.mark_rule(color=MUTED).encode(**corners),
            heads.mark_point(shape="triangle-down", filled=True, color=MUTED, size=50, opacity=1, yOffset=-4),
            boxes.mark_rect(fill=GRID, fillOpacity=0.45, stroke=FAINT, cornerRadius=4).encode(**corners),
            words.mark_text(dy=_PAD + 2, fontWeight=600, **font).encode(text="heading:N"),
            words.mark_text(dy=below, **font).encode(text="body:N"),
        ]


def flowchart(
    title: str, steps: Sequence[Box], aside: Box | None, branches: Sequence[Sequence[Box]]
) -> alt.LayerChart:
    """`aside` branches off between the first two steps. Each branch is a column, and all are equally long.

    The diagram is as wide as it must be to break no word.
    """
    branch = 1 / len(branches) - 0.02
    shares = (steps, _STEP), ([aside] if aside else [], _ASIDE), (list(chain(*branches)), branch)
    width = math.ceil(max(PANEL, *(box.least_width() / share for boxes, share in shares for box in boxes)))
    drawing, spine = _Drawing(width), 0.25 if aside else 0.5
    y = drawing.row(steps[:1], [spine], _STEP, 1)
    for step in steps[1:]:
        bottom = drawing.row([aside], [0.69], _ASIDE, y + 10) if aside else y
        if aside:
            drawing.across(spine, 0.39, (y + 10 + bottom) / 2)
        drawing.down(spine, y, bottom + 14)
        y = drawing.row([step], [spine], _STEP, bottom + 14)
    centres = [(at + 0.5) / len(branches) for at in range(len(branches))]
    drawing.down(spine, y, y + 12, head=False)
    drawing.across(min(spine, centres[0]), centres[-1], y := y + 12)
    for boxes in zip(*branches, strict=True):
        for x in centres:
            drawing.down(x, y, y + _GAP)
        y = drawing.row(boxes, centres, branch, y + _GAP)
    in_order = [*steps[:1], *filter(None, [aside]), *steps[1:], *chain(*branches)]
    told = "; ".join(" ".join([box.heading, ", ".join(box.lines)]).strip() for box in in_order)
    axes = Axis(None, (0, 1)), Axis(None, (y + 1, 0))
    return panel(title, f"{title}. {told}.", drawing.layers(), *axes, width, y + 1)
