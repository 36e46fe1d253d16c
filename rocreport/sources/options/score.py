"""What a spec can say about a score."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rocreport.base.limits import CLASSES, SCORES
from rocreport.base.options import Name, Names, Options, one_or_more
from rocreport.sources.options.cutoff import Cutoff
from rocreport.sources.options.follow_up import ColumnsByHorizon

Direction = Literal["higher", "lower"]
Scale = Literal["probability", "percent", "logit"]


class Logit(Options):
    logit: Name
    """A risk, which enters the fit as its log odds."""


Inputs = Annotated[list[Name | Logit], Field(min_length=1, max_length=SCORES), one_or_more(Name | Logit)]


class ScoreOptions(Options):
    title: Name | None = None
    """The name shown in the report, with its unit."""
    direction: Direction | None = None
    """Overrides the source's direction for this score."""
    levels: Annotated[list[Name], Field(min_length=2, max_length=CLASSES)] | None = None
    """The values of a text rating, from lowest to highest."""
    scale: Scale = "probability"
    """How jobs that need a risk read the values. Cut-offs stay in the column's units."""
    confidence_in: Name | None = None
    """The column of predicted classes, if the score is the confidence in those. It then becomes a risk."""
    limits: Literal["rank"] | None = None
    """`rank` ties cells such as `<0.5` below, and `>20` above, all measured values."""
    cutoff: Cutoff | None = None
    """This score's own cut-off, used when a job gives none."""
    indeterminate: Names | None = None
    """Values that are neither positive nor negative. Their rows are counted, but left out of the rates."""
    at: ColumnsByHorizon | None = None
    """The column to read at each horizon, as in `{2: risk_2y, 5: risk_5y}`."""
    recalibrate: Name | None = None
    """Makes this score a new risk, from a logistic fit on the logit of the risk that it names."""
    combine: Inputs | None = None
    """Makes this score a risk, from a logistic fit on these columns. Give a risk as `{logit: risk}`."""
    fit_on: Name | None = None
    """The source to fit on. Without it, each row is scored by a fit that left out its fold."""

    @model_validator(mode="after")
    def _is_derived_in_one_way(self) -> Self:
        if self.recalibrate is not None and self.combine:
            example = f"`combine: [{{logit: {self.recalibrate}}}, ...]`"
            raise ValueError(f"Keep one of `recalibrate` and `combine`. To add to a risk, write {example}.")
        if self.fit_on is not None and not self.derived_by:
            raise ValueError("`fit_on` needs something to fit. Add `recalibrate` or `combine`.")
        usual = {"direction": (None, "higher"), "scale": ("probability",)}
        for name in ("direction", "scale", "levels", "limits", "indeterminate") if self.derived_by else ():
            if getattr(self, name) not in usual.get(name, (None,)):
                problem = f"`{self.derived_by}` gives a probability, which has no use for `{name}`"
                raise ValueError(f"{problem}. If it describes an input, list that under `scores` with it.")
        return self

    @model_validator(mode="after")
    def _a_confidence_is_a_number(self) -> Self:
        others = [
            name for name in ("levels", "limits", "at", "recalibrate", "combine") if getattr(self, name)
        ]
        if self.direction == "lower":
            others.append("direction")
        if self.confidence_in and others:
            raise ValueError(f"A score with `confidence_in` has no use for `{others[0]}`. Remove that.")
        return self

    @model_validator(mode="after")
    def _a_rating_has_no_units(self) -> Self:
        if self.levels and (self.limits or self.scale != "probability"):
            needless = "limits" if self.limits else "scale"
            raise ValueError(f"A rating has no use for `{needless}`. Remove that.")
        return self

    @property
    def derived_by(self) -> str | None:
        """The name of the option that makes this score from other columns, if any."""
        return "combine" if self.combine else None if self.recalibrate is None else "recalibrate"
