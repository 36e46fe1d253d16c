"""A user's image in a format that Word and LaTeX both take."""

import io
import re
from dataclasses import dataclass
from xml.etree import ElementTree

from PIL import Image as Pillow
from PIL import ImageOps

from rocreport.base.errors import RocreportError
from rocreport.document.assets import Image
from rocreport.writers.pictures import render

_SVG_SCALE = 3


@dataclass(frozen=True)
class Png:
    """Its size is in the pixels of a page."""

    content: bytes
    width: float
    height: float


def printable(image: Image) -> Png:
    is_svg = image.suffix == ".svg"
    try:
        content = _from_svg(image.content) if is_svg else image.content
        with Pillow.open(io.BytesIO(content)) as opened:
            upright, stream = ImageOps.exif_transpose(opened).convert("RGBA"), io.BytesIO()
        upright.save(stream, "PNG")
    except (OSError, ValueError, ElementTree.ParseError, Pillow.DecompressionBombError):
        problem = f"One of the spec's {image.suffix} images is damaged or too large"
        raise RocreportError(f"{problem}. Save it again as PNG.") from None
    scale = _SVG_SCALE if is_svg else 1
    return Png(stream.getvalue(), upright.width / scale, upright.height / scale)


def _from_svg(content: bytes) -> bytes:
    """Without its links to other files, which the renderer would fetch and a browser would not."""
    tree = ElementTree.fromstring(content)
    for element in tree.iter():
        for name, value in list(element.attrib.items()):
            if name.endswith("href") and not re.match("#|data:image/(png|jpeg|gif|webp)", value):
                del element.attrib[name]
    svg = ElementTree.tostring(tree, "unicode")
    return render.from_svg(svg, "png", scale=_SVG_SCALE)
