"""Numbers as people type them. What could be read in two ways is refused, never guessed."""

from enum import IntEnum

import polars as pl

from rocreport.base.names import quote
from rocreport.base.terms import spell_option

_SPACES = r"[ \u{a0}\u{202f}\u{2009}'’]"
_PERCENT = r"\s*%$"
_CURRENCY = r"^\s*([-+−]?)\p{Sc}\s*|([0-9])\s*\p{Sc}\s*$"


class Commas(IntEnum):
    """Whether the file's style suggests decimal commas, which would make 1.234 doubtful."""

    UNLIKELY = 0
    POSSIBLE = 1
    LIKELY = 2


class Unreadable(Exception):
    """The cell at `index` cannot be converted."""

    def __init__(self, index: int, message: str) -> None:
        self.index = index
        self.message = message


class Word(Unreadable):
    """The cell is no number at all. `remedy` is the advice that suits a score."""

    def __init__(self, index: int, message: str, remedy: str) -> None:
        super().__init__(index, message)
        self.remedy = remedy


def _grouped(thousands: str, decimal: str) -> str:
    return rf"^[+-]?[1-9][0-9]{{0,2}}({thousands}[0-9]{{3}})+({decimal}[0-9]*)?$"


def _read(text: pl.Series, decimal: str, hundredths: pl.Series) -> pl.Series:
    """The numbers under this decimal mark, null where the text is not a number."""
    thousands = "," if decimal == "." else "."
    value = pl.col("text")
    grouped = value.str.contains(_grouped(f"[{thousands}]", f"[{decimal}]"))
    spaced = value.str.contains(_grouped(_SPACES, f"[{decimal}]"))
    digits = (
        pl.when(grouped | spaced)
        .then(value.str.replace_all(f"[{thousands}]|{_SPACES}", ""))
        .when(~value.str.contains(thousands, literal=True))
        .then(value)
    ).str.replace(decimal, ".", literal=True)
    number = digits.cast(pl.Float64, strict=False)
    if hundredths.any():
        # As floats, 7.1e-2 equals 0.071, but 7.1 / 100 does not.
        shifted = (digits + "e-2").cast(pl.Float64, strict=False).fill_null(number / 100)
        number = pl.when(hundredths).then(shifted).otherwise(number)
    return text.to_frame("text").select(number).to_series()


def _mixes_whole_and_grouped(cells: pl.Series) -> bool:
    """Whether the column looks like 980 and 1.200, in which dots may group thousands."""
    for some in (cells.head(100), cells):  # The first cells mostly show a plain decimal.
        text = some.str.strip_chars()
        grouped = text.str.contains(_grouped("[.]", ","))
        if (text.str.contains(".", literal=True) & ~grouped).any():
            return False
    return grouped.any() and text.str.contains("^-?[1-9][0-9]{0,2}$").any()


def _first(cells: pl.Series, mask: pl.Series) -> tuple[int, str]:
    index = int(mask.arg_true()[0])
    return index, quote(cells[index].strip())


def _without_currency(cells: pl.Series) -> pl.Series | None:
    """Amounts such as -$5 and 5 € without their sign, which must be the same. None if there are none."""
    bare = cells.str.replace(_CURRENCY, "${1}${2}")
    if not (is_marked := (bare != cells).fill_null(False)).any():
        return None
    signs = cells.str.extract(r"(\p{Sc})")
    if (others := is_marked & (signs != signs.filter(is_marked)[0])).any():
        (index, cell), (_, first) = _first(cells, others), _first(cells, is_marked)
        raise Unreadable(index, f"{cell} and {first} are in different currencies. Convert them to one.")
    return bare


def calls_as_numerals(cells: pl.Series, missing: set[str]) -> pl.Series:
    """A column of only true and false becomes 1 and 0, as it does in a format that has booleans."""
    calls = {"true": "1", "false": "0"}

    def are_calls(some: pl.Series) -> bool:
        return some.drop_nulls().str.strip_chars().str.to_lowercase().is_in([*calls, *missing]).all()

    is_boolean = are_calls(cells.head(20)) and are_calls(cells)
    return cells.str.strip_chars().str.to_lowercase().replace(calls) if is_boolean else cells


def plain(cells: pl.Series, missing: set[str]) -> pl.Series | None:
    """Floats, if every cell is missing or is written as a program would, such as 0.5 or 1e-3."""
    numbers = cells.cast(pl.Float64, strict=False)
    if not numbers.has_nulls():
        return numbers
    others = cells.filter(numbers.is_null()).drop_nulls().unique()
    return numbers if others.str.to_lowercase().is_in(sorted(missing)).all() else None


def parse(
    cells: pl.Series, missing: set[str], decimal: str | None, commas: Commas, *, in_percent: bool = False
) -> pl.Series:
    """Floats, null where missing. 5% is 0.05, or 5 in a column that is `in_percent`."""
    commas_likely = commas == Commas.LIKELY or (commas == Commas.POSSIBLE and _mixes_whole_and_grouped(cells))
    if decimal != "," and not commas_likely and (numbers := plain(cells, missing)) is not None:
        return numbers
    if (amounts := _without_currency(cells)) is not None:
        return parse(amounts, missing, decimal, commas, in_percent=in_percent)
    text = cells.str.strip_chars().str.replace("−", "-", literal=True)
    text = text.set(text.str.to_lowercase().is_in(sorted(missing)).fill_null(False), None)
    hundredths = text.str.contains(_PERCENT).fill_null(False) & (not in_percent)
    text = text.str.replace(_PERCENT, "")
    readings = {mark: _read(text, mark, hundredths) for mark in ([decimal] if decimal else [".", ","])}
    failed = {mark: values.is_null() & text.is_not_null() for mark, values in readings.items()}
    if (hopeless := failed[decimal] if decimal else failed["."] & failed[","]).any():
        index, cell = _first(cells, hopeless)
        marked = f" with {spell_option('decimal', decimal)}" if decimal else ""
        raise Word(index, f"{cell} is not a number{marked}.", _remedy(text[index]))
    values = readings[decimal or _decimal_mark(cells, text, failed, commas_likely)]
    if hundredths.any() and (bare := ~hundredths & (values.abs() > 1)).any():
        (index, cell), (_, other) = _first(cells, bare), _first(cells, hundredths)
        scale = spell_option("scale", "percent", "to the score")
        remedy = f"Give every value its sign, or add {scale} if all are percentages."
        raise Unreadable(index, f"{cell} has no percent sign, but {other} has. {remedy}")
    return values


def _remedy(text: str) -> str:
    missing, rank = spell_option("missing"), spell_option("limits", "rank", "to the score")
    if text.startswith(("<", ">", "≤", "≥")):
        return (
            f"For a score with detection limits, such as <0.5, add {rank}: that ranks those rows beyond "
            "all measured values, where leaving them out would bias the results."
        )
    if text.startswith("#"):
        return f"It looks like a spreadsheet's error. Recalculate the sheet, or list it under {missing}."
    if text.startswith("["):
        return "If it is a list, pick an item by adding [0] or [1] to the column's name."
    return (
        f"Correct it, list it under {missing} if nothing was measured or under the score's "
        f"{spell_option('indeterminate')} if the result was unclear, or give {spell_option('levels')} if "
        "the column is a rating."
    )


def _decimal_mark(
    cells: pl.Series, text: pl.Series, failed: dict[str, pl.Series], commas_likely: bool
) -> str:
    """The decimal mark under which every cell is a number. `failed` marks each one's unreadable cells."""
    mark, other = (",", ".") if failed["."].any() else (".", ",")
    if failed[mark].any():
        (index, cell), (_, first) = sorted((_first(cells, mask) for mask in failed.values()), reverse=True)
        problem = f"{cell} and {first} use different decimal marks"
        raise Unreadable(index, f"{problem}. Use one throughout the column.")
    # 1.234 is in doubt unless a cell such as 1.234,5 shows that its mark groups thousands.
    doubtful = text.str.contains(other, literal=True).fill_null(False)
    if (doubtful & failed[other]).any():
        return mark
    if doubtful.any() and failed[other].any():
        (index, cell), (_, grouped) = _first(cells, failed[other]), _first(cells, doubtful)
        stated = spell_option("decimal", mark)
        problem = f"{cell} and {grouped} use different decimal marks, or else the second groups thousands"
        remedy = f"Use one mark throughout, or add {stated} if {grouped} is a thousand or more."
        raise Unreadable(index, f"{problem}. {remedy}")
    if commas_likely and not failed[other].any():
        doubtful = doubtful | text.str.contains(mark, literal=True).fill_null(False)
    if doubtful.any():
        index, cell = _first(cells, doubtful)
        point, comma = spell_option("decimal", "."), spell_option("decimal", ",", "in the source")
        remedy = f"Say which with {point} or {comma}."
        raise Unreadable(index, f"{cell} is ambiguous: the mark may be decimal or group thousands. {remedy}")
    return mark
