"""A flow diagram: steps down the middle, a box to one side, and branches at the foot."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rocreport.charts import text
from rocreport.charts.palette import FAINT, GRID, MUTED
from rocreport.charts.plot import Axis, Plot, Row
from rocreport.charts.theme import NARROW, PANEL, Spec

_PAD, _GAP, _SIZE = 6, 20, 12


@dataclass(frozen=True)
class Box:
    heading: str
    lines: Sequence[str]

    def wrapped(self, share: float) -> tuple[list[str], list[str]]:
        room = share * NARROW - 4
        heading = text.wrap(self.heading, room, _SIZE) if self.heading else []
        return heading, [piece for line in self.lines for piece in text.wrap(line, room, _SIZE)]

    def height(self, share: float) -> int:
        return sum(map(len, self.wrapped(share))) * text.LINE + 2 * _PAD


@dataclass
class _Drawing:
    """Across, places are shares of the width; down, they are pixels."""

    frames: list[Row] = field(default_factory=list)
    headings: list[Row] = field(default_factory=list)
    bodies: list[Row] = field(default_factory=list)
    links: list[Row] = field(default_factory=list)
    heads: list[Row] = field(default_factory=list)

    def row(self, boxes: Sequence[Box], centres: Sequence[float], share: float, top: int) -> int:
        """Boxes of one height, side by side. It gives their bottom."""
        bottom = top + max(each.height(share) for each in boxes)
        for box, x in zip(boxes, centres, strict=True):
            heading, body = box.wrapped(share)
            self.frames.append({"x": x - share / 2, "x2": x + share / 2, "y": top, "y2": bottom})
            self.headings.append({"x": x, "y": top + _PAD + 2, "text": "\n".join(heading)})
            self.bodies.append(
                {"x": x, "y": top + _PAD + 2 + len(heading) * text.LINE, "text": "\n".join(body)}
            )
        return bottom

    def across(self, left: float, right: float, y: float) -> None:
        self.links.append({"x": left, "x2": right, "y": y, "y2": y})

    def down(self, x: float, top: float, bottom: float, *, head: bool = True) -> None:
        self.links.append({"x": x, "x2": x, "y": top, "y2": bottom})
        if head:
            self.heads.append({"x": x, "y": bottom - 4})


def flowchart(title: str, steps: Sequence[Box], aside: Box | None, branches: Sequence[Sequence[Box]]) -> Spec:
    """`aside` leaves between the first two steps. Each branch is a column of as many boxes."""
    drawing, spine = _Drawing(), 0.25 if aside else 0.5
    y = drawing.row(steps[:1], [spine], 0.48, 1)
    for step in steps[1:]:
        bottom = drawing.row([aside], [0.69], 0.6, y + 10) if aside else y
        if aside:
            drawing.across(spine, 0.39, (y + 10 + bottom) / 2)
        drawing.down(spine, y, bottom + 14)
        y = drawing.row([step], [spine], 0.48, bottom + 14)
    centres = [(at + 0.5) / len(branches) for at in range(len(branches))]
    drawing.down(spine, y, y + 12, head=False)
    drawing.across(min(spine, centres[0]), centres[-1], y := y + 12)
    for boxes in zip(*branches, strict=True):
        for x in centres:
            drawing.down(x, y, y + _GAP)
        y = drawing.row(boxes, centres, 1 / len(branches) - 0.02, y + _GAP)
    boxes_in_order = [
        *steps[:1],
        *([aside] if aside else []),
        *steps[1:],
        *(box for each in branches for box in each),
    ]
    told = "; ".join(" ".join([each.heading, ", ".join(each.lines)]).strip() for each in boxes_in_order)
    plot = Plot(title, f"{title}. {told}.", Axis(None, (0, 1)), Axis(None, (y + 1, 0)), PANEL, y + 1)
    corners = {name: name for name in ("x", "x2", "y", "y2")}
    plot.add("rule", drawing.links, corners, color=MUTED)
    plot.add("point", drawing.heads, shape="triangle-down", filled=True, color=MUTED, size=50, opacity=1)
    plot.add("rect", drawing.frames, corners, fill=GRID, fillOpacity=0.45, stroke=FAINT, cornerRadius=4)
    for lines, weight in ((drawing.headings, 600), (drawing.bodies, 400)):
        plot.add(
            "text",
            lines,
            {"x": "x", "y": "y", "text": "text"},
            baseline="top",
            fontSize=_SIZE,
            fontWeight=weight,
        )
    return plot.chart()
