"""An outline as GitHub's Markdown: a whole report with its pictures, or a summary for a pull request."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import quote

from rocreport.document.model import Document
from rocreport.writers.outline import Caption, Node, Outline

_DPI = 200
_CHANGES = 10
# An underscore inside a word, and < or & before a space, are plain text already.
_ACTIVE = re.compile(r"[\\`*\[\]~$|#]|(?<![^\W_])_|_(?![^\W_])|<(?=\S)|&(?=\S)|!$")
_BARE_BAR = re.compile(r"(?<!\\)\|")
_MARKS = {"strong": "**", "em": "*", "struck": "~~"}
_RULERS = {"left": "---", "center": ":-:", "right": "--:"}


def report(document: Document, folder: str) -> tuple[bytes, dict[str, bytes]]:
    """The text, and by name the pictures that it expects in `folder`."""
    writer = _MarkdownWriter(folder)
    text = writer.blocks(Outline(document, split_tables=False).report())
    return f"{text}\n".encode(), writer.pictures


def pull_request(document: Document) -> bytes:
    return f"{_MarkdownWriter('').blocks(Outline(document).review_summary(_CHANGES))}\n".encode()


def _escape(text: str) -> str:
    return _ACTIVE.sub(lambda sign: {"<": "&lt;", "&": "&amp;"}.get(sign[0], f"\\{sign[0]}"), text)


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _caption(caption: Caption) -> str:
    return f"**{_escape(caption.lead)}** {_escape(caption.text)}".rstrip()


def _indent(text: str, first: str, others: str) -> str:
    return "\n".join(((others if at else first) + line).rstrip() for at, line in enumerate(text.split("\n")))


@dataclass
class _MarkdownWriter:
    folder: str
    pictures: dict[str, bytes] = field(default_factory=dict)

    def blocks(self, nodes: Iterable[Node]) -> str:
        return "\n\n".join(map(self._block, nodes))

    def _block(self, node: Node) -> str:
        match node.kind:
            case "title" | "heading":
                return f"{'#' * (1 if node.kind == 'title' else min(6, node.number + 1))} {self._line(node)}"
            case "note":
                return f"> {self._line(node)}"
            case "blockquote":
                return _indent(self.blocks(node.children), "> ", "> ")
            case "bullet_list" | "ordered_list":
                return self._list(node)
            case "code_block":
                return f"{_ticks(node.text, 3)}\n{node.text}{_ticks(node.text, 3)}"
            case "math_block":
                return f"$$\n{node.text.strip()}\n$$"
            case "rule":
                return "---"
            case "table":
                return self._table(node)
            case "figure":
                assert node.sheet and node.caption
                picture = self._picture(f"{node.name}.png", node.sheet.png(_DPI), node.text)
                return f"{picture}\n\n{_caption(node.caption)}"
        # Text that starts like a list or a quotation must not become one.
        return re.sub(r"(?m)^ *([-+>=]|[0-9]+(?=[.)] ))", _defuse, self._line(node))

    def _list(self, node: Node) -> str:
        items = []
        for number, item in enumerate(node.children, node.number):
            marker = "- " if node.kind == "bullet_list" else f"{number}. "
            items.append(_indent(self.blocks(item.children), marker, " " * len(marker)))
        return "\n".join(items)

    def _table(self, node: Node) -> str:
        rows = [[_BARE_BAR.sub(r"\\|", self._line(cell)) for cell in row.children] for row in node.children]
        rows.insert(1, [_RULERS[align] for align in node.aligns])
        table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        return f"{_caption(node.caption)}\n\n{table}" if node.caption else table

    def _line(self, node: Node) -> str:
        return "".join(map(self._piece, node.children))

    def _piece(self, node: Node) -> str:
        match node.kind:
            case "strong" | "em" | "struck":
                return f"{_MARKS[node.kind]}{self._line(node)}{_MARKS[node.kind]}"
            case "code":
                space = " " if "`" in node.text else ""
                return f"{_ticks(node.text, 1)}{space}{node.text}{space}{_ticks(node.text, 1)}"
            case "math" | "math_block":
                dollars = "$" if node.kind == "math" else "$$"
                return f"{dollars}{' '.join(node.text.split())}{dollars}"
            case "link":
                return f"[{self._line(node)}]({node.text.replace('(', '%28').replace(')', '%29')})"
            case "image":
                assert node.image
                name = f"image.{len(self.pictures) + 1}{node.image.suffix}"
                return self._picture(name, node.image.content, node.text)
            case "break":
                return "\\\n"
        return _escape(node.text)

    def _picture(self, name: str, content: bytes, description: str) -> str:
        self.pictures[name] = content
        return f"![{_escape(description)}]({quote(f'{self.folder}/{name}')})"


def _defuse(start: re.Match[str]) -> str:
    return f"{start[1]}\\" if start[1].isdigit() else f"\\{start[1]}"
