"""Results and chart data in the types that JSON has."""

import math
from collections.abc import Mapping
from typing import Any


def plain(value: Any, infinities: tuple[Any, Any] = (-math.inf, math.inf)) -> Any:
    """The value in JSON's types, with None for NaN and the pair `infinities` for minus and plus infinity."""
    if value is None or type(value) in (str, int, bool) or (type(value) is float and math.isfinite(value)):
        return value
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(name): plain(item, infinities) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, infinities) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else infinities[value > 0]
    if value is not None and not isinstance(value, str | int | float):
        raise TypeError(f"a result of type {type(value).__name__} cannot be stored as JSON")
    return value
