"""An outline as GitHub's Markdown: a whole report with its pictures, or a summary for a pull request."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from rocreport.document.model import Document
from rocreport.writers.outline import Caption, Node, Outline

_DPI = 200
_CHANGES = 10
# GitHub refuses a comment of over 65,536 characters. This leaves room for a line of the workflow's own.
_COMMENT_BYTES = 65_000
_LONGEST_TEXT, _FEWEST_CHECKS = 2_000, 20
# GitHub finds mentions and references after it has undone any escape, so only an invisible space stops them.
_REFERENCE = re.compile(r"(?i)@(?=\w)|(#|\bGH-)(?=[0-9])")
# GitHub garbles a bare <, refuses \operatorname, and in a table takes \| for a plain bar.
_TEX = re.compile(r"\\operatorname\*?\s*\{([^{}]*)\}|\\.|%.*| ?< ?")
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
    """A summary that fits a comment. To fit, it drops the last checks, and then cuts long texts."""
    checks, longest = len(document.checks), _LONGEST_TEXT
    while len(comment := _comment(document, checks, longest)) > _COMMENT_BYTES:
        if checks > _FEWEST_CHECKS:
            checks = checks * 9 // 10
        else:
            longest //= 2
    return comment


def _comment(document: Document, checks: int, longest: int) -> bytes:
    whole = list(Outline(document).review_summary(_CHANGES, checks))
    text = _MarkdownWriter("").blocks(shortened := [_shortened(node, longest) for node in whole])
    if shortened != whole:
        text += "\n\nText that ends in … was cut for lack of room. The report has all of it."
    return _REFERENCE.sub("\\g<0>\u200b", f"{text}\n").encode()


def _shortened(node: Node, longest: int) -> Node:
    if node.kind == "note" and len(node.plain) > longest:  # Its backticks can make any number of pieces.
        return replace(node, children=[Node("text", text=f"{node.plain[:longest]}…")])
    text = f"{node.text[:longest]}…" if len(node.text) > longest else node.text
    return replace(
        node, text=text, children=node.children and [_shortened(child, longest) for child in node.children]
    )


def _tex(tex: str) -> str:
    """The TeX in spellings that GitHub takes, and without comments, which would swallow a joined line."""

    def respelt(token: re.Match[str]) -> str:
        if token[1] is not None:
            return f"\\mathop{{\\mathrm{{{token[1]}}}}}"
        return "" if token[0][0] == "%" else {"<": " < ", "\\|": "\\Vert "}.get(token[0].strip(), token[0])

    return _TEX.sub(respelt, tex).strip()


def _code(text: str) -> str:
    space = " " if "`" in text else ""
    return f"{_ticks(text, 1)}{space}{text}{space}{_ticks(text, 1)}"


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
                return f"```math\n{_tex(node.text)}\n```"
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
            # In a list GitHub shows fenced math as code.
            blocks = (
                Node("paragraph", [child]) if child.kind == "math_block" else child for child in item.children
            )
            items.append(_indent(self.blocks(blocks), marker, " " * len(marker)))
        return "\n".join(items)

    def _table(self, node: Node) -> str:
        rows = [[_BARE_BAR.sub(r"\\|", self._line(cell)) for cell in row.children] for row in node.children]
        for row, cells in zip(node.children, rows, strict=True):
            cells[0] = "&emsp;" * row.indented + cells[0]
        rows.insert(1, [_RULERS[align] for align in node.aligns])
        table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        return f"{_caption(node.caption)}\n\n{table}" if node.caption else table

    def _line(self, node: Node) -> str:
        line, after_math = "", False
        for child in node.children:
            piece, is_math = self._piece(child), child.kind.startswith("math")
            # GitHub misses math that touches a word, as in "the $n$th". An empty comment parts them unseen.
            touches = re.fullmatch(r"[^\s(]", line[-1:]) if is_math else after_math and piece[:1].isalnum()
            line, after_math = f"{line}<!-- -->{piece}" if touches else line + piece, is_math
        return line

    def _piece(self, node: Node) -> str:
        match node.kind:
            case "strong" | "em" | "struck":
                return f"{_MARKS[node.kind]}{self._line(node)}{_MARKS[node.kind]}"
            case "code":
                return _code(node.text)
            case "math" | "math_block":
                style = "" if node.kind == "math" else "\\displaystyle "
                return f"${_code(style + ' '.join(_tex(node.text).split()))}$"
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
