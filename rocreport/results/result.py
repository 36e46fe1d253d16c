"""What a job gives back: values, tables, notes and sentences, and later its figures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import TYPE_CHECKING, Any

from rocreport.base import numbers
from rocreport.base.notes import Note

if TYPE_CHECKING:
    from rocreport.charts.explorer import Explorer
    from rocreport.charts.palette import Palette


@dataclass(frozen=True)
class Estimate:
    """A number that usually has `places` decimals. Its interval, if any, gets columns of its own in CSV."""

    value: float | None
    interval: Sequence[float] | None = None
    places: int = 3

    def texts(self) -> tuple[str, str]:
        """The value, and the interval or else nothing."""
        places = numbers.decimals(self.places, self.interval)
        return numbers.fixed(self.value, places), numbers.span(self.interval, places) if self.interval else ""

    def __str__(self) -> str:
        value, interval = self.texts()
        return f"{value} ({interval})" if interval else value


@dataclass(frozen=True)
class Formatted:
    """A table cell that the page shows as `text`, and CSV holds as `value` and `interval`."""

    value: float | None
    text: str
    interval: Sequence[float] | None = None

    def __str__(self) -> str:
        return self.text


class Sentence:
    """Text and estimates in a row. A writer sets the estimates' digits; `str` keeps their own.

    An estimate reads "0.731 (95% CI 0.630 to 0.833)".
    """

    def __init__(self, *parts: str | Estimate, confidence: float = 0.95) -> None:
        self.parts = parts
        self.confidence = confidence

    def __str__(self) -> str:
        return "".join(
            part
            if isinstance(part, str)
            else numbers.estimate(part.value, part.interval, self.confidence, part.places)
            for part in self.parts
        )


@dataclass(frozen=True)
class Headline:
    """A figure for the first screen: its measure, its value, and the score or rule that it is `of`."""

    measure: str
    estimate: "Estimate | Formatted"
    of: str = ""


Cell = str | int | float | Estimate | Formatted | None


def as_text(item: Cell | Sentence) -> str:
    """A cell or a finding as a reader sees it."""
    if isinstance(item, Integral):
        return numbers.number(int(item))
    return numbers.number(item) if item is None or isinstance(item, float) else str(item)


@dataclass(frozen=True)
class Table:
    """Rows under headings, whole: a writer breaks them into pages.

    `name` ends the name of its CSV file, and each of `aliases` that of a copy. A cell of None shows as
    "undefined". A `folded` table is detail, which a page opens on request. One that `leads` comes before
    the figures. One that is not `shown` stays off the page unless the spec asks for it, but exports.
    """

    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    folded: bool = False
    aliases: Sequence[str] = ()
    shown: bool = True
    leads: bool = False

    def tidy(self) -> list[tuple[str, list[Any]]]:
        """Each heading with its plain values. Intervals follow in columns of their own."""
        found: list[tuple[str, list[Any]]] = []
        for at, name in enumerate(self.columns):
            cells = [row[at] for row in self.rows]
            found.append(
                (name, [each.value if isinstance(each, Estimate | Formatted) else each for each in cells])
            )
            ends = [getattr(each, "interval", None) for each in cells]
            if any(ends):
                found.append((f"{name}, low", [each[0] if each else None for each in ends]))
                found.append((f"{name}, high", [each[1] if each else None for each in ends]))
        return found


@dataclass(frozen=True)
class Figure:
    """Altair charts under one caption, by names that are unique in the job.

    A figure that is not `shown` stays off the page unless the spec asks for it, but exports all the same.
    """

    title: str
    caption: str
    charts: Mapping[str, Any]
    explorer: "Explorer | None" = None
    shown: bool = True


@dataclass(frozen=True)
class Result:
    """What a job found.

    `values` go to the results file and to expressions; `details` goes only to the job's own `charts`.
    `findings` and `headlines` come most important first. `methods` is a paragraph, or its sentences.
    `source_figures` make what the job's sources add after its own figures; `Context.run` fills it.
    """

    values: Mapping[str, Any] = field(default_factory=dict)
    tables: Sequence[Table] = ()
    notes: Sequence[Note] = ()
    findings: Sequence[str | Sentence] = ()
    methods: str | Sequence[str] = ""
    details: Any = None
    headlines: Sequence[Headline] = ()
    source_figures: Sequence[Callable[["Palette"], Figure]] = ()

    @property
    def sentences(self) -> list[str]:
        """The methods, in the pieces that they were given in."""
        pieces = [self.methods] if isinstance(self.methods, str) else self.methods
        return [each for each in pieces if each]
