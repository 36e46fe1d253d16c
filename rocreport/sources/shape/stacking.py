"""The parts of a table as one."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from rocreport.sources.cells.column import CAPTION, PART, is_mixed
from rocreport.sources.cells.rows import Rows
from rocreport.sources.cells.time_zones import local


def stack_frames(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Parts may disagree on a column's type; as text, every value still reads as it would alone."""
    names = frames[0].columns
    schemas = [frame.schema for frame in frames]
    unlike = [name for name in names if len({schema[name] for schema in schemas}) > 1]

    def as_text(series: pl.Series) -> pl.Series:
        plain = series.struct.field("TEXT") if is_mixed(series) else local(series)
        return plain.cast(pl.String).alias(series.name)

    return pl.concat(
        [frame.select(names).with_columns(as_text(frame[n]) for n in unlike) for frame in frames]
    )


def stacked(parts: Sequence[Rows]) -> Rows:
    """The rows of several files as one table, in which each still knows its place."""
    if len(parts) == 1:
        return parts[0]
    frames = [
        part.frame.drop(CAPTION, strict=False).with_columns(pl.lit(at, pl.Int32).alias(PART))
        for at, part in enumerate(parts)
    ]
    origins = [part.origins[0] for part in parts]
    commas = max(part.commas for part in parts)
    return replace(parts[0], frame=stack_frames(frames), origins=origins, commas=commas)
