"""Lazy frames. Filter, rounding and group-by run in the frame's own engine, so only counts come back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import key, quote
from rocreport.sources.cells.column import LIGHTEST, SQUARES, TALLY, WEIGHT, Column, is_mixed, locate
from rocreport.sources.cells.rows import Rows, missing_codes
from rocreport.sources.read.frames import in_order, to_polars
from rocreport.sources.read.nested import split_path
from rocreport.sources.shape.conditions import COMPARISONS, Condition, Verdict
from rocreport.sources.shape.plan import Plan
from rocreport.sources.shape.read_log import ReadLog
from rocreport.stats.arrays import Mask

# A condition in the engine's terms: the rows that meet it, and those that are blank.
Test = tuple[nw.Expr, nw.Expr]


def is_lazy(frame: Any) -> bool:
    return isinstance(frame, nw.LazyFrame)


def _flag(test: nw.Expr) -> nw.Expr:
    """1 or 0. Engines differ on what a null does in a condition."""
    return nw.when(test).then(nw.lit(1)).otherwise(nw.lit(0))


@dataclass(frozen=True)
class LazyCounter:
    """`header` has the names that the user knows the frame's columns by."""

    frame: "nw.LazyFrame[Any]"
    header: list[str]
    origin: str
    plan: Plan

    def _collect(self, query: "nw.LazyFrame[Any]") -> "nw.DataFrame[Any]":
        if query.implementation.is_duckdb():
            return nw.from_native(pl.DataFrame(query.to_native()))  # Unlike collect(), it needs no pyarrow.
        streaming: dict[str, Any] = {"engine": "streaming"} if query.implementation.is_polars() else {}
        try:
            return query.collect(**streaming)
        except ImportError as error:
            raise SpecError(f"{self.origin} cannot hand over its counts: {error}. Install that.") from None

    def _rows(self, counts: "nw.DataFrame[Any]", renamed: Mapping[str, str]) -> Rows:
        columns = [to_polars(counts.get_column(name), renamed.get(name, name)) for name in counts.columns]
        return self.plan.styled(Rows(pl.DataFrame(columns), [self.origin]))

    def _column(self, column: Column) -> tuple[nw.Expr, Any]:
        """A column, or a path into one, and its type."""
        root, steps = split_path(self.header, column) or (column, [])
        places = locate(self.header, [root], self.origin)
        if len(places) > 1:
            problem = f"{self.origin} has the column {quote(root.name)} more than once"
            raise SpecError(f"{problem}. Rename or drop all but one.", *column.at)
        name, own = list(self.frame.collect_schema().items())[places[root.frame_name]]
        found = nw.col(name)
        dtype: Any = own
        for step in steps:
            fields = {key(each.name): each for each in dtype.fields} if isinstance(dtype, nw.Struct) else {}
            if isinstance(step, int) and step >= 0 and isinstance(dtype, nw.List):
                found, dtype = found.list.get(step), dtype.inner
            elif field := fields.get(key(str(step))):
                found, dtype = found.struct.field(field.name), field.dtype
            else:
                problem = f"{self.origin} has nothing at {quote(column.name)}"
                raise SpecError(f"{problem}. Select that value as a column of its own first.", *column.at)
        return (found.cast(nw.String) if dtype in (nw.Categorical, nw.Enum) else found), dtype

    def _codes(self, dtype: Any, more: Sequence[str] = ()) -> list[float]:
        """The numbers that stand for no value, as a column of this type holds them."""
        return [
            _as_stored(code, dtype) for code in missing_codes([*(self.plan.options.missing or ()), *more])
        ]

    def test(self, condition: Condition, log: ReadLog) -> Test:
        column, dtype = self._column(condition.column)
        if condition.bounds and (dtype.is_temporal() if condition.of_days else dtype.is_numeric()):
            return self._range(condition, column, dtype)
        # Spellings are judged here, so that the engine only has to compare for equality.
        query = self.frame.select(column.alias("v")).drop_nulls().unique()
        distinct = self._collect(query)
        rows = self._rows(distinct, {"v": condition.column.frame_name})
        condition.check(condition.names(rows), self.origin)
        verdict = condition.judge(rows)
        log.see(rows, [condition.column] if condition.values else [])
        cells = distinct.get_column("v").to_list()
        if dtype.is_float():
            column = column.cast(nw.Float64)

        def among(mask: Mask) -> nw.Expr:
            chosen = [cells[at] for at in np.flatnonzero(mask)]
            return (
                ~column.is_null() & column.is_in(chosen) if chosen else column.is_null() & ~column.is_null()
            )

        return among(verdict.meets), column.is_null() | among(verdict.blank)

    def _range(self, condition: Condition, column: nw.Expr, dtype: Any) -> Test:
        if condition.of_days:
            parts = (each.cast(nw.Float64) for each in (column.dt.year(), column.dt.month(), column.dt.day()))
            value = next(parts) * 10_000 + next(parts) * 100 + next(parts)
            bounds = {name: float(f"{day:%Y%m%d}") for name, day in condition.bounds.items()}
        else:
            value = column.cast(nw.Float64)
            bounds = {name: _as_stored(bound, dtype) for name, bound in condition.bounds.items()}
        blank = _is_missing(value, [] if condition.of_days else self._codes(dtype))
        meets = ~blank
        for name, bound in bounds.items():
            meets = meets & COMPARISONS[name](value, bound)
        return meets, blank

    def verdicts(self, tests: Sequence[Test]) -> tuple[Rows, list[Verdict]]:
        """The number of rows for each way of meeting the tests or not, with those ways."""
        keys = {f"t{at}_{part}": _flag(test[part]) for at, test in enumerate(tests) for part in (0, 1)}
        renamed = {}
        if count := self.plan.count:
            keys["n"], renamed["n"] = self._column(count)[0], count.frame_name
        query = self.frame.select(**keys).group_by(*keys).agg(nw.len().alias(TALLY))
        rows = self._rows(self._collect(query), renamed)
        flags = [[rows.frame[f"t{at}_{part}"].to_numpy() == 1 for part in (0, 1)] for at in range(len(tests))]
        return rows, [Verdict(meets, blank) for meets, blank in flags]

    def narrowed(self, tests: Sequence[Test]) -> "LazyCounter":
        return replace(self, frame=self.frame.filter(*(meets for meets, _ in tests)))

    def count(self, groups: Sequence[Column], score: Column) -> tuple[Rows, Mask] | None:
        """The rows for each combination of these columns, and which were rounded. None past the limit."""
        plan = self.plan
        columns = {each.frame_name: each for each in (*groups, score, plan.count) if each}
        renamed = {f"k{at}": name for at, name in enumerate(columns)}
        keys, types = {}, {}
        for alias, name in renamed.items():
            keys[alias], types[name] = self._column(columns[name])
            if (
                columns[name] == score
                and score.numeric
                and plan.options.round is not None
                and types[name].is_numeric()
            ):
                codes = self._codes(types[name], score.indeterminate)
                keys[alias], keys["ROUNDED"] = _rounded(keys[alias], plan.options.round, codes)
        sums, totals = {}, [nw.len().alias(TALLY)]
        if plan.weight:
            weight, is_missing = self._weight(plan.weight)
            # Rows without a weight, and those of weight 0, are counted apart from the others.
            keys |= {"UNWEIGHED": _flag(is_missing), "WEIGHTLESS": _flag(weight == 0)}
            sums = {WEIGHT: weight, SQUARES: weight * weight, LIGHTEST: weight}
            totals += [nw.col(WEIGHT).sum(), nw.col(SQUARES).sum(), nw.col(LIGHTEST).min()]
        query = self.frame.select(**keys, **sums).group_by(*keys).agg(*totals)
        if len(counts := self._collect(query.head(limits.DISTINCT_COUNTS + 1))) > limits.DISTINCT_COUNTS:
            return None
        rows = self._rows(counts, renamed)
        frame = rows.frame.cast({TALLY: pl.Int64})
        if plan.weight:
            weights = pl.when(pl.col("UNWEIGHED") == 0).then(pl.col(*sums)).otherwise(np.nan).name.keep()
            frame = frame.with_columns(weights).drop("UNWEIGHED", "WEIGHTLESS")
        frame = frame.sort(
            [name for name in columns if is_mixed(frame[name]) or not frame[name].dtype.is_nested()]
        )
        frame = frame.with_columns(in_order(frame[name], dtype) for name, dtype in types.items())
        if "ROUNDED" not in frame:
            return replace(rows, frame=frame), np.zeros(len(frame), bool)
        if types[score.frame_name] == nw.Float32:
            frame = frame.with_columns(_codes_as_written(frame[score.frame_name], frame["ROUNDED"] == 1))
        return replace(rows, frame=frame.drop("ROUNDED")), frame["ROUNDED"].to_numpy() == 1

    def _weight(self, weight: Column) -> tuple[nw.Expr, nw.Expr]:
        """The sampling weights and whether each is missing, once none of them has been found wrong."""
        column, dtype = self._column(weight)
        if not dtype.is_numeric():
            problem = f"{self.origin}, column {quote(weight.name)} holds no numbers"
            raise SpecError(f"{problem}. Cast it to a numeric type.", *weight.at)
        value = column.cast(nw.Float64)
        is_missing = _is_missing(value, self._codes(dtype))
        sound = (value == 0) | ((value >= 1e-100) & (value <= 1e100))
        wrong = self.frame.filter(~is_missing & ~sound).select(column.alias("w")).head(1)
        self._rows(self._collect(wrong), {"w": weight.frame_name}).sampling(weight)
        return value, is_missing


def _is_missing(value: nw.Expr, codes: Sequence[float]) -> nw.Expr:
    missing = value.is_null() | value.is_nan()
    for code in codes:
        missing = missing | (value == code)
    return missing


def _as_stored(number: float, dtype: Any) -> float:
    """A 32-bit column holds 0.7 as 0.699999988."""
    return float(np.float32(number)) if dtype == nw.Float32 and abs(number) < 1e38 else number


def _codes_as_written(values: pl.Series, is_rounded: pl.Series) -> pl.Series:
    """A code such as 99.9 came back with the digits of its 32-bit form."""
    return values.zip_with(is_rounded, values.cast(pl.Float32).cast(pl.String).cast(pl.Float64))


def _rounded(column: nw.Expr, decimals: int, codes: Sequence[float]) -> tuple[nw.Expr, nw.Expr]:
    """The values, and a flag for those that were rounded: none of the `codes`."""
    value, scale = column.cast(nw.Float64), 10.0**decimals
    # Engines differ on halves in round(), but agree on floor(); Spark's cannot hold an infinity.
    ordinary = (value * scale).abs() < 2.0**52
    for code in codes:
        ordinary = ordinary & (value != code)
    rounded = (value * scale + 0.5).floor().cast(nw.Float64) / scale
    return nw.when(ordinary).then(rounded).otherwise(value), _flag(ordinary)
