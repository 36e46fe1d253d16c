"""`rocreport init`."""

from pathlib import Path
from typing import Annotated

import typer

from rocreport.base.errors import RocreportError
from rocreport.cli import arguments
from rocreport.cli.arguments import examples
from rocreport.cli.terminal import say

EXAMPLES = examples(
    "init patients.csv", "init patients.csv --label outcome --positive Poor", "init --example tumours"
)


def init(
    context: typer.Context,
    data: Annotated[
        Path | None, typer.Argument(metavar="[DATA]", help="A table.", show_default=False)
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
    label: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="The column of true classes. Without it, init lists the likely ones."
        ),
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
    """Write a first spec for a table. Never overwrites a file."""
    from rocreport.cli import starter

    if example is not None and data is None:
        lines = starter.copy_example(example, output)
    elif data is not None and example is None:
        request = starter.request_from(data, arguments.table_flags(context))
        lines = starter.write_spec(request, output, arguments.typed_command(context))
    else:
        raise RocreportError(
            f"Give either a table, or --example with one of: {', '.join(starter.examples())}."
        )
    say("\n".join(lines))
