"""The notes and methods on the data that a job read, and a table's facts for the summary."""

from collections.abc import Sequence
from contextlib import suppress

from rocreport.base.errors import SpecError
from rocreport.base.notes import Note, Provenance
from rocreport.base.numbers import exact
from rocreport.sources.study.binary import cases_of
from rocreport.sources.study.dataset import Dataset, Labelled
from rocreport.sources.study.design import repeats
from rocreport.sources.study.grouping import By, by_columns
from rocreport.sources.study.reporting import data_methods, data_notes
from rocreport.sources.study.scores import Score


def of_scores(
    table: Dataset,
    scores: Sequence[Score],
    by: By | None = None,
    *,
    folds: bool = False,
    as_risks: bool = False,
) -> Provenance:
    """For a job on two classes. `folds` says that it also measured each fold, if there are any."""
    columns, binaries = table.columns, list(map(table.binary, scores))
    as_read = [binary for binary in binaries if not binary.score.inputs]
    for score in scores:
        data_notes.refuse_confidence(columns, score)
    notes = [
        *data_notes.of_reading(columns),
        *data_notes.left_out(binaries, table.plan.unit),
        *data_notes.of_labelling(columns),
        *data_notes.ungrouped(table, by),
        *(note for binary in binaries for note in binary.direction_notes()),
        *data_notes.few_events(binaries),
        *(data_notes.rounding(table.plan.options.round, as_read) if as_read else ()),
        *data_notes.of_design(columns, binaries),
        *data_notes.of_parts(
            "group", {view.title: view for view in table.groups(by).values()} if by else {}, scores
        ),
        *data_notes.of_parts("fold", table.folds() if folds else {}, scores),
        *data_notes.few_in_repeats(table, scores),
        *repeats.pointers(columns, by_columns(by) if by else ()),
    ]
    for cases in map(cases_of, binaries):
        notes += repeats.notes(columns, cases.sample, cases.rows.positive, is_split=bool(by))
    methods = [
        *data_methods.class_sentences(columns, binaries),
        *data_methods.reading_sentences(table.plan),
        *data_methods.conversions(scores if as_risks else ()),
        *data_methods.design_sentences(columns, folds=folds, groups=bool(by)),
        *data_methods.weighting_sentences(columns, table.prevalence, groups=bool(by)),
    ]
    return Provenance(table.name, notes, methods, [score.name for score in scores])


def of_columns(
    table: Dataset,
    read: Sequence[Score] = (),
    by: By | None = None,
    labelled: Labelled | None = None,
    *,
    folds: bool = False,
    weighted: bool = True,
) -> Provenance:
    """For a job on plain columns or, given the `labelled` rows that it kept, on any number of classes."""
    columns, unit, dropped = table.columns, table.plan.unit, labelled.n_dropped if labelled else 0
    notes, methods = list(data_notes.of_reading(columns)), list(data_methods.reading_sentences(table.plan))
    if dropped:
        text = f"Left out {unit.count(dropped)} with a missing value."
        notes.append(Note("rows-dropped", text, left_out=dropped))
    notes += data_notes.ungrouped(table, by)
    if any(score in table.declared for score in read):
        notes += data_notes.rounding(table.plan.options.round, [])
    if labelled:
        notes += [
            *data_notes.of_design(columns, []),
            *repeats.pointers(columns, by_columns(by) if by else ()),
        ]
        lost = [*data_methods.unread(columns), *([("with a missing value", dropped)] if dropped else [])]
        methods.insert(0, data_methods.data_sentence(columns, unit.count(labelled.sample.size), lost))
        methods += data_methods.design_sentences(columns, folds=folds, groups=False)
    elif read and weighted and table.plan.weight:
        weight = table.plan.dictionary.title(table.plan.weight.name)
        methods.append(f"{unit.heading} were weighted by {weight}.")
    if read and weighted and not labelled and (noun := table.plan.repeated_by):
        methods.append(
            f"The values of all {noun}s were taken together, and weighted to count as one {noun}'s."
        )
    if read and weighted and table.prevalence:
        methods.append(f"Each class was weighted to a prevalence of {exact(table.prevalence)}.")
    return Provenance(table.name, notes, methods)


def facts(table: Dataset, analysed: Sequence[str]) -> list[tuple[str, str]]:
    """The summary's facts on a table. `analysed` names the scores that any job on two classes used."""
    binaries = list(map(table.binary, table.scores(analysed) if analysed else ()))
    facts: list[tuple[str, str]] = []
    with suppress(SpecError):  # Labels that no job used may be unusable.
        facts += data_methods.row_facts(table.columns, binaries)
        facts += data_methods.design_facts(table.columns, binaries)
    return facts
