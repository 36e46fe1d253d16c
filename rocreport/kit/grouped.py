"""The frame of a job that measures each score on a table, and again in each group of `by`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from rocreport.base.notes import Note
from rocreport.base.options import Name
from rocreport.kit.contract import ScoredJob
from rocreport.sources.binary import Binary
from rocreport.sources.dataset import Dataset
from rocreport.stats.counts import Counts


class GroupedJob(ScoredJob):
    by: Name | None = None
    """A column whose values are also analysed apart."""

    def group_columns(self) -> dict[tuple[str | int, ...], str]:
        return {("by",): self.by} if self.by else {}


@dataclass(frozen=True)
class Measured:
    binary: Binary[Counts]
    values: dict[str, Any]


@dataclass(frozen=True)
class Survey:
    whole: list[Measured]
    groups: dict[str, list[Measured]]
    notes: list[Note]
    sentence: str

    @classmethod
    def of(
        cls,
        table: Dataset,
        binaries: list[Binary[Counts]],
        by: str | None,
        measure: Callable[[Counts], dict[str, Any]],
    ) -> "Survey":
        parts = (
            {
                name: [group.binary(each.score) for each in binaries]
                for name, group in table.groups(by).items()
            }
            if by
            else {}
        )
        return cls(
            [Measured(each, measure(each.curve)) for each in binaries],
            {name: [Measured(each, measure(each.curve)) for each in own] for name, own in parts.items()},
            [],
            "",
        )

    @property
    def values(self) -> dict[str, Any]:
        def scores(measured: list[Measured]) -> dict[str, Any]:
            return {"scores": {each.binary.score.name: each.values for each in measured}}

        return scores(self.whole) | (
            {"groups": {name: scores(own) for name, own in self.groups.items()}} if self.groups else {}
        )

    def labelled(self) -> Iterator[tuple[str, Measured]]:
        """Each score, followed by its groups."""
        for at, each in enumerate(self.whole):
            yield each.binary.score.title, each
            yield from ((f"{each.binary.score.title}, {name}", own[at]) for name, own in self.groups.items())
