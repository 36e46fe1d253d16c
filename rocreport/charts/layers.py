"""Altair layers over a result's frames, and the panel that gives them shared axes.

Users' names are only ever values, never the names of fields.
"""

import math
from collections.abc import Iterable
from typing import Any, Self

import altair as alt
import polars as pl

from rocreport.base.names import printable
from rocreport.base.numbers import decimals
from rocreport.charts import text
from rocreport.charts.axis import Axis
from rocreport.charts.palette import FAINT, PAPER
from rocreport.charts.theme import HOVER, PANEL, PANEL_LIMIT, title_lines
from rocreport.charts.vega_lite import LIVE_NAME
from rocreport.results.tidy import frame

# Altair refuses to show a larger frame in a notebook, but takes any number of plain records.
_MOST_FRAME_ROWS = 5000
DOT: dict[str, Any] = {"opacity": 1, "stroke": PAPER, "strokeWidth": 1}
# Points that show only as tooltips. Static pictures leave them out.
UNSEEN: dict[str, Any] = {"style": HOVER, "size": 150, "opacity": 0, "fillOpacity": 0}
DASHED: dict[str, Any] = {"color": FAINT, "strokeWidth": 1, "strokeDash": [4, 4]}


class _Chart(alt.Chart):
    """A chart that turns shorthand such as "x:Q" into a channel itself. Altair takes 7 ms for each."""

    def encode(self, *channels: Any, **named: Any) -> Self:
        texts = {name: named.pop(name) for name, own in list(named.items()) if isinstance(own, str)}
        wrapped = [getattr(alt, name.capitalize())(own) for name, own in texts.items()]
        return super().encode(*channels, *wrapped, **named)


def expr(formula: str) -> Any:
    """A mark's property that Vega works out for each row, or from the chart's size."""
    return alt.ExprRef(formula)


def chart(data: pl.DataFrame, live: str | None = None) -> alt.Chart:
    """A chart of the frame, ready for a mark. An explorer finds the rows to replace by the name `live`."""
    used = [column for column in data if column.name != "group" or column.count()]
    data = pl.DataFrame(list(map(_drawable, used)) or None)
    if live:
        setattr(data, LIVE_NAME, live)
    return _Chart(data if live or data.height <= _MOST_FRAME_ROWS else {"values": data.to_dicts()})


def _drawable(column: pl.Series) -> pl.Series:
    """Text that Vega can take, and enough digits for a ten-thousandth of a column's range."""
    if column.dtype == pl.String:
        unsafe = {cell: safe for cell in column.drop_nulls().unique() if (safe := text.safe(cell)) != cell}
        return column.replace(unsafe) if unsafe else column
    if not column.dtype.is_float():
        return column
    column = column.set(column.is_finite().not_().fill_null(False), None)
    low, high = (float(end or 0) for end in (column.min(), column.max()))  # type: ignore[arg-type]
    if low == high:
        return column
    digits = 4 + max(0, math.ceil(math.log10(max(-low, high) / (high / 2 - low / 2 or high))))
    cells = [None if cell is None else float(f"{cell:.{digits}g}") for cell in column.to_list()]
    return pl.Series(column.name, cells, pl.Float64)


def with_ends(layer: alt.Chart, channel: str, low: float | str, high: float | str) -> alt.Chart:
    """With the ends of an axis as fields, such as `x_axis_low`. A spec's `domain` replaces them."""
    ends: dict[str, Any] = {f"{channel}_axis_low": str(low), f"{channel}_axis_high": str(high)}
    return layer.transform_calculate(**ends)


def held(value: str, channel: str, low: float, high: float) -> str:
    """A Vega expression that holds a value between two ends, which move out with those of `with_ends`."""
    return f"clamp({value}, min({low}, datum.{channel}_axis_low), max({high}, datum.{channel}_axis_high))"


def tip(field: str, title: str, numbers: str | None = None) -> alt.Tooltip:
    """One line of a tooltip. `numbers` is a d3 format; without it, the field is text."""
    if numbers is None:
        return alt.Tooltip(field=field, type="nominal", title=text.safe(title))
    return alt.Tooltip(field=field, type="quantitative", title=text.safe(title), format=numbers)


def rate_tip(field: str, title: str) -> alt.Tooltip:
    return tip(field, title, f".{decimals()}f")


def label(words: str, **look: Any) -> alt.Chart:
    """Text at a place in pixels."""
    return chart(frame(text=words)).mark_text(**look).encode(text="text:N")


def baseline(field: str, **look: Any) -> alt.Chart:
    """A level line at zero, which also makes the vertical axis reach it."""
    return chart(frame(**{field: 0.0})).mark_rule(**look).encode(y=f"{field}:Q")


def panel(
    title: str,
    description: str,
    layers: Iterable[alt.Chart],
    x: Axis,
    y: Axis,
    width: int = PANEL,
    height: int | alt.Step | None = None,
    subtitle: str = "",
) -> alt.LayerChart:
    """Each layer keeps its own colours and legend, so that no added layer or chart can upset them."""
    height = height or width
    across = alt.X(**x.channel(width, upright=False))
    length = height if isinstance(height, int) else PANEL
    up = alt.Y(**y.channel(length, upright=True, wide=width > PANEL_LIMIT))
    return alt.LayerChart(
        layer=[layer for layer in layers if _has_rows(layer.data)],
        title=alt.Title(title_lines(title, width), subtitle=text.safe(subtitle) or alt.Undefined),
        description=printable(description),
        width=width,
        height=height,
        encoding=alt.FacetedEncoding(x=across, y=up),
        resolve=alt.Resolve(scale=dict.fromkeys(("color", "fill", "strokeDash", "shape"), "independent")),
    )


def _has_rows(data: Any) -> bool:
    """Whether a layer has rows, or may get some from an explorer."""
    return not isinstance(data, pl.DataFrame) or data.height > 0 or hasattr(data, LIVE_NAME)
