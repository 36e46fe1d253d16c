"""Table 1: the characteristics of a study's participants, overall and in groups."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from rocreport.base import limits
from rocreport.base.names import key, quote
from rocreport.base.options import Name, Names, one_or_more
from rocreport.jobs.participants import analysis, wording
from rocreport.jobs.participants.cohort import Cohort
from rocreport.jobs.participants.reading import Treatment, read
from rocreport.jobs.shared.contract import Context, WithGroups
from rocreport.results.result import Result
from rocreport.sources.cells.column import Column
from rocreport.sources.study.grouping import By


class Participants(WithGroups):
    """Table 1: each column's summary and missing count, overall and by group."""

    heading = "Participants"
    describe = staticmethod(wording.describe)
    describes_rows = True

    by: By | None = None
    """A column, `{column, edges}`, `{column, every}`, or a list to cross; by default the label."""
    columns: Annotated[list[Name], Field(min_length=1, max_length=limits.FEATURES), one_or_more(Name)]
    """The columns to describe, in the table's order."""
    categorical: Names | None = None
    """Those of `columns` to count by value, such as regions coded 1 to 20."""
    numeric: Names | None = None
    """Those of `columns` to summarise as numbers, whatever their values look like."""

    @model_validator(mode="after")
    def _names_each_column_once(self) -> Self:
        stated = [*(self.categorical or ()), *(self.numeric or ())]
        for names, where in ((self.columns, "`columns`"), (stated, "`categorical` and `numeric`")):
            keys = list(map(key, names))
            if twice := [name for name in names if keys.count(key(name)) > 1]:
                raise ValueError(f"{quote(twice[0])} is named twice in {where}. Keep one.")
        if absent := [name for name in stated if key(name) not in map(key, self.columns)]:
            raise ValueError(f"{quote(absent[0])} is not among `columns`. Add it there too.")
        return self

    def group_columns(self) -> dict[tuple[str | int, ...], str]:
        """All of `columns` are read as text, since only their cells tell which hold numbers."""
        return super().group_columns() | {("columns", at): name for at, name in enumerate(self.columns)}

    def compute(self, context: Context) -> Result:
        columns = [Column(name, ("columns", at)) for at, name in enumerate(self.columns)]
        cohort = Cohort.of(context.table(), columns, self.by)
        stated: dict[str, Treatment] = {key(name): "categorical" for name in self.categorical or ()}
        stated |= {key(name): "numeric" for name in self.numeric or ()}
        return analysis.result(cohort, [read(cohort, column, stated.get(column.key)) for column in columns])
