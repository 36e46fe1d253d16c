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


def has_small_group(job: Any, min_rows: int) -> bool:
    """Whether a job's earlier values describe a group of a few rows, which may have grown since."""

    def sizes(values: Any) -> Iterator[float]:
        if isinstance(values, Mapping):
            yield sum(
                values[name] for name in ("n", "n_positive", "n_negative") if _is_number(values.get(name))
            )
            for inner in values.values():
                yield from sizes(inner)

    return isinstance(job, Mapping) and any(0 < size < min_rows for size in sizes(job.get("groups")))


def compare(
    earlier: Mapping[str, Any],
    values: Mapping[str, Any],
    headlines: Mapping[str, Collection[Headline]],
    checked: Collection[str],
) -> Comparison:
    """Headlines lead, then the paths that checks read, then other estimates, and then the rest.

    A result that several jobs give alike, such as an AUC, counts once.
    """
    changes: dict[tuple[object, ...], tuple[tuple[bool, ...], Change]] = {}
    for job in filter(earlier.__contains__, values):
        unclaimed = list(headlines[job])
        for path, before, after, interval in _pairs(earlier[job], values[job], job):
            headline = _headline(unclaimed, after, interval)
            label = ", ".join(filter(None, [headline.measure, headline.of])) if headline else path
            rank = headline is None, path not in checked, ".groups" in path, interval is None
            same = path.removeprefix(job), before, after
            if same not in changes or rank < changes[same][0]:
                changes[same] = rank, Change(path, label, before, after)
    ranked = [change for _, change in sorted(changes.values(), key=lambda pair: pair[0])]
    moved = [change for change in ranked if _moved(change.before, change.after)]
    uses = Counter(change.label for change in moved)
    for at, change in enumerate(moved):
        if uses[change.label] > 1:
            moved[at] = replace(change, label=f"{change.label} ({change.path.partition('.')[0]})")
    return Comparison(len(changes), moved)


def _headline(unclaimed: list[Headline], value: float | None, interval: Any) -> Headline | None:
    """Takes out the headline that shows this very estimate."""
    for own in unclaimed:
        if own.estimate.value == value and list(own.estimate.interval or ()) == list(interval or ()):
            unclaimed.remove(own)
            return own
    return None


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _pairs(old: Any, new: Any, path: str) -> Iterator[tuple[str, Any, Any, Any]]:
    """The path, both values and the new interval of each number. Lists have no keys to match by."""
    if not (isinstance(old, Mapping) and isinstance(new, Mapping)):
        return
    for name in (key for key in new if key in old and not key.endswith("_se")):
        inner = f"{path}.{name}" if name.isidentifier() else f"{path}[{json.dumps(name, ensure_ascii=False)}]"
        both = [value for value in (old[name], new[name]) if value is not None]
        if both and all(map(_is_number, both)):
            yield inner, old[name], new[name], new.get(f"{name}_ci")
        else:
            yield from _pairs(old[name], new[name], inner)


def _moved(before: float | None, after: float | None) -> bool:
    if before is None or after is None:
        return True
    return not math.isclose(before, after, rel_tol=1e-7, abs_tol=1e-9)
