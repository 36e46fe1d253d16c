"""Files that are counted a piece at a time, through the same checks as a table in memory."""

from collections.abc import Sequence
from dataclasses import replace

import narwhals as nw
import polars as pl

from rocreport.sources.cells.column import (
    TALLY,
    WEIGHTS,
    Column,
    only_numeric,
)
from rocreport.sources.cells.rows import Rows, stack_frames
from rocreport.sources.shape.scan import Scan
from rocreport.sources.stores.base import round_scores
from rocreport.sources.stores.counted import LACKING, CountStore, Lookups, Query, lookup_frame
from rocreport.sources.stores.running_counts import KEYS, RunningCounts, added_up

# Keeps the rows without a weight apart, since one would make the sum of their weights NaN.
_UNWEIGHED = "UNWEIGHED"


class Streamed(CountStore):
    """One pass counts all the scores, and the clusters."""

    def _count(self, score: Column) -> dict[str, Rows]:
        totals = {name: RunningCounts(self._too_many) for name in self._scores}
        cluster = self._plan.cluster if self._clusters is None else None
        clusters = RunningCounts(self._too_many_clusters)
        with self._scanning(self._columns) as scan:
            for rows in scan.pieces(stream=True):
                for name, column in self._scores.items():
                    totals[name].add(self._reduced(rows, column))
                if cluster:
                    clusters.add(added_up(rows.frame.select(cluster.frame_name, self._amounts(rows)[0])))
            self._clusters = self._as_rows(clusters) if cluster else self._clusters
            return {name: self._as_rows(totals[name], column) for name, column in self._scores.items()}

    def _count_clusters(self, cluster: Column) -> Rows:
        self.rows([])
        assert self._clusters is not None
        return self._clusters

    @property
    def _columns(self) -> list[Column]:
        return [*self._scores.values(), *self._keys.values()]

    def _as_rows(self, total: RunningCounts, *scores: Column) -> Rows:
        settled = frozenset(only_numeric(scores))
        return Rows(total.merged(), [self.inputs.name], options=self._plan.options, settled=settled)

    def _rounded(self, rows: Rows, score: Column | None) -> pl.DataFrame:
        """A piece's columns as the counts of this score hold them."""
        frame = rows.frame
        if score and score.numeric:
            read = rows.readings(score, as_written=False)
            rounded = round_scores(read.values, self._plan.options.round or 0)
            frame = rows.settle(score, replace(read, values=rounded)).frame
        if weight := self._plan.weight:
            return frame.with_columns(pl.Series(_UNWEIGHED, rows.sampling(weight).total).is_nan())
        return frame

    def _reduced(self, rows: Rows, score: Column) -> pl.DataFrame:
        """A piece's counts."""
        frame, keys = self._rounded(rows, score), [column.frame_name for column in self._keys.values()]
        names = dict.fromkeys([*keys, score.frame_name, score.kinds_name, _UNWEIGHED])
        frame = frame.select(*(name for name in names if name in frame), *self._amounts(rows))
        sample = frame[score.frame_name].head(100_000)
        if len(sample) == 100_000 and sample.n_unique() > 99_000:
            return frame  # Grouping would be slow, and gain next to nothing.
        return added_up(frame)

    def _amounts(self, rows: Rows) -> list[pl.Series]:
        """Each row's cases, and then any sums of their weights."""
        tally = rows.frame.get_column(TALLY, default=pl.ones(len(rows), pl.Int64, eager=True).alias(TALLY))
        weights = rows.sampling(self._plan.weight) if self._plan.weight else ()
        return [tally, *map(pl.Series, WEIGHTS, weights)]

    def _pass(self, query: Query, lookups: Lookups) -> pl.DataFrame:
        total, joins = RunningCounts(self._too_many_sums), []
        for counts, values in lookups:
            keys = counts.frame.select(KEYS - pl.selectors.by_name(LACKING, require_all=False)).columns
            score = next((own for own in self._scores.values() if own.frame_name in counts.settled), None)
            joins.append((score, keys, lookup_frame(counts, keys, values)))
        for rows in Scan(self._plan, self.inputs, self._columns).pieces(stream=True):
            columns = [_looked_up(self._rounded(rows, score), keys, lookup) for score, keys, lookup in joins]
            cases = pl.concat([pl.DataFrame(self._amounts(rows)).fill_nan(0), *columns], how="horizontal")
            sums = query.of(nw.from_native(cases.lazy().drop_nulls()))
            total.add(sums.to_native().collect())
        return total.merged()


def _looked_up(piece: pl.DataFrame, keys: Sequence[str], lookup: pl.DataFrame) -> pl.DataFrame:
    """The lookup's values for each row of a piece."""
    # The counts have a column as text if the parts disagree on its type.
    piece = stack_frames([lookup.select(keys).clear(), piece])
    return piece.join(lookup, keys, "left", nulls_equal=True, maintain_order="left").drop(keys)
