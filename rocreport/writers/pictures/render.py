"""A chart to SVG, and SVG to PNG or PDF."""

import json
from concurrent.futures import Future
from typing import Any

from rocreport.charts import theme
from rocreport.charts.placement import placed
from rocreport.writers.pictures import engine, glyphs


def convert(spec: theme.Spec, kind: str) -> Future[Any]:
    """No URL is allowed, so that a plugin's chart cannot reach the network."""
    text = json.dumps(placed(theme.still(spec)))
    return engine.shared().submit(f"vegalite_to_{kind}", vl_spec=text, allowed_base_urls=[])


def from_svg(svg: str, kind: str, **options: float) -> bytes:
    """To png or pdf, in this machine's fonts."""
    glyphs.record(svg)
    return bytes(engine.shared().submit(f"svg_to_{kind}", svg=svg, **options).result())
