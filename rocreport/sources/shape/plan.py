"""The columns and conditions that a source's options name."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any

from rocreport.base.errors import TOP, Keys
from rocreport.base.names import PERSONS, key, words
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows
from rocreport.sources.options.source import SourceOptions
from rocreport.sources.shape.conditions import Condition
from rocreport.sources.study.scores import Score, declared_scores

_NUMERIC, _OF_ROWS = ("count", "weight", "time"), ("cluster", "strata", "fold", "time")
_PERSON = re.compile(rf"({PERSONS}) ?(id|no|number|name)?|p?id|mrn|name")


class Plan:
    """What a source's options ask of its rows.

    `columns` are those that every job needs, and `labels` the labels that the spec names. `needs_rows` is an
    option of the design that counts cannot serve, if there is one.
    """

    def __init__(self, name: str, options: SourceOptions) -> None:
        self.name, self.options = name, options
        named = [self._column(option) for option in ("label", "count", "weight", *_OF_ROWS)]
        self.label, self.count, self.weight, self.cluster, self.strata, self.fold, self.time = named
        self.conditions = [
            Condition(Column(column, self.at("where", column)), wanted, key(column) in self.ids)
            for column, wanted in options.where.items()
        ]
        covariates = options.censoring if isinstance(options.censoring, list) else []
        self.censoring = [Column(name, self.at("censoring", at)) for at, name in enumerate(covariates)]
        self.columns = [
            *filter(None, named),
            *self.censoring,
            *(condition.column for condition in self.conditions),
        ]
        self.labels = (*(options.positive or ()), *(options.negative or ()), *(options.competing or ()))
        self.needs_rows = next(filter(self._column, _OF_ROWS), None)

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

    @cached_property
    def scores(self) -> list[Score]:
        return declared_scores(self.options, self.at())

    def changed(self, **options: Any) -> "Plan":
        return Plan(self.name, self.options.model_copy(update=options))

    def styled(self, rows: Rows) -> Rows:
        """The rows, to be converted as the options say."""
        return replace(rows, options=self.options)
