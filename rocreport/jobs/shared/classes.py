"""What the kinds `multiclass` and `multilabel` share. Here a label counts as a class."""

from collections.abc import Mapping
from typing import Any

from rocreport.results.text import Estimate
from rocreport.results.tidy import MeasureLabel

# With more classes than this, the page shows an overview and the weakest ones.
MOST_SHOWN = 12
# The most classes that one chart singles out, or has a curve for.
MOST_DRAWN = 8


def weakest_first(estimates: Mapping[str, Estimate], measure: MeasureLabel) -> list[str]:
    """The classes that have a value, by their better confidence limit, so that a rare one does not lead."""
    sign = measure.better or 1
    ranks = {
        name: ((estimate.interval or measure.bounds)[sign > 0] * sign, estimate.value * sign)
        for name, estimate in estimates.items()
        if estimate.value is not None
    }
    return sorted(ranks, key=ranks.__getitem__)


def under_models(values: Mapping[str | None, dict[str, Any]]) -> dict[str, Any]:
    """Each model's results under `models.<name>`. A job without `models` has its results at the top."""
    return values.get(None, {"models": values})
