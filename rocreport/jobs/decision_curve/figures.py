"""The decision curves of scores and of groups."""

from collections.abc import Sequence
from functools import partial

from rocreport.base.numbers import level
from rocreport.charts.benefit import MOST_BANDS, Strategy, benefit_chart
from rocreport.charts.palette import Palette
from rocreport.charts.theme import Spec
from rocreport.jobs.decision_curve.analysis import Curves
from rocreport.jobs.shared import figures
from rocreport.jobs.shared.breakdown import Part
from rocreport.results.result import Figure

_BEST = 4
_CAPTION = (
    "Pick the risk at which treating becomes worthwhile, and read upwards: the highest line is the best "
    "strategy there. A net benefit of 0.01 is worth finding one more positive in 100 cases with no more "
    "false alarms. A score clearly beats both other strategies where its gain's whole interval is above zero."
)
_APART = "Net benefit depends on prevalence, so judge each group against its own treat-all"


def draw(curves: Curves, told: str, palette: Palette) -> list[Figure]:
    breakdown, caption = curves.breakdown, _CAPTION
    drawn, noun = breakdown.whole, breakdown.whole[0].measures["net_benefit"].noun
    if len(drawn) > figures.MOST_GROUPS:
        drawn = sorted(drawn, key=lambda each: -each.values["net_benefit"])[:_BEST]
        caption += f" The {_BEST} best in {noun} are drawn."
    if len(drawn) <= MOST_BANDS:
        caption += f" Bands are pointwise {level(breakdown.confidence)} intervals."
    scores = {each.score for each in drawn}

    def chart(title: str, parts: Sequence[Part], *, gain: bool = False) -> Spec:
        strategies = [
            Strategy(each.score.title, palette.of_score(each.score.name), curves.limits[each][gain])
            for each in parts
            if each in curves.limits and each.score in scores
        ]
        words = told if parts[0].group is None else f"Net benefit by risk threshold, for {title}."
        return benefit_chart(
            title, words, curves.grid, strategies, None if gain else curves.prevalence(parts)
        )

    charts = {
        "curves": partial(chart, "Net benefit by risk threshold", breakdown.whole),
        "gain": partial(chart, "Gain over treating all or none", breakdown.whole, gain=True),
    }
    made = [Figure("Is it worth acting on these risks?", caption, figures.Deferred(charts))]
    if not breakdown.groups:
        return made
    panels = {
        f"group-{name}": partial(chart, f"{breakdown.by}: {name}", parts)
        for name, parts in breakdown.groups.items()
        if any(each in curves.limits for each in parts)
    }
    overview = {"groups": partial(figures.by_group, breakdown, drawn, "net_benefit", palette)}
    few = 0 < len(panels) <= figures.MOST_GROUPS
    return [
        *made,
        Figure(f"Decision curves by {breakdown.by}", f"{_APART} line.", figures.Deferred(panels), shown=few),
        Figure(
            f"The {noun}, by {breakdown.by}",
            f"Dots are estimates and bars their intervals. {_APART} line.",
            figures.Deferred(overview),
            shown=not few or (breakdown.ordered and len(panels) > 2),
        ),
    ]
