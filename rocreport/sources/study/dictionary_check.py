"""Refuses a `dictionary` that is mistyped, whose entries would otherwise be silently ignored."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from rocreport.base.errors import SpecError, raise_all
from rocreport.base.names import key, quote, suggest
from rocreport.sources.cells.column import Column
from rocreport.sources.options.dictionary import ColumnWords
from rocreport.sources.stores.counted import CountStore
from rocreport.sources.study.dataset import Dataset


def check_dictionary(table: Dataset, given: Mapping[str, ColumnWords]) -> None:
    """`given` has the spec's own entries, without those that a file's labels added."""
    raise_all([*_unknown_columns(table, given), *_unknown_values(table, given)])


def _unknown_columns(table: Dataset, given: Mapping[str, ColumnWords]) -> Iterator[SpecError]:
    """A table that is held as counts no longer knows its other columns."""
    plan, store = table.plan, table.columns.store
    unread = [name for name in given if not store.has_read(Column(name, ()))]
    if unread and not isinstance(store, CountStore):
        header = table.columns.header()
        for name in (name for name in unread if key(name) not in map(key, header)):
            problem = f"{table.origin} has no column {quote(name)}. {suggest(name, header, 'columns')}"
            yield SpecError(problem, *plan.at("dictionary", name), on_key=True)


def _unknown_values(table: Dataset, given: Mapping[str, ColumnWords]) -> Iterator[SpecError]:
    """A codebook may list values that no row has, so it is a mistake only if none of them matches."""
    plan, store = table.plan, table.columns.store
    filtered = {condition.column.key for condition in plan.conditions}
    for name, entry in given.items():
        column, names = Column(name, plan.at("dictionary", name, "values")), []
        is_text = column.key not in {score.column.key for score in plan.scores}
        if entry.values and is_text and store.has_read(column) and column.key not in filtered:
            with suppress(SpecError):  # A column that no job uses may be unusable.
                names = store.rows([column]).categories(column, list(entry.values)).names
        match = plan.options.spelling
        if names and not set(map(match, names)) & set(map(match, plan.dictionary[name].values)):
            problem = f"The column {quote(name)} has none of these values"
            yield SpecError(f"{problem}. {suggest(next(iter(entry.values)), names, 'values')}", *column.at)
