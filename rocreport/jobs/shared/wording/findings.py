"""Adds tables, findings and headlines to a result, with the findings on repeats and pooled groups."""

from collections.abc import Iterable
from dataclasses import replace

from rocreport.jobs.shared.tables import prediction_cell
from rocreport.jobs.shared.wording.groups import between_groups
from rocreport.jobs.shared.wording.scores import between_scores
from rocreport.results.result import Result
from rocreport.results.table import Table
from rocreport.results.text import Headline, Sentence
from rocreport.results.tidy import Record, Series, Tidy, estimate_in


def described(
    result: Result,
    tables: Iterable[Table],
    findings: Iterable[str | Sentence],
    headlines: Iterable[Headline],
    best: Series | None = None,
) -> Result:
    """The result with a job's findings, followed by those between its scores, and with `group_findings`.

    `best` is the score of the headlines, if it was picked for having the best estimate.
    """
    tidy, others = result.tidy, between_scores(result.tidy)
    if best and tidy.on_rows and (count := len(tidy.whole)) > 2:
        picked = (
            f"{best.label} was picked as the best of {count:,} {tidy.score_noun}s on these same {tidy.unit}"
        )
        others.insert(0, Sentence(f"{picked}, so its estimate tends to be too good."))
    findings = [*findings, *others, *_over_repeats(tidy)]
    pooled = [(one, row) for name in tidy.featured for one in tidy.whole if (row := one.pooled(name))]
    headlines = [_pooled_headline(*pair) for pair in pooled[:3]] or [*headlines]
    of_groups: list[str | Sentence] = [*(_pooled(*pair) for pair in pooled[:2]), *between_groups(tidy)]
    if pooled and findings:
        of_groups.append("Only the pooled estimates allow for differences between the groups.")
    return replace(result, tables=[*tables], findings=findings, headlines=headlines, group_findings=of_groups)


def _over_repeats(tidy: Tidy) -> list[str]:
    if not (repeats := tidy.repeats):
        return []
    if repeats.noun != "imputation" and all(series.is_fixed for series in tidy.whole):
        return []
    return [f"These are means over {repeats}. Their intervals include the variation between {repeats.noun}s."]


def _pooled(series: Series, pooled: Record) -> Sentence:
    tidy, name = series.tidy, pooled["measure"]
    subject = f"the {tidy.measures[name].noun} of {_measured(series, pooled)}{tidy.outcome.at_horizon}"
    expected = f"{prediction_cell(pooled)} ({tidy.level} prediction interval)"
    return tidy.sentence(
        f"Pooled over {pooled['n_groups']} groups by {tidy.by}, {subject} is ",
        estimate_in(pooled, "estimate"),
        f". In {tidy.new_group}, expect a true value of {expected}.",
    )


def _pooled_headline(series: Series, pooled: Record) -> Headline:
    name = pooled["measure"]
    title = f"Pooled {series.tidy.measures[name].noun}"
    return series.at(over_groups="pooled").headline(name, title, _measured(series, pooled))


def _measured(series: Series, pooled: Record) -> str:
    """The score, with any cut-off that the measure is taken at. A yes/no test needs none."""
    score, cutoff = series.name and series.score, pooled["cutoff"]
    return score.rule(cutoff) if score and cutoff is not None and not score.answers else series.title
