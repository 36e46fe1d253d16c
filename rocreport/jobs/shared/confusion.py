"""A confusion matrix of several classes, as results and as a table."""

from collections.abc import Mapping, Sequence

from rocreport.base import limits
from rocreport.results.result import Cell, Table
from rocreport.stats.arrays import Amounts


def by_class(names: Sequence[str], confusion: Amounts) -> dict[str, dict[str, float]]:
    """Of very many classes, the empty cells off the diagonal are left out, since nearly all are."""
    is_whole = len(names) <= limits.CLASSES
    return {
        true: {
            called: amount
            for called, amount in zip(names, row, strict=True)
            if is_whole or amount or called == true
        }
        for true, row in zip(names, confusion.tolist(), strict=True)
    }


def heading(amount: float) -> str:
    """What a cell holds."""
    return "Sum of weights" if isinstance(amount, float) else "Rows"


def confusion_table(confusion: Mapping[str, Mapping[str, float]]) -> Table:
    first = next(iter(confusion))
    zero = 0 * confusion[first][first]
    empty = dict.fromkeys(confusion, zero)
    rows: list[list[Cell]] = [[name, *{**empty, **row}.values()] for name, row in confusion.items()]
    title = "Confusion matrix, in sums of weights" if isinstance(zero, float) else "Confusion matrix"
    return Table("confusion", title, ["True class", *(f"Called {name}" for name in confusion)], rows)
