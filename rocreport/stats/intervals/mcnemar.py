"""McNemar's test and Tango's interval, for the difference of two shares of the same independent rows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

from rocreport.stats.arrays import Mask
from rocreport.stats.intervals.classical import Discordance
from rocreport.stats.intervals.joint import Difference
from rocreport.stats.measures.base import CellMeasure, PairedTest
from rocreport.stats.subjects import AnySubject, RowSubject, Subject


def _of_class(subject: Subject, *, positive: bool) -> tuple[int, Mask]:
    measure, cases = subject
    members = cases.rows.positive == positive
    counts_flagged = positive != (measure.better < 0)  # An error rate counts the wrong calls.
    is_counted = cases.flagged(cast(CellMeasure, measure).cutoff) == counts_flagged
    return cases.sample.count(members), members & is_counted


def _of_rows(subject: RowSubject) -> tuple[int, Mask]:
    # A row raises a share if it is in it, unless all are.
    return subject.sample.size, (subject.influence > 0) | (subject.value == 1)


# For each test, the number of cases that a subject is a share of, and the rows that it counts.
SHARES: dict[PairedTest, Callable[[Any], tuple[int, Mask]]] = {
    "mcnemar_of_positives": partial(_of_class, positive=True),
    "mcnemar_of_negatives": partial(_of_class, positive=False),
    "mcnemar_of_rows": _of_rows,
}


def differences(
    subjects: Sequence[AnySubject], pairs: Sequence[tuple[int, int]], confidence: float
) -> list[Difference]:
    sample = subjects[0].sample
    sizes, counted = zip(*map(SHARES[subjects[0].paired_test], subjects), strict=True)

    def difference(a: Mask, b: Mask) -> Difference:
        test = Discordance(sample.count(a & ~b), sample.count(b & ~a), sizes[0])
        return Difference(test.difference, test.se, test.interval(confidence), p=test.p)

    return [difference(counted[a], counted[b]) if sizes[0] else Difference(None) for a, b in pairs]
