"""Fitting text into a chart without measuring it in a browser."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from rocreport.base.names import printable

SIZE = 13
LINE = 16
_LONGEST = 300
# A word with the marks after it. A capital after a small letter starts another.
_WORD = re.compile(r".+?(?:[ _./-]+|(?<=[a-z])(?=[A-Z])|$)", re.DOTALL)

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
    """Lines no wider than `room`, broken at spaces, after _ - . / or before capitals where there are any."""
    lines: list[str] = []
    rest = printable(text[:1000]).replace("\n", " ").strip()
    while width(rest, size) > room and len(lines) < most:
        fits, used = 0, 0.0
        while (used := used + size * _em(rest[fits])) <= room and fits < len(rest) - 1:
            fits += 1
        space = rest.rfind(" ", 0, fits + 1)
        marked = max(rest.rfind(mark, 0, fits) + 1 for mark in " _-./…")
        humps = (at for at in range(fits, 0, -1) if rest[at - 1].islower() and rest[at].isupper())
        cut = space if space > fits // 3 else marked or next(humps, max(fits, 1))
        lines.append(rest[:cut].rstrip())
        rest = rest[cut:].lstrip()
    if len(lines) < most:
        lines.append(rest)
    elif rest:
        lines[-1] = lines[-1][:-1] + "…"
    return list(map(safe, lines))


def labels(names: Sequence[str], room: float, size: float = SIZE, most: int = 5) -> list[list[str]]:
    """Each name in at most so many lines. One that is too long keeps what tells it from the others.

    Among "Northern district 1" and "Northern district 2", the first becomes "Northern…1".
    """

    def fits(label: str) -> bool:
        return len(wrap(label, room, size, most + 1)) <= most

    names = [name[:_LONGEST] for name in names]
    starts = Counter(name[:end] for name in set(names) for end in range(len(name) + 1))
    fitted: dict[str, str] = {}
    for place, name in enumerate(names, 1):
        label = name
        if not fits(name):
            forks = [at for at in range(len(name)) if starts[name[: at + 1]] < starts[name[:at]]]
            label = next(filter(fits, _abridged(name, forks or [0])), "")
        if name and (not label or fitted.get(label, name) != name):
            label = f"{place}: {name}"
        fitted[label] = name
        names[place - 1] = label
    return [wrap(label, room, size, most) for label in names]


def _abridged(name: str, forks: Sequence[int]) -> Iterator[str]:
    """Ever shorter forms of a name. `forks` are the places at which it parts from other names.

    The words without a fork go first, from the last. Then the others lose their ends.
    """
    words = [range(*word.span()) for word in _WORD.finditer(name)]
    telling = [word for word in words if any(at in word for at in forks)]
    letters = sorted((word.start - at, -at) for word in telling for at in word if at not in forks)
    cuts = [word for word in reversed(words) if word not in telling] + [[-at] for _, at in letters]
    dropped: set[int] = set()
    for cut in cuts:
        dropped.update(cut)
        runs = groupby(range(len(name)), dropped.__contains__)
        yield "".join("…" if is_gap else "".join(name[at] for at in run).strip(" _") for is_gap, run in runs)


def unwrap(lines: Sequence[str]) -> str:
    return re.sub(r"(?<=\w[_/-])\n", "", "\n".join(lines)).replace("\n", " ")


def safe(text: str) -> str:
    """Text that Vega can show. It would take a value such as "constructor" for JavaScript's own."""
    return f"{text} " if text in _INHERITED else printable(text)
