"""Spells an option in a message as the caller would give it: as a key of a spec, a flag or an argument."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Literal

Style = Literal["spec", "flags", "arguments"]

# Messages are made far below the command or the function that was called.
# The mapping has the caller's name for each option that they can give.
_terms: ContextVar[tuple[Style, Mapping[str, str]]] = ContextVar("terms", default=("spec", {}))


@contextmanager
def _using(style: Style, names: Mapping[str, str]) -> Iterator[None]:
    token = _terms.set((style, names))
    try:
        yield
    finally:
        _terms.reset(token)


def using_terms(style: Style, options: Iterable[str]) -> AbstractContextManager[None]:
    """Within the block, the caller has written no spec, and can give only these options."""
    return _using(style, {option: option for option in options})


def renaming(option: str, name: str) -> AbstractContextManager[None]:
    """Within the block, the caller gives an option by another name, as they do for a second table."""
    style, names = _terms.get()
    return _using(style, {**names, option: name})


def has_spec() -> bool:
    return _terms.get()[0] == "spec"


def spell_option(name: str, value: str | list[str] | None = None, where: str = "") -> str:
    """`decimal: ","`, `--decimal ","` or `decimal=","`. `where` is its place in a spec: "in the source"."""
    style, available = _terms.get()
    if name not in available:
        spelt = f"{name}: {_as_yaml(value)}".strip()
        return f"`{spelt}` {where}".strip() + ("" if style == "spec" else " (in a spec)")
    name = available[name]
    if style == "arguments":
        return f"`{name}={'' if value is None else json.dumps(value, ensure_ascii=False)}`"
    spelt = f"--{name} {','.join(value) if isinstance(value, list) else _as_yaml(value)}"
    return f"`{spelt.strip()}`"


def _as_yaml(value: str | list[str] | None) -> str:
    if isinstance(value, list):
        return f"[{', '.join(value)}]"
    if not value or value.isidentifier():
        return value or ""
    return f"'{value}'" if "%" in value else f'"{value}"'
