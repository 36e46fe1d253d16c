"""What a spec can say about a model, a fit and a sample."""

from typing import Annotated

from pydantic import Field

from rocreport.base import limits
from rocreport.base.options import Name, Number, Options, Positive


class ClassOptions(Options):
    mean: Number | None = None
    """The mean of a normal class."""
    sd: Annotated[Positive, Field(ge=1e-100)] | None = None
    """The standard deviation, not the variance, of a normal class."""
    distribution: str | None = None
    """Any continuous family of `scipy.stats`, in place of `mean` and `sd`."""
    params: dict[str, Number] = Field(default_factory=dict)
    """The family's shape parameters, `loc` and `scale`."""
    prior: Annotated[float, Field(gt=0, le=1)] | None = None
    """Give it for every class, summing to 1, or for none, which makes them equal."""


class SampleOptions(Options):
    of: Name
    """The model to draw from."""
    n: Annotated[int, Field(ge=1, le=limits.SAMPLE_ROWS)]
    """The number of rows."""


class FitOptions(Options):
    of: Name
    """The table to fit."""
    score: Name | None = None
    """Its column; optional when it has one score."""
