"""The confusion matrix, from a frame of `true_class`, `called`, `amount` and `share` of the class."""

import re
from collections.abc import Sequence
from typing import Any

import altair as alt
import polars as pl

from rocreport.base.numbers import amount, number, percent
from rocreport.base.words import Unit
from rocreport.charts import text
from rocreport.charts.axis import Axis, actual, labelled, upright_labels
from rocreport.charts.layers import chart, expr, panel, tip
from rocreport.charts.legends import Key
from rocreport.charts.palette import ACCENT, FAINT, PAPER, Palette
from rocreport.charts.plots.estimates import captioned_rows
from rocreport.charts.theme import PANEL, SMALL, WIDE
from rocreport.results.tidy import frame

# The most classes with which cells still show their shares, cells their amounts, and axes the names.
_WITH_SHARES, _WITH_AMOUNTS, _WITH_NAMES = 7, 20, 100
# In pixels, for the name of one of many classes.
_NAME_ROOM = 190


def _with_texts(cells: pl.DataFrame) -> pl.DataFrame:
    """Adds `text` and `percent`. Only a model's cells, which sum to 1, get a fixed number of decimals."""
    is_model = abs(float(cells["amount"].sum()) - 1) < 1e-6
    texts = [amount(value) if is_model or value > 1 else number(value) for value in cells["amount"]]
    return cells.with_columns(text=pl.Series(texts), percent=pl.Series(list(map(percent, cells["share"]))))


def _description(names: Sequence[str], cells: pl.DataFrame) -> str:
    def called(name: str) -> str:
        filled = cells.filter(pl.col("true_class") == name, pl.col("amount") > 0).head(12)
        return ", ".join(f"{value} called {to}" for value, to in filled["text", "called"].rows()) or "none"

    return f"Confusion matrix. {'; '.join(f'{name}: {called(name)}' for name in names[:12])}."


def confusion(
    names: Sequence[str], cells: pl.DataFrame, palette: Palette, *, small: bool = False
) -> alt.LayerChart:
    """Rows are true classes, darker where more of the class falls. A few classes each have their colour."""
    size = len(names)
    width = SMALL - 20 if small else PANEL - 30 if size <= _WITH_SHARES else min(WIDE, 500 + 10 * size)
    height = SMALL if small else width if size <= _WITH_SHARES or size > _WITH_AMOUNTS else 28 * size
    cells = _with_texts(cells if size <= _WITH_AMOUNTS else cells.filter(pl.col("amount") > 0))
    grid = chart(cells, "cells" if small else None).encode(x="called:N", y="true_class:N")
    tips = [tip("true_class", "True class"), tip("called", "Called"), tip("text", "Amount")]
    tips.append(tip("percent", "Of the true class"))
    if size <= _WITH_AMOUNTS:
        color = Key("true_class", palette.of_classes(names)).color()
        boxes = grid.mark_rect(fillOpacity=expr("0.05 + 0.45 * datum.share"), stroke=PAPER, strokeWidth=3)
        layers = [boxes.encode(color, tooltip=tips), *_amounts(grid, cells, size, width)]
    else:
        strength = expr("0.15 + 0.85 * sqrt(datum.share)")  # The root lets rare mistakes show.
        rim: dict[str, Any] = {"stroke": ACCENT, "strokeWidth": 1.5, "strokeOpacity": strength}
        boxes = grid.mark_rect(color=ACCENT, fillOpacity=strength, **(rim if size > _WITH_NAMES else {}))
        border = chart(frame(classes=size)).mark_rect(filled=False, color=FAINT, strokeWidth=1)
        layers = [boxes.encode(tooltip=tips), border]
    return panel("Confusion matrix", _description(names, cells), layers, *_axes(names, width), width, height)


def _amounts(grid: alt.Chart, cells: pl.DataFrame, size: int, width: int) -> list[alt.Chart]:
    # An explorer may move a whole class into one cell.
    totals = cells.group_by("true_class").agg(pl.col("amount").sum())["amount"]
    characters = max(3, *map(len, cells["text"]), *(len(amount(total)) for total in totals))
    cell = f"{actual('width', width)} / {size}"
    font = expr(f"min({20 if size <= _WITH_SHARES else 14}, {cell} / {characters * 0.62:.2f})")
    if size > _WITH_SHARES:
        filled = grid.transform_filter("datum.amount > 0")
        return [filled.mark_text(fontSize=font, fontWeight=700).encode(text="text:N")]
    return [
        grid.mark_text(fontSize=font, fontWeight=700, dy=-8).encode(text="text:N"),
        grid.mark_text(fontSize=min(13, width / size / 3.8), dy=12).encode(text="percent:N"),
    ]


def _axes(names: Sequence[str], width: int) -> tuple[Axis, Axis]:
    values, size = list(map(text.safe, names)), len(names)
    cell = min(width, PANEL) / size
    most, font = max(1, int(cell // text.LINE)), min(text.SIZE, width / size)
    look = {"ticks": False, "domain": False, "labelPadding": 6, "labelOverlap": False}
    look["labels"] = size <= _WITH_NAMES
    look_of_names = look | {"labelFontSize": {"expr": f"min({text.SIZE}, {actual('width', width)} / {size})"}}

    def axis(title: str, room: float, lines: int, **turn: Any) -> Axis:
        wrapped = text.labels(names, room, font, lines)
        is_along = turn.get("labelAngle") == 0
        labels = {"labelExpr": labelled(values, wrapped)} if is_along else upright_labels(values, wrapped)
        extra = look_of_names | labels | turn
        return Axis(title, grid=False, names=names, nominal=True, extra=extra)

    longest = max(text.width(word) for name in names for word in re.split("[ _]", name)) + 8
    is_few = size <= _WITH_SHARES
    up = axis("True class", min(max(84, longest), 150) if is_few else _NAME_ROOM, most)
    if size <= 4:
        return axis("Called", cell - 4, 5, labelAngle=0, labelAlign="center"), up
    turned = {"labelAngle": -90, "labelAlign": "right", "labelBaseline": "middle"}
    return axis("Called", 110 if is_few else _NAME_ROOM, min(2, most), **turned), up


def mistakes(cells: pl.DataFrame, unit: Unit) -> alt.LayerChart:
    """A bar for each of the given cells, which are the commonest mistakes."""
    cells, title = _with_texts(cells), "The commonest mistakes"
    told = "; ".join(
        f"{true} called {called}: {size}"
        for true, called, size in cells["true_class", "called", "text"].rows()
    )
    label, size = pl.format("{} → {}", "true_class", "called"), pl.format("{} ({})", "text", "percent")
    data = cells.select("amount", label=label, text=size)
    rows, captions, step, down = captioned_rows(data)
    bars = rows.mark_bar(height=12, color=ACCENT, fillOpacity=0.7, yOffset=down)
    bars = bars.encode(x="amount:Q", tooltip=[tip("label", "Mistake"), tip("text", "Amount")])
    are_rows = cells["amount"].dtype.is_integer()
    name, ticks = (unit.heading, {"tickMinStep": 1}) if are_rows else ("Sum of weights", {"format": "~g"})
    axes = (
        Axis(name, (0, max(cells["amount"])), grid=False, extra=ticks),
        Axis(None, names=data["label"].to_list(), nominal=True),
    )
    return panel(title, f"{title}. {told}.", [bars, *captions], *axes, PANEL, alt.Step(step))
