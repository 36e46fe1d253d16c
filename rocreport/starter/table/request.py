"""What the user said about a table with flags, and the questions that more flags would answer."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

# Pairs of a flag's name and its value.
Flags = Sequence[tuple[str, str]]
# The flags that name the columns of the design.
DESIGN = ("count", "weight", "cluster", "strata", "fold", "reader", "run", "imputation", "time")


@dataclass(frozen=True)
class Request:
    """A table and the flags of `init` or `build`, by their names. `truth` is a second table."""

    table: Path
    label: str | None = None
    positive: str | None = None
    negative: Sequence[str] = ()
    competing: Sequence[str] = ()
    score: Sequence[str] = ()
    ignore: Sequence[str] = ()
    missing: Sequence[str] = ()
    keep: Sequence[str] = ()
    count: str | None = None
    weight: str | None = None
    cluster: str | None = None
    strata: str | None = None
    fold: Sequence[str] = ()
    reader: str | None = None
    run: str | None = None
    imputation: str | None = None
    time: Sequence[str] = ()
    horizon: Sequence[str] = ()
    names: Sequence[str] | None = None
    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    public: bool | None = None
    truth: Path | None = None
    truth_names: Sequence[str] | None = None

    @property
    def design(self) -> dict[str, list[str]]:
        """The columns of each part of the design that a flag gives."""
        given = {option: names for option in DESIGN if (names := getattr(self, option))}
        return {option: [typed] if isinstance(typed, str) else [*typed] for option, typed in given.items()}

    def answered(self, flags: Flags) -> "Request":
        """The request with these further flags, except --horizon, whose value cannot be guessed."""
        changes: dict[str, Any] = {}
        for name, value in flags:
            earlier = changes.get(name, getattr(self, name))
            changes[name] = [*earlier, value] if isinstance(earlier, list | tuple) else value
        changes.pop("horizon", None)
        return replace(self, **changes)


class Answer(NamedTuple):
    """`condition` completes "If ...", and says when these flags are right."""

    condition: str
    flags: Flags


@dataclass(frozen=True)
class Doubt:
    """Something that the table leaves open. The likeliest answer is first, and `init` may `guess` it."""

    problem: str
    answers: Sequence[Answer]
    guess: bool = True


class Question(Exception):
    """No report would be right without an answer to these doubts."""

    def __init__(self, *doubts: Doubt) -> None:
        self.doubts = doubts

    def lines(self, command: Sequence[str]) -> list[str]:
        """Each answer as a whole command, which gives the other doubts their likeliest answers."""
        lines = []
        for doubt in self.doubts:
            lines.append(doubt.problem)
            for answer in doubt.answers:
                chosen = (answer if other is doubt else other.answers[0] for other in self.doubts)
                flags = chain.from_iterable(reply.flags for reply in chosen)
                words = [word for name, value in flags for word in (f"--{name}", value)]
                lines += [f"  If {answer.condition}:", f"    {shlex.join([*command, *words])}"]
        return lines
