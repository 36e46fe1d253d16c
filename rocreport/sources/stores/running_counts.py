"""Adding up the counts of a table's pieces, in bounded memory."""

from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.sources.cells.column import HEAVIEST, LIGHTEST, SQUARES, TALLY, WEIGHT
from rocreport.sources.cells.rows import stack_frames
from rocreport.sources.stores.counted import SUM

_ADDED = pl.selectors.by_name(TALLY, WEIGHT, SQUARES, require_all=False) | pl.selectors.starts_with(SUM)
_LEAST, _MOST = (pl.selectors.by_name(name, require_all=False) for name in (LIGHTEST, HEAVIEST))
# The columns that a table of counts goes by.
KEYS = ~(_ADDED | _LEAST | _MOST)


def added_up(frame: pl.DataFrame) -> pl.DataFrame:
    """With the rows that have equal keys merged into one."""
    totals = _ADDED.sum(), _LEAST.min(), _MOST.max()
    if not frame.select(KEYS).width:
        return frame.select(totals)
    return frame.lazy().group_by(KEYS, maintain_order=True).agg(totals).collect()


@dataclass
class RunningCounts:
    """The counts of all pieces. They are merged while that is quick, and then when they have grown enough."""

    too_many: Callable[[], SpecError]
    pieces: list[pl.DataFrame] = field(default_factory=list)

    def add(self, counts: pl.DataFrame) -> None:
        self.pieces.append(counts)
        merged, *others = map(len, self.pieces)
        if merged + sum(others) < 200_000 or sum(others) > min(merged, limits.DISTINCT_COUNTS / 5):
            self.pieces = [self.merged()]

    def merged(self) -> pl.DataFrame:
        if len(counts := added_up(stack_frames(self.pieces))) > limits.DISTINCT_COUNTS:
            raise self.too_many()
        return counts
