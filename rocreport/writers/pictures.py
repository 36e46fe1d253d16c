"""A chart as the page holds it: pre-drawn SVG, and the Vega-Lite that replaces it when scripts run."""

import json
import re
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from markupsafe import Markup

from rocreport.charts import theme
from rocreport.writers import engine

_TAG = re.compile(r"<[a-zA-Z][^>]*>")


def convert(spec: theme.Spec, kind: str, **options: Any) -> Future[Any]:
    """To svg, png or pdf. No URL is allowed, so that a plugin's chart cannot reach the network."""
    return engine.shared().submit(
        f"vegalite_to_{kind}", vl_spec=json.dumps(theme.still(spec)), allowed_base_urls=[], **options
    )


@dataclass(frozen=True)
class Picture:
    """`changes` turn the panel's spec into this picture's."""

    name: str
    changes: theme.Spec
    drawing: Future[str]

    @cached_property
    def width(self) -> int:
        found = re.search(r'<svg[^>]* width="([0-9]+)', self.drawing.result())
        return int(found[1]) if found else theme.PANEL

    @property
    def svg(self) -> Markup:
        """Without what only Vega itself needs, and with coordinates to a hundredth of a pixel."""

        def tidy(tag: re.Match[str]) -> str:
            if re.match('<path class="(back|fore)ground"', tag[0]) and not re.search(
                " (fill|stroke)=", tag[0]
            ):
                return ""
            text = re.sub(r' (?:role|aria-[a-z]+|pointer-events|class)="[^"]*"', "", tag[0])
            return re.sub(r"(?<=[0-9]\.[0-9]{2})[0-9]+(?![0-9]*e)", "", text)

        return Markup(with_own_ids(_TAG.sub(tidy, self.drawing.result()), self.name))


def with_own_ids(svg: str, prefix: str) -> str:
    """Vega's ids depend on what it drew before, and would collide between charts."""
    ids: dict[str, str] = {}

    def rename(found: re.Match[str]) -> str:
        return found[1] + ids.setdefault(found[2], f"{prefix}-{len(ids)}")

    return (
        _TAG.sub(lambda tag: re.sub(r'( id="|url\(#)([^")]+)', rename, tag[0]), svg)
        if ' id="' in svg
        else svg
    )


@dataclass(frozen=True)
class Panel:
    """A wide chart has a second picture, drawn narrow, so that its text stays legible on a phone."""

    name: str
    description: str
    spec: theme.Spec
    pictures: list[Picture]

    @classmethod
    def of(cls, name: str, chart: Any, fallback: str) -> "Panel":
        spec = theme.serialise(chart)
        versions = [spec]
        if isinstance(spec.get("width"), int | float) and spec["width"] > theme.PANEL_LIMIT:
            versions.append(theme.resized(spec, theme.NARROW))
        pictures = [
            Picture(
                f"{name}-{at}",
                {key: value for key, value in each.items() if value is not spec[key]},
                convert(each, "svg"),
            )
            for at, each in enumerate(versions)
        ]
        return cls(name, spec.get("description") or fallback, spec, pictures)
