"""Warnings for a report's reader."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """A warning for the reader. `code` is stable, for programs.

    `advice` is for the author. Only the terminal shows it, so it may quote cells that identify people.
    """

    code: str
    message: str
    advice: str = ""
