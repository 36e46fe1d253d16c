"""What several commands share in their arguments and help."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from rocreport.base.names import from_system

SpecPath = Annotated[Path, typer.Argument(metavar="SPEC", help="The YAML spec.", show_default=False)]
Baseline = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Earlier results, which checks and prose can read as `baseline`."),
]


class Mark(StrEnum):
    point = "."
    comma = ","


def _flag(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning, show_default=False)


# What `init` and `build` can be told about a table. Each is the field of that name in a Request.
Positive = Annotated[str | None, _flag("VALUE", "The class that the scores should detect.")]
Negative = Annotated[
    list[str] | None, _flag("VALUE", "A negative class; others are left out. Repeat it for several.")
]
Scores = Annotated[
    list[str] | None, _flag("COLUMN", "A score, in place of the guessed ones. Repeat it for several.")
]
Ignore = Annotated[list[str] | None, _flag("COLUMN", "A column to leave out. Repeat it for several.")]
Missing = Annotated[
    list[str] | None, _flag("VALUE", "A code for no value, such as -999. Repeat it for several.")
]
Keep = Annotated[list[str] | None, _flag("VALUE", "A far-off value that is a true score, and no such code.")]
Count = Annotated[str | None, _flag("COLUMN", "How many cases each row stands for.")]
Weight = Annotated[str | None, _flag("COLUMN", "The sampling weights.")]
Cluster = Annotated[str | None, _flag("COLUMN", "The patient or other unit that several rows come from.")]
Strata = Annotated[str | None, _flag("COLUMN", "The groups that were sampled separately.")]
Fold = Annotated[str | None, _flag("COLUMN", "The folds of a cross-validation.")]
Time = Annotated[str | None, _flag("COLUMN", "The time of the event, or of the end of follow-up.")]
Horizon = Annotated[
    float | None, _flag("TIME", "With --time: the time by which the scores predict the event.")
]
Competing = Annotated[
    list[str] | None, _flag("VALUE", "With --time: a competing event. Repeat it for several.")
]
Sheet = Annotated[str | None, _flag("NAME", "The workbook's sheet.")]
Encoding = Annotated[str | None, _flag("NAME", "The text encoding, if it is unusual.")]
Names = Annotated[str | None, _flag("A,B,C", "The columns of a file without a header, in order.")]
Decimal = Annotated[Mark | None, typer.Option(help="The decimal mark, if the numbers leave it open.")]
TABLE_FLAGS = (
    "label", "positive", "negative", "score", "ignore", "missing", "keep", "count", "weight", "cluster",
    "strata", "fold", "time", "horizon", "competing", "sheet", "encoding", "names", "decimal",
)  # fmt: skip


def table_flags(context: typer.Context) -> dict[str, Any]:
    """Those of the flags for a table that were given."""
    return {name: context.params[name] for name in TABLE_FLAGS if context.params[name] not in (None, (), [])}


def typed_command(context: typer.Context) -> list[str]:
    """The words of a command that does the same as this one."""
    words = ["rocreport", str(context.info_name)]
    for parameter in context.command.params:
        given = context.params.get(parameter.name or "")
        flag = [name for name in parameter.opts[:1] if name.startswith("-")]
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and value is not False:
                words += flag if value is True else [*flag, from_system(str(value))]
    return words


def stem(table: Path) -> str:
    return Path(table.absolute().name.removesuffix(".gz")).stem


def examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  rocreport {line}" for line in lines)
