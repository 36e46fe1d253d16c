"""TeX to MathML Core, the part of MathML that every browser draws, holding nothing but mathematics."""

import html
import re
import unicodedata
from contextlib import suppress
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from rocreport.base.errors import SpecError
from rocreport.base.limits import MATH_DEPTH
from rocreport.base.names import quote

_TAGS = {
    "math", "mi", "mn", "mo", "mtext", "mspace", "mrow", "mfrac", "msqrt", "mroot", "mstyle", "mpadded",
    "mphantom", "menclose", "msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr",
    "mtd",
}  # fmt: skip
_ATTRIBUTES = {
    "display", "displaystyle", "scriptlevel", "mathvariant", "mathsize", "stretchy", "fence", "form",
    "accent", "separator", "largeop", "movablelimits", "minsize", "maxsize", "lspace", "rspace", "width",
    "height", "depth", "linethickness", "columnalign", "rowspacing", "columnspacing", "notation", "mathcolor",
}  # fmt: skip
# The converter reads any environment that it does not know as one long row. These it knows by another name.
_ENVIRONMENTS = {
    "aligned": "align*", "align": "align*", "align*": "align*", "split": "split",
    "eqnarray": "align*", "eqnarray*": "align*", "flalign": "align*", "flalign*": "align*",
    "gathered": "matrix", "gather": "matrix", "gather*": "matrix", "multline": "matrix",
    "multline*": "matrix", "cases": "cases", "dcases": "cases", "array": "array",
    "smallmatrix": "smallmatrix", "equation": "equation", "equation*": "equation", "displaymath": "equation",
    **{f"{fence}matrix{star}": f"{fence}matrix{star}" for fence in ["", *"pbBvV"] for star in ("", "*")},
}  # fmt: skip
_OPERATORS = {"log", "ln", "lg", "exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "arg", "det", "dim"}
# MathML Core has no `mathvariant`, so a letter in such a font is the character that Unicode names so.
_FONTS = {
    "bold": "BOLD", "italic": "ITALIC", "bold-italic": "BOLD ITALIC", "double-struck": "DOUBLE-STRUCK",
    "script": "SCRIPT", "bold-script": "BOLD SCRIPT", "fraktur": "FRAKTUR", "bold-fraktur": "BOLD FRAKTUR",
    "sans-serif": "SANS-SERIF", "bold-sans-serif": "SANS-SERIF BOLD", "monospace": "MONOSPACE",
}  # fmt: skip
_ESCAPES = {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}"} | {sign: f"\\{sign}" for sign in "{}$&#%_"}


def as_tex(text: str) -> str:
    """Text in which no character can act as TeX."""
    return r"\text{" + "".join(_ESCAPES.get(letter, letter) for letter in text) + "}"


def convert(tex: str, *, display: bool) -> str:
    too_deep = f"The math {quote(tex)} is nested deeper than the limit of {MATH_DEPTH} levels. Split it."
    prepared = _prepare(tex)
    try:
        tree = convert_to_element(prepared, display="block" if display else "inline")
    except RecursionError:
        raise SpecError(too_deep) from None
    except Exception:  # The converter's errors share no base class.
        raise SpecError(f"The math {quote(tex)} is not valid TeX. Check its braces and arguments.") from None
    if _depth(tree) > MATH_DEPTH:
        raise SpecError(too_deep)
    # MathML Core breaks lines only in a table.
    if any(element.get("linebreak") for row in tree for element in row):
        lines = "aligned" if "&" in tex else "gathered"
        return convert(rf"\begin{{{lines}}}{tex}\end{{{lines}}}", display=display)
    for element in tree.iter():
        if element.tag == "mi" and re.fullmatch(r"\\[A-Za-z]+", element.text or ""):
            raise SpecError(f"The math {quote(tex)} has the unknown command {element.text}. Correct it.")
    return _serialise(tree)


def _prepare(tex: str) -> str:
    """The same math in the terms that the converter reads rightly."""

    def environment(match: re.Match[str]) -> str:
        lines = "align*" if "&" in tex else "matrix"
        return f"\\{match[1]}{{{_ENVIRONMENTS.get(match[2], lines)}}}"

    def text(match: re.Match[str]) -> str:
        # The converter ends a text at the first brace and keeps backslashes, but lets entities through.
        content = match[1].replace("&", "&#x26;")
        escapes = {escape.replace("&", "&#x26;"): plain for plain, escape in _ESCAPES.items()}
        pattern = "|".join(map(re.escape, escapes))
        return r"\text{" + re.sub(pattern, lambda escape: f"&#x{ord(escapes[escape[0]]):X};", content) + "}"

    prepared = re.sub(r"\\text\{((?:\\.|\{\}|[^\\{}])*)\}", text, tex)
    prepared = re.sub(r"\\(begin|end)\s*\{([^{}]*)\}", environment, prepared)
    prepared = re.sub(r"\\\\\[[-0-9. ]+[a-z]{2}\]", r"\\\\", prepared)  # Extra space between lines.
    prepared = re.sub(r"\\mathrm\{([A-Za-z])\}", r"\\mathrm{\1{}}", prepared)  # A lone letter loses its font.
    prepared = re.sub(r"\\(nonumber|notag)(?![A-Za-z])", "", prepared)
    return re.sub(r"\\arg(?![A-Za-z])", r"\\operatorname{arg}", prepared)


def _depth(tree: Element) -> int:
    depth, level = 0, [tree]
    while level := [child for element in level for child in element]:
        depth += 1
    return depth


def _in_font(character: str, font: str) -> str:
    name = re.sub("^(LATIN|GREEK) | LETTER|LUNATE ", "", unicodedata.name(character, ""))
    # A few letters had their place in Unicode before the others.
    for styled in (f"MATHEMATICAL {font} {name}", f"{font.replace('FRAKTUR', 'BLACK-LETTER')} {name}"):
        with suppress(KeyError):
            return unicodedata.lookup(styled)
    return character


def _like_tex(element: Element, text: str, before: Element | None, after: Element | None) -> dict[str, str]:
    """Attributes for the places where MathML's defaults differ from TeX's."""
    beside_table = any(other is not None and other.tag == "mtable" for other in (before, after))
    if element.tag == "mi" and re.fullmatch("[Α-Ω]", text):
        return {"mathvariant": "normal"}
    is_bare_table = element.tag == "mtable" and not element.attrib and before is None
    if is_bare_table and all(len(row) == 1 for row in element):
        return {"displaystyle": "true"}  # Gathered lines, as opposed to a vector in brackets.
    if element.tag != "mo":
        return {}
    attributes = {}
    if text in tuple("()[]|") and not element.attrib and not beside_table:
        attributes["stretchy"] = "false"
    if text in ("/", "|"):
        attributes |= {"lspace": "0", "rspace": "0"}
    if len(text) > 1 and text[0].isalpha():
        attributes |= {"lspace": "0.1em", "rspace": "0.1em"}
    return attributes


def _serialise(element: Element, before: Element | None = None, after: Element | None = None) -> str:
    """The converter's own serialiser lets markup and links through, so only known parts are written."""
    text = html.unescape(element.text or "")
    if element.tag == "mi" and text in _OPERATORS:
        element.tag = "mo"
    tag = element.tag if element.tag in _TAGS else "mrow"
    allowed = {name: value for name, value in element.attrib.items() if name in _ATTRIBUTES}
    attributes = _like_tex(element, text, before, after) | allowed
    if font := _FONTS.get(attributes.get("mathvariant", "")):
        text = "".join(_in_font(letter, font) for letter in text)
        del attributes["mathvariant"]
    row = [None, *element, None]
    inner = "".join(_serialise(child, row[at], row[at + 2]) for at, child in enumerate(element))
    written = "".join(f' {name}="{html.escape(value)}"' for name, value in attributes.items())
    return f"<{tag}{written}>{html.escape(text)}{inner}</{tag}>"
