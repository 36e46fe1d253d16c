"""What a table says of the part that a job read: its notes and methods, and its facts for the summary."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from rocreport.base.errors import SpecError
from rocreport.base.notes import Note, Provenance
from rocreport.sources.study import account, cautions
from rocreport.sources.study.dataset import Dataset, Labelled
from rocreport.sources.study.grouping import By, by_title
from rocreport.sources.study.scores import Score


def of_scores(
    table: Dataset,
    scores: Sequence[Score],
    by: By | None = None,
    *,
    folds: bool = False,
    as_risks: bool = False,
) -> Provenance:
    """Of scores on two classes. `folds` says that they were also measured in each fold, if there are any."""
    columns, binaries = table.columns, list(map(table.binary, scores))

    def of_parts(noun: str, views: Mapping[str, Dataset]) -> list[Note]:
        return cautions.of_parts(noun, {name: list(map(view.binary, scores)) for name, view in views.items()})

    notes = [
        *columns.account().notes,
        *cautions.left_out(binaries, None),
        *_ungrouped(table, by),
        *(note for binary in binaries for note in binary.direction_notes()),
        *cautions.few_events(binaries),
        *cautions.rounding(table.plan.options.round, binaries),
        *cautions.of_design(columns, binaries),
        *of_parts("group", table.groups(by) if by else {}),
        *of_parts("fold", table.folds() if folds else {}),
    ]
    methods = [
        *account.data_sentences(columns, binaries, None),
        *columns.account().methods,
        *account.conversions(scores if as_risks else ()),
        *account.design_sentences(columns, folds=folds and bool(table.plan.fold), groups=bool(by)),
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
    """Of columns as they are or, with the `labelled` rows that a job kept, on any number of classes."""
    columns, sizes = table.columns, (labelled.sample.size, labelled.n_dropped) if labelled else None
    notes = [*columns.account().notes, *cautions.left_out([], sizes), *_ungrouped(table, by)]
    methods = [*account.data_sentences(columns, [], sizes), *columns.account().methods]
    if any(score in table.declared for score in read):
        notes += cautions.rounding(table.plan.options.round, [])
    if labelled:
        notes += cautions.of_design(columns, [])
        methods += account.design_sentences(columns, folds=folds and bool(table.plan.fold), groups=False)
    elif read and weighted and table.plan.weight:
        methods.append(f"Rows were weighted by {table.plan.weight.name}.")
    return Provenance(table.name, notes, methods)


def _ungrouped(table: Dataset, by: By | None) -> list[Note]:
    return cautions.ungrouped(by_title(by), table.ungrouped(by)) if by else []


def facts(table: Dataset, analysed: Sequence[str]) -> list[tuple[str, str]]:
    """`analysed` names the scores that any job took on two classes."""
    binaries = list(map(table.binary, table.scores(analysed) if analysed else ()))
    facts = []
    with suppress(SpecError):  # Labels that no job used may be unusable.
        facts += account.flow_facts(table.columns)
        facts += account.class_facts(table.columns, binaries)
        facts += account.design_facts(table.columns, binaries)
    return facts
