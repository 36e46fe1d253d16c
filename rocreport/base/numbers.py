"""Numbers as text."""

import math
import re
from collections.abc import Iterable, Sequence

UNDEFINED = "undefined"


def number(value: float | None, digits: int = 4) -> str:
    """`digits` significant digits, but whole numbers in full."""
    if value is None or math.isnan(value):
        return UNDEFINED
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if isinstance(value, int) or 10**digits - 0.5 <= abs(value) < 1e15:
        return f"{round(value):,}".replace("-", "−")
    return re.sub(r"e(-?)\+?0*", r"e\1", f"{value + 0.0:.{digits}g}").replace("-", "−")


def exact(value: float) -> str:
    """A number that the user typed, as typed."""
    return number(value, 15)


def fixed(value: float | None, places: int = 3) -> str:
    """A fixed number of decimals, with more where those would turn a near miss into 0 or 1."""
    if value is None or not math.isfinite(value) or 0 < abs(value) < 1e-6 or abs(value) >= 1e15:
        return number(value, 2)
    while places < 9 and round(value, places) in (0, 1) and value not in (0, 1) and abs(value) < 1:
        places += 1
    return f"{value + 0.0:,.{places}f}".replace("-", "−")


def percent(value: float | None, places: int = 1) -> str:
    if value is None or not math.isfinite(value):
        return number(value)
    if 0 < abs(value) < 1e-8:
        return f"{number(100 * value, 2)}%"
    while places < 7 and round(100 * value, places) in (0, 100) and value not in (0, 1):
        places += 1
    return f"{100 * value + 0.0:.{places}f}%".replace("-", "−")


def span(interval: Sequence[float] | None, places: int = 3) -> str:
    if interval is None:
        return UNDEFINED
    return f"{fixed(interval[0], places)} to {fixed(interval[1], places)}"


def level(confidence: float) -> str:
    return f"{100 * confidence:g}%"


def estimate(
    value: float | None, interval: Sequence[float] | None, confidence: float, places: int = 3
) -> str:
    """An estimate in a sentence: 0.731 (95% CI 0.630 to 0.833)."""
    return fixed(value, places) + (f" ({level(confidence)} CI {span(interval, places)})" if interval else "")


def p_value(p: float | None, *, named: bool = False) -> str:
    if p is not None and p < 0.001:
        return "p < 0.001" if named else "< 0.001"
    return f"p = {fixed(p)}" if named else fixed(p)


def digits_apart(values: Iterable[float], spread: float, least: int = 5) -> int:
    """Significant digits that tell points apart on a scale of `spread`, however far from zero it lies."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    if not (largest > 0 and 0 < spread < math.inf):
        return least
    return min(15, max(least, 4 + math.ceil(math.log10(largest) - math.log10(spread))))
