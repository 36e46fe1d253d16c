"""Noticing that a spec's files have changed, which includes a new part and a missing file that arrives."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from rocreport.base.errors import SpecError
from rocreport.sources.read.files import find_parts
from rocreport.spec.model import Spec

# A file, or a source's path or pattern with the folder that it starts from.
Input = Path | tuple[str, Path]
Stamps = Mapping[Input, object]


def tables(spec: Spec) -> list[Input]:
    return [(name, spec.folder) for source in spec.sources.values() for name in source.paths]


def stamps(inputs: Iterable[Input]) -> dict[Input, object]:
    """For each input, a value that changes when it does."""
    return {each: _stamp(each) for each in inputs}


def _stamp(wanted: Input) -> object:
    try:
        paths = [wanted] if isinstance(wanted, Path) else find_parts(*wanted)
        return [(path, (status := path.stat()).st_mtime_ns, status.st_size) for path in paths]
    except (SpecError, OSError) as error:
        return str(error)
