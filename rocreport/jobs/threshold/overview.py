"""The threshold job's figures that set scores, or groups, side by side."""

from dataclasses import replace
from functools import partial

from rocreport.charts.palette import Palette
from rocreport.jobs.shared import figures
from rocreport.jobs.threshold.analysis import Analysis
from rocreport.results.result import Figure

_RATES = ("sensitivity", "specificity")


def around(details: list[Figure], found: Analysis, palette: Palette) -> list[Figure]:
    """Each score's own figures, led by an overview where they are many, and followed by the groups."""
    breakdown, made = found.breakdown, list(details)
    if breakdown.whole[1:]:
        charts = {name: figures.by_score(breakdown, name, palette) for name in _RATES}
        overview = Figure("Each score at its cut-off", "Dots are estimates and bars their intervals.", charts)
        made.insert(0 if len(breakdown.whole) > figures.MOST_SCORES else len(made), overview)
    for at, flow in enumerate(found.flows):
        figure = flow.figure(f"flow{figures.suffix(breakdown, flow.part)}")
        # Rows that all scores lose alike are shown once.
        is_news = at == 0 or (at < figures.MOST_SCORES and flow.part.binary.n_indeterminate > 0)
        made.append(replace(figure, shown=figure.shown and is_news))
    for at, each in enumerate(found.decisions if breakdown.groups else ()):
        makers = {
            name + figures.suffix(breakdown, each.part): partial(
                figures.by_group, breakdown, [each.part], name, palette
            )
            for name in _RATES
        }
        caption = "The same cut-off in every group. Grey marks the value for all rows together."
        made.append(
            Figure(
                f"{each.in_words}, by {breakdown.by}",
                caption,
                figures.Deferred(makers),
                shown=at < figures.MOST_SCORES,
            )
        )
    return made
