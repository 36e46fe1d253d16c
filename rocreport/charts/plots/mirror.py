"""Two classes back to back, the positive one above the axis, optionally split by a cut-off.

Their outline is a frame of `class`, `value` and `height`, with the positive class first. Its `scale` is
linear, log, or discrete for a bar at each whole number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import altair as alt
import numpy as np
import polars as pl

from rocreport.base.scores import ScoreLabel
from rocreport.charts import text
from rocreport.charts.axis import UNSIGNED, Axis, actual, labelled, log_ticks, with_scale
from rocreport.charts.layers import baseline, chart, expr, panel
from rocreport.charts.legends import AREA, Key
from rocreport.charts.palette import FAINT, MUTED, Palette
from rocreport.charts.theme import PANEL, WIDE
from rocreport.results.text import CELLS
from rocreport.results.tidy import frame


def score_axis(title: str, score: ScoreLabel, outline: pl.DataFrame, *, fixed: bool = False) -> Axis:
    low, high = outline["value"][0], outline["value"][-1]
    domain, scale = (low, high) if fixed else None, outline["scale"][0]
    named = dict(zip(score.answers or (), ("negative", "positive"), strict=False)) | dict(score.words)
    if named:
        room = (PANEL - 40) / len(named)
        labels = labelled(list(named), text.labels(list(named.values()), room, most=3))
        words = {"values": list(named), "tickCount": len(named), "labelExpr": labels, "labelOverlap": False}
        return Axis(title, domain, grid=False, log=scale == "log", extra=words)
    if scale != "log":
        steps = {"tickMinStep": 1} if scale == "discrete" else {}
        return Axis(title, domain, grid=False, names=score.levels, extra=steps)
    ticks = {"values": log_ticks(low, high), "format": "~g"}
    return Axis(f"{title}, log scale", domain, grid=False, log=True, extra=ticks)


def cutoff_rule(position: float, **look: object) -> alt.Chart:
    """The line that an explorer moves. A chart that has it can be dragged."""
    return chart(frame(cutoff=position), "cutoff").mark_rule(**look).encode(x="cutoff:Q")  # type: ignore[arg-type]


@dataclass(frozen=True)
class Mirror:
    """`height` is the title of the vertical axis. With `on_rows`, that may get a square-root scale."""

    outline: pl.DataFrame
    score: ScoreLabel
    height: str
    palette: Palette
    on_rows: bool = True

    @cached_property
    def _classes(self) -> list[str]:
        return self.outline["class"].unique(maintain_order=True).to_list()

    @cached_property
    def _is_rooted(self) -> bool:
        """Whether the axis needs a square-root scale, because the tallest bar would flatten the others."""
        heights = self.outline["height"].to_numpy().reshape(2, -1)
        lower = heights[(heights > 0) & (heights < heights.max(axis=1)[:, None])]
        return bool(self.on_rows and len(lower) and heights.max() > 12 * np.quantile(lower, 0.75))

    def _height_axis(self) -> Axis:
        if not self._is_rooted:
            return Axis(self.height, grid=False, extra={"labelExpr": UNSIGNED})
        values = [-1, -0.5, -0.1, 0, 0.1, 0.5, 1]
        ticks = {"values": values, "tickCount": 10, "format": "~g", "labelExpr": UNSIGNED}
        return Axis(with_scale(self.height, "sqrt"), grid=False, extra=ticks, square_root=True)

    def panel(
        self,
        title: str,
        told: str,
        size: tuple[int, int],
        over: Sequence[alt.Chart] = (),
        cut: float | None = None,
    ) -> alt.LayerChart:
        """The two classes under the layers `over`. With a `cut`, errors are solid and right calls pale."""
        names = self._classes
        key = Key.named("class", {name: self.palette.of_class(name) for name in names})
        side = pl.when(pl.col("class") == names[0]).then(1).otherwise(-1)
        data = self.outline.select("class", "value", "height", side=side, cutoff=pl.lit(cut, pl.Float64))
        outline = chart(data, "outline").transform_calculate(mirrored="datum.side * datum.height")
        shapes = outline.encode(key.color(), x="value:Q", y="mirrored:Q")
        # An unseen rule stretches the axis, to leave room for labels above and below the tallest bars.
        ends = outline.transform_aggregate(up="max(mirrored)", down="min(mirrored)")
        power = 2 if self._is_rooted else 1
        peak, up, down = (f"pow(abs(datum.{name}), {1 / power})" for name in ("value", "up", "down"))
        beyond = f"(datum.key == 'up' ? 1 : -1) * pow({peak} + 0.16 * ({up} + {down}), {power})"
        room = ends.transform_fold(["up", "down"]).transform_calculate(room=beyond)
        layers = [
            shapes.mark_area(order=False, opacity=0.25).encode(key.color(AREA)),
            shapes.mark_line(order=False, strokeWidth=1.5),
            baseline("mirrored", color=FAINT),
            room.mark_rule(opacity=0).encode(y="room:Q"),
        ]
        if cut is not None:
            # Clamping each class's values at the cut-off leaves only its area on the wrong side.
            pair = "(datum.value, datum.cutoff)"
            pressed = f"datum.side == {self.score.sign} ? min{pair} : max{pair}"
            errors = shapes.transform_calculate(wrong=pressed).mark_area(order=False, opacity=0.8)
            layers += [
                errors.encode(x="wrong:Q"),
                cutoff_rule(cut, strokeWidth=2, y=21, y2=expr(f"{actual('height', size[1])} - 22")),
            ]
        x = score_axis(self.score.axis_title, self.score, self.outline)
        return panel(title, told, [*layers, *over], x, self._height_axis(), *size)

    def split(self, title: str, cut: float, cells: Sequence[str], scaling: str = "") -> alt.LayerChart:
        """`cells` label the four parts, in the order of CELLS. `scaling` says what they add up to."""
        parts = ", ".join(f"{name.lower()} {text}" for name, text in zip(CELLS.values(), cells, strict=True))
        told = "{} above the axis and {} below it, split by the cut-off: {}.".format(*self._classes, parts)
        quadrants = frame(cell=list(CELLS), name=list(CELLS.values()), value=list(cells))
        # A spec's `domain` may run from high to low.
        rises = f"(domain('x')[0] > domain('x')[1]) != {str(self.score.sign > 0).lower()}"
        is_right = f"(datum.cell == 'tp' || datum.cell == 'fp') == ({rises})"
        labels = chart(quadrants, "quadrants").mark_text(
            x=expr(f"{is_right} ? {actual('width', WIDE)} - 4 : 8"),
            y=expr(f"datum.cell == 'tp' || datum.cell == 'fn' ? 10 : {actual('height', 210)} - 11"),
            align=expr(f"{is_right} ? 'right' : 'left'"),
            fontWeight=expr("datum.cell == 'fp' || datum.cell == 'fn' ? 700 : 400"),
        )

        words = f"({actual('width', WIDE)} > 500 ? datum.name : upper(datum.cell)) + ' ' + datum.value"
        over = [labels.transform_calculate(text=words).encode(text="text:N")]
        if scaling:
            line = chart(frame(text=scaling), "scaling").mark_text(x=0, y=-12, align="left", color=MUTED)
            over.append(line.encode(text="text:N"))
        return self.panel(title, told, (WIDE, 210), over, cut)
