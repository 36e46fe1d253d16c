"""The confusion matrix, with amounts and each row's rates, and its largest cells off the diagonal."""

from collections.abc import Sequence
from itertools import islice
from numbers import Integral
from typing import Any

from rocreport.base.numbers import fixed, number, percent
from rocreport.charts import text
from rocreport.charts.palette import ACCENT, FAINT, MUTED, PAPER, Palette
from rocreport.charts.plot import Axis, Plot, Row
from rocreport.charts.theme import PANEL, SMALL, WIDE, Spec

Matrix = Sequence[Sequence[float]]

# The most classes for which a cell has room for its share, for its amount, and a class for its name.
_WITH_SHARES, _WITH_AMOUNTS, _WITH_NAMES = 7, 20, 100
# Text is laid out for the narrowest that a chart is drawn, so that it never overprints.
_NARROWEST = 230


def amount(value: float) -> str:
    """A count, a model's probability, or a sum of weights on any scale."""
    return fixed(value, 4) if value <= 1 and not isinstance(value, Integral) else _sum(value)


def _sum(value: float) -> str:
    """A count in full, and a sum of weights to four digits: 148.1M."""
    if isinstance(value, Integral):
        return f"{value:,}"
    if not 1e6 <= value < 1e14:
        return number(value)
    rounded = float(f"{value:.4g}")
    size, letter = (1e12, "T") if rounded >= 1e12 else (1e9, "B") if rounded >= 1e9 else (1e6, "M")
    return f"{rounded / size:g}{letter}"


def _cells(counts: Matrix) -> list[Row]:
    """A large matrix goes without its empty cells."""
    totals = [sum(values) for values in counts]
    # Only the cells of a model, which sum to 1, read best with a fixed number of decimals.
    spell = amount if abs(sum(totals) - 1) < 1e-6 else _sum
    return [
        {"k": row, "column": column, "share": round(share, 4), "t0": spell(value), "t1": percent(share)}
        for row, values in enumerate(counts)
        for column, value in enumerate(values)
        if value or len(counts) <= _WITH_AMOUNTS
        for share in [value / (totals[row] or 1)]
    ]


def _description(names: Sequence[str], counts: Matrix) -> str:
    def row(values: Sequence[float]) -> str:
        filled = (f"{amount(value)} called {to}" for to, value in zip(names, values, strict=True) if value)
        return ", ".join(islice(filled, 12)) or "none"

    told = "; ".join(f"{name}: {row(values)}" for name, values in zip(names[:12], counts, strict=False))
    return f"Confusion matrix. {told}."


def confusion(names: Sequence[str], counts: Matrix, palette: Palette, *, small: bool = False) -> Spec:
    """Rows are true classes, darker where more of the class falls. A few classes each have their colour."""
    size = len(names)
    width = SMALL - 20 if small else PANEL - 30 if size <= _WITH_SHARES else min(WIDE, 500 + 10 * size)
    axes = Axis(None, (0, size)), Axis(None, (size, 0))
    height = SMALL if small else width if size <= _WITH_SHARES or size > _WITH_AMOUNTS else 28 * size
    plot = Plot("Confusion matrix", _description(names, counts), *axes, width, height)
    cells = _cells(counts)
    data = plot.data("cells", cells)
    corners = {"x": "x", "x2": "x2", "y": "y", "y2": "y2"}
    box = {"x": "datum.column", "x2": "datum.column + 1", "y": "datum.k", "y2": "datum.k + 1"}
    tips = ["Amount", "Of the true class"]
    look: dict[str, Any]
    if size <= _WITH_AMOUNTS:
        for name in names:
            plot.series(palette.of_class(name))
        look = {"fillOpacity": {"expr": "0.05 + 0.45 * datum.share"}, "stroke": PAPER, "strokeWidth": 3}
        plot.add("rect", data, corners | {"color": "k"}, tips, box, **look)
        _add_amounts(plot, data, size, _longest(cells, counts))
    else:
        # The root lets the rare mistakes show beside a heavy diagonal.
        look = {"fillOpacity": {"expr": "0.15 + 0.85 * sqrt(datum.share)"}, "color": ACCENT}
        if size > _WITH_NAMES:  # Its cells are smaller than a pixel.
            look |= {"stroke": ACCENT, "strokeWidth": 1.5, "strokeOpacity": look["fillOpacity"]}
        plot.add("rect", [{"x": 0, "x2": size, "y": 0, "y2": size}], corners, filled=False, color=FAINT)
        plot.add("rect", data, corners, tips, box, **look)
    _add_names(plot, names if size <= _WITH_NAMES else ())
    return plot.chart()


def _longest(cells: Sequence[Row], counts: Matrix) -> int:
    """The characters that a cell may need, also when an explorer moves a whole class into it."""
    return max(3, *(len(each["t0"]) for each in cells), *(len(amount(sum(row))) for row in counts))


def _add_amounts(plot: Plot, data: str, size: int, characters: int) -> None:
    centre = {"x": "datum.column + 0.5", "y": "datum.k + 0.5"}
    fields, with_shares = {"x": "x", "y": "y", "text": "t0"}, size <= _WITH_SHARES
    font = {"expr": f"min({20 if with_shares else 14}, width / {size} / {characters * 0.62:.2f})"}
    if with_shares:
        plot.add("text", data, fields, calculate=centre, fontSize=font, fontWeight=700, dy=-8)
        small = min(13, plot.width / size / 3.8)
        plot.add("text", data, fields | {"text": "t1"}, calculate=centre, dy=12, fontSize=small)
    else:
        filled = [{"filter": "datum.t0 != '0'"}]
        plot.add("text", data, fields, (), centre, filled, fontSize=font, fontWeight=700)


def _add_names(plot: Plot, names: Sequence[str]) -> None:
    """The classes along both sides, and the two sides' titles."""
    size = max(1, len(names))
    cell, is_turned = min(plot.width, PANEL) / size, size > 4
    most, font = max(1, int(cell // text.LINE)), min(text.SIZE, plot.width / size)
    labels = [text.wrap(name, 84, font, most) for name in names]
    columns = [
        text.wrap(name, 110, font, min(2, most)) if is_turned else text.wrap(name, cell - 4) for name in names
    ]
    left = [
        {"y": at + 0.5, "text": "\n".join(lines), "up": (1 - len(lines)) * text.LINE / 2}
        for at, lines in enumerate(labels)
    ]
    below = [
        {"x": at + 0.5, "text": "\n".join(lines), "up": (1 - len(lines)) * text.LINE / 2 if is_turned else 0}
        for at, lines in enumerate(columns)
    ]
    look: dict[str, Any] = {"fontSize": {"expr": f"min({text.SIZE}, width / {size})"}}
    look["dy"] = {"expr": "datum.up"}
    plot.add("text", left, {"y": "y", "text": "text"}, x=-6, align="right", **look)
    turned = {"angle": 270, "align": "right"} if is_turned else {"baseline": "top"}
    plot.add("text", below, {"x": "x", "text": "text"}, y={"expr": "height + 6"}, **look, **turned)

    def widest(texts: list[list[str]]) -> float:
        return max((text.width(line, font) for lines in texts for line in lines), default=0)

    drop = widest(columns) if is_turned else max(map(len, columns), default=0) * text.LINE
    for title, place in (
        ("True class", {"x": -widest(labels) - 18, "y": {"expr": "height / 2"}, "angle": 270}),
        ("Called", {"x": {"expr": "width / 2"}, "y": {"expr": f"height + {drop + 18:.0f}"}}),
    ):
        plot.add("text", [{"text": title}], {"text": "text"}, color=MUTED, **place)


def mistakes(pairs: Sequence[tuple[str, str, float, float]]) -> Spec:
    """A bar for each true class, the class that it was called, that amount, and its share of the first."""
    rows, y = [], 0
    for true, called, value, share in pairs:
        said = f"{_sum(value)} ({percent(share)})"
        lines = text.wrap(f"{true} → {called}", _NARROWEST)
        # The amount shares the label's last line if there is room.
        down = len(lines) - (text.width(lines[-1] + said) + 10 < _NARROWEST)
        top, y = y, y + (down + 1) * text.LINE + 28
        place = {"top": top, "last": top + down * text.LINE, "from": y - 26, "to": y - 14}
        rows.append(place | {"zero": 0, "x": value, "t0": "\n".join(lines), "t1": said})
    title, most = "The commonest mistakes", max(each[2] for each in pairs)
    told = "; ".join(f"{true} called {called}: {_sum(value)}" for true, called, value, _ in pairs)
    if isinstance(most, Integral):
        across = Axis("Rows", (0, most), grid=False, extra={"tickMinStep": 1})
    else:
        across = Axis("Sum of weights", (0, most), grid=False, extra={"format": "~g"})
    plot = Plot(title, f"{title}. {told}.", across, Axis(None, (y, 0)), PANEL, y)
    data = plot.data("rows", rows)
    bar = {"x": "zero", "x2": "x", "y": "from", "y2": "to"}
    plot.add("rect", data, bar, ["Mistake", "Amount"], color=ACCENT, fillOpacity=0.7)
    plot.add("text", data, {"y": "top", "text": "t0"}, x=0, align="left", baseline="top")
    plot.add("text", data, {"y": "last", "text": "t1"}, x={"expr": "width"}, align="right", baseline="top")
    return plot.chart()
