"""A confusion matrix of several classes, as results and as a table."""

from collections.abc import Mapping, Sequence

from rocreport.document.result import Cell, Table
from rocreport.stats.arrays import Ints


def by_class(names: Sequence[str], confusion: Ints) -> dict[str, dict[str, int]]:
    return {name: dict(zip(names, confusion[at].tolist(), strict=True)) for at, name in enumerate(names)}


def confusion_table(confusion: Mapping[str, Mapping[str, int]]) -> Table:
    rows: list[list[Cell]] = [[name, *row.values()] for name, row in confusion.items()]
    return Table(
        "confusion", "Confusion matrix", ["True class", *(f"Called {name}" for name in confusion)], rows
    )
