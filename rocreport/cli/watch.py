"""Building again whenever an input changes."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import watchfiles

from rocreport.base.errors import RocreportError, SpecError
from rocreport.draft import Draft
from rocreport.sources.read.files import find_parts

Stamps = dict[Path, tuple[int, int, int]]


def _stamps(spec: Path, templates: Path | None, draft: Draft | None) -> Stamps:
    """Files are looked up afresh, so that one which appears later, or a new part, counts as a change."""
    paths = [spec, *(templates.rglob("*") if templates else ())]
    if draft:
        paths += draft.run.assets.used.values()
        for options in draft.run.spec.sources.values():
            for name in options.paths:
                with suppress(SpecError, OSError):
                    paths += find_parts(name, draft.run.spec.folder)
    found = {}
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            found[path] = status.st_mtime_ns, status.st_size, status.st_ino
    return found


def watch_forever(
    spec: Path,
    templates: Path | None,
    build: Callable[[Callable[[Draft], object]], int],
    say: Callable[..., None],
) -> NoReturn:
    """`build` hands over its draft before computing it, so that a failed build's inputs are known too."""
    draft: Draft | None = None
    before: Stamps = {}
    built_from: Stamps = {}

    def loaded(new: Draft) -> None:
        nonlocal draft, before, built_from
        data = {path: stamp for path, stamp in _stamps(spec, None, new).items() if path != spec}
        if draft and data == built_from:
            new.resume(draft)
        draft, built_from = new, data
        before = _stamps(spec, templates, new) | {
            path: stamp for path, stamp in before.items() if path == spec
        }

    while True:
        before = _stamps(spec, templates, draft)
        try:
            build(loaded)
        except RocreportError as error:
            say(str(error), error=True)
        # An edit made during the build still differs from the stamp taken before it.
        now = _stamps(spec, templates, draft)
        before = {path: before.get(path, stamp) for path, stamp in now.items()}
        say("Watching for changes. Press Ctrl-C to stop.")
        # Events only end the wait, once an editor has finished. The pause finds files in new folders.
        folders = {path.parent for path in now} or {Path()}
        for events in watchfiles.watch(
            *folders, recursive=False, step=100, rust_timeout=1000, yield_on_timeout=True
        ):
            if _stamps(spec, templates, draft) != before:
                time.sleep(0 if events else 0.1)  # A pause may have ended in the middle of a save.
                break
