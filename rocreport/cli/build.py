"""`rocreport build`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rocreport.base.output import check_page_name, check_targets, write_files
from rocreport.cli.arguments import SpecPath, examples
from rocreport.cli.terminal import progress_line, say, tell

if TYPE_CHECKING:
    from rocreport.writers.draft import Draft

EXAMPLES = examples(
    "build spec.yaml",
    "build spec.yaml -o report.html --results results.json",
    "build spec.yaml --watch --open",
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
        with progress_line() as progress:
            from rocreport.writers.draft import Draft

            loaded(draft := Draft.of_file(spec))
            draft.compute_for_page(progress, draw=True)
            check_targets(targets, [*draft.inputs, *(templates.rglob("*") if templates else ())])
            check_page_name(target)
            progress("Drawing")
            files = {target: draft.page(static=static, templates=templates)}
            write_files(files | ({results: draft.results_file()} if results else {}))
        code = tell(draft)
        for path in targets:
            say(f"Wrote {path}")
        if show:
            import webbrowser

            show = False
            if not webbrowser.open(target.absolute().as_uri()):
                say(f"Found no browser to start. Open {target} yourself.", error=True)
        return code

    try:
        if not watch:
            raise typer.Exit(once())
        from rocreport.cli.watch import watch_forever

        watch_forever(spec, templates, once, say)
    finally:
        renderer.stop()
