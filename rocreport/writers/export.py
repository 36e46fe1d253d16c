"""Figures and tables as files of their own. Colours are literal, on white."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rocreport.charts import theme
from rocreport.charts.legends import placed
from rocreport.document.model import Section
from rocreport.draft import Draft
from rocreport.writers import tables
from rocreport.writers.html import page, runtime
from rocreport.writers.pictures import render, sheets, svg

HOST_SCRIPT = "rocreport.js"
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

    @property
    def for_print(self) -> bool:
        return bool(self.whole or self.points or self.dpi)

    @property
    def resolution(self) -> float:
        return self.dpi or (300 if self.points else self.scale * 72 / sheets.POINTS)


def files(draft: Draft, jobs: Iterable[str], formats: Sequence[str], look: Look) -> dict[str, bytes]:
    """By file name. All but the host page's script start with their job's id."""
    made = {HOST_SCRIPT: runtime.asset("host.js").encode()} if "js" in formats else {}
    for section in (draft.sections[name] for name in jobs):
        if {*formats} & {"json", *_PICTURES}:
            made |= _charts(section, formats, look)
        if "csv" in formats:
            made |= {
                f"{section.id}-{name}.csv": tables.to_csv(table) for name, table in section.tables.items()
            }
        if "html" in formats:
            made[f"{section.id}.html"] = page.frame(draft.document(section.id)).encode()
    return dict(sorted(made.items()))


def _charts(section: Section, formats: Sequence[str], look: Look) -> Iterator[tuple[str, bytes]]:
    specs = {name: _styled(section.charts.spec(name), look) for name in section.charts}
    if "json" in formats:
        yield from (
            (f"{section.id}-{name}.json", json.dumps(placed(spec)).encode()) for name, spec in specs.items()
        )
    if look.whole:
        groups = {
            f"figure-{number}": [specs[name] for name in figure.charts]
            for number, figure in enumerate(section.figures, 1)
        }
    else:
        groups = {name: [spec] for name, spec in specs.items()}
    for name, charts in groups.items():
        sheet = None
        for kind in (each for each in formats if each in _PICTURES):
            if look.for_print or kind == "tiff":
                sheet = sheet or sheets.lay_out(charts, look.points)
                yield f"{section.id}-{name}.{kind}", _printed(sheet, kind, look.resolution)
            else:
                yield f"{section.id}-{name}.{kind}", _plain(charts[0], kind, look.scale)


def _styled(spec: theme.Spec, look: Look) -> theme.Spec:
    if not look.titles:
        spec = {key: value for key, value in spec.items() if key != "title"}
    return theme.resized(spec, look.width) if look.width else spec


def _printed(sheet: sheets.Sheet, kind: str, dpi: float) -> bytes:
    if kind in ("svg", "pdf"):
        return sheet.svg() if kind == "svg" else sheet.pdf()
    return sheet.png(dpi) if kind == "png" else sheet.tiff(dpi)


def _plain(spec: theme.Spec, kind: str, scale: float) -> bytes:
    content = render.convert(spec, kind, **({"scale": scale} if kind == "png" else {})).result()
    return svg.with_own_ids(content, "clip").encode() if isinstance(content, str) else bytes(content)
