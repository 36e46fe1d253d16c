"""What became of a spec's checks, and what has moved since a baseline."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rocreport.base import numbers
from rocreport.base.names import plural
from rocreport.results.table import Table
from rocreport.results.text import Cell, Estimate, Formatted

# If a check reads one result in more groups than this, only the lowest and highest values are listed.
_MOST_ALIKE = 12


@dataclass(frozen=True)
class Check:
    """One check's outcome. `saw` has the results that it read, by path; `reason` names an undefined one."""

    expression: str
    passed: bool
    reason: str | None = None
    name: str | None = None
    saw: Mapping[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.name or self.expression

    @property
    def readings(self) -> list[tuple[str, str]]:
        """Each path with its value, in enough digits to tell apart the values that differ."""
        listed, between = _extremes(self.saw)
        ends = (value if isinstance(value, list) else [value] for value in listed.values())
        values = {value for pair in ends for value in pair if isinstance(value, float)}
        digits = 4
        while digits < 15 and (
            len({numbers.number(value, digits) for value in values}) < len(values)
            or any(self._reads_as_a_limit(value, digits) for value in values)
        ):
            digits += 1
        readings = [(path, _shown(value, digits)) for path, value in listed.items()]
        for others in between:
            span = " to ".join(dict.fromkeys(_shown(others[at], digits) for at in (0, -1)))
            readings.append((f"each of the {len(others):,} others", span))
        return readings

    def _reads_as_a_limit(self, value: float, digits: int) -> bool:
        """Whether rounding would show 0.94999 as the 0.95 that it failed to reach."""
        text = f"{value:.{digits}g}"
        return float(text) != value and text in self.expression

    @property
    def seen(self) -> str:
        return "; ".join(f"{path} = {value}" for path, value in self.readings)

    @property
    def outcome(self) -> str:
        """As a terminal shows it."""
        why = "" if self.passed else "; ".join(filter(None, [self.reason, self.seen]))
        return f"Check {'passed' if self.passed else 'FAILED'}: {self.label}" + (f" ({why})" if why else "")


def _extremes(saw: Mapping[str, Any]) -> tuple[dict[str, Any], list[list[Any]]]:
    """Where many groups have the same result, splits off the middle values as one sorted list each."""
    alike: dict[tuple[str, type], list[str]] = {}
    for path, value in saw.items():
        result = re.sub(r" \([^\]]*$|\[[^\[]*$", "", path).rpartition(".")[2]
        alike.setdefault((result, type(value)), []).append(path)
    listed, between, kept = dict(saw), [], _MOST_ALIKE // 3
    for paths in (paths for paths in alike.values() if len(paths) > _MOST_ALIKE):
        ranked = sorted(paths, key=lambda path: saw[path] or 0)
        between.append([listed.pop(path) for path in ranked[kept:-kept]])
    return listed, between


def _shown(value: Any, digits: int) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_shown(item, digits) for item in value)}]"
    if isinstance(value, bool):
        return str(value).lower()
    return numbers.number(value, digits) if value is None or isinstance(value, int | float) else str(value)


@dataclass(frozen=True)
class Change:
    """A result that differs from the baseline's. A cut-off may be a rating's level, which is text."""

    path: str
    label: str
    before: float | str | None
    after: float | str | None
    section: str = ""
    is_cutoff: bool = False

    def cells(self) -> list[Cell]:
        return [f"{self.label} ({self.section})" if self.section else self.label, *self._values()]

    def _values(self) -> list[Cell]:
        before, after = self.before, self.after
        if before is None or after is None or isinstance(before, str) or isinstance(after, str):
            return [before, after, None if None in (before, after) else ""]
        moved = after - before
        sign = "+" if moved > 0 else "−"
        if self.is_cutoff or isinstance(moved, int):
            digits = next((n for n in range(4, 15) if f"{before:.{n}g}" != f"{after:.{n}g}"), 15)
            ends = [Formatted(value, numbers.number(value, digits)) for value in (before, after)]
            return [*ends, Formatted(moved, sign + numbers.number(abs(moved)))]
        return [Estimate(before), Estimate(after), Formatted(moved, sign + numbers.fixed(abs(moved)))]


@dataclass(frozen=True)
class Comparison:
    """The results against a baseline's: how many both have, and those that moved, most important first."""

    compared: int
    changes: Sequence[Change]

    @property
    def sentence(self) -> str:
        if not self.compared:
            return "The baseline has none of these results, so nothing was compared."
        if not self.changes:
            return f"Nothing moved from the baseline, in {plural(self.compared, 'result')}."
        return f"{len(self.changes):,} of {plural(self.compared, 'result')} moved from the baseline."

    def table(self, most: int | None = None) -> Table:
        rows = [change.cells() for change in self.changes[:most]]
        return Table("changes", "Changes from the baseline", ["Result", "Baseline", "Now", "Change"], rows)
