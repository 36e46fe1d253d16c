"""Classes along a line, with their decision regions.

Labels find their places inside the chart, so that they follow an explorer's new rows and the chart's width.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import altair as alt
import polars as pl

from rocreport.base.numbers import chance
from rocreport.charts import text
from rocreport.charts.axis import Axis, actual
from rocreport.charts.layers import DOT, UNSEEN, baseline, chart, expr, panel, tip, with_ends
from rocreport.charts.legends import AREA, Key
from rocreport.charts.palette import INK, MUTED, PAPER, Palette, Style
from rocreport.charts.theme import WIDE
from rocreport.results.theory import REJECT, NumberLine

_MOST_LABELS = 5
# In pixels: a label of an area of error, and the mean letter of a decision.
_LABEL, _LETTER = 62, 6.6


def decision_styles(names: Sequence[str], palette: Palette) -> dict[str, Style]:
    return palette.of_classes(names) | {REJECT: Style(MUTED, (2, 3))}


def _by(field: str) -> list[Any]:
    return [alt.SortField(field.lstrip("-"), "descending" if field[0] == "-" else "ascending")]


def _with_range(layer: alt.Chart) -> alt.Chart:
    """Sets `low` and `high` to the ends of the axis: those in the rows, unless a spec gives a `domain`."""
    layer = with_ends(layer, "x", "datum.low", "datum.high")
    return layer.transform_calculate(low="datum.x_axis_low", high="datum.x_axis_high")


@dataclass(frozen=True)
class LineChart:
    """Makes the layers of a NumberLine's frames, and the panel around them."""

    line: NumberLine
    frames: Mapping[str, pl.DataFrame]
    palette: Palette
    width: int = WIDE

    @property
    def _pixels(self) -> str:
        return actual("width", self.width)

    @cached_property
    def _key(self) -> Key:
        return Key("class", decision_styles(self.line.names, self.palette))

    @cached_property
    def _regions(self) -> alt.Chart:
        """The decision regions on the axis. `text` is the boundary at a region's start, if that shows."""
        low, high = self.line.domain
        shown = self.frames["regions"].filter(pl.col("start") < high, pl.col("end") > low)
        spelt = pl.when(pl.col("start") >= low).then("start_text").otherwise(pl.lit(""))
        rows = shown.select("decision", pl.col("start", "end").clip(low, high), text=spelt)
        regions = _with_range(chart(rows.with_columns(low=low, high=high), "regions"))
        return regions.transform_filter(
            "datum.start < datum.high && datum.end > datum.low"
        ).transform_calculate(
            text="datum.start >= datum.low ? datum.text : ''",
            start="max(datum.start, datum.low)",
            end="min(datum.end, datum.high)",
        )

    def drawn(self, name: str, field: str) -> alt.Chart:
        return chart(self.frames.get(name, pl.DataFrame()), name).encode(x="x:Q", y=f"{field}:Q")

    def panel(
        self, title: str, told: str, layers: Sequence[alt.Chart], y: Axis, height: int = 220
    ) -> alt.LayerChart:
        """A chart of the layers, over dashed boundaries and grey regions of rejection."""
        line, starts = self.line, self._regions.encode(x="start:Q")
        dashes = starts.mark_rule(color=MUTED, strokeDash=[4, 3], strokeWidth=0.4 if line.is_crowded else 1)
        # These also set the range of the axis, which an explorer may widen.
        grey = starts.mark_rect(color=MUTED, fillOpacity=expr(f"datum.decision == '{REJECT}' ? 0.1 : 0"))
        under = [grey.encode(x2="end"), dashes.transform_filter("datum.text")]
        x = Axis(line.axis, grid=False, extra={"tickMinStep": 1} if line.has_bars else {})
        return panel(title, told, [*under, *layers], x, y, self.width, height)

    def _lines(self, curves: alt.Chart, labels: Mapping[str, str] | None, *, is_thin: bool) -> alt.Chart:
        key = Key("class", self._key.styles, None if self.line.is_crowded else labels)
        channels = [key.color()] if is_thin else key.strokes()
        return curves.mark_line(order=False, strokeWidth=1.2 if is_thin else 2).encode(*channels)

    def _marks(self, curves: alt.Chart, field: str, title: str) -> list[alt.Chart]:
        """Dots at the spec's points, and tooltips along the curves."""
        if not self.line.has_bars:
            every = 3 if self.line.is_crowded else 4 + len(self.line.names) // 2
            counted = curves.transform_window(point="count()", groupby=["class"])
            curves = counted.transform_filter(f"datum.point % {every} == 0")
        place = tip("x", "At", "d" if self.line.has_bars else ".4~g")
        tips = [tip("class", "Class"), place, tip(field, title, ".4~g")]
        dots = self.drawn(f"{field}_at", field).mark_circle(size=70, **DOT).encode(self._key.color())
        marked = [dots] if dots.data.height else []
        return [baseline(field, opacity=0), *marked, curves.mark_circle(**UNSEEN).encode(tooltip=tips)]

    def curves(self, field: str, labels: Mapping[str, str]) -> list[alt.Chart]:
        """The layers of the frame `posterior` or `risk`, as `field` says."""
        curves = self.drawn(field, field)
        dots = curves.mark_circle(size=26, opacity=1).encode(self._key.color())
        lines = self._lines(curves, labels, is_thin=self.line.is_crowded)
        return [lines, *[dots] * self.line.has_bars, *self._marks(curves, field, field.capitalize())]

    def densities(self) -> list[alt.Chart]:
        """The classes' curves under a strip of decisions, with the errors shaded or else the right calls."""
        line, curves, has_errors = self.line, self.drawn("densities", "density"), "errors" in self.frames
        fills = {"true": 0.1} if line.has_bars else {}
        fills |= {"!datum.is_right": 0.6} if has_errors else {"datum.is_right": 0.22}
        shape = curves.encode(self._key.color(), detail="region:N")
        areas = [shape.transform_filter(test).mark_area(order=False, opacity=fills[test]) for test in fills]
        # Two bells have an outer flank each, with room beside it for a short name. Others get a legend.
        on_flanks = line.two_bells and max(map(text.width, line.names)) < 70
        top = curves.transform_aggregate(top="max(density)")
        room = top.transform_calculate(room=f"datum.top * {1.25 if has_errors else 1.1}")
        labels = None if on_flanks else {name: name for name in line.names}
        if line.has_bars:
            areas[0] = areas[0].encode(Key("class", self._key.styles, labels).color(AREA))
        return [
            *areas,
            self._lines(curves, labels, is_thin=line.has_bars or line.is_crowded),
            room.mark_rule(opacity=0).encode(x=alt.value(0), y="room:Q"),
            *self._marks(curves, "density", "Height"),
            *([self._flank_names(curves)] if on_flanks else []),
            *self._strip(),
            *(self._error_labels() if has_errors else []),
        ]

    def _flank_names(self, curves: alt.Chart) -> alt.Chart:
        crests = (
            curves.transform_joinaggregate(top="max(density)", groupby=["class"])
            .transform_filter("datum.density >= 0.85 * datum.top")
            .transform_aggregate(
                left="min(x)", right="max(x)", density="min(density)", middle="mean(x)", groupby=["class"]
            )
            .transform_window(place="row_number()", sort=_by("middle"))
            .transform_calculate(x="datum.place == 1 ? datum.left : datum.right")
        )
        align, dx = expr("datum.place == 1 ? 'right' : 'left'"), expr("datum.place == 1 ? -7 : 7")
        names = crests.encode(self._key.color(), text="class:N")
        return names.mark_text(fontWeight=700, dy=-4, align=align, dx=dx)

    def _dodged(self, labels: alt.Chart, field: str, pixels: str) -> alt.Chart:
        """Adds `place`: each label's position, kept so many pixels from the next, and on the chart."""
        gap = f"{pixels} / {self._pixels} * (datum.high - datum.low)"
        place = (
            "datum.i * datum.gap + max(datum.low - datum.gap / 2,"
            " min((datum.pushed + datum.pulled) / 2, datum.high - (datum.n + 0.5) * datum.gap))"
        )
        return (
            labels.transform_window(i="row_number()", sort=_by(field))
            .transform_joinaggregate(n="count()")
            .transform_calculate(gap=gap, base=f"datum.{field} - datum.i * datum.gap")
            .transform_window(pushed="max(base)", sort=_by("i"), frame=[None, 0])
            .transform_window(pulled="min(base)", sort=_by("i"), frame=[0, None])
            .transform_calculate(place=place)
        )

    def _strip(self) -> list[alt.Chart]:
        """Above the chart: each region's decision, in as many words as fit, and the boundaries."""
        regions, share = self._regions, "(datum.end - datum.start) / (datum.high - datum.low)"
        named = regions.transform_calculate(
            middle="datum.start / 2 + datum.end / 2",
            letters=f"({share} * {self._pixels} - 8) / {_LETTER}",
            name=f"datum.decision == '{REJECT}' ? 'reject' : datum.decision",
            long=f"datum.decision == '{REJECT}' ? 'reject' : 'decide ' + datum.name",
            label="datum.letters > length(datum.long) ? datum.long : "
            "datum.letters > length(datum.name) ? datum.name : ''",
        )
        boundaries = regions.transform_filter("datum.text")
        spelt = (
            boundaries.transform_calculate(size="length(datum.text) * 7.5 + 8")
            .transform_joinaggregate(widest="max(size)", count="count()")
            .transform_filter(f"datum.count * datum.widest <= {self._pixels}")
        )
        color = Key("decision", self._key.styles).color()
        named = named.encode(x="middle:Q", text="label:N")
        spelt = self._dodged(spelt, "start", "datum.widest").encode(x="place:Q", text="text:N")
        return [
            regions.mark_rect(y=-22, y2=-2, opacity=0.22).encode(color, x="start:Q", x2="end"),
            named.mark_text(y=-12, limit=expr(f"datum.letters * {_LETTER} + 8")),
            boundaries.mark_rule(y=-26, y2=0, color=MUTED).encode(x="start:Q"),
            spelt.mark_text(y=-35, fontWeight=700),
        ]

    def _error_labels(self) -> list[alt.Chart]:
        """The largest areas of error get their size, on a line that ends halfway through them."""
        errors, (low, high) = self.frames["errors"], self.line.domain
        texts = pl.Series([chance(area["size"]) for area in errors.to_dicts()], dtype=pl.String)
        largest = (
            _with_range(chart(errors.with_columns(text=texts, low=low, high=high), "errors"))
            .transform_filter("inrange(datum.x, [datum.low, datum.high])")
            .transform_window(rank="row_number()", sort=_by("-size"))
            .transform_filter(f"datum.rank <= min({_MOST_LABELS}, {self._pixels} / {_LABEL})")
            .transform_calculate(half="datum.density / 2")
        )
        labels, top = self._dodged(largest, "x", str(_LABEL)), 30
        return [
            labels.mark_rule(strokeWidth=0.8).encode(x="x:Q", y="half:Q", x2="place", y2=alt.value(top)),
            labels.mark_circle(size=16, color=INK, opacity=1).encode(x="x:Q", y="half:Q"),
            # A patch of paper, so that no boundary's line runs through a label.
            labels.mark_rect(width=50, y=top - 17, y2=top - 3, color=PAPER).encode(x="place:Q"),
            labels.mark_text(y=top - 9, fontWeight=700).encode(x="place:Q", text="text:N"),
        ]
