"""The size of a study that gives intervals of the wanted widths."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.base.options import Positive
from rocreport.base.words import Unit
from rocreport.jobs.sample_size import assumed, needs, pilot, wording
from rocreport.jobs.sample_size.assumed import Assumptions
from rocreport.jobs.shared.breakdown import Breakdown
from rocreport.jobs.shared.contract import Context, ScoredJob
from rocreport.results.result import Result
from rocreport.sources.options.cutoff import Cutoff
from rocreport.sources.options.dictionary import UnitOptions
from rocreport.sources.options.source import no_repeats
from rocreport.sources.study.privacy.grids import GridRequest

_HALF_WIDTHS = ("half_width", "halfwidth", "margin", "precision")
_FULL_WIDTH = "from the lower limit to the upper: for ±0.05 or ±5%, write 0.1"


class SampleSize(ScoredJob):
    """How many people a study needs for intervals of given widths, from assumptions or from a pilot table."""

    heading = "Sample size"
    drawn_by = "rocreport.jobs.sample_size.figures:draw"
    family_by = "rocreport.jobs.shared.families:sample_size"
    describe = staticmethod(wording.describe)
    keeps_to_grid = True

    width: Annotated[dict[str, Positive], Field(min_length=1, max_length=40)]
    """For each measure, its interval's full width: 0.1 for ±0.05. A pilot allows `MEASURE_difference`."""
    prevalence: Annotated[float, Field(ge=1e-9, lt=1)] | None = None
    """The share of the study's people who will have the outcome. With it, no source is read."""
    assume: Assumptions | None = None
    """The expected `auc`, `sensitivity` and `specificity`, as far as the widths need them."""
    unit: UnitOptions | None = None
    """Without a pilot, what the study counts, such as `women`. By default the sources' `unit`, or people."""
    cutoff: Cutoff | None = None
    """With a pilot, for the measures that need one, as in `scorecard`."""

    _distinct = field_validator("width")(no_repeats)

    @model_validator(mode="before")
    @classmethod
    def _no_half_widths(cls, given: Any) -> Any:
        """Refuses these keys by name: the usual hint, "Did you mean width?", would quadruple the size."""
        if isinstance(given, dict) and (name := next((key for key in _HALF_WIDTHS if key in given), None)):
            raise ValueError(f"There is no key `{name}` here. Give `width`, {_FULL_WIDTH}.")
        return given

    @field_validator("width", mode="before")
    @classmethod
    def _one_number_each(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("`width` must name each measure, as in `width: {auc: 0.1}`.")
        for name, width in given.items():
            if isinstance(width, dict | list | str):
                compare = f" {needs.HOW_TO_COMPARE}" * isinstance(width, dict)
                raise ValueError(f"The width of {quote(name)} must be one number, {_FULL_WIDTH}.{compare}")
        return given

    @property
    def _has_pilot(self) -> bool:
        return self.prevalence is None and self.assume is None

    def grid_requests(self, context: Context) -> Iterator[GridRequest]:
        if self._has_pilot:
            for part, chosen in pilot.cutoffs_of(self._pilot(context), self._targets(), self.cutoff).items():
                yield GridRequest(part.table, part.score, [chosen.cutoff])

    def compute(self, context: Context) -> Result:
        targets = self._targets()
        if self._has_pilot:
            return pilot.plan(self._pilot(context), targets, self.cutoff)
        for option in ("source", "scores", "cutoff"):
            if getattr(self, option) is not None:
                problem = f"`{option}` is for a pilot table, but `prevalence` and `assume` plan without one"
                raise SpecError(f"{problem}. Remove `{option}`, or remove those to use the pilot.", option)
        if self.prevalence is None:
            problem = "A plan from `assume` needs the share of the study that will have the outcome"
            raise SpecError(f"{problem}. Add it, as in `prevalence: 0.1`.", "assume")
        unit = self._unit(context)
        return assumed.plan(targets, self.prevalence, self.assume or Assumptions(), unit, context.confidence)

    def _unit(self, context: Context) -> Unit:
        if self.unit is None:
            return context.unit or Unit.of_plural("people")
        return Unit.of_plural(self.unit) if isinstance(self.unit, str) else Unit(*self.unit)

    def _targets(self) -> list[needs.WidthTarget]:
        return [needs.WidthTarget.of(name, width) for name, width in self.width.items()]

    def _pilot(self, context: Context) -> Breakdown:
        try:
            plan = context.table().plan
        except SpecError as mistake:
            if mistake.at not in ((), ("source",)):  # The fault is in the table, not in naming one.
                raise
            without = "Or plan without a pilot, from `prevalence` and `assume`."
            raise SpecError(f"{mistake.message} {without}", *mistake.at) from None
        if plan.repeat and (by := plan.repeated_by) != "imputation":
            problem = f"No number of cases shrinks the error between {by}s, so this pilot gives no size"
            remedy = f"give a source without `{by}` that keeps one, with `where: {{{plan.repeat.name}: ...}}`"
            raise SpecError(f"{problem} for their mean. To plan for a single {by}, {remedy}.", "source")
        if plan.options.horizons[1:]:
            problem = f"A size is planned for one horizon, but the source {quote(plan.name)} has several"
            raise SpecError(f"{problem}. Give each horizon its own pilot source and job.", "source")
        if self.unit:
            raise SpecError("A pilot's `unit` is a key of its source. Move it there.", "unit")
        return Breakdown.of(self, context)
