"""`rocreport export`."""

import re

from rocreport.base import progress
from rocreport.base.errors import RocreportError
from rocreport.base.names import from_system, quote, to_system
from rocreport.base.output import check_targets, write_files
from rocreport.cli.commands import Export, Format
from rocreport.cli.outcome import print_outcome
from rocreport.cli.terminal import progress_line, say
from rocreport.draft import Draft
from rocreport.spec.given import Given
from rocreport.writers import export
from rocreport.writers.pictures import glyphs
from rocreport.writers.signature import signed

_POINTS_IN = {"mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72.0, "pt": 1.0}
_LEAST_MM, _MOST_MM = 40, 500


def _points(size: str) -> float:
    width = re.fullmatch(r"([0-9]*[.,]?[0-9]+) *(mm|cm|in|pt)", size.strip().lower())
    if not width:
        raise RocreportError(f"--size: {quote(size)} is not a width. Give one such as 85mm, 8.5cm or 3.5in.")
    points = float(width[1].replace(",", ".")) * _POINTS_IN[width[2]]
    if not _LEAST_MM <= round(points / _POINTS_IN["mm"], 6) <= _MOST_MM:
        raise RocreportError(f"--size: {size} is out of range. Give {_LEAST_MM}mm to {_MOST_MM}mm.")
    return points


def run(command: Export) -> int:
    if command.size and command.width:
        raise RocreportError("--size and --width both set the width. Keep --size for print.")
    if command.scale and (command.size or command.dpi):
        raise RocreportError("--scale does not go with --size or --dpi. Set the resolution with --dpi alone.")
    points = None if command.size is None else _points(command.size)
    titles, scale = not command.no_titles, command.scale or 2
    look = export.Look(command.whole, titles, points, command.dpi, command.width, scale)
    given = Given.of_flags(command.params, command.files)
    with glyphs.checked(say), progress_line():
        draft = Draft.of_file(command.spec, baseline=command.baseline, given=given).compute()
        formats = list(dict.fromkeys(command.format or [Format.svg]))
        with progress.within("Drawing"):
            by_name = export.files(draft, draft.jobs(command.job), formats, look)
        files = {command.output / to_system(name): content for name, content in by_name.items()}
        check_targets(files, draft.inputs)
        write_files(signed(files))
    code = print_outcome(draft)
    for path in files:
        say(f"Wrote {from_system(str(path))}")
    if not files:
        say("There is nothing to export in that format.")
    return code
