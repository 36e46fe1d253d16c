"""What a job gives back: values, tables, notes and sentences, and later its figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from rocreport import words

if TYPE_CHECKING:
    from rocreport.charts.explorer import Explorer


@dataclass(frozen=True)
class Note:
    """A warning for the reader. `code` is stable, for programs."""

    code: str
    message: str


@dataclass(frozen=True)
class Estimate:
    """A table cell with a fixed number of decimals. Its interval, if any, gets columns of its own in CSV."""

    value: float | None
    interval: Sequence[float] | None = None
    places: int = 3

    def __str__(self) -> str:
        text = words.fixed(self.value, self.places)
        return f"{text} ({words.span(self.interval, self.places)})" if self.interval else text


@dataclass(frozen=True)
class Shown:
    """A table cell that the page shows as `text` and CSV holds as `value`."""

    value: float | None
    text: str

    def __str__(self) -> str:
        return self.text


Cell = str | int | float | Estimate | Shown | None


@dataclass(frozen=True)
class Table:
    """`name` ends the name of its CSV file. A cell of None shows as "undefined"."""

    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Figure:
    """Altair charts under one caption, by names that are unique in the job."""

    title: str
    caption: str
    charts: Mapping[str, Any]
    explorer: "Explorer | None" = None


@dataclass(frozen=True)
class Result:
    """`values` go to the results file and to expressions; `details` goes only to the job's own `charts`."""

    values: Mapping[str, Any] = field(default_factory=dict)
    tables: Sequence[Table] = ()
    notes: Sequence[Note] = ()
    findings: Sequence[str] = ()
    methods: str = ""
    details: Any = None
