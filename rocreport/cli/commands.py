"""All the commands, and the small ones in full. Anything slow is imported inside its command."""

import json
from typing import Annotated

import typer

from rocreport.base.names import plural
from rocreport.base.version import VERSION
from rocreport.cli import build, export, init
from rocreport.cli.arguments import Baseline, SpecPath, examples
from rocreport.cli.terminal import progress_line, say, tell

app = typer.Typer(
    add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)


def _version(wanted: bool) -> None:
    if wanted:
        print(f"rocreport {VERSION}")
        raise typer.Exit


@app.callback(
    epilog=examples(
        "build patients.csv --label outcome --positive Poor --open",
        "init patients.csv --label outcome --positive Poor",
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


app.command(epilog=build.EXAMPLES)(build.build)
app.command(epilog=export.EXAMPLES)(export.export)
app.command(epilog=init.EXAMPLES)(init.init)


@app.command(epilog=examples("validate spec.yaml"))
def validate(spec: SpecPath, baseline: Baseline = None) -> None:
    """Report every mistake in a spec and its data, and draw nothing."""
    with progress_line() as progress:
        from rocreport.draft import Draft

        draft = Draft.of_file(spec, baseline=baseline).compute(progress)
    tell(draft)
    say(f"{spec} is valid: {plural(len(draft.jobs()), 'job')}.")


@app.command(epilog=examples("schema > rocreport.schema.json"))
def schema() -> None:
    """Print the JSON Schema of a spec, with installed plugins, for an editor."""
    from rocreport.spec import registry
    from rocreport.spec.schema import schema as make

    print(json.dumps(make(), indent=2))
    for problem in registry.load_all()[1]:
        say(problem, error=True)


@app.command(epilog=examples("kinds"))
def kinds() -> None:
    """List the kinds of job."""
    from rocreport.spec import registry

    working, problems = registry.load_all()
    for name, kind in working.items():
        print(f"{name:<21} {(kind.__doc__ or '').strip().partition(chr(10))[0]}")
    for problem in problems:
        say(problem, error=True)
