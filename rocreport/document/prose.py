"""Markdown with TeX math and `{{ }}` values, to HTML in which users' text stays text."""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import listing, quote
from rocreport.base.numbers import UNDEFINED
from rocreport.document import expressions, mathml
from rocreport.sources.readers.files import beside

_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp", ".svg": "svg+xml"}
# Stands in for a filter's bar while Markdown looks for the cells of a table.
_BAR = "\U000f007c"


@dataclass
class Assets:
    """The files that a spec pulls into its page."""

    folder: Path
    used: dict[str, Path] = field(default_factory=dict)

    def read(self, name: str) -> bytes:
        path = self.used[name] = beside(self.folder, name)
        try:
            with path.open("rb") as stream:
                content = stream.read(limits.IMAGE_BYTES + 1)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise SpecError(f"Cannot read {quote(name)}: {reason}. Paths are relative to the spec.") from None
        if len(content) > limits.IMAGE_BYTES:
            raise SpecError(
                f"{quote(name)} is larger than the limit of {limits.IMAGE_BYTES:,} bytes. Shrink it."
            )
        return content

    def image(self, name: str) -> str:
        if name.startswith("data:image/"):
            return name
        if re.match(r"([a-z]+:)?//", name, re.IGNORECASE):
            raise SpecError(
                f"The image {quote(name)} is remote, and a report loads nothing. Save it beside the spec."
            )
        if (kind := _IMAGES.get(Path(name).suffix.lower())) is None:
            raise SpecError(
                f"{quote(name)} is not an image. Give a file that ends in {listing(_IMAGES, 'or')}."
            )
        return f"data:image/{kind};base64,{base64.b64encode(self.read(name)).decode()}"


def _value_rule(state: StateInline, silent: bool) -> bool:
    if (
        not state.src.startswith("{{", state.pos)
        or (end := state.src.find("}}", state.pos, state.posMax)) < 0
    ):
        return False
    if not silent:
        state.push("value", "", 0).content = state.src[state.pos + 2 : end]
    state.pos = end + 2
    return True


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    # Without spaces or digits beside the dollars, "$5 and $10" stays prose.
    parser.use(
        dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True
    )
    parser.inline.ruler.before("emphasis", "value", _value_rule)
    return parser


@dataclass
class Prose:
    """`mistakes` holds each one with the line of the text that it is on."""

    results: Mapping[str, Any]
    assets: Assets
    mistakes: list[tuple[SpecError, int]] = field(default_factory=list)

    def render(self, text: str, top_level: int) -> str:
        """`top_level` is the HTML level of the text's largest headings."""
        guarded = re.sub(r"\{\{.{0,1000}?\}\}", lambda found: found[0].replace("|", _BAR), text)
        tokens = _parser().parse(guarded)
        headings = [token for token in tokens if token.type.startswith("heading_")]
        shift = top_level - min((int(token.tag[1]) for token in headings), default=0)
        for token in headings:
            token.tag = f"h{min(6, int(token.tag[1]) + shift)}"
        self._fill(tokens, 0)
        rendered: str = _parser().renderer.render(tokens, _parser().options, {})
        return rendered.replace(_BAR, "|")

    def _fill(self, tokens: Sequence[Token], line: int) -> None:
        for token in tokens:
            line = token.map[0] if token.map else line + token.type.endswith("break")
            token.content = token.content.replace(_BAR, "|")
            try:
                self._fill_one(token)
            except SpecError as mistake:
                self.mistakes.append((mistake, line))
            self._fill(token.children or (), line)

    def _fill_one(self, token: Token) -> None:
        if token.type == "value":
            token.type, token.content = "text", self._value(token.content)
        elif token.type == "text" and "{{" in token.content:
            raise SpecError("A `{{` is not closed. End it with `}}`, or put it in backticks to show it.")
        elif token.type == "image":
            token.attrs["src"] = self.assets.image(unquote(str(token.attrs["src"])))
        elif token.type.startswith("math_"):
            tex = re.sub(
                r"\{\{(\s.*?)\}\}", lambda found: self._tex(found[1]), token.content, flags=re.DOTALL
            )
            display = token.type != "math_inline"
            markup = mathml.convert(tex.strip(), display=display)
            token.type = "html_inline"
            token.content = f'<span class="math" tabindex="0">{markup}</span>' if display else markup

    def _value(self, expression: str) -> str:
        try:
            return expressions.show(expressions.evaluate(expression, self.results))
        except expressions.Undefined:
            return UNDEFINED

    def _tex(self, expression: str) -> str:
        value = self._value(expression).replace("−", "-")
        if re.fullmatch(r"-?[0-9.]+", value):
            return value
        # Entities pass through the converter untouched, so no character of the value can act as TeX.
        return r"\text{" + "".join(c if c.isalnum() else f"&#x{ord(c):X};" for c in value) + "}"
