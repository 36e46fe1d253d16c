"""Finding the fenced blocks of language `rocreport` while Python-Markdown converts a page.

Doing it there, not in the page's source, also serves text that snippets include and a blog's excerpts.
"""

import re
import textwrap
from collections.abc import Callable
from types import SimpleNamespace

from markdown import Extension, Markdown  # type: ignore[import-untyped]

# Every fence, code span and comment is matched, so that a block inside one stays as it is.
_FENCE = re.compile(
    r"^(?P<lead>[ \t>]*)(?P<fence>`{3,}|~{3,})(?P<info>[^`\n]*)\n"
    r"(?P<body>.*?)^(?P=lead)(?P=fence)[`~]*[ \t]*$"
    r"|`[^`\n]+`|<!--.*?-->",
    re.MULTILINE | re.DOTALL,
)
_LANGUAGE = re.compile(r"\s*(\{\s*)?\.?rocreport(?![^\s{}])")
_WORD = re.compile(r"(?:<p>)?(rocreportframe\d+x)(?:</p>)?")
_TITLE = re.compile(r"""\btitle=(?:"([^"]*)"|'([^']*)'|([^\s}]+))""")


class Fences(Extension):  # type: ignore[misc]
    """Replaces each block with the HTML that `draw` makes of its body, its title and its whole source."""

    def __init__(self, draw: Callable[[str, str | None, str, Markdown], str]) -> None:
        super().__init__()
        self._draw = draw

    def extendMarkdown(self, md: Markdown) -> None:
        drawn: dict[str, str] = {}

        def mark(match: re.Match[str]) -> str:
            if not match["fence"] or not _LANGUAGE.match(match["info"]):
                return match[0]
            lead, title = match["lead"], _TITLE.search(match["info"])
            body = textwrap.dedent(re.sub(f"(?m)^{re.escape(lead.rstrip())}", "", match["body"]))
            # A plain word passes through Markdown unharmed, even inside tabs and admonitions.
            word = f"rocreportframe{len(drawn)}x"
            drawn[word] = self._draw(body, "".join(title.groups("")) if title else None, match[0], md)
            return f"{lead}\n{lead}{word}\n{lead}"

        def mark_all(lines: list[str]) -> list[str]:
            return _FENCE.sub(mark, "\n".join(lines)).split("\n")

        def fill_in(text: str) -> str:
            return _WORD.sub(lambda match: drawn.get(match[1], match[0]), text)

        # After pymdownx.snippets (32), and before any extension takes fences for code.
        md.preprocessors.register(SimpleNamespace(run=mark_all), "rocreport", 31.5)
        md.postprocessors.register(SimpleNamespace(run=fill_in), "rocreport", 1)
