"""The zones on the two classes' scores, and the risk in each."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import altair as alt
import numpy as np

from rocreport.base.numbers import as_percent, percent
from rocreport.base.words import capitalised
from rocreport.charts.axis import actual
from rocreport.charts.layers import chart, expr, label
from rocreport.charts.palette import FAINT, Palette
from rocreport.charts.plots.estimates import forest
from rocreport.charts.plots.mirror import Mirror
from rocreport.charts.theme import PANEL
from rocreport.jobs.shared import figures
from rocreport.jobs.shared.sizes import MOST_GROUPS, MOST_ROWS, MOST_SCORES
from rocreport.jobs.zones.wording import RATES, ZONES, at_prevalence, ranges
from rocreport.results.result import Figure, Result
from rocreport.results.tidy import Series, frame

_WIDTH = actual("width", PANEL)


def draw(result: Result, palette: Palette) -> Iterator[Figure]:
    tidy, prevalence = result.tidy, result.details
    few = len(tidy.whole) <= MOST_SCORES
    overview = {"grey": partial(_grey_shares, tidy.whole, palette)}
    there = f" Shares and risks are those at a prevalence of {as_percent(prevalence)}." if prevalence else ""
    yield Figure("What each score leaves undecided", figures.DOTS_AND_BARS + there, overview, shown=not few)
    for series in tidy.whole:
        charts = {
            f"zones{series.suffix}": partial(_distributions, series, prevalence, palette),
            f"risks{series.suffix}": partial(_risks, series, prevalence, palette),
        }
        caption = (
            f"{tidy.unit.heading} in the shaded zone need another test. The labels give each zone's share "
            f"of all {tidy.unit}. Bars are {tidy.level} intervals, and grey marks the risk before the test."
            f"{there}{figures.merged_bars(tidy)}"
        )
        yield Figure(f"The zones of {series.label}", caption, charts, shown=few)
        if tidy.groups:
            by_group = partial(figures.by_group, [series], palette=palette)
            charts = {name + series.suffix: partial(by_group, name) for name in RATES}
            charts[f"grey-groups{series.suffix}"] = partial(_grey_shares, series.groups, palette)
            caption = (
                "The same cut-offs in every group. Sensitivity is the share of positives not ruled out, "
                "and specificity that of negatives not ruled in."
                f"{there}"
            )
            yield Figure(f"{series.label} by {tidy.by}", caption, charts, shown=few, of_groups=True)
    yield from figures.flows(tidy)


def _distributions(series: Series, prevalence: float | None, palette: Palette) -> alt.LayerChart:
    tidy, (left, right) = series.tidy, series.rows("cutoffs")["left", "right"].row(0)
    shares = {zone: percent(series.at(zone=zone).value("share"), 0) for zone in ZONES}
    labels = {zone: f"{title} {shares[zone]}" for zone, title in ZONES.items()}
    description = (
        f"{tidy.positive} above the axis and {tidy.negative} below it: {', '.join(labels.values())}."
    )
    reach: dict[str, Any] = {"y": 20, "y2": expr(f"{actual('height', 250)} - 20")}
    first, last = [labels["rule_out"], labels["rule_in"]][:: series.score.sign]
    middle = expr(f"clamp({_along(series, left, right)} * {_WIDTH}, 54, {_WIDTH} - 50)")
    grey = chart(frame(start=left, end=right)).encode(x="start:Q", x2="end")
    layers = [
        grey.mark_rect(color=FAINT, opacity=0.25, **reach),
        chart(frame(cutoff=[left, right])).mark_rule(strokeWidth=1.5, **reach).encode(x="cutoff:Q"),
        label(first, x=6, y=9, align="left"),
        label(last, x="width", y=9, align="right"),
        label(labels["grey"], x=middle, y="height", dy=-9),
    ]
    mirror = Mirror(series.rows("distributions"), series.score, "Share of the class", palette)
    return mirror.panel(f"The zones{at_prevalence(prevalence)}", description, (PANEL, 250), layers)


def _along(series: Series, left: float, right: float) -> float:
    """How far along the axis the middle of the grey zone lies."""
    outline = series.rows("distributions")
    places = np.array([outline["value"][0], left, right, outline["value"][-1]])
    low, left, right, high = np.log(places) if outline["scale"][0] == "log" else places
    return float(((left + right) / 2 - low) / (high - low))


def _risks(series: Series, prevalence: float | None, palette: Palette) -> alt.LayerChart:
    risks = {
        f"{ZONES[zone]}: {values}": series.at(zone=zone).estimate("risk")
        for zone, values in ranges(series).items()
    }
    styles = dict.fromkeys(risks, figures.style(series, palette))
    before = prevalence or series.row("counts")["prevalence"]
    title = f"Risk by zone{at_prevalence(prevalence)}"
    return forest(title, capitalised(series.tidy.outcome.risk), risks, styles, before)


def _grey_shares(parts: Sequence[Series], palette: Palette) -> alt.LayerChart:
    """Each part's share in the grey zone. With too many parts, only the largest shares are drawn."""
    title, is_plain = "Share in the grey zone", len(parts) > MOST_GROUPS
    if len(parts) > MOST_ROWS:
        title += f": the {MOST_ROWS // 2} highest of {len(parts):,}"
        widest = sorted(parts, key=lambda series: -(series.at(zone="grey").value("share") or 0))
        parts = widest[: MOST_ROWS // 2]
    rows = {series.group or series.label: series for series in parts}
    shares = {name: series.at(zone="grey").estimate("share") for name, series in rows.items()}
    styles = {
        name: palette.of_score(series.score.name) if is_plain else figures.style(series, palette)
        for name, series in rows.items()
    }
    return forest(title, f"Share of the {parts[0].tidy.unit}", shares, styles)
