"""The results as one flat mapping of floats, under keys that experiment trackers such as MLflow accept."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rocreport.base.options import is_number

# MLflow's limit. It is counted in bytes here, since a file store makes each key a file's name.
_KEY_BYTES = 250
_COMPARISONS = {"<=": "le", ">=": "ge", "<": "lt", ">": "gt"}


def flat(jobs: Mapping[str, Any]) -> dict[str, float]:
    """Each finite number, under its path in the results."""
    return {_shortened(".".join(path)): value for path, value in _numbers(jobs, ())}


def _numbers(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], float]]:
    if isinstance(value, list):
        value = _by_name(value, path)
    if isinstance(value, Mapping):
        for name, safe in _safe_names(value).items():
            # A thousand classes would make a million cells.
            if not (name == "confusion" and "accuracy" in value):
                yield from _numbers(value[name], (*path, safe))
    elif is_number(value):
        yield path, float(value)


def _by_name(items: list[Any], path: tuple[str, ...]) -> dict[str, Any]:
    """Keys for an interval's ends, or for entries by score and measure. Other lists have no stable keys."""
    if not all(isinstance(item, Mapping) and "measure" in item and "a" not in item for item in items):
        is_interval = len(items) == 2 and any(name.endswith("_ci") for name in path[-2:])
        return dict(zip(("low", "high"), items, strict=True)) if is_interval else {}
    named: dict[str, Any] = {}
    for item in items:
        of_score = named.setdefault(item["score"], {}) if item.get("score") else named
        if of_score.setdefault(item["measure"], item) is not item:
            return {}
    return named


def _safe_names(names: Iterable[str]) -> dict[str, str]:
    """A safe key for each name. Those that would collide, in any letter case, get a hash of the name."""
    safe = {name: _safe(name) for name in names}
    counts = Counter(spelt.casefold() for spelt in safe.values())
    return {
        name: f"{spelt}-{_hash(name)}" if counts[spelt.casefold()] > 1 else spelt
        for name, spelt in safe.items()
    }


def _safe(name: str) -> str:
    spelt = re.sub("[<>]=?", lambda sign: _COMPARISONS[sign[0]], name)
    return re.sub(r"[^\w-]+", "_", spelt) or "_"


def _shortened(key: str) -> str:
    """A key that is too long loses its middle, since its start names the job and its end the measure."""
    if len(encoded := key.encode()) <= _KEY_BYTES:
        return key
    return f"{encoded[:115].decode(errors='ignore')}-{_hash(key)}-{encoded[-115:].decode(errors='ignore')}"


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]
