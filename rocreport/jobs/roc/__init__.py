"""ROC curves, their areas, and comparisons between scores and between groups."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from rocreport.base.errors import SpecError
from rocreport.base.options import Name, Names, OneOf, Share
from rocreport.jobs.roc import analysis, models, overlay, wording
from rocreport.jobs.shared.breakdown import Breakdown
from rocreport.jobs.shared.contract import Context, GroupedJob, WithReference
from rocreport.jobs.shared.cutoffs import interpret
from rocreport.results.result import Result
from rocreport.sources.study.privacy.grids import GridRequest
from rocreport.sources.study.scores import Score
from rocreport.stats.measures.partial_auc import PartialAuc


def _ascending(ends: list[float]) -> list[float]:
    if ends[0] == ends[1]:
        raise ValueError("This range has no width. Give two different ends, such as [0.8, 1].")
    return sorted(ends)


Range = Annotated[list[Share], Field(min_length=2, max_length=2), AfterValidator(_ascending)]


class Partial(OneOf):
    specificity: Range | None = None
    """The range of specificity, such as `[0.8, 1]`."""
    sensitivity: Range | None = None
    """The range of sensitivity."""


class Roc(WithReference, GroupedJob):
    """ROC curves with AUCs, their intervals and tests, partial areas and subgroups."""

    heading = "ROC analysis"
    drawn_by = "rocreport.jobs.roc.figures:draw"
    family_by = "rocreport.jobs.shared.families:roc"
    describe = staticmethod(wording.describe)
    keeps_to_grid = True

    fit: Literal["normal"] | None = None
    """`normal` adds the binormal curve, and the rates at cut-offs from a normal fitted to the negatives."""
    partial: Partial | None = None
    """Adds the partial AUC over a range of specificity or of sensitivity."""
    band: bool | None = None
    """Whether to draw confidence bands; by default, for up to three curves."""
    axes: Literal["linear", "log", "det"] = "linear"
    """`log` spreads out low false-positive rates, and `det` both error rates. Both add `equal_error_rate`."""
    detector: Literal["cutoff", "likelihood_ratio"] = "cutoff"
    """For a model: a `cutoff` on its score, or the best detector, which is one on the `likelihood_ratio`."""
    models: Annotated[Names, Field(max_length=11)] | None = None
    """Other sources, all models, whose curves go on the same plot."""
    sources: Annotated[list[Name], Field(min_length=2, max_length=12)] | None = None
    """In place of `source`: tables to draw together and compare, such as `[train, test]`."""

    @model_validator(mode="before")
    @classmethod
    def _first_source_leads(cls, data: Any) -> Any:
        """The pipeline takes the words and the horizons from `source`. A list there means `sources`."""
        if not isinstance(data, dict):
            return data
        source, sources = data.get("source"), data.get("sources")
        if isinstance(source, list) and sources is None:
            source, sources = (None, source) if source[1:] else (next(iter(source), None), None)
        if isinstance(sources, list) and sources:
            if source not in (None, sources[0]):
                raise ValueError("Give `source` or `sources`, not both. List all the tables in `sources`.")
            source = sources[0]
        return data if source is None else data | {"source": source, "sources": sources}

    @model_validator(mode="after")
    def _sources_stand_alone(self) -> Self:
        if self.sources and len(set(self.sources)) < len(self.sources):
            raise ValueError("A source is listed twice. Remove one.")
        if self.sources and (self.by or self.models):
            option = "by" if self.by else "models"
            raise ValueError(f"Several sources leave no room for `{option}`. Give it to a job on one source.")
        return self

    def _breakdown(self, context: Context) -> Breakdown:
        if self.sources:
            scores = overlay.scores_of(self.sources, self.scores, context)
            return overlay.Overlay.of_tables(scores, self.reference_among(self.sources, "sources"), context)
        return Breakdown.of(self, context)

    def decision_cutoffs(self, context: Context) -> Iterator[tuple[Score, float]]:
        """The cut-offs that the scores themselves state as numbers or levels."""
        for score in () if self.sources else context.table().scores(self.scores):
            if isinstance(given := score.use.cutoff, float | str):
                with suppress(SpecError):  # A job that needs the cut-off reports a mistake in it.
                    if isinstance(cutoff := interpret(given, score), float):
                        yield score, cutoff

    def grid_requests(self, context: Context) -> Iterator[GridRequest]:
        for score, cutoff in self.decision_cutoffs(context):
            yield GridRequest(context.table(), score, [cutoff])
        for part in self._breakdown(context).whole if self.fit or self.sources else ():
            yield GridRequest(part.table, part.score, ())
            if self.fit and (fit := analysis.binormal(part)):
                yield GridRequest(part.table, part.score, analysis.fitted_cutoffs(fit), stated=False)

    def compute(self, context: Context) -> Result:
        breakdown = self._breakdown(context)
        whole = [models.detecting(part, self.detector) for part in breakdown.whole]
        if not self.sources:
            breakdown = Breakdown(whole, breakdown.groups, breakdown.by, breakdown.pool, breakdown.reference)
        others = models.beside(self.models or (), breakdown.whole[0], context)
        others = [models.detecting(part, self.detector) for part in others]
        partial = PartialAuc(self.partial.chosen[0], *self.partial.chosen[1]) if self.partial else None
        study = analysis.RocAnalysis(breakdown, others, self.axes, partial)
        stated = context.report_cutoffs() if breakdown.on_rows and not self.sources else {}
        cutoffs = {part: stated[part.score] for part in whole if part.score in stated}
        return study.result(self.detector, cutoffs, fit=bool(self.fit), bands=self.band)
