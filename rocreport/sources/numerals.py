"""Numbers as people type them. What could be read in two ways is refused, never guessed."""

from enum import IntEnum

import polars as pl

from rocreport.base.names import quote

_SPACES = r"[ \u{a0}\u{202f}\u{2009}'’]"


class Commas(IntEnum):
    """Whether the file's style suggests decimal commas, which would make 1.234 doubtful."""

    UNLIKELY = 0
    POSSIBLE = 1
    LIKELY = 2


class Unreadable(Exception):
    def __init__(self, index: int, message: str) -> None:
        self.index = index
        self.message = message


def _grouped(thousands: str, decimal: str) -> str:
    return rf"^[+-]?[1-9][0-9]{{0,2}}({thousands}[0-9]{{3}})+({decimal}[0-9]*)?$"


def _read(text: pl.Series, decimal: str) -> pl.Series:
    """Null where the text is no number under this decimal mark."""
    thousands = "," if decimal == "." else "."
    value = pl.col("text")
    grouped = value.str.contains(_grouped(f"[{thousands}]", f"[{decimal}]"))
    spaced = value.str.contains(_grouped(_SPACES, f"[{decimal}]"))
    digits = (
        pl.when(grouped | spaced)
        .then(value.str.replace_all(f"[{thousands}]|{_SPACES}", ""))
        .when(~value.str.contains(thousands, literal=True))
        .then(value)
    )
    plain = digits.str.replace(decimal, ".", literal=True).cast(pl.Float64, strict=False)
    return text.to_frame("text").select(plain).to_series()


def _mixes_whole_and_grouped(cells: pl.Series) -> bool:
    """As 980 and 1.200 do, where dots group thousands."""
    text = cells.head(10_000).str.strip_chars()
    whole, grouped = (text.str.contains(each) for each in ("^-?[1-9][0-9]{0,2}$", _grouped("[.]", ",")))
    return whole.any() and grouped.any() and not (text.str.contains(".", literal=True) & ~grouped).any()


def parse(cells: pl.Series, missing: set[str], decimal: str | None, commas: Commas) -> pl.Series:
    """Floats, null where missing."""
    commas_likely = commas == Commas.LIKELY or (commas == Commas.POSSIBLE and _mixes_whole_and_grouped(cells))
    if decimal != "," and not commas_likely:
        quick = cells.cast(pl.Float64, strict=False)
        if set(cells.filter(quick.is_null()).drop_nulls().unique().head(50).str.to_lowercase()) <= missing:
            return quick
    text = cells.str.strip_chars().str.replace("−", "-", literal=True)
    text = text.set(text.str.to_lowercase().is_in(sorted(missing)).fill_null(False), None)
    readings = {mark: _read(text, mark) for mark in ([decimal] if decimal else [".", ","])}
    failed = {mark: values.is_null() & text.is_not_null() for mark, values in readings.items()}

    def first(mask: pl.Series) -> tuple[int, str]:
        index = int(mask.arg_true()[0])
        return index, quote(cells[index].strip())

    if (hopeless := failed[decimal] if decimal else failed["."] & failed[","]).any():
        index, found = first(hopeless)
        remedy = "Correct it, list it under `missing:`, or give `levels:` if the column is a rating."
        marked = f' with `decimal: "{decimal}"`' if decimal else ""
        raise Unreadable(index, f"{found} is not a number{marked}. {remedy}")
    if decimal:
        return readings[decimal]
    if failed["."].any() and failed[","].any():
        (index, found), (_, other) = sorted(map(first, failed.values()), reverse=True)
        raise Unreadable(
            index, f"{found} and {other} use different decimal marks. Use one throughout the column."
        )
    if failed["."].any():
        return readings[","]
    # A comma with three digits after it is doubtful unless some value shows that commas group thousands.
    has_comma = text.str.contains(",", literal=True).fill_null(False)
    doubtful = has_comma if not (has_comma & failed[","]).any() else has_comma & False
    if commas_likely and not failed[","].any():
        doubtful = doubtful | (readings["."] != readings[","]).fill_null(False)
    if doubtful.any():
        index, found = first(doubtful)
        remedy = 'Say which with `decimal: "."` or `decimal: ","` in the source.'
        raise Unreadable(index, f"{found} is ambiguous: the mark may be decimal or group thousands. {remedy}")
    return readings["."]
