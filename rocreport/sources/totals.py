"""Finds the rows that sum up a table, as spreadsheets have them, among the rows of cases."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import key
from rocreport.sources.rows import Rows
from rocreport.sources.slots import CAPTION, Column, slot
from rocreport.stats.arrays import Floats, Mask

_TOTAL = r"(?i)^\W*((.* )?(sub)?total[es]?|total .*|sum(me|ma)?|somme|gesamt\w*|totaal|合计|合計|итого)\W*$"
_STATISTIC = (
    r"(?i)^\W*(mean|average|avg|median|sd|std|st\.? ?dev|min(imum)?|max(imum)?|count|n|all|overall"
    r"|mittelwert|moyenne|media|promedio)\W*$"
)
# The most rows of summary at a table's foot, and at its head.
_FOOT, _HEAD = 6, 2


def total_rows(rows: Rows, label: Column | None, named: Sequence[str], numeric: Sequence[Column]) -> Mask:
    """`named` has the labels that the spec names, which are classes however rare they are."""
    found = np.zeros(len(rows), bool)
    if len(rows) > 2:
        table = _Table(rows, label, frozenset(map(key, named)), numeric)
        found[table.subtotals()] = True
        for from_foot in (True, False):
            order = np.flatnonzero(~found[: _HEAD + _FOOT])[:_HEAD]
            if from_foot:
                start = max(0, len(rows) - 2 * _FOOT)
                order = (start + np.flatnonzero(~found[start:]))[::-1][:_FOOT]
            found[table.summary(order.tolist(), found)] = True
    return found


def _half_unit(value: float) -> float:
    """Half of the last decimal that a number shows."""
    return 0.5 * 10.0 ** -len(np.format_float_positional(value, trim="-").partition(".")[2])


def _is_sum(value: float, parts: Floats, *, hinted: bool) -> bool:
    """Whether it is, but for rounding. Without a hint in the row's text, chance must be no explanation."""
    total = parts.sum()
    gap = abs(value - total)
    is_precise = gap < 1e-9 * abs(total) and not float(value).is_integer()
    if np.count_nonzero(parts) < (2 if hinted else 4 if is_precise else 5) or not 0 <= gap < abs(total) * 0.1:
        return False
    if not hinted and abs(value) <= np.abs(parts).max():
        return bool(gap < 1e-9 * abs(total) and _half_unit(value) < 1e-4 * abs(total))
    # The parts may be shown rounded, and the total be that of their full digits.
    unit = min(map(_half_unit, parts[:50]))
    rounding = _half_unit(value) + (2 * unit * np.sqrt(len(parts)) if unit < 0.5 else 0)
    return bool(gap <= rounding + 1e-6 * abs(total))


@dataclass(frozen=True)
class _Table:
    rows: Rows
    label: Column | None
    named: frozenset[str]
    numeric: Sequence[Column]

    @cached_property
    def texts(self) -> list[pl.Series]:
        """The columns in which a word such as Total may stand."""
        columns = [self.rows.plain(self.label)] if self.label else []
        return [*columns, *([self.rows.frame[CAPTION]] if CAPTION in self.rows.frame else [])]

    @cached_property
    def numbers(self) -> list[Floats]:
        """The numeric columns. Text is refused later, once `where` has had its say."""
        found = []
        for column in self.numeric:
            with suppress(SpecError):
                try:
                    found.append(self.rows.numbers(column, as_written=False))
                except SpecError:
                    text = self.rows.text(column)
                    digits = text.set(~text.str.contains(r"^[-+−0-9.,% eE]+$").fill_null(True), None)
                    found.append(
                        replace(self.rows, frame=digits.alias(slot(column)).to_frame()).numbers(column)
                    )
        return found

    def is_rare(self, cells: pl.Series, at: int) -> bool:
        """Whether a cell's text is its own, as a caption is and a class is not."""
        return key(str(cells[at])) not in self.named and (cells == cells[at]).sum() == 1

    def says(self, at: int, pattern: str) -> bool:
        return any(
            re.search(pattern, str(cells[at])[:80]) and self.is_rare(cells, at) for cells in self.texts
        )

    def is_unlabelled(self, at: int) -> bool:
        return self.label is None or self.rows.is_missing(self.texts[0][at])

    def subtotals(self) -> list[int]:
        """The rows that say Total, wherever they are, and add up those since the last one."""
        marked = np.zeros(len(self.rows), bool)
        for cells in self.texts:
            if not cells.dtype.is_integer():
                is_label = cells.name != CAPTION
                spellings = (self.rows.spellings(self.label) if self.label and is_label else cells).cast(
                    pl.String
                )
                words = [
                    each
                    for each in spellings.filter(spellings.str.contains(_TOTAL))
                    if key(each) not in self.named
                ]
                if words:
                    marked |= cells.cast(pl.String).is_in(words).fill_null(False).to_numpy()
        places = np.flatnonzero(marked).tolist()

        def adds_up(start: int, at: int) -> bool:
            own = ~marked[start:at]
            return any(_is_sum(each[at], _finite(each[start:at][own]), hinted=True) for each in self.numbers)

        # One class in many rows may be called Total, and a few of those may add up by chance.
        if not 1 < len(places) <= len(self.rows) / 2:
            return []
        starts = [0, *(at + 1 for at in places)]
        sums = sum(adds_up(start, at) for start, at in zip(starts, places[:200], strict=False))
        return places if 2 * sums >= min(len(places), 200) else []

    def summary(self, inward: list[int], gone: Mask) -> list[int]:
        """The longest run of rows at one end that holds only summaries, and surely one."""
        suspects = []
        for at in inward:
            if not (self.is_classless(at) or self.says(at, _TOTAL) or self.says(at, _STATISTIC)):
                break
            suspects.append(at)
        for length in range(min(len(suspects), len(self.rows) - 2), 0, -1):
            run, body = suspects[:length], ~gone
            body[run] = False
            # The innermost row must speak for itself, or a case would go with the total beside it.
            if self.is_summary(run[-1], body, beside_total=False):
                others = all(self.is_summary(at, body, beside_total=True) for at in run[:-1])
                if others and any(self.is_certain(at, body) for at in run):
                    return run
        return []

    def has_own_label(self, at: int) -> bool:
        """Whether a row's label is no class: it occurs once, beside two others at least."""
        if self.label is None or self.is_unlabelled(at):
            return False
        return self.is_rare(self.texts[0], at) and self.texts[0].drop_nulls().n_unique() > 2

    def is_classless(self, at: int) -> bool:
        return self.is_unlabelled(at) or self.has_own_label(at)

    def is_sum(self, at: int, body: Mask) -> bool:
        hinted = self.says(at, _TOTAL) or (self.has_own_label(at) and len(body) > 8)
        return any(_is_sum(each[at], _finite(each[body]), hinted=hinted) for each in self.numbers)

    def is_mean(self, at: int, body: Mask) -> bool:
        columns = ((each[at], _finite(each[body])) for each in self.numbers if np.isfinite(each[at]))
        return any(
            len(parts) > 1 and abs(value - parts.mean()) <= _half_unit(value) + 1e-6 * abs(value)
            for value, parts in columns
        )

    def is_summary(self, at: int, body: Mask, *, beside_total: bool) -> bool:
        if self.says(at, _TOTAL) or self.says(at, _STATISTIC) or self.is_sum(at, body):
            return True
        return beside_total and (self.is_mean(at, body) or all(np.isnan(each[at]) for each in self.numbers))

    def is_certain(self, at: int, body: Mask) -> bool:
        is_classless = self.is_classless(at)
        if self.says(at, _TOTAL) and is_classless:
            return True
        return self.is_sum(at, body) or (
            is_classless and self.says(at, _STATISTIC) and self.is_mean(at, body)
        )


def _finite(values: Floats) -> Floats:
    return values[np.abs(values) < 1e290]
