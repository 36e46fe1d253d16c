"""Target widths, the size that each needs, and the smallest study that meets them all."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import key, listing, plural, quote
from rocreport.base.notes import Note
from rocreport.base.numbers import exact, number
from rocreport.base.words import Unit
from rocreport.jobs.shared.measures import MEASURES
from rocreport.results.tidy import Record, frame, from_records, stacked
from rocreport.sources.study.reporting.data_notes import FEW_CLUSTERS, FEW_EVENTS
from rocreport.stats.arrays import Interval
from rocreport.stats.measures.base import CellMeasure, Measure
from rocreport.stats.sample_size import MOST, PlannedEstimate, least_size

HOW_TO_COMPARE = "For the difference between a pilot's scores, write `width: {auc_difference: 0.05}`."


@dataclass(frozen=True)
class WidthTarget:
    """An entry of `width`, whose key is `given`: a `measure`, or its difference between two scores."""

    given: str
    width: float
    measure: str
    kind: type[Measure]
    is_difference: bool

    @classmethod
    def of(cls, given: str, width: float) -> "WidthTarget":
        name = key(given)
        measure = name if name in MEASURES.entries else name.removesuffix("_difference")
        if measure not in MEASURES.entries and re.search("diff|delta| - |minus|_vs_", measure):
            raise SpecError(f"There is no measure {quote(given)}. {HOW_TO_COMPARE}", "width", given)
        target = cls(given, width, measure, MEASURES.load(measure, "width", given), measure != name)
        low, high = target.kind.bounds
        if width >= high - low:
            raise target.too_wide(f"it lies between {number(low)} and {number(high)}")
        return target

    @property
    def name(self) -> str:
        """Its key under `needs`."""
        return key(self.given)

    @property
    def noun(self) -> str:
        if self.measure == "observed_expected":
            return "observed / expected ratio"
        return (self.kind(None) if issubclass(self.kind, CellMeasure) else self.kind()).noun

    def mistake(self, message: str) -> SpecError:
        return SpecError(message, "width", self.given)

    def too_wide(self, reason: str) -> SpecError:
        problem = f"A width of {exact(self.width)} says nothing about the {self.noun}, since {reason}"
        share = f"For {exact(self.width)}%, write {exact(self.width / 100)}."
        return self.mistake(f"{problem}. {share if 1 <= self.width < 100 else 'Give a smaller one.'}")


@dataclass(frozen=True)
class Need:
    """The size that meets one target. `noun` follows "the" in sentences, and names a pilot's `scores`.

    `event_share` and `cluster_share` are the numbers of events and of clusters per case.
    """

    target: WidthTarget
    precision: PlannedEstimate
    confidence: float
    noun: str
    event_share: float
    cluster_share: float | None = None
    scores: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.n > MOST:
            problem = f"A width of {exact(self.target.width)} for the {self.noun} takes over {MOST:,} cases"
            raise self.target.mistake(f"{problem}. Allow a wider interval.")
        # For an unbounded measure, a tiny study is the only sign that the width was typed in percent.
        if np.isinf(self.target.kind.bounds).any() and self.smaller_class < 2:
            raise self.target.too_wide("a study with one member in a class would meet it")

    @cached_property
    def n(self) -> int:
        return least_size(self.precision.width, self.target.width, self.confidence)

    @property
    def smaller_class(self) -> float:
        """The expected number of cases in the rarer class."""
        return self.n * min(self.event_share, 1 - self.event_share)

    def counts(self) -> dict[str, int]:
        """The study's numbers of cases, events and any clusters."""
        shares = {"n": 1, "events": self.event_share, "clusters": self.cluster_share}
        # Rounded first, since 0.07 * 100 is a little over 7.
        return {name: math.ceil(round(self.n * share, 9)) for name, share in shares.items() if share}

    def values(self) -> dict[str, Any]:
        """Its entry under `needs` in the results."""
        values: dict[str, Any] = self.counts() | {"value": self.precision.value, "width": self.target.width}
        if self.precision.trials:
            values["n_exact"] = least_size(self.precision.exact_width, self.target.width, self.confidence)
        return values | ({"scores": list(self.scores)} if self.scores else {})

    @property
    def interval(self) -> Interval | None:
        """The interval of the target width around the expected value. None if it passes a bound."""
        (low, high), (least, most) = self.precision.interval(self.target.width), self.target.kind.bounds
        fits = self.target.is_difference or least <= round(low, 12) <= round(high, 12) <= most
        return (low, high) if fits else None

    def record(self) -> Record:
        """Its row of the frame `needs`."""
        numbers = {name: value for name, value in self.values().items() if name != "scores"}
        return {"target": self.target.name, "noun": self.noun, **numbers, "value_ci": self.interval}


@dataclass(frozen=True)
class Study:
    """The smallest study that meets all the `needs`. A target has one for each score, or pair of scores."""

    needs: Sequence[Need]

    @cached_property
    def greatest(self) -> dict[str, Need]:
        """For each target, the need with the greatest size."""
        names = dict.fromkeys(need.target.name for need in self.needs)
        return {
            name: max((need for need in self.needs if need.target.name == name), key=lambda need: need.n)
            for name in names
        }

    @cached_property
    def deciding(self) -> Need:
        return max(self.greatest.values(), key=lambda need: need.n)

    def values(self) -> dict[str, Any]:
        needs = {name: need.values() for name, need in self.greatest.items()}
        return {"needs": needs, **self.deciding.counts(), "decided_by": self.deciding.target.name}

    def frames(self) -> dict[str, pl.DataFrame]:
        """`needs`, and `widths`: each target's interval width by study size, from a quarter of its need."""

        def widths(name: str, need: Need) -> pl.DataFrame:
            sizes = np.unique(np.geomspace(need.n / 4, 1.5 * self.deciding.n + 1, 60).round().clip(1))
            return frame(
                target=name, n=sizes, width=[need.precision.width(n, need.confidence) for n in sizes]
            )

        return {
            "needs": from_records(need.record() for need in self.needs),
            "widths": stacked(widths(name, need) for name, need in self.greatest.items()),
        }

    def notes(self, unit: Unit) -> list[Note]:
        """Warns if the study is too small for the normal approximation that gave its size."""
        need, causes = self.deciding, []
        if need.smaller_class < FEW_EVENTS:
            causes.append(f"one class would have fewer than {FEW_EVENTS} {unit}")
        if (clusters := need.counts().get("clusters", FEW_CLUSTERS)) < FEW_CLUSTERS:
            causes.append(f"there would be only {plural(clusters, 'cluster')}")
        if not need.interval:
            causes.append(f"the interval for the {need.noun} would pass the end of its range")
        problem = f"The intervals may be wider than planned, since {listing(causes)}."
        return [Note("size-optimistic", problem, "Ask for narrower intervals.")] if causes else []
