"""What has moved since a baseline, most important first."""

import math
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from rocreport.base.names import spell_path
from rocreport.base.plain import plain
from rocreport.document.checks import Change, Comparison
from rocreport.pipeline.labels import label
from rocreport.pipeline.run import Run
from rocreport.results.result import Result
from rocreport.results.text import Headline

# The keys of cut-offs and horizons, at which the results beside them were measured.
_CUTOFFS = ("threshold", "rule_in", "rule_out", "tau", "horizon")


class _Pair(NamedTuple):
    """One result in both runs, by its `keys` within its job. `interval` is the new one."""

    job: str
    keys: tuple[str, ...]
    before: Any
    after: Any
    interval: Any

    @property
    def path(self) -> str:
        return spell_path((self.job, *self.keys))

    @property
    def moved(self) -> bool:
        if _is_number(self.before) and _is_number(self.after):
            return not math.isclose(self.before, self.after, rel_tol=1e-7, abs_tol=1e-9)
        return bool(self.before != self.after)


def comparison(run: Run, titles: Mapping[str, str] | None = None) -> Comparison | None:
    """Where a report has several jobs, each change names its own by its title in `titles`, or by its id."""
    if run.baseline is None:
        return None
    pairs = _ranked(run, run.baseline)
    several = sum(bool(result.values) for result in run.results.values()) > 1
    changes = []
    for pair in _cutoffs_first([pair for pair in pairs if pair.moved]):
        words = label(pair.keys, run.results[pair.job])
        section = ((titles or {}).get(pair.job) or pair.job) if several else ""
        changes.append(Change(pair.path, words, pair.before, pair.after, section, pair.keys[-1] in _CUTOFFS))
    return Comparison(len(pairs), changes)


def _ranked(run: Run, baseline: Mapping[str, Any]) -> list[_Pair]:
    """Headlines lead, then the paths that checks read, then other estimates, and then the rest.

    A result that several jobs give alike, such as an AUC, counts once.
    """
    checked = {path for check in run.checks for path in check.saw}
    ranked: dict[object, tuple[tuple[bool, ...], _Pair]] = {}
    for job, result in run.results.items():
        values, unclaimed = plain(result.values, (None, None)), list(result.headlines)
        is_private = any(run.privacy.is_private(read.source) for read in result.sources)
        for old, new in _at_each_step(result, baseline.get(job), values):
            if is_private and _has_small_group(old, run.spec.settings.min_rows):
                new.pop("groups", None)
        for pair in _pairs(job, (), baseline.get(job), values):
            is_headline = _claim(unclaimed, pair)
            rank = not is_headline, pair.path not in checked, "groups" in pair.keys, pair.interval is None
            same = pair.keys, pair.before, pair.after
            if same not in ranked or rank < ranked[same][0]:
                ranked[same] = rank, pair
    return [pair for _, pair in sorted(ranked.values(), key=lambda entry: entry[0])]


def _at_each_step(result: Result, old: Any, new: dict[str, Any]) -> list[tuple[Any, dict[str, Any]]]:
    """A job's earlier and present values or, for a sweep, those of each step."""
    if not result.sweep:
        return [(old, new)]
    name = result.sweep.key
    if not isinstance(earlier := old.get(name) if isinstance(old, Mapping) else None, Mapping):
        return []
    steps = ((step.result, earlier.get(step.key), new[name][step.key]) for step in result.sweep.steps)
    return [pair for step in steps for pair in _at_each_step(*step)]


def _cutoffs_first(pairs: Collection[_Pair]) -> Iterator[_Pair]:
    """A cut-off that moved stands before the first result that was measured at it."""
    cutoffs: dict[object, list[_Pair]] = {}
    for pair in pairs:
        if pair.keys[-1] in _CUTOFFS:
            cutoffs.setdefault((pair.job, pair.keys[:-1]), []).append(pair)
    for pair in pairs:
        for depth in range(len(pair.keys)):
            yield from cutoffs.pop((pair.job, pair.keys[:depth]), ())
        if pair.keys[-1] not in _CUTOFFS:
            yield pair


def _claim(unclaimed: list[Headline], pair: _Pair) -> bool:
    """Whether a headline shows this very estimate. That headline is removed, so that it matches once."""
    for headline in unclaimed:
        estimate = headline.estimate
        if estimate.value == pair.after and list(estimate.interval or ()) == list(pair.interval or ()):
            unclaimed.remove(headline)
            return True
    return False


def _has_small_group(job: Any, min_rows: int) -> bool:
    """Whether a job's earlier values describe a group of a few rows, which may have grown since."""

    def sizes(values: Any) -> Iterator[float]:
        if isinstance(values, Mapping):
            yield sum(
                values[name] for name in ("n", "n_positive", "n_negative") if _is_number(values.get(name))
            )
            for inner in values.values():
                yield from sizes(inner)

    return isinstance(job, Mapping) and any(0 < size < min_rows for size in sizes(job.get("groups")))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _pairs(job: str, keys: tuple[str, ...], old: Any, new: Any) -> Iterator[_Pair]:
    """Pairs each number, and each cut-off that is a rating's level. Lists have no keys to match by."""
    if not (isinstance(old, Mapping) and isinstance(new, Mapping)):
        return
    for key in new:
        if key not in old or (key.endswith("_se") and key.removesuffix("_se") in new):
            continue
        both = [value for value in (old[key], new[key]) if value is not None]
        if both and all(_is_number(value) or (key in _CUTOFFS and isinstance(value, str)) for value in both):
            yield _Pair(job, (*keys, key), old[key], new[key], new.get(f"{key}_ci"))
        else:
            yield from _pairs(job, (*keys, key), old[key], new[key])
