"""Earlier results: reading them, and finding what has moved since."""

import json
import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rocreport.base.errors import RocreportError
from rocreport.base.version import VERSION
from rocreport.document.checks import Change, Comparison
from rocreport.results.text import Headline

RESULTS_VERSION = 1

Baseline = Path | Mapping[str, Any]


def jobs_of(baseline: Baseline) -> Mapping[str, Any]:
    """Each job's values, from a results file or its content."""
    name = f"The baseline {baseline}" if isinstance(baseline, Path) else "The baseline"
    remedy = "Give a file that `rocreport build --results` wrote."
    try:
        stored = json.loads(baseline.read_bytes()) if isinstance(baseline, Path) else baseline
    except OSError as error:
        raise RocreportError(f"{name} cannot be read: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError):
        raise RocreportError(f"{name} is not JSON. {remedy}") from None
    if not isinstance(stored, Mapping) or not isinstance(jobs := stored.get("jobs"), Mapping):
        raise RocreportError(f"{name} holds no results. {remedy}")
    if stored.get("version") != RESULTS_VERSION:
        raise RocreportError(
            f"{name} has version {stored.get('version')}, but rocreport {VERSION} reads version "
            f"{RESULTS_VERSION}. Upgrade rocreport, or write the baseline again."
        )
    return jobs


def compare(
    earlier: Mapping[str, Any],
    values: Mapping[str, Any],
    headlines: Mapping[str, Collection[Headline]],
    checked: Collection[str],
) -> Comparison:
    """Headlines lead, then the paths that checks read, then other estimates, and then the rest.

    A result that several jobs give alike, such as an AUC, counts once.
    """
    found: dict[tuple[object, ...], tuple[tuple[bool, ...], Change]] = {}
    for job in (each for each in values if each in earlier):
        unclaimed = list(headlines[job])
        for path, before, after, interval in _pairs(earlier[job], values[job], job):
            headline = _headline(unclaimed, after, interval)
            label = ", ".join(filter(None, [headline.measure, headline.of])) if headline else path
            rank = headline is None, path not in checked, ".groups" in path, interval is None
            same = path.removeprefix(job), before, after
            if same not in found or rank < found[same][0]:
                found[same] = rank, Change(path, label, before, after)
    ranked = [change for _, change in sorted(found.values(), key=lambda each: each[0])]
    moved = [each for each in ranked if _moved(each.before, each.after)]
    uses = Counter(each.label for each in moved)
    return Comparison(
        len(found),
        [
            replace(each, label=f"{each.label} ({each.path.partition('.')[0]})")
            if uses[each.label] > 1
            else each
            for each in moved
        ],
    )


def _headline(unclaimed: list[Headline], value: float | None, interval: Any) -> Headline | None:
    """Takes out the headline that shows this very estimate."""
    for each in unclaimed:
        if each.estimate.value == value and list(each.estimate.interval or ()) == list(interval or ()):
            unclaimed.remove(each)
            return each
    return None


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _pairs(old: Any, new: Any, path: str) -> Iterator[tuple[str, Any, Any, Any]]:
    """The path, both values and the new interval of each number. Lists have no keys to match by."""
    if not (isinstance(old, Mapping) and isinstance(new, Mapping)):
        return
    for name in (each for each in new if each in old and not each.endswith("_se")):
        inner = f"{path}.{name}" if name.isidentifier() else f"{path}[{json.dumps(name, ensure_ascii=False)}]"
        both = [each for each in (old[name], new[name]) if each is not None]
        if both and all(map(_is_number, both)):
            yield inner, old[name], new[name], new.get(f"{name}_ci")
        else:
            yield from _pairs(old[name], new[name], inner)


def _moved(before: float | None, after: float | None) -> bool:
    if before is None or after is None:
        return True
    return not math.isclose(before, after, rel_tol=1e-7, abs_tol=1e-9)
