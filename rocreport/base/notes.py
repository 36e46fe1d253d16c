"""Warnings for a report's reader, and what a source says of the part that a job read."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """A warning for the reader. `code` is stable, for programs.

    `advice` is for the author. Only the terminal shows it, so it may quote cells that identify people.
    If the message quotes scores, `shared` takes its place in a report on a table that is not public.
    `left_out` counts the rows whose loss it reports. `is_further` marks a note on measures not shown.
    """

    code: str
    message: str
    advice: str = ""
    shared: str = ""
    left_out: int = 0
    is_further: bool = False


@dataclass(frozen=True)
class Provenance:
    """A source's notes and methods for one job. `scores` are those that the job took on two classes."""

    source: str
    notes: Sequence[Note]
    methods: Sequence[str]
    scores: Sequence[str] = ()
