"""Warnings for a report's reader, and what a source says of the part that a job read."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """A warning for the reader. `code` is stable, for programs.

    `advice` is for the author. Only the terminal shows it, so it may quote cells that identify people.
    `shared` replaces a message that quotes scores, unless the table is public. `left_out` is the number of
    rows that the note reports as dropped. A note that `is_further` concerns measures that the page omits.
    """

    code: str
    message: str
    advice: str = ""
    shared: str = ""
    left_out: int = 0
    is_further: bool = False


@dataclass(frozen=True)
class Provenance:
    """A source's notes and methods for one job. `scores` are those that the job judged on two classes."""

    source: str
    notes: Sequence[Note]
    methods: Sequence[str]
    scores: Sequence[str] = ()
