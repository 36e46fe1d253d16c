"""Figures and tables as files of their own. Colours are literal, on white."""

import json
from collections.abc import Iterable, Sequence

from rocreport.charts import theme
from rocreport.writers import page, pictures, tables
from rocreport.writers.sections import Sections


def files(
    sections: Sections,
    jobs: Iterable[str],
    formats: Sequence[str],
    width: int | None = None,
    scale: float = 2,
) -> dict[str, bytes]:
    """By file name, each of which starts with its job's id."""
    made: dict[str, bytes] = {}
    drawings = {}
    for section in (sections[name] for name in jobs):
        for name, chart in section.charts.items():
            spec = theme.serialise(chart)
            spec = theme.resized(spec, width) if width else spec
            for kind in formats:
                file = f"{section.id}-{name}.{kind}"
                if kind == "json":
                    made[file] = json.dumps(spec).encode()
                elif kind in ("svg", "png", "pdf"):
                    drawings[file] = pictures.convert(
                        spec, kind, **({"scale": scale} if kind == "png" else {})
                    )
        if "csv" in formats:
            made |= {
                f"{section.id}-{name}.csv": tables.to_csv(table) for name, table in section.tables.items()
            }
        if "html" in formats:
            made[f"{section.id}.html"] = page.render(
                "frame.html", sections, {section.id: section.panels()}
            ).encode()
    for file, drawing in drawings.items():
        content = drawing.result()
        made[file] = pictures.with_own_ids(content, "clip").encode() if isinstance(content, str) else content
    return dict(sorted(made.items()))
