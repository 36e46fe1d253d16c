"""A document in reading order, as the one tree that Word, Markdown and LaTeX are written from."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile

from markdown_it.tree import SyntaxTreeNode

from rocreport.base import numbers
from rocreport.base.names import listing, plural, printable, stopped
from rocreport.base.notes import Note
from rocreport.document.assets import Image
from rocreport.document.model import Document, Section
from rocreport.results.result import Figure
from rocreport.results.table import Table
from rocreport.writers import tables
from rocreport.writers.pictures import sheets

# A longer table is cut, since nobody reads it and it slows a word processor down.
TABLE_ROWS = 1_000
# A longer table would break the thread of its section, and goes to the supplement.
_ROWS_IN_TEXT = 30
_CHANGES = 20
_RENAMED = {
    "fence": "code_block", "code_inline": "code", "hr": "rule", "hardbreak": "break", "s": "struck",
    "math_inline": "math",
}  # fmt: skip


@dataclass(frozen=True)
class Caption:
    """`label` is Figure or Table, and `series` S for the supplement. Without a number, the title leads."""

    label: str
    number: int | None
    title: str
    text: str = ""
    continued: bool = False
    series: str = ""

    @property
    def lead(self) -> str:
        if self.number is None:
            return self.title and stopped(self.title)
        return f"{self.label} {self.series}{self.number}{self.rest}"

    @property
    def rest(self) -> str:
        """The part of `lead` that follows the number."""
        if self.continued:
            return ", continued."
        return f". {stopped(self.title)}" if self.title else "."


@dataclass(frozen=True)
class Node:
    """A block or a piece of a line.

    Blocks: title, subtitle, heading, paragraph, note, small, footnote, blockquote, bullet_list,
    ordered_list, list_item, code_block, math_block, rule, figure, and table with its rows and cells.
    In a line: text, strong, em, struck, code, math, link, image, break.

    `text` is the content, a link's address, or a picture's description. `number` is a heading's level or a
    list's start, and `name` a figure's file name. A table's row may be `indented`.
    """

    kind: str
    children: Sequence["Node"] = ()
    text: str = ""
    number: int = 1
    name: str = ""
    mathml: str = ""
    image: Image | None = None
    sheet: sheets.Sheet | None = None
    caption: Caption | None = None
    aligns: Sequence[str] = ()
    indented: bool = False

    @property
    def plain(self) -> str:
        return "".join(child.plain for child in self.children) if self.children else self.text


def _text(text: str) -> Node:
    return Node("text", text=printable(" ".join(text.splitlines())))


def _strong(text: str) -> Node:
    return Node("strong", [_text(text)])


def _line(kind: str, *parts: str | Node) -> Node:
    return Node(kind, [_text(part) if isinstance(part, str) else part for part in parts if part])


def _heading(text: str, level: int = 1) -> Node:
    return Node("heading", [_text(text)], number=level)


def _headed(title: str, nodes: Iterable[Node], level: int = 1) -> list[Node]:
    """The nodes under a heading, if there are any."""
    content = list(nodes)
    return [_heading(title, level), *content] if content else []


def _list(lines: Iterable[Node], kind: str = "bullet_list") -> Iterator[Node]:
    if items := [Node("list_item", [line]) for line in lines]:
        yield Node(kind, items)


def _code(text: str) -> Node:
    return replace(_text(text), kind="code")


def _note(message: str, scope: str = "") -> Node:
    pieces = enumerate(re.split("`([^`]+)`", message))
    parts = [_code(piece) if at % 2 else piece for at, piece in pieces]
    return _line("note", _strong(f"Warning ({scope})." if scope else "Warning."), " ", *parts)


def _grid(
    rows: Iterable[Sequence[str | Node]], aligns: Sequence[str], caption: Caption | None = None
) -> Node:
    """A table, whose first row is its header."""
    nodes = [Node("row", [_line("cell", cell) for cell in row]) for row in rows]
    return Node("table", nodes, aligns=aligns, caption=caption)


def _entries(table: Table) -> int:
    """The number of rows, where indented ones count with the row that they belong to."""
    return len(table.rows) - len(table.indented)


def _name(section: Section) -> str:
    return section.title or section.id


def _pointer(captions: Sequence[Caption]) -> Node:
    """A sentence that points to the section's figures and tables in the supplement."""
    ranges = []
    for label in ("Figure", "Table"):
        if labels := [f"S{caption.number}" for caption in captions if caption.label == label]:
            span = f"{labels[0]} to {labels[-1]}" if labels[2:] else listing(labels)
            ranges.append(f"{label}s {span}" if labels[1:] else f"{label} {span}")
    if captions[1:] or not captions[0].title:
        return _line("paragraph", f"For more detail, see {listing(ranges)}.")
    return _line("paragraph", f"For more detail, see {ranges[0]}: {stopped(captions[0].title)}")


def _from_markdown(node: SyntaxTreeNode, level: int) -> list[Node]:
    """Prose as the outline's nodes. `level` is the level that its largest headings get."""
    children = [converted for child in node.children for converted in _from_markdown(child, level)]
    match node.type:
        case "root" | "inline" | "thead" | "tbody":
            return children
        case "softbreak":
            return [_text(" ")]
        case "heading":
            return [Node("heading", children, number=min(6, int(node.tag[1]) + level - 1))]
        case "link":
            return [Node("link", children, str(node.attrs["href"]))]
        case "image":
            return [Node("image", text=Node("text", children).plain, image=node.meta["image"])]
        case "ordered_list":
            return [Node(node.type, children, number=int(node.attrs.get("start", 1)))]
        case "table":
            styles = [str(cell.attrs.get("style", "")) for cell in node.children[0].children[0].children]
            return [Node("table", children, aligns=[style.partition(":")[2] or "left" for style in styles])]
        case "tr" | "th" | "td":
            return [Node("row" if node.type == "tr" else "cell", children)]
    kind = _RENAMED.get(node.type, "math_block" if node.type.startswith("math") else node.type)
    return [Node(kind, children, printable(node.content), mathml=node.meta.get("mathml", ""))]


@dataclass
class Outline:
    """Lays a document out for pages whose text is `width` by `height` points."""

    document: Document
    width: float = 170 * 72 / 25.4
    height: float = 215 * 72 / 25.4
    numbered: bool = True
    split_tables: bool = True
    _counts: Counter[str] = field(default_factory=Counter)
    _supplement: defaultdict[str, list[Node]] = field(default_factory=lambda: defaultdict(list))
    _warned: set[str] = field(default_factory=set)

    def report(self) -> Iterator[Node]:
        document = self.document
        yield _line("title", document.title)
        if document.subtitle:
            yield _line("subtitle", document.subtitle)
        if document.parameters:
            yield _line("paragraph", document.parameters)
        # Text without a title would otherwise read as a part of the summary.
        opening = list(takewhile(lambda section: not section.title, document.sections))
        for section in opening:
            yield from self.section(section, 1)
        yield from _headed("Summary", self._summary())
        for section in document.sections[len(opening) :]:
            if section.title:
                yield _heading(section.title)
            yield from self.section(section, 2 if section.title else 1)
        yield from self._methods()
        yield from _headed("Supplementary figures", self._supplement["Figure"])
        yield from _headed("Supplementary tables", self._supplement["Table"])

    def section(self, section: Section, level: int) -> Iterator[Node]:
        """A section without its title. `level` is that of the largest headings in its prose."""
        yield from _from_markdown(SyntaxTreeNode(section.prose), level)
        if section.findings:
            yield _line("paragraph", " ".join(map(self.document.text, section.findings)))
        yield from self._warnings(section.notes, section)
        moved = []
        for part in section.parts:
            is_detail = part.folded or (isinstance(part, Table) and _entries(part) > _ROWS_IN_TEXT)
            supplementary = self.numbered and (section.folded or (is_detail and not section.picked))
            caption = self._caption(section, part, "S" if supplementary else "")
            nodes = (
                self._figure(section, part, caption)
                if isinstance(part, Figure)
                else self._table(part, caption)
            )
            if supplementary:
                self._supplement[caption.label] += nodes
                moved.append(caption)
            else:
                yield from nodes
        if moved:
            yield _pointer(moved)

    def review_summary(self, most: int, most_checks: int) -> Iterator[Node]:
        """What a reviewer needs: the checks, the headline figures, and `most` changes and warnings."""
        checks = self.document.checks
        failed = sum(not check.passed for check in checks)
        verdict = f": {failed:,} of {len(checks):,} checks failed" if failed else ": all checks passed"
        if len(checks) == 1:
            verdict = ": the check failed" if failed else ": the check passed"
        # A piece of its own, so that it stays if a long title is cut.
        yield Node("heading", [_text(self.document.title), _text(verdict if checks else "")], number=2)
        if self.document.parameters:
            yield _line("paragraph", self.document.parameters)
        yield from self._checks(most_checks)
        yield from self._headlines()
        yield from self._changes(most)
        warnings = list(self._warnings(note for _, note in self.document.summary.warnings))
        yield from warnings[:most]
        if warnings[most:]:
            yield _line("paragraph", f"The report has {plural(len(warnings) - most, 'more warning')}.")

    def _warnings(self, notes: Iterable[Note], here: Section | None = None) -> Iterator[Node]:
        """The notes that have not been given earlier in the file, as warnings."""
        for note in notes:
            if note.message not in self._warned:
                self._warned.add(note.message)
                yield _note(note.message, self._scope(note, here))

    def _scope(self, note: Note, here: Section | None) -> str:
        """The sections that a warning concerns, unless the place where it stands makes that clear."""
        concerned, spared = list[str](), list[str]()
        for section in self.document.sections:
            if any(other.message == note.message for other in section.notes):
                concerned.append(_name(section))
            elif section.result.values:
                spared.append(_name(section))
        if len(concerned) == 1 and (here or not spared):
            return ""
        if not spared:
            return "all sections" if here else ""
        return f"all sections but {listing(spared)}" if concerned[len(spared) + 1 :] else listing(concerned)

    def _summary(self) -> Iterator[Node]:
        document, summary = self.document, self.document.summary
        yield from self._headlines()
        yield from _list(
            _line(
                "paragraph", _strong(stopped(name)), *(f" {document.text(finding)}" for _, finding in pairs)
            )
            for name, pairs in groupby(summary.findings, lambda pair: _name(pair[0]))
        )
        yield from self._warnings(note for _, note in summary.warnings)
        yield from _headed("Checks", self._checks(), 2)
        yield from _headed("Against the baseline", self._changes(_CHANGES), 2)
        if document.sources:
            yield _heading("Data", 2)
        if document.contents:
            yield _line("paragraph", document.contents)
        for source in document.sources:
            yield _line("paragraph", _strong(source.name), f", from {source.origin}:")
            yield from _list(_line("paragraph", f"{label}: {fact}") for label, fact in source.facts)

    def _headlines(self) -> Iterator[Node]:
        document = self.document
        headlines = [(section.title, line) for section, lines in document.summary.headlines for line in lines]
        rows = [[title, line.measure, line.of, document.text(line.estimate)] for title, line in headlines]
        for row, (_, line) in zip(rows, headlines, strict=True):
            row.append(document.text(line.out_of_bag) if line.out_of_bag else "")
        header = ["Section", "Measure", "Of", "Value", "Out of bag"]
        if any(line.estimate.interval for _, line in headlines):
            header[3] += f" ({numbers.level(document.confidence)} CI)"
        if kept := [at for at in range(5) if any(row[at] for row in rows)]:
            aligns = ["right" if at >= 3 else "left" for at in kept]
            yield _grid([[row[at] for at in kept] for row in [header, *rows]], aligns)

    def _checks(self, most: int | None = None) -> Iterator[Node]:
        """Failed ones come first. Expressions and their paths are the author's, and so are set as code."""
        checks = sorted(self.document.checks, key=lambda check: check.passed)
        rows: list[list[str | Node]] = []
        for check in checks[:most]:
            values = "; ".join(filter(None, [check.seen, check.reason]))
            outcome = "passed" if check.passed else _strong("FAILED")
            rows.append(
                [outcome, check.name or _code(check.expression), _code(values) if check.seen else values]
            )
        if rows:
            yield _grid([["Outcome", "Check", "Values"], *rows], ["left"] * 3)
        if rest := Counter("passed" if check.passed else "failed" for check in checks[len(rows) :]):
            counts = listing(plural(count, f"{outcome} check") for outcome, count in rest.items())
            yield _line("paragraph", f"For lack of room, this leaves out {counts}. The report has them all.")

    def _changes(self, most: int) -> Iterator[Node]:
        if comparison := self.document.summary.comparison:
            rest = f" These are the first {most}." if comparison.changes[most:] else ""
            yield _line("paragraph", comparison.sentence + rest)
            if comparison.changes:
                with numbers.using_digits(self.document.digits):
                    table = comparison.table(most)
                yield self._cells(table)

    def _caption(self, section: Section, part: Figure | Table, series: str) -> Caption:
        label, text = ("Figure", part.caption) if isinstance(part, Figure) else ("Table", "")
        if series:
            text = f"{text} From “{_name(section)}”.".lstrip()
        self._counts[label + series] += 1
        number = self._counts[label + series] if self.numbered else None
        return Caption(label, number, _text(part.title).text, _text(text).text, series=series)

    def _figure(self, section: Section, figure: Figure, caption: Caption) -> Iterator[Node]:
        charts = [section.charts.spec(name) for name in figure.charts]
        description = " ".join(dict.fromkeys(chart.get("description") or figure.title for chart in charts))
        name = f"{section.id}-{next(iter(figure.charts))}"
        for at, sheet in enumerate(sheets.paginate(charts, self.width, self.height)):
            sheet_caption = replace(caption, text="", continued=True) if at else caption
            file = f"{name}.{at + 1}" if at else name
            yield Node("figure", text=_text(description).text, name=file, sheet=sheet, caption=sheet_caption)

    def _table(self, table: Table, caption: Caption) -> Iterator[Node]:
        if len(table.rows) > TABLE_ROWS:
            cut = f"The first {TABLE_ROWS:,} of {len(table.rows):,} lines; its CSV export has them all."
            table = replace(table, rows=table.rows[:TABLE_ROWS])
            caption = replace(caption, text=f"{caption.text} {cut}".strip())
        blocks = tables.blocks(table, self.document.text, self.width / 8.5) if self.split_tables else [table]
        for at, block in enumerate(blocks):
            yield self._cells(block, replace(caption, text="", continued=True) if at else caption)
        if table.footnote:
            yield _line("footnote", table.footnote)

    def _cells(self, table: Table, caption: Caption | None = None) -> Node:
        aligns = ["left" if tables.is_text(table, at) else "right" for at in range(len(table.columns))]
        rows = ([self.document.text(cell) for cell in row] for row in table.rows)
        grid = _grid([table.columns, *rows], aligns, caption)
        levels = (replace(row, indented=at in table.indented) for at, row in enumerate(grid.children, -1))
        return replace(grid, children=list(levels))

    def _methods(self) -> Iterator[Node]:
        document = self.document
        yield _heading("Methods")
        for paragraph in document.methods:
            lead = [_strong(stopped(paragraph.title)), _text(" ")] if paragraph.title else []
            yield _line("paragraph", *lead, paragraph.text)
        yield _line("paragraph", f"The analysis was made with {', '.join(document.software)}.")
        for name, digest in document.hashes.items():
            yield _line("small", f"{name}: SHA-256 {digest}")
        works = (_line("paragraph", work) for work in document.references)
        yield from _headed("References", _list(works, "ordered_list"))
