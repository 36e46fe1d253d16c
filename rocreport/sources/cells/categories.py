"""A column of labels or groups, as a code for each row."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rocreport.base.names import by_name, key
from rocreport.stats.arrays import Ints, looked_up


@dataclass(frozen=True)
class Categories:
    """Each row's index into `names`, or -1 where the value is missing. Every name has rows.

    Names are in alphabetical order, unless they are `ordered` as a sequence, as bands and dates are. Groups
    also have `titles`, which are their names in the study's own words.
    """

    codes: NDArray[np.int32]
    names: list[str]
    match: Callable[[str], str] = key
    ordered: bool = False
    titles: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        cells: pl.Series,
        distinct: pl.Series,
        spelt: Sequence[str],
        missing: Collection[str],
        match: Callable[[str], str],
        weights: Ints | None,
    ) -> "Categories":
        """Cells with one `match` are one category, named as in `spelt`, or else by its commonest spelling."""
        keys = list(map(match, distinct.cast(pl.String)))
        if len(set(keys)) < len(keys):
            distinct = _commonest_first(cells, weights)
            keys = list(map(match, distinct.cast(pl.String)))
        given, spellings = {match(name): name for name in spelt}, distinct.cast(pl.String).to_list()
        names: dict[str, str] = {}
        for form, spelling in zip(keys, spellings, strict=True):
            if form.casefold() not in missing:
                whole = spelling.endswith(".0") and form == spelling[:-2]
                names.setdefault(form, given.get(form, form if whole else spelling.strip()))
        if not names:
            return cls(np.full(len(cells), -1, np.int32), [])
        ordered = sorted(names, key=lambda form: (by_name(form), form))
        index = {form: at for at, form in enumerate(ordered)}
        places = [index.get(form, -1) for form in keys]
        stored, known = cells.to_physical(), distinct.to_physical()
        # At 10 million rows, a lookup array for small whole numbers saves the join's 0.2 to 0.4 s.
        if stored.dtype.is_integer() and known.cast(pl.Float64).is_between(0, 1 << 20).all():
            lookup = np.full(int(known.to_numpy().max()) + 2, -1, np.int32)
            lookup[known.to_numpy()] = places
            stored = stored.cast(pl.Int32).fill_null(-1) if stored.has_nulls() else stored
            codes = looked_up(lookup, stored.to_numpy())
        else:
            codes = stored.replace_strict(known, places, default=-1, return_dtype=pl.Int32).to_numpy()
        return cls(codes, [names[form] for form in ordered], match)

    def index(self, name: str) -> int | None:
        forms = list(map(self.match, self.names))
        return forms.index(form) if (form := self.match(name)) in forms else None

    def sizes(self, weights: Ints | None) -> Ints:
        # Float sums are exact here, since the total count is limited to far below 2**53.
        return np.bincount(self.codes + 1, weights, len(self.names) + 1)[1:].astype(np.int64)


def _commonest_first(cells: pl.Series, weights: Ints | None) -> pl.Series:
    """The distinct cells, in an order that does not depend on that of the rows."""
    frame = cells.to_frame("cell").with_columns(n=1 if weights is None else pl.Series(weights)).drop_nulls()
    return frame.group_by("cell").sum().sort(-pl.col("n"), pl.col("cell").cast(pl.String))["cell"]


def same_number(distinct: pl.Series) -> tuple[str, str] | None:
    """Two spellings of one number that may well be different codes, such as 01 and 1. But 1.0 is 1."""
    seen: dict[str, str] = {}
    for spelling in map(str.strip, distinct.cast(pl.String)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", spelling):
            first = seen.setdefault(key(spelling), spelling)
            if len({re.sub(r"\.0+$", "", one) for one in (first, spelling)}) > 1:
                return first, spelling
    return None
