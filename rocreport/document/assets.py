"""The images and style sheets that a spec pulls into its report."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.request import urlopen

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import beside, listing, quote

_MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}


@dataclass(frozen=True)
class Image:
    """A picture's bytes."""

    content: bytes
    media_type: str

    @property
    def suffix(self) -> str:
        return next((suffix for suffix, media in _MEDIA_TYPES.items() if media == self.media_type), "")

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{base64.b64encode(self.content).decode()}"


@dataclass
class Assets:
    """Reads files beside a spec, and remembers which. `located` gives a name's path from `folder`."""

    folder: Path
    used: dict[str, Path] = field(default_factory=dict)
    located: Callable[[str], str] = str

    def read(self, name: str) -> bytes:
        path = self.used[self.located(name)] = beside(self.folder, self.located(name))
        try:
            with path.open("rb") as stream:
                content = stream.read(limits.IMAGE_BYTES + 1)
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise SpecError(f"Cannot read {quote(name)}: {reason}. Paths are relative to the spec.") from None
        if len(content) > limits.IMAGE_BYTES:
            limit = f"the limit of {limits.IMAGE_BYTES:,} bytes"
            raise SpecError(f"{quote(name)} is larger than {limit}. Shrink it.")
        return content

    def image(self, name: str) -> Image:
        if name.startswith("data:image/"):
            return _from_data_url(name)
        if re.match(r"([a-z]+:)?//", name, re.IGNORECASE):
            problem = f"The image {quote(name)} is remote, and a report loads nothing"
            raise SpecError(f"{problem}. Save it beside the spec.")
        if (media_type := _MEDIA_TYPES.get(Path(name).suffix.lower())) is None:
            endings = listing(_MEDIA_TYPES, "or")
            raise SpecError(f"{quote(name)} is not an image. Give a file that ends in {endings}.")
        return Image(self.read(name), media_type)


def _from_data_url(url: str) -> Image:
    try:
        with urlopen(url) as stream:
            return Image(stream.read(), stream.headers.get_content_type())
    except ValueError:
        raise SpecError(f"The image {quote(url)} is damaged. Save it as a file beside the spec.") from None
