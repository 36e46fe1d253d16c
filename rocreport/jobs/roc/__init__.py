"""ROC curves, their areas, and comparisons between scores and between groups."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import AfterValidator, Field

from rocreport.base.options import OneOf, Share
from rocreport.job import Context, Figure, Note, Palette, Result, SpecError
from rocreport.jobs.roc import compare, figures, wording
from rocreport.jobs.roc.analysis import Analysis, Curve, binormal
from rocreport.kit import remarks
from rocreport.kit.grouped import GroupedJob
from rocreport.sources.dataset import Dataset
from rocreport.sources.model import Model
from rocreport.sources.scores import Score
from rocreport.stats import auc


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
    """ROC curves with AUCs, DeLong intervals and tests, partial areas and subgroups."""

    heading: ClassVar[str] = "ROC analysis"

    fit: Literal["normal"] | None = None
    """Adds the binormal curve, and the classifier whose cut-offs come from the negatives' normal."""
    partial: Partial | None = None
    """Adds the partial AUC over a range of specificity or of sensitivity."""
    band: bool | None = None
    """Whether to draw confidence bands; by default, for up to three curves."""

    def compute(self, context: Context) -> Result:
        source = context.source()
        scores = source.scores(self.scores)
        if isinstance(source, Model) and (self.by or self.fit):
            option = "by" if self.by else "fit"
            raise SpecError(
                f"`{option}` needs rows, but this source is a model. Remove it, or use a sample.", option
            )
        partial = (self.partial.chosen[0], *self.partial.chosen[1]) if self.partial else None
        found = Analysis(
            context.bootstrap,
            partial,
            self.band,
            self.by,
            [self._curve(source, each, context) for each in scores],
        )
        values: dict[str, Any] = {
            "scores": {each.name: each.values for each in found.curves},
            "comparisons": [],
            "overall": None,
        }
        notes = remarks.about_data(source, [each.binary for each in found.curves]) + wording.warnings(
            found.curves, ""
        )
        if isinstance(source, Dataset):
            values |= compare.scores(source, scores, context.confidence, notes)
            if self.by:
                values |= self._groups(source, self.by, found, context, notes)
        methods = (
            f"{remarks.data_sentence(source, [each.binary for each in found.curves])} "
            f"{wording.methods(found, values)}"
        )
        return Result(
            values, wording.tables(found, values), notes, wording.findings(found, values), methods, found
        )

    def _groups(
        self, table: Dataset, by: str, found: Analysis, context: Context, notes: list[Note]
    ) -> dict[str, Any]:
        groups, scores = table.groups(by), [each.binary.score for each in found.curves]
        reversed_overall = [each.name for each in found.curves if each.values["auc"] < 0.5]
        for name, group in groups.items():
            found.groups[name] = [self._curve(group, each, context) for each in scores]
            notes += wording.warnings(found.groups[name], f" in the group {name}", reversed_overall)
        notes += remarks.about_groups(
            table, by, {name: [group.binary(each) for each in scores] for name, group in groups.items()}
        )
        return {
            "groups": {
                name: {"scores": {each.name: each.values for each in curves}}
                for name, curves in found.groups.items()
            },
            "group_comparisons": compare.groups(found.groups, context.confidence),
        }

    def _curve(self, source: Dataset | Model, score: Score, context: Context) -> Curve:
        values: dict[str, Any] = dict.fromkeys(("auc", "auc_se", "auc_ci"))
        if isinstance(source, Model):
            pair = source.binary()
            curve = Curve(pair, values, auc.Area(pair.curve.area(), None))
            values["theoretical_auc"] = pair.curve.area()
        else:
            binary = source.binary(score)
            counts = binary.curve
            theory = source.theory() if source.theory and not source.group else None
            fitted = binormal(source, binary) if self.fit else None
            curve = Curve(binary, values, auc.area(counts) if counts.has_both else None, theory, fitted)
            values |= {
                "n_positive": counts.positives,
                "n_negative": counts.negatives,
                "n_dropped": binary.n_dropped,
                "n_excluded": binary.n_excluded,
            }
            values["theoretical_auc"] = theory.area() if theory else None
            if self.fit:
                values["fitted"] = fitted and {
                    "auc": fitted.area(),
                    "points": curve.fitted_points(np.arange(1, 100) / 100),
                }
        if curve.area:
            values |= {
                "auc": curve.area.value,
                "auc_se": curve.area.se,
                "auc_ci": curve.area.interval(context.confidence),
            }
        if self.partial:
            axis, ends = self.partial.chosen
            values["partial_auc"] = part = curve.partial_area(axis, *ends)
            values["partial_auc_standardized"] = (
                None if part is None else auc.standardize_partial(part, *ends)
            )
        return curve

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        return figures.draw(result.details, result.values, palette)
