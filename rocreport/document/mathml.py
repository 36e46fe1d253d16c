"""TeX to MathML that holds nothing but mathematics."""

import html
import re
from xml.etree.ElementTree import Element

from rocreport.base.errors import SpecError
from rocreport.base.names import quote

_TAGS = {
    "math", "mi", "mn", "mo", "mtext", "mspace", "mrow", "mfrac", "msqrt", "mroot", "mstyle", "mpadded",
    "mphantom", "menclose", "msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr",
    "mtd",
}  # fmt: skip
_ATTRIBUTES = {
    "display", "displaystyle", "scriptlevel", "mathvariant", "mathsize", "stretchy", "fence", "form",
    "accent", "separator", "largeop", "movablelimits", "minsize", "maxsize", "lspace", "rspace", "width",
    "height", "depth", "linethickness", "columnalign", "rowspacing", "columnspacing", "notation",
}  # fmt: skip


def convert(tex: str, *, display: bool) -> str:
    from latex2mathml.converter import convert_to_element

    try:
        tree = convert_to_element(tex, display="block" if display else "inline")
    except Exception:  # The converter's errors share no base class.
        raise SpecError(f"The math {quote(tex)} is not valid TeX. Check its braces and arguments.") from None
    for element in tree.iter("mi"):
        if re.fullmatch(r"\\[A-Za-z]+", element.text or ""):
            raise SpecError(f"The math {quote(tex)} has the unknown command {element.text}. Correct it.")
    return _serialise(tree)


def _serialise(element: Element) -> str:
    """The converter's own serialiser lets markup and links through, so only known parts are written."""
    tag = element.tag if element.tag in _TAGS else "mrow"
    allowed = ((name, value) for name, value in element.attrib.items() if name in _ATTRIBUTES)
    attributes = "".join(f' {name}="{html.escape(value)}"' for name, value in allowed)
    text = html.unescape(element.text or "")
    # In TeX a bare bracket keeps its size; in MathML it would grow with the tallest thing in the row.
    if tag == "mo" and text in tuple("()[]|") and not element.attrib:
        attributes = ' stretchy="false"'
    if tag == "mo" and text in ("/", "|") and "lspace" not in element.attrib:  # Nor does TeX space these.
        attributes += ' lspace="0" rspace="0"'
    if tag == "mi" and re.fullmatch("[Α-Ω]", text) and not attributes:
        attributes = ' mathvariant="normal"'
    return f"<{tag}{attributes}>{html.escape(text)}{''.join(map(_serialise, element))}</{tag}>"
