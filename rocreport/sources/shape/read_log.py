"""The rows that reading a table left out, and the notes that it raised."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.base.names import cased_key, key, listing, plural, quote, quoted
from rocreport.base.notes import Note
from rocreport.sources.cells.column import TALLY, Column, is_mixed
from rocreport.sources.cells.dates import order_of
from rocreport.sources.cells.rows import MISSING_LABELS, Rows
from rocreport.sources.shape.conditions import Condition, Verdict
from rocreport.stats.arrays import Ints, Mask

TOTALS, WEIGHTLESS = "of totals", "of weight 0"
# A column with more values than this may well name people.
_MOST_QUOTED = 20


@dataclass
class ReadLog:
    """`left_out` counts rows by a reason that completes "left out 71 rows ...".

    `n_dropped` counts those of them that were blank in a column of `where`. Notes quote no cell of the
    columns in `ids`. `day_orders` has the order of day and month that a column showed before `where`, and
    `outside` the clusters and strata of rows that were left out but still count in the design.
    """

    ids: Collection[str] = ()
    left_out: Counter[str] = field(default_factory=Counter)
    n_dropped: int = 0
    day_orders: dict[str, str] = field(default_factory=dict)
    outside: pl.DataFrame = field(default_factory=pl.DataFrame)
    raised: list[Note] = field(default_factory=list)
    _spellings: dict[str, tuple[Column, pl.Series]] = field(default_factory=dict)
    _spelling_notes: list[Note] | None = None

    @property
    def losses(self) -> list[tuple[str, int]]:
        """The reasons for which rows were left out, with their counts, in the order they were applied."""
        losses = [(reason, count) for reason, count in self.left_out.items() if count]
        return sorted(losses, key=lambda loss: loss[0] != TOTALS)  # Totals go first, from any file.

    def sift(
        self, conditions: Sequence[Condition], verdicts: Sequence[Verdict], size: Callable[[Mask], int]
    ) -> Mask:
        """The rows that meet every condition. `size` says how many cases some rows stand for."""
        kept = np.ones(len(verdicts[0].meets), bool)
        left = size(kept)
        for condition, verdict in zip(conditions, verdicts, strict=True):
            kept &= verdict.meets | verdict.blank
            before, left = left, size(kept)
            self.left_out[f"whose {condition.phrase(met=False)}"] += before - left
        kept &= np.logical_and.reduce([verdict.meets for verdict in verdicts])
        blank, names = left - size(kept), listing((condition.title for condition in conditions), "or")
        self.left_out[f"without a value of {names}"] += blank
        self.n_dropped += blank
        return kept

    def keep_in_design(self, rows: Rows, columns: Iterable[Column], cases: Ints) -> None:
        """Counts the cases of rows that were left out, by these columns of the design."""
        frame = pl.DataFrame({column.frame_name: rows.ids(column) for column in columns} | {TALLY: cases})
        frame = pl.concat([self.outside, frame.drop_nulls().filter(pl.col(TALLY) > 0)], how="diagonal")
        self.outside = frame.group_by(pl.exclude(TALLY)).sum()

    def record_spellings(self, rows: Rows, columns: Iterable[Column]) -> None:
        """Remember how the text in these columns is spelt."""
        for column in columns:
            if rows.options.match != "exact" and _is_text(rows.frame[column.frame_name]):
                spellings = rows.spellings(column).cast(pl.String)
                if column.key in self._spellings:
                    spellings = pl.concat([self._spellings[column.key][1], spellings]).unique()
                self._spellings[column.key], self._spelling_notes = (column, spellings), None

    def record_day_orders(self, rows: Rows, columns: Iterable[Column]) -> None:
        """Remember the order of day and month, in those of these columns that show one."""
        for column in columns:
            cells = rows.frame.get_column(column.frame_name, default=None)
            is_open = cells is not None and _is_text(cells) and column.key not in self.day_orders
            if is_open and (order := order_of(rows.plain(column))):
                self.day_orders[column.key] = order

    def notes(self) -> list[Note]:
        """One note for each code, even if several parts of the table raised it."""
        notes = []
        for code in dict.fromkeys(note.code for note in self.raised):
            first, *others = dict.fromkeys(note for note in self.raised if note.code == code)
            more = f" The like holds in {plural(len(others), 'more place')}." if others else ""
            notes.append(replace(first, message=first.message + more))
        if self._spelling_notes is None:
            columns = [self._spellings[name] for name in sorted(self._spellings)]
            self._spelling_notes = [note for column in columns for note in self._of_spellings(*column)]
        return [*notes, *self._spelling_notes]

    def _of_spellings(self, column: Column, spellings: pl.Series) -> Iterator[Note]:
        is_private = column.key in self.ids or len(spellings) > _MOST_QUOTED

        def words(alike: list[Collection[str]], outcome: str, remedy: str) -> tuple[str, str]:
            example = quoted(alike[0], most=4)
            more = f", and likewise for {plural(len(alike) - 1, 'other value')}" if alike[1:] else ""
            subject = "similar spellings" if is_private else example
            message = f"In the column {quote(column.name)}, {subject} were read as {outcome}{more}."
            return message, f"See {example}. {remedy}" if is_private else remedy

        if merged := _merged(spellings):
            remedy = "If letter case tells them apart, add `match: exact`."
            yield Note("spellings-merged", *words(merged, "one value", remedy))
        if apart := _apart(spellings):
            remedy = "If they are one, spell them alike."
            yield Note("spellings-apart", *words(apart, "different values", remedy))


def _is_text(cells: pl.Series) -> bool:
    return is_mixed(cells) or cells.dtype in (pl.String, pl.Categorical, pl.Enum)


def _merged(spellings: pl.Series) -> list[Collection[str]]:
    """Sets of spellings that only letter case tells apart."""
    if (spellings == spellings.str.to_lowercase()).all():
        return []
    text = spellings.str.strip_chars().unique()
    alike: dict[str, dict[str, str]] = {}
    for cell in text.filter(text.str.to_lowercase().str.normalize().is_duplicated()).sort().head(1000):
        if key(cell) not in (*MISSING_LABELS, "true", "false"):
            alike.setdefault(key(cell), {}).setdefault(cased_key(cell), cell)
    return [cells.values() for cells in alike.values() if len(cells) > 1]


def _apart(spellings: pl.Series) -> list[Collection[str]]:
    """Sets of values that differ only in trailing punctuation or in full-width letters: Lyon and "Lyon."."""
    alike: dict[str, dict[str, str]] = {}
    for cell in spellings.sort() if len(spellings) <= limits.LABELS else ():
        if bare := key(unicodedata.normalize("NFKC", cell)).rstrip(".,;:"):
            alike.setdefault(bare, {}).setdefault(key(cell), cell.strip())
    return [cells.values() for cells in alike.values() if len(cells) > 1]
