"""Vega's SVG, read by a parser and written again."""

import html
import re
from collections.abc import Callable
from xml.parsers import expat

from rocreport.base.names import printable

Attributes = dict[str, str]

_ONLY_FOR_VEGA = ("class", "role", "pointer-events")
_NO_EFFECT = {("opacity", "1"), ("transform", "translate(0,0)")}
_COORDINATES = ("d", "transform", "x", "y", "x2", "y2")
_BEYOND_HUNDREDTHS = re.compile(r"(?<=[0-9]\.[0-9]{2})[0-9]+(?![0-9]*e)")


def _rewritten(svg: str, prefix: str, edit: Callable[[str, Attributes], Attributes | None]) -> str:
    """`edit` gives each element's new attributes, or None to leave out its tags but not its content."""
    written: list[str] = []
    end_tags: list[str] = []
    ids: dict[str, str] = {}

    def renamed(name: str, value: str) -> str:
        if name == "id":
            return ids.setdefault(value, f"{prefix}-{len(ids)}")
        if value.startswith("url(#"):
            return f"url(#{renamed('id', value[5:-1])})"
        return value

    def start(tag: str, attributes: Attributes) -> None:
        kept = edit(tag, attributes) if end_tags else None
        if kept is not None:
            pairs = "".join(f' {name}="{_escaped(renamed(name, value))}"' for name, value in kept.items())
            written.append(f"<{tag}{pairs}>")
        end_tags.append("" if kept is None else f"</{tag}>")

    def end(tag: str) -> None:
        if not (end_tag := end_tags.pop()):
            return
        if written[-1].startswith(f"<{tag} ") and not written[-1].endswith("/>"):
            empty = written.pop()
            written.append("" if tag == "g" else f"{empty[:-1]}/>")
        else:
            written.append(end_tag)

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda text: written.append(html.escape(text, quote=False))
    parser.Parse(f"<all>{printable(svg)}</all>", True)
    return "".join(written)


def _escaped(value: str) -> str:
    return html.escape(value, quote=False).replace('"', "&quot;")


def with_own_ids(svg: str, prefix: str) -> str:
    """Vega's ids depend on what it drew before, and would collide between charts. `svg` may be a fragment."""
    return _rewritten(svg, prefix, lambda _, attributes: attributes)


def _lean(tag: str, attributes: Attributes) -> Attributes | None:
    if attributes.get("class") in ("background", "foreground") and not attributes.keys() & {"fill", "stroke"}:
        return None
    kept = {
        name: _BEYOND_HUNDREDTHS.sub("", value) if name in _COORDINATES else value
        for name, value in attributes.items()
        if name not in _ONLY_FOR_VEGA and not name.startswith("aria-") and (name, value) not in _NO_EFFECT
    }
    return None if tag == "g" and not kept else kept


def for_page(svg: str, prefix: str) -> str:
    """With its own ids, without what only Vega needs, and with coordinates to a hundredth of a pixel."""
    return _rewritten(svg, prefix, _lean)


def size(svg: str) -> tuple[float, float]:
    """The width and the height, in pixels."""
    found: Attributes = {}
    parser = expat.ParserCreate()
    parser.StartElementHandler = lambda _, attributes: found.update(attributes)
    parser.Parse(svg[: svg.index(">") + 1], False)
    return float(found["width"]), float(found["height"])
