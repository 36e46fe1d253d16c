"""Lines and their second cue."""

import numpy as np

from rocreport.charts import theme
from rocreport.charts.palette import Palette
from rocreport.charts.plot import Plot, rate_axis, rows


def drawn(x, y):
    plot, palette = Plot("T", "D", rate_axis("x"), rate_axis("y")), Palette()
    series = [plot.series(palette.of_score(name), name) for name in "ab"]
    plot.lines([row for k in series for row in rows(k=k, x=x, y=y / (k + 1))])
    spec = theme.serialise(plot.chart())
    marks = [each for each in spec["layer"] if each["mark"]["type"] == "point" and "x" in each["encoding"]]
    points = [row for each in marks for row in spec["datasets"][each["data"]["name"]]]
    return spec["layer"][0]["encoding"]["strokeDash"]["scale"]["range"], points


def test_a_staircase_is_solid_with_markers_on_it():
    steps = np.repeat(np.linspace(0, 1, 11), 2)
    dashes, points = drawn(steps[:-1], steps[1:])
    assert dashes == [[1, 0], [1, 0]]
    assert {(row["k"], row["symbol"]) for row in points} == {(0, "circle"), (1, "square")}
    assert all(round(row["y"] * (row["k"] + 1) - row["x"], 9) in (0, 0.1) for row in points)


def test_a_smooth_curve_keeps_its_dashes():
    x = np.linspace(0, 1, 50)
    assert drawn(x, np.sqrt(x)) == ([[1, 0], [8, 3]], [])
