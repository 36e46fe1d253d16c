"""Frames handed over in Python, through narwhals: eager ones by their rows, lazy ones by their counts."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import polars as pl

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import key, quote, quoted
from rocreport.base.options import as_text
from rocreport.sources.rows import ROW, SQUARES, TALLY, WEIGHT, Column, Rows, locate, slot
from rocreport.stats.arrays import Mask


def wrap(native: Any, origin: str) -> "EagerReader | LazyCounter":
    try:
        frame = nw.from_native(native)
    except nw.exceptions.DuplicateError:
        names = Counter(map(str, getattr(native, "column_names", native.columns)))
        repeated = quoted(name for name, count in names.items() if count > 1)
        raise SpecError(f"{origin} repeats the name of a column: {repeated}. Rename or drop one.") from None
    except TypeError:
        frame = None
    if isinstance(frame, nw.LazyFrame):
        return LazyCounter(frame, origin)
    if isinstance(frame, nw.DataFrame):
        return EagerReader(frame, origin)
    remedy = "Give a pandas, Polars or Arrow frame, or a lazy one of Dask, DuckDB, Polars or PySpark."
    raise SpecError(f"{origin} is a {type(native).__name__}, not a data frame. {remedy}")


def _to_polars(series: "nw.Series[Any]", name: str) -> pl.Series:
    """Without going through Arrow, which a user of pandas need not have."""
    if series.implementation.is_polars() or series.implementation.is_pyarrow():
        return series.to_polars().alias(name)
    if series.dtype.is_numeric() and (values := series.to_numpy()).dtype.kind in "iuf":
        return pl.Series(name, values, nan_to_null=True)
    cells = zip(series.to_list(), series.is_null().to_list(), strict=True)
    text = pl.Series(name, [None if absent else str(as_text(cell)) for cell, absent in cells], pl.String)
    return _in_order(text, series.dtype)


def _in_order(text: pl.Series, dtype: Any) -> pl.Series:
    """Text that keeps the order of its categories, if they have one."""
    if not isinstance(dtype, nw.Enum):
        return text
    return text.cast(pl.Enum([*dict.fromkeys(str(as_text(each)) for each in dtype.categories)]))


@dataclass(frozen=True)
class EagerReader:
    frame: "nw.DataFrame[Any]"
    origin: str

    def header(self, wanted: Sequence[Column]) -> list[str]:
        return [str(name) for name in self.frame.columns]

    def read(self, wanted: Sequence[Column], *, in_pieces: bool = False) -> Iterator[Rows]:
        places = locate(self.header(wanted), wanted, self.origin)
        columns = [
            _to_polars(self.frame.get_column(self.frame.columns[at]), name) for name, at in places.items()
        ]
        yield Rows(pl.DataFrame(columns).with_row_index(ROW, 1), [self.origin])


@dataclass(frozen=True)
class LazyCounter:
    """Filter, rounding and group-by run in the frame's own engine, so that only counts come back."""

    frame: "nw.LazyFrame[Any]"
    origin: str

    def _collect(self, query: "nw.LazyFrame[Any]") -> pl.DataFrame:
        streaming: dict[str, Any] = {"engine": "streaming"} if query.implementation.is_polars() else {}
        counts = query.collect(**streaming)
        return pl.DataFrame([_to_polars(counts.get_column(name), name) for name in counts.columns])

    def values(self, column: Column) -> Rows:
        """A column's distinct values, as rows."""
        name = self._names([column])[slot(column)]
        return Rows(
            self._collect(self.frame.select(nw.col(name).alias("v")).unique()).rename({"v": slot(column)}),
            [self.origin],
        )

    def _names(self, wanted: Sequence[Column]) -> dict[str, str]:
        header = self.frame.collect_schema().names()
        return {name: header[at] for name, at in locate(header, wanted, self.origin).items()}

    def count(
        self,
        keys: Sequence[Column],
        where: Mapping[Column, Sequence[str]],
        rounded: Column | None,
        decimals: int | None,
        kept: Sequence[float],
        weight: Column | None,
    ) -> tuple[Rows, Mask]:
        """The number of rows for each combination of `keys`, and which were rounded: none in `kept`."""
        names = self._names([*keys, *where, *([weight] if weight else [])])
        schema = self.frame.collect_schema()
        frame = self.frame
        for column, values in where.items():
            # Spellings are matched here, so that the engine only has to compare for equality.
            name, wanted = names[slot(column)], set(map(key, values))
            present = frame.select(name).unique().collect().get_column(name).drop_nulls().to_list()
            frame = frame.filter(
                nw.col(name).is_in([each for each in present if key(str(as_text(each))) in wanted])
            )
        slots = list(dict.fromkeys(map(slot, keys)))
        expressions = {f"k{at}": nw.col(names[name]) for at, name in enumerate(slots)}
        scale = 10.0 ** (decimals or 0)
        for at, name in enumerate(slots):
            if schema[names[name]] in (nw.Categorical, nw.Enum):
                expressions[f"k{at}"] = expressions[f"k{at}"].cast(nw.String)
            elif (
                rounded
                and decimals is not None
                and name == slot(rounded)
                and schema[names[name]].is_numeric()
            ):
                value = expressions[f"k{at}"].cast(nw.Float64)
                # Engines differ on halves in round(), but agree on floor(); Spark's cannot hold an infinity.
                ordinary = (value * scale).abs() < 2.0**52
                for code in kept:
                    ordinary = ordinary & (value != code)
                expressions[f"k{at}"] = (
                    nw.when(ordinary)
                    .then((value * scale + 0.5).floor().cast(nw.Float64) / scale)
                    .otherwise(value)
                )
                expressions["ROUNDED"] = ordinary
        sums, inputs = [nw.len().alias(TALLY)], {}
        if weight:
            if not schema[names[slot(weight)]].is_numeric():
                problem = f"{self.origin}, column {quote(weight.name)} holds no numbers"
                raise SpecError(f"{problem}. Cast it to a numeric type.", *weight.at)
            each = nw.col(names[slot(weight)]).cast(nw.Float64)
            self._check_weights(frame.select(each.alias("w")), weight, kept)
            inputs = {WEIGHT: each, SQUARES: each * each}
            sums += [nw.col(name).sum() for name in inputs]
        counts = frame.select(**expressions, **inputs).group_by(*expressions).agg(*sums)
        found = self._collect(counts.head(limits.DISTINCT_COUNTS + 1))
        found = found.sort(list(expressions)).rename({f"k{at}": name for at, name in enumerate(slots)})
        for name in slots:
            if found[name].dtype == pl.String:
                found = found.with_columns(_in_order(found[name], schema[names[name]]))
        flags = found.get_column("ROUNDED", default=pl.repeat(False, len(found), eager=True))
        is_rounded = flags.cast(pl.String).eq_missing("true").to_numpy()
        return Rows(found.drop("ROUNDED", strict=False).cast({TALLY: pl.Int64}), [self.origin]), is_rounded

    def _check_weights(self, frame: "nw.LazyFrame[Any]", weight: Column, codes: Sequence[float]) -> None:
        value = nw.col("w")
        sound = (value == 0) | ((value >= 1e-100) & (value <= 1e100))
        for code in codes:
            sound = sound & (value != code)
        wrong = self._collect(frame.filter(value.is_null() | ~sound).head(1)).rename({"w": slot(weight)})
        Rows(wrong, [self.origin], missing=list(map(str, codes))).sampling(weight)
