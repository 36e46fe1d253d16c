"""The columns and conditions that a source's options name."""

import re
from dataclasses import dataclass, replace

from rocreport.base.errors import TOP, Keys
from rocreport.base.names import PERSONS, key, words
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows
from rocreport.sources.options.source import SourceOptions
from rocreport.sources.shape.conditions import Condition

_PERSON = re.compile(rf"({PERSONS}) ?(id|no|number|name)?|p?id|mrn|name")


@dataclass(frozen=True)
class Plan:
    """What a source's options ask of its rows."""

    name: str
    options: SourceOptions

    def at(self, *keys: str | int) -> Keys:
        return (TOP, "sources", self.name, *keys)

    def _column(self, option: str, *, numeric: bool = False) -> Column | None:
        name = getattr(self.options, option)
        return None if name is None else Column(name, self.at(option), numeric)

    @property
    def label(self) -> Column | None:
        return self._column("label")

    @property
    def count(self) -> Column | None:
        return self._column("count", numeric=True)

    @property
    def weight(self) -> Column | None:
        return self._column("weight", numeric=True)

    @property
    def cluster(self) -> Column | None:
        return self._column("cluster")

    @property
    def strata(self) -> Column | None:
        return self._column("strata")

    @property
    def fold(self) -> Column | None:
        return self._column("fold")

    @property
    def time(self) -> Column | None:
        return self._column("time", numeric=True)

    @property
    def needs_rows(self) -> str | None:
        """An option of the design that counts cannot serve, if there is one."""
        return next((name for name in ("cluster", "strata", "fold", "time") if self._column(name)), None)

    @property
    def conditions(self) -> list[Condition]:
        """The entries of `where`."""
        return [
            Condition(Column(name, self.at("where", name)), wanted, key(name) in self.ids)
            for name, wanted in self.options.where.items()
        ]

    @property
    def ids(self) -> set[str]:
        """The keys of the columns that identify cases or clusters. No report may quote their cells."""
        join, long = self.options.join, self.options.long
        names = self.options.cluster, *(join.pairs if join else ()), *(long.id if long else ())
        # Leaving out one person at a time makes a fold of each.
        fold = self.options.fold if _PERSON.fullmatch(words(self.options.fold or "")) else None
        return {key(name) for name in (*names, fold) if name}

    @property
    def columns(self) -> list[Column]:
        """What every job needs."""
        design = self.weight, self.cluster, self.strata, self.fold, self.time
        named = [each for each in (self.label, self.count, *design) if each]
        return [*named, *(each.column for each in self.conditions)]

    @property
    def labels(self) -> list[str]:
        """The labels that the spec names."""
        options = self.options
        return [*(options.positive or ()), *(options.negative or ()), *(options.competing or ())]

    def styled(self, rows: Rows) -> Rows:
        """The rows, to be converted as the options say."""
        options = self.options
        is_exact = options.match == "exact"
        return replace(
            rows, decimal=options.decimal, missing=options.missing, dates=options.dates, exact=is_exact
        )
