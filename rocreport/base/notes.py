"""Warnings for a report's reader."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """A warning for the reader. `code` is stable, for programs."""

    code: str
    message: str
