"""The columns and conditions that a source's options name."""

import re
from dataclasses import replace

from rocreport.base.errors import TOP, Keys
from rocreport.base.names import PERSONS, key, words
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows
from rocreport.sources.options.source import SourceOptions
from rocreport.sources.shape.conditions import Condition

_NUMERIC = ("count", "weight", "time")
_PERSON = re.compile(rf"({PERSONS}) ?(id|no|number|name)?|p?id|mrn|name")


class Plan:
    """What a source's options ask of its rows.

    `columns` are those that every job needs, and `labels` the labels that the spec names. `needs_rows` is an
    option of the design that counts cannot serve, if there is one.
    """

    def __init__(self, name: str, options: SourceOptions) -> None:
        self.name, self.options = name, options
        self.label, self.cluster, self.strata, self.fold = map(
            self._column, ("label", "cluster", "strata", "fold")
        )
        self.count, self.weight, self.time = map(self._column, _NUMERIC)
        self.conditions = [
            Condition(Column(column, self.at("where", column)), wanted, key(column) in self.ids)
            for column, wanted in options.where.items()
        ]
        named = self.label, self.count, self.weight, self.cluster, self.strata, self.fold, self.time
        self.columns = [*filter(None, named), *(condition.column for condition in self.conditions)]
        self.labels = (*(options.positive or ()), *(options.negative or ()), *(options.competing or ()))
        self.needs_rows = next(filter(self._column, ("cluster", "strata", "fold", "time")), None)

    def at(self, *keys: str | int) -> Keys:
        return (TOP, "sources", self.name, *keys)

    def _column(self, option: str) -> Column | None:
        name = getattr(self.options, option)
        return None if name is None else Column(name, self.at(option), numeric=option in _NUMERIC)

    @property
    def ids(self) -> set[str]:
        """The keys of the columns that identify cases or clusters. No report may quote their cells."""
        join, long = self.options.join, self.options.long
        names = self.options.cluster, *(join.pairs if join else ()), *(long.id if long else ())
        # Leaving out one person at a time makes a fold of each.
        fold = self.options.fold if _PERSON.fullmatch(words(self.options.fold or "")) else None
        return {key(name) for name in (*names, fold) if name}

    def styled(self, rows: Rows) -> Rows:
        """The rows, to be converted as the options say."""
        options = self.options
        is_exact = options.match == "exact"
        return replace(
            rows, decimal=options.decimal, missing=options.missing, dates=options.dates, exact=is_exact
        )
