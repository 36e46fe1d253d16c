"""Messages and progress, on streams that may be full or closed."""

import io
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from shutil import get_terminal_size
from threading import Event, Thread

from rocreport.base import progress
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
def progress_line() -> Iterator[None]:
    """On a terminal, one line that rewrites itself with the steps under way and the seconds so far."""
    if not sys.stderr.isatty():
        yield
        return
    start, steps, is_done = time.monotonic(), list[str](), Event()

    def show() -> None:
        seconds = f" {elapsed} s" if (elapsed := int(time.monotonic() - start)) > 1 else ""
        line = printable(", ".join(steps) or "Working")[: min(70, get_terminal_size().columns - 12)]
        sys.stderr.write(f"\r\x1b[K{line}...{seconds}")
        sys.stderr.flush()

    def tick() -> None:
        while not is_done.wait(0.25):
            show()

    (ticker := Thread(target=tick, daemon=True)).start()
    try:
        with progress.watched(steps, show):
            yield
    finally:
        is_done.set()
        ticker.join()
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
