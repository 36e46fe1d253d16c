"""A one-hot label: a 0/1 column for each class."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import key, quote, quoted
from rocreport.base.patterns import checked, fitting, require_classes
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows, remembered
from rocreport.sources.options.source import CLASS
from rocreport.sources.study.scores import MEANINGS
from rocreport.stats.arrays import Codes

NO, YES, BLANK, OTHER = range(4)
_MULTILABEL = "remove `label`, and give these columns as the `labels` of the kind `multilabel`"


@remembered
def marks(rows: Rows, column: Column) -> Codes:
    """What each cell says: NO, YES, nothing (BLANK), or something OTHER."""
    spellings = rows.spellings(column)
    # Fractions are OTHER in any case, and soft labels have too many of them to look up one by one.
    spellings = spellings.filter(
        (spellings.cast(pl.String).cast(pl.Float64, strict=False) % 1).fill_nan(0).fill_null(0) == 0
    )
    meanings = {"no": NO, "yes": YES}
    codes = [
        BLANK if rows.is_missing(cell) else meanings.get(MEANINGS.get(key(cell), ""), OTHER)
        for cell in spellings.cast(pl.String)
    ]
    cells, known = rows.plain(column).to_physical(), spellings.to_physical()
    said = cells.replace_strict(known, codes, default=OTHER, return_dtype=pl.Int8).to_numpy()
    return np.where(cells.is_null().to_numpy(), np.int8(BLANK), said)


def label_name(header: Iterable[str]) -> str:
    """The name of the decoded column: `class`, or `true class` if the table already has that."""
    name, taken = CLASS, set(map(key, header))
    while key(name) in taken:
        name = f"true {name}"
    return name


def by_class(pattern: str, header: Sequence[str], origin: str) -> dict[str, str]:
    """The columns that fit a pattern, by their classes."""
    try:
        columns = fitting(checked(pattern), header)
    except ValueError as fault:
        raise SpecError(str(fault), "label") from None
    require_classes(columns, pattern, header, origin, "label")
    return columns


@dataclass(frozen=True)
class OneHot:
    """`columns` has each class's 0/1 column, and `label` is the column that is decoded from them."""

    label: Column
    columns: Mapping[str, Column]

    def stored(self, wanted: Sequence[Column]) -> list[Column]:
        """The columns to read: the wanted ones, with the classes' columns in place of the label."""
        others = [column for column in wanted if column.key != self.label.key]
        return [*others, *self.columns.values()] if len(others) < len(wanted) else others

    def decoded(self, rows: Rows) -> Rows:
        """The rows with the column `label`. Its value is arbitrary in a row that `check` would refuse."""
        codes = np.full(len(rows), -1)
        for at, column in enumerate(self.columns.values()):
            codes[marks(rows, column) == YES] = at
        names = pl.Series(self.label.frame_name, list(self.columns), pl.Categorical)
        return replace(rows, frame=rows.frame.with_columns(names.gather(pl.Series(codes).replace(-1, None))))

    def require_marks(self, rows: Rows) -> None:
        for column in self.columns.values():
            if (wrong := marks(rows, column) == OTHER).any():
                cell = rows.text(column)[int(wrong.argmax())]
                problem = f"{rows.place(wrong, column)}: {quote(cell)} is neither 0 nor 1"
                remedy = (
                    "Round soft labels so that each row has one 1. If this column is no class, give `label` "
                    "the others, as in `{cat: is_cat, dog: is_dog}`."
                )
                raise SpecError(f"{problem}, so the true class is not known. {remedy}", *column.at)

    def check(self, rows: Rows) -> None:
        """Refuses a row with several classes, or with none unless all its cells are empty."""
        self.require_marks(rows)
        ones, is_filled = np.zeros(len(rows), np.int32), np.zeros(len(rows), bool)
        for said in (marks(rows, column) for column in self.columns.values()):
            ones += said == YES
            is_filled |= said != BLANK
        if (several := ones > 1).any():
            at = int(several.argmax())
            names = [name for name, column in self.columns.items() if marks(rows, column)[at] == YES]
            problem = f"{rows.place(at, self.columns[names[1]])}: this row has the classes {quoted(names)}"
            remedy = f"Correct it or, if a row can have several labels, {_MULTILABEL}."
            raise SpecError(f"{problem}, but can have only one. {remedy}", *self.label.at)
        if (classless := is_filled & (ones == 0)).any():
            problem = f"{rows.place(classless, next(iter(self.columns.values())))}: this row has no class"
            remedy = (
                "Leave these cells empty if its class is unknown, or add the column of the class that is "
                f"missing. If a row can have any number of labels, {_MULTILABEL}."
            )
            raise SpecError(f"{problem}, since no column of `label` holds 1. {remedy}", *self.label.at)
