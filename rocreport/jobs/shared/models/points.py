"""The option `at` of the kinds on models: points at which to work out a decision."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import plural
from rocreport.base.options import Number, one_or_more
from rocreport.sources.models.model import Model
from rocreport.stats.arrays import Floats
from rocreport.theory.bell import log_densities

Point = Number | list[Number]
Points = Annotated[list[Point], Field(max_length=limits.POINTS), one_or_more(Point)]


def checked_points(model: Model, given: Sequence[Point]) -> list[Any]:
    """The points of `at`. For multivariate classes, a flat list of the right length is one point."""
    size = len(model.space.features) if model.space else 1
    points: list[Any] = list(given)
    if model.space and len(points) == size and not any(isinstance(point, list) for point in points):
        return [points]
    for index, point in enumerate(points):
        if isinstance(point, list) != bool(model.space) or np.size(point) != size:
            form = f"lists of {size} numbers" if model.space else "single numbers"
            problem = f"The classes have {plural(size, 'dimension')}, which this point does not fit"
            raise SpecError(f"{problem}. Give a list of {form}.", "at", index)
        if not model.space and model.densities[0].discrete and point % 1:
            raise SpecError("The classes take whole numbers only. Round this point.", "at", index)
    return points


def log_likelihoods(model: Model, points: Sequence[Any]) -> Floats:
    """The log density of each class (rows) at each point (columns)."""
    if not points:
        return np.empty((len(model.names), 0))
    if model.space:
        return log_densities(model.space.bells, np.array(points, float))
    return np.array([density.log(np.array(points, float)) for density in model.densities])
