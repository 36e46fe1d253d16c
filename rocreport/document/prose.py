"""Markdown with TeX math and `{{ }}` values, to tokens in which users' text stays text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from rocreport.base.errors import SpecError
from rocreport.base.numbers import UNDEFINED
from rocreport.document import expressions, mathml
from rocreport.document.assets import Assets

# Stands in for a filter's bar while Markdown looks for the cells of a table.
_BAR = "\U000f007c"


def _value_rule(state: StateInline, silent: bool) -> bool:
    end = state.src.find("}}", state.pos, state.posMax) if state.src.startswith("{{", state.pos) else -1
    if end < 0:
        return False
    if not silent:
        state.push("value", "", 0).content = state.src[state.pos + 2 : end]
    state.pos = end + 2
    return True


_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
# Without spaces or digits beside the dollars, "$5 and $10" stays prose.
_PARSER.use(dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True)
_PARSER.inline.ruler.before("emphasis", "value", _value_rule)


@dataclass
class Prose:
    """Parses text and fills in results. `mistakes` collects each mistake with its line in the text."""

    results: Mapping[str, Any]
    assets: Assets
    mistakes: list[tuple[SpecError, int]] = field(default_factory=list)

    def parse(self, text: str) -> list[Token]:
        """Values become text, and the largest headings h1. `meta` gains an `image`, or math's `mathml`."""
        guarded = re.sub(r"\{\{.{0,1000}?\}\}", lambda match: match[0].replace("|", _BAR), text)
        tokens = _PARSER.parse(guarded)
        headings = [token for token in tokens if token.type.startswith("heading_")]
        largest = min((int(token.tag[1]) for token in headings), default=1)
        for token in headings:
            token.tag = f"h{int(token.tag[1]) - largest + 1}"
        self._fill(tokens, 0)
        return tokens

    def _fill(self, tokens: Sequence[Token], line: int) -> None:
        for token in tokens:
            line = token.map[0] if token.map else line + token.type.endswith("break")
            token.content = token.content.replace(_BAR, "|")
            token.attrs = {
                name: value.replace(_BAR, "|") if isinstance(value, str) else value
                for name, value in token.attrs.items()
            }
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
            token.meta["image"] = self.assets.image(unquote(str(token.attrs["src"])))
        elif token.type.startswith("math_"):
            token.content = re.sub(r"(?s)\{\{(\s.*?)\}\}", self._tex, token.content).strip()
            token.meta["mathml"] = mathml.convert(token.content, display=token.type != "math_inline")

    def _value(self, expression: str) -> str:
        try:
            return expressions.show(expressions.evaluate(expression, self.results))
        except expressions.Undefined:
            return UNDEFINED

    def _tex(self, braces: re.Match[str]) -> str:
        value = self._value(braces[1]).replace("−", "-")
        return value if re.fullmatch(r"-?[0-9.]+", value) else mathml.as_tex(value)
