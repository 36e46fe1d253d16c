"""Charts laid out as one picture for print, in which the text is 8 pt whatever the picture's width."""

import io
import math
import string
from collections.abc import Sequence
from dataclasses import dataclass

from PIL.PngImagePlugin import PngImageFile

from rocreport.base import limits
from rocreport.base.errors import RocreportError
from rocreport.charts import text, theme
from rocreport.charts.palette import FONT, INK, PAPER
from rocreport.writers.pictures import render, svg

# Points on paper for each pixel of a chart.
POINTS = 8 / text.SIZE

# In pixels: the narrowest panel with its axes, the narrowest plotting area, and the room for a letter.
_LEAST_CELL, _LEAST_PLOT, _LETTER = 250, 120, 16
_GAP, _LEAST_HEIGHT = 10, 170
# How far a figure shrinks to stay on one page.
_SQUEEZE = 0.87


@dataclass(frozen=True)
class Drawing:
    """The content of an SVG, and its size in pixels."""

    content: str
    width: float
    height: float


@dataclass(frozen=True)
class Sheet:
    """A drawing with its printed width in points."""

    drawing: Drawing
    points: float

    @property
    def tall(self) -> float:
        """The printed height, in points."""
        return self.points * self.drawing.height / self.drawing.width

    def _svg(self, width: object, height: object) -> str:
        box = f"0 0 {self.drawing.width:g} {self.drawing.height:g}"
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'width="{width}" height="{height}" viewBox="{box}" preserveAspectRatio="none">'
            f"{self.drawing.content}</svg>"
        )

    def svg(self) -> bytes:
        return self._svg(*(f"{side * 25.4 / 72:.2f}mm" for side in (self.points, self.tall))).encode()

    def pdf(self) -> bytes:
        return render.from_svg(self._svg(self.points, self.tall), "pdf")

    def png(self, dpi: float) -> bytes:
        pixels = [round(side * dpi / 72) for side in (self.points, self.tall)]
        if math.prod(pixels) > limits.PICTURE_PIXELS:
            problem = f"A picture of {pixels[0]:,} by {pixels[1]:,} pixels is over the limit"
            remedy = "Lower --dpi, or export PDF or SVG."
            raise RocreportError(f"{problem} of {limits.PICTURE_PIXELS:,}. {remedy}")
        # The renderer cuts off fractions of a pixel, so aim a hair above the whole number.
        sized = self._svg(*((side + 0.01) * 72 / dpi for side in pixels))
        return render.from_svg(sized, "png", ppi=dpi)

    def tiff(self, dpi: float) -> bytes:
        """RGB without transparency, and compressed by LZW, as journals ask."""
        stream = io.BytesIO()
        with PngImageFile(io.BytesIO(self.png(dpi))) as image:
            image.convert("RGB").save(stream, "TIFF", compression="tiff_lzw", dpi=(dpi, dpi))
        return stream.getvalue()


def lay_out(charts: Sequence[theme.Spec], points: float | None = None) -> Sheet:
    """The charts in rows, and lettered if there are several. Without `points`, each keeps its own size."""
    margin = _LETTER if charts[1:] else 0
    if points is None:
        drawings = _draw(charts)
        widths = [drawing.width + margin for drawing in drawings]
        small = [width for width, chart in zip(widths, charts, strict=True) if not _wide(chart)]
        cells = [max(widths) if _wide(chart) else max(small) for chart in charts]
        room = max(*widths, min(len(small), 2 if len(small) == 4 else 3) * max(small, default=0))
    else:
        room = points / POINTS
        cells = _cells(charts, room)
        drawings = _fit(charts, [cell - margin for cell in cells], grow=True)
    drawing = _stack(_rows(drawings, cells, room, margin), room)
    return Sheet(drawing, drawing.width * POINTS)


def paginate(charts: Sequence[theme.Spec], points: float, tallest: float) -> list[Sheet]:
    """A figure for pages of this size. No chart grows, and the rows that do not fit go to a further sheet."""
    margin, room = _LETTER if charts[1:] else 0, points / POINTS
    cells = _cells(charts, room)
    pages: list[list[Drawing]] = [[]]
    for row in _rows(_fit(charts, [cell - margin for cell in cells], grow=False), cells, room, margin):
        if pages[-1] and sum(one.height + _GAP for one in [*pages[-1], row]) * POINTS * _SQUEEZE > tallest:
            pages.append([])
        pages[-1].append(row)
    stacks = (_stack(rows, max(row.width for row in rows)) for rows in pages)
    return [Sheet(stack, stack.width * min(POINTS, tallest / stack.height)) for stack in stacks]


def letter(index: int) -> str:
    """A to Z, then AA, AB and so on."""
    before, last = divmod(index, 26)
    return (letter(before - 1) if before else "") + string.ascii_uppercase[last]


def _plot_width(chart: theme.Spec) -> float | None:
    return width if isinstance(width := chart.get("width"), int | float) else None


def _wide(chart: theme.Spec) -> bool:
    return (_plot_width(chart) or math.inf) > theme.PANEL_LIMIT


def _draw(charts: Sequence[theme.Spec]) -> list[Drawing]:
    drawn = [render.convert(chart, "svg").result() for chart in charts]
    return [Drawing(xml[xml.index(">") + 1 : xml.rindex("</svg>")], *svg.size(xml)) for xml in drawn]


def _cells(charts: Sequence[theme.Spec], room: float) -> list[float]:
    """The width that each chart gets. A wide one has a row to itself, and others share rows evenly."""
    small = max(1, sum(not _wide(chart) for chart in charts))
    rows = math.ceil(small / max(1, room // _LEAST_CELL))
    return [room if _wide(chart) else room / math.ceil(small / rows) for chart in charts]


def _fit(charts: Sequence[theme.Spec], widths: Sequence[float], *, grow: bool) -> list[Drawing]:
    """Axes and labels take room that only drawing reveals, so each plotting area is corrected twice."""
    fitted, drawings = list(charts), _draw(charts)
    for _ in range(2):
        for at, (chart, width) in enumerate(zip(charts, widths, strict=True)):
            now, natural = _plot_width(fitted[at]), _plot_width(chart)
            if now is None or natural is None:
                continue
            wanted = max(_LEAST_PLOT, math.floor(now + width - drawings[at].width))
            wanted = wanted if grow else min(wanted, int(natural))
            if abs(wanted - now) > 1:
                resized = _resized(chart, wanted)
                (drawing,) = _draw([resized])
                # Where a long label sets the width, a smaller plot gains nothing.
                if wanted > now or drawing.width < drawings[at].width - 1:
                    fitted[at], drawings[at] = resized, drawing
    return drawings


def _resized(chart: theme.Spec, width: int) -> theme.Spec:
    """A panel of curves or cells keeps its shape. Other heights make room for rows of text, and stay."""
    layers = chart.get("layer", ())
    marks = [layer["mark"].get("type") for layer in layers if isinstance(layer.get("mark"), dict)]
    resized, height = theme.resized(chart, width), chart.get("height")
    if _wide(chart) or not isinstance(height, int | float) or height == chart["width"]:
        return resized
    if "line" in marks or marks[:1] == ["rect"]:
        return resized | {"height": round(max(min(height, _LEAST_HEIGHT), height * width / chart["width"]))}
    return resized


def _rows(drawings: Sequence[Drawing], cells: Sequence[float], room: float, margin: float) -> list[Drawing]:
    """Each chart in its cell, beside its letter, and shrunk if it is still too wide."""
    rows: list[Drawing] = []
    x = math.inf
    for at, (drawing, cell) in enumerate(zip(drawings, cells, strict=True)):
        if x + cell > room + 0.01:
            rows.append(Drawing("", 0, 0))
            x = 0
        shrink = min(1.0, (cell - margin) / drawing.width)
        moved = f'<g transform="translate({x + margin:.2f}) scale({shrink:.5f})">{drawing.content}</g>'
        content = svg.with_own_ids(moved, f"panel{at}")
        if margin:
            style = f'font-family="{FONT}" font-size="16" font-weight="bold" fill="{INK}"'
            content += f'<text x="{x + 1:.2f}" y="18" {style}>{letter(at)}</text>'
        height = max(rows[-1].height, drawing.height * shrink)
        rows[-1] = Drawing(rows[-1].content + content, x + margin + drawing.width * shrink, height)
        x += cell
    return rows


def _stack(rows: Sequence[Drawing], width: float) -> Drawing:
    height = sum(row.height + _GAP for row in rows) - _GAP
    parts, y = [f'<rect width="{width + 1:.2f}" height="{height + 1:.2f}" fill="{PAPER}"/>'], 0.0
    for row in rows:
        parts.append(f'<g transform="translate(0 {y:.2f})">{row.content}</g>')
        y += row.height + _GAP
    return Drawing("".join(parts), width, height)
