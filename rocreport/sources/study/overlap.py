"""What two sources have in common, if they are not independent samples."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import NamedTuple

import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import key, plural, quote
from rocreport.sources.cells.column import PART, Column
from rocreport.sources.cells.rows import Rows
from rocreport.sources.read.formats import FileReader
from rocreport.sources.read.frames import FrameReader
from rocreport.sources.stores.base import InMemory
from rocreport.sources.stores.counted import CountStore
from rocreport.sources.study.columns import Columns


class Overlap(NamedTuple):
    """`shared` says what both sources have, such as "12 rows", and `remedy` how to separate them."""

    shared: str
    remedy: str


def overlap(first: Columns, second: Columns) -> Overlap | None:
    """The rows of one table that both take, or else their common clusters."""
    pair, one_table = (first, second), table_of(first) == table_of(second)
    if one_table and not all(isinstance(source.store, InMemory) for source in pair):
        return Overlap("one table", "Collect the frame or drop `round`, so that their rows can be told apart")
    if one_table and (count := _in_both(*(places_of(source.rows) for source in pair))):
        return Overlap(plural(count, "row"), "Keep them apart with `where`")
    plans = first.plan, second.plan
    named = [plan.cluster for plan in plans if plan.cluster]
    # Two files may each number their clusters from 1, so ids match only if the columns have one name.
    for cluster in named if one_table or (named[1:] and named[0].key == named[1].key) else ():
        strata = [plan.strata for plan in plans if plan.strata and plan.cluster == cluster]
        if count := _shared_clusters(pair, [cluster, *strata[:1]]):
            rename = "" if one_table else ", rename the column in one table if they only share numbers"
            return Overlap(f"{plural(count, 'cluster')} of {quote(cluster.name)}", f"Keep them apart{rename}")
    return None


def table_of(columns: Columns) -> Hashable:
    """A key that is equal for two sources on the same table. Each random sample is a table of its own."""
    options, parts = columns.plan.options, columns.store.inputs.parts
    if isinstance(parts[0], FileReader):
        paths = tuple(part.path.resolve() for part in parts if isinstance(part, FileReader))
        return paths, key(options.sheet or "")
    if isinstance(parts[0], FrameReader) and parts[0].given is not None:
        return id(parts[0].given)
    return options.vega, repr(options.columns)


def places_of(rows: Rows) -> pl.DataFrame:
    """Each row's number and its file, since each file of several numbers its own rows."""
    return pl.DataFrame({"row": rows.numbering()}).with_columns(rows.frame.get_column(PART, default=0))


def _in_both(first: pl.DataFrame, second: pl.DataFrame) -> int:
    return first.unique().join(second, first.columns, "semi").height


def _shared_clusters(pair: Sequence[Columns], names: Sequence[Column]) -> int:
    def ids(columns: Columns, wanted: Sequence[Column]) -> pl.DataFrame:
        if isinstance(store := columns.store, CountStore):
            return store.clusters().ids(wanted[0]).to_frame()
        return pl.DataFrame([store.rows(wanted).ids(column) for column in wanted])

    for wanted in (names, names[:1]):
        with suppress(SpecError, ExceptionGroup):  # The other table may lack the column.
            first, second = (ids(source, wanted) for source in pair)
            return _in_both(first.select(name for name in first.columns if name in second), second)
    return 0
