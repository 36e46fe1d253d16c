"""ROC curves on linear, log or DET axes."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np
import polars as pl
from scipy.special import ndtr

from rocreport.base.numbers import number
from rocreport.base.scores import ScoreLabel
from rocreport.charts.axis import Axis, deviate_ends, deviate_ticks, rate_axis
from rocreport.charts.layers import DASHED, DOT, UNSEEN, chart, held, panel, rate_tip, tip, with_ends
from rocreport.charts.legends import Key
from rocreport.charts.theme import DEVIATES, PANEL
from rocreport.results.tidy import frame, stacked

_FALSE_POSITIVES = "False-positive rate"
_DET_TOP = 0.95


@dataclass(frozen=True)
class RocAxes:
    """`scale` is linear, log or det. The last two start at the rates `least` and `least_missed`."""

    scale: str = "linear"
    least: float = 0.001
    least_missed: float = 0.001

    def encode(self, layer: alt.Chart, **fields: str | None) -> alt.Chart:
        """Puts the rates on x and y. `y` and `y2` may name other fields, and None leaves one out."""
        for channel, field in ({"x": "false_positive_rate", "y": "sensitivity"} | fields).items():
            if field and self.scale == "det":
                rate = f"datum.{field}" if channel == "x" else f"1 - datum.{field}"
                axis, ends = channel[0], (self.least if channel == "x" else self.least_missed, _DET_TOP)
                layer = with_ends(layer, axis, *ends).transform_calculate(
                    as_=(field := f"{field}_deviate"), calculate=f"quantileNormal({held(rate, axis, *ends)})"
                )
            channels: dict[str, Any] = {channel: field if channel == "y2" else f"{field}:Q"}
            layer = layer.encode(**channels) if field else layer
        return layer

    def curves(self, data: pl.DataFrame, key: Key, *, own_dashes: bool = False, **look: Any) -> alt.Chart:
        """A line for each of the key's values."""
        line = self.encode(chart(corners(data))).mark_line(order=False, **look)
        return line.encode(*key.strokes(own_dashes=own_dashes))

    def tooltips(self, selections: Iterable[pl.DataFrame]) -> alt.Chart:
        points = chart(stacked(selections)).transform_calculate(specificity="1 - datum.false_positive_rate")
        tips = [tip("curve", "Curve"), tip("rule", "Cut-off"), *_rate_tips()]
        return self.encode(points).mark_circle(**UNSEEN).encode(tooltip=tips)

    def panel(self, title: str, told: str, layers: Iterable[alt.Chart], width: int = PANEL) -> alt.LayerChart:
        """A chart of the layers, over the line of chance."""
        across, up = rate_axis(f"{_FALSE_POSITIVES} (1 − specificity)"), rate_axis("Sensitivity")
        chance = np.array([0.0, 1.0])
        if self.scale == "log":
            ticks = {"values": _powers(self.least), "labelExpr": "format(datum.value, '~f')"}
            across = Axis(f"{_FALSE_POSITIVES} (log scale)", (self.least, 1), log=True, extra=ticks)
            chance = np.geomspace(self.least, 1, 101)
        diagonal = self.encode(chart(frame(false_positive_rate=chance, sensitivity=chance)))
        diagonal = diagonal.mark_line(**DASHED)
        if self.scale == "det":
            across = _det_axis(_FALSE_POSITIVES, self.least)
            up, diagonal = _det_axis("False-negative rate", self.least_missed), _det_chance()
        return panel(title, told, [diagonal, *layers], across, up, width)

    def operating_point(self, point: Mapping[str, float], words: str, color: str) -> list[alt.Chart]:
        """The dot that an explorer moves, and the words in the corner that follow it."""
        dot = chart(frame(**point, specificity=1 - point["false_positive_rate"], text=words), "point")
        mark = self.encode(dot.mark_circle(size=90, color=color, **DOT)).encode(tooltip=_rate_tips())
        return [
            mark,
            dot.mark_text(x="width", y="height", dx=-6, dy=-12, align="right").encode(text="text:N"),
        ]


def corners(data: pl.DataFrame) -> pl.DataFrame:
    """The curves without the points inside straight runs, and without cut-offs, which may be rows' scores."""
    rates, keys = pl.col("false_positive_rate", "sensitivity"), pl.selectors.string()
    is_level = pl.any_horizontal(rates.shift(1).eq_missing(rates) & rates.shift(-1).eq_missing(rates))
    is_within = pl.all_horizontal(True, keys.shift(1).eq_missing(keys.shift(-1)))
    return data.filter(~(is_level & is_within)).drop("cutoff", strict=False) if data.height else data


def selection(
    data: pl.DataFrame, curve: str, score: ScoreLabel, curves: int, *, exact: bool = True
) -> pl.DataFrame:
    """A few points of one curve with their rules, for tooltips. The more `curves` there are, the fewer."""
    some = data.gather_every(math.ceil(data.height / max(10, min(80, 240 // curves))))
    return (
        with_rules(some, score, exact=exact)
        .select(pl.lit(curve).alias("curve"), "rule", pl.selectors.float())
        .drop("cutoff")
    )


def with_rules(data: pl.DataFrame, score: ScoreLabel, *, exact: bool = True) -> pl.DataFrame:
    """Adds each `cutoff` in words as `rule`. Without `exact` it is rounded, as suits a model's cut-offs."""
    spell = score.spell if exact else number
    rules = [
        "none" if at in (None, score.sign * math.inf) else f"{score.relation} {spell(at)}"
        for at in data["cutoff"]
    ]
    return data.with_columns(rule=pl.Series(rules, dtype=pl.String))


def _rate_tips() -> list[alt.Tooltip]:
    return [rate_tip(name, name.capitalize()) for name in ("sensitivity", "specificity")]


def _powers(least: float) -> list[float]:
    return [10.0**power for power in range(round(math.log10(least)), 1)]


def _det_axis(title: str, least: float) -> Axis:
    low, high = deviate_ends([least, _DET_TOP])
    return Axis(title, (low, high), extra=deviate_ticks(least, _DET_TOP) | {"style": DEVIATES})


def _det_chance() -> alt.Chart:
    """The line of chance. It is long and dense enough for any domain or scale that a spec sets."""
    rates = ndtr(np.linspace(-3.7, 3.7, 39))
    line = chart(frame(false_positive_rate=rates)).transform_calculate(
        false_positive_rate_deviate="quantileNormal(datum.false_positive_rate)",
        sensitivity_deviate="quantileNormal(1 - datum.false_positive_rate)",
    )
    line = line.encode(x="false_positive_rate_deviate:Q", y="sensitivity_deviate:Q")
    return line.mark_line(clip=True, **DASHED)
