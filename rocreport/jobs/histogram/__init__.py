"""Histograms under several rules for the bins."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.base.numbers import exact, number
from rocreport.base.options import Name, Options, Positive, one_or_more
from rocreport.jobs.histogram import wording
from rocreport.jobs.histogram.analysis import HistogramAnalysis
from rocreport.jobs.histogram.bins import Binning, binning, of_width
from rocreport.jobs.histogram.merging import on_grid
from rocreport.jobs.shared.contract import Context, WithGroups
from rocreport.results.result import Result
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.grouping import by_columns
from rocreport.sources.study.privacy.grids import GridRequest
from rocreport.sources.study.reporting import provenance
from rocreport.sources.study.scores import Score
from rocreport.theory.values import Values


class Width(Options):
    width: Annotated[Positive, Field(ge=1e-100)]
    """The width of a bin. The edges are its multiples."""


def _spelling(value: Any) -> Any:
    return value.lower().replace("-", "_") if isinstance(value, str) else value


_Count = Annotated[int, Field(ge=1, le=limits.BINS)]
_Spellings = Literal["sturges", "scott", "freedman_diaconis", "freedman-diaconis"] | _Count | Width
BinRule = Annotated[
    Literal["sturges", "scott", "freedman_diaconis"] | _Count | Width,
    BeforeValidator(_spelling, json_schema_input_type=_Spellings),
]


class Histogram(WithGroups):
    """Histograms as true densities, with one or several rules for the bins side by side."""

    heading = "Histogram"
    drawn_by = "rocreport.jobs.histogram.figures:draw"
    family_by = "rocreport.jobs.shared.families:histogram"
    describe = staticmethod(wording.describe)
    keeps_to_grid = True
    describes_rows = True

    column: Name | None = None
    """The column to draw; optional when the source has one score."""
    bins: Annotated[list[BinRule], Field(min_length=1, max_length=12), one_or_more(BinRule)] = [
        "freedman_diaconis"
    ]
    """`sturges`, `scott`, `freedman_diaconis`, a number of bins, `{width: 5}`, or a list to compare."""
    overlay: Literal["kde", "normal"] | None = None
    """Draws a kernel density estimate (`kde`), or the fitted `normal`, over the bars."""
    bandwidth: Annotated[Positive, Field(ge=1e-100)] | None = None
    """The sd of the kernel for `kde`; by default 0.9 min(sd, IQR / 1.34) n^(−1/5)."""

    @model_validator(mode="after")
    def _bandwidth_has_a_use(self) -> Self:
        if self.bandwidth and self.overlay != "kde":
            raise ValueError("`bandwidth` belongs to a kernel density estimate. Add `overlay: kde`.")
        return self

    def number_columns(self) -> dict[tuple[str | int, ...], str]:
        return {("column",): self.column} if self.column else {}

    def grid_requests(self, context: Context) -> Iterator[GridRequest]:
        if self._is_split(table := context.table()):
            score = self._score(table)
            self._check(score, whole := table.values(score)[0])
            for rule in self._rules(whole).values():
                yield GridRequest(table, score, rule.edges[1:-1].tolist(), stated=False)

    def compute(self, context: Context) -> Result:
        table = context.table()
        score = self._score(table)
        table.columns.measured(score)
        whole, n_dropped = table.values(score)
        self._check(score, whole)
        usable = (lambda view: view.values(score)[0].size) if n_dropped else None
        rules, views = self._rules(whole), table.groups(self.by, usable) if self.by else {}
        _check_size(len(views) * sum(len(rule.edges) - 1 for rule in rules.values()))
        by = table.by_title(self.by) if self.by else ""
        groups = {name: view.values(score)[0] for name, view in views.items()}
        result = HistogramAnalysis(
            score, whole, n_dropped, rules, groups, by, self.overlay, self.bandwidth, table.plan.unit
        ).result()
        label = table.plan.label
        by_class = bool(label and self.by and [label.key] == [column.key for column in by_columns(self.by)])
        if table.min_rows > 1 and self._is_split(table):
            # Classes use the whole table's grid, as a ROC curve does, however few of one class a bin holds.
            shown = {name: (table if by_class else view).shown(score).counts for name, view in views.items()}
            parts = [(whole, table.shown(score).counts), *zip(groups.values(), shown.values(), strict=True)]
            result = on_grid(result, parts, table.min_rows, table.plan.unit)
        elif table.min_rows > 1:
            told = f"The histogram of {score.title} is exact, so a bar or an end may be a single value."
            result = replace(result, disclosures=[told])
        if table.plan.repeat and not (table.plan.weight or table.prevalence):
            result = replace(result, tidy=replace(result.tidy, weighted=False))  # The counts are only means.
        sources = [provenance.of_columns(table, [score], self.by)]
        return replace(result, details=(self.overlay, by_class), sources=sources)

    def _is_split(self, table: Dataset) -> bool:
        """Whether the histogram is of groups: those of `by`, or the one that `where` keeps."""
        return bool(self.by or table.plan.options.where)

    def _score(self, table: Dataset) -> Score:
        if self.column is None and len(table.declared) != 1:
            raise SpecError("This job does not say what to draw. Add `column:`.")
        return table.declared[0] if self.column is None else table.score(self.column, ("column",))

    def _check(self, score: Score, whole: Values) -> None:
        if not whole.size or np.abs(whole.values).max() > 1e150:
            problem = f"{quote(score.name)} has no finite values, or some beyond 1e150"
            raise SpecError(f"{problem}. Give another column.", "column")
        if self.overlay and (score.levels or not whole.has_spread):
            problem = f"{quote(score.name)} {'is a rating' if score.levels else 'takes only one value'}"
            raise SpecError(f"{problem}, so no density fits it. Remove `overlay`.", "overlay")

    def _rules(self, whole: Values) -> dict[str, Binning]:
        """The bins of each rule, by its name in the results. A second width is `width_2`."""
        rules = {}
        for at, rule in enumerate(self.bins):
            if not isinstance(rule, Width):
                rules[str(rule)] = binning(rule, whole)
            elif even := of_width(rule.width, whole):
                earlier = sum(name.startswith("width") for name in rules)
                rules[f"width_{earlier + 1}" if earlier else "width"] = even
            else:
                ends = f"from {number(whole.values[0])} to {number(whole.values[-1])}"
                problem = f"A width of {exact(rule.width)} is too fine for values {ends}"
                raise SpecError(f"{problem}: the limit is {limits.BINS:,} bins. Widen it.", "bins", at)
        return rules


def _check_size(counts: int) -> None:
    if counts > (most := limits.HISTOGRAM_COUNTS):
        problem = f"These bins and groups come to {counts:,} counts, but the limit is {most:,}"
        raise SpecError(f"{problem}. Give fewer rules, bins or groups.", "bins")
