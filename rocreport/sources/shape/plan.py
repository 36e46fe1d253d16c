"""The columns and conditions that a source's options name."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from rocreport.base.errors import TOP, Keys
from rocreport.base.names import PERSONS, key, words
from rocreport.base.words import Unit
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows
from rocreport.sources.options.dictionary import Dictionary
from rocreport.sources.options.follow_up import SECONDS, Dates, Horizon
from rocreport.sources.options.source import CLASS, REPEATS, SourceOptions
from rocreport.sources.shape.conditions import Condition
from rocreport.sources.shape.one_hot import OneHot
from rocreport.sources.study.scores import Score, declared_scores

_NUMERIC, _NEED_ROWS = ("count", "weight"), ("strata", "time", "fold", *REPEATS)
_PERSON = re.compile(rf"({PERSONS}) ?(id|no|number|name)?|p?id|mrn|name")


class Plan:
    """What a source's options ask of its rows.

    `columns` are those that every job needs, and `labels` the labels that the spec names. `needs_rows` names
    any option that rules out holding the table as counts. Follow-up that is given by dates runs from `start`
    to `time`. Of several horizons, a plan is for the last. `one_hot` has the column of each class, if the
    label is to be made from those.
    """

    def __init__(self, name: str, options: SourceOptions, one_hot: Mapping[str, str] | None = None) -> None:
        self.name, self.options, self._classes = name, options, one_hot
        self.dictionary = Dictionary(options.dictionary, options.spelling, self.at("dictionary"))
        named = [self._column(option) for option in ("label", "count", "weight", "cluster", "strata")]
        self.label, self.count, self.weight, self.cluster, self.strata = named
        classes = {name: Column(column, self.at("label", name)) for name, column in (one_hot or {}).items()}
        self.one_hot = OneHot(self.label, classes) if self.label and classes else None
        self.start, self.time = self._time_columns()
        self.folds = [Column(name, self.at("fold")) for name in options.folds]
        self.repeated_by = next((option for option in REPEATS if getattr(options, option)), None)
        self.repeat = self._column(self.repeated_by) if self.repeated_by else None
        self.conditions = [
            Condition(
                Column(column, self.at("where", column)), wanted, self.dictionary, key(column) in self.ids
            )
            for column, wanted in options.where.items()
        ]
        covariates = options.censoring if isinstance(options.censoring, list) else []
        self.censoring = [Column(name, self.at("censoring", at)) for at, name in enumerate(covariates)]
        self.columns = [
            *filter(None, [*named, self.start, self.time, self.repeat]),
            *classes.values(),
            *self.folds,
            *self.censoring,
            *(condition.column for condition in self.conditions),
        ]
        self.labels = (*(options.positive or ()), *(options.negative or ()), *(options.competing or ()))
        self.needs_rows = next((option for option in _NEED_ROWS if getattr(options, option)), None)
        for score in filter(None, options.scores.values()) if isinstance(options.scores, dict) else ():
            self.needs_rows = self.needs_rows or score.derived_by
        # Counts hold a score only after rounding, which would merge the clusters that it names.
        if options.cluster and key(options.cluster) in map(key, options.scores or ()):
            self.needs_rows = self.needs_rows or "cluster"

    def at(self, *keys: str | int) -> Keys:
        return (TOP, "sources", self.name, *keys)

    def _column(self, option: str) -> Column | None:
        name = getattr(self.options, option)
        name = CLASS if isinstance(name, dict) else name
        return None if name is None else Column(name, self.at(option), numeric=option in _NUMERIC)

    def _time_columns(self) -> tuple[Column | None, Column | None]:
        time = self.options.time
        if isinstance(time, Dates):
            return Column(time.start, self.at("time", "from")), Column(time.to, self.at("time", "to"))
        if time is None or not self.options.horizons:
            return None, self._column("time")
        has_unit, known = bool(self.options.horizons[-1].unit), self.dictionary.time_unit(time) in SECONDS
        # For durations, a bare horizon takes a unit from the dictionary, but never from the column's name.
        unit = self.time_unit if has_unit or (known and self.dictionary[time].unit) else ""
        needs_unit = has_unit and not known
        return None, Column(time, self.at("time"), numeric=True, duration_unit=unit, needs_unit=needs_unit)

    @property
    def ids(self) -> set[str]:
        """The keys of the columns that identify cases or clusters. No report may quote their cells."""
        join, long = self.options.join, self.options.long
        names = self.options.cluster, *(join.pairs if join else ()), *(long.id if long else ())
        # In leave-one-person-out cross-validation, the folds' names identify people.
        folds = (name for name in self.options.folds if _PERSON.fullmatch(words(name)))
        return {key(name) for name in (*names, *folds) if name}

    @cached_property
    def scores(self) -> list[Score]:
        return declared_scores(self.options, self.dictionary, self.at())

    def score_in(self, column: Column) -> Score | None:
        return next((score for score in self.scores if score.column.key == column.key), None)

    @cached_property
    def unit(self) -> Unit:
        """What its rows are called. A model has no rows."""
        given = self.options.unit or ("cases" if self.options.type in ("classes", "fit") else "rows")
        return Unit.of_plural(given) if isinstance(given, str) else Unit(*given)

    @cached_property
    def time_unit(self) -> str:
        """The unit of the follow-up times, if it is known. Dates and durations are read in days."""
        time, has_unit = self.options.time, any(horizon.unit for horizon in self.options.horizons)
        unit = self.dictionary.time_unit(time) if isinstance(time, str) else "days"
        return "days" if has_unit and unit not in SECONDS else unit

    @cached_property
    def worded_horizon(self) -> Horizon:
        """The horizon in the unit that the report gives times in: 1826.25 days are 5 years."""
        if (given := self.options.horizons[-1]).unit:
            return given
        years = given.amount * SECONDS["days"] / SECONDS["years"]
        is_in_years = self.time_unit == "days" and years.is_integer()
        return Horizon(years, "years") if is_in_years else Horizon(given.amount, self.time_unit)

    def as_time(self, amount: float) -> float:
        """An amount of the worded horizon's unit, in the unit of the follow-up times."""
        unit = self.worded_horizon.unit
        return amount if unit == self.time_unit else amount * SECONDS[unit] / SECONDS[self.time_unit]

    @property
    def time_title(self) -> str:
        """The title for an axis of times in the worded horizon's unit."""
        time, unit = self.options.time, self.worded_horizon.unit
        if isinstance(time, str) and unit == self.dictionary.time_unit(time):
            return self.dictionary.with_unit(time)
        if isinstance(time, str) and self.dictionary[time].title and self.dictionary[time].unit:
            return f"{self.dictionary.title(time)} ({unit})"
        return f"{unit.capitalize()} of follow-up"

    @cached_property
    def horizon_time(self) -> float | None:
        """The horizon, in the unit of the follow-up times."""
        return self.as_time(self.worded_horizon.amount) if self.options.horizons else None

    @property
    def horizon(self) -> str:
        """The horizon in words, such as "5 years". Empty without follow-up."""
        return self.worded_horizon.title if self.options.horizons else ""

    def at_horizon(self, horizon: Horizon) -> "Plan":
        return self.changed(horizon=horizon.key if horizon.unit else horizon.amount)

    def class_titles(self, names: Iterable[str]) -> dict[str, str]:
        return self.dictionary.values(self.options.label_name or CLASS, names)

    def changed(self, **options: Any) -> "Plan":
        return Plan(self.name, self.options.model_copy(update=options), self._classes)

    def styled(self, rows: Rows) -> Rows:
        """The rows with these options attached, which say how to convert their cells."""
        return replace(rows, options=self.options)
