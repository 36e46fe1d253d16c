"""MathML to Office Math, so that Word holds an equation that can be edited."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring
from xml.sax.saxutils import escape, quoteattr

_NAMESPACE = "http://schemas.openxmlformats.org/officeDocument/2006/math"
# For each element of MathML: Word's, and the names of its parts in MathML's order.
_SCRIPTS = {
    "mfrac": ("f", "num", "den"),
    "msub": ("sSub", "e", "sub"),
    "msup": ("sSup", "e", "sup"),
    "msubsup": ("sSubSup", "e", "sub", "sup"),
    "munder": ("limLow", "e", "lim"),
    "mover": ("limUpp", "e", "lim"),
}
# Word wants an accent as its combining character.
_ACCENTS = {
    "^": "\u0302", "ˆ": "\u0302", "¯": "\u0305", "―": "\u0305", "‾": "\u0305", "~": "\u0303", "˜": "\u0303",
    "˙": "\u0307", "¨": "\u0308", "→": "\u20d7", "ˇ": "\u030c", "˘": "\u0306",
}  # fmt: skip
_FLAT = ("math", "mrow", "mi", "mn", "mo", "mtext", "msub", "msup")
_LARGE = tuple("∑∏∐∫∬∭∮⋃⋂")
_OPENING, _CLOSING = tuple("([{|‖⟨⌊⌈"), tuple(")]}|‖⟩⌋⌉")
_RELATIONS = tuple("=<>≤≥≈≠∼≡")
_BINARY = (*_RELATIONS, *"+−-×·⋅±*∗∈∣→⇒⇔∝≷")


class Piece(NamedTuple):
    """`script` is subscript, superscript, or empty."""

    text: str
    italic: bool
    script: str


def as_text(mathml: str) -> list[Piece] | None:
    """Simple math, such as x₁ = 2, as text in the line's own font, as journals want. Otherwise None."""
    tree = fromstring(mathml)
    for element in tree.iter():
        scripts = [node for node in element.iter() if node.tag in ("msub", "msup")]
        if element.tag not in _FLAT or _sign(element) in _LARGE or (element in scripts and scripts[1:]):
            return None
    return _pieces(tree, "")


def _pieces(element: Element, script: str) -> list[Piece]:
    if element.tag in ("msub", "msup"):
        raised = "subscript" if element.tag == "msub" else "superscript"
        return [*_pieces(element[0], script), *_pieces(element[-1], raised)]
    pieces, children = [], list(element)
    if text := element.text or "":
        slanted = element.tag == "mi" and len(text) == 1 and text.isalpha()
        pieces.append(Piece(text, slanted and element.get("mathvariant") != "normal", script))
    for at, child in enumerate(children):
        sign, before = _sign(child), _sign(children[at - 1]) if at else "("
        # A minus after an operator or an opening bracket is a sign, and takes no space.
        between = sign in _BINARY and before in ("", *_CLOSING) and not script
        space = [Piece("\u00a0", False, script)]
        after = between or sign == "," or (len(sign) > 1 and sign.isalpha())
        pieces += [*(space if between else []), *_pieces(child, script), *(space if after else [])]
    return pieces


def office_math(mathml: str, *, display: bool) -> str:
    """The equation as XML that a paragraph can hold."""
    content = _row(list(fromstring(mathml)))
    if display:
        return f'<m:oMathPara xmlns:m="{_NAMESPACE}">{_tag("oMath", content)}</m:oMathPara>'
    return f'<m:oMath xmlns:m="{_NAMESPACE}">{content}</m:oMath>'


def _tag(name: str, *content: str) -> str:
    return f"<m:{name}>{''.join(content)}</m:{name}>"


def _settings(name: str, **values: str) -> str:
    return _tag(f"{name}Pr", *(f"<m:{key} m:val={quoteattr(value)}/>" for key, value in values.items()))


def _sign(element: Element) -> str:
    """The operator that an element is, or is a wrapper of."""
    if element.tag in ("mrow", "mstyle") and len(element) == 1:
        return _sign(element[0])
    return element.text or "" if element.tag == "mo" else ""


def _row(elements: Sequence[Element]) -> str:
    elements = [node for node in elements if node.text or len(node) or node.tag == "mspace"]
    parts, at = [], 0
    while at < len(elements):
        element, rest = elements[at], elements[at + 1 :]
        base = element[0] if element.tag in (*_SCRIPTS, "munderover") and element.tag != "mfrac" else element
        if _sign(base) in _LARGE:
            end = next((n for n, node in enumerate(rest) if _sign(node) in _RELATIONS), len(rest))
            parts.append(_large(element, _sign(base), rest[:end]))
            at += end + 1
        elif _sign(element) in _OPENING and (closed := _closing(rest, _sign(element))) is not None:
            parts.append(_fenced(_sign(element), rest[:closed], _sign(rest[closed])))
            at += closed + 2
        elif _sign(element) in _OPENING and rest and rest[0].tag == "mtable":
            parts.append(_fenced(_sign(element), rest[:1], ""))
            at += 2
        else:
            parts.append(_one(element))
            at += 1
    # LibreOffice shows an error where an operator lacks an operand, as in `&= b` or `x^*`.
    if elements and _sign(elements[0]) in _BINARY and (_sign(elements[0]) not in "+−" or not elements[1:]):
        parts.insert(0, _run("\u200b", as_text=True))
    if elements and _sign(elements[-1]) in _BINARY:
        parts.append(_run("\u200b", as_text=True))
    return "".join(parts)


def _closing(elements: Sequence[Element], opening: str) -> int | None:
    """The index of the bracket that closes `opening`, if there is one."""
    closing, depth = _CLOSING[_OPENING.index(opening)], 0
    for at, sign in enumerate(map(_sign, elements)):
        if sign == closing and not depth:
            return at
        depth += (sign == opening) - (sign == closing)
    return None


def _fenced(opening: str, inside: Sequence[Element], closing: str) -> str:
    return _tag("d", _settings("d", begChr=opening, endChr=closing), _tag("e", _row(inside)))


def _large(element: Element, sign: str, operand: Sequence[Element]) -> str:
    limits = [_one(limit) for limit in element[1:]] if element.tag not in ("mrow", "mstyle") else []
    low, high = ["", *limits] if element.tag in ("msup", "mover") else [*limits, "", ""][:2]
    settings = _settings("nary", chr=sign, subHide=str(int(not low)), supHide=str(int(not high)))
    return _tag("nary", settings, _tag("sub", low), _tag("sup", high), _tag("e", _row(operand)))


def _run(text: str, *, as_text: bool = False) -> str:
    style = _tag("rPr", "<m:nor/>") if as_text else ""
    return _tag("r", style, f'<m:t xml:space="preserve">{escape(text)}</m:t>')


def _one(element: Element) -> str:
    text, children = element.text or "", list(element)
    match element.tag:
        case "mi" | "mn" | "mo" | "mtext":
            is_word = (len(text) > 1 and text.isalpha()) or element.get("mathvariant") == "normal"
            spaced = f"\u2009{text}\u2009" if is_word and element.tag == "mo" else text
            # A lone bracket or bar is text, since LibreOffice takes it for half of a pair.
            is_bracket = text in (*_OPENING, *_CLOSING, "∣")
            return _run(spaced, as_text=element.tag == "mtext" or is_word or is_bracket)
        case "mspace" if not (width := element.get("width", "0")).startswith(("-", "neg")):
            return _run("\u2009" if width[0] == "0" else "\u2003", as_text=True)
        case "mphantom" | "mspace":
            return ""
        case "msqrt":
            return _tag("rad", _settings("rad", degHide="1"), _tag("deg"), _tag("e", _row(children)))
        case "mroot":
            return _tag("rad", _tag("deg", _row(children[1:])), _tag("e", _row(children[:1])))
        case "menclose":
            return _tag("borderBox", _tag("e", _row(children)))
        case "mtable":
            return _matrix(children)
        case "mover" if accent := _ACCENTS.get(_sign(children[-1])):
            return _tag("acc", _settings("acc", chr=accent), _tag("e", _one(children[0])))
        case "munderover":
            lower = _tag("limLow", _tag("e", _one(children[0])), _tag("lim", _row(children[1:2])))
            return _tag("limUpp", _tag("e", lower), _tag("lim", _row(children[2:])))
        case tag if tag in _SCRIPTS:
            name, *parts = _SCRIPTS[tag]
            bare = _settings("f", type="noBar") if element.get("linethickness") == "0" else ""
            filled = (_tag(part, _row(children[at : at + 1])) for at, part in enumerate(parts))
            return _tag(name, bare, *filled)
    return _row(children)


def _matrix(rows: Sequence[Element]) -> str:
    width = max(map(len, rows), default=1)
    aligns = [cell.get("columnalign", "center") for cell in max(rows, key=len, default=())]
    columns = _tag("mcs", *(_tag("mc", _settings("mc", count="1", mcJc=align)) for align in aligns))
    cells = ([_row(list(cell)) for cell in row] + [""] * (width - len(row)) for row in rows)
    # An empty cell would show Word's placeholder.
    lines = (_tag("mr", *(_tag("e", cell or _run(" ", as_text=True)) for cell in row)) for row in cells)
    return _tag("m", _tag("mPr", columns), *lines)
