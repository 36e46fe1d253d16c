"""How names are matched, and how they are put into words."""

import json
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from difflib import SequenceMatcher, get_close_matches
from os.path import commonprefix
from pathlib import Path

_NUMERAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+|[0-9]+,0{1,2})(e[+-]?[0-9]{1,3})?")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MIDNIGHT = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})[ tT]00:00(:00(\.0+)?)?")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b"))
# Names the groups that are too small to be shown apart.
OTHER_GROUPS = "Other groups"
# Ends the name of a group that small groups were merged into.
AND_OTHERS = " and others"
# A regular expression for the words that a column's name may use for the individuals in a study.
PERSONS = (
    "pa[ct]iente?|pat|pt|subject|subj|participant|proband|person|individual|respondent|user|customer|member"
    "|speaker|case|donor|animal|mouse|household|family"
)
# Parts of a word that turn its meaning round, though they change few of its letters.
_OPPOSITES = (
    "true/false pos/neg min/max low/high low/upp micro/macro hypo/hyper pre/post sens/spec inter/intra "
    "left/right old/new first/last train/test above/below"
)
_FIGURES = re.compile(r"[0-9]+|[<>≤≥+]|-(?!\w)|(?<!\w)-")
_MOST_CHOICES = 40


def key(name: str) -> str:
    """The form in which labels and columns are compared: case, spacing and Unicode form aside, 1.0 as 1."""
    return cased_key(name.casefold())


def index_of(name: str, names: Sequence[str]) -> int | None:
    """Where a name is among others. Letter case decides only where it must, as under `match: exact`."""
    for form in (cased_key, key):
        if form(name) in (forms := list(map(form, names))):
            return forms.index(form(name))
    return None


def cased_key(name: str) -> str:
    """As `key`, but letter case tells names apart."""
    text = " ".join(unicodedata.normalize("NFC", name.translate(_INVISIBLE)).split())
    if len(text) < 28 and _NUMERAL.fullmatch(text):
        return format((Decimal(text.replace(",", ".")) + 0).normalize(), "f")
    day = _MIDNIGHT.fullmatch(text)
    return day[1] if day else text


def words(name: str) -> str:
    """A column's name as lower-case words: "caseID" and "Case_Id" are both "case id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def by_name(name: str) -> tuple[int, float, str]:
    """A sort key: numbers by size, then words alphabetically."""
    text = key(name)
    return (0, float(text), "") if len(text) < 28 and _NUMERAL.fullmatch(text) else (1, 0.0, text)


def printable(text: str) -> str:
    """Control characters spelt out, so that users' text cannot steer a terminal or break an SVG."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def from_system(text: str) -> str:
    """A file name or an argument, read as UTF-8 even under an ASCII locale."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def to_system(name: str) -> str:
    """A file name that can be opened even under an ASCII locale."""
    return os.fsdecode(name.encode(errors="surrogateescape"))


def beside(folder: Path, name: str) -> Path:
    """Resolves a path in a spec against the spec's folder."""
    return folder / os.path.expanduser(to_system(name.replace("\0", "")))


def quote(value: object) -> str:
    text = " ".join(str(value).splitlines())
    return f'"{text}"' if len(text) <= 80 else f'"{text[:77]}..."'


def spell_path(path: Iterable[str | int]) -> str:
    """A path into the results as an expression writes it: `roc.scores["p 1"].auc`."""
    steps = (
        f".{step}"
        if isinstance(step, str) and step.isidentifier()
        else f"[{json.dumps(step, ensure_ascii=False)}]"
        for step in path
    )
    return "".join(steps).removeprefix(".")


def numbered_apart(names: Iterable[str]) -> list[str]:
    """The names, with -2, -3 and so on after any that repeats an earlier one in any letter case."""
    taken: dict[str, str] = {}
    for name in names:
        unique, number = name, 1
        while unique.casefold() in taken:
            number += 1
            unique = f"{name}-{number}"
        taken[unique.casefold()] = unique
    return list(taken.values())


def listing(items: Iterable[str], last: str = "and", most: int = 12) -> str:
    names = list(items)
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def in_one(titles: Iterable[str]) -> str:
    """Merges similar titles: "Among women" and "Among men" become "Among women and men"."""
    words = [re.findall(r"\s+|,(?!\d)|(?:[^\s,]|,(?=\d))+", pieces) for pieces in dict.fromkeys(titles)]
    start = commonprefix(words)  # noqa: RUF071
    end = commonprefix([pieces[len(start) :][::-1] for pieces in words])[::-1]  # noqa: RUF071
    middles = ["".join(pieces[len(start) : len(pieces) - len(end)]) for pieces in words]
    between = f"{middles[0]} to {middles[-1]}" if middles[4:] else listing(filter(None, middles))
    return "".join([*start, between, *end])


def quoted(names: Iterable[str], last: str = "and", most: int = 12) -> str:
    return listing(map(quote, names), last, most)


def suggest(name: str, known: Iterable[str], what: str = "choices") -> str:
    """The remedy for an unknown name: the known one that it misspells, or else the list."""
    choices = list({key(choice): choice for choice in known if choice}.values())
    if meant := intended(name, choices):
        return f"Did you mean {quote(meant)}?"
    if len(choices) > _MOST_CHOICES:
        choices = list(dict.fromkeys([*_nearest(name, choices), *choices]))
    return f"The {what} are {quoted(choices, most=_MOST_CHOICES)}." if choices else f"There are no {what}."


def intended(name: str, choices: Iterable[str]) -> str | None:
    """The choice that a name misspells, or else the only one that it is the first words of."""
    near, typed = _nearest(name, choices), words(name[:200]).split()
    alike = [choice for choice in near if _FIGURES.findall(key(choice)) == _FIGURES.findall(key(name))]
    if meant := next((choice for choice in alike if _misspells(typed, words(choice).split())), None):
        return meant
    longer = [choice for choice in alike if words(choice).split()[: len(typed)] == typed]
    return longer[0] if len(longer) == 1 else None


def _nearest(name: str, choices: Iterable[str]) -> list[str]:
    spelt = {key(choice): choice for choice in choices}
    return [
        spelt[match] for match in get_close_matches(key(name)[:200], list(spelt)[:2000], _MOST_CHOICES, 0.5)
    ]


def _likeness(first: str, second: str) -> float:
    return SequenceMatcher(None, first, second).ratio()


def _misspells(typed: list[str], meant: list[str]) -> bool:
    """Compares word by word, since most letters of "true_positive" are those of "false_positive"."""
    if len(typed) == len(meant):
        return all(map(_is_slip, typed, meant))
    first, second = "".join(typed), "".join(meant)
    return abs(len(first) - len(second)) <= 1 and _likeness(first, second) > 0.85 and _is_slip(first, second)


def _is_slip(typed: str, meant: str) -> bool:
    """Whether one word is a slip of the hand for the other, and not another word that looks like it."""
    if sorted(typed) == sorted(meant):
        return _likeness(typed, meant) >= 0.5
    shorter, longer = sorted((typed, meant), key=len)
    # A slip seldom changes the first letter, as from "height" to "weight". An "a" in front negates.
    if typed[0] != meant[0] and (longer[1:] != shorter or longer[0] == "a"):
        return False
    # In an abbreviation such as "fpr", every letter is a word.
    if len(shorter) <= 3 and (len(typed) == len(meant) or len(typed) > len(meant) + 1):
        return False
    pairs = [pair.split("/")[::way] for pair in _OPPOSITES.split() for way in (1, -1)]
    is_opposite = any(a in typed and b in meant and a not in meant and b not in typed for a, b in pairs)
    return not is_opposite and _likeness(typed, meant) >= 0.65


def is_bare(label: str) -> bool:
    """Whether a class's label is a code, such as 1 or true, that would not read as a name."""
    return bool(re.match(r"[+-]?[0-9.]+( or |,|$)", label)) or key(label) in ("true", "false", "yes", "no")


def in_prose(label: str) -> str:
    """A class's label in a sentence: "malignant", but "class 1"."""
    return f"class {label}" if is_bare(label) else label


def stopped(title: str) -> str:
    """The text with a full stop, unless it already ends a sentence."""
    return title if title.endswith((".", "?", "!")) else f"{title}."


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"
