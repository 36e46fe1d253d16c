"""An empty Word document with the report's page and styles, and the fields that number things in it."""

from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor

TABLE_POINTS = 8.5
W = nsdecls("w")

_INK, _MUTED, _LINK = "1C2430", "566173", "175FAE"
# Size, bold, colour, and the space before and after, in points.
_PARAGRAPHS = {
    "Normal": (10, False, _INK, 0, 7),
    "Title": (20, True, _INK, 0, 6),
    "Subtitle": (12, False, _MUTED, 0, 10),
    "Heading 1": (14, True, _INK, 18, 6),
    "Heading 2": (11.5, True, _INK, 12, 4),
    **{f"Heading {level}": (10, True, _INK, 10, 3) for level in range(3, 7)},
    "Caption": (9, False, _INK, 4, 12),
    "Table Caption": (9, False, _INK, 10, 4),
    "Table Text": (TABLE_POINTS, False, _INK, 2, 2),
    "Figure": (10, False, _INK, 8, 0),
    "Note": (9, False, _INK, 4, 7),
    "Code Block": (9, False, _INK, 0, 7),
    "Small Print": (7.5, False, _MUTED, 0, 2),
    "Footer": (8, False, _MUTED, 0, 0),
}
# Rules above, below and under the header, as journals set a table.
_TABLE = f"""<w:style {W} w:type="table" w:customStyle="1" w:styleId="ReportTable">
<w:name w:val="Report Table"/><w:basedOn w:val="TableNormal"/>
<w:tblPr><w:tblBorders>
<w:top w:val="single" w:sz="8" w:color="{_INK}"/><w:bottom w:val="single" w:sz="8" w:color="{_INK}"/>
</w:tblBorders><w:tblCellMar><w:left w:w="70" w:type="dxa"/><w:right w:w="70" w:type="dxa"/></w:tblCellMar>
</w:tblPr>
<w:tblStylePr w:type="firstRow"><w:rPr><w:b/></w:rPr><w:tcPr><w:tcBorders>
<w:bottom w:val="single" w:sz="4" w:color="{_INK}"/></w:tcBorders></w:tcPr></w:tblStylePr></w:style>"""


def blank(title: str) -> Any:
    """An empty A4 document, with 170 mm for the text."""
    file: Any = docx.Document()
    page = file.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
    _add_styles(file.styles)
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    add_field(footer, "PAGE", "1")
    for setting in file.settings.element.xpath(".//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")
    # The library's template names its own author and date.
    about = file.core_properties
    about._element.clear()
    about.title = title[:255]
    return file


def _add_styles(styles: Any) -> None:
    for name, (size, bold, colour, before, after) in _PARAGRAPHS.items():
        if name not in styles:
            base = styles["Caption" if name == "Table Caption" else "Normal"]
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = base
        style = styles[name]
        for element in style.element.xpath("w:rPr | w:pPr/w:pBdr"):
            element.getparent().remove(element)
        style.font.name = "Courier New" if name == "Code Block" else "Arial"
        style.font.size, style.font.bold = Pt(size), bold or None
        style.font.color.rgb = RGBColor.from_string(colour)
        style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
        style.paragraph_format.line_spacing = 1.15 if name == "Normal" else 1
    styles["Table Caption"].paragraph_format.keep_with_next = True
    styles["Figure"].paragraph_format.keep_with_next = True
    styles["Figure"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    styles["Caption"].paragraph_format.keep_together = True
    styles["Quote"].paragraph_format.left_indent = Mm(8)
    shading = parse_xml(f'<w:shd {W} w:val="clear" w:color="auto" w:fill="FDF5E1"/>')
    styles["Note"].element.pPr.insert(0, shading)
    styles.add_style("Code", WD_STYLE_TYPE.CHARACTER).font.name = "Courier New"
    link = styles.add_style("Hyperlink", WD_STYLE_TYPE.CHARACTER, builtin=True).font
    link.color.rgb, link.underline = RGBColor.from_string(_LINK), True
    styles.element.append(parse_xml(_TABLE))


def add_field(paragraph: Any, instruction: str, value: str, *, bold: bool = False) -> None:
    """Adds a field that Word updates, such as a page number, with its present value."""
    field = parse_xml(f'<w:fldSimple {W} w:instr=" {instruction} "/>')
    run = paragraph.add_run(value)
    run.bold = bold or None
    run.element.addprevious(field)
    field.append(run.element)


def new_list(file: Any, *, ordered: bool, start: int, depth: int) -> int:
    """Adds a list with its own numbering, and returns its id."""
    numbering = file.part.numbering_part.element
    list_id = 1 + max(map(int, numbering.xpath("w:abstractNum/@w:abstractNumId")))
    form, text = ("decimal", "%1.") if ordered else ("bullet", "•")
    level = (
        f'<w:lvl w:ilvl="0"><w:start w:val="{start}"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/>'
        f'<w:pPr><w:ind w:left="{400 * depth}" w:hanging="400"/></w:pPr></w:lvl>'
    )
    definition = parse_xml(f'<w:abstractNum {W} w:abstractNumId="{list_id}">{level}</w:abstractNum>')
    numbering.xpath("w:abstractNum")[-1].addnext(definition)
    return int(numbering.add_num(list_id).numId)
