"""Measures that are the weighted share of the rows in a mask."""

from dataclasses import dataclass

import numpy as np

from rocreport.stats.arrays import Mask
from rocreport.stats.design import Sample, scaled
from rocreport.stats.measures.base import BaseMeasure
from rocreport.stats.subjects import RowSubject


def share_of(measure: BaseMeasure, rows: Mask, sample: Sample) -> RowSubject:
    weights = scaled(np.ones(len(rows)), sample.weights)
    inside, outside = float(weights[rows].sum()), float(weights[~rows].sum())
    if not (total := inside + outside):
        return RowSubject(measure, None, np.zeros(len(rows)), sample)
    return RowSubject(measure, inside / total, (rows - inside / total) / total, sample)


@dataclass(frozen=True)
class Share(BaseMeasure):
    """The share of the rows that have some property, such as being misclassified."""

    interval_rule = "share"
    paired_test = "mcnemar_of_rows"
    ideal = None
    is_discrete = True

    title: str  # type: ignore[misc]

    def of(self, rows: Mask, sample: Sample) -> RowSubject:
        return share_of(self, rows, sample)


class CumulativeIncidence(BaseMeasure):
    """The share with the event by some time. The sample's weights allow for censoring."""

    title = "Cumulative incidence"
    interval_rule = "incidence"
    ideal = None

    def of(self, had_event: Mask, sample: Sample) -> RowSubject:
        return share_of(self, had_event, sample)
