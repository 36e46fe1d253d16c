"""The confusion matrix, with counts and each row's rates."""

from collections.abc import Sequence

from altair import LayerChart

from rocreport.base.numbers import fixed, number, percent
from rocreport.charts import text
from rocreport.charts.palette import MUTED, PAPER, Palette
from rocreport.charts.plot import Axis, Plot, Row
from rocreport.charts.theme import PANEL, SMALL, WIDE


def amount(value: float) -> str:
    """A count, a sum of weights, or a model's probability."""
    if isinstance(value, int):
        return f"{value:,}"
    return fixed(value, 4) if value <= 1 else number(value, 4)


def _cells(counts: Sequence[Sequence[float]]) -> list[Row]:
    return [
        {"k": row, "column": column, "share": round(share, 4), "t0": amount(value), "t1": percent(share)}
        for row, values in enumerate(counts)
        for column, value in enumerate(values)
        for share in [value / (sum(values) or 1)]
    ]


def confusion(
    names: Sequence[str], counts: Sequence[Sequence[float]], palette: Palette, *, small: bool = False
) -> LayerChart:
    """Rows are true classes, each in its own colour, darker where more of the class falls."""
    size = len(names)
    width = SMALL - 20 if small else PANEL - 30 if size <= 7 else min(WIDE, 500 + 10 * size)
    told = "; ".join(
        f"{name}: "
        + ", ".join(f"{amount(value)} called {to}" for to, value in zip(names, row, strict=True) if value)
        for name, row in zip(names[:12], counts, strict=False)
    )
    cell = min(width, PANEL) / size
    columns = [text.wrap(name, cell - 4 if size <= 4 else 110, most=5 if size <= 4 else 2) for name in names]
    axes = Axis(None, (0, size)), Axis(None, (size, 0))
    plot = Plot("Confusion matrix", f"Confusion matrix. {told}.", *axes, width, SMALL if small else width)
    for name in names:
        plot.series(palette.of_class(name))
    data = plot.data("cells", _cells(counts))
    box = {"x": "datum.column", "x2": "datum.column + 1", "y": "datum.k", "y2": "datum.k + 1"}
    shade = {"expr": "0.05 + 0.45 * datum.share"}
    plot.add(
        "rect",
        data,
        {"x": "x", "x2": "x2", "y": "y", "y2": "y2", "color": "k"},
        ["Amount", "Of the true class"],
        box,
        fillOpacity=shade,
        stroke=PAPER,
        strokeWidth=3,
    )
    centre = {"x": "datum.column + 0.5", "y": "datum.k + 0.5"}
    if size <= 20:
        longest = max(len(amount(sum(row))) for row in counts)
        font = {"expr": f"min(20, width / {size} / {max(longest, 3) * 0.62})"}
        plot.add(
            "text",
            data,
            {"x": "x", "y": "y", "text": "t0"},
            calculate=centre,
            fontSize=font,
            fontWeight=700,
            dy=-8 if size <= 7 else 0,
        )
    if size <= 7:
        plot.add(
            "text",
            data,
            {"x": "x", "y": "y", "text": "t1"},
            calculate=centre,
            dy=12,
            fontSize=min(13, cell / 3.8),
        )
    labels = [text.wrap(name, 84, most=max(1, int(cell // text.LINE))) for name in names]
    left = [
        {"y": at + 0.5, "text": "\n".join(lines), "up": (1 - len(lines)) * text.LINE / 2}
        for at, lines in enumerate(labels)
    ]
    below = [{"x": at + 0.5, "text": "\n".join(lines)} for at, lines in enumerate(columns)]
    fit = {"expr": f"min({text.SIZE}, width / {size})"}
    plot.add(
        "text", left, {"y": "y", "text": "text"}, x=-6, align="right", dy={"expr": "datum.up"}, fontSize=fit
    )
    turned = {"angle": 270, "align": "right"} if size > 4 else {"baseline": "top"}
    plot.add("text", below, {"x": "x", "text": "text"}, y={"expr": "height + 6"}, fontSize=fit, **turned)
    widest = max(text.width(line) for lines in labels for line in lines)
    tallest = max(map(len, columns)) * text.LINE
    drop = max(text.width(line) for lines in columns for line in lines) if size > 4 else tallest
    plot.add(
        "text",
        [{"text": "True class"}],
        {"text": "text"},
        x=-widest - 18,
        y={"expr": "height / 2"},
        angle=270,
        color=MUTED,
    )
    plot.add(
        "text",
        [{"text": "Called"}],
        {"text": "text"},
        x={"expr": "width / 2"},
        y={"expr": f"height + {drop + 18:.0f}"},
        color=MUTED,
    )
    return plot.chart()
