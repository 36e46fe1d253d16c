"""Each command's arguments, flags and help. The module of the command's name carries it out."""
# ruff: noqa: RUF009  Typer reads each field's default as its declaration, and passes the value itself.

from dataclasses import dataclass, fields
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from rocreport.base import progress
from rocreport.base.version import VERSION
from rocreport.cli.terminal import progress_line


def _flag(metavar: str | None, meaning: str, *names: str) -> Any:
    return typer.Option(None, *names, metavar=metavar, help=meaning)


def _switch(name: str, meaning: str) -> Any:
    return typer.Option(False, name, help=meaning)


def _examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  rocreport {line}" for line in lines)


def _version(wanted: bool) -> None:
    if wanted:
        print(f"rocreport {VERSION}")
        raise typer.Exit


def _run(command: object, **_: object) -> None:
    """Anything slow is imported only here, so that `--help` is quick."""
    with progress_line(), progress.within("Starting"):
        module = import_module(f"rocreport.cli.{type(command).__name__.lower()}")
    raise typer.Exit(module.run(command) or 0)


SpecPath = Annotated[Path, typer.Argument(metavar="SPEC", help="The YAML spec.")]
_BASELINE = _flag("FILE", "Earlier results, which checks and prose can read as `baseline`.")
_SET = _flag("NAME=VALUE", "Another value for a parameter. Repeat it for several.", "--set")
_DATA = _flag("NAME=PATH", "Another file for a source. If there is only one, the path is enough.", "--data")
_TRUTH = "A second table, with the true classes. It is matched by a shared id, or else by position."
Format = StrEnum("Format", ["svg", "png", "pdf", "tiff", "json", "html", "js", "csv"])

app = typer.Typer(
    add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)


@app.callback(
    result_callback=_run,
    epilog=_examples(
        "build patients.csv --label outcome --positive Poor --open",
        "init patients.csv --label outcome --positive Poor",
        "init --example tumours",
    ),
)
def _root(
    version: bool = typer.Option(
        False, "--version", callback=_version, is_eager=True, help="Print the version."
    ),
) -> None:
    """Turn a YAML spec into one offline HTML report on a classifier or a diagnostic test.

    Exit codes: 0 done; 2 the spec or data is at fault, and nothing was written; 3 a check failed.
    """


@dataclass(kw_only=True)
class TableFlags:
    """What `init` and `build` can be told about a table. Each is the field of that name in a Request."""

    context: typer.Context
    positive: str | None = _flag("VALUE", "The class that the scores should detect.")
    negative: list[str] | None = _flag(
        "VALUE", "A negative class; others are left out. Repeat it for several."
    )
    score: list[str] | None = _flag("COLUMN", "A score, in place of the guessed ones. Repeat it for several.")
    ignore: list[str] | None = _flag("COLUMN", "A column to leave out. Repeat it for several.")
    missing: list[str] | None = _flag("VALUE", "A code for no value, such as -999. Repeat it for several.")
    keep: list[str] | None = _flag("VALUE", "A far-off value that is a true score, and no such code.")
    count: str | None = _flag("COLUMN", "How many cases each row stands for.")
    weight: str | None = _flag("COLUMN", "The sampling weights.")
    cluster: str | None = _flag("COLUMN", "The patient or other unit that several rows come from.")
    strata: str | None = _flag("COLUMN", "The groups that were sampled separately.")
    fold: list[str] | None = _flag(
        "COLUMN", "The folds of a cross-validation. Repeat it for a fold of several columns."
    )
    reader: str | None = _flag("COLUMN", "With --cluster: the readers who each rated the cases.")
    run: str | None = _flag("COLUMN", "With --cluster: the trainings that each scored the cases.")
    imputation: str | None = _flag("COLUMN", "The number of each imputed table.")
    time: list[str] | None = _flag(
        "COLUMN", "The length of follow-up. Give it twice for its first and last dates."
    )
    horizon: list[str] | None = _flag(
        "TIME", "With --time: how far ahead the scores predict, as 5 or '5 years'. Repeat it for several."
    )
    competing: list[str] | None = _flag("VALUE", "With --time: a competing event. Repeat it for several.")
    sheet: str | None = _flag("NAME", "The workbook's sheet.")
    encoding: str | None = _flag("NAME", "The text encoding, if it is unusual.")
    names: str | None = _flag("A,B,C", "The columns of a file without a header, in order.")
    truth_names: str | None = _flag("A,B,C", "Likewise for a second table, which has the true classes.")
    decimal: Literal[".", ","] | None = _flag(None, "The decimal mark, if the numbers leave it open.")
    public: bool | None = _flag(None, "The rows may be published: show every cut-off and group.", "--public")

    def given(self) -> dict[str, Any]:
        return {name: value for name in TABLE_FLAGS if (value := getattr(self, name)) not in (None, [])}


TABLE_FLAGS = ("label", *(flag.name for flag in fields(TableFlags) if flag.name != "context"))


@app.command(
    epilog=_examples(
        "build patients.csv --label outcome --positive Poor --open",
        "build spec.yaml -o report.docx",
        "build spec.yaml --results new.json --baseline old.json --summary pr.md",
        "build spec.yaml --set site=Oslo --data holdout=new.csv",
        "build spec.yaml --each site -o 'reports/{site}.html'",
        "build spec.yaml --watch --open",
    )
)
@dataclass
class Build(TableFlags):
    """Build the report, from a spec or straight from a table."""

    spec: Annotated[Path, typer.Argument(metavar="SPEC", help="The YAML spec or, with --label, a table.")]
    truth: Path | None = typer.Argument(None, metavar="[TRUTH]", help=_TRUTH)
    output: Path | None = _flag(
        "FILE",
        "The report: .html, .docx or .md. By default the spec's stem with .html, here.",
        "--output",
        "-o",
    )
    results: Path | None = _flag("FILE", "Also write the numbers as JSON.")
    params: list[str] | None = _SET
    files: list[str] | None = _DATA
    each: list[str] | None = _flag(
        "NAME", "A report for each value of this parameter, which is {NAME} in -o."
    )
    baseline: Path | None = _BASELINE
    summary: Path | None = _flag("FILE", "Also write checks, headline figures and changes as Markdown.")
    static: bool = _switch("--static", "Leave out all scripts.")
    templates: Path | None = _flag("DIR", "A folder of templates that override the built-in ones.")
    watch: bool = _switch("--watch", "Build again whenever the spec or its data changes.")
    show: bool = _switch("--open", "Open the report in a browser.")
    label: str | None = _flag(
        "COLUMN", "The column of true classes, or a pattern such as 'y_*'. It makes SPEC a table."
    )


@app.command(
    epilog=_examples(
        "export spec.yaml -o figures --format svg --format csv",
        "export spec.yaml -o figures --format tiff --size 85mm --dpi 600 --no-titles",
        "export spec.yaml -o figures --format pdf --size 170mm --whole",
        "export spec.yaml -o figures --format html --format js",
    )
)
@dataclass
class Export:
    """Write figures and tables as files of their own."""

    spec: SpecPath
    output: Path = typer.Option(..., "--output", "-o", metavar="DIR", help="The folder to write to.")
    format: list[Format] | None = _flag(None, "Repeat it for several. By default svg.")
    job: str | None = _flag("ID", "Only this job.")
    whole: bool = _switch("--whole", "A picture for each figure, with lettered panels, not each chart.")
    size: str | None = _flag("WIDTH", "The printed width of each picture, such as 85mm or 3.5in.")
    dpi: int | None = typer.Option(
        None, min=72, max=2400, help="The resolution of PNG and TIFF; with --size, by default 300."
    )
    no_titles: bool = _switch("--no-titles", "Leave out the charts' titles.")
    width: int | None = typer.Option(
        None, min=200, max=2000, help="The width of each plotting area, in pixels."
    )
    scale: float | None = typer.Option(
        None, min=0.5, max=8, help="PNG pixels for each pixel of the chart; by default 2."
    )
    params: list[str] | None = _SET
    files: list[str] | None = _DATA
    baseline: Path | None = _BASELINE


@app.command(
    epilog=_examples(
        "init patients.csv",
        "init patients.csv --label outcome --positive Poor",
        "init predictions.csv truth.csv --label outcome",
        "init --example tumours",
    )
)
@dataclass
class Init(TableFlags):
    """Write a first spec for a table. Never overwrites a file."""

    data: Path | None = typer.Argument(None, metavar="[DATA]", help="A table.")
    truth: Path | None = typer.Argument(None, metavar="[TRUTH]", help=_TRUTH)
    output: Path | None = _flag(
        "SPEC", "The spec to write; by default the table's stem with .yaml, here.", "--output", "-o"
    )
    example: str | None = _flag("NAME", "Copy an example, with its data, instead.")
    label: str | None = _flag(
        "COLUMN", "The column of true classes, or a pattern such as 'y_*'. Without it, init looks for them."
    )


@app.command(epilog=_examples("validate spec.yaml"))
@dataclass
class Validate:
    """Report every mistake in a spec and its data, and draw nothing."""

    spec: SpecPath
    params: list[str] | None = _SET
    files: list[str] | None = _DATA
    each: list[str] | None = _flag("NAME", "Do so for each value of this parameter.")
    baseline: Path | None = _BASELINE


@app.command(epilog=_examples("schema > rocreport.schema.json"))
@dataclass
class Schema:
    """Print the JSON Schema of a spec, with installed plugins, for an editor."""


@app.command(epilog=_examples("kinds"))
@dataclass
class Kinds:
    """List the kinds of job."""
