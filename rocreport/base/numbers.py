"""Numbers as text."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

UNDEFINED = "undefined"
# The usual decimals of an estimate, and of a model's exact probability.
PLACES, MODEL_PLACES = 3, 4

# The spec's `digits`. Labels inside charts and plugins' sentences are made far from the spec, yet follow it.
_digits: ContextVar[int | None] = ContextVar("digits", default=None)


@contextmanager
def using_digits(digits: int | None) -> Iterator[None]:
    """Within the block, estimates have this many decimals. With None they follow their intervals."""
    token = _digits.set(digits)
    try:
        yield
    finally:
        _digits.reset(token)


def decimals(usual: int = PLACES, interval: Sequence[float] | None = None) -> int:
    """The decimals of an estimate: the usual ones, as long as they give its interval's width 1 to 3 digits.

    The spec's `digits` wins, but adds no decimals to a quantity that usually has few, such as a ratio.
    """
    if (digits := _digits.get()) is not None:
        return digits if usual >= PLACES else min(usual, digits)
    if not interval or None in interval or not 1e-7 < (width := interval[1] - interval[0]) < math.inf:
        return usual
    first = -math.floor(math.log10(width))
    return max(0, first, min(usual, first + 2))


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
    """A number that the user typed, with all its digits."""
    return number(value, 15)


def fixed(value: float | None, places: int | None = None) -> str:
    """A fixed number of decimals, with more where those would turn a near miss into 0 or 1."""
    places = decimals() if places is None else places
    if value is None or not math.isfinite(value) or 0 < abs(value) < 1e-6 or abs(value) >= 1e15:
        return number(value, 2)
    if abs(value) < 1:
        places = next((more for more in range(places, 10) if round(value, more) not in (0, 1)), places)
    return f"{value + 0.0:,.{places}f}".replace("-", "−")


def percent(value: float | None, places: int | None = None) -> str:
    places = max(0, decimals() - 2) if places is None else places
    if value is None or not math.isfinite(value):
        return number(value)
    if 0 < abs(value) < 1e-8:
        return f"{number(100 * value, 2)}%"
    places = next((more for more in range(places, 8) if round(100 * value, more) not in (0, 100)), places)
    return f"{100 * value + 0.0:.{places}f}%".replace("-", "−")


def chance(value: float | None) -> str:
    """A model's exact probability, which has more decimals than an estimate."""
    return fixed(value, decimals(MODEL_PLACES))


def as_percent(share: float) -> str:
    """A share that the user typed, as a percentage without rounding: 0.125 is 12.5%."""
    return f"{number(100 * share, 6)}%"


def amount(value: float) -> str:
    """A count in full, a model's probability, or a sum of weights to four digits: 148.1M."""
    if isinstance(value, int) or value <= 1:
        return number(value) if isinstance(value, int) else fixed(value, 4)
    if not 1e6 <= value < 1e14:
        return number(value)
    rounded = float(f"{value:.4g}")
    size, letter = (1e12, "T") if rounded >= 1e12 else (1e9, "B") if rounded >= 1e9 else (1e6, "M")
    return f"{rounded / size:g}{letter}"


def part_of(value: float, total: float) -> str:
    """A sum of weights in a table. Every cell gets the decimals that show the `total` to four digits."""
    if isinstance(value, int) or not 1 < total < 1e6:
        return amount(value)
    return fixed(value, max(0, 3 - math.floor(math.log10(total))))


def span(interval: Sequence[float] | None, places: int | None = None) -> str:
    if interval is None:
        return UNDEFINED
    return f"{fixed(interval[0], places)} to {fixed(interval[1], places)}"


def level(confidence: float) -> str:
    return f"{100 * confidence:g}%"


def estimate(
    value: float | None, interval: Sequence[float] | None, confidence: float, places: int = PLACES
) -> str:
    """An estimate in a sentence: 0.731 (95% CI 0.630 to 0.833)."""
    places = decimals(places, interval)
    return fixed(value, places) + (f" ({level(confidence)} CI {span(interval, places)})" if interval else "")


def p_value(p: float | None, *, named: bool = False) -> str:
    if p is not None and p < 0.001:
        return "p < 0.001" if named else "< 0.001"
    return f"p = {fixed(p, 3)}" if named else fixed(p, 3)


def digits_apart(values: Iterable[float], spread: float, least: int = 5) -> int:
    """Significant digits that tell points apart on a scale of `spread`, however far from zero it lies."""
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    if not (largest > 0 and 0 < spread < math.inf):
        return least
    return min(15, max(least, 4 + math.ceil(math.log10(largest) - math.log10(spread))))


def round_up(risk: float) -> float:
    """The risk, rounded up to a number that suits the end of an axis."""
    decade = 10.0 ** math.floor(math.log10(risk := max(risk, 1e-9)))
    return next(
        float(f"{lead * decade:.2g}") for lead in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if lead * decade >= risk
    )
