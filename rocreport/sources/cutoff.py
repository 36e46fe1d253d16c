"""What a spec can say about a cut-off, on a score or on a job."""

from fractions import Fraction
from typing import Annotated, Literal

from pydantic import Field

from rocreport.base.options import Number, OneOf, Options, Positive, Share
from rocreport.stats.rules import Rule, as_typed


class Costs(Options):
    false_positive: Annotated[Positive, Field(ge=1e-9, le=1e12)] = 1.0
    """The cost of flagging a negative."""
    false_negative: Annotated[Positive, Field(ge=1e-9, le=1e12)] = 1.0
    """The cost of missing a positive."""

    @property
    def miss_share(self) -> Fraction:
        miss = as_typed(self.false_negative)
        return miss / (miss + as_typed(self.false_positive))


class Target(OneOf):
    sensitivity: Share | None = None
    """The best specificity among cut-offs with at least this sensitivity."""
    specificity: Share | None = None
    """The best sensitivity among cut-offs with at least this specificity."""
    ppv: Share | None = None
    """The best sensitivity among cut-offs with at least this positive predictive value."""
    joint_false_alarm: Share | None = None
    """The best sensitivity with P(negative) × false-positive rate at most this."""
    costs: Costs | None = None
    """The least expected cost."""

    @property
    def rule(self) -> Rule:
        name, value = self.chosen
        return Rule(name, value.miss_share if isinstance(value, Costs) else as_typed(value))


# Text other than the rules' names is a level of a rating.
Cutoff = Number | Literal["youden", "f1"] | Target | str
