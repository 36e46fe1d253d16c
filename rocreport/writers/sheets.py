"""Charts laid out as one picture for print, in which the text is 8 pt whatever the picture's width."""

import io
import math
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass

from rocreport.base.errors import RocreportError
from rocreport.charts import text, theme
from rocreport.charts.palette import FONT, INK, PAPER
from rocreport.writers import engine, pictures

# Points on paper for each pixel of a chart.
POINTS = 8 / text.SIZE
PICTURE_PIXELS = 150_000_000

# In pixels: the narrowest panel with its axes, the narrowest plotting area, and the room for a letter.
_LEAST_CELL, _LEAST_PLOT, _LETTER = 250, 120, 16
_GAP = 10


@dataclass(frozen=True)
class Drawing:
    """SVG, and its size in its own pixels."""

    svg: str
    width: float
    height: float

    @classmethod
    def of(cls, svg: str) -> "Drawing":
        size = re.match(r'<svg[^>]* width="([0-9.]+)" height="([0-9.]+)"', svg)
        assert size
        return cls(svg, float(size[1]), float(size[2]))

    @property
    def content(self) -> str:
        return self.svg[self.svg.index(">") + 1 : self.svg.rindex("</svg>")]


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
        content: bytes = engine.shared().submit("svg_to_pdf", svg=self._svg(self.points, self.tall)).result()
        return content

    def png(self, dpi: float) -> bytes:
        pixels = [round(side * dpi / 72) for side in (self.points, self.tall)]
        if math.prod(pixels) > PICTURE_PIXELS:
            problem = f"A picture of {pixels[0]:,} by {pixels[1]:,} pixels is over the limit"
            raise RocreportError(f"{problem} of {PICTURE_PIXELS:,}. Lower --dpi, or export PDF or SVG.")
        # The renderer cuts off fractions of a pixel, so aim a hair above the whole number.
        svg = self._svg(*((side + 0.01) * 72 / dpi for side in pixels))
        content: bytes = engine.shared().submit("svg_to_png", svg=svg, ppi=dpi).result()
        return content

    def tiff(self, dpi: float) -> bytes:
        """RGB without transparency, and compressed by LZW, as journals ask."""
        from PIL.PngImagePlugin import PngImageFile

        stream = io.BytesIO()
        with PngImageFile(io.BytesIO(self.png(dpi))) as image:
            image.convert("RGB").save(stream, "TIFF", compression="tiff_lzw", dpi=(dpi, dpi))
        return stream.getvalue()


def lay_out(charts: Sequence[theme.Spec], points: float | None = None, *, fill: bool = True) -> Sheet:
    """The charts in rows, and lettered if there are several.

    With `points`, the sheet has that width. Unless it must `fill` that, it may be narrower.
    """
    margin = _LETTER if charts[1:] else 0
    if points is None:
        drawings = _draw(charts)
        cell = max(each.width for each in drawings) + margin
        small = [
            each.width + margin for each, chart in zip(drawings, charts, strict=True) if not _wide(chart)
        ]
        columns = min(len(small), 3 if len(small) != 4 else 2)
        cells = [cell if _wide(chart) else max(small) for chart in charts]
        room = max(cell, columns * max(small, default=0))
    else:
        room = points / POINTS
        cells = _cells(charts, room)
        drawings = _fit(charts, [each - margin for each in cells], grow=fill)
    drawing = _arrange(drawings, cells, room, margin, trim=not fill or points is None)
    return Sheet(drawing, drawing.width * POINTS)


def letter(index: int) -> str:
    """A to Z, then AA, AB and so on."""
    before, last = divmod(index, 26)
    return (letter(before - 1) if before else "") + string.ascii_uppercase[last]


def _plot_width(chart: theme.Spec) -> float | None:
    return width if isinstance(width := chart.get("width"), int | float) else None


def _wide(chart: theme.Spec) -> bool:
    return (_plot_width(chart) or math.inf) > theme.PANEL_LIMIT


def _draw(charts: Sequence[theme.Spec]) -> list[Drawing]:
    started = [pictures.convert(chart, "svg") for chart in charts]
    return [Drawing.of(each.result()) for each in started]


def _cells(charts: Sequence[theme.Spec], room: float) -> list[float]:
    """A wide chart has a row to itself. The others share rows, as evenly as they can."""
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
                smaller = theme.resized(chart, wanted)
                (drawing,) = _draw([smaller])
                # Where a long label sets the width, a smaller plot gains nothing.
                if wanted > now or drawing.width < drawings[at].width - 1:
                    fitted[at], drawings[at] = smaller, drawing
    return drawings


def _arrange(
    drawings: Sequence[Drawing], cells: Sequence[float], room: float, margin: float, *, trim: bool
) -> Drawing:
    parts, x, y, tallest, used = [], 0.0, 0.0, 0.0, 0.0
    for at, (drawing, cell) in enumerate(zip(drawings, cells, strict=True)):
        if x and x + cell > room + 0.01:
            x, y, tallest = 0.0, y + tallest + _GAP, 0.0
        shrink = min(1.0, (cell - margin) / drawing.width)
        content = pictures.with_own_ids(drawing.content, f"panel{at}")
        parts.append(f'<g transform="translate({x + margin:.2f} {y:.2f}) scale({shrink:.5f})">{content}</g>')
        if margin:
            style = f'font-family="{FONT}" font-size="16" font-weight="bold" fill="{INK}"'
            parts.append(f'<text x="{x + 1:.2f}" y="{y + 18:.2f}" {style}>{letter(at)}</text>')
        used = max(used, x + margin + drawing.width * shrink)
        x, tallest = x + cell, max(tallest, drawing.height * shrink)
    width, height = used if trim else room, y + tallest
    paper = f'<rect width="{width + 1:.2f}" height="{height + 1:.2f}" fill="{PAPER}"/>'
    return Drawing(f"<svg>{paper}{''.join(parts)}</svg>", width, height)
