"""Files whose names the user did not give. Each is signed, and replaces only a file that rocreport wrote."""

import os
import struct
import zlib
from collections.abc import Mapping
from pathlib import Path

from rocreport.base.errors import RocreportError

_WORDS = b"Written by rocreport"
# In the head of every page that is built on layout.html.
_GENERATOR = b'<meta name="generator" content="rocreport">'
_PNG_HEADER = 33


def signed(files: Mapping[Path, bytes]) -> dict[Path, bytes]:
    """The files with their signatures. Refuses if one would replace somebody else's."""
    for path, content in files.items():
        _refuse_foreign(path, content)
    return {path: _signed(path.suffix, content) for path, content in files.items()}


def _refuse_foreign(path: Path, content: bytes) -> None:
    try:
        earlier = path.read_bytes() if os.path.isfile(path) else b""
    except OSError as error:
        raise RocreportError(f"Cannot read {path}: {error.strerror}. Choose another place with -o.") from None
    if earlier and earlier != content and not _is_ours(path.suffix, earlier, content):
        problem = f"{path} exists already, and has no sign that rocreport wrote it"
        raise RocreportError(f"{problem}. Move or delete it, or choose another place with -o.")


def _is_ours(suffix: str, earlier: bytes, content: bytes) -> bool:
    """Only a file's ends are searched, since a user's page may hold an exported figure."""
    if suffix == ".csv":  # There is no room for a signature, so the byte-order mark and first heading serve.
        return earlier.partition(b",")[0] == content.partition(b",")[0]
    if suffix == ".html":
        # A stored report may be older than the generator's tag.
        is_report = (
            b'<link rel="icon" href="data:,">' in earlier[:2000] and b"Built with rocreport" in earlier
        )
        return is_report or _GENERATOR in earlier[:200] or _WORDS in earlier[-30:]
    return _WORDS in earlier[:100] + earlier[-100:]


def _signed(suffix: str, content: bytes) -> bytes:
    """The signature goes where readers of the format pass over it."""
    if suffix == ".html" and _GENERATOR in content[:200]:
        return content
    if suffix in (".html", ".svg"):
        return content + b"<!-- %s -->\n" % _WORDS
    if suffix == ".js":
        return content + b"// %s\n" % _WORDS
    if suffix == ".json":
        return content.removesuffix(b"}") + b', "usermeta": {"comment": "%s"}}' % _WORDS
    if suffix == ".pdf":
        body, keyword, end = content.rpartition(b"startxref")
        return body + b"%% %s\n" % _WORDS + keyword + end
    if suffix == ".png":
        chunk = b"tEXtComment\0" + _WORDS
        framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        return content[:_PNG_HEADER] + framed + content[_PNG_HEADER:]
    return content if suffix == ".csv" else content + _WORDS
