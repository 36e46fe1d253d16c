"""A section's prose as HTML."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it.token import Token


def render(tokens: Sequence["Token"], top_level: int) -> str:
    """`top_level` is the level of the text's largest headings."""
    from markdown_it import MarkdownIt  # Slow to import, and only prose needs it.

    parser = MarkdownIt("commonmark")
    return str(parser.renderer.render([_ready(token, top_level) for token in tokens], parser.options, {}))


def _ready(token: "Token", top_level: int) -> "Token":
    if token.type.startswith("heading_"):
        return token.copy(tag=f"h{min(6, int(token.tag[1]) + top_level - 1)}")
    if token.type == "math_inline":
        return token.copy(type="html_inline", content=token.meta["mathml"])
    if token.type.startswith("math_"):
        block = f'<span class="math" tabindex="0">{token.meta["mathml"]}</span>'
        return token.copy(type="html_inline", content=block)
    if token.type == "image":
        return token.copy(attrs=token.attrs | {"src": token.meta["image"].url})
    if token.children:
        return token.copy(children=[_ready(child, top_level) for child in token.children])
    return token
