"""`rocreport export`."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from rocreport.base.errors import RocreportError
from rocreport.base.names import from_system, quote, to_system
from rocreport.base.output import check_targets, write_files
from rocreport.cli.arguments import Baseline, SpecPath, examples
from rocreport.cli.terminal import progress_line, say, tell
from rocreport.writers.signature import signed

EXAMPLES = examples(
    "export spec.yaml -o figures --format svg --format csv",
    "export spec.yaml -o figures --format tiff --size 85mm --dpi 600 --no-titles",
    "export spec.yaml -o figures --format pdf --size 170mm --whole",
    "export spec.yaml -o figures --format html --format js",
)

_POINTS_IN = {"mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72.0, "pt": 1.0}
_LEAST_MM, _MOST_MM = 40, 500


class Format(StrEnum):
    svg = "svg"
    png = "png"
    pdf = "pdf"
    tiff = "tiff"
    json = "json"
    html = "html"
    js = "js"
    csv = "csv"


def _points(size: str) -> float:
    found = re.fullmatch(r"([0-9]*[.,]?[0-9]+) *(mm|cm|in|pt)", size.strip().lower())
    if not found:
        raise RocreportError(f"--size: {quote(size)} is not a width. Give one such as 85mm, 8.5cm or 3.5in.")
    points = float(found[1].replace(",", ".")) * _POINTS_IN[found[2]]
    if not _LEAST_MM <= round(points / _POINTS_IN["mm"], 6) <= _MOST_MM:
        raise RocreportError(f"--size: {size} is out of range. Give {_LEAST_MM}mm to {_MOST_MM}mm.")
    return points


def export(
    spec: SpecPath,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")],
    formats: Annotated[
        list[Format] | None, typer.Option("--format", help="Repeat it for several. By default svg.")
    ] = None,
    job: Annotated[str | None, typer.Option(metavar="ID", help="Only this job.")] = None,
    whole: Annotated[
        bool, typer.Option("--whole", help="A picture for each figure, with lettered panels, not each chart.")
    ] = False,
    size: Annotated[
        str | None,
        typer.Option(metavar="WIDTH", help="The printed width of each picture, such as 85mm or 3.5in."),
    ] = None,
    dpi: Annotated[
        int | None,
        typer.Option(min=72, max=2400, help="The resolution of PNG and TIFF; with --size, by default 300."),
    ] = None,
    no_titles: Annotated[bool, typer.Option("--no-titles", help="Leave out the charts' titles.")] = False,
    width: Annotated[
        int | None, typer.Option(min=200, max=2000, help="The width of each plotting area, in pixels.")
    ] = None,
    scale: Annotated[
        float | None,
        typer.Option(min=0.5, max=8, help="PNG pixels for each pixel of the chart; by default 2."),
    ] = None,
    baseline: Baseline = None,
) -> None:
    """Write figures and tables as files of their own."""
    if size and width:
        raise RocreportError("--size and --width both set the width. Keep --size for print.")
    if scale and (size or dpi):
        raise RocreportError("--scale does not go with --size or --dpi. Set the resolution with --dpi alone.")
    points = _points(size) if size is not None else None
    kinds = list(dict.fromkeys(formats or [Format.svg]))
    with progress_line() as progress:
        from rocreport.draft import Draft
        from rocreport.writers import export as exporter

        draft = Draft.of_file(spec, baseline=baseline).compute(progress)
        progress("Drawing")
        look = exporter.Look(whole, not no_titles, points, dpi, width, scale or 2)
        made = exporter.files(draft, draft.jobs(job), kinds, look)
        files = {output / to_system(name): content for name, content in made.items()}
        check_targets(files, draft.inputs)
        write_files(signed(files))
    code = tell(draft)
    for path in files:
        say(f"Wrote {from_system(str(path))}")
    if not files:
        say("There is nothing to export in that format.")
    raise typer.Exit(code)
