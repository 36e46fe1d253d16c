"""A classifier that may give a row any number of labels."""

from collections.abc import Collection, Iterator
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from rocreport.base import limits, patterns
from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.base.options import Name, Names, Number
from rocreport.jobs.multilabel import combined, wording
from rocreport.jobs.multilabel.analysis import MultilabelAnalysis
from rocreport.jobs.multilabel.reading import Given, Reading
from rocreport.jobs.multilabel.thresholds import Thresholds, settle
from rocreport.jobs.shared import measures
from rocreport.jobs.shared.classes import MOST_DRAWN
from rocreport.jobs.shared.contract import Context, WithPooling, WithReference
from rocreport.results.result import Result
from rocreport.sources.catalog import as_table
from rocreport.sources.options.cutoff import Cutoff
from rocreport.sources.options.score import Scale
from rocreport.sources.options.source import no_repeats
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.privacy.grids import GridRequest
from rocreport.stats.measures.base import CellMeasure, Measure

# The default measures: of how the scores rank, and of the calls at a cut-off.
_OF_SCORES, _OF_CALLS = ["auc", "average_precision"], ["precision", "recall", "f1"]


def _checked(given: Any) -> Any:
    return patterns.checked(given, "label") if isinstance(given, str) else no_repeats(given)


_SIZE = Field(min_length=1, max_length=limits.LABELS)
Columns = Annotated[Annotated[dict[str, Name], _SIZE] | str, AfterValidator(_checked)]
Listed = Annotated[list[Name], _SIZE, AfterValidator(no_repeats)]
Models = Annotated[
    dict[str, Columns], Field(min_length=1, max_length=limits.SCORES), AfterValidator(no_repeats)
]


class Multilabel(WithReference, WithPooling):
    """Any measures for each label, their macro and micro means, and the differences between models."""

    heading = "Several labels"
    drawn_by = "rocreport.jobs.multilabel.figures:draw"
    family_by = "rocreport.jobs.shared.families:against_the_rest"
    describe = staticmethod(wording.describe)
    keeps_to_grid = True

    labels: Columns | Listed
    """The truth, as 0/1 columns: a pattern such as `y_*`, where `*` is the label; a mapping; or a list."""
    probabilities: Columns | None = None
    """Each label's column of probabilities, other scores or 0/1 calls, as a pattern or a mapping."""
    models: Models | None = None
    """Rival models by name, each written like `probabilities`, which this replaces."""
    scale: Scale = "probability"
    """`logit` or `percent`, if the probabilities are on that scale."""
    measures: Annotated[Names, Field(max_length=20)] | None = None
    """As in `scorecard`. By default `auc`, `average_precision`, `precision`, `recall` and `f1`."""
    cutoff: Cutoff | None = None
    """A number, or a rule of `threshold` that chooses one for each label. By default a probability of 0.5."""
    cutoffs: Annotated[dict[str, Number], AfterValidator(no_repeats)] = {}
    """Fixed cut-offs for some labels or for all, in place of `cutoff`."""
    choose_on: Name | None = None
    """Another source with the same columns, on which the rule chooses, so that this one tests it fairly."""

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        if self.probabilities is None and self.models is None:
            raise ValueError("This job needs `probabilities`, such as `p_*`, or else `models`.")
        if self.probabilities is not None and self.models is not None:
            raise ValueError("Give `probabilities` or `models`, not both.")
        if self.reference is not None and self.models is None:
            raise ValueError("`reference` names one of `models`. Add those, or remove it.")
        return self

    def _reading(self, table: Dataset, others: Collection[str] = ()) -> Reading:
        labels = {name: name for name in self.labels} if isinstance(self.labels, list) else self.labels
        models: dict[Any, Given] = dict(self.models) if self.models else {None: self.probabilities or ""}
        return Reading.of(table, labels, models, self.scale, others)

    def _kinds(self, reading: Reading) -> dict[str, type[Measure]]:
        """The measures' classes by name. The default is those that suit every model's scores."""
        usual = [] if any(map(reading.are_calls, reading.scores)) else _OF_SCORES
        if self.cutoff is not None or self.cutoffs or None not in map(reading.even_odds, reading.scores):
            usual = usual + _OF_CALLS
        kinds = measures.load(self.measures or usual or _OF_SCORES, "measures")
        for at, (name, kind) in enumerate(kinds.items()):
            if kind.needs == "follow_up" or getattr(kind, "needs_risk", False):
                problem = f"{quote(name)} has no mean over labels"
                raise SpecError(f"{problem}. Ask for it in a `scorecard` job, on one label.", "measures", at)
            if kind.needs == "risk":
                reading.require_risks(name)
        return kinds

    def _inputs(
        self, context: Context, *, out_of_bag: bool
    ) -> tuple[Reading, dict[str, type[Measure]], Thresholds | None]:
        """The labels' columns, the measures, and the cut-offs if any measure needs them."""
        reading = self._reading(context.table(), self.group_columns().values())
        kinds = self._kinds(reading)
        if not any(issubclass(kind, CellMeasure) for kind in kinds.values()):
            return reading, kinds, None
        basis = reading
        if self.choose_on is not None:
            basis = self._reading(as_table(context.source(self.choose_on, "choose_on"), "choose_on"))
        settled = settle(reading, basis, self.cutoff, self.cutoffs, context.estimator, out_of_bag=out_of_bag)
        return reading, kinds, settled

    def grid_requests(self, context: Context) -> Iterator[GridRequest]:
        """The cut-offs of the scores that this job, or another, may draw a curve of."""
        reading, _, thresholds = self._inputs(context, out_of_bag=False)
        for model, of_labels in thresholds.by_model.items() if thresholds else ():
            for score, threshold in zip(reading.scores[model], of_labels, strict=True):
                if len(of_labels) <= MOST_DRAWN or context.is_a_score(score.name):
                    yield GridRequest(reading.table, score, [threshold.cutoff])

    def compute(self, context: Context) -> Result:
        inputs = self._inputs(context, out_of_bag=True)
        reference = self.reference_among(list(self.models or ()), "models")
        return combined.result(
            MultilabelAnalysis(context.estimator, *inputs, self.by, bool(self.pool), reference)
        )
