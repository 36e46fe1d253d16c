"""`rocreport init`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from rocreport.base.errors import RocreportError
from rocreport.base.names import from_system
from rocreport.cli.arguments import examples
from rocreport.cli.terminal import say


class Mark(StrEnum):
    point = "."
    comma = ","


EXAMPLES = examples(
    "init patients.csv", "init patients.csv --label outcome --positive Poor", "init --example tumours"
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
    names: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="The columns of a file without a header, in order.")
    ] = None,
    decimal: Annotated[
        Mark | None, typer.Option(help="The decimal mark, if the numbers leave it open.")
    ] = None,
) -> None:
    """Write a first spec for a table. Never overwrites a file."""
    from rocreport.cli import starter

    if example is not None and data is None:
        lines = starter.copy_example(example, output)
    elif data is not None and example is None:
        columns = names and [name.strip() for name in from_system(names).split(",")]
        given = {"names": columns, "sheet": sheet, "encoding": encoding, "decimal": decimal and decimal.value}
        lines = starter.from_table(
            data, label and from_system(label), positive and from_system(positive), output, given
        )
    else:
        raise RocreportError(
            f"Give either a table, or --example with one of: {', '.join(starter.examples())}."
        )
    say("\n".join(lines))
