"""A whole report in no output format. Numbering, page breaks and markup are left to its writers."""

import re
from collections import UserDict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from rocreport.base import numbers
from rocreport.base.errors import RocreportError, SpecError, raise_all
from rocreport.base.names import numbered_apart, quote, stopped, suggest
from rocreport.base.notes import Note
from rocreport.charts.theme import Spec
from rocreport.document.assets import Image
from rocreport.document.checks import Check, Comparison
from rocreport.results.result import Figure, Result
from rocreport.results.table import Table
from rocreport.results.text import Cell, Headline, Sentence, as_text

if TYPE_CHECKING:
    from markdown_it.token import Token


def file_names(names: Iterable[str]) -> list[str]:
    """Names that are safe for files, and distinct even where letter case doesn't count."""
    return numbered_apart(re.sub(r"\W+", "-", name).strip("-")[:60] or "item" for name in names)


def named_tables(tables: Sequence[Table]) -> dict[str, Table]:
    """The tables by names that are safe for files."""
    names = file_names(table.name for table in tables)
    return {name: replace(table, name=name) for table, name in zip(tables, names, strict=True)}


def without_step(name: str) -> str:
    """A part's name without the steps that end it: `curves` for `curves-at-5-years` or `curves-at_Oslo`."""
    return re.sub(r"(-at-[0-9][0-9e-]*[a-z]*)?(-at_\w+)?$", "", name)


def matching(wanted: str, names: Iterable[str]) -> list[str]:
    """The names that `wanted` picks: itself at any step, or else its family (`groups` for `groups-age`)."""
    names, (slug,) = list(names), file_names([wanted])
    same = [name for name in names if slug.casefold() in (name.casefold(), without_step(name).casefold())]
    return same or [name for name in names if name.casefold().startswith(f"{slug.casefold()}-")]


class Charts(UserDict[str, Any]):
    """Altair charts by name. A `partial` in place of one makes it, when it is first asked for."""

    def __init__(self, charts: Mapping[str, Any] | None = None, font: str | None = None) -> None:
        super().__init__(charts)
        self._font = font

    def __getitem__(self, name: str) -> Any:
        if isinstance(make := self.data[name], partial):
            self.data[name] = make()
        return self.data[name]

    def spec(self, name: str) -> Spec:
        """Its Vega-Lite, in the report's theme."""
        from rocreport.charts.vega_lite import serialise  # Altair is slow to import, and results need none.

        if not hasattr(chart := self[name], "configure"):
            problem = f"The chart {quote(name)} is of the type {type(chart).__name__}"
            raise RocreportError(f"{problem}. Give an Altair chart.")
        return serialise(chart, self._font)


@dataclass(frozen=True)
class Section:
    """One job. `parts` is what is shown, in order; `figures`, `tables` and `charts` hold all that exports.

    A figure only names its charts. The charts themselves are in `charts`, which a caller may change.
    `picked` says that the spec's `show` named the parts, so none is folded away. `captioned` names the charts
    whose caption comes from the spec. `withheld` tells whether a name is that of a part which is withheld
    for privacy, and so no mistake to ask for. A `folded` section opens on request. A section that `repeats`
    an earlier one except for its groups shows only its results on the groups.
    """

    id: str
    title: str
    result: Result
    figures: Sequence[Figure]
    tables: Mapping[str, Table]
    charts: Charts
    parts: Sequence[Figure | Table]
    prose: Sequence["Token"] = ()
    picked: bool = False
    captioned: Collection[str] = ()
    withheld: Callable[[str], bool] = lambda _: False
    folded: bool = False
    repeats: bool = False

    @property
    def findings(self) -> Sequence[str | Sentence]:
        return [*self.result.group_findings, *self._own_findings]

    @property
    def _own_findings(self) -> Sequence[str | Sentence]:
        return () if self.repeats else self.result.findings

    @property
    def leading_findings(self) -> list[str | Sentence]:
        """The first finding on the groups, and the first on all rows."""
        return [*self.result.group_findings[:1], *self._own_findings[:1]]

    @property
    def notes(self) -> Sequence[Note]:
        return [note for note in self.result.notes if self.picked or not note.is_further]

    @property
    def methods(self) -> list[str]:
        return [*self.result.sentences, *(self.result.further_methods if self.picked else ())]

    @property
    def shown_figures(self) -> list[Figure]:
        return [part for part in self.parts if isinstance(part, Figure)]

    def make_shown_charts(self) -> list[Any]:
        """Making a chart settles its colours, so this comes before anything that lists those."""
        return [self.charts[name] for figure in self.shown_figures for name in figure.charts]

    def with_current_charts(self) -> "Section":
        """The section after a caller's changes to `charts`. An added chart becomes its last figure."""
        known = {name for figure in self.figures for name in figure.charts}
        if known == self.charts.keys():
            return self
        added = [name for name in self.charts if name not in known]
        if unsafe := [name for name in added if not (isinstance(name, str) and file_names([name]) == [name])]:
            problem = f"The name {quote(str(unsafe[0]))} of a chart is not safe for a file"
            raise RocreportError(f"{problem}. Use up to 60 letters, digits, _ and -.")
        new = [Figure(_title_of(self.charts.spec(name)) or name, "", {name: None}) for name in added]
        figures, parts = [*self._remaining(self.figures), *new], list(self._remaining(self.parts))
        after = max((at + 1 for at, part in enumerate(parts) if isinstance(part, Figure)), default=len(parts))
        return replace(self, figures=figures, parts=[*parts[:after], *new, *parts[after:]])

    def _remaining(self, parts: Iterable[Figure | Table]) -> Iterator[Any]:
        for part in parts:
            if not isinstance(part, Figure):
                yield part
            elif names := [name for name in part.charts if name in self.charts]:
                yield replace(part, charts=dict.fromkeys(names))

    def showing(self, names: Sequence[str]) -> "Section":
        """The section with only these parts, in order. A name that a chart and a table share gives both."""
        known = list(dict.fromkeys([*self.charts, *(table.name for table in self.tables.values())]))
        picked: list[str] = []
        mistakes = []
        for index, name in enumerate(names):
            if not (family := matching(name, known)) and not self.withheld(name):
                remedy = suggest(name, known, "charts and tables")
                mistakes.append(SpecError(f"This job has no chart or table {quote(name)}. {remedy}", index))
            picked += [member for member in family if member not in picked]
        raise_all(mistakes)
        return replace(self, parts=self._arranged(picked), picked=True, repeats=False)

    def _arranged(self, names: Sequence[str]) -> list[Figure | Table]:
        """A figure stands where its first chart is named, with all its named charts under one caption."""
        parts: list[Figure | Table] = []
        waiting = list(self.figures)
        for name in names:
            if figure := next((figure for figure in waiting if name in figure.charts), None):
                waiting = [other for other in waiting if other is not figure]
                charts = dict.fromkeys(chart for chart in names if chart in figure.charts)
                caption = self._caption(figure, charts)
                parts.append(replace(figure, charts=charts, caption=caption, shown=True, folded=False))
            if name in self.tables:
                parts.append(replace(self.tables[name], folded=False, shown=True))
        return parts

    def _caption(self, figure: Figure, names: Collection[str]) -> str:
        """A kind's caption describes its usual charts. Any other choice gets the charts' descriptions."""
        if set(names) == figure.without_extras().charts.keys() or figure.charts.keys() & self.captioned:
            return figure.caption
        descriptions = [self.charts.spec(name).get("description") for name in names]
        texts = [stopped(text) for text in descriptions if isinstance(text, str)]
        return " ".join(texts) if len(texts) == len(descriptions) else figure.caption


def _title_of(spec: Spec) -> str:
    title = spec.get("title") or ""
    title = title.get("text", "") if isinstance(title, dict) else title
    return " ".join(title) if isinstance(title, list) else str(title)


@dataclass(frozen=True)
class Source:
    """A source of the spec: where it came from, and pairs of a label and a fact about it."""

    name: str
    origin: str
    facts: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Summary:
    """What a report opens with, each item beside its section. `main` names the leading chart."""

    headlines: Sequence[tuple[Section, Sequence[Headline]]] = ()
    findings: Sequence[tuple[Section, str | Sentence]] = ()
    warnings: Sequence[tuple[Section, Note]] = ()
    main: tuple[Section, str] | None = None
    comparison: Comparison | None = None


@dataclass(frozen=True)
class Paragraph:
    """The methods of one section."""

    title: str
    text: str


@dataclass(frozen=True)
class Look:
    """The spec's theme, for the formats that can use it. `dark` has each colour's form on a dark ground."""

    accent: str | None = None
    font: str | None = None
    css: str = ""
    dark: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Document:
    """Everything that a report says. `results` has each job's values, and `hashes` each input's SHA-256.

    `contents` says what the file holds of its tables' rows, and `parameters` the values that it used.
    """

    title: str
    subtitle: str | None
    logo: Image | None
    look: Look
    confidence: float
    digits: int | None
    sources: Sequence[Source]
    summary: Summary
    checks: Sequence[Check]
    sections: Sequence[Section]
    methods: Sequence[Paragraph]
    references: Sequence[str]
    software: Sequence[str]
    hashes: Mapping[str, str]
    results: Mapping[str, Any]
    contents: str
    parameters: str

    def text(self, item: Cell | Sentence) -> str:
        """A cell or a finding, with this report's digits."""
        with numbers.using_digits(self.digits):
            return as_text(item)
