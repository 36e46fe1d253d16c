"""Figures and tables as files of their own. Colours are literal, on white."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rocreport.charts import theme
from rocreport.charts.placement import placed
from rocreport.document.model import Section
from rocreport.writers import tables
from rocreport.writers.html import page, runtime
from rocreport.writers.pictures import render, sheets, svg

if TYPE_CHECKING:
    from rocreport.draft import Draft

_PICTURES = ("svg", "png", "pdf", "tiff")


@dataclass(frozen=True)
class Look:
    """How pictures are drawn: `points` and `dpi` are for print, `width` and `scale` for a screen."""

    whole: bool = False
    titles: bool = True
    points: float | None = None
    dpi: int | None = None
    width: int | None = None
    scale: float = 2


def files(draft: "Draft", jobs: Iterable[str], formats: Sequence[str], look: Look) -> dict[str, bytes]:
    """The exported files by name. All names but that of the host page's script start with a job's id."""
    contents = {"rocreport.js": runtime.asset("host.js").encode()} if "js" in formats else {}
    for section in (draft.sections[name] for name in jobs):
        if {*formats} & {"json", *_PICTURES}:
            contents |= {f"{section.id}-{name}": content for name, content in _charts(section, formats, look)}
        for name, table in section.tables.items() if "csv" in formats else ():
            contents[f"{section.id}-{name}.csv"] = tables.to_csv(table)
        if "html" in formats:
            contents[f"{section.id}.html"] = page.frame(draft.document(section.id)).encode()
    return dict(sorted(contents.items()))


def _charts(section: Section, formats: Sequence[str], look: Look) -> Iterator[tuple[str, bytes]]:
    specs = {name: _styled(section.charts.spec(name), look) for name in section.charts}
    if "json" in formats:
        yield from ((f"{name}.json", json.dumps(placed(spec)).encode()) for name, spec in specs.items())
    groups = {name: [spec] for name, spec in specs.items()}
    if look.whole:
        figures = enumerate(section.figures, 1)
        groups = {f"figure-{at}": [specs[name] for name in figure.charts] for at, figure in figures}
    for name, charts in groups.items():
        sheet = None
        for kind in (kind for kind in formats if kind in _PICTURES):
            if look.whole or look.points or look.dpi or kind == "tiff":
                sheet = sheet or sheets.lay_out(charts, look.points)
                yield f"{name}.{kind}", _printed(sheet, kind, look)
            else:
                yield f"{name}.{kind}", _plain(charts[0], kind, look.scale)


def _styled(spec: theme.Spec, look: Look) -> theme.Spec:
    if not look.titles:
        spec = {key: value for key, value in spec.items() if key != "title"}
    return theme.resized(spec, look.width) if look.width else spec


def _printed(sheet: sheets.Sheet, kind: str, look: Look) -> bytes:
    if kind in ("svg", "pdf"):
        return sheet.svg() if kind == "svg" else sheet.pdf()
    dpi = look.dpi or (300 if look.points else look.scale * 72 / sheets.POINTS)
    return sheet.png(dpi) if kind == "png" else sheet.tiff(dpi)


def _plain(spec: theme.Spec, kind: str, scale: float) -> bytes:
    drawn = render.convert(spec, "svg").result()
    if kind == "svg":
        return svg.with_own_ids(drawn, "clip").encode()
    return render.from_svg(drawn, kind, **({"scale": scale} if kind == "png" else {}))
