"""What a build is doing now, for a terminal to show."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# The steps under way, from the outermost. None while nobody is watching.
_steps: ContextVar[list[str] | None] = ContextVar("steps", default=None)


@contextmanager
def watched() -> Iterator[list[str]]:
    """A list that always holds the steps under way. Another thread may read it."""
    steps: list[str] = []
    token = _steps.set(steps)
    try:
        yield steps
    finally:
        _steps.reset(token)


@contextmanager
def within(step: str) -> Iterator[None]:
    """Names the work of a block."""
    steps = _steps.get()
    if steps is None:
        steps = []
    depth = len(steps)
    steps.append(step)
    try:
        yield
    finally:
        del steps[depth:]
