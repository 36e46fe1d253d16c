"""What a build is doing now, for a terminal to show."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# The steps under way, from the outermost, and whom to tell when another outermost one starts.
_watch: ContextVar[tuple[list[str], Callable[[], object]] | None] = ContextVar("watch", default=None)


@contextmanager
def watched(steps: list[str], started: Callable[[], object]) -> Iterator[None]:
    """Keeps the steps that are under way in this list, which another thread may read."""
    token = _watch.set((steps, started))
    try:
        yield
    finally:
        _watch.reset(token)


@contextmanager
def within(step: str) -> Iterator[None]:
    """Names the work of a block."""
    steps, started = _watch.get() or ([], str)
    depth = len(steps)
    steps.append(step)
    if not depth:
        started()
    try:
        yield
    finally:
        del steps[depth:]


def counted(items: Sequence[T], noun: str) -> Iterator[T]:
    """The items, each under a step such as "value 3 of 20"."""
    for number, item in enumerate(items, 1):
        with within(f"{noun} {number:,} of {len(items):,}"):
            yield item


def reading(pieces: Iterable[T], size: Callable[[T], int]) -> Iterator[T]:
    """The pieces of a table, under a step that counts the rows read so far."""
    pieces, rows = iter(pieces), 0
    while True:
        with within(f"{rows:,} rows read"):
            if (piece := next(pieces, None)) is None:
                return
            rows += size(piece)
            yield piece
