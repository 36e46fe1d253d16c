"""How names are matched, and how names and numbers are put into words."""

import difflib
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal

UNDEFINED = "undefined"
_NUMERAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+|[0-9]+,0{1,2})(e[+-]?[0-9]{1,3})?")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b"))


def key(name: str) -> str:
    """What two spellings of a label or column share: no case, spacing or Unicode form; 1.0 is 1."""
    text = " ".join(unicodedata.normalize("NFC", name.translate(_INVISIBLE).casefold()).split())
    if len(text) < 28 and _NUMERAL.fullmatch(text):
        return format((Decimal(text.replace(",", ".")) + 0).normalize(), "f")
    return text


def by_name(name: str) -> tuple[int, float, str]:
    """Sorts numbers by size, then words by the alphabet."""
    text = key(name)
    return (0, float(text), "") if len(text) < 28 and _NUMERAL.fullmatch(text) else (1, 0.0, text)


def printable(text: str) -> str:
    """Control characters spelt out, so that users' text cannot steer a terminal or break an SVG."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def from_system(text: str) -> str:
    """A file name or an argument, read as UTF-8 even under an ASCII locale."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def to_system(name: str) -> str:
    """A file name that can be opened even under an ASCII locale."""
    return os.fsdecode(name.encode(errors="surrogateescape"))


def quote(value: object) -> str:
    text = " ".join(str(value).splitlines())
    return f'"{text}"' if len(text) <= 80 else f'"{text[:77]}..."'


def listing(items: Iterable[str], last: str = "and", most: int = 12) -> str:
    names = list(items)
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def quoted(names: Iterable[str], last: str = "and", most: int = 12) -> str:
    return listing(map(quote, names), last, most)


def suggest(name: str, known: Iterable[str], what: str = "choices") -> str:
    """The remedy for an unknown name: the nearest known one, or else the list."""
    spelt = {key(each): each for each in known if each}
    if close := difflib.get_close_matches(key(name)[:200], list(spelt)[:2000], n=1):
        return f"Did you mean {quote(spelt[close[0]])}?"
    return f"The {what} are {quoted(spelt.values(), most=25)}." if spelt else f"There are no {what}."


def in_prose(label: str) -> str:
    """A class in a sentence, where a bare 1 or true would not read as a name."""
    is_bare = re.match(r"[+-]?[0-9.]+( or |,|$)", label) or key(label) in ("true", "false", "yes", "no")
    return f"class {label}" if is_bare else label


def stopped(title: str) -> str:
    """A title that leads into other text."""
    return title if title.endswith((".", "?", "!")) else f"{title}."


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def number(value: float | None, digits: int = 4) -> str:
    """`digits` significant digits, but whole numbers in full."""
    if value is None or math.isnan(value):
        return UNDEFINED
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if isinstance(value, int) or 10**digits - 0.5 <= abs(value) < 1e15:
        return f"{round(value):,}".replace("-", "−")
    return re.sub(r"e(-?)\+?0*", r"e\1", f"{value + 0.0:.{digits}g}").replace("-", "−")


def exact(value: float) -> str:
    """A number that the user typed, as typed."""
    return number(value, 15)


def fixed(value: float | None, places: int = 3) -> str:
    """A fixed number of decimals, with more where those would turn a near miss into 0 or 1."""
    if value is None or not math.isfinite(value) or 0 < abs(value) < 1e-6 or abs(value) >= 1e15:
        return number(value, 2)
    while places < 9 and round(value, places) in (0, 1) and value not in (0, 1) and abs(value) < 1:
        places += 1
    return f"{value + 0.0:,.{places}f}".replace("-", "−")


def percent(value: float | None, places: int = 1) -> str:
    if value is None or not math.isfinite(value):
        return number(value)
    if 0 < abs(value) < 1e-8:
        return f"{number(100 * value, 2)}%"
    while places < 7 and round(100 * value, places) in (0, 100) and value not in (0, 1):
        places += 1
    return f"{100 * value + 0.0:.{places}f}%".replace("-", "−")


def span(interval: Sequence[float] | None, places: int = 3) -> str:
    if interval is None:
        return UNDEFINED
    return f"{fixed(interval[0], places)} to {fixed(interval[1], places)}"


def level(confidence: float) -> str:
    return f"{100 * confidence:g}%"


def estimate(value: float | None, interval: Sequence[float] | None, confidence: float) -> str:
    """An estimate in a sentence: 0.731 (95% CI 0.630 to 0.833)."""
    return fixed(value) + (f" ({level(confidence)} CI {span(interval)})" if interval else "")


def p_value(p: float | None, *, named: bool = False) -> str:
    if p is not None and p < 0.001:
        return "p < 0.001" if named else "< 0.001"
    return f"p = {fixed(p)}" if named else fixed(p)


def digits_apart(values: Iterable[float], spread: float, least: int = 5) -> int:
    """Significant digits that tell points apart on a scale of `spread`, however far from zero it lies."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    if not (largest > 0 and 0 < spread < math.inf):
        return least
    return min(15, max(least, 4 + math.ceil(math.log10(largest) - math.log10(spread))))
