"""What a spec can say about a source."""

import re
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from rocreport.base.limits import CLASSES, LABELS, SCORES
from rocreport.base.names import cased_key, key, listing, quote
from rocreport.base.options import Name, Names, Options, Probability, one_or_more
from rocreport.sources.options.dictionary import ColumnWords, UnitOptions
from rocreport.sources.options.follow_up import Dates, Horizon, Horizons, OneHorizon
from rocreport.sources.options.model import ClassOptions, FitOptions, SampleOptions
from rocreport.sources.options.score import Direction, ScoreOptions
from rocreport.sources.options.shape import Cell, DateStyle, Delimiter, Join, Long, Range

# The column that says which of `files` a row came from.
CLASS = "class"
TYPES = ("file", "files", "vega", "columns", "sample", "classes", "fit")
_FILE_KEYS = ("names", "sheet", "encoding", "delimiter")
_TABLE_KEYS = ("label", "count", "decimal", "missing", "dates", "match", "join", "long")
# The keys that name a column of repeats: the same cases, measured several times.
REPEATS = ("reader", "run", "imputation")
_DESIGN_KEYS = (
    *REPEATS,
    "weight",
    "cluster",
    "strata",
    "fold",
    "time",
    "horizon",
    "competing",
    "censoring",
    "unlabelled",
    "prevalence",
)
_ROW_KEYS = ("where", "round")


def no_repeats(names: Any, match: Callable[[str], str] = key) -> Any:
    seen: set[str] = set()
    for name in names or ():
        if match(name) in seen:
            raise ValueError(f"{quote(name)} is given twice, letter case and spaces aside. Remove one.")
        seen.add(match(name))
    return names


def needs_positive(labels: Iterable[str]) -> bool:
    """Whether `positive` must be given, as for any labels but 0/1 and true/false."""
    return set(map(key, labels)) not in ({"0", "1"}, {"false", "true"})


def _spelling(match: str | None) -> Callable[[str], str]:
    return cased_key if match == "exact" else key


ScoreList = Annotated[list[Name], Field(min_length=1, max_length=SCORES), one_or_more(Name)]
ScoreMap = Annotated[dict[str, ScoreOptions | None], Field(min_length=1, max_length=SCORES)]


class SourceOptions(Options):
    file: str | None = None
    """A table: CSV, xlsx, Parquet, Arrow, JSON, SPSS, Stata, SAS or NumPy, or a glob or folder of parts."""
    files: Annotated[dict[str, str], Field(min_length=2, max_length=CLASSES)] | None = None
    """A table for each class, by the class's name. The label column is `class`."""
    vega: str | None = None
    """A table from vega-datasets."""
    columns: dict[str, list[Cell | None]] | None = None
    """A table typed into the spec: a list of values for each column."""
    sample: SampleOptions | None = None
    """A table drawn from a model, with the label `class` and the score `x`, or a column for each axis."""
    classes: Annotated[dict[str, ClassOptions], Field(min_length=2, max_length=CLASSES)] | None = None
    """A model: a distribution for each class. Its score is `x`."""
    fit: FitOptions | None = None
    """A model with a normal or a kernel density fitted to each class of a table, and the observed priors."""
    match: Literal["loose", "exact"] | None = None
    """`exact` lets letter case tell labels, groups and ids apart, as in the genotypes AA, Aa and aa."""
    label: Name | Annotated[dict[str, Name], Field(min_length=2, max_length=LABELS)] | None = None
    """The column that holds the true class; or a 0/1 column for each class, as a mapping or as `was_*`."""
    positive: Names | None = None
    """The positive label or labels. Optional when the labels are 0/1 or true/false."""
    negative: Names | None = None
    """The negative label or labels, or `rest`. Needed with more than two labels; others are left out."""
    scores: ScoreList | ScoreMap | None = None
    """The score columns: a list, or a mapping to their options."""
    direction: Direction | None = None
    """`higher` (the default) is positive at or above the cut-off, `lower` at or below it."""
    unit: UnitOptions | None = None
    """What the rows are, in the plural, such as `women`; or both forms, as in `[fetus, fetuses]`."""
    dictionary: dict[str, ColumnWords] = Field(default_factory=dict)
    """For each column, the report's words for it. SPSS, Stata and SAS files bring their own labels."""
    public: bool = False
    """Says that the rows may be published, so that curves show every cut-off and groups of any size."""
    count: Name | None = None
    """A column of whole numbers: each row stands for that many."""
    where: dict[str, Range | Names] = Field(default_factory=dict)
    """Keeps the rows whose columns have these values, or lie in a range: `{from: 55, below: 80}`."""
    join: Join | None = None
    """Adds the columns of another table, by a key that both have or by position."""
    long: Long | None = None
    """Turns a row for each case and model into a column for each model."""
    names: Names | None = None
    """The columns of a file without a header, or of a `.npy` array."""
    round: Annotated[int, Field(ge=-12, le=12)] | None = None
    """Decimals to round scores to, so that any number of rows reduces to a bounded table."""
    sheet: Name | None = None
    """The sheet of a workbook, when more than one has the columns."""
    encoding: str | None = None
    """The text encoding, when it is not UTF-8, UTF-16 or cp1252."""
    delimiter: Delimiter | None = None
    """The character between fields, when it is not a comma, semicolon, tab or bar."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, when the numbers leave it open."""
    missing: Annotated[list[Name], one_or_more(Name)] | None = None
    """The spellings of a missing value, in place of the usual ones. An empty cell is always missing."""
    dates: DateStyle | None = None
    """How dates are written: `day_first`, `month_first`, `excel` or a format such as `'%d%m%Y'`."""
    weight: Name | None = None
    """A column of sampling weights, on any scale. Unlike `count`, they add no information."""
    cluster: Name | None = None
    """The column that names the independent unit: a patient, site or user."""
    strata: Name | None = None
    """The column that names groups which were sampled separately."""
    fold: Name | Annotated[list[Name], Field(min_length=1, max_length=8)] | None = None
    """The column that names each row's cross-validation fold, or several, such as `[repeat, fold]`."""
    reader: Name | None = None
    """The column that names who read the case. Results are means over readers. Needs `cluster`, the case."""
    run: Name | None = None
    """The column that names a training run or seed. Results are means over runs. Needs `cluster` too."""
    imputation: Name | None = None
    """The column that numbers stacked imputations. Results are pooled by Rubin's rules."""
    time: Name | Dates | None = None
    """The column with the time of the event or of the last contact, or two of dates: `{from, to}`."""
    horizon: OneHorizon | Horizons | None = None
    """With `time`: the outcome is the positive event at or before this time, such as `365` or `5 years`.
    With a list, each job is run at every horizon."""
    competing: Names | None = None
    """With `time`: labels of events that end follow-up, and count as negative."""
    censoring: Literal["auto", "independent"] | Names | None = None
    """With `time`: `independent`, or the columns of a Cox model of censoring. `auto`, the default, fits one
    on the scores if they predict censoring."""
    unlabelled: Literal["auto", "drop", "weight"] | None = None
    """`drop` leaves out rows without a label, and `weight` lets labelled ones with similar scores stand in.
    `auto`, the default, weights if the labelled share clearly depends on a score."""
    prevalence: Probability | None = None
    """For a case-control sample: the population's share of positives, which each class is weighted to."""

    _distinct = field_validator("scores", "classes", "where", "names", "files", "dictionary")(no_repeats)

    @field_validator(*REPEATS, mode="before")
    @classmethod
    def _is_one_column(cls, given: object, info: ValidationInfo) -> object:
        if isinstance(given, list):
            by = info.field_name
            problem = f"`{by}` names one column, which says whose row it is"
            raise ValueError(f"{problem}. Stack the table, with a row for each case and {by}.")
        return given

    @field_validator("fold")
    @classmethod
    def _folds_differ(cls, names: Any) -> Any:
        return no_repeats(names) if isinstance(names, list) else names

    @field_validator("label")
    @classmethod
    def _classes_differ(cls, given: Any, info: ValidationInfo) -> Any:
        if isinstance(given, dict):
            no_repeats(given, _spelling(info.data.get("match")))
            no_repeats(given.values())
        return given

    @field_validator("positive", "negative")
    @classmethod
    def _labels_differ(cls, names: Any, info: ValidationInfo) -> Any:
        return no_repeats(names, _spelling(info.data.get("match")))

    @model_validator(mode="after")
    def _follow_up_is_whole(self) -> Self:
        if self.time is not None and self.horizon is None:
            raise ValueError("`time` needs a `horizon`. Add the time by which the event is predicted.")
        if self.time is None and (self.horizon is not None or self.competing or self.censoring):
            given = "horizon" if self.horizon is not None else "competing" if self.competing else "censoring"
            raise ValueError(f"`{given}` needs `time`. Add it, with the column of follow-up times.")
        for name in self.censoring if isinstance(self.censoring, list) else ():
            if key(name) in (key(self.end or ""), key(self.label_name)):
                problem = f"`censoring` lists {quote(name)}, which is known only when follow-up ends"
                raise ValueError(f"{problem}. List only columns that are known at its start.")
        if self.time is not None and self.prevalence is not None:
            remedy = "Remove it, or give the chance of being sampled in `weight`, as 1 over that chance."
            raise ValueError(f"Under `time`, the follow-up decides the `prevalence`. {remedy}")
        if self.time is not None and self.unlabelled == "weight":
            remedy = "Use `drop`, or label those rows as having had no event by their last time."
            raise ValueError(f"`unlabelled: weight` cannot be combined with `time`. {remedy}")
        return self

    @model_validator(mode="after")
    def _scores_have_each_horizon(self) -> Self:
        for name, score in self._score_options.items():
            if score.at and not self.horizons:
                remedy = "Add `time` and `horizon`, or list its columns as scores of their own."
                raise ValueError(f"The score {quote(name)} has `at`, but there is no follow-up. {remedy}")
            if score.at and score.derived_by:
                remedy = (
                    f"Give `at` to the score that `{score.derived_by}` names: it is fitted at each horizon."
                )
                raise ValueError(f"The derived score {quote(name)} reads no column of its own. {remedy}")
            for horizon in self.horizons:
                if self.column_of(name, horizon) is None:
                    problem = f"The score {quote(name)} has no column for the horizon {horizon.key}"
                    raise ValueError(f"{problem}. Add `{horizon.key}: COLUMN` to its `at`.")
        return self

    @model_validator(mode="after")
    def _repeats_one_way(self) -> Self:
        given = [name for name in REPEATS if getattr(self, name)]
        if not given:
            return self
        if given[1:]:
            problem = f"A source can have only one of {listing(f'`{name}`' for name in given)}"
            raise ValueError(f"{problem}. Keep one, and pick a single value of the other with `where`.")
        (repeat,) = given
        if repeat != "imputation" and self.cluster is None:
            problem = f"`{repeat}` needs to know which rows are the same case"
            raise ValueError(f"{problem}. Add `cluster`, with the column that names the case.")
        others = [("label", self.label_name), ("cluster", self.cluster), ("strata", self.strata)]
        for option, name in [*others, *(("fold", name) for name in self.folds)]:
            if name and key(name) == key(getattr(self, repeat)):
                remedy = f"Remove `{option}`."
                if option == "cluster":
                    remedy = "Give `cluster` the column that names the case."
                raise ValueError(f"{quote(name)} is both `{repeat}` and `{option}`. {remedy}")
        return self

    @model_validator(mode="after")
    def _levels_differ(self) -> Self:
        for score in self._score_options.values():
            no_repeats(score.levels, self.spelling)
        return self

    @model_validator(mode="before")
    @classmethod
    def _missing_is_no_bare_list(cls, data: Any) -> Any:
        given = data.get("missing") if isinstance(data, dict) else None
        if isinstance(given, str) and re.search("[,;]", given):
            problem = f"`missing` takes {quote(given)} as one spelling"
            raise ValueError(f"{problem}. Put several in brackets, such as [NA, -999].")
        return data

    @model_validator(mode="before")
    @classmethod
    def _files_give_the_label(cls, data: Any) -> Any:
        return {"label": CLASS, **data} if isinstance(data, dict) and data.get("files") else data

    @model_validator(mode="after")
    def _keys_fit_the_type(self) -> Self:
        given = [name for name in TYPES if getattr(self, name) is not None]
        if len(given) > 1:
            raise ValueError(f"This source has {listing(given)}. Keep one, or make two sources.")
        barred: tuple[str, ...] = () if self.type in ("file", "files", None) else _FILE_KEYS
        barred += (*_TABLE_KEYS, *_DESIGN_KEYS) if self.type in ("sample", "classes", "fit") else ()
        barred += _ROW_KEYS if self.type in ("classes", "fit") else ()
        if stray := [name for name in barred if getattr(self, name) not in (None, {})]:
            raise ValueError(f"A `{self.type}` source has no use for {listing(stray)}. Remove that.")
        return self

    @property
    def spelling(self) -> Callable[[str], str]:
        """The function that gives two spellings of one value the same key, as `match` asks."""
        return _spelling(self.match)

    @property
    def label_name(self) -> str:
        """The name of the label column, or "" without one. A label made from 0/1 columns is `class`."""
        return CLASS if isinstance(self.label, dict) else self.label or ""

    @property
    def folds(self) -> list[str]:
        """The columns that together name a fold."""
        return [self.fold] if isinstance(self.fold, str) else self.fold or []

    @property
    def end(self) -> str | None:
        """The column that says when follow-up ended."""
        return self.time.to if isinstance(self.time, Dates) else self.time

    @property
    def horizons(self) -> list[Horizon]:
        """The horizons, from the earliest."""
        given = self.horizon if isinstance(self.horizon, list) else [self.horizon]
        return sorted((Horizon.of(length) for length in given if length), key=lambda horizon: horizon.length)

    def column_of(self, score: str, horizon: Horizon | None = None) -> str | None:
        """The column that a score reads at a horizon, by default the last."""
        options = self._score_options.get(score)
        if not (options and options.at):
            return score
        columns = {Horizon.of(given).length: column for given, column in options.at.items()}
        return columns.get((horizon or self.horizons[-1]).length)

    @property
    def _score_options(self) -> dict[str, ScoreOptions]:
        """The scores that have options of their own."""
        scores = self.scores if isinstance(self.scores, dict) else {}
        return {name: options for name, options in scores.items() if options}

    @property
    def rests_on(self) -> list[str]:
        """The other sources that this one is fitted on, or drawn from."""
        parents = (options.of for options in (self.fit, self.sample) if options)
        return [*parents, *(score.fit_on for score in self._score_options.values() if score.fit_on)]

    @property
    def is_random(self) -> bool:
        """Whether the seed may bear on its rows or scores."""
        return bool(self.sample) or any(score.derived_by for score in self._score_options.values())

    @property
    def paths(self) -> list[str]:
        """Every path or pattern that the source names, as typed."""
        named = self.file, *(self.files or {}).values(), self.join.file if self.join else None
        return [name for name in named if name]

    @property
    def type(self) -> str | None:
        return next((name for name in TYPES if getattr(self, name) is not None), None)
