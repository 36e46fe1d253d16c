"""The record of what became of a table's rows on the way in."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.base.names import cased_key, key, listing, plural, quote, quoted
from rocreport.base.notes import Note
from rocreport.sources.conditions import Condition, Verdict
from rocreport.sources.rows import MISSING_LABELS, Rows
from rocreport.sources.slots import Column, is_mixed, slot
from rocreport.stats.arrays import Mask

TOTALS = "of totals"


@dataclass
class Ledger:
    """`left_out` counts rows by a reason that completes "left out 71 rows ...".

    `n_dropped` counts those of them that were blank in a column of `where`.
    """

    left_out: Counter[str] = field(default_factory=Counter)
    n_dropped: int = 0
    _messages: dict[str, list[str]] = field(default_factory=dict)
    _spellings: dict[str, tuple[Column, pl.Series]] = field(default_factory=dict)
    _on_spelling: list[Note] | None = None

    def note(self, notes: Iterable[Note]) -> None:
        for note in notes:
            self._messages.setdefault(note.code, []).append(note.message)

    def sift(
        self, conditions: Sequence[Condition], verdicts: Sequence[Verdict], size: Callable[[Mask], int]
    ) -> Mask:
        """The rows that meet every condition. `size` says how many cases some rows stand for."""
        kept = np.ones(len(verdicts[0].meets), bool)
        before = size(kept)
        for condition, verdict in zip(conditions, verdicts, strict=True):
            kept = kept & (verdict.meets | verdict.blank)
            after = size(kept)
            self.left_out[f"outside the condition that {condition.phrase}"] += before - after
            before = after
        for verdict in verdicts:
            kept = kept & verdict.meets
        blank = before - size(kept)
        self.left_out[f"without a value of {listing([each.column.name for each in conditions], 'or')}"] += (
            blank
        )
        self.n_dropped += blank
        return kept

    def see(self, rows: Rows, columns: Iterable[Column]) -> None:
        """Remember how the text in these columns is spelt."""
        for column in columns:
            cells = rows.frame[slot(column)]
            if not rows.exact and (is_mixed(cells) or cells.dtype in (pl.String, pl.Categorical, pl.Enum)):
                spellings = rows.spellings(column).cast(pl.String)
                if column.key in self._spellings:
                    spellings = pl.concat([self._spellings[column.key][1], spellings]).unique()
                self._spellings[column.key], self._on_spelling = (column, spellings), None

    def notes(self) -> list[Note]:
        """One for each code. Parts may each have raised the same."""
        notes = []
        for code, raised in self._messages.items():
            first, *others = dict.fromkeys(raised)
            more = f" The like holds in {plural(len(others), 'more place')}." if others else ""
            notes.append(Note(code, first + more))
        if self._on_spelling is None:
            columns = [self._spellings[name] for name in sorted(self._spellings)]
            found = (check(*column) for column in columns for check in (_merged, _apart))
            self._on_spelling = list(filter(None, found))
        return [*notes, *self._on_spelling]


def _merged(column: Column, spellings: pl.Series) -> Note | None:
    if (spellings == spellings.str.to_lowercase()).all():
        return None
    text = spellings.str.strip_chars().unique()
    alike: dict[str, dict[str, str]] = {}
    for each in text.filter(text.str.to_lowercase().str.normalize().is_duplicated()).sort().head(1000):
        if key(each) not in (*MISSING_LABELS, "true", "false"):
            alike.setdefault(key(each), {}).setdefault(cased_key(each), each)
    if not (merged := [each.values() for each in alike.values() if len(each) > 1]):
        return None
    more = f", and likewise for {plural(len(merged) - 1, 'other value')}" if len(merged) > 1 else ""
    found = f"In the column {quote(column.name)}, {quoted(merged[0], most=4)} were read as one value{more}"
    return Note("spellings-merged", f"{found}. If letter case tells them apart, add `match: exact`.")


def _apart(column: Column, spellings: pl.Series) -> Note | None:
    """Values that only a stray stop or a letter's width tells apart, as in Lyon and "Lyon."."""
    alike: dict[str, dict[str, str]] = {}
    for each in spellings.sort() if len(spellings) <= limits.LABELS else ():
        if bare := key(unicodedata.normalize("NFKC", each)).rstrip(".,;:"):
            alike.setdefault(bare, {}).setdefault(key(each), each.strip())
    if not (apart := [each.values() for each in alike.values() if len(each) > 1]):
        return None
    found = f"In the column {quote(column.name)}, {quoted(apart[0], most=4)} were read as different values"
    return Note("spellings-apart", f"{found}. If they are one, spell them alike.")
