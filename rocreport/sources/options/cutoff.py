"""What a spec can say about a cut-off, on a score or on a job."""

from fractions import Fraction
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rocreport.base.options import Number, OneOf, Options, Positive, Share
from rocreport.stats.rules import Rule, RuleName, as_typed

_SYNONYMS: dict[str, RuleName] = {"recall": "sensitivity", "precision": "ppv"}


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
    npv: Share | None = None
    """The best specificity among cut-offs with at least this negative predictive value."""
    recall: Share | None = None
    """The same as `sensitivity`."""
    precision: Share | None = None
    """The same as `ppv`."""
    false_positive_rate: Share | None = None
    """The best sensitivity among cut-offs with at most this false-positive rate."""
    top: Positive | None = None
    """The loosest cut-off that flags at most so many cases, or so much weight."""
    joint_false_alarm: Share | None = None
    """The best sensitivity with P(negative) × false-positive rate at most this."""
    costs: Costs | None = None
    """The least expected cost."""
    assured: bool = False
    """Beside a sensitivity, specificity or false-positive rate: reach it on new cases, at `confidence`."""

    @model_validator(mode="after")
    def _can_be_assured(self) -> Self:
        if self.assured and not self.rule(1).is_of_one_class:
            rates = "`sensitivity`, `specificity` or `false_positive_rate`"
            raise ValueError(f"`{self.chosen[0]}` cannot be assured. Remove `assured`, or give {rates}.")
        return self

    def rule(self, total: float) -> Rule:
        """`total` is the amount of all cases, of which `top` is a share."""
        name, value = self.chosen
        if isinstance(value, Costs):
            return Rule(name, value.miss_share)
        if name == "top":
            return Rule(name, as_typed(value) / Fraction(total), value)
        if name == "false_positive_rate":
            return Rule("specificity", 1 - as_typed(value))
        return Rule(_SYNONYMS.get(name, name), as_typed(value))


# Text other than the rules' names is a level of a rating.
Cutoff = Number | Literal["youden", "f1", "equal_error"] | Target | str
