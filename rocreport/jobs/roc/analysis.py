"""The ROC job's estimates and curves."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import listing, quote, quoted
from rocreport.base.notes import Note
from rocreport.base.numbers import level
from rocreport.jobs.roc import models
from rocreport.jobs.roc.overlay import Overlay
from rocreport.jobs.roc.wording import PartialRange, RocDetails
from rocreport.jobs.shared.breakdown import Breakdown, ScorePart, has_cutoffs
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.jobs.shared.curves import LEAST_RATE, on_grid, points_for, roc_frame
from rocreport.jobs.shared.sizes import MOST_SCORES
from rocreport.results.result import Result
from rocreport.results.tidy import estimates_frame, frame, from_records, stacked
from rocreport.sources.catalog import as_model, as_table
from rocreport.sources.study.dataset import Dataset
from rocreport.stats.arrays import Floats, clip_curve, mean_and_sd
from rocreport.stats.counts import Counts
from rocreport.stats.curve import Curve
from rocreport.stats.intervals.curves import Band, band
from rocreport.stats.intervals.estimator import Measured
from rocreport.stats.intervals.methods import Method
from rocreport.stats.measures.auc import Auc
from rocreport.stats.measures.equal_error_rate import EqualErrorRate
from rocreport.stats.measures.partial_auc import PartialAuc
from rocreport.theory.distributions import Density, Normal
from rocreport.theory.pair import Pair

_MOST_BANDS = 3
# With this many steps on the grid, a fold's curve is close to its exact one.
_FINE = 20
# The nominal false-positive rates of a binormal fit's cut-offs.
_ALPHAS = np.arange(1, 100) / 100


@dataclass(frozen=True)
class RocAnalysis:
    """One run of the job. `others` are further models on the same plot, and `frames` collects the curves."""

    breakdown: Breakdown
    others: list[ScorePart]
    scale: str
    partial: PartialAuc | None
    frames: dict[str, pl.DataFrame] = field(default_factory=dict)

    def result(
        self,
        detector: models.Detector,
        cutoffs: Mapping[ScorePart, Sequence[float]],
        *,
        fit: bool,
        bands: bool | None,
    ) -> Result:
        """`cutoffs` are those that the report states, to be marked on the curves."""
        breakdown, first, line = self.breakdown, self.breakdown.whole[0], None
        for part in (*breakdown, *self.others):
            self._measure(part)
        overlay = breakdown if isinstance(breakdown, Overlay) else None
        comparisons = Comparisons.of(breakdown, [] if overlay else ["auc"], most_groups=limits.GROUPS)
        is_tested = comparisons.scores and "paired-test-skipped" not in {n.code for n in comparisons.notes}
        values: dict[str, Any] = {"overall": _overall(breakdown.whole) if is_tested else None}
        self._add_curves(fit=fit)
        self.frames["operating_points"] = breakdown.frame(lambda part: _points(part, cutoffs[part]), cutoffs)
        band_method = self._add_bands(bands)
        is_plain = self.scale == "linear" and detector == "cutoff" and not self.partial and not self.others
        if is_plain and models.is_adjustable(first):
            line, frames = models.at_youden(first)
            self.frames.update(frames)
        tidy = breakdown.tidy({}, overall=from_records(filter(None, [values["overall"]])), **self.frames)
        if self.others:
            values["models"] = {part.source.name: part.values for part in self.others}
            records = [row | {"model": part.source.name} for part in self.others for row in part.records]
            records = [row | first.keys for row in records]  # They stand beside the first score.
            tidy = replace(tidy, estimates=stacked([tidy.estimates, estimates_frame(records)]))
        plotted = [*breakdown.whole, *self.others]
        notes = [*_notes(breakdown), *models.warnings(plotted, detector)]
        area = self.partial
        partial = PartialRange(area.axis, area.low, area.high) if area else None
        methods = self._methods(band_method, partial, has_overall=bool(values["overall"]))
        names = [part.source.name for part in self.others]
        tables = len(overlay.by_source) if overlay else 1
        settings = RocDetails(self.scale, self._least_rates, partial, first.source.name, names, line, tables)
        result = breakdown.result(tidy, methods + models.methods(plotted, detector), notes, values, settings)
        if overlay:
            return overlay.compared(result)
        others = [as_model(part.source).provenance(two_sides=True) for part in self.others]
        return comparisons.added_to(replace(result, sources=[*result.sources, *others]))

    def _measure(self, part: ScorePart) -> None:
        part.estimate("auc", Auc())
        if self.scale != "linear":
            part.estimate("equal_error_rate", EqualErrorRate())
        if partial := self.partial:
            raw = part.estimate("partial_auc", partial)
            stretch = partial.standardized(1) - partial.standardized(0)
            low, high = map(partial.standardized, raw.interval or (0, 0))
            value = None if raw.value is None else partial.standardized(raw.value)
            ends = raw.interval and (low, high)
            standardized = Measured(value, raw.se and raw.se * stretch, ends, raw.method)
            part.values.update(part.record("partial_auc_standardized", standardized))

    @cached_property
    def _least_rates(self) -> tuple[float, float]:
        """Where log axes start, for the false-positive and the false-negative rate. 0 on linear axes."""
        traces = [part.binary.curve.trace() for part in self.breakdown.whole if self.scale != "linear"]
        flagged = min((_least_rate(fpr) for fpr, _ in traces), default=0)
        return flagged, min((_least_rate(1 - se[::-1]) for _, se in traces), default=0)

    @property
    def _rates(self) -> Floats:
        """False-positive rates that lie evenly on the axis."""
        least = self._least_rates[0]
        return np.geomspace(least, 1, 101) if least else np.linspace(0, 1, 101)

    def _add_curves(self, *, fit: bool) -> None:
        breakdown, frames, drawn = self.breakdown, self.frames, self.breakdown.drawn
        counts = {False: points_for(len(breakdown.whole)), True: points_for(len(breakdown.groups))}
        frames["roc"] = breakdown.frame(lambda part: roc_frame(part.shown, counts[bool(part.group)]), drawn)
        frames["theory"] = breakdown.frame(_theory)
        beside = (
            _roc(part.binary.curve).with_columns(model=pl.lit(part.source.name)) for part in self.others
        )
        frames["models"] = stacked(beside)
        if partial := self.partial:
            frames["partial_area"] = breakdown.frame(lambda part: _outline(part.shown, partial), drawn)
        if fit:
            fits = {part: pair for part in breakdown if (pair := binormal(part))}
            frames["binormal"] = breakdown.frame(lambda part: _roc(fits[part]), fits)
            frames["fitted"] = breakdown.frame(lambda part: _fitted(part, fits[part]), fits)

    def _add_bands(self, wanted: bool | None) -> str | None:
        """Adds confidence bands, and returns their method. By default, the folds' curves replace them."""
        breakdown, whole = self.breakdown, self.breakdown.whole
        if by := breakdown.on_rows and whole[0].table.plan.repeated_by:
            if wanted:
                raise SpecError(
                    f"A mean over {by}s has no band: their own curves show its spread. Remove this.", "band"
                )
            self._add_spread("repeat", lambda table: table.repeats)
            return None
        has_folds = self._add_spread("fold", lambda table: table.folds())
        plots, drawn = [] if has_folds and not wanted else [whole], set(breakdown.drawn)
        if wanted or len(whole) <= MOST_SCORES:
            plots += map(breakdown.groups_of, whole)
        if wanted is None:
            plots = [parts for parts in plots if len(parts) <= _MOST_BANDS]
        bands: dict[ScorePart, Band] = {}
        for part in () if wanted is False else chain.from_iterable(plots):
            if part.estimates["auc"].se and part in drawn:
                cases = part.table.shown(part.score)
                bands[part] = band(cases, self._rates, part.estimator.resampler, breakdown.confidence)
        self.frames["band"] = breakdown.frame(
            lambda part: frame(false_positive_rate=self._rates, low=bands[part].low, high=bands[part].high),
            bands,
        )
        return next((drawn_band.method for drawn_band in bands.values()), None)

    def _add_spread(self, column: str, views_of: Callable[[Dataset], Mapping[str, Dataset]]) -> bool:
        """Adds the curve of each fold or repeat, and their mean. Returns whether there are any."""
        breakdown, averaged = self.breakdown, list[ScorePart]()
        members: dict[ScorePart, dict[str, Counts]] = {}
        are_few = len(breakdown.whole) <= _MOST_BANDS
        for part in breakdown.whole if breakdown.on_rows and (are_few or column == "repeat") else ():
            views = views_of(part.table)
            curves = {name: view.shown(part.score).counts for name, view in views.items()}
            usable = {name: curve for name, curve in curves.items() if curve.has_both and has_cutoffs(curve)}
            if usable:
                members[part] = usable
            # The mean of a few straight pieces lies below the mean of the true curves. Taking all rows
            # together is worse for repeats, though, which need not share a scale.
            is_fine = column == "repeat" or all(
                len(curves[name].keys) >= min(_FINE, len(part.cases(view).counts.keys))
                for name, view in views.items()
            )
            # All rows together give the mean of a yes/no test's points, and the curve of a fixed score.
            areas = part.values.get("repeats", {}).get("auc")
            is_mean = areas and (len(part.cases().counts.keys) <= 2 or len(set(areas.values())) == 1)
            if usable and is_fine and not is_mean:
                averaged.append(part)
        self.frames[f"{column}_roc"] = breakdown.frame(
            lambda part: _of_each(members[part], column), members if are_few else ()
        )
        self.frames["mean_roc"] = breakdown.frame(lambda part: _mean(members[part], self._rates), averaged)
        return bool(members)

    def _methods(self, bands: str | None, partial: PartialRange | None, *, has_overall: bool) -> list[str]:
        methods = ["The area under the empirical ROC curve (AUC) gave ties half credit."]
        if not self.breakdown.on_rows:
            methods = ["The ROC curve and its area (AUC) were computed from the distribution functions."]
        if bands:
            methods.append(f"The pointwise {level(self.breakdown.confidence)} bands of sensitivity {bands}.")
        if has_overall:
            methods.append("Equality of all AUCs had one Wald test, where every score had a value.")
        if partial:
            methods.append(f"The partial AUC over {partial} is given raw and standardised (McClish, 1989).")
        if "binormal" in self.frames:
            methods.append("The binormal curve comes from each class's mean and standard deviation (n − 1).")
        return methods


def _roc(curve: Curve, count: int = 160) -> pl.DataFrame:
    points = roc_frame(curve, count)
    assert points is not None
    return points


def _points(part: ScorePart, cutoffs: Sequence[float]) -> pl.DataFrame:
    se, fpr = part.binary.curve.rates(np.array(cutoffs, float))
    return frame(cutoff=list(map(part.binary.rounded, cutoffs)), false_positive_rate=fpr, sensitivity=se)


def _least_rate(rates: Floats) -> float:
    """The power of ten nearest to the smallest rate above 0. `rates` must ascend."""
    first = float(rates[min(len(rates) - 1, int(np.searchsorted(rates, 0, side="right")))])
    return min(0.01, max(LEAST_RATE, 10.0 ** round(np.log10(first or 1))))


def _overall(parts: Sequence[ScorePart]) -> dict[str, Any] | None:
    """The test that three or more AUCs are equal, on the rows that have every score."""
    if len(parts) < 3:
        return None
    view = parts[0].table.sharing([part.score for part in parts])
    subjects = [part.mean(Auc(), view) for part in parts]
    if subjects[0].value is None:
        return None
    return asdict(parts[0].estimator.paired(subjects).equality())


def _theory(part: ScorePart) -> pl.DataFrame | None:
    """The curve of the model that a sample came from. Its area goes into the results."""
    part.values["theoretical_auc"] = None if part.binary.cases else part.values["auc"]
    if not (part.binary.cases and part.table.theory and part.group is None):
        return None
    part.values["theoretical_auc"] = (theory := part.table.theory()).area()
    part.record("theoretical_auc", Measured(part.values["theoretical_auc"]))
    return _roc(theory)


def _outline(curve: Curve, area: PartialAuc) -> pl.DataFrame | None:
    """The partial area's polygon. It reaches the x axis for specificity, the right edge for sensitivity."""
    if not curve.has_both:
        return None
    fpr, se = _roc(curve)["false_positive_rate", "sensitivity"].to_numpy().T
    if area.axis == "sensitivity":
        y, x = clip_curve(se, fpr, area.low, area.high)
        return frame(false_positive_rate=np.r_[x, 1, 1], sensitivity=np.r_[y, area.high, area.low])
    x, y = clip_curve(fpr, se, 1 - area.high, 1 - area.low)
    return frame(false_positive_rate=np.r_[x, 1 - area.low, 1 - area.high], sensitivity=np.r_[y, 0, 0])


def _of_each(curves: dict[str, Counts], column: str) -> pl.DataFrame:
    count = max(15, min(60, 1000 // len(curves)))
    return stacked(
        _roc(curve, count).with_columns(pl.lit(name).alias(column)) for name, curve in curves.items()
    )


def _mean(curves: dict[str, Counts], rates: Floats) -> pl.DataFrame:
    mean = np.mean([np.interp(rates * (1 + 1e-12), *counts.trace()) for counts in curves.values()], axis=0)
    return frame(false_positive_rate=np.r_[0, rates], sensitivity=np.r_[0, mean])


def binormal(part: ScorePart) -> Pair | None:
    """A normal for each class. If one cannot be fitted, a group gives None, and the whole table an error."""
    table, score, part.values["fitted"] = as_table(part.source, "fit"), part.score, None
    if score.levels:
        raise SpecError(f"{quote(score.name)} is a rating, and a normal needs numbers. Remove `fit`.", "fit")
    table.columns.magnitudes(score, "Correct it, or remove `fit`, which needs finite values.")
    counts = table.binary(score).curve
    sides = (counts.tp, part.values["n_positive"]), (counts.fp, part.values["n_negative"])
    normals = [Normal(*mean_and_sd(counts.scores, np.diff(side), rows)) for side, rows in sides if side[-1]]
    if len(normals) == 2 and all(normal.sd > 1e-12 * abs(normal.mean) for normal in normals):
        return Pair(Density((normals[0],)), Density((normals[1],)), counts.prevalence, counts.sign)
    if part.group is not None:
        return None
    problem = f"{quote(score.name)} takes only one value in a class, so no normal fits"
    raise SpecError(f"{problem}. Remove `fit`.", "fit")


def fitted_cutoffs(fit: Pair) -> list[float]:
    return [fit.negative.tail_point(alpha, fit.sign) for alpha in _ALPHAS.tolist()]


def _fitted(part: ScorePart, fit: Pair) -> pl.DataFrame:
    """What the fit's cut-off for each nominal false-positive rate achieves on the rows."""
    cutoffs, counts = np.array(fitted_cutoffs(fit)), part.cases().counts
    se, fpr = counts.rates(cutoffs)
    points = frame(alpha=_ALPHAS, threshold=cutoffs, sensitivity=se, specificity=1 - fpr)
    part.values["fitted"] = {"auc": fit.area(), "points": points.to_dicts()}
    part.record("binormal_auc", Measured(fit.area()))
    points = points.with_columns(false_positive_rate=fpr, rounded=counts.shortened(cutoffs))
    return points.filter(on_grid(part, cutoffs))


def _notes(breakdown: Breakdown) -> Iterator[Note]:
    def is_under_half(part: ScorePart) -> bool:
        return part.values["auc"] is not None and bool(part.values["auc"] < 0.5 - 1e-12)

    aucs = {part: part.estimates["auc"] for part in breakdown}
    if flat := [part.in_prose for part in aucs if part.binary.cases and len(part.cases().counts.keys) == 1]:
        yield Note("constant-score", f"{listing(flat, most=4)} takes only one value, so it ranks nothing.")
    delong = {part.in_prose: auc.interval for part, auc in aucs.items() if auc.method is Method.DELONG}
    if capped := listing((name for name, ends in delong.items() if ends and ends[1] == 1), most=4):
        problem = f"DeLong's interval for {capped} reaches 1, where it holds the truth too seldom"
        yield Note("interval-at-limit", f"{problem}.", "Remove `auc_interval: delong`.")
    for whole in breakdown.whole:
        under = [part.table.title for part in breakdown.groups_of(whole) if is_under_half(part)]
        if under and not is_under_half(whole):
            problem = f"The AUC of {whole.score.title} is under 0.5 in {quoted(under, most=6)}"
            yield Note("auc-below-half", f"{problem}. Its interval says whether that is more than chance.")
