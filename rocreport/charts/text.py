"""Fitting text into a chart without measuring it in a browser."""

import re
import unicodedata
from collections.abc import Sequence

from rocreport.base.names import printable

SIZE = 13
LINE = 16

_INHERITED = {
    "constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "toString",
    "valueOf", "__proto__", "__defineGetter__", "__defineSetter__", "__lookupGetter__", "__lookupSetter__",
}  # fmt: skip


def width(text: str, size: float = SIZE) -> float:
    """A slightly generous estimate, in pixels."""
    return size * sum(map(_em, text))


def _em(character: str) -> float:
    if character in "iljtfr.,:;'|!()[] I":
        return 0.31
    if character in "mwMW%@" or unicodedata.east_asian_width(character) in "WF":
        return 0.95
    return 0.7 if character.isupper() else 0.56


def wrap(text: str, room: float, size: float = SIZE, most: int = 5) -> list[str]:
    """Lines no wider than `room`, broken at spaces or after _ - . / where there are any."""
    lines: list[str] = []
    rest = printable(text[:1000]).replace("\n", " ").strip()
    while width(rest, size) > room and len(lines) < most:
        fits, used = 0, 0.0
        while (used := used + size * _em(rest[fits])) <= room and fits < len(rest) - 1:
            fits += 1
        space = rest.rfind(" ", 0, fits + 1)
        marked = max(rest.rfind(mark, 0, fits) + 1 for mark in " _-./")
        cut = space if space > fits // 3 else marked or max(fits, 1)
        lines.append(rest[:cut].rstrip())
        rest = rest[cut:].lstrip()
    if len(lines) < most:
        lines.append(rest)
    elif rest:
        lines[-1] = lines[-1][:-1] + "…"
    return list(map(safe, lines))


def unwrap(lines: Sequence[str]) -> str:
    return re.sub(r"(?<=\w[_/-])\n", "", "\n".join(lines)).replace("\n", " ")


def safe(text: str) -> str:
    """Vega takes a value that is named like a member of JavaScript's Object for that member."""
    return f"{text} " if text in _INHERITED else printable(text)
