"""An outline as a Word document, with Word's own headings, tables, captions and equations."""

import io
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt, Twips

from rocreport.base.names import printable
from rocreport.charts import text
from rocreport.document.model import Document
from rocreport.writers import tables
from rocreport.writers.outline import Caption, Node, Outline
from rocreport.writers.pictures import images
from rocreport.writers.word import equations
from rocreport.writers.word.styles import TABLE_POINTS, W, add_field, blank, new_list

_DPI = 300
_LOGO_POINTS = 40
# A table with no more rows than this stays on one page.
_KEPT_TOGETHER = 20
# How far the columns of a narrow table spread.
_STRETCH = 1.5
_INDENT_POINTS = 10
_STYLES = {
    "title": "Title", "subtitle": "Subtitle", "note": "Note", "small": "Small Print", "footnote": "Caption",
}  # fmt: skip


def report(document: Document) -> bytes:
    outline = Outline(document)
    writer = _WordWriter(blank(printable(document.title)), outline.width, outline.height)
    if document.logo:
        logo = images.printable(document.logo)
        width = min(outline.width, _LOGO_POINTS * logo.width / logo.height)
        _add_picture(writer.paragraph("Normal"), logo.content, width, "Logo")
    writer.blocks(outline.report())
    return _packed(writer.file)


def _packed(file: Any) -> bytes:
    """The file's bytes without timestamps, so that the same report gives the same bytes."""
    dated, undated = io.BytesIO(), io.BytesIO()
    file.save(dated)
    with zipfile.ZipFile(dated) as source, zipfile.ZipFile(undated, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()


def _add_picture(paragraph: Any, content: bytes, points: float, description: str) -> None:
    run = paragraph.add_run()
    run.add_picture(io.BytesIO(content), width=Pt(points))
    run.element.xpath(".//wp:docPr")[0].set("descr", description)
    # Or else LibreOffice leaves a gap, and a picture of the full width overhangs the margin.
    run.element.xpath(".//wp:inline")[0].attrib.update({"distL": "0", "distR": "0"})


def _is_nested(table: Node) -> bool:
    return any(row.indented for row in table.children)


def _column_widths(table: Node, room: float) -> list[float]:
    """Widths in points. Numbers keep to one line; text and headings wrap when room is short."""
    least, most, width_of = [], [], partial(text.width, size=TABLE_POINTS)
    for at, align in enumerate(table.aligns):
        head, *lines = (row.children[at].plain for row in table.children)
        unbroken = (
            lines if align == "right" else [word[:24] for line in lines for word in tables.unbroken(line)]
        )
        if _is_nested(table):
            unbroken = [half for line in unbroken for half in tables.halves(line)]
            head = max(tables.halves(head), key=len)
        bold = [1.08 * width_of(word) for word in tables.unbroken(head)]
        least.append(8 + max([*bold, *map(width_of, unbroken)], default=0))
        most.append(max(least[-1], 8 + min(room, max([1.08 * width_of(head), *map(width_of, lines)]))))
    if _is_nested(table):
        least[0], most[0] = least[0] + _INDENT_POINTS, most[0] + _INDENT_POINTS
    if sum(least) < room < sum(most):
        share = (room - sum(least)) / (sum(most) - sum(least))
        return [low + share * (high - low) for low, high in zip(least, most, strict=True)]
    widths = most if sum(most) <= room else least
    return [width * min(_STRETCH, room / sum(widths)) for width in widths]


@dataclass
class _WordWriter:
    file: Any
    width: float
    height: float
    depth: int = 0
    after_table: bool = False

    def paragraph(self, style: str) -> Any:
        paragraph = self.file.add_paragraph(style=style)
        if self.after_table and not style.endswith("Caption") and not style.startswith("Heading"):
            paragraph.paragraph_format.space_before = Pt(12)
        self.after_table = False
        return paragraph

    def blocks(self, nodes: Iterable[Node], style: str = "Normal") -> None:
        for node in nodes:
            match node.kind:
                case "heading":
                    self._line(self.paragraph(f"Heading {node.number}"), node.children)
                case "blockquote":
                    self.blocks(node.children, "Quote")
                case "bullet_list" | "ordered_list":
                    self._list(node)
                case "code_block":
                    self.paragraph("Code Block").add_run(node.text.rstrip("\n"))
                case "math_block":
                    self._line(self.paragraph("Normal"), [node])
                case "rule":
                    self.paragraph("Figure").add_run("* * *")
                case "table":
                    self._table(node)
                case "figure":
                    assert node.sheet and node.caption
                    _add_picture(self.paragraph("Figure"), node.sheet.png(_DPI), node.sheet.points, node.text)
                    self._caption(node.caption, "Caption")
                case _:
                    paragraph = self.paragraph(_STYLES.get(node.kind, style))
                    if style == "List Continue":
                        paragraph.paragraph_format.left_indent = Twips(400 * self.depth)
                    self._line(paragraph, node.children)

    def _list(self, node: Node) -> None:
        self.depth += 1
        ordered = node.kind == "ordered_list"
        list_id = new_list(self.file, ordered=ordered, start=node.number, depth=self.depth)
        for item in node.children:
            paragraph, rest = self.paragraph("List Number" if ordered else "List Bullet"), list(item.children)
            marker = paragraph._p.get_or_add_pPr().get_or_add_numPr()
            marker.get_or_add_ilvl().val, marker.get_or_add_numId().val = 0, list_id
            if rest and rest[0].kind == "paragraph":
                self._line(paragraph, rest.pop(0).children)
            self.blocks(rest, "List Continue")
        self.depth -= 1

    def _caption(self, caption: Caption, style: str) -> None:
        paragraph = self.paragraph(style)
        paragraph.add_run(f"{caption.label} {caption.series}").bold = True
        counting = r"\c" if caption.continued else r"\* ARABIC"  # \c repeats the last number.
        add_field(
            paragraph, f"SEQ {caption.label}{caption.series} {counting}", str(caption.number), bold=True
        )
        paragraph.add_run(caption.rest).bold = True
        if caption.text:
            paragraph.add_run(f" {caption.text}")

    def _table(self, node: Node) -> None:
        if node.caption:
            self._caption(node.caption, "Table Caption")
        elif self.after_table:
            self.paragraph("Table Text")  # Word would join two tables that touch.
        table = self.file.add_table(0, len(node.aligns), "Report Table")
        table.autofit = False
        for column, width in zip(table.columns, _column_widths(node, self.width), strict=True):
            column.width = Pt(width)
        last, is_nested = len(node.children) - 1, _is_nested(node)
        for at, row in enumerate(node.children):
            word_row = table.add_row()
            for setting in ("cantSplit",) if at else ("cantSplit", "tblHeader"):
                word_row._tr.get_or_add_trPr().append(parse_xml(f"<w:{setting} {W}/>"))
            for cell, content, align in zip(word_row.cells, row.children, node.aligns, strict=True):
                paragraph = cell.paragraphs[0]
                # By its id, since looking the name up for each cell is slow.
                paragraph._p.style = "TableText"
                paragraph.alignment = getattr(WD_ALIGN_PARAGRAPH, align.upper())
                if at < (last if last <= _KEPT_TOGETHER else 2) or (is_nested and not row.indented):
                    paragraph.paragraph_format.keep_with_next = True
                if row.indented and content is row.children[0]:
                    paragraph.paragraph_format.left_indent = Pt(_INDENT_POINTS)
                if is_nested and not at:
                    paragraph.add_run("\n".join(tables.halves(content.plain)))
                elif is_nested and align == "right":
                    halves = (half.replace(" ", "\u00a0") for half in tables.halves(content.plain))
                    paragraph.add_run(" ".join(halves))
                else:
                    self._line(paragraph, content.children)
        self.after_table = True

    def _line(self, paragraph: Any, nodes: Sequence[Node], marks: tuple[str, ...] = ()) -> None:
        for node in nodes:
            match node.kind:
                case "strong" | "em" | "struck":
                    self._line(paragraph, node.children, (*marks, node.kind))
                case "link":
                    self._link(paragraph, node, marks)
                case "math" if pieces := equations.as_text(node.mathml):
                    for piece in pieces:
                        font = paragraph.add_run(piece.text).font
                        font.italic = piece.italic
                        if piece.script:
                            setattr(font, piece.script, True)
                case "math" | "math_block":
                    equation = equations.office_math(node.mathml, display=node.kind == "math_block")
                    paragraph._p.append(parse_xml(equation))
                case "image":
                    assert node.image
                    image = images.printable(node.image)
                    width = min(0.75 * image.width, self.width, self.height * image.width / image.height)
                    _add_picture(paragraph, image.content, width, node.text)
                case "break":
                    paragraph.add_run().add_break()
                case _:
                    style = "Code" if node.kind == "code" else "Hyperlink" if "link" in marks else None
                    run = paragraph.add_run(node.text, style)
                    for mark in (mark for mark in marks if mark != "link"):
                        setattr(run.font, {"strong": "bold", "em": "italic", "struck": "strike"}[mark], True)

    def _link(self, paragraph: Any, node: Node, marks: tuple[str, ...]) -> None:
        if not node.text or node.text.startswith("#"):  # A place in the HTML page.
            self._line(paragraph, node.children, marks)
            return
        before = len(paragraph._p)
        self._line(paragraph, node.children, (*marks, "link"))
        address = paragraph.part.relate_to(node.text, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
        link = parse_xml(f'<w:hyperlink {nsdecls("w", "r")} r:id="{address}"/>')
        link.extend(paragraph._p[before:])
        paragraph._p.append(link)
