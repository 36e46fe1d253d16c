"""The command line as a process: its streams, signals and exit codes.

This module imports next to nothing, so that Ctrl-C is handled from the start.
"""

import atexit
import gc
import os
import signal
import sys
from typing import Any

from rocreport.base.errors import RocreportError

AT_FAULT, CHECK_FAILED, INTERRUPTED = 2, 3, 130


def main() -> None:
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    def unraisable(problem: Any) -> None:
        if interrupted:  # It struck in a finaliser, where Python would print it and carry on.
            os._exit(INTERRUPTED)
        sys.__unraisablehook__(problem)

    try:
        sys.unraisablehook = unraisable
        signal.signal(signal.SIGTERM, interrupt)  # So that temporary files are removed.
        if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
            signal.signal(signal.SIGINT, interrupt)
        gc.set_threshold(1_000_000)  # Imports make many objects and no garbage.
        atexit.register(gc.freeze)  # Nor is there any point in collecting it on the way out.
        _run()
    except BaseException as error:
        # A library that is interrupted while it loads may raise something else, such as ImportError.
        if not interrupted and not isinstance(error, KeyboardInterrupt):
            raise
        sys.exit(INTERRUPTED)


def _run() -> None:
    # No matrix here is large, and idle BLAS threads spin on the core that the renderer needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1:2] == ["build"]:
        from rocreport.writers.pictures import engine

        engine.shared()  # A small report waits for nothing as long as for its renderer to start.
    from rocreport.cli import terminal
    from rocreport.cli.commands import app

    try:
        with terminal.streams():
            app(prog_name="rocreport")
    except RocreportError as error:
        terminal.say(str(error), error=True)
        sys.exit(AT_FAULT)
    except MemoryError:
        remedy = "Split it into parts and set `round:`, so that it streams."
        terminal.say(f"There is not enough memory for this table. {remedy}", error=True)
        sys.exit(AT_FAULT)
