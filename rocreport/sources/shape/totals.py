"""Finds the total, subtotal and mean rows that spreadsheets have among the rows of cases."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, pairwise, takewhile
from typing import NamedTuple

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import key
from rocreport.sources.cells.column import CAPTION, Column
from rocreport.sources.cells.rows import Rows
from rocreport.stats.arrays import Floats, Ints, Mask

_TOTAL = r"(?i)^\W*((.* )?(sub)?total[es]?|total .*|sum(me|ma)?|somme|gesamt\w*|totaal|合计|合計|итого)\W*$"
_STATISTIC = (
    r"(?i)^\W*(mean|average|avg|median|sd|std|st\.? ?dev|min(imum)?|max(imum)?|count|n|all|overall"
    r"|mittelwert|moyenne|media|promedio)\W*$"
)
_OVERALL = r"(?i)^\W*(all|overall)\W*$"
_CAPTION = f"{_TOTAL}|{_STATISTIC.removeprefix('(?i)')}"
# The most summary rows that are looked for at a table's foot, and at its head.
_FOOT, _HEAD = 6, 2


def captions_among(texts: pl.Series) -> pl.Series:
    """The texts that name a total or a statistic, with null in place of the others."""
    is_caption = texts.str.contains(_CAPTION).fill_null(False)
    return texts.set(~is_caption, None).cast(pl.Categorical)


@dataclass
class Totals:
    """Finds the totals of one file. `named` has the labels that the spec names, which are never captions.

    If the file is read in pieces, the rows that may be totals wait for the last piece. Of the `passed`
    others only sums are kept, which is enough to find the same rows as in the whole file. `sums_before` has,
    for each numeric column, the `_sums` of the passed rows before each waiting one.
    """

    label: Column | None
    named: Sequence[str]
    numeric: Sequence[Column]
    passed: int = 0
    passed_labels: set[str] = field(default_factory=set)
    sums_before: list[Floats] = field(default_factory=list)
    _waiting: list[pl.DataFrame] = field(default_factory=list)

    def sorted_out(self, pieces: Iterable[Rows]) -> Iterator[tuple[Rows, Mask]]:
        """Each piece, and which of its rows are totals."""
        for rows, following in pairwise(chain(pieces, [None])):
            assert rows is not None
            if following is not None:
                rows = self._without_suspects(rows)
                yield rows, np.zeros(len(rows), bool)
            else:
                rows = replace(rows, frame=pl.concat([*self._waiting, rows.frame], how="diagonal"))
                yield rows, _Search(rows, self).totals()

    def _without_suspects(self, rows: Rows) -> Rows:
        """Holds back the rows that have a caption or lie near either end of the piece."""
        search = _Search(rows, self)
        suspect = search.captioned(_CAPTION)
        suspect[: _HEAD + _FOOT] = suspect[-2 * _FOOT :] = True
        if len(places := np.flatnonzero(suspect)):
            starts = np.r_[0, places[:-1]]
            sums = [_sums(np.where(suspect, np.nan, values), starts) for values in search.numbers]
            self.sums_before.append(np.reshape(sums, (len(sums), 4, len(places))))
            self._waiting.append(rows.frame[places])
        rows = rows.keep(~suspect)
        self.passed += len(rows)
        if self.label:
            self.passed_labels.update(rows.spellings(self.label).head(limits.LABELS).cast(pl.String))
        return rows


def _sums(values: Floats, starts: Ints) -> Floats:
    """For each stretch: the sum, the counts of nonzero and of finite values, and the largest magnitude."""
    is_finite = np.abs(values) < 1e290
    values = np.where(is_finite, values, 0)
    added = [np.add.reduceat(amounts, starts, dtype=float) for amounts in (values, values != 0, is_finite)]
    return np.array([*added, np.maximum.reduceat(np.abs(values), starts)])


class _Addends(NamedTuple):
    """The `_sums` of the numbers that a row may total. `unit` is half of the last decimal that they show."""

    total: float
    nonzero: float
    size: float
    largest: float
    unit: float

    def add_up_to(self, value: float, *, hinted: bool) -> bool:
        """Whether `value` is their sum, within rounding. The test is stricter unless a caption `hinted`."""
        gap, total = abs(value - self.total), abs(self.total)
        is_precise = gap < 1e-9 * total and not float(value).is_integer()
        if self.nonzero < (2 if hinted else 4 if is_precise else 5) or not 0 <= gap < total * 0.1:
            return False
        if not hinted and abs(value) <= self.largest:
            return bool(gap < 1e-9 * total and _half_unit(value) < 1e-4 * total)
        # The addends may be shown rounded, while the total was taken from their full digits.
        rounding = _half_unit(value) + (2 * self.unit * np.sqrt(self.size) if self.unit < 0.5 else 0)
        return bool(gap <= rounding + 1e-6 * total)

    def have_mean(self, value: float) -> bool:
        if self.size < 2 or not np.isfinite(value):
            return False
        return bool(abs(value - self.total / self.size) <= _half_unit(value) + 1e-6 * abs(value))


def _half_unit(value: float) -> float:
    """Half of the last decimal that a number shows."""
    return 0.5 * 10.0 ** -len(np.format_float_positional(value, trim="-").partition(".")[2])


class _Search:
    """Looks for totals in `rows`. `file` has the sums of any rows that earlier pieces have passed on."""

    def __init__(self, rows: Rows, file: Totals) -> None:
        self.rows, self.file, self.label = rows, file, file.label
        self.size, self.named = len(rows) + file.passed, set(map(key, file.named))
        self.sums_before = np.concatenate([np.zeros((len(file.numeric), 4, 0)), *file.sums_before], axis=2)

    def totals(self) -> Mask:
        if self.size <= 2:
            return np.zeros(len(self.rows), bool)
        marked = self.subtotals()
        start = max(0, len(marked) - 2 * _FOOT)
        foot = start + np.flatnonzero(~marked[start:])[::-1][:_FOOT]
        marked[self.summary(foot.tolist(), marked)] = True
        marked[self.summary(np.flatnonzero(~marked[: _HEAD + _FOOT])[:_HEAD].tolist(), marked)] = True
        return marked

    @cached_property
    def texts(self) -> list[pl.Series]:
        """The columns in which a word such as Total may stand."""
        columns = [self.rows.plain(self.label)] if self.label else []
        return [*columns, *([self.rows.frame[CAPTION]] if CAPTION in self.rows.frame else [])]

    @cached_property
    def spellings(self) -> list[tuple[pl.Series, pl.Series]]:
        """The columns of `texts` that are not integers, each with its distinct cells."""
        worded = (cells for cells in self.texts if not cells.dtype.is_integer())
        return [(cells, cells.drop_nulls().unique().cast(pl.String)) for cells in worded]

    @cached_property
    def numbers(self) -> list[Floats]:
        return [_numbers(self.rows, column) for column in self.file.numeric]

    def addends(self, body: Mask, stretch: slice = slice(None)) -> Iterator[tuple[Floats, _Addends]]:
        """Each numeric column, and its sums over a stretch of the `body`, the rows taken to be cases."""
        for values, before in zip(self.numbers, self.sums_before, strict=True):
            in_body = np.where(body[stretch], values[stretch], np.nan)
            sums = np.hstack([_sums(in_body, np.zeros(1, np.int64)), before[:, stretch]])
            unit = min(map(_half_unit, in_body[np.isfinite(in_body)][:50]), default=0.5)
            total, nonzero, size = sums[:3].sum(axis=1)
            yield values, _Addends(total, nonzero, size, sums[3].max(), unit)

    def is_rare(self, cells: pl.Series, at: int) -> bool:
        """Whether a cell's text occurs only once, as a caption does and a class does not."""
        is_known = key(str(cells[at])) in self.named or str(cells[at]) in self.file.passed_labels
        return not is_known and (cells == cells[at]).sum() == 1

    def has_caption(self, at: int, pattern: str) -> bool:
        """Whether a row's label or first text fits a pattern, and occurs nowhere else."""
        fitting = (cells for cells in self.texts if re.search(pattern, str(cells[at])[:80]))
        return any(self.is_rare(cells, at) for cells in fitting)

    def captioned(self, pattern: str) -> Mask:
        """Marks the rows whose label or first text fits a pattern, and is no class that the spec names."""
        marked = np.zeros(len(self.rows), bool)
        for cells, spellings in self.spellings:
            words = spellings.filter(spellings.str.contains(pattern))
            if captions := [word for word in words if key(word) not in self.named]:
                marked |= cells.cast(pl.String).is_in(captions).fill_null(False).to_numpy()
        return marked

    def subtotals(self) -> Mask:
        """The rows that say Total, wherever they are, if their numbers bear that out."""
        marked = self.captioned(_TOTAL)
        if self._each_adds_up(marked) or self._all_add_up(marked):
            return marked
        # A table of counts repeats its cells for all sites together.
        marked = self.captioned(_OVERALL)
        return marked if self._all_add_up(marked) else np.zeros(len(marked), bool)

    def _each_adds_up(self, marked: Mask) -> bool:
        """Whether at least half of the marked rows each total the rows since the previous one."""
        # One class in many rows may be called Total, and a few of those may add up by chance.
        if not 1 < len(places := np.flatnonzero(marked).tolist()) <= self.size / 2:
            return False
        body, sums = ~marked, []
        for before, at in pairwise([-1, *places[:200]]):
            columns = self.addends(body, slice(before + 1, at + 1))
            sums.append(any(addends.add_up_to(values[at], hinted=True) for values, addends in columns))
        return 2 * sum(sums) >= len(sums)

    def _all_add_up(self, marked: Mask) -> bool:
        """Whether the marked rows together total the others, or twice that if one is a grand total."""
        if not (places := np.flatnonzero(marked).tolist()):
            return False
        # A class that is called Total may add up the others by chance, if it is large.
        label = str(self.texts[0][places[0]]) if self.label else ""
        is_class = re.search(_TOTAL, label) or re.search(_OVERALL, label)
        return len(places) <= self.size / (4 if is_class else 2) and any(
            addends.add_up_to(values[places].sum() / times, hinted=True)
            for values, addends in self.addends(~marked)
            for times in (1, 2)[: len(places)]
        )

    def summary(self, inward: list[int], gone: Mask) -> list[int]:
        """The longest run of summary rows at one end of the table, if at least one of them is certain.

        `inward` has the candidates, from that end. `gone` marks the rows already found to be totals.
        """
        suspects = list(takewhile(lambda at: self.is_classless(at) or self.has_caption(at, _CAPTION), inward))
        for length in range(min(len(suspects), self.size - 2), 0, -1):
            run, body = suspects[:length], ~gone
            body[run] = False
            # The innermost row needs evidence of its own, or a case beside a total would be dropped.
            if self.is_summary(run[-1], body):
                others = all(self.is_summary(at, body) or self.is_filler(at, body) for at in run[:-1])
                if others and any(self.is_certain(at, body) for at in run):
                    return run
        return []

    def is_unlabelled(self, at: int) -> bool:
        return self.label is None or self.rows.is_missing(self.texts[0][at])

    def has_own_label(self, at: int) -> bool:
        """Whether a row's label occurs only there, beside at least two others, and so may be a caption."""
        if self.is_unlabelled(at) or not self.is_rare(labels := self.texts[0], at):
            return False
        return len({*labels.drop_nulls().unique().head(3).cast(pl.String), *self.file.passed_labels}) > 2

    def is_classless(self, at: int) -> bool:
        return self.is_unlabelled(at) or self.has_own_label(at)

    def is_sum(self, at: int, body: Mask) -> bool:
        hinted = self.has_caption(at, _TOTAL) or (self.has_own_label(at) and self.size > 8)
        return any(addends.add_up_to(values[at], hinted=hinted) for values, addends in self.addends(body))

    def is_mean(self, at: int, body: Mask) -> bool:
        return any(addends.have_mean(values[at]) for values, addends in self.addends(body))

    def is_summary(self, at: int, body: Mask) -> bool:
        return self.has_caption(at, _CAPTION) or self.is_sum(at, body)

    def is_filler(self, at: int, body: Mask) -> bool:
        """Whether a row is one that goes with a total beside it: a mean, or one without numbers."""
        return self.is_mean(at, body) or all(np.isnan(values[at]) for values in self.numbers)

    def is_certain(self, at: int, body: Mask) -> bool:
        is_named_mean = self.has_caption(at, _STATISTIC) and self.is_mean(at, body)
        is_named = is_named_mean or self.has_caption(at, _TOTAL)
        return (is_named and self.is_classless(at)) or self.is_sum(at, body)


def _numbers(rows: Rows, column: Column) -> Floats:
    """A column's numbers, with NaN for text. Text is refused later, in the rows that `where` keeps."""
    with suppress(SpecError):
        return rows.numbers(column, as_written=False)
    with suppress(SpecError):
        text = rows.text(column)
        digits = text.set(~text.str.contains(r"^[-+−0-9.,% eE]+$").fill_null(True), None)
        return replace(rows, frame=digits.alias(column.frame_name).to_frame()).numbers(column)
    return np.full(len(rows), np.nan)
