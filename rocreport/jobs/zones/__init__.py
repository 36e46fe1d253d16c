"""A cut-off that rules out, one that rules in, and the grey zone between them."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import compress, product

import numpy as np
import polars as pl

from rocreport.base.errors import SpecError
from rocreport.base.names import listing
from rocreport.base.notes import Note
from rocreport.base.numbers import exact
from rocreport.base.options import Probability
from rocreport.jobs.shared import cutoffs, distributions
from rocreport.jobs.shared.breakdown import Breakdown, ScorePart
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.jobs.shared.contract import Context, GroupedJob
from rocreport.jobs.shared.curves import flow_frame
from rocreport.jobs.zones import wording
from rocreport.jobs.zones.wording import RATES, ZONES
from rocreport.results.result import Result
from rocreport.results.tidy import Record, from_records
from rocreport.sources.options.cutoff import Cutoff, Target
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.privacy.grids import GridRequest
from rocreport.sources.study.reporting.data_notes import titles_by
from rocreport.sources.study.scores import Score
from rocreport.stats.cutoffs.zones import Borders, ZoneRatio, ZoneRisk, ZoneShare
from rocreport.stats.intervals.estimator import Measured
from rocreport.stats.intervals.rechosen import out_of_bag
from rocreport.stats.measures.base import CellMeasure
from rocreport.stats.measures.sensitivity import Sensitivity
from rocreport.stats.measures.specificity import Specificity
from rocreport.stats.subjects import Subject

_OPTIONS = ("rule_out", "rule_in")
_MEASURES = {"share": ZoneShare, "risk": ZoneRisk, "likelihood_ratio": ZoneRatio}
# A score's two cut-offs, by their options.
_Chosen = dict[str, cutoffs.ChosenCutoff]


class Zones(GroupedJob):
    """Rule-out and rule-in cut-offs, with the share, risk and likelihood ratio of each of three zones."""

    heading = "Ruling out and ruling in"
    drawn_by = "rocreport.jobs.zones.figures:draw"
    describe = staticmethod(wording.describe)
    keeps_to_grid = True

    rule_out: Cutoff = Target(sensitivity=0.95)
    """Cases that this cut-off calls negative are ruled out. Write it like `cutoff` in `threshold`."""
    rule_in: Cutoff = Target(specificity=0.95)
    """Cases that this cut-off calls positive are ruled in."""
    prevalence: Probability | None = None
    """The prevalence for the shares, the risks and the targets, in place of the observed one."""

    def decision_cutoffs(self, context: Context) -> Iterator[tuple[Score, float | None]]:
        for part, name in product(Breakdown.of(self, context).whole, _OPTIONS):
            yield part.score, self._settle(part, name).cutoff

    def grid_requests(self, context: Context) -> Iterator[GridRequest]:
        for part in Breakdown.of(self, context).whole:
            rule_out, rule_in = (self._settle(part, name).cutoff for name in _OPTIONS)
            borders = Borders(rule_out, rule_in, part.score.sign)
            yield GridRequest(part.table, part.score, [borders.strict, borders.loose], by=self.by)
            yield distributions.edge_request(part.table, part.score, borders.strict)

    def compute(self, context: Context) -> Result:
        context.table()
        breakdown, results = Breakdown.of(self, context), list(ZONES.values())[::-1]
        chosen = {part: {name: self._settle(part, name) for name in _OPTIONS} for part in breakdown.whole}
        ends, outlines, flows, crossed, targets = [], {}, {}, [], []
        for whole, pair in chosen.items():
            borders = Borders(pair["rule_out"].cutoff, pair["rule_in"].cutoff, whole.score.sign)
            for part in (whole, *breakdown.groups_of(whole)):
                part.values.update({name: part.score.stored(pair[name].cutoff) for name in _OPTIONS})
                self._estimate(part, borders)
            whole.values["shortfall_chance"] = {name: pair[name].shortfall_chance for name in _OPTIONS}
            whole.values["out_of_bag"] = self._out_of_bag(whole, pair, borders)
            targets += [whole.keys | row for name in _OPTIONS for row in pair[name].targets(name)]
            outline = distributions.histogram(whole.table, whole.score, borders.strict)
            outlines[whole] = outline.frame(whole.binary.positive, whole.binary.negative)
            flows[whole] = flow_frame(whole, [borders.strict, borders.loose], results)
            ends.append(_ends(whole, borders, outline))
            crossed += [whole.label] if borders.crossed else []
        comparisons = Comparisons.of(breakdown, list(RATES), between_scores=())
        frames = {"distributions": breakdown.frame(outlines.get), "flow": breakdown.frame(flows.get)}
        frames["targets"] = from_records(targets)
        tidy = breakdown.tidy({}, cells=breakdown.frame(_cells), cutoffs=from_records(ends), **frames)
        from_rows = {part: one for part, pair in chosen.items() for one in pair.values() if one.from_rows}
        notes = [*_crossed(crossed), *cutoffs.flattery(list(from_rows.values()))]
        methods = list(self._methods(chosen))
        return comparisons.added_to(breakdown.result(tidy, methods, notes, details=self.prevalence))

    def _settle(self, part: ScorePart, option: str) -> cutoffs.ChosenCutoff:
        try:
            return cutoffs.settle(
                part.binary, getattr(self, option), part.estimator.confidence, self.prevalence
            )
        except SpecError as mistake:
            raise SpecError(mistake.message, option) from None

    def _estimate(self, part: ScorePart, borders: Borders) -> None:
        part.estimate("sensitivity", Sensitivity(borders.loose))
        part.estimate("specificity", Specificity(borders.strict))
        zones = part.values["zones"] = {}
        split = cache(lambda view: borders.zones(part.cases(view)))

        def subject(measure: CellMeasure, zone: str, view: Dataset) -> Subject:
            return Subject.of(measure, split(view)[zone])

        for zone, cases in split(part.table).items():
            zones[zone] = dict(zip(("positives", "negatives"), cases.counts.cells(1), strict=False))
            for name, kind in _MEASURES.items():
                mean = part.table.subject(partial(subject, kind(1, self.prevalence), zone))
                zones[zone] |= part.record(name, part.estimator.of(mean), zone=zone)

    def _out_of_bag(self, part: ScorePart, chosen: _Chosen, borders: Borders) -> dict[str, Record] | None:
        """Records and returns the out-of-bag share and risk of each zone whose border the data chose."""
        loose, strict = [chosen[name].from_rows for name in _OPTIONS][:: -1 if borders.crossed else 1]
        choosers = [cutoff.chooser for cutoff in chosen.values()]
        if not (loose or strict) or (flagged := out_of_bag(choosers, part.estimator.resampler)) is None:
            return None
        inside = dict(zip(reversed(ZONES), np.diff([(0, 0), *flagged, (1, 1)], axis=0), strict=True))
        values: dict[str, Record] = {zone: {} for zone in compress(ZONES, (loose, True, strict))}
        for zone, name in product(values, ("share", "risk")):
            measure = _MEASURES[name](1, self.prevalence)
            values[zone][name] = cutoffs.at_rates(measure, inside[zone], part.binary.curve.prevalence)
            part.record(name, Measured(values[zone][name]), zone=zone, variant="out_of_bag")
        return values

    def _methods(self, chosen: dict[ScorePart, _Chosen]) -> Iterator[str]:
        for option in _OPTIONS:
            alike = titles_by((pair[option].in_words(), part.binary) for part, pair in chosen.items())
            for words, titles in alike.items():
                yield f"The {option.replace('_', '-')} cut-off of {titles} {words}."
        yield from cutoffs.shortfall_method(one for pair in chosen.values() for one in pair.values())
        if resampled := [part for part in chosen if part.values["out_of_bag"]]:
            yield cutoffs.out_of_bag_method(resampled[0].cases(), resampled[0].estimator)
        yield "A zone's likelihood ratio is its share of the positives over its share of the negatives."
        if self.prevalence:
            yield f"The zones' shares and risks are those at a prevalence of {exact(self.prevalence)}."


def _cells(part: ScorePart) -> pl.DataFrame:
    return from_records(
        {"zone": zone, "positives": counts["positives"], "negatives": counts["negatives"]}
        for zone, counts in part.values["zones"].items()
    )


def _ends(part: ScorePart, borders: Borders, outline: distributions.Distributions) -> Record:
    """A row for the frame `cutoffs`: the `loose` and `strict` cut-offs, rounded, and where they are drawn."""
    ends = {"loose": borders.loose, "strict": borders.strict}
    numbers = np.array([borders.sign * np.inf if end is None else end for end in ends.values()])
    left, right = np.sort(outline.position(numbers, borders.sign)).tolist()
    rounded = {name: part.binary.rounded(end) for name, end in ends.items()}
    return part.keys | rounded | {"left": left, "right": right, "has_grey": borders.loose != borders.strict}


def _crossed(titles: list[str]) -> list[Note]:
    if not titles:
        return []
    problem = f"The cut-offs of {listing(titles, most=4)} cross"
    effect = "so the values between them would be both ruled out and ruled in"
    remedy = "Ask more of both rules, or use one cut-off in a `threshold` job."
    return [Note("cutoffs-crossed", f"{problem}, {effect}. They form the grey zone.", remedy)]
