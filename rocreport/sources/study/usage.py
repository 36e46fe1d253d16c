"""What jobs have read of a table, from which the table owes them notes, methods and facts."""

from contextlib import suppress
from dataclasses import dataclass, field

from rocreport.base.errors import SpecError
from rocreport.base.notes import Note
from rocreport.sources.study import account, cautions
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.columns import Columns
from rocreport.sources.study.scores import Score
from rocreport.stats.counts import Counts

Binaries = dict[str, Binary[Counts]]


@dataclass
class Usage:
    """One job's reading. `analysed` has the scores of all jobs on all rows, and `whole` this job's.

    `groups` has its scores by what divides them and by group, and `folds` by fold. `columns` are those it
    read without classes, `labelled` the rows kept and dropped by a job on many classes, and `converted`
    the scores that it turned into risks.
    """

    analysed: Binaries = field(default_factory=dict)
    is_first: bool = True
    whole: Binaries = field(default_factory=dict)
    groups: dict[str, dict[str, Binaries]] = field(default_factory=dict)
    folds: dict[str, Binaries] = field(default_factory=dict)
    by_fold: bool = False
    ungrouped: dict[str, int] = field(default_factory=dict)
    columns: dict[str, Score] = field(default_factory=dict)
    labelled: tuple[int, int] | None = None
    converted: dict[str, Score] = field(default_factory=dict)

    def branch(self) -> "Usage":
        return Usage(self.analysed, is_first=not self.analysed)

    def record(self, binary: Binary[Counts], within: list[tuple[str, str, bool]]) -> None:
        """`within` has the title, the name and whether it is a fold, of each group that the rows are in."""
        name = binary.score.name
        if not within:
            self.whole[name] = self.analysed[name] = binary
        elif len(within) == 1:
            title, group, is_fold = within[0]
            (self.folds if is_fold else self.groups.setdefault(title, {})).setdefault(group, {})[name] = (
                binary
            )

    def _rounded(self, columns: Columns) -> bool:
        return bool(self.whole) or any(each in columns.declared for each in self.columns.values())

    def notes(self, columns: Columns) -> list[Note]:
        binaries = list(self.whole.values())
        notes = [*columns.account().notes, *cautions.left_out(binaries, self.labelled)]
        notes += [
            note for title, count in self.ungrouped.items() for note in cautions.ungrouped(title, count)
        ]
        notes += [note for each in binaries for note in each.direction_notes()]
        notes += cautions.few_events(binaries)
        if self._rounded(columns):
            notes += cautions.rounding(columns.plan.options.round, binaries)
        if binaries or self.labelled:
            notes += cautions.of_design(columns, binaries)
        for noun, parts in (*(("group", each) for each in self.groups.values()), ("fold", self.folds)):
            notes += cautions.of_parts(noun, {name: list(own.values()) for name, own in parts.items()})
        return notes

    def methods(self, columns: Columns) -> list[str]:
        binaries = list(self.whole.values())
        told = [*account.data_sentences(columns, binaries, self.labelled), *columns.account().methods]
        told += account.conversions(list(self.converted.values()))
        if binaries or self.labelled:
            told += account.design_sentences(columns, folds=self.by_fold, groups=bool(self.groups))
        elif self.columns and columns.plan.weight:
            told.append(f"Rows were weighted by {columns.plan.weight.name}.")
        return told

    def facts(self, columns: Columns) -> list[tuple[str, str]]:
        facts = []
        with suppress(SpecError):  # Labels that no job used may be unusable.
            facts += account.flow_facts(columns)
            facts += account.class_facts(columns, list(self.analysed.values()))
            facts += account.design_facts(columns, list(self.analysed.values()))
        return facts
