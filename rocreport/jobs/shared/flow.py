"""The flow of rows from the table to each test result, as STARD's participant diagram has it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rocreport.base.names import in_prose, plural
from rocreport.charts.flowchart import Box, flowchart
from rocreport.jobs.shared.breakdown import Part
from rocreport.jobs.shared.figures import Deferred
from rocreport.results.result import Figure
from rocreport.sources.study.account import losses
from rocreport.sources.study.cautions import cases_of
from rocreport.stats.cases import Cases

# Positive, negative and censored rows.
Tally = tuple[int, int, int]


@dataclass(frozen=True)
class Flow:
    """Counts of rows, whatever their weights. `lost` has those left out, and `results` the others."""

    part: Part
    read: int
    lost: Sequence[tuple[str, int]]
    results: Mapping[str, Tally]

    @classmethod
    def of(cls, part: Part, cutoffs: Sequence[float | None], names: Sequence[str]) -> "Flow":
        """The cut-offs, from the strictest, divide the rows into one more result, each with its name."""
        table = part.table
        binary = table.binary(part.score)
        cases = cases_of(binary)
        flagged = np.array([(0, 0, 0), *(_flagged(cases, each) for each in cutoffs), _tally(cases)])
        flagged = np.maximum.accumulate(flagged)
        results = {
            name: tuple((b - a).tolist()) for name, (a, b) in zip(names, pairwise(flagged), strict=True)
        }
        lost = losses(table.columns, binary)
        if binary.n_indeterminate:
            unclear = np.subtract(_tally(table.worst_case(part.score, None)), _tally(cases))
            results["Indeterminate"], lost = tuple(unclear.tolist()), lost[:-1]
        return cls(part, table.columns.account().read, lost, results)

    def figure(self, name: str = "flow") -> Figure:
        """It is shown when it says more than the table of results does."""
        binary = self.part.binary
        classes = in_prose(binary.positive), in_prose(binary.negative), "censored"
        shown = 3 if any(each[2] for each in self.results.values()) else 2
        branches = [
            (
                Box(result, [plural(sum(tally), "row")]),
                Box("", [f"{count:,} {label}" for count, label in zip(tally[:shown], classes, strict=False)]),
            )
            for result, tally in self.results.items()
        ]
        steps = [Box("In the table", [plural(self.read, "row")])]
        aside = None
        if self.lost:
            aside = Box("Left out", [f"{count:,} {reason}" for reason, count in self.lost])
            steps.append(Box("Tested", [plural(sum(map(sum, self.results.values())), "row")]))
        charts = Deferred(
            {name: lambda: flowchart(f"Rows by the result of {self.part.label}", steps, aside, branches)}
        )
        caption = (
            "Every row of the table, by the test's result and then by its true class. Rows are not weighted."
        )
        return Figure(
            "Flow of participants", caption, charts, shown=bool(self.lost or binary.n_indeterminate)
        )


def _tally(cases: Cases) -> Tally:
    return cases.n_positive, cases.n_negative, cases.n_censored


def _flagged(cases: Cases, cutoff: float | None) -> Tally:
    if not cases.counts.weighted:
        tp, fp, _, _ = cases.counts.cells(cutoff)
        return int(tp), int(fp), 0
    sample, rows = cases.sample, cases.flagged(cutoff)
    positives = sample.count(rows & cases.rows.positive)
    censored = sample.count(rows & sample.censoring.lost) if sample.censoring else 0
    return positives, sample.count(rows) - positives - censored, censored
