"""Messages and progress, on streams that may be full or closed."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rocreport.base.errors import RocreportError
from rocreport.base.names import printable


class _Outlet(io.FileIO):
    """A standard stream that drops what it cannot write, and remembers why."""

    fault: OSError | None = None

    def write(self, content: object) -> int:
        assert isinstance(content, bytes | memoryview)
        try:
            return super().write(content)
        except OSError as error:
            self.fault = error
            return len(content)


def _guard(name: str) -> _Outlet | None:
    stream = getattr(sys, name)
    if stream is None:
        outlet = _Outlet(os.devnull, "w")
    elif stream is getattr(sys, f"__{name}__") and not stream.isatty():
        outlet = _Outlet(stream.fileno(), "w", closefd=False)
    else:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
        return None
    encoding = getattr(stream, "encoding", "utf-8")
    text = io.TextIOWrapper(io.BufferedWriter(outlet), encoding, "backslashreplace", line_buffering=True)
    setattr(sys, name, text)
    return outlet


@contextmanager
def streams() -> Iterator[None]:
    """Lets a command finish its work even if nobody can hear it.

    A reader that left, such as `head`, is no fault. A full disk is one, unless the command failed anyway.
    """
    outlet, _ = _guard("stdout"), _guard("stderr")
    try:
        yield
    except SystemExit as end:
        sys.stdout.flush()
        if outlet and outlet.fault and not isinstance(outlet.fault, BrokenPipeError) and not end.code:
            problem = f"Cannot write to standard output: {outlet.fault.strerror}"
            raise RocreportError(f"{problem}. Send it elsewhere. Any files were still written.") from None
        raise


def say(message: str, *, error: bool = False) -> None:
    print(printable(message), file=sys.stderr if error else sys.stdout, flush=True)


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """One line that rewrites itself, and only on a terminal."""

    def show(step: str) -> None:
        if sys.stderr.isatty():
            line = f"{printable(step)[:70]}..." if step else ""
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)

    try:
        show("Starting")
        yield show
    finally:
        show("")
