"""The scripts that bring charts to life: Vega's bundle, cached, and the page's own."""

import gzip
import zlib
from contextlib import suppress
from functools import cache
from importlib import metadata, resources
from typing import NamedTuple

from platformdirs import user_cache_path

from rocreport.base.errors import RocreportError
from rocreport.base.output import write_files
from rocreport.writers.pictures import engine

_PARTS = (
    "format.js", "normals.js", "plane.js", "cutoff.js", "regions.js", "explorer.js", "download.js", "page.js",
    "frame.js",
)  # fmt: skip


def asset(name: str) -> str:
    return resources.files("rocreport.templates").joinpath(name).read_text("utf-8")


class Bundle(NamedTuple):
    text: str
    packed: bytes


@cache
def vega() -> Bundle:
    """A cache that is damaged or cannot be written only costs the time to bundle again."""
    path = user_cache_path("rocreport") / f"vega-{metadata.version('vl-convert-python')}.js.gz"
    with suppress(OSError, EOFError, zlib.error, UnicodeError):
        packed = path.read_bytes()
        if "vegaEmbed" in (text := gzip.decompress(packed).decode()):
            return Bundle(text, packed)
    # Unwrapped, the bundle would leak thousands of globals.
    text = f"(function () {{\n{engine.shared().submit('javascript_bundle').result()}\n}})();\n"
    # The gzip module's header differs between Pythons, which share this cache.
    packed = zlib.compress(text.encode(), 9, wbits=31)
    with suppress(RocreportError):
        write_files({path: packed})
    return Bundle(text, packed)


@cache
def page_script() -> str:
    return '(function () {\n"use strict";\n' + "\n".join(map(asset, _PARTS)) + "})();\n"


def site_script() -> str:
    """One file for all the frames of a site."""
    return f"/*\n{asset('notices.txt')}*/\n{vega().text}{page_script()}"
