"""A calibration's warnings."""

from collections.abc import Iterator

import numpy as np

from rocreport.base.names import listing, plural
from rocreport.base.notes import Note
from rocreport.jobs.shared.breakdown import Breakdown, ScorePart
from rocreport.stats.cases import Cases
from rocreport.stats.fits.calibration import certain_rows
from rocreport.stats.fits.logistic import uncertain_steps


def of_calibration(breakdown: Breakdown, bins: int) -> Iterator[Note]:
    for part in breakdown.whole:
        yield from _certain_risks(part)
        count = len(part.values["bins"])
        if count <= bins / 2 and count < len(part.cases(as_risks=True).counts.keys):
            problem = f"Tied risks leave {part.label} with {plural(count, 'bin')} of {bins:,}"
            effect = "which can hide miscalibration. Read the curve rather than the bins"
            yield Note("bins-merged", f"{problem}, {effect}.", "`binning: uniform` may give more.")
    lacking: dict[str, list[str]] = {}
    for part in breakdown:
        fits = {"intercept": "intercept", "slope": "slope", "ici": "curve"}
        if part.binary.curve.has_both and (nouns := [fits[n] for n in fits if part.values[n] is None]):
            lacking.setdefault(listing(nouns), []).append(part.in_prose)
    for names, labels in lacking.items():
        problem = f"The calibration {names} of {listing(labels, most=4)} cannot be estimated"
        cause = "the risks do not vary, or the classes overlap too little"
        yield Note("fit-undefined", f"{problem}: {cause}.")


def _certain_risks(part: ScorePart) -> Iterator[Note]:
    cases = part.cases(as_risks=True)
    if not (certain := certain_rows(cases)):
        return
    wrong, unit = _wrong_certainties(cases), part.table.plan.unit

    def text(rows: str, some: str) -> str:
        clipped = (
            f"{part.label} gives {rows} a risk of exactly 0 or 1. The fits clip those to just inside 0 and 1."
        )
        infinite = f" The outcome was the opposite for {some}, so the log loss is infinite."
        return clipped + infinite * bool(wrong)

    are_few = any(0 < rows < part.table.min_rows for rows in (wrong, certain - wrong))
    shared = text(f"at least one {unit.one}", "at least one") if are_few else ""
    yield Note("certain-risks", text(unit.count(certain), unit.count(wrong)), shared=shared)


def _wrong_certainties(cases: Cases) -> int:
    """The negatives with a risk of 1, and the positives with a risk of 0, whatever their weights."""
    counts, sample = cases.counts, cases.sample
    steps = np.array([0, *uncertain_steps(counts), len(counts.keys)])
    if sample.weights is None:
        hits, others = counts.amounts(steps)
        return int(others[0] + hits[-1])
    wrong = cases.of_rows(np.array([False, False, True]), np.array([True, False, False]), steps)
    return sample.count(wrong & (sample.weights > 0))
