"""A table's follow-up, for the measures that read the times of events."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rocreport.base.errors import SpecError
from rocreport.base.names import listing, quote
from rocreport.base.notes import Note
from rocreport.sources.study.binary import cases_of
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.design import follow_up, sampling
from rocreport.sources.study.scores import Score
from rocreport.stats.concordance import Followed, PairMeasure
from rocreport.stats.subjects import RowSubject


def _rows_of(table: Dataset, score: Score) -> Followed:
    """The follow-up of the rows that have the score, including the censored ones."""
    if (horizon := table.plan.horizon_time) is None:
        problem = f"A concordance needs the times of events, but the source {quote(table.name)} has none"
        remedy = "Add `time` and `horizon` to it, or use `auc`, which is the concordance of two classes."
        raise SpecError(f"{problem}. {remedy}", "measures")
    cases, rows = cases_of(table.binary(score)), table.rows(score)[0]
    sample = cases.sample
    # Uno's C is defined by Kaplan-Meier weights, so `censoring: auto` does not change them.
    if not table.plan.censoring:
        sample = replace(sample, reweighting=follow_up.kaplan_meier(table.columns, rows, sample))
    time, role = table.columns.times(rows)[sample.index], sampling.roles(table.columns, rows)[sample.index]
    competing = (role == sampling.COMPETING) & (time <= horizon)
    return Followed(cases.rows.scores * score.sign, time, cases.rows.positive, competing, sample)


def subject(measure: PairMeasure, table: Dataset, score: Score) -> RowSubject:
    """The measure on the table's follow-up, cached so that the estimate and its comparisons share it."""
    cases = cases_of(table.binary(score))
    return cases.counts.remember(measure, lambda: measure.of(_rows_of(table, score)))


def methods(measures: Sequence[PairMeasure], table: Dataset) -> list[str]:
    competing = (
        f"In a concordance, {table.plan.unit} with a competing event counted as never having the event "
        "(Wolbers et al., 2014)."
    )
    sentences = [
        (table.plan.censoring and measure.method_under_cox) or measure.method for measure in measures
    ]
    return [*sentences, *[competing] * bool(table.sides().competing)]


def notes(measures: Sequence[PairMeasure], table: Dataset) -> Iterator[Note]:
    nouns = [measure.noun for measure in measures if not (measure.weights_pairs and table.plan.censoring)]
    if nouns and follow_up.model(table.columns, table.columns.rows).covariates is not None:
        problem = f"Some kinds of {table.plan.unit} are censored sooner than others"
        remedy = "`concordance_uno` allows for that if `censoring` lists the columns, such as the scores."
        advice = "Use `concordance_uno`, which allows for that." if table.plan.censoring else remedy
        yield Note("concordance-censoring", f"{problem}, which can bias the {listing(nouns)}.", advice)
