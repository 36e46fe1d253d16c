"""vl-convert in a process of its own.

It holds the interpreter's lock while it works and takes a second to start, so only a second process lets
that overlap with reading and computing. It also keeps its threads out of programs that fork.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from rocreport.base.errors import RocreportError


class Engine:
    def __init__(self) -> None:
        self.owner = os.getpid()
        self._queue = ThreadPoolExecutor(1)
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        atexit.register(self.stop)

    @property
    def running(self) -> bool:
        return self.owner == os.getpid() and self._process.poll() is None

    def submit(self, function: str, **arguments: Any) -> Future[Any]:
        return self._queue.submit(self._call, function, arguments)

    def _call(self, function: str, arguments: dict[str, Any]) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump((function, arguments), self._process.stdin)
            self._process.stdin.flush()
            worked, value = pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            remedy = "It reserves a large address space, so lift any `ulimit -v`; otherwise reinstall"
            raise RocreportError(f"The chart renderer stopped. {remedy} vl-convert-python.") from None
        if not worked:
            raise RocreportError(f"A chart could not be drawn: {value[:300]}")
        return value

    def stop(self) -> None:
        if self.owner == os.getpid():
            self._queue.shutdown(wait=False, cancel_futures=True)
            self._process.kill()
            with suppress(OSError), self._process:
                pass  # Leaving the block closes the pipes and waits.


_engine: Engine | None = None
_lock = threading.Lock()


def shared() -> Engine:
    """The one engine of this process, started on first use."""
    global _engine
    with _lock:
        if _engine is None or not _engine.running:
            _engine = Engine()
        return _engine
