"""`include`: other specs, merged underneath the one that names them."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

from rocreport.base import limits
from rocreport.base.errors import Keys, RocreportError, SpecError
from rocreport.base.names import beside, from_system, quote
from rocreport.spec import parsing
from rocreport.spec.parsing import YamlDocument


@dataclass
class Includes:
    """Reads each file once. `files` has their paths and `contents` their bytes, by their names in a report.

    `paths_in` gives the paths that the last of a chain of specs includes. `notice` hears of each file before
    it is read, even if it is missing.
    """

    folder: Path
    paths_in: Callable[[Sequence[YamlDocument]], Any]
    notice: Callable[[Path], object]
    files: dict[str, Path] = field(default_factory=dict)
    contents: dict[str, bytes] = field(default_factory=dict)

    def under(self, top: YamlDocument) -> YamlDocument:
        return reduce(merged, self._layers([top]))

    def _layers(self, chain: Sequence[YamlDocument]) -> Iterator[YamlDocument]:
        """The last document's includes at any depth, and then itself. Later ones override earlier ones."""
        document = chain[-1]
        if "include" in document.value:
            given = self.paths_in(chain)
            for at, name in enumerate(as_list(given)):
                try:
                    included = self._read(name, chain)
                except SpecError as mistake:
                    raise RocreportError(document.explain(mistake.under("include", at))) from None
                yield from self._layers([*chain, included]) if included else ()
        yield document

    def _read(self, name: Any, chain: Sequence[YamlDocument]) -> YamlDocument | None:
        if not isinstance(name, str):
            raise SpecError("`include` takes the paths of other specs, as in `include: [common.yaml]`.")
        relative = chain[-1].from_top(name)
        path, shown = beside(self.folder, relative), Path(chain[0].name).parent / relative
        self.notice(path)
        if not os.path.isfile(path):
            remedy = "Paths are relative to the file that names them."
            remedy = "Declare its parameter in this file, under `params`." if "{{" in name else remedy
            remedy = "For a report on each value of a list, add --each." if "[" in name else remedy
            raise SpecError(f"There is no spec at {quote(name)}. {remedy}")
        if (real := path.resolve()) in (parent.path for parent in chain):
            circle = " includes ".join([*(parent.name for parent in chain), os.path.normpath(shown)])
            raise SpecError(f"These includes go round in a circle: {circle}. Remove one.")
        if real in self.files.values():
            return None
        if len(self.files) == limits.INCLUDES:
            raise SpecError(f"The spec includes more than the limit of {limits.INCLUDES} files. Merge some.")
        if path.stat().st_size + sum(map(len, self.contents.values())) > limits.SPEC_BYTES:
            problem = f"The included files are larger than the limit of {limits.SPEC_BYTES:,} bytes"
            raise SpecError(f"{problem}. Keep long tables in a file, and name it with `file:`.")
        document, raw = parsing.read(path, os.path.normpath(shown))
        document.folder, document.value = Path(relative).parent, document.value or {}
        if not isinstance(document.value, dict):
            raise SpecError(f"{quote(name)} is not a mapping of keys to values, as a spec is.")
        title = from_system(real.name)
        title += f" ({len(self.files) + 1})" * (title in (*self.files, Path(chain[0].name).name))
        self.files[title], self.contents[title] = real, raw
        return document


def merged(under: YamlDocument, over: YamlDocument) -> YamlDocument:
    """Mappings merge and `jobs` and `checks` add up. Any other value replaces, and null removes."""
    origins: dict[Keys, tuple[YamlDocument, Keys]] = {(): (over, ())}

    def mapping(lower: dict[str, Any], upper: dict[str, Any], at: Keys) -> dict[str, Any]:
        origins.update({(*at, name): (under, (*at, name)) for name in lower if name not in upper})
        result = lower | upper
        for name in lower.keys() & upper.keys() if at != ("params",) else ():
            below, above, path = lower[name], upper[name], (*at, name)
            if above is None:
                del result[name]
            elif isinstance(below, dict) and isinstance(above, dict):
                result[name] = mapping(below, above, path)
            elif path in (("jobs",), ("checks",)):
                result[name] = items(as_list(below), as_list(above), name)
        return result

    def items(lower: list[Any], upper: list[Any], name: str) -> list[Any]:
        """A job with the id of an included one changes that one's options."""
        result, ids = list(lower), list(map(_id_of, lower))
        origins.update({(name, at): (under, (name, at)) for at in range(len(lower))})
        for at, item in enumerate(upper):
            if (job_id := _id_of(item)) and job_id in ids:
                ids[place := ids.index(job_id)] = None
                kept = {key: value for key, value in lower[place].items() if key not in item}
                origins.update({(name, place, key): (under, (name, place, key)) for key in kept})
                result[place] = kept | {key: value for key, value in item.items() if value is not None}
            else:
                place = len(result)
                result.append(item)
            origins[name, place] = over, (name, at)
        return result

    return YamlDocument(over.name, mapping(under.value, over.value, ()), origins=origins)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _id_of(item: Any) -> Any:
    return item.get("id") if isinstance(item, dict) else None
