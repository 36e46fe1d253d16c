"""`rocreport build`."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rocreport.base.errors import RocreportError
from rocreport.base.names import from_system
from rocreport.base.output import check_targets, write_files
from rocreport.cli import arguments
from rocreport.cli.arguments import Baseline, examples, stem
from rocreport.cli.terminal import progress_line, say, tell
from rocreport.writers import formats, signature

if TYPE_CHECKING:
    from rocreport.draft import Draft
    from rocreport.starter.request import Request

EXAMPLES = examples(
    "build patients.csv --label outcome --positive Poor --open",
    "build spec.yaml -o report.docx",
    "build spec.yaml --results new.json --baseline old.json --summary pr.md",
    "build spec.yaml --watch --open",
)


@dataclass
class _Build:
    """One command's inputs and outputs. With a `request`, `source` is a table instead of a spec.

    `is_named` says that the user chose the `target`, and `command` is what they typed.
    """

    source: Path
    request: "Request | None"
    command: list[str]
    is_named: bool
    baseline: Path | None
    target: Path
    results: Path | None
    summary: Path | None
    static: bool
    templates: Path | None
    show: bool

    def run(self, loaded: Callable[["Draft"], object] = id) -> int:
        """Returns the exit code. `loaded` gets the draft before it is computed."""
        named = [self.target, *filter(None, [self.results, self.summary])]
        draft = self._from_table(self.request) if self.request else None
        with progress_line() as progress:
            from rocreport.draft import Draft

            draft = draft or Draft.of_file(self.source, baseline=self.baseline)
            loaded(draft)
            draft.compute_for_page(progress, draw=formats.is_page(self.target))
            inputs = [*draft.inputs, *(self.templates.rglob("*") if self.templates else ())]
            check_targets(named, inputs)
            progress("Drawing")
            files = self._files(draft)
            check_targets(files, inputs)
            write_files(files)
        code = tell(draft)
        for path in named:
            say(f"Wrote {path}")
        if pictures := [path for path in files if path not in named]:
            say(f"Wrote its pictures into {pictures[0].parent}")
        self._open()
        return code

    def _from_table(self, request: "Request") -> "Draft":
        from rocreport.cli import starter
        from rocreport.draft import Draft
        from rocreport.spec import parsing

        text, told = starter.draft_text(request, self.command)
        say(
            "\n".join([*told, "To change any of this, `rocreport init` with the same flags writes the spec."])
        )
        # The user has no lines of a spec to be pointed to.
        name = from_system(self.source.name)
        parsed = parsing.YamlDocument(name, parsing.parse(text, name).value)
        return Draft(parsed, Path.cwd(), baseline=self.baseline)

    def _files(self, draft: "Draft") -> dict[Path, bytes]:
        files = formats.files(draft, self.target, static=self.static, templates=self.templates)
        if not self.is_named:
            files = signature.signed(files)
        if self.results:
            formats.check_results(self.results)
            files[self.results] = draft.results_file()
        if self.summary:
            from rocreport.writers import markdown

            files[self.summary] = markdown.pull_request(draft.document())
        return files

    def _open(self) -> None:
        if self.show:
            import webbrowser

            self.show = False
            if not webbrowser.open(self.target.absolute().as_uri()):
                say(f"Found no browser to start. Open {self.target} yourself.", error=True)


def build(
    context: typer.Context,
    spec: Annotated[
        Path,
        typer.Argument(metavar="SPEC", help="The YAML spec or, with --label, a table.", show_default=False),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The report: .html, .docx or .md. By default the spec's stem with .html, here.",
        ),
    ] = None,
    results: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the numbers as JSON.")
    ] = None,
    baseline: Baseline = None,
    summary: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write checks, headline figures and changes as Markdown."),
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
    label: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="The column of true classes, which makes SPEC a table."),
    ] = None,
    positive: arguments.Positive = None,
    negative: arguments.Negative = None,
    score: arguments.Scores = None,
    ignore: arguments.Ignore = None,
    missing: arguments.Missing = None,
    keep: arguments.Keep = None,
    count: arguments.Count = None,
    weight: arguments.Weight = None,
    cluster: arguments.Cluster = None,
    strata: arguments.Strata = None,
    fold: arguments.Fold = None,
    time: arguments.Time = None,
    horizon: arguments.Horizon = None,
    competing: arguments.Competing = None,
    sheet: arguments.Sheet = None,
    encoding: arguments.Encoding = None,
    names: arguments.Names = None,
    decimal: arguments.Decimal = None,
) -> None:
    """Build the report, from a spec or straight from a table."""
    from rocreport.writers.pictures import engine

    request = None
    if flags := arguments.table_flags(context):
        from rocreport.cli import starter

        first = next(iter(flags))
        if spec.suffix.lower() in (".yaml", ".yml"):
            raise RocreportError(f"--{first} is for a table. In {spec}, set it on the source.")
        if label is None:
            raise RocreportError(f"--{first} needs --label. Add it, with the column of true classes.")
        request = starter.request_from(spec, flags)
    target = output or Path(f"{stem(spec) if request else spec.stem}.html")
    if not os.path.exists(target):  # One that does may turn out to be an input, which is the graver mistake.
        formats.check(target, templates)
    if summary and summary.suffix.lower() not in ("", ".md", ".markdown", ".txt"):
        raise RocreportError(f"A summary is Markdown, which {summary} is not. End its name in .md.")
    command = arguments.typed_command(context)
    work = _Build(
        spec,
        request,
        command,
        output is not None,
        baseline,
        target,
        results,
        summary,
        static,
        templates,
        show,
    )
    renderer = engine.shared()
    try:
        if not watch:
            raise typer.Exit(work.run())
        from rocreport.cli.watch import watch_forever

        watch_forever(spec, templates, work.run, say)
    finally:
        renderer.stop()
