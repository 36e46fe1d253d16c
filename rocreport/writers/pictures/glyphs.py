"""Finding the characters that pictures show as boxes, because no installed font has them."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from xml.etree.ElementTree import fromstring

from PIL import Image

from rocreport.base.names import listing, printable
from rocreport.writers.pictures import engine

# Unicode will never assign this one, so it draws the box.
_NO_CHARACTER = "\U0010fffe"
_drawn: ContextVar[set[str] | None] = ContextVar("drawn", default=None)


@contextmanager
def checked(warn: Callable[[str], object]) -> Iterator[None]:
    """After the block, `warn` gets one message if any picture that was made in it shows boxes."""
    token = _drawn.set(drawn := set[str]())
    try:
        yield
    finally:
        _drawn.reset(token)
    box = _pixels(_NO_CHARACTER) if drawn else None
    if missing := [character for character in sorted(drawn) if _pixels(character) == box]:
        named = listing(f"{character} (U+{ord(character):04X})" for character in missing)
        problem = f"No installed font has {named}, so the pictures show boxes instead"
        remedy = "Install a font for this script, such as one of the Noto family, and run this again."
        warn(printable(f"{problem}. {remedy}"))


def record(svg: str) -> None:
    """Notes the characters of a drawing that is about to become pixels or a PDF."""
    if (drawn := _drawn.get()) is not None:
        for label in fromstring(printable(svg)).iterfind(".//{*}text"):
            drawn.update(character for character in "".join(label.itertext()) if not character.isascii())


def _pixels(character: str) -> bytes:
    """The character alone, in the font that the renderer ships or else in any other that has it."""
    text = f'<text x="20" y="30" font-size="20" font-family="Liberation Sans">&#{ord(character)};</text>'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="60" height="50">{text}</svg>'
    with Image.open(io.BytesIO(engine.shared().submit("svg_to_png", svg=svg).result())) as image:
        return image.tobytes()
