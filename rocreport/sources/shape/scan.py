"""One pass over a table: it drops totals, then applies `join`, `where`, `long` and `count`, in that order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from rocreport.base import progress
from rocreport.base.errors import SpecError
from rocreport.base.names import listing, plural
from rocreport.base.notes import Note
from rocreport.sources.cells.column import CAPTION, SQUARES, TALLY, WEIGHT, Column
from rocreport.sources.cells.rows import Rows, stacked
from rocreport.sources.read.base import Reader
from rocreport.sources.read.nested import read_paths, resolves
from rocreport.sources.shape.conditions import Condition
from rocreport.sources.shape.joins import PREFIX, Joiner, PositionJoiner
from rocreport.sources.shape.long import Pivot
from rocreport.sources.shape.one_hot import OneHot
from rocreport.sources.shape.plan import Plan
from rocreport.sources.shape.read_log import TOTALS, WEIGHTLESS, ReadLog
from rocreport.sources.shape.totals import Totals
from rocreport.stats.arrays import Ints, Mask


@dataclass(frozen=True)
class Inputs:
    """The parts of a source's table, those of the table that it joins, and notes on finding them.

    `name` names all the parts together, in prose. `variant` counts the forms that sweeps give a source.
    """

    name: str
    parts: Sequence[Reader]
    joined: Sequence[Reader] = ()
    notes: Sequence[Note] = ()
    variant: int = 0


def weigh(plan: Plan, rows: Rows) -> tuple[Rows, Mask]:
    """The rows with `count` as their weights, but for counts of 0, and those whose sampling weight is 0."""
    if plan.count:
        counts = rows.whole_counts(plan.count)
        sums = [(rows.frame[name] * counts) for name in (TALLY, WEIGHT, SQUARES) if name in rows.frame]
        rows = replace(rows, frame=rows.frame.with_columns(sums or pl.Series(TALLY, counts))).keep(counts > 0)
    return rows, np.zeros(len(rows), bool) if plan.weight is None else rows.sampling(plan.weight).total == 0


def cases_in(plan: Plan, rows: Rows) -> Ints:
    """How many cases each row stands for. A count that is no number is taken as 0 here."""
    counts = np.ones(len(rows)) if rows.weights is None else rows.weights.astype(float)
    if plan.count:
        given = rows.text(plan.count).cast(pl.Float64, strict=False).to_numpy()
        with suppress(SpecError):  # Only the rows that stay must be readable.
            given = rows.numbers(plan.count)
        counts = counts * np.where((given > 0) & (given < 2.0**53), given, 0)
    return counts.astype(np.int64)


def sizer(plan: Plan, rows: Rows, cases: Ints | None = None) -> Callable[[Mask], int]:
    """Counts the cases that some rows stand for. In long format, `cases` has each row's case's first row."""
    counts = cases_in(plan, rows)
    return lambda mask: int(counts[mask if cases is None else np.unique(cases[mask])].sum())


def no_rows(plan: Plan, origin: str, log: ReadLog, *, is_empty: bool = False) -> SpecError:
    if log.left_out[WEIGHTLESS]:
        return SpecError(f"{origin} has only weights of 0. Give some rows a weight.", *plan.at("weight"))
    if plan.options.where and not is_empty:
        return SpecError(f"No rows of {origin} match all of `where`. Loosen it.", *plan.at("where"))
    problem = "has only counts of 0" if plan.count and not is_empty else "has a header but no rows"
    return SpecError(f"{origin} {problem}. Give a table with rows.", *plan.at(plan.options.type or "label"))


class Scan:
    """Reads the `wanted` columns and the plan's own. `log` is complete after the last piece."""

    def __init__(self, plan: Plan, inputs: Inputs, wanted: Sequence[Column]) -> None:
        self._plan, self._parts, self._wanted = plan, inputs.parts, [*wanted, *plan.columns]
        self._origin = inputs.parts[0].origin if len(inputs.parts) == 1 else inputs.name
        join, long = plan.options.join, plan.options.long
        kind = PositionJoiner if join and join.by else Joiner
        self._joiner = kind(plan, join, inputs.joined) if join else None
        self._pivot = Pivot(plan, long) if long else None
        self._names: dict[Column, dict[str, None]] = {}
        sifted = [condition.column for condition in plan.conditions]
        self._texts = [column for column in self._wanted if not column.numeric and column not in sifted]
        self._seen = 0
        self.log = ReadLog(plan.ids, raised=list(inputs.notes))

    def header(self, *, prefixed: bool = False) -> list[str]:
        """The table's columns, those of a joined one, and in long format the models.

        If `prefixed`, they are only the joined table's, by the names that set them apart.
        """
        names = self._own_header()
        if pivot := self._pivot:
            rows = stacked(list(self._read(pivot.columns, stream=False)))
            names += rows.categories(pivot.name).names
        return [name for name in dict.fromkeys(names) if name.strip() and name.startswith(PREFIX) == prefixed]

    def _own_header(self) -> list[str]:
        wanted = [*(self._pivot.columns if self._pivot else ()), *self._wanted]
        made = [one_hot.label.name] if (one_hot := self._plan.one_hot) else []
        wanted = one_hot.stored(wanted) if one_hot else wanted
        if self._joiner is None:
            return [*self._parts[0].header(wanted), *made]
        return [*self._parts[0].header([*self._joiner.keys, *wanted]), *self._joiner.header(wanted), *made]

    def pieces(self, *, stream: bool) -> Iterator[Rows]:
        """The kept rows, a piece at a time. It fails at the end if there were none."""
        kept = 0
        try:
            for sifted in self._sifted(stream):
                rows, zero = weigh(self._plan, sifted)
                if zero.any():
                    self.log.left_out[WEIGHTLESS] += rows.size(zero)
                    self._keep_in_design(rows, zero)
                    rows = rows.keep(~zero)
                if self._plan.one_hot:
                    self._plan.one_hot.check(rows)
                self.log.record_spellings(rows, self._texts)
                kept += len(rows)
                yield rows
        except SpecError as mistake:
            raise mistake.under(*self._plan.at()) from None
        self._finish(self._plan.conditions)
        if not kept:
            raise no_rows(self._plan, self._origin, self.log)

    def _keep_in_design(self, rows: Rows, leaving: Mask) -> None:
        """The rows that stay are a domain of the design, so the clusters and strata of these still count."""
        if columns := [column for column in (self._plan.cluster, self._plan.strata) if column]:
            gone = rows.keep(leaving)
            self.log.keep_in_design(
                gone, columns, cases_in(self._plan, gone) if gone.weights is None else gone.weights
            )

    def _finish(self, conditions: Sequence[Condition]) -> None:
        if not self._seen:
            raise no_rows(self._plan, self._origin, self.log, is_empty=True)
        if self._joiner:
            self.log.raised += self._joiner.finish(self.log.left_out[self._joiner.reason], self._origin)
        for condition in conditions:
            condition.check(list(self._names.get(condition.column, ())), self._origin)

    def _sifted(self, stream: bool) -> Iterator[Rows]:
        """The pieces after `where` and `long`."""
        if (pivot := self._pivot) is None:
            yield from (self._sift(rows, self._plan.conditions) for rows in self._read(self._wanted, stream))
            return
        # Conditions on the table's own columns come first, since they may pick among a case's rows.
        header = self._own_header()
        plain = [column for column in self._wanted if resolves(header, column)]
        models = [column for column in self._wanted if column not in plain]
        early = [condition for condition in self._plan.conditions if condition.column in plain]
        rows = stacked(list(self._read([*pivot.columns, *plain], stream=False)))
        rows = self._sift(rows, early, pivot.cases(rows))
        if not len(rows):
            self._finish(early)
            return
        self.log.record_spellings(rows, [*pivot.ids, pivot.name])
        rows = pivot.widen(rows, plain, models)
        late = [condition for condition in self._plan.conditions if condition not in early]
        yield self._sift(rows, late)

    def _read(self, wanted: Sequence[Column], stream: bool) -> Iterator[Rows]:
        one_hot = self._plan.one_hot if self._plan.label in wanted else None
        wanted = one_hot.stored(wanted) if one_hot else wanted
        own = (
            self._joiner.split_columns(self._parts[0], wanted, self._without_totals)
            if self._joiner
            else wanted
        )
        for reader in progress.counted(self._parts, "file") if self._parts[1:] else self._parts:
            pieces = map(self._plan.styled, read_paths(reader, own, in_pieces=stream))
            for rows in self._without_totals(pieces, own):
                self.log.raised += rows.notes
                rows = replace(rows, frame=rows.frame.drop(CAPTION, strict=False))
                self._seen += len(rows)
                rows = self._joined(rows, self._joiner) if self._joiner else rows
                yield self._labelled(rows, one_hot) if one_hot else rows

    def _labelled(self, rows: Rows, one_hot: OneHot) -> Rows:
        """Only the rows that stay must have one class, unless it is the class that decides which do."""
        if any(condition.column.key == one_hot.label.key for condition in self._plan.conditions):
            one_hot.check(rows)
        return one_hot.decoded(rows)

    def _without_totals(self, pieces: Iterable[Rows], columns: Sequence[Column]) -> Iterator[Rows]:
        label, one_hot = self._plan.label, self._plan.one_hot
        if label and label not in columns:
            if self._joiner and self._joiner.keys:  # The join drops a total, which has no key.
                yield from pieces
                return
            label = None
        amounts = [
            *([self._pivot.value] if self._pivot else ()),
            *(one_hot.columns.values() if one_hot else ()),
        ]
        numeric = [column for column in columns if column.numeric or column in amounts]
        # Before a spec exists, any column may be the one that a total sums up.
        numeric = numeric or [column for column in columns if column != label]
        for rows, totals in Totals(label, self._plan.labels, numeric).sorted_out(pieces):
            if totals.any():
                numbers = list(map(str, rows.numbering()[totals]))
                count = plural(len(numbers), "line")
                message = f"Left out {count} of {rows.origins[0]}, as a summary of the others."
                places = f"{rows.unit}{'s' if len(numbers) > 1 else ''} {listing(numbers, most=6)}"
                advice = f"See {places}. If a case was taken for a total, give it another name or place."
                self.log.raised.append(Note("total-row", message, advice))
                self.log.left_out[TOTALS] += len(numbers)
            yield rows.keep(~totals)

    def _joined(self, rows: Rows, joiner: Joiner) -> Rows:
        rows, matched = joiner.match(rows)
        if not matched.all():
            has_counts = self._plan.count and self._plan.count.frame_name not in rows.homes
            cases = self._pivot.cases(rows) if self._pivot else None
            size = sizer(self._plan, rows, cases) if has_counts or not self._plan.count else np.count_nonzero
            self.log.left_out[joiner.reason] += int(size(np.ones(len(rows), bool)) - size(matched))
            if not self._pivot:
                self._keep_in_design(rows, ~matched)
        return rows.keep(matched)

    def _sift(self, rows: Rows, conditions: Sequence[Condition], cases: Ints | None = None) -> Rows:
        """The rows that meet the conditions. `cases` is as for `sizer`."""
        if not conditions:
            return rows
        self.log.record_day_orders(rows, self._wanted)
        self.log.record_spellings(rows, [condition.column for condition in conditions if condition.values])
        verdicts = []
        for condition in conditions:
            verdicts.append(condition.judge(rows, self.log.day_orders.get(condition.column.key)))
            self._names.setdefault(condition.column, {}).update(dict.fromkeys(verdicts[-1].names))
        kept = self.log.sift(conditions, verdicts, sizer(self._plan, rows, cases))
        leaving = ~kept
        if cases is not None:
            leaving = (cases == np.arange(len(rows))) & ~np.isin(cases, cases[kept])
        self._keep_in_design(rows, leaving)
        return rows.keep(kept)
