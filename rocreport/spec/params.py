"""`params`, and the `{{ }}` expressions over them that a spec's values may hold."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rocreport.base import limits
from rocreport.base.errors import Keys, SpecError
from rocreport.base.names import quote
from rocreport.base.options import Ratio
from rocreport.spec.given import Setting
from rocreport.spec.parsing import YamlDocument

_BRACES = re.compile(r"\{\{(.*?)\}\}", re.DOTALL)
_ONE_PARAMETER = re.compile(r"\s*\{\{\s*params\.\w+\s*\}\}\s*")
# The keys of Vega-Lite whose text is an expression.
_VEGA_CODE = re.compile(r"calculate|filter|test|not|and|or|signal|update|expr|\w+Expr")


def shown(value: Any) -> str:
    """A value as it reads inside a text."""
    from rocreport.document import expressions  # Jinja2 is slow to import, and most specs need none.

    return expressions.show(value)


@dataclass
class Params(Mapping[str, Any]):
    """The parameters of a `document`. Each is evaluated when it is first read, unless it is `given`.

    It also records, by path in the spec, what messages need: `uses` has the parameters that each value read,
    `copies` the values that are just one parameter, and `renamed` each computed key as it was written.
    """

    document: YamlDocument
    given: Mapping[str, Setting]
    uses: dict[Keys, list[str]] = field(default_factory=dict)
    copies: set[Keys] = field(default_factory=set)
    renamed: dict[Keys, Keys] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    _known: dict[str, Any] = field(default_factory=dict)
    _filling: list[Keys] = field(default_factory=list)
    _characters: int = 0

    def __iter__(self) -> Iterator[str]:
        return iter(self.document.value.get("params") or ())

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __contains__(self, name: object) -> bool:
        return name in (self.document.value.get("params") or ())

    def __getitem__(self, name: str) -> Any:
        if self._filling and name not in (read := self.uses[self._filling[-1]]):
            read.append(name)
        if name not in self._known:
            if any(path[:2] == ("params", name) for path in self._filling):
                raise SpecError(f"The parameter {quote(name)} is made from itself. Give it a value.")
            value = self.document.value["params"][name]
            value = self.given[name].value if name in self.given else self.filled(value, ("params", name))
            self._known[name] = _as_data(value)
        return self._known[name]

    def origin(self, name: str) -> tuple[YamlDocument, Keys]:
        """Where a parameter's value was written."""
        if setting := self.given.get(name):
            return setting.document.origin(setting.path)
        return self.document.origin(("params", name))

    def behind(self, paths: Sequence[Keys]) -> list[str]:
        """The parameters that the values at these paths depend on, directly or through other parameters."""
        names = list(dict.fromkeys(name for path in paths for name in self.uses.get(path, ())))
        for name in names:
            for path, read in self.uses.items():
                if path[:2] == ("params", name):
                    names += [other for other in read if other not in names]
        return names

    def filled(self, value: Any, path: Keys) -> Any:
        """The value with its expressions evaluated. Their results are not searched for more expressions."""
        if isinstance(value, list):
            return [self.filled(item, (*path, at)) for at, item in enumerate(value)]
        if isinstance(value, dict):
            return self._mapping(value, path)
        is_prose = path[::2] == ("jobs", "text") and len(path) == 3
        return self._text(value, path) if isinstance(value, str) and "{{" in value and not is_prose else value

    def _mapping(self, given: dict[str, Any], path: Keys) -> dict[str, Any]:
        mapping = {}
        for name, value in given.items():
            key = shown(self._text(name, (*path, name, "{{"))) if "{{" in name else name
            if key in mapping:
                self._report(SpecError(f"Two keys here come to {quote(key)}. Keep one.", *path, name))
            if key != name:
                self.renamed[*path, key] = *path, name
            mapping[key] = self.filled(value, (*path, name))
        return mapping

    def _report(self, mistake: SpecError) -> None:
        self.problems.append(self.document.explain(mistake))

    def _text(self, text: str, path: Keys) -> Any:
        if (end := text.rfind("}}") + 2) == 1 or self.document.origin(path)[0].is_data:
            return text
        pieces: list[Any] = _BRACES.split(text[:end])
        pieces[-1] += text[end:]
        if "$" in text and not any("params" in piece or "{{" in piece for piece in pieces[1::2]):
            return text  # TeX, such as $10^{{-3}}$
        is_whole = len(pieces) == 3 and not (pieces[0] + pieces[2]).strip()
        self.uses[path] = []
        self._filling.append(path)
        try:
            is_copy = bool(_ONE_PARAMETER.fullmatch(text))
            pieces[1::2] = [self._evaluate(piece, may_be_null=is_copy) for piece in pieces[1::2]]
        except SpecError as mistake:
            message = mistake.message
            for name in self.uses[path]:
                # A list that serves as a key was most likely meant to be taken one value at a time.
                if isinstance(mistake.found, list) and self._known.get(name) == mistake.found:
                    message += f" For a report on each value of {quote(name)}, add --each {name}."
            self._report(SpecError(message, *path))
            return text
        finally:
            self._filling.pop()
        if _is_code(path):
            return _as_code(pieces)
        if is_copy:
            self.copies.add(path)
        return pieces[1] if is_whole else "".join(map(shown, pieces))

    def _evaluate(self, expression: str, *, may_be_null: bool) -> Any:
        from rocreport.document import expressions

        remedy = "Only `params` is known here, as in `params.site`"
        try:
            value = _as_data(expressions.evaluate(expression, {"params": self}, remedy))
        except expressions.Undefined as undefined:
            if may_be_null:
                return None
            problem = f"{quote(expression.strip())} has no value, since {undefined}"
            raise SpecError(f"{problem}. Give its parameters other values.") from None
        self._characters += len(repr(value))
        if self._characters > limits.SPEC_BYTES:
            problem = f"The spec's expressions give more than the limit of {limits.SPEC_BYTES:,} characters"
            raise self.document.error(f"{problem}. Use fewer.", *self._filling[-1])
        return value


def _as_data(value: Any) -> Any:
    """The value in YAML's own types. Text such as 1/3 becomes a number that still prints as it was typed."""
    if isinstance(value, Mapping):
        return {str(name): _as_data(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_data, value))
    return value if value is None or isinstance(value, int | float) else Ratio.if_one(str(value))


def _is_code(path: Keys) -> bool:
    """Whether the value is itself an expression: a check, or one of Vega's."""
    last = next(step for step in reversed(path) if isinstance(step, str))
    is_check = path[0] == "checks" and last in ("checks", "that")
    return is_check or ("vega_lite" in path and bool(_VEGA_CODE.fullmatch(last)))


def _as_code(pieces: Sequence[Any]) -> str:
    """Joins code and values in turn. Each value becomes a literal, so that it cannot inject code."""
    code, open_quote = "", ""
    for at, piece in enumerate(pieces):
        if at % 2 == 0:
            code += piece
            for mark in re.findall(r"""\\.|(['"])""", piece, re.DOTALL):
                open_quote = "" if mark == open_quote else open_quote or mark
        elif open_quote:
            code += json.dumps(shown(piece), ensure_ascii=False)[1:-1].replace("'", "\\'")
        elif code.endswith("."):
            code = f"{code[:-1]}[{json.dumps(shown(piece), ensure_ascii=False)}]"
        else:
            code += json.dumps(piece, ensure_ascii=False)
    return code


def as_written(value: Any, braces: str = "{{") -> Any:
    """The value as a spec would write it: fractions as text, and `braces` in place of each `{{`."""
    if isinstance(value, dict):
        return {as_written(name, braces): as_written(item, braces) for name, item in value.items()}
    if isinstance(value, list):
        return [as_written(item, braces) for item in value]
    return str(value).replace("{{", braces) if isinstance(value, str | Ratio) else value


@dataclass
class Filled(YamlDocument):
    """A spec whose expressions are evaluated. A mistake in such a value is traced back to its parameters."""

    params: Params = field(kw_only=True)

    def explain(self, mistake: SpecError, *, line: int = 0) -> str:
        params, path, message = self.params, mistake.path, mistake.message
        written = next(
            (params.renamed[at] + path[len(at) :] for at in params.renamed if path[: len(at)] == at), path
        )
        # The expression that gave the faulty value, or else those inside that value. A whole job or source
        # may well be at fault for another reason than its expressions.
        around = [at for at in params.uses if written[: len(at)] == at and not mistake.on_key]
        within = [at for at in params.uses if at[: len(written)] == written and len(written) > 2]
        names = params.behind(around or within)
        if around and len(params.uses[around[0]]) == 1:
            name, *others = names
            document, at = params.origin(name)
            if around[0] in params.copies and document.values:
                at += written[len(around[0]) :]
            message += f" The parameter {quote(name)} is used at {self.place(path)}."
            if isinstance(params[name], list) and isinstance(mistake.found, list):
                message += f" For a report on each of its values, add --each {name}."
            return document.explain(SpecError(message + self._values(others), *at))
        if not len(params) and "{{" in message and "params" in message:  # It quotes an unfilled expression.
            message += " To use a parameter, declare it under `params`."
        return super().explain(
            SpecError(message + self._values(names), *path, on_key=mistake.on_key), line=line
        )

    def _values(self, names: Sequence[str]) -> str:
        sentences = []
        for name in names[:5]:
            document, at = self.params.origin(name)
            sentences.append(
                f" The parameter {quote(name)} is {quote(shown(self.params[name]))} ({document.place(at)})."
            )
        return "".join(sentences)

    def naming(self, path: Keys) -> YamlDocument:
        """The document that spells out the file name at this path. A relative name counts from its folder."""
        if path in self.params.copies:
            return self.params.origin(self.params.uses[path][0])[0]
        return self.origin(path)[0]
