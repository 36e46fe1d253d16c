"""`rocreport build`."""

import os
import time
import webbrowser
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import NoReturn

from rocreport.base import progress
from rocreport.base.errors import RocreportError
from rocreport.base.names import from_system
from rocreport.base.output import check_targets, write_files
from rocreport.cli import each
from rocreport.cli.commands import Build
from rocreport.cli.outcome import print_outcome
from rocreport.cli.terminal import progress_line, say
from rocreport.document.assets import Assets
from rocreport.draft import Draft
from rocreport.sources.read.files import stem
from rocreport.spec import parsing
from rocreport.spec.given import Given
from rocreport.spec.stamps import Stamps, stamp, tables
from rocreport.writers import formats, signature
from rocreport.writers.pictures import engine, glyphs

_POLL_SECONDS = 0.15
Notice = Callable[[Path], object]


def run(command: Build) -> int:
    spec, summary = command.spec, command.summary
    if command.truth and command.label is None:
        raise RocreportError("Give one spec, or two tables and --label with the column of true classes.")
    if first := next(iter(command.given()), "").replace("_", "-"):
        if spec.suffix.lower() in (".yaml", ".yml"):
            raise RocreportError(f"--{first} is for a table. In {spec}, set it on the source.")
        if command.label is None:
            raise RocreportError(f"--{first} needs --label. Add it, with the column of true classes.")
    target = command.output or Path(f"{stem(spec) if first else spec.stem}.html")
    if not os.path.exists(target):  # One that does may turn out to be an input, which is the graver mistake.
        formats.check(target, command.templates)
    if summary and summary.suffix.lower() not in ("", ".md", ".markdown", ".txt"):
        raise RocreportError(f"A summary is Markdown, which {summary} is not. End its name in .md.")
    if first and (command.params or command.files or command.each):
        raise RocreportError("--set, --data and --each are for a spec. Write one with `rocreport init`.")
    whole = each.One(command, Given.of_flags(command.params, command.files), target)
    renderer = engine.shared()
    try:
        return _watch(whole) if command.watch else _build_all(whole, _load)
    finally:
        renderer.stop()


def _build_all(whole: each.One, load: Callable[[each.One, Notice], Draft], notice: Notice = str) -> int:
    command = whole.command
    if not command.each:
        return _write(command, load(whole, notice), whole.target)

    def build(one: each.One) -> int:
        one.command.show = command.show
        code = _write(one.command, load(one, notice), one.target)
        command.show = one.command.show
        return code

    return each.run_all({one.title: partial(build, one) for one in each.reports(whole, notice)}, "build")


def _load(one: each.One, notice: Notice) -> Draft:
    if (command := one.command).label is None:
        return Draft.of_file(command.spec, baseline=command.baseline, given=one.given, notice=notice)
    from rocreport.cli import init  # Slow to import, and only a table needs its spec guessed.

    text, told = init.draft_text(
        init.request_from(command.spec, command.truth, command), init.typed_words(command)
    )
    say("\n".join([*told, "To change any of this, `rocreport init` with the same flags writes the spec."]))
    # The user has no lines of a spec to be pointed to.
    name = from_system(command.spec.name)
    document = parsing.YamlDocument(name, parsing.parse(text, name).value)
    return Draft(document, Path.cwd(), baseline=command.baseline)


def _write(command: Build, draft: Draft, target: Path) -> int:
    """Computes the draft, writes all that was asked for, and returns the exit code."""
    named = [target, *filter(None, [command.results, command.summary])]
    for name, path in product(draft.run.spec.params, named):
        if f"{{{name}}}" in str(path):
            raise RocreportError(
                f"{{{name}}} in {path} stands for a value only with --each {name}. Add that."
            )
    with glyphs.checked(say), progress_line():
        draft.compute_for_page(draw=formats.is_page(target))
        inputs = [*draft.inputs, *(command.templates.rglob("*") if command.templates else ())]
        check_targets(named, inputs)
        with progress.within("Drawing"):
            files = formats.files(draft, target, static=command.static, templates=command.templates)
        if command.output is None:
            files = signature.signed(files)
        if command.results:
            formats.check_results(command.results)
            files[command.results] = draft.results_file()
        if command.summary:
            files[command.summary] = formats.summary(draft)
        check_targets(files, inputs)
        write_files(files)
    code = print_outcome(draft)
    for path in named:
        say(f"Wrote {path}")
    if pictures := [path for path in files if path not in named]:
        say(f"Wrote its pictures into {pictures[0].parent}")
    if command.show and not webbrowser.open(target.absolute().as_uri()):
        say(f"Found no browser to start. Open {target} yourself.", error=True)
    command.show = False  # With --watch, one tab is enough.
    return code


def _watch(whole: each.One) -> NoReturn:
    """Files are stamped before they are read, so that an edit during a build starts another."""
    watched: Stamps = {}
    assets: list[Assets] = []
    earlier: tuple[Draft, Stamps] | None = None

    def load(one: each.One, notice: Notice) -> Draft:
        nonlocal earlier
        assets.append((draft := _load(one, notice)).run.assets)
        watched.update((data := stamp(tables(draft.run.spec))) | watched)
        if earlier and earlier[1] == data:
            draft.resume(earlier[0])
        earlier = draft, data
        return draft

    while True:
        watched.clear()
        watched.update(stamp(filter(None, [whole.command.spec, whole.command.templates])))
        try:
            _build_all(whole, load, lambda path: watched.update(stamp([path]) | watched))
        except RocreportError as error:
            say(str(error), error=True)
        watched.update(stamp(path for own in assets for path in own.used.values()))
        assets.clear()
        say("Watching for changes. Press Ctrl-C to stop.")
        _wait_for_change(watched)


def _wait_for_change(watched: Stamps) -> None:
    """Returns once the files have changed and come to rest, since a save may take several writes."""
    last = watched
    while (now := stamp(watched)) == watched or now != last:
        last = now
        time.sleep(_POLL_SECONDS)
