"""The shape of a delimited file, and the rows that do not fit it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rocreport.base.errors import SpecError
from rocreport.base.names import plural
from rocreport.base.notes import Note
from rocreport.sources.readers.header import NUMBER, filled


@dataclass(frozen=True)
class Layout:
    """`trailing` says that the rows, unlike the header, all end in a delimiter. `body` has the first."""

    delimiter: str
    header: list[str]
    header_lines: int
    first_row: int
    trailing: bool
    body: Sequence[Sequence[str]]


def are_row_names(cells: Sequence[str]) -> bool:
    """All different, and no measurements: text, or whole numbers."""
    return len(set(cells)) == len(cells) > 1 and all(
        each.isdecimal() for each in cells if NUMBER.fullmatch(each)
    )


def ragged(lengths: Mapping[int, tuple[int, int]], origin: str) -> list[Note]:
    """`lengths` has, for each number of fields, how many rows have it and the number of the first."""
    if len(lengths) < 2:
        return []
    usual, *others = sorted(lengths, key=lambda fields: (-lengths[fields][0], -fields))
    odd = min(others, key=lambda fields: lengths[fields][1])
    count = sum(lengths[fields][0] for fields in others)
    found = (
        f"Most rows of {origin} have {plural(usual, 'field')}, but row {lengths[odd][1]} has {odd}"
        f"{f', and {count - 1:,} more differ' if count > 1 else ''}"
    )
    advice = "Cells were taken from the left, so check that none is left out or split by a delimiter."
    return [Note("ragged-rows", f"{found}. {advice}")]


class RowCheck:
    """Refuses a row whose cells have slipped out of their columns. `places` and `numeric` are by slot."""

    def __init__(self, layout: Layout, places: dict[str, int], numeric: set[str], origin: str) -> None:
        self._delimiter, self._origin = layout.delimiter, origin
        self._width = len(layout.header)
        self._named = max((at for at, name in enumerate(layout.header) if name.strip()), default=0) + 1
        self._numeric = [places[name] for name in numeric]
        last = max(places.values(), default=0)
        # Where a split number may start in a row that is too long. A split in every row would leave the
        # last column empty, so a used last column shows that the rows only end in a delimiter.
        self._starts = list(range(last + 1))
        if layout.trailing:
            self._starts = self._numeric if last < self._named - 1 else []

    def __call__(self, number: int, row: list[str]) -> None:
        if len(row) > self._named and (filled(row[self._width :]) or self._has_split_number(row)):
            problem = f"has {len(row)} fields, but the header names {self._named}"
            remedy = "Put quotes around a value that holds the delimiter, such as a decimal comma."
            raise SpecError(
                f"{self._origin}, row {number} {problem}: column {self._named + 1} has no name. {remedy}",
                "file",
            )
        if "\n" in "".join(row) and self.holds_rows(self._delimiter.join(row)):
            problem = "has a stray quote, which joins the rows after it into one cell"
            remedy = 'Remove it, or put the cell in quotes and double the " inside.'
            raise SpecError(f"{self._origin}, row {number} {problem}. {remedy}", "file")

    def _has_split_number(self, row: list[str]) -> bool:
        """Whether the halves of 0,2 pass for two cells, though nothing lies beyond the header's width."""
        starts = [self._named - 1, *(self._starts if len(row) > self._width else ())]
        return self._delimiter == "," and any(
            row[at].lstrip("-").isdigit() and row[at + 1].isdigit() for at in starts
        )

    def holds_rows(self, row: str) -> bool:
        """Whether two of its lines would each pass for a row, with a number wherever one belongs."""
        lines = [line.split(self._delimiter) for line in row.split("\n")]
        whole = [cells for cells in lines if len(cells) == self._width]
        return (
            bool(self._numeric)
            and sum(all(NUMBER.fullmatch(cells[at]) for at in self._numeric) for cells in whole) > 1
        )
