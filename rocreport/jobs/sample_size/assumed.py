"""A plan from an assumed prevalence and accuracy."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field, field_validator

from rocreport.base.errors import SpecError, raise_all
from rocreport.base.names import listing, quote
from rocreport.base.options import Options, Probability
from rocreport.base.words import Unit
from rocreport.jobs.sample_size.needs import Need, Study, WidthTarget
from rocreport.results.result import Result
from rocreport.results.tidy import Tidy
from rocreport.stats import sample_size
from rocreport.stats.measures.base import Proportion
from rocreport.stats.sample_size import PlannedEstimate

# The measures that have a formula, and the assumptions that each takes besides the prevalence.
_TAKES = {
    "sensitivity": ["sensitivity"],
    "specificity": ["specificity"],
    "ppv": ["sensitivity", "specificity"],
    "npv": ["sensitivity", "specificity"],
    "auc": ["auc"],
    "observed_expected": [],
    "slope": ["auc"],
}


class Assumptions(Options):
    auc: Annotated[float, Field(gt=0.5, lt=1)] | None = None
    """The AUC that the study expects. The calibration slope needs it too."""
    sensitivity: Probability | None = None
    """The expected sensitivity."""
    specificity: Probability | None = None
    """The expected specificity."""

    @field_validator("*", mode="before")
    @classmethod
    def _not_perfect(cls, value: Any) -> Any:
        if value == 1:
            problem = "A value of 1 has no sampling error, so it gives no sample size"
            raise ValueError(f"{problem}. Assume the lowest value that is plausible, such as 0.95.")
        return value


def plan(
    targets: Sequence[WidthTarget], prevalence: float, assume: Assumptions, unit: Unit, confidence: float
) -> Result:
    assumed = assume.model_dump(exclude_none=True)
    raise_all([mistake for target in targets for mistake in _mistakes(target, assumed)])
    precisions = {target: _precision(target, prevalence, assumed) for target in targets}
    needs = [Need(target, precisions[target], confidence, target.noun, prevalence) for target in targets]
    study = Study(needs)
    used = {name: assumed[name] for target in targets for name in _TAKES[target.name]}
    method = _method(targets)
    tidy = Tidy(frames=study.frames(), confidence=confidence, unit=unit)
    details = {"prevalence": prevalence, "assumed": used, "method": method}
    return Result(study.values(), notes=study.notes(unit), methods=method, details=details, tidy=tidy)


def _mistakes(target: WidthTarget, assumed: Mapping[str, float]) -> Iterator[SpecError]:
    if target.name not in _TAKES:
        problem = f"Assumptions give a size only for {listing(_TAKES)}"
        remedy = "name a pilot table as `source`, and remove `prevalence` and `assume`"
        yield target.mistake(f"{problem}. For {quote(target.given)}, {remedy}.")
    elif missing := [name for name in _TAKES[target.name] if name not in assumed]:
        example = ", ".join(f"{name}: {assumed.get(name, 0.8)}" for name in [*assumed, *missing])
        problem = f"The size for the {target.noun} depends on the expected {listing(missing)}"
        yield target.mistake(f"{problem}. Give yours, as in `assume: {{{example}}}`.")


def _precision(target: WidthTarget, prevalence: float, assumed: Mapping[str, float]) -> PlannedEstimate:
    if issubclass(target.kind, Proportion):
        # A rate that was not assumed cancels out.
        tp = prevalence * assumed.get("sensitivity", 1)
        tn = (1 - prevalence) * assumed.get("specificity", 1)
        return sample_size.rate(*target.kind(None).parts(tp, 1 - prevalence - tn, prevalence - tp, tn))
    if target.name == "observed_expected":
        return sample_size.observed_expected(prevalence)
    return (sample_size.auc if target.name == "auc" else sample_size.slope)(assumed["auc"], prevalence)


def _method(targets: Sequence[WidthTarget]) -> str:
    rates = [target.noun for target in targets if issubclass(target.kind, Proportion)]
    others = [target.noun for target in targets if target.noun not in rates]
    works = {"Buderer (1996)": rates, "Riley et al. (2021)": others}
    cited = ", and ".join(f"{work} for the {listing(nouns)}" for work, nouns in works.items() if nouns)
    newcombe = " The AUC's standard error is that of Newcombe (2006)." * ("AUC" in others)
    return f"The sample size uses the normal approximation, following {cited}.{newcombe}"
