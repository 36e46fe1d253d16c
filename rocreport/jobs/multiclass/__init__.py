"""Classifiers of several classes, from their probabilities, their logits or their predicted labels."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from rocreport.base import limits, patterns
from rocreport.base.errors import SpecError
from rocreport.base.names import cased_key
from rocreport.base.notes import Note
from rocreport.base.options import Name, one_or_more
from rocreport.jobs.multiclass import combined, rivals, wording
from rocreport.jobs.multiclass.analysis import MulticlassAnalysis
from rocreport.jobs.multiclass.reading import FromLabels, FromOutputs, Reading, scores_of
from rocreport.jobs.shared.contract import Context, WithPooling, WithReference
from rocreport.results.result import Result
from rocreport.sources.options.source import no_repeats
from rocreport.sources.study.dataset import Dataset

Rank = Annotated[int, Field(ge=1, le=limits.LABELS)]
Columns = Annotated[dict[str, Name], Field(min_length=2, max_length=limits.LABELS)]


class Multiclass(WithReference, WithPooling):
    """Precision, recall, F1 and AUC for each class, their means, and the confusion matrix."""

    heading = "Several classes"
    drawn_by = "rocreport.jobs.multiclass.figures:draw"
    family_by = "rocreport.jobs.shared.families:against_the_rest"
    describe = staticmethod(wording.describe)
    keeps_to_grid = True

    probabilities: Columns | str | None = None
    """For each class, the column of its probability; or a pattern such as `p_*`, where `*` is the class."""
    scale: Literal["probability", "logit"] = "probability"
    """With `logit`, those columns hold logits or log probabilities, and the softmax is taken."""
    predicted: Name | None = None
    """In place of `probabilities`, the column of predicted classes."""
    models: Annotated[dict[str, Columns | Name], Field(min_length=1, max_length=limits.SCORES)] | None = None
    """Rival models by name, each written like `probabilities` or `predicted`, which this replaces."""
    order: Annotated[list[Name], Field(min_length=2, max_length=limits.LABELS)] | None = None
    """Graded classes, from first to last. It adds the weighted kappas, and orders the tables."""
    top_k: Annotated[list[Rank], Field(max_length=20), one_or_more(Rank)] | None = None
    """For each k, how often the true class is among the k most probable."""

    @field_validator("probabilities")
    @classmethod
    def _names_classes(cls, given: Any) -> Any:
        return patterns.checked(given) if isinstance(given, str) else no_repeats(given, cased_key)

    @field_validator("models")
    @classmethod
    def _names_models(cls, models: Any) -> Any:
        for name, given in (models or {}).items():
            if not name.strip():
                raise ValueError("A model has no name. Give it one, as in `{old: old_*}`.")
            if not rivals.is_predicted(given):
                cls._names_classes(given)
        return no_repeats(models)

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        given = [name for name in ("probabilities", "predicted", "models") if getattr(self, name) is not None]
        if not given:
            raise ValueError(
                "This job needs `probabilities`, such as `p_*` or `{cat: p_cat, dog: p_dog}`, or else "
                "`predicted`, the column of predicted classes, or `models`."
            )
        if given[1:]:
            remedy = "Put every model under `models`." if self.models else "Probabilities tell more."
            raise ValueError(f"Give `{given[0]}` or `{given[1]}`, not both. {remedy}")
        if self.reference is not None and not self.models:
            raise ValueError("`reference` needs `models`, such as `{old: old_*, new: new_*}`.")
        has_outputs = self.probabilities or not all(map(rivals.is_predicted, (self.models or {}).values()))
        if not has_outputs and (self.top_k or self.scale == "logit"):
            option = "top_k" if self.top_k else "scale"
            raise ValueError(f"`{option}` needs `probabilities`. Remove it, or give those for `{given[0]}`.")
        return self

    def number_columns(self) -> dict[tuple[str | int, ...], str]:
        inputs = {("probabilities",): self.probabilities} | self._models
        mappings = {at: given for at, given in inputs.items() if isinstance(given, dict)}
        return {(*at, name): column for at, given in mappings.items() for name, column in given.items()}

    def group_columns(self) -> dict[tuple[str | int, ...], str]:
        calls = {at: given for at, given in self._models.items() if rivals.is_predicted(given)}
        calls |= {} if self.predicted is None else {("predicted",): self.predicted}
        return super().group_columns() | calls

    @property
    def _models(self) -> dict[tuple[str | int, ...], Any]:
        """The entries of `models`, by their paths in the spec."""
        return {("models", name): given for name, given in (self.models or {}).items()}

    def _only_model(self, table: Dataset) -> Reading:
        if (given := self.probabilities) is None:
            return FromLabels.of(table, self.predicted or "", ("predicted",), self.order or ())
        at = ("probabilities",)
        scores = scores_of(table, given, at, self.group_columns().values())
        table.rows(*scores.values())  # Reads all columns in one pass, before the labels are needed.
        return FromOutputs.of(
            table, scores, at, are_logits=self.scale == "logit", respelt=isinstance(given, str)
        )

    def compute(self, context: Context) -> Result:
        table, order, top_k = context.table(), self.order or (), sorted(set(self.top_k or ()))
        reference = self.reference_among(list(self.models or ()), "models")
        readings: dict[Any, Reading]
        notes: list[Note] = []
        if self.models:
            others = self.group_columns().values()
            readings = rivals.read(table, self.models, others, order, logits=self.scale == "logit")
            readings, notes = rivals.on_the_same_rows(table, readings)
        else:
            readings = {None: self._only_model(table)}
        sizes = [len(reading.scores) for reading in readings.values() if reading.scores]
        if top_k and top_k[-1] > min(sizes):
            problem = f"There is no top {top_k[-1]:,} among {min(sizes):,} classes"
            raise SpecError(f"{problem}. Give a smaller number.", "top_k")
        analyses = MulticlassAnalysis.of_models(context, readings, top_k, order, self.by)
        return combined.result(analyses, self.by, reference, notes, pool=bool(self.pool))
