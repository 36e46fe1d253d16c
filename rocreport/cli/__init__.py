"""The command line: arguments, messages and exit codes. Anything slow is imported inside its command."""

import atexit
import gc
import io
import json
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rocreport.base.errors import RocreportError
from rocreport.base.names import from_system, plural, printable, to_system
from rocreport.base.output import check_page_name, check_targets, write_files
from rocreport.base.version import VERSION

if TYPE_CHECKING:
    from rocreport.writers.draft import Draft

AT_FAULT, CHECK_FAILED, INTERRUPTED = 2, 3, 130

app = typer.Typer(
    add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)

SpecPath = Annotated[Path, typer.Argument(metavar="SPEC", help="The YAML spec.", show_default=False)]


class Format(StrEnum):
    svg = "svg"
    png = "png"
    pdf = "pdf"
    json = "json"
    html = "html"
    csv = "csv"


class Mark(StrEnum):
    point = "."
    comma = ","


def _examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  rocreport {line}" for line in lines)


def _say(message: str, *, error: bool = False) -> None:
    print(printable(message), file=sys.stderr if error else sys.stdout, flush=True)


@contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """One line that rewrites itself, and only on a terminal."""

    def show(step: str) -> None:
        if sys.stderr.isatty():
            print(f"\r\x1b[K{printable(step)[:70]}{'...' * bool(step)}", end="", file=sys.stderr, flush=True)

    try:
        show("Starting")
        yield show
    finally:
        show("")


def _tell(draft: "Draft") -> int:
    """Print notes and checks, and return the exit code that they give."""
    for name, result in draft.run.results.items():
        for note in result.notes:
            _say(f"Note ({name}, {note.code}): {note.message}")
    for check in draft.run.checks:
        _say(
            f"Check {'passed' if check.passed else 'FAILED'}: {check.expression}"
            + (f" ({check.reason})" if check.reason else "")
        )
    return 0 if all(check.passed for check in draft.run.checks) else CHECK_FAILED


def _version(wanted: bool) -> None:
    if wanted:
        _say(f"rocreport {VERSION}")
        raise typer.Exit


@app.callback(
    epilog=_examples(
        "init patients.csv --label outcome --positive Poor",
        "build patients.yaml --open",
        "init --example tumours",
    )
)
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Turn a YAML spec into one offline HTML report on a classifier or a diagnostic test.

    Exit codes: 0 done; 2 the spec or data is at fault, and nothing was written; 3 a check failed.
    """


@app.command(
    epilog=_examples(
        "build spec.yaml",
        "build spec.yaml -o report.html --results results.json",
        "build spec.yaml --watch --open",
    )
)
def build(
    spec: SpecPath,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="The report; by default the spec's stem with .html, here."
        ),
    ] = None,
    results: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the numbers as JSON.")
    ] = None,
    static: Annotated[bool, typer.Option("--static", help="Leave out all scripts.")] = False,
    templates: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A folder of templates that override the built-in ones."),
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Build again whenever the spec or its data changes.")
    ] = False,
    show: Annotated[bool, typer.Option("--open", help="Open the report in a browser.")] = False,
) -> None:
    """Build the report."""
    from rocreport.writers import engine

    target, renderer = output or Path(f"{spec.stem}.html"), engine.shared()
    targets = [target, *filter(None, [results])]

    def once(loaded: Callable[["Draft"], object] = id) -> int:
        nonlocal show
        with _progress() as progress:
            from rocreport.writers.draft import Draft

            loaded(draft := Draft.of_file(spec))
            draft.compute_for_page(progress, draw=True)
            check_targets(targets, [*draft.inputs, *(templates.rglob("*") if templates else ())])
            check_page_name(target)
            progress("Drawing")
            files = {target: draft.page(static=static, templates=templates)}
            write_files(files | ({results: draft.results_file()} if results else {}))
        code = _tell(draft)
        for path in targets:
            _say(f"Wrote {path}")
        if show:
            import webbrowser

            show = False
            if not webbrowser.open(target.absolute().as_uri()):
                _say(f"Found no browser to start. Open {target} yourself.", error=True)
        return code

    try:
        if not watch:
            raise typer.Exit(once())
        from rocreport.cli.watch import watch_forever

        watch_forever(spec, templates, once, _say)
    finally:
        renderer.stop()


@app.command(epilog=_examples("validate spec.yaml"))
def validate(spec: SpecPath) -> None:
    """Report every mistake in a spec and its data, and draw nothing."""
    with _progress() as progress:
        from rocreport.writers.draft import Draft

        draft = Draft.of_file(spec).compute(progress)
    _tell(draft)
    _say(f"{spec} is valid: {plural(len(draft.jobs()), 'job')}.")


@app.command(
    epilog=_examples(
        "export spec.yaml -o figures --format svg --format csv",
        "export spec.yaml -o figures --format png --job roc --width 400 --scale 4",
    )
)
def export(
    spec: SpecPath,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")],
    formats: Annotated[
        list[Format] | None, typer.Option("--format", help="Repeat it for several. By default svg.")
    ] = None,
    job: Annotated[str | None, typer.Option(metavar="ID", help="Only this job.")] = None,
    width: Annotated[
        int | None, typer.Option(min=200, max=2000, help="The width of each plotting area, in pixels.")
    ] = None,
    scale: Annotated[float, typer.Option(min=0.5, max=8, help="PNG pixels for each pixel of the chart.")] = 2,
) -> None:
    """Write figures and tables as files of their own."""
    with _progress() as progress:
        from rocreport.writers import export as exporter
        from rocreport.writers.draft import Draft

        draft = Draft.of_file(spec).compute(progress)
        progress("Drawing")
        made = exporter.files(
            draft.sections, draft.jobs(job), list(dict.fromkeys(formats or [Format.svg])), width, scale
        )
        files = {output / to_system(name): content for name, content in made.items()}
        check_targets(files, draft.inputs)
        write_files(files)
    code = _tell(draft)
    _say(
        "\n".join(f"Wrote {from_system(str(path))}" for path in files)
        or "There is nothing to export in that format."
    )
    raise typer.Exit(code)


@app.command(
    epilog=_examples(
        "init patients.csv", "init patients.csv --label outcome --positive Poor", "init --example tumours"
    )
)
def init(
    data: Annotated[
        Path | None, typer.Argument(metavar="[DATA]", help="A table.", show_default=False)
    ] = None,
    label: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="The column of true classes. Without it, the likely ones are listed."
        ),
    ] = None,
    positive: Annotated[
        str | None, typer.Option(metavar="VALUE", help="The class that the scores should detect.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="SPEC",
            help="The spec to write; by default the table's stem with .yaml, here.",
        ),
    ] = None,
    example: Annotated[
        str | None, typer.Option(metavar="NAME", help="Copy an example, with its data, instead.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The workbook's sheet.")] = None,
    encoding: Annotated[str | None, typer.Option(help="The text encoding, if it is unusual.")] = None,
    decimal: Annotated[
        Mark | None, typer.Option(help="The decimal mark, if the numbers leave it open.")
    ] = None,
) -> None:
    """Write a first spec for a table. Never overwrites a file."""
    from rocreport.cli import starter

    if example is not None and data is None:
        lines = starter.copy_example(example, output)
    elif data is not None and example is None:
        given = {"sheet": sheet, "encoding": encoding, "decimal": decimal and decimal.value}
        lines = starter.from_table(
            data, label and from_system(label), positive and from_system(positive), output, given
        )
    else:
        raise RocreportError(
            f"Give either a table, or --example with one of: {', '.join(starter.examples())}."
        )
    _say("\n".join(lines))


@app.command(epilog=_examples("schema > rocreport.schema.json"))
def schema() -> None:
    """Print the JSON Schema of a spec, with installed plugins, for an editor."""
    from rocreport.spec import registry
    from rocreport.spec.schema import schema as make

    print(json.dumps(make(), indent=2))
    for problem in registry.load_all()[1]:
        _say(problem, error=True)


@app.command(epilog=_examples("kinds"))
def kinds() -> None:
    """List the kinds of job."""
    from rocreport.spec import registry

    working, problems = registry.load_all()
    for name, kind in working.items():
        _say(f"{name:<21} {(kind.__doc__ or '').strip().partition(chr(10))[0]}")
    for problem in problems:
        _say(problem, error=True)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that temporary files are removed.
    gc.set_threshold(1_000_000)  # Imports make many objects and no garbage.
    atexit.register(gc.freeze)  # Nor is there any point in collecting it on the way out.
    try:
        app(prog_name="rocreport")
    except RocreportError as error:
        _say(str(error), error=True)
        sys.exit(AT_FAULT)
    except MemoryError:
        _say(
            "There is not enough memory for this table. Split it into parts and set "
            "`round:`, so that it streams.",
            error=True,
        )
        sys.exit(AT_FAULT)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
