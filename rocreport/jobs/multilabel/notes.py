"""The warnings: one of each kind, however many labels it is about."""

from collections.abc import Iterable, Iterator

from rocreport.base.names import listing, quoted
from rocreport.base.notes import Note
from rocreport.jobs.multilabel.analysis import MultilabelAnalysis
from rocreport.sources.study.reporting.data_notes import FEW_EVENTS
from rocreport.stats.multilabel import AVERAGES


def of(analysis: MultilabelAnalysis) -> list[Note]:
    return [*_of_sizes(analysis), *_of_values(analysis), *_of_cutoffs(analysis)]


def _named(analysis: MultilabelAnalysis, marked: Iterable[object]) -> str:
    """The marked labels in prose, or nothing if there are none."""
    titles = [title for title, is_marked in zip(analysis.reading.titles, marked, strict=True) if is_marked]
    return f"the label{'s' * (len(titles) > 1)} {quoted(titles, most=5)}" if titles else ""


def _of_sizes(analysis: MultilabelAnalysis) -> Iterator[Note]:
    sizes, unit = analysis.first.sizes, analysis.first.table.plan.unit
    if named := _named(analysis, (sum(pair) < analysis.rows.sample.size for pair in sizes)):
        problem = f"Some {unit} lack the truth or a score for {named}"
        yield Note("rows-dropped", f"{problem}. They still count for their other labels.")
    if named := _named(analysis, (0 < min(pair) < FEW_EVENTS for pair in sizes)):
        problem = f"With fewer than {FEW_EVENTS} positives or negatives for {named}"
        yield Note("few-events", f"{problem}, those estimates are unsteady.")
    if analysis.split.whole[1:] and (named := _named(analysis, (1 in pair for pair in sizes))):
        problem = f"The models' macro means are not tested, since there is a single case of {named}"
        yield Note("paired-test-skipped", f"{problem}.", "Leave such labels out, with a list under `labels`.")
    elif analysis.split.whole[1:] and (unsteady := analysis.unsteady):
        nouns = listing((analysis.first.two_class(name).noun for name in unsteady), "or")
        problem = f"With fewer than {FEW_EVENTS} cases or calls of a label"
        yield Note("paired-test-skipped", f"{problem}, the models are not tested on the macro {nouns}.")
    if analysis.split.groups and not analysis.are_groups_large:
        cause = f"some groups have fewer than {FEW_EVENTS} positives or negatives of a label"
        yield Note("group-undefined", f"Groups are not tested on the macro means, since {cause}.")
    if analysis.has_thin_folds():
        yield Note(
            "fold-undefined", "A label is absent from a fold, so the means there are over fewer labels."
        )


def _of_values(analysis: MultilabelAnalysis) -> Iterator[Note]:
    for part in analysis.split.whole:
        whose, lacking = f" of {part.title}" * bool(part.model), dict[str, list[str]]()
        for name in analysis.kinds:
            if named := _named(analysis, (label[name].value is None for label in part.labels)):
                lacking.setdefault(named, []).append(part.two_class(name).noun)
        for named, nouns in lacking.items():
            cause = "as when a label never occurs or is never called"
            problem = f"There is no {listing(nouns, 'or')}{whose} for {named}, {cause}"
            yield Note("class-undefined", f"{problem}. The macro mean is over the other labels.")
        intervals = (label["auc"].interval if "auc" in label else None for label in part.labels)
        if named := _named(analysis, (ends and ends[1] < 0.5 for ends in intervals)):
            remedy = "Check that each label has the right column."
            yield Note("auc-below-half", f"The AUC{whose} for {named} is clearly under 0.5.", remedy)
        means = (f"{average}_{name}" for average in AVERAGES for name in analysis.testable)
        without_interval = [
            part.measures[mean].noun
            for mean in means
            if part.estimates[mean].value is not None and not part.estimates[mean].interval
        ]
        if without_interval:
            cause = "the data show no spread in it, or no method holds for its mean"
            yield Note(
                "interval-undefined",
                f"There is no interval for the {listing(without_interval, 'or')}{whose}: {cause}.",
            )


def _of_cutoffs(analysis: MultilabelAnalysis) -> Iterator[Note]:
    if analysis.thresholds and analysis.thresholds.chosen_here:
        problem = "The cut-offs were chosen from these data, so results at them tend to look too good"
        effect = "Their means have no intervals or tests, which would hide that"
        remedy = "Choose them on another source with `choose_on`, or fix them under `cutoffs`."
        yield Note("cutoff-chosen", f"{problem}. {effect}.", remedy)
