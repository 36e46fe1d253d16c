"""A report's parts as values for a Python program: tables as frames, and the spec as YAML."""

import io
import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import walk_tree

from rocreport.results.result import Estimate, Formatted, Table
from rocreport.spec import parsing


def to_frame(table: Table) -> pl.DataFrame:
    """The columns of the table's CSV: numbers in full, and intervals in columns of their own."""
    columns: dict[str, pl.Series] = {}
    for at, name in enumerate(table.columns):
        cells = [row[at] for row in table.rows]
        while name in columns:
            name += "_"
        columns[name] = _series(
            [cell.value if isinstance(cell, Estimate | Formatted) else cell for cell in cells]
        )
        intervals = [getattr(cell, "interval", None) for cell in cells]
        if any(intervals):
            for end, side in enumerate(("low", "high")):
                columns[f"{name}, {side}"] = _series([each[end] if each else None for each in intervals])
    return pl.DataFrame(columns)


def _series(cells: Sequence[Any]) -> pl.Series:
    known = [None if cell == "" or (isinstance(cell, float) and math.isnan(cell)) else cell for cell in cells]
    if all(cell is None for cell in known):
        return pl.Series(known, dtype=pl.Float64)
    if all(cell is None or isinstance(cell, Real) for cell in known):
        return pl.Series(
            [cell.item() if isinstance(cell, np.generic) else cell for cell in known], strict=False
        )
    return pl.Series([None if cell is None else str(cell) for cell in known], dtype=pl.String)


def to_yaml(spec: Any) -> str:
    value = parsing.from_mapping(spec).value  # A copy, since the next line changes it.
    walk_tree(value)  # Text of several lines becomes a block, in which backslashes stay as they are.
    yaml, stream = YAML(), io.StringIO()
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(value, stream)
    return stream.getvalue()
