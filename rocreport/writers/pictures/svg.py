"""Vega's SVG, read by a parser and written again."""

import re
from xml.etree.ElementTree import Element, TreeBuilder, fromstring, tostring
from xml.parsers import expat

from rocreport.base.names import printable

_ONLY_FOR_VEGA = ("class", "role", "pointer-events")
_NO_EFFECT = {("opacity", "1"), ("transform", "translate(0,0)")}
_COORDINATES = ("d", "transform", "x", "y", "x2", "y2")
_BEYOND_HUNDREDTHS = re.compile(r"(?<=[0-9]\.[0-9]{2})[0-9]+(?![0-9]*e)")


def with_own_ids(svg: str, prefix: str) -> str:
    """Renumbers the ids under a prefix. Vega's depend on what it drew before, and collide between charts."""
    return tostring(_renamed(svg, prefix), "unicode")


def for_page(svg: str, prefix: str) -> str:
    """With its own ids, without what only Vega needs, and with coordinates to a hundredth of a pixel."""
    return tostring(_lean(_renamed(svg, prefix))[0], "unicode")


def size(svg: str) -> tuple[float, float]:
    """The width and the height, in pixels."""
    root = fromstring(svg[: svg.index(">")] + "/>")
    return float(root.attrib["width"]), float(root.attrib["height"])


def _renamed(svg: str, prefix: str) -> Element:
    # ElementTree's own parser would put a namespace into every tag, which HTML does not read.
    parser, tree = expat.ParserCreate(), TreeBuilder()
    parser.StartElementHandler, parser.EndElementHandler = tree.start, tree.end
    parser.CharacterDataHandler = tree.data
    parser.Parse(printable(svg), True)
    root, ids = tree.close(), dict[str, str]()
    for element in root.iter():
        for name, value in element.items():
            if name == "id":
                element.set(name, ids.setdefault(value, f"{prefix}-{len(ids)}"))
            elif value.startswith("url(#"):
                element.set(name, f"url(#{ids.setdefault(value[5:-1], f'{prefix}-{len(ids)}')})")
    return root


def _lean(element: Element) -> list[Element]:
    """The element without needless attributes, or only its children if it draws nothing itself."""
    element[:] = [kept for child in element for kept in _lean(child)]
    if element.get("class") in ("background", "foreground") and not {"fill", "stroke"} & {*element.attrib}:
        return list(element)
    element.attrib = {
        name: _BEYOND_HUNDREDTHS.sub("", value) if name in _COORDINATES else value
        for name, value in element.items()
        if name not in _ONLY_FOR_VEGA and not name.startswith("aria-") and (name, value) not in _NO_EFFECT
    }
    return list(element) if element.tag == "g" and not (element.attrib and len(element)) else [element]
