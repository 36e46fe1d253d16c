"""Lazy frames. Filters, joins and group-bys run in the frame's own engine, so only sums come back."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any, cast

import narwhals as nw
import numpy as np
import polars as pl

from rocreport.base import limits, progress
from rocreport.base.errors import SpecError
from rocreport.base.names import key, quote
from rocreport.sources.cells.column import HEAVIEST, LIGHTEST, SQUARES, TALLY, WEIGHT, Column, locate
from rocreport.sources.cells.rows import Readings, Rows, missing_codes
from rocreport.sources.read import base
from rocreport.sources.read.frames import FrameReader, in_order, to_polars
from rocreport.sources.read.nested import split_path
from rocreport.sources.shape.conditions import COMPARISONS, Condition, Verdict
from rocreport.sources.shape.plan import Plan
from rocreport.sources.shape.read_log import WEIGHTLESS
from rocreport.sources.shape.scan import Inputs, cases_in, no_rows, sizer, weigh
from rocreport.sources.stores.counted import WEIGHT_TOTALS, CountStore, Lookups, Query, lookup_frame
from rocreport.sources.stores.running_counts import RunningCounts
from rocreport.stats.arrays import Mask

# A condition in the engine's terms: the rows that meet it, and those that are blank.
Test = tuple[nw.Expr, nw.Expr]
Aggregate = Callable[["nw.LazyFrame[Any]"], "nw.LazyFrame[Any]"]
# Starts the name of a column that a later pass joins the counts back by.
_JOIN = "JOIN"


def _flag(test: nw.Expr) -> nw.Expr:
    """1 or 0. Engines differ on what a null does in a condition."""
    return nw.when(test).then(nw.lit(1)).otherwise(nw.lit(0))


class LazyCounts(CountStore):
    """A lazy frame, counted by its own engine."""

    def __init__(self, plan: Plan, inputs: Inputs, expected: Sequence[Column]) -> None:
        super().__init__(plan, inputs, expected)
        table = cast(FrameReader, inputs.parts[0])
        self._frame: nw.LazyFrame[Any] = table.frame
        self._names, self._origin = table.names, table.origin
        # What each column of the counts was made from, in a form that a later pass can join on.
        self._join_keys: dict[str, nw.Expr] = {}

    def _collect(self, query: "nw.LazyFrame[Any]") -> "nw.DataFrame[Any]":
        if query.implementation.is_duckdb():
            return nw.from_native(pl.DataFrame(query.to_native()))  # Unlike collect(), it needs no pyarrow.
        streaming: dict[str, Any] = {"engine": "streaming"} if query.implementation.is_polars() else {}
        try:
            return query.collect(**streaming)
        except ImportError as error:
            raise SpecError(f"{self._origin} cannot hand over its counts: {error}. Install that.") from None

    def _rows(self, counts: "nw.DataFrame[Any]", renamed: Mapping[str, str]) -> Rows:
        columns = [to_polars(counts.get_column(name), renamed.get(name, name)) for name in counts.columns]
        return Rows(pl.DataFrame(columns), [self._origin], options=self._plan.options)

    def _column(self, column: Column) -> tuple[nw.Expr, Any]:
        """A column, or a path into one, and its type."""
        root, steps = split_path(self._names, column) or (column, [])
        places = locate(self._names, [root], self._origin)
        if len(places) > 1:
            problem = f"{self._origin} has the column {quote(root.name)} more than once"
            raise SpecError(f"{problem}. Rename or drop all but one.", *column.at)
        schema: list[tuple[str, Any]] = list(self._frame.collect_schema().items())
        name, dtype = schema[places[root.frame_name]]
        if re.fullmatch(r"\*|\^.*\$", name):
            problem = f"{self._origin} has a column {quote(name)}, which its engine would read as a pattern"
            raise SpecError(f"{problem}. Rename it.", *column.at)
        expression = nw.col(name)
        for step in steps:
            fields = dtype.fields if isinstance(dtype, nw.Struct) else []
            if isinstance(step, int) and step >= 0 and isinstance(dtype, nw.List):
                expression, dtype = expression.list.get(step), dtype.inner
            elif field := {key(field.name): field for field in fields}.get(key(str(step))):
                expression, dtype = expression.struct.field(field.name), field.dtype
            else:
                problem = f"{self._origin} has nothing at {quote(column.name)}"
                raise SpecError(f"{problem}. Select that value as a column of its own first.", *column.at)
        if dtype.is_nested() or dtype in (nw.Duration, nw.Binary, nw.Object):
            problem = f"{self._origin}, column {quote(column.name)} holds values of type {dtype}"
            item = f", or name an item, such as {quote(f'{column.name}[1]')}" if dtype == nw.List else ""
            raise SpecError(f"{problem}. Give a column of plain numbers or text{item}.", *column.at)
        return (expression.cast(nw.String) if dtype in (nw.Categorical, nw.Enum) else expression), dtype

    def _codes(self, dtype: Any, more: Sequence[str] = ()) -> list[float]:
        """The numbers that stand for no value, as a column of this type holds them."""
        codes = missing_codes([*(self._plan.options.missing or ()), *more])
        return [_as_stored(code, dtype) for code in codes]

    def _test(self, condition: Condition) -> Test:
        column, dtype = self._column(condition.column)
        if condition.bounds and (dtype.is_temporal() if condition.of_days else dtype.is_numeric()):
            return self._range(condition, column, dtype)
        # Spellings are judged here, so that the engine only has to compare for equality.
        distinct = self._collect(self._frame.select(column.alias("v")).drop_nulls().unique())
        rows = self._rows(distinct, {"v": condition.column.frame_name})
        verdict = condition.judge(rows)
        condition.check(verdict.names, self._origin)
        self.log.record_spellings(rows, [condition.column] if condition.values else [])
        cells = distinct.get_column("v").to_list()
        if dtype.is_float():
            column = column.cast(nw.Float64)

        def among(mask: Mask) -> nw.Expr:
            chosen = [cells[at] for at in np.flatnonzero(mask)]
            return ~column.is_null() & (column.is_in(chosen) if chosen else column.is_null())

        return among(verdict.meets), column.is_null() | among(verdict.blank)

    def _range(self, condition: Condition, column: nw.Expr, dtype: Any) -> Test:
        if condition.of_days:
            parts = (part.cast(nw.Float64) for part in (column.dt.year(), column.dt.month(), column.dt.day()))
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

    @cached_property
    def _kept(self) -> "nw.LazyFrame[Any]":
        """The rows that meet `where`. The others are counted in the log, by the tests that they fail."""
        if not (tests := [self._test(condition) for condition in self._plan.conditions]):
            return self._frame
        keys = {f"t{at}_{part}": _flag(test[part]) for at, test in enumerate(tests) for part in (0, 1)}
        renamed = {}
        if count := self._plan.count:
            keys["n"], renamed["n"] = self._column(count)[0], count.frame_name
        query = self._frame.select(**keys).group_by(*keys).agg(nw.len().alias(TALLY))
        rows = self._rows(self._collect(query), renamed)
        flags = [[rows.frame[f"t{at}_{part}"].to_numpy() == 1 for part in (0, 1)] for at in range(len(tests))]
        self.log.sift(self._plan.conditions, [Verdict(*pair) for pair in flags], sizer(self._plan, rows))
        return self._frame.filter(*(meets for meets, _ in tests))

    def _count(self, score: Column) -> dict[str, Rows]:
        plan, keys = self._plan, [*self._keys.values(), score]
        self._keep_all_clusters()
        rows, zero = weigh(plan, self._grouped(plan.one_hot.stored(keys) if plan.one_hot else keys, score))
        self.log.left_out[WEIGHTLESS] = rows.size(zero)
        if not len(rows := rows.keep(~zero)):
            raise no_rows(plan, self._origin, self.log)
        if one_hot := plan.one_hot:
            one_hot.check(rows := one_hot.decoded(rows))
        self.log.record_spellings(rows, [column for column in keys if not column.numeric])
        return {score.key: rows}

    def _count_clusters(self, cluster: Column) -> Rows:
        rows, zero = weigh(self._plan, self._grouped([cluster]))
        self.log.record_spellings(rows := rows.keep(~zero), [cluster])
        return rows

    def _keep_all_clusters(self) -> None:
        """The clusters that `where` or weights of 0 empty still count in the design."""
        plan = self._plan
        if plan.cluster and (plan.conditions or plan.weight) and not len(self.log.outside):
            columns = {f"k{at}": own for at, own in enumerate([plan.cluster, plan.count]) if own}
            keys = {alias: self._column(column)[0] for alias, column in columns.items()}
            query = _aggregated(self._frame.select(**keys), _counting(keys, ()), self._too_many_clusters)
            counts = self._at_most_limit(query, self._too_many_clusters)
            rows = self._rows(counts, {alias: column.frame_name for alias, column in columns.items()})
            self.log.keep_in_design(rows, [plan.cluster], cases_in(plan, rows))

    def _at_most_limit(
        self, query: "nw.LazyFrame[Any]", too_many: Callable[[], SpecError]
    ) -> "nw.DataFrame[Any]":
        if len(counts := self._collect(query.head(limits.DISTINCT_COUNTS + 1))) > limits.DISTINCT_COUNTS:
            raise too_many()
        return counts

    def _grouped(self, wanted: Sequence[Column], score: Column | None = None) -> Rows:
        """The number of rows for each combination of these columns, with the `score` among them rounded."""
        plan, kept = self._plan, self._kept
        columns = {own.frame_name: own for own in (*wanted, plan.count) if own}
        renamed = {f"k{at}": name for at, name in enumerate(columns)}
        keys, types, decimals = {}, {}, plan.options.round if score and score.numeric else None
        for alias, name in renamed.items():
            keys[alias], types[name] = self._column(columns[name])
            if score and columns[name] == score and decimals is not None and types[name].is_numeric():
                codes = self._codes(types[name], score.indeterminate)
                keys[alias], keys["ROUNDED"] = _rounded(keys[alias], decimals, codes)
        sums, too_many = {}, self._too_many if score else self._too_many_clusters
        if plan.weight:
            weight, is_missing = self._weight
            # Rows without a weight, and those of weight 0, are counted apart from the others.
            keys |= {"UNWEIGHED": _flag(is_missing), "WEIGHTLESS": _flag(weight == 0)}
            sums = {WEIGHT: weight, SQUARES: weight * weight, LIGHTEST: weight, HEAVIEST: weight}
        query = _aggregated(
            kept.select(**keys, **sums), _counting(keys, WEIGHT_TOTALS if sums else ()), too_many
        )
        schema, number = query.collect_schema(), len(self._join_keys)
        joins = {f"{_JOIN}{number + at}": alias for at, alias in enumerate(keys)}
        self._join_keys |= {name: _joinable(keys[alias], schema[alias]) for name, alias in joins.items()}
        query = query.with_columns(
            **{name: _joinable(nw.col(own), schema[own]) for name, own in joins.items()}
        )
        counts = self._at_most_limit(query, too_many)
        rows = self._rows(counts, renamed)
        frame = rows.frame.cast({TALLY: pl.Int64})
        if plan.weight:
            weights = pl.when(pl.col("UNWEIGHED") == 0).then(pl.col(*sums)).otherwise(np.nan).name.keep()
            frame = frame.with_columns(weights).drop("UNWEIGHED", "WEIGHTLESS")
        frame = frame.sort(list(columns))
        frame = frame.with_columns(in_order(frame[name], dtype) for name, dtype in types.items())
        rows = replace(rows, frame=frame)
        return _with_rounded(rows, score, types[score.frame_name]) if score and "ROUNDED" in frame else rows

    def _pass(self, query: Query, lookups: Lookups) -> pl.DataFrame:
        plan, (first, values) = self._plan, lookups[0]
        # The counts go by the `count` column too, so the numbers that were read in it can be joined back.
        cases = first.whole_counts(plan.count) if plan.count else np.ones(len(first))
        lookups = [(first, {**values, TALLY: cases.astype(float)}), *lookups[1:]]
        keys = [[name for name in counts.frame.columns if name.startswith(_JOIN)] for counts, _ in lookups]
        columns = {name: self._join_keys[name] for names in keys for name in names}
        if plan.weight:
            weight, is_missing = self._weight
            columns[LIGHTEST] = columns[HEAVIEST] = nw.when(is_missing).then(nw.lit(0.0)).otherwise(weight)
        joined = self._kept.select(**columns)
        for names, (counts, values) in zip(keys, lookups, strict=True):
            joined = joined.join(self._in_engine(lookup_frame(counts, names, values)), on=names)
        if plan.weight:
            total = nw.col(LIGHTEST) * nw.col(TALLY)
            joined = joined.with_columns(**{WEIGHT: total, SQUARES: total * nw.col(LIGHTEST)})
        sums = self._at_most_limit(_aggregated(joined, query.of, self._too_many_sums), self._too_many_sums)
        return self._rows(sums, {}).frame

    def _in_engine(self, lookup: pl.DataFrame) -> "nw.LazyFrame[Any]":
        engine, native = self._frame.implementation, self._frame.to_native()
        if engine.is_duckdb():
            return cast("nw.LazyFrame[Any]", nw.from_native(_beside_relation(native, lookup, self._origin)))
        session = native.sparkSession if engine.is_spark_like() else None
        return nw.from_native(lookup).lazy(engine, session=session)

    @cached_property
    def _weight(self) -> tuple[nw.Expr, nw.Expr]:
        """The sampling weights and whether each is missing, once none of them has been found wrong."""
        weight = cast(Column, self._plan.weight)
        column, dtype = self._column(weight)
        if not dtype.is_numeric():
            problem = f"{self._origin}, column {quote(weight.name)} holds no numbers"
            raise SpecError(f"{problem}. Cast it to a numeric type.", *weight.at)
        value = column.cast(nw.Float64)
        is_missing = _is_missing(value, self._codes(dtype))
        sound = (value == 0) | ((value >= 1e-100) & (value <= 1e100))
        wrong = self._kept.filter(~is_missing & ~sound).select(column.alias("w")).head(1)
        self._rows(self._collect(wrong), {"w": weight.frame_name}).sampling(weight)
        return value, is_missing


def _beside_relation(relation: Any, lookup: pl.DataFrame, origin: str) -> Any:
    """The lookup on the relation's own DuckDB connection, where only a query can put it."""
    from duckdb import CatalogException  # It is installed only by those who use it.

    # DuckDB finds the arrays by their variable's name.
    rocreport_lookup = {column.name: column.to_numpy() for column in lookup}  # noqa: F841
    try:
        return relation.limit(0).query("rocreport", "SELECT * FROM rocreport_lookup")
    except CatalogException:
        problem = f"{origin} needs a join with values from Python, which its connection does not allow"
        remedy = "Connect with `enable_external_access` and `python_enable_replacements` on, or collect it."
        raise SpecError(f"{problem}. {remedy}", "source") from None


def _counting(keys: Iterable[str], totals: Sequence[nw.Expr]) -> Aggregate:
    return lambda cases: cases.group_by(*keys).agg(nw.len().alias(TALLY), *totals)


def _aggregated(
    cases: "nw.LazyFrame[Any]", aggregate: Aggregate, too_many: Callable[[], SpecError]
) -> "nw.LazyFrame[Any]":
    """Polars gets it a piece at a time, since its memory grows with the rows if there are many groups."""
    if not cases.implementation.is_polars():
        return aggregate(cases)
    total, native = RunningCounts(too_many), cases.to_native()
    pieces = progress.reading(native.collect_batches(chunk_size=base.BATCH), len)
    for piece in chain([native.clear()], pieces):  # There may be none.
        counts = aggregate(nw.from_native(piece.lazy())).to_native().collect()
        total.add(counts.cast({TALLY: pl.Int64}))
    return nw.from_native(total.merged().lazy())


def _joinable(column: nw.Expr, dtype: Any) -> nw.Expr:
    """In a type that comes back from any engine unchanged, and without nulls, which no join would match."""
    if dtype.is_float():
        value = column.cast(nw.Float64)
        return nw.when(_is_missing(value, ())).then(nw.lit(-1.2345e300)).otherwise(value)
    if dtype.is_integer() and dtype not in (nw.UInt64, nw.Int128, nw.UInt128):
        # Dask holds such a column as floats where it has nulls, so it cannot be cast first.
        return nw.when(column.is_null()).then(nw.lit(-(2**62), nw.Int64)).otherwise(column).cast(nw.Int64)
    text = nw.when(column.is_null()).then(nw.lit("\ufffdnull")).otherwise(column.cast(nw.String))
    return text.cast(nw.String)  # Dask has two types of text, and warns of a join between them.


def _is_missing(value: nw.Expr, codes: Sequence[float]) -> nw.Expr:
    missing = value.is_null() | value.is_nan()
    for code in codes:
        missing = missing | (value == code)
    return missing


def _as_stored(number: float, dtype: Any) -> float:
    """A 32-bit column holds 0.7 as 0.699999988."""
    return float(np.float32(number)) if dtype == nw.Float32 and abs(number) < 1e38 else number


def _with_rounded(rows: Rows, score: Column, dtype: Any) -> Rows:
    """A value that was rounded to a code for no value, such as 99, is no code."""
    values, is_rounded = rows.frame[score.frame_name], rows.frame["ROUNDED"] == 1
    if dtype == nw.Float32:  # A code such as 99.9 came back with the digits of its 32-bit form.
        values = values.zip_with(is_rounded, values.cast(pl.Float32).cast(pl.String).cast(pl.Float64))
    rows = replace(rows, frame=rows.frame.with_columns(values).drop("ROUNDED"))
    read, mask = rows.readings(score), is_rounded.to_numpy()
    kinds = None if read.kinds is None else np.where(mask, 0, read.kinds).astype(np.int8)
    return rows.settle(score, Readings(np.where(mask, values.to_numpy(), read.values), kinds))


def _rounded(column: nw.Expr, decimals: int, codes: Sequence[float]) -> tuple[nw.Expr, nw.Expr]:
    """The values, and a flag for those that were rounded: none of the `codes`."""
    value, scale = column.cast(nw.Float64), 10.0**decimals
    # Engines differ on halves in round(), but agree on floor(); Spark's cannot hold an infinity.
    ordinary = (value * scale).abs() < 2.0**52
    for code in codes:
        ordinary = ordinary & (value != code)
    rounded = (value * scale + 0.5).floor().cast(nw.Float64) / scale
    return nw.when(ordinary).then(rounded).otherwise(value), _flag(ordinary)
