"""A job's numbers as Polars frames: all that its charts, tables and sentences may read."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import polars as pl

from rocreport.base.numbers import decimals, level
from rocreport.base.scores import ScoreLabel
from rocreport.base.words import Outcome, Unit
from rocreport.results.text import Estimate, Headline, Sentence

Record = dict[str, Any]
_KEYS = {"score": pl.String, "group": pl.String}
_NUMBERS = dict.fromkeys(("value", "se", "low", "high"), pl.Float64)
# The columns that every frame of estimates starts with. Further ones say what else an estimate is of.
ESTIMATES = pl.Schema({**_KEYS, "measure": pl.String, **_NUMBERS, "method": pl.String})
# The criteria of fairness that an entry of `gaps` can bear on.
PARITY, EQUALISED_ODDS = "demographic_parity", "equalised_odds"


def frame(**columns: Any) -> pl.DataFrame:
    """A frame from arrays or lists. A single value fills its column, and NaN becomes null."""
    return pl.DataFrame(columns, strict=False, nan_to_null=True)


def stacked(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """The frames one under another, with nulls where a frame lacks a column."""
    filled = [piece for piece in frames if piece.height]
    return _with_text_keys(pl.concat(filled, how="diagonal_relaxed", rechunk=True) if filled else frame())


def from_records(records: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
    """A frame from entries of the results. An interval `auc_ci` becomes `auc_low` and `auc_high`."""
    rows = []
    for record in records:
        rows.append(row := dict(record))
        for name in (key.removesuffix("_ci") for key in record if key.endswith("_ci")):
            row[f"{name}_low"], row[f"{name}_high"] = row.pop(f"{name}_ci") or (None, None)
    return _with_text_keys(pl.DataFrame(rows, infer_schema_length=None))


def _with_text_keys(data: pl.DataFrame) -> pl.DataFrame:
    return data.cast({name: pl.String for name in _KEYS if name in data})


def estimates_frame(records: Sequence[Record]) -> pl.DataFrame:
    return pl.concat([ESTIMATES.to_frame(), from_records(records)], how="diagonal_relaxed")


def exact_records(values: Mapping[str, float | None], **of: Any) -> list[Record]:
    """Rows of estimates without intervals, such as the exact values of a model."""
    return [of | {"measure": name, "value": value} for name, value in values.items()]


def estimate_in(record: Mapping[str, Any], name: str, places: int = 3) -> Estimate:
    """The column `name` of a frame's row, with the interval in `name_low` and `name_high`."""
    ends = record.get(f"{name}_low"), record.get(f"{name}_high")
    return Estimate(record[name], None if None in ends else ends, places)  # type: ignore[arg-type]


@dataclass(frozen=True)
class MeasureLabel:
    """A measure's `title`, its `noun` inside a sentence, and 1, -1 or 0 for whether higher is `better`."""

    title: str
    noun: str
    bounds: tuple[float, float]
    ideal: float | None
    better: int


@dataclass(frozen=True)
class Repeats:
    """The readers, runs or imputations that estimates are means over.

    `noun` is what one is called, and `counts` how many went into each mean. `titles` maps their names to
    their titles, and is empty if some are too small to be shown one by one.
    """

    noun: str
    counts: Collection[int]
    titles: Mapping[str, str]

    def __str__(self) -> str:
        return f"{' to '.join(map(str, sorted({min(self.counts), max(self.counts)})))} {self.noun}s"


@dataclass(frozen=True, eq=False)
class Tidy:
    """One frame of `estimates`, named `frames` of curves and counts, and what their keys stand for.

    Groups: `by` names the `groups` in prose, and `periods` says that they are spans of time.
    Estimates: `at` has the default value of any further column, such as a threshold. The `further` measures
    stay off the page. With `repeats`, estimates and counts are means, and the column `repeat` marks each
    repeat's own estimates.
    Counts: they are sums of weights if `weighted`, and a model's probabilities if not `on_rows`. Each step
    of a curve, and each bin, has at least `min_rows` rows.
    Words: sentences call the rows by their `unit`, and the two classes by the `outcome`. `group_titles` and
    `class_titles` map the data's spellings to the names in the frames. `score_noun` says whether the
    `scores` are rival models, and `reference` names any score that all others are compared with.
    """

    estimates: pl.DataFrame = field(default_factory=ESTIMATES.to_frame)
    frames: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    scores: Mapping[str, ScoreLabel] = field(default_factory=dict)
    measures: Mapping[str, MeasureLabel] = field(default_factory=dict)
    groups: Sequence[str] = ()
    by: str = ""
    ordered: bool = False
    periods: bool = False
    positive: str = ""
    negative: str = ""
    confidence: float = 0.95
    on_rows: bool = True
    weighted: bool = False
    min_rows: int = 1
    at: Mapping[str, Any] = field(default_factory=dict)
    further: Collection[str] = ()
    unit: Unit = field(default_factory=Unit)
    outcome: Outcome = field(default_factory=Outcome)
    group_titles: Mapping[str, str] = field(default_factory=dict)
    class_titles: Mapping[str, str] = field(default_factory=dict)
    repeats: Repeats | None = None
    score_noun: str = "score"
    reference: str | None = None
    _split: dict[str, dict[Any, pl.DataFrame]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def whole(self) -> list["Series"]:
        """Each score on all rows. A job without scores has one series."""
        return [Series(self, name) for name in self.scores] or [Series(self, None)]

    def __iter__(self) -> Iterator["Series"]:
        """Each score, followed by its groups."""
        return (series for whole in self.whole for series in (whole, *whole.groups))

    @property
    def in_groups(self) -> list["Series"]:
        return [series for whole in self.whole for series in whole.groups]

    @property
    def level(self) -> str:
        return level(self.confidence)

    def has_columns(self, frame: str, *columns: str) -> bool:
        return frame in self.frames and set(columns) <= set(self.frames[frame].columns)

    @property
    def score_heading(self) -> str:
        return self.score_noun.capitalize()

    @property
    def new_group(self) -> str:
        """What a prediction interval is for: "a new centre". Groups of crossed columns have no such name."""
        return "a new group" if " and " in self.by else f"a new {self.by}"

    @property
    def amounts(self) -> str:
        """Ends the title of a table of counts, if they are means over repeats or sums of weights."""
        mean = f", as means over the {self.repeats}" if self.repeats else ""
        return mean or ", in sums of weights" * self.weighted

    @property
    def featured(self) -> list[str]:
        """The names of the measures that the page shows."""
        return [name for name in self.measures if name not in self.further]

    def records(self, name: str) -> list[Record]:
        """The rows of a frame; none if the job has no such frame."""
        return self.frames[name].to_dicts() if name in self.frames else []

    def sentence(self, *parts: str | Estimate) -> Sentence:
        return Sentence(*parts, confidence=self.confidence)

    def ranked(self, measure: str) -> list["Series"]:
        """The scores, from the highest on a measure down."""
        return sorted(self.whole, key=lambda series: -series.value(measure))

    @cached_property
    def _by_key(self) -> dict[Any, Record]:
        further = [name for name in self.estimates.columns if name not in ESTIMATES]
        return {
            _key(row["score"], row["group"], row["measure"], {name: row[name] for name in further}): row
            for row in self.estimates.iter_rows(named=True)
        }


def _key(score: str | None, group: str | None, measure: str, of: Mapping[str, Any]) -> object:
    return score, group, measure, frozenset(item for item in of.items() if item[1] is not None)


@dataclass(frozen=True, eq=False)
class Series:
    """One score's part of the frames, on all rows or in one group. `of` narrows it by further columns."""

    tidy: Tidy
    name: str | None
    group: str | None = None
    of: Mapping[str, Any] = field(default_factory=dict)

    def at(self, **of: Any) -> "Series":
        return replace(self, of={**self.of, **of})

    @property
    def groups(self) -> list["Series"]:
        return [replace(self, group=group) for group in self.tidy.groups]

    @property
    def score(self) -> ScoreLabel:
        return self.tidy.scores[self.name or ""]

    @property
    def title(self) -> str:
        return "the classifier" if self.name is None else self.score.title

    @property
    def label(self) -> str:
        if self.name is None:
            return self.group or f"All {self.tidy.unit}"
        return self.title if self.group is None else f"{self.title}, {self.group}"

    @property
    def suffix(self) -> str:
        """What tells the names of one score's charts and tables from another's."""
        return f"-{self.name}" if len(self.tidy.scores) > 1 else ""

    def record(self, measure: str) -> Record | None:
        """The measure's row of the estimates, if it has one."""
        return self.tidy._by_key.get(_key(self.name, self.group, measure, {**self.tidy.at, **self.of}))

    def value(self, measure: str) -> Any:
        """The measure's estimate as a number, or None if it is undefined."""
        return (self.record(measure) or {}).get("value")

    def estimate(self, measure: str, places: int = 3) -> Estimate:
        row = self.record(measure) or {"value": None, "low": None}
        if row["low"] is None and self.of.get("variant"):
            # It stands beside the plain estimate, and so has its digits.
            places = decimals(places, self.at(variant=None).estimate(measure).interval)
        return Estimate(row["value"], None if row["low"] is None else (row["low"], row["high"]), places)

    @cached_property
    def is_fixed(self) -> bool:
        """Whether its estimates are the same in every repeat, as a model's are for all readers."""
        repeats = [self.at(repeat=name) for name in self.tidy.repeats.titles] if self.tidy.repeats else []
        return len({tuple(map(series.value, self.tidy.measures)) for series in repeats}) == 1

    def in_repeats(self, measure: str) -> dict[str, Estimate]:
        """Its estimate in each repeat that has one, by the repeat's title. A fixed score has none."""
        titles = self.tidy.repeats.titles if self.tidy.repeats and not self.is_fixed else {}
        repeats = {title: self.at(repeat=name) for name, title in titles.items()}
        return {
            title: series.estimate(measure) for title, series in repeats.items() if series.record(measure)
        }

    def pooled(self, measure: str) -> Record | None:
        """The measure's row of the frame `pooled`, if its groups could be pooled."""
        rows = self.rows("pooled").to_dicts()
        return next((row for row in rows if row["measure"] == measure and row["estimate"] is not None), None)

    def out_of_bag(self, measure: str) -> Estimate | None:
        """The estimate on rows that were kept out of choosing the cut-off, if the job chose one."""
        estimate = self.at(variant="out_of_bag").estimate(measure)
        return None if estimate.value is None else estimate

    def headline(
        self, measure: str, title: str | None = None, of: str | None = None, places: int = 3
    ) -> Headline:
        title, out_of_bag = title or self.tidy.measures[measure].title, self.out_of_bag(measure)
        origin = measure, {**self.tidy.at, **self.of}
        return Headline(title, self.estimate(measure, places), of or self.label, out_of_bag, origin=origin)

    def rows(self, name: str) -> pl.DataFrame:
        """This score's and group's rows of a frame."""
        if not (data := self.tidy.frames.get(name, frame())).height:
            return data
        if name not in self.tidy._split:
            self.tidy._split[name] = data.partition_by(*_KEYS, as_dict=True)
        rows = self.tidy._split[name].get((self.name, self.group))
        return data.clear() if rows is None else rows

    def row(self, name: str) -> Record:
        """This score's and group's only row of a frame."""
        return self.rows(name).row(0, named=True)
