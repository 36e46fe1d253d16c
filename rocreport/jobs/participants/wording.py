"""Table 1 as a journal sets it, with its footnote and its finding."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from rocreport.base.names import key, listing
from rocreport.base.numbers import number, percent
from rocreport.base.words import capitalised
from rocreport.results.result import Result
from rocreport.results.table import Rows, Table
from rocreport.results.text import Cell, Formatted
from rocreport.results.tidy import Record, Tidy

MOMENTS, QUARTILES, DIFFERENCE = ("mean", "sd"), ("q1", "median", "q3"), "standardized_difference"
# An empty string would count as text, and its column would no longer be aligned as numbers are.
_BLANK = Formatted(None, "")
_WITHHELD, _UNDEFINED = "withheld", "–"


@dataclass(frozen=True)
class _Characteristic:
    """One column of the data. `about` is its row of the frame `columns`.

    `summaries` has its records by group, measure and category, where the group None is all cases.
    """

    about: Record
    summaries: dict[tuple[str | None, str, str | None], Record]
    groups: Sequence[str | None]

    def heading(self) -> list[Cell]:
        title, unit = _as_heading(self.about["title"]), self.about["unit"]
        ending = "n (%)" if self.about["is_counted"] else unit if key(unit) != key(title) else ""
        cells: list[Cell] = [f"{title}, {ending}" if ending else title, *[_BLANK] * len(self.groups)]
        if difference := self.summaries.get((None, DIFFERENCE, None)):
            absent = _WITHHELD if difference["withheld"] else _UNDEFINED
            value = difference["value"]
            cells.append(absent if value is None else Formatted(value, _fixed(value, 2)))
        return cells

    def lines(self) -> Iterator[list[Cell]]:
        if self.about["is_counted"]:
            titles = {name: row["title"] for (_, _, name), row in self.summaries.items() if name is not None}
            for name, title in titles.items():
                yield self._line(title, ("count", "share"), _count_and_share, name)
        else:
            places = self.about["decimals"]
            yield self._line("Mean (SD)", MOMENTS, partial(_mean_and_sd, places))
            yield self._line("Median (IQR)", QUARTILES, partial(_median_and_quartiles, places))
        if self.summaries[None, "n_missing", None]["value"]:
            yield self._line("Missing", ("n_missing",), _count)

    def _line(
        self, title: str, measures: Sequence[str], spell: Callable[..., str], category: str | None = None
    ) -> list[Cell]:
        cells: list[Cell] = [title]
        for group in self.groups:
            records = [self.summaries[group, measure, category] for measure in measures]
            values = [record["value"] for record in records]
            absent = _WITHHELD if records[0]["withheld"] else _UNDEFINED
            cells.append(absent if values[0] is None else spell(*values))
        return cells


def _as_heading(title: str) -> str:
    """With a capital first letter, except in a name such as pH or eGFR."""
    return capitalised(title) if title.partition(" ")[0].islower() else title


def _fixed(value: float | None, places: int) -> str:
    if value is None:
        return _UNDEFINED
    if places > 8 or abs(value) >= 1e15:
        return number(value)
    return f"{value:z,.{places}f}".replace("-", "−")


def _mean_and_sd(places: int, mean: float, sd: float | None) -> str:
    return f"{_fixed(mean, places)} ({_fixed(sd, places)})"


def _median_and_quartiles(places: int, lower: float, median: float, upper: float) -> str:
    return f"{_fixed(median, places)} ({_fixed(lower, places)} to {_fixed(upper, places)})"


def _count(count: float) -> str:
    """A mean over imputations need not be whole."""
    return _fixed(count, 0 if count.is_integer() else 1)


def _count_and_share(count: float, share: float | None) -> str:
    return _count(count) if share is None else f"{_count(count)} ({percent(share)})"


def describe(result: Result) -> Result:
    tidy = result.tidy
    summaries: dict[str | None, dict[tuple[str | None, str, str | None], Record]] = {}
    for record in tidy.records("summaries"):
        place = record["group"], record["measure"], record.get("category")
        summaries.setdefault(record["column"], {})[place] = record
    sizes = [record["value"] for record in summaries[None].values()]
    titles = [record["title"] for record in tidy.records("groups")]
    if sizes[1:] == sizes[:1]:  # One group of all cases would only repeat their column.
        sizes, titles = sizes[:1], []
    groups = [None, *tidy.groups[: len(titles)]]
    headings = [f"{title} (n = {_count(size)})" for title, size in zip(["All", *titles], sizes, strict=True)]
    headings = ["Characteristic", *map(_as_heading, headings), *["SMD"] * (len(titles) > 1)]

    rows: Rows = []
    indented = []
    for about in tidy.records("columns"):
        characteristic = _Characteristic(about, summaries[about["column"]], groups)
        rows.append(characteristic.heading())
        for line in characteristic.lines():
            indented.append(len(rows))
            rows.append([*line, *[_BLANK] * (len(headings) - len(line))])
    whom = "participants" if tidy.unit.many == "rows" else tidy.unit.many
    title = f"Characteristics of the {whom}" + (f", by {tidy.by}" if titles else "")
    footnote = " ".join([*result.details, *_footnote(tidy)])
    table = Table("characteristics", title, headings, rows, leads=True, indented=indented, footnote=footnote)

    finding = f"The study has {tidy.unit.count(round(sizes[0]))}{_groups_phrase(tidy.by, titles, sizes[1:])}."
    return replace(result, tables=[table], findings=[finding])


def _groups_phrase(by: str, titles: Sequence[str], sizes: Sequence[float]) -> str:
    """Lists the groups' sizes, or only counts the groups if they are many or their names have commas."""
    if len(titles) > 4 or any("," in title for title in titles):
        return f", in {len(titles):,} groups by {by}"
    named = (f"{title} ({_count(size)})" for title, size in zip(titles, sizes, strict=True))
    return f", grouped by {by}: {listing(named)}" if titles[1:] else ""


def _footnote(tidy: Tidy) -> Iterator[str]:
    columns, summaries, few = tidy.frames["columns"], tidy.frames["summaries"], tidy.unit.count(tidy.min_rows)
    if columns["is_counted"].any():
        yield f"Percentages are of the {tidy.unit} that have a value."
    if not columns["is_counted"].all():
        yield "SD: standard deviation. IQR: lower to upper quartile."
    if len(tidy.groups) > 1:
        largest = ", the largest between any two groups" * (len(tidy.groups) > 2)
        yield f"SMD: absolute standardized mean difference{largest}."
    if columns["is_merged"].any():
        yield f"Values are merged where fewer than {few} could otherwise be told apart."
    if summaries["withheld"].any():
        yield f"A number is withheld if it could describe fewer than {few}, alone or by subtraction."
