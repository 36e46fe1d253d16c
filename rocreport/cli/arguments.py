"""What several commands share in their arguments and help."""

from pathlib import Path
from typing import Annotated

import typer

SpecPath = Annotated[Path, typer.Argument(metavar="SPEC", help="The YAML spec.", show_default=False)]
Baseline = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Earlier results, which checks and prose can read as `baseline`."),
]


def examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  rocreport {line}" for line in lines)
