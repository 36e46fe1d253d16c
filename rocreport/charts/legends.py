"""The colours, dashes and shapes of a field's values, and Vega-Lite's legend for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import altair as alt

from rocreport.charts import text
from rocreport.charts.axis import labelled
from rocreport.charts.palette import DASHES, NEUTRALS, SOLID, Style
from rocreport.charts.theme import NARROW

AREA: dict[str, Any] = {"symbolType": "square", "symbolSize": 170, "symbolOpacity": 0.55}
STROKE: dict[str, Any] = {"symbolType": "stroke", "symbolSize": 400, "symbolStrokeWidth": 2.5}
POINT: dict[str, Any] = {"symbolSize": 90, "symbolOpacity": 1}


@dataclass(frozen=True)
class Key:
    """The style of each value of a field. The legend lists the values that have `labels`."""

    field: str
    styles: Mapping[str, Style]
    labels: Mapping[str, str] | None = None
    is_ordered: bool = False

    @classmethod
    def named(cls, field: str, styles: Mapping[str, Style]) -> "Key":
        """A key whose legend lists every value under its own name."""
        return cls(field, styles, {name: name for name in styles})

    def _channel(self, cues: Sequence[Any], symbol: Mapping[str, Any] | None) -> dict[str, Any]:
        legend = None
        if symbol is not None and self.labels:
            values = list(map(text.safe, self.labels))
            lines = text.labels(list(self.labels.values()), NARROW - 20)
            named = labelled(values, lines)
            legend = alt.Legend(title=None, values=values, labelExpr=named, labelLimit=0, **symbol)
        scale = alt.Scale(domain=list(map(text.safe, self.styles)), range=cues)
        return {
            "field": self.field,
            "type": "ordinal" if self.is_ordered else "nominal",
            "scale": scale,
            "legend": legend,
        }

    def color(self, symbol: Mapping[str, Any] | None = None) -> alt.Color:
        """With a `symbol`, such as AREA or POINT, this layer has the legend."""
        return alt.Color(**self._channel([style.color for style in self.styles.values()], symbol))

    def fill(self) -> alt.Fill:
        """For the inside of a closed line."""
        return alt.Fill(**self._channel([style.color for style in self.styles.values()], None))

    def strokes(self, *, own_dashes: bool = False) -> list[Any]:
        """The colour and dash channels of lines, with their legend.

        Coloured lines take the dashes in turn, starting with solid, unless `own_dashes` keeps their styles'.
        """
        symbol = STROKE | {"symbolOpacity": 1}
        in_order = dict.fromkeys([*(self.labels or ()), *self.styles])
        coloured = [name for name in in_order if not own_dashes and self.styles[name].color not in NEUTRALS]
        dashes = dict(zip(coloured, cycle(DASHES)))
        patterns = [dashes.get(name, style.dash) for name, style in self.styles.items()]
        if set(patterns) <= {SOLID}:
            return [self.color(symbol)]
        return [self.color(symbol), alt.StrokeDash(**self._channel(list(map(list, patterns)), symbol))]

    def shapes(self, shapes: Sequence[str]) -> list[Any]:
        """The channels of points that differ in shape too, with their legend."""
        return [self.color(POINT), alt.Shape(**self._channel(shapes, POINT))]
