"""For each target, the width of the interval against the size of the study."""

from collections.abc import Iterator
from functools import partial

import altair as alt

from rocreport.base.numbers import exact
from rocreport.base.words import capitalised
from rocreport.charts.axis import Axis
from rocreport.charts.layers import DASHED, DOT, UNSEEN, chart, panel, tip
from rocreport.charts.palette import ACCENT, FAINT, Palette
from rocreport.jobs.sample_size.wording import greatest
from rocreport.results.result import Figure, Result
from rocreport.results.tidy import Record, Tidy, frame


def draw(result: Result, palette: Palette) -> Iterator[Figure]:
    # The summary shows the first panel, which should be the one that decides the size.
    tidy, needs = result.tidy, sorted(greatest(result.tidy), key=lambda need: -need["n"])
    size = needs[0]["n"]
    caption = (
        f"The dashed line is the target width, and the dot the number of {tidy.unit} at which it is met. "
        f"The upright line is the study's size, {size:,}. Halving a width takes about four times as many."
    )
    if len(needs) < tidy.frames["needs"].height:
        caption += " Each panel is of the score, or the pair, that needs the most."
    charts = {f"width-{need['target']}": partial(_chart, tidy, need, size) for need in needs}
    yield Figure("How the intervals narrow as the study grows", caption, charts)


def _chart(tidy: Tidy, need: Record, study: int) -> alt.LayerChart:
    widths = tidy.frames["widths"].filter(target=need["target"]).drop("target")
    curve = chart(widths).encode(x="n:Q", y="width:Q")
    met = chart(frame(n=need["n"], width=need["width"], text=f"{need['n']:,}"))
    point = met.encode(x="n:Q", y="width:Q")
    upright = chart(frame(n=study, width=need["width"]))
    tips = [tip("n", tidy.unit.heading, ",d"), tip("width", "Width", ".3~g")]
    layers = [
        met.mark_rule(**DASHED).encode(y="width:Q"),
        # It ends at the target, and so keeps clear of the label above that.
        upright.mark_rule(color=FAINT).encode(x="n:Q", y="width:Q", y2=alt.datum(0)),
        curve.mark_line(color=ACCENT, clip=True),
        curve.mark_circle(**UNSEEN, clip=True).encode(tooltip=tips),
        point.mark_circle(color=ACCENT, size=100, **DOT).encode(tooltip=tips),
        point.mark_text(align="left", dx=7, dy=-10, fontWeight="bold").encode(text="text:N"),
    ]
    title, most = capitalised(need["noun"]), widths["n"][-1]
    description = f"{title}: the interval narrows to {exact(need['width'])} at {tidy.unit.count(need['n'])}."
    ticks = {"format": ",d" if most < 1e5 else "~s", "tickMinStep": 1}
    across = Axis(f"Number of {tidy.unit}", (0, most), extra=ticks)
    up = Axis(f"Width of {tidy.level} interval", (0, 2 * need["width"]))
    return panel(title, description, layers, across, up, height=190)
