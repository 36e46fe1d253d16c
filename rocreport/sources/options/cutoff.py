"""What a spec can say about a cut-off, on a score or on a job."""

from fractions import Fraction
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rocreport.base.errors import SpecError
from rocreport.base.options import Number, OneOf, Options, Positive, Share
from rocreport.stats.cutoffs.rules import Rule, RuleName, as_typed

_SYNONYMS: dict[str, RuleName] = {"recall": "sensitivity", "precision": "ppv"}
_ERRORS = (("false_negative", "true_positive"), ("false_positive", "true_negative"))


class Costs(Options):
    false_positive: Annotated[Positive, Field(ge=1e-9, le=1e12)] = 1.0
    """The cost of flagging a negative."""
    false_negative: Annotated[Positive, Field(ge=1e-9, le=1e12)] = 1.0
    """The cost of missing a positive."""


Cost = Annotated[float, Field(ge=-1e12, le=1e12)] | Annotated[str, Field(min_length=1)]
CELLS = ("true_positive", "false_positive", "false_negative", "true_negative")


class CellCosts(Options):
    false_positive: Cost = 1.0
    """The cost of flagging a negative: a number, or a column with one for each row."""
    false_negative: Cost = 1.0
    """Likewise, the cost of missing a positive."""
    true_positive: Cost = 0.0
    """The cost of flagging a positive, such as that of its review. A gain is negative."""
    true_negative: Cost = 0.0
    """The cost of clearing a negative. A gain is negative."""

    @property
    def cells(self) -> tuple[float | str, ...]:
        return tuple(getattr(self, cell) for cell in CELLS)

    @property
    def columns(self) -> dict[str, str]:
        return {cell: cost for cell, cost in zip(CELLS, self.cells, strict=True) if isinstance(cost, str)}

    @property
    def prices_right_calls(self) -> bool:
        return bool(self.true_positive or self.true_negative)

    @property
    def regrets(self) -> list[Fraction | None]:
        """How much more a miss, and a false alarm, costs than the right call. None if a column gives that."""
        pairs = ((getattr(self, wrong), getattr(self, right)) for wrong, right in _ERRORS)
        return [
            None if isinstance(wrong, str) or isinstance(right, str) else as_typed(wrong) - as_typed(right)
            for wrong, right in pairs
        ]

    @model_validator(mode="after")
    def _errors_cost_more(self) -> Self:
        for (wrong, right), regret in zip(_ERRORS, self.regrets, strict=True):
            if regret is not None and regret < 0:
                problem = (
                    f"`{wrong}` costs less than `{right}`, so the error would be better than the right call"
                )
                raise ValueError(f"{problem}. Write a loss as a positive cost, and a gain as a negative one.")
        if self.regrets == [0, 0]:
            raise ValueError("No error costs more than the right call. Give an error a cost.")
        return self

    def rule(self) -> Rule:
        for (wrong, right), regret in zip(_ERRORS, self.regrets, strict=True):
            if regret is not None and regret < as_typed(1e-9):
                problem = f"`{wrong}` costs no more than `{right}`, so there is nothing to trade off"
                raise SpecError(
                    f"{problem}. Give it a higher cost, or choose the cut-off in another way.", "cutoff"
                )
        miss, alarm = self.regrets
        return Rule("costs", miss / (miss + alarm) if miss and alarm else Fraction(0))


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
    """The loosest cut-off that flags at most so many cases, or so much weight. Under 1, it is their share."""
    joint_false_alarm: Share | None = None
    """The best sensitivity with P(negative) × false-positive rate at most this."""
    costs: CellCosts | None = None
    """The least expected cost."""
    assured: bool = False
    """Makes a target sensitivity, specificity or false-positive rate hold on new cases, at `confidence`."""

    @model_validator(mode="after")
    def _can_be_assured(self) -> Self:
        if self.assured and (self.costs or not self.rule(1).is_of_one_class):
            rates = "`sensitivity`, `specificity` or `false_positive_rate`"
            raise ValueError(f"`{self.chosen[0]}` cannot be assured. Remove `assured`, or give {rates}.")
        return self

    def rule(self, total: float) -> Rule:
        """`total` is the number or the weight of all cases, which turns a `top` of 1 or more into a share."""
        name, value = self.chosen
        if isinstance(value, CellCosts):
            return value.rule()
        if name == "top":
            return Rule(name, as_typed(value) / Fraction(1 if value < 1 else total), value)
        if name == "false_positive_rate":
            return Rule("specificity", 1 - as_typed(value))
        return Rule(_SYNONYMS.get(name, name), as_typed(value))


# Text other than the rules' names is a level of a rating.
Cutoff = Number | Literal["youden", "f1", "equal_error"] | Target | str
