"""Where the links in a spec's prose lead, once the prose stands in a frame of a site."""

import base64
import html
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from rocreport.base import names
from rocreport.base.errors import SpecError
from rocreport.base.names import beside
from rocreport.document.assets import Assets
from rocreport.pipeline.run import Run

_ABSOLUTE = re.compile(r"[a-z][a-z0-9+.-]*:|/", re.IGNORECASE)
# Tables are not among them, since they are kept outside a site's folder in order to stay private.
_DOCUMENTS = (".pdf", ".docx", ".odt", ".pptx", ".md", ".rst", ".png", ".jpg", ".jpeg", ".svg")


@dataclass(frozen=True)
class Host:
    """The page that holds a frame.

    `url` and `assets`, the frames' folder, count from the site's root. `link` turns a link as it would be
    written in the page's source, which is in `folder`, into an address from `url`. `publishes` says whether
    the site has a file, and `warn` reports a link that leads nowhere.
    """

    url: str
    assets: str
    folder: Path
    link: Callable[[str], str]
    publishes: Callable[[Path], bool]
    warn: Callable[[str], object]


def linked_files(run: Run) -> Iterator[Path]:
    """The documents that the prose links to from the spec's folder, whether or not they exist."""
    for token in (child for prose in run.prose.values() for block in prose for child in block.children or ()):
        path = _split(str(token.attrs.get("href", "")))[0]
        if path.lower().endswith(_DOCUMENTS) and not _ABSOLUTE.match(path):
            yield from (_file(folder, path) for folder in _folders(run))


def _folders(run: Run) -> list[Path]:
    """The folders of the spec and of the files that it includes."""
    return [run.spec.folder, *(path.parent for path in run.spec.template.includes.files.values())]


def _split(link: str) -> tuple[str, str]:
    """The path, and the query and fragment that follow it."""
    path = re.split("[#?]", link)[0]
    return unquote(path), link[len(path) :]


def _file(folder: Path, path: str) -> Path:
    return Path(os.path.normpath(beside(folder.resolve(), path)))


@dataclass(frozen=True)
class Links:
    """Rewrites the links of one frame. `log` prints a line in the generator's terminal."""

    host: Host
    run: Run
    log: Callable[[str], object]

    def moved(self, frame: str) -> str:
        """Links lead where they would from the host page, and open in its place."""

        def move(anchor: re.Match[str]) -> str:
            link = html.unescape(anchor[1])
            if link.startswith("#") and f' id="{unquote(link[1:])}"' in frame:
                return anchor[0]
            attributes = self._attributes(link).items()
            return "<a" + "".join(f' {name}="{html.escape(value)}"' for name, value in attributes)

        return re.sub(r'<a href="(?!data:)([^"]*)"', move, frame)

    def _attributes(self, link: str) -> dict[str, str]:
        host, (path, rest) = self.host, _split(link)
        if _ABSOLUTE.match(link):
            return {"target": "_parent", "href": link}
        address = host.url + rest
        if path:
            target = self._target(path)
            if os.path.isfile(target) and not host.publishes(target):
                return self._download(target, link)
            relative = quote(Path(os.path.relpath(target, host.folder.resolve())).as_posix())
            address = host.url[: host.url.rfind("/") + 1] + host.link(
                relative + "/" * path.endswith("/") + rest
            )
        return {"target": "_parent", "href": "../" * (host.assets.count("/") + 1) + address}

    def _target(self, path: str) -> Path:
        """The linked file, looked for beside the page and then the spec. `x.html` also finds `x.md`."""
        choices = [_file(folder, path) for folder in (self.host.folder, *_folders(self.run))]
        for choice in choices:
            page = str(choice).removesuffix(".html")
            if any(os.path.exists(name) for name in (str(choice), f"{page}.md", f"{page}.rst")):
                return choice
        return choices[0]

    def _download(self, file: Path, link: str) -> dict[str, str]:
        """Embeds a document that the site lacks as a download. A link to any other file becomes text."""
        lead = (
            f"{self.run.spec.document.name} links to {names.quote(unquote(link))}, which is not in the site"
        )
        is_table = file.resolve() in {table.resolve() for table in self.run.catalog.files.values()}
        if not is_table and file.suffix.lower() in _DOCUMENTS:
            with suppress(SpecError):  # It is too large, or cannot be read.
                content = base64.b64encode(Assets(file.parent).read(file.name)).decode()
                self.log(names.printable(f"{lead}, so its frame offers the file as a download."))
                return {"download": file.name, "href": f"data:application/octet-stream;base64,{content}"}
        self.host.warn(names.printable(f"{lead}. Add the file to the site, or remove the link."))
        return {"style": "color: inherit"}
