"""ROC curves, their areas, and comparisons between scores and between groups."""

from dataclasses import replace
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, Field

from rocreport.base import limits
from rocreport.base.options import Names, OneOf, Share
from rocreport.charts.curves import RocAxes, Scale
from rocreport.job import Context, Figure, Palette, Result
from rocreport.jobs.roc import analysis, figures, models, wording
from rocreport.jobs.roc.analysis import Analysis
from rocreport.jobs.shared.breakdown import Breakdown, GroupedJob, Part
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.stats.measures.auc import Auc
from rocreport.stats.measures.equal_error_rate import EqualErrorRate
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


class Roc(GroupedJob):
    """ROC curves with AUCs, their intervals and tests, partial areas and subgroups."""

    heading: ClassVar[str] = "ROC analysis"

    fit: Literal["normal"] | None = None
    """`normal` adds the binormal curve, and the classifier whose cut-offs come from the negatives' normal."""
    partial: Partial | None = None
    """Adds the partial AUC over a range of specificity or of sensitivity."""
    band: bool | None = None
    """Whether to draw confidence bands; by default, for up to three curves."""
    axes: Scale = "linear"
    """`log` spreads out low false-positive rates, and `det` both error rates. Both add `equal_error_rate`."""
    detector: Literal["cutoff", "likelihood_ratio"] = "cutoff"
    """For a model: a `cutoff` on its score, or the best detector, which is one on the `likelihood_ratio`."""
    models: Annotated[Names, Field(max_length=11)] | None = None
    """Other sources, all models, whose curves go on the same plot."""

    def compute(self, context: Context) -> Result:
        breakdown = Breakdown.of(self, context)
        breakdown = replace(
            breakdown, whole=[models.detecting(each, self.detector) for each in breakdown.whole]
        )
        others = models.beside(self.models or (), breakdown.whole[0], context)
        others = [models.detecting(each, self.detector) for each in others]
        partial = PartialAuc(self.partial.chosen[0], *self.partial.chosen[1]) if self.partial else None
        for part in (*breakdown, *others):
            self._measure(part, partial)
        axes = RocAxes.of(self.axes, [each.binary.curve for each in breakdown.whole])
        comparisons = Comparisons.of(breakdown, ["auc"], most_groups=limits.GROUPS)
        found = Analysis(breakdown, comparisons, partial, axes, others, self.detector)
        found.add_theory()
        if self.fit:
            found.add_fits()
        found.add_bands(self.band)
        values = (
            breakdown.values | found.comparisons.values | {"overall": analysis.overall(found.comparisons)}
        )
        if others:
            values["models"] = {each.source.name: each.values for each in others}
        theories = [*breakdown.whole, *others]
        notes = [*wording.warnings(breakdown), *models.warnings(theories, self.detector)]
        return Result(
            values,
            wording.tables(found, values["overall"]),
            [*breakdown.notes(), *found.comparisons.notes, *notes],
            found.comparisons.findings(*wording.findings(found)),
            [*wording.methods(found, values["overall"]), *models.methods(theories, self.detector)],
            found,
            wording.headlines(breakdown),
        )

    def _measure(self, part: Part, partial: PartialAuc | None) -> None:
        part.estimate("auc", Auc())
        if self.axes != "linear":
            part.estimate("equal_error_rate", EqualErrorRate())
        if partial:
            part.values.update(analysis.standardized(partial, part.estimate("partial_auc", partial)))

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        return figures.draw(result.details, palette)
