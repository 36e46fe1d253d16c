"""Finding the fenced blocks of language `rocreport` while Python-Markdown converts a page.

Doing it there, not in the page's source, also serves text that snippets include and a blog's excerpts.
"""

import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field

from markdown import Extension, Markdown  # type: ignore[import-untyped]

# Every fence, code span and comment is matched, so that a block inside one stays as it is.
_FENCE = re.compile(
    r"^(?P<lead>[ \t>]*)(?P<fence>`{3,}|~{3,})(?P<info>[^`\n]*)\n"
    r"(?P<body>.*?)^(?P=lead)(?P=fence)[`~]*[ \t]*$"
    r"|`[^`\n]+`|<!--.*?-->",
    re.MULTILINE | re.DOTALL,
)
_LANGUAGE = re.compile(r"\s*(\{\s*)?\.?rocreport(?![^\s{}])")
_TITLE = re.compile(r"""\btitle=(?:"([^"]*)"|'([^']*)'|([^\s}]+))""")


@dataclass(frozen=True)
class Fence:
    """`source` is the whole block as it was typed."""

    body: str
    title: str | None
    source: str


Draw = Callable[[Fence, Markdown], str]


class Fences(Extension):  # type: ignore[misc]
    """Replaces each block with the HTML that `draw` gives."""

    def __init__(self, draw: Draw) -> None:
        super().__init__()
        self._draw = draw

    def extendMarkdown(self, md: Markdown) -> None:
        find = _Find(md, self._draw)
        # After pymdownx.snippets (32), and before any extension takes fences for code.
        md.preprocessors.register(find, "rocreport", 31.5)
        md.postprocessors.register(_Fill(find.drawn), "rocreport", 1)


@dataclass
class _Find:
    md: Markdown
    draw: Draw
    drawn: dict[str, str] = field(default_factory=dict)

    def run(self, lines: list[str]) -> list[str]:
        return _FENCE.sub(self._replace, "\n".join(lines)).split("\n")

    def _replace(self, found: re.Match[str]) -> str:
        if not found["fence"] or not _LANGUAGE.match(found["info"]):
            return found[0]
        body = textwrap.dedent(re.sub(f"(?m)^{re.escape(found['lead'].rstrip())}", "", found["body"]))
        title = _TITLE.search(found["info"])
        # A plain word passes through Markdown unharmed, even inside tabs and admonitions.
        word = f"rocreportframe{len(self.drawn)}x"
        self.drawn[word] = self.draw(
            Fence(body, "".join(title.groups("")) if title else None, found[0]), self.md
        )
        return f"{found['lead']}\n{found['lead']}{word}\n{found['lead']}"


@dataclass
class _Fill:
    drawn: dict[str, str]

    def run(self, text: str) -> str:
        word = r"(?:<p>)?(rocreportframe\d+x)(?:</p>)?"
        return re.sub(word, lambda found: self.drawn.get(found[1], found[0]), text)
