"""A chart of single rows as pixels, since its data, its tooltips and even its SVG paths give them away."""

import base64
import io
import json
import math
from typing import Any

import altair as alt
from PIL import Image

from rocreport.charts.theme import Spec
from rocreport.writers.pictures import render, svg

# Pixels for each of the chart's own: over 300 dpi at the size that it is printed.
_SCALE, _MOST_PIXELS = 3, 16_000_000


def picture(spec: Spec) -> alt.HConcatChart:
    """An Altair chart of the picture alone. It is a concatenation, which writers scale and do not resize."""
    words: dict[str, Any] = {name: spec[name] for name in ("title", "description") if name in spec}
    if '"expr":' in json.dumps(words):  # It may read the data.
        words = {}
    drawn = render.convert({name: spec[name] for name in spec if name not in words}, "svg").result()
    width, height = svg.size(drawn)
    scale = min(_SCALE, math.sqrt(_MOST_PIXELS / (width * height)))
    with Image.open(io.BytesIO(render.from_svg(drawn, "png", scale=scale))) as image:
        # A chart has few colours, and a palette makes the file a fifth as large.
        image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(stream := io.BytesIO(), "PNG")
    url = f"data:image/png;base64,{base64.b64encode(stream.getvalue()).decode()}"
    place: dict[str, Any] = {"x": 0, "y": 0, "align": "left", "baseline": "top"}
    mark = alt.Chart(alt.sequence(0, 1), width=width, height=height)
    return alt.hconcat(mark.mark_image(url=url, width=width, height=height, **place), **words)
