"""The tables of vega-datasets."""

import importlib.util
import json
import urllib.request
from pathlib import Path

from rocreport.base.errors import SpecError
from rocreport.base.names import listing, quote
from rocreport.sources.options.source import SourceOptions
from rocreport.sources.read.base import Reader
from rocreport.sources.read.delimited.reader import DelimitedReader
from rocreport.sources.read.formats import FileReader
from rocreport.sources.read.records import from_json


def vega_reader(name: str, options: SourceOptions) -> tuple[Reader, list[Path]]:
    """Bundled sets are read from the package's folder, which spares importing pandas."""
    package = importlib.util.find_spec("vega_datasets")
    assert package and package.origin
    folder = Path(package.origin).parent
    bundled = json.loads((folder / "local_datasets.json").read_bytes())
    known = json.loads((folder / "datasets.json").read_bytes())
    listed = f"The bundled ones, which work offline, are {listing(sorted(bundled), most=99)}."
    spelt = {title.lower().replace("_", "-"): title for title in known}.get(name.lower().replace("_", "-"))
    if spelt is None:
        raise SpecError(f"vega-datasets has no {quote(name)}. {listed}", "vega")
    origin = f"The vega dataset {spelt}"
    if spelt in bundled:
        return FileReader(folder / bundled[spelt], origin, options), [folder / bundled[spelt]]
    from vega_datasets.core import Dataset  # Slow, since it imports pandas.

    try:
        with urllib.request.urlopen(Dataset.base_url + known[spelt]["filename"], timeout=10) as reply:
            content = reply.read()
    except OSError:
        raise SpecError(f"The vega dataset {quote(name)} could not be downloaded. {listed}", "vega") from None
    if known[spelt]["format"] == "json":
        return from_json(content.decode(errors="replace"), origin), []
    return DelimitedReader(content, origin, ".csv", options), []
