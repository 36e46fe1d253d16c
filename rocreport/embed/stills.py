"""An outline as docutils nodes, for Sphinx's builders that cannot run a frame, such as LaTeX and EPUB."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from docutils import nodes

from rocreport.document.model import Document
from rocreport.writers.outline import Caption, Node, Outline
from rocreport.writers.pictures import images

# The text area of Sphinx's LaTeX page, in points, less room for a caption.
_WIDTH, _HEIGHT = 468, 540
_DPI = 200
_PLAIN = {
    "paragraph": nodes.paragraph, "note": nodes.paragraph, "heading": nodes.rubric,
    "blockquote": nodes.block_quote, "list_item": nodes.list_item, "row": nodes.row,
    "strong": nodes.strong, "em": nodes.emphasis, "struck": nodes.inline,
}  # fmt: skip
# pdfLaTeX stops at these and at Greek letters in text, but has them all in math.
_SYMBOLS = {
    "−": "-", "≥": r"\geq", "≤": r"\leq", "≈": r"\approx", "≠": r"\neq", "√": r"\surd", "′": "'", "∈": r"\in",
}  # fmt: skip
_NOT_TEXT = re.compile(f"([{''.join(_SYMBOLS)}α-ξπρσ-ωΓΔΘΛΞΠΣΦΨΩ])")


def _as_math(character: str) -> str:
    words = unicodedata.name(character).replace("LAMDA", "LAMBDA").lower().split()
    return _SYMBOLS.get(character) or "\\" + (words[-1].capitalize() if "capital" in words else words[-1])


@dataclass(frozen=True)
class Stills:
    """`store` takes a picture's suffix and bytes, and gives its path."""

    latex: bool
    store: Callable[[str, bytes], str]

    def of(self, document: Document) -> list[nodes.Node]:
        outline = Outline(document, _WIDTH, _HEIGHT, numbered=False)
        parts: list[nodes.Node] = []
        for section in document.sections:
            if section.title and document.sections[1:]:
                parts.append(nodes.rubric("", "", *self._text(section.title)))
            parts += self._all(outline.section(section, 1))
        if document.parameters:
            parts.append(nodes.paragraph("", "", *self._text(document.parameters)))
        return parts

    def _all(self, outline: Iterable[Node]) -> list[nodes.Node]:
        parts: list[nodes.Node] = []
        for node in outline:
            if node.kind == "text":
                parts += self._text(node.text)
            elif node.kind == "link" and not re.match("[a-z]+:", node.text):  # To a page of the site.
                parts += self._all(node.children)
            elif node.kind != "rule":
                parts.append(self._element(node, self._all(node.children)))
        return parts

    def _element(self, node: Node, children: list[nodes.Node]) -> nodes.Node:
        match node.kind:
            case "bullet_list":
                return nodes.bullet_list("", *children, bullet="*")
            case "ordered_list":
                return nodes.enumerated_list("", *children, enumtype="arabic", start=node.number, suffix=".")
            case "code":
                return nodes.literal("", "", *self._text(node.text))
            case "code_block":
                return nodes.literal_block(node.text.rstrip(), node.text.rstrip(), language="none")
            case "math":
                return nodes.math(node.text, node.text)
            case "math_block":
                tex = node.text.strip()
                return nodes.math_block(tex, tex, number=None, label=None, nowrap=False, docname="")
            case "link":
                return nodes.reference("", "", *children, refuri=node.text)
            case "break":
                return nodes.Text(" ")
            case "image":
                assert node.image
                image = images.printable(node.image)
                return self._image(".png", image.content, 0.75 * image.width, node.text)
            case "figure":
                assert node.sheet and node.caption
                drawn = (".pdf", node.sheet.pdf()) if self.latex else (".png", node.sheet.png(_DPI))
                picture = self._image(*drawn, node.sheet.points, node.text)
                caption = nodes.caption("", "", *self._words(node.caption))
                return nodes.figure("", picture, caption, align="center")
            case "cell":
                return nodes.entry("", nodes.paragraph("", "", *children))
            case "table":
                return self._table(node, children)
        element: nodes.Element = _PLAIN[node.kind]()
        element.extend(children)
        return element

    def _text(self, text: str) -> list[nodes.Node]:
        pieces = enumerate(_NOT_TEXT.split(text) if self.latex else [text])
        return [
            nodes.math(part, _as_math(part)) if at % 2 else nodes.Text(part) for at, part in pieces if part
        ]

    def _words(self, caption: Caption) -> list[nodes.Node]:
        return self._text(f"{caption.lead} {'(Continued.)' if caption.continued else caption.text}".strip())

    def _image(self, suffix: str, content: bytes, points: float, description: str) -> nodes.image:
        path, width = self.store(suffix, content), min(100, round(100 * points / _WIDTH))
        return nodes.image(uri=path, candidates={"*": path}, width=f"{width}%", alt=description)

    def _table(self, node: Node, rows: list[nodes.Node]) -> nodes.table:
        columns = (nodes.colspec(colwidth=1) for _ in node.aligns)
        head, body = nodes.thead("", rows[0]), nodes.tbody("", *rows[1:])
        group = nodes.tgroup("", *columns, head, body, cols=len(node.aligns))
        title = [nodes.title("", "", *self._words(node.caption))] if node.caption else []
        return nodes.table("", *title, group)
