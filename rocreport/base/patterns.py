"""Patterns of column names, such as `p_*`, where the star stands for a class or a label."""

import re
from collections.abc import Iterable, Mapping, Sequence

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import quote, quoted, suggest


def checked(pattern: str, stands_for: str = "class") -> str:
    """A validator: returns the pattern if it has exactly one star."""
    if pattern.count("*") != 1:
        remedy = f"Put one `*` where the {stands_for} stands, as in `p_*`"
        remedy += f", or map each {stands_for} to its column."
        raise ValueError(f"{quote(pattern)} is not a pattern of columns. {remedy}")
    return pattern


def fitting(pattern: str, names: Iterable[str]) -> dict[str, str]:
    """The names that fit the pattern in any letter case, keyed by the text that the star stands for."""
    fits = re.compile("(.+)".join(map(re.escape, pattern.strip().split("*"))), re.IGNORECASE)
    return {match[1].strip(): match[0] for name in names if (match := fits.fullmatch(name.strip()))}


def require_classes(
    columns: Mapping[str, str], pattern: str, header: Sequence[str], origin: str, *at: str | int
) -> None:
    """Refuses too few or too many columns for the classes of one model, or of the truth."""
    if len(columns) < 2:
        problem = f"Only the column {quoted(columns.values())}" if columns else "No column"
        problem += f" of {origin} fits {quote(pattern)}, but each class needs one"
        raise SpecError(f"{problem}. {suggest('', header, 'columns')}", *at)
    if len(columns) > limits.LABELS:
        problem = f"{len(columns):,} columns fit {quote(pattern)}, but the limit is {limits.LABELS:,} classes"
        raise SpecError(f"{problem}. Narrow the pattern, or merge classes.", *at)
