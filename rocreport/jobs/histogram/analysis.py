"""The counts of a column in each rule's bins, its quartiles, and any density fitted to it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rocreport.base.names import plural
from rocreport.base.notes import Note
from rocreport.base.numbers import exact, number
from rocreport.jobs.histogram import bins
from rocreport.jobs.histogram.wording import QUARTILES, TITLES
from rocreport.results.result import Result
from rocreport.results.tidy import Tidy, estimates_frame, exact_records, frame, from_records, stacked
from rocreport.sources.study.scores import Score
from rocreport.stats.arrays import Floats
from rocreport.theory.values import Values

_FORMULAS = {
    "sturges": "Sturges' rule, k = ⌈log₂ n + 1⌉ (Sturges, 1926)",
    "scott": "Scott's rule, h = 3.5 s / ∛n (Scott, 1979)",
    "freedman_diaconis": "the rule h = 2 IQR / ∛n (Freedman and Diaconis, 1981)",
}


@dataclass(frozen=True)
class Analysis:
    """`by` names the groups in prose."""

    score: Score
    whole: Values
    n_dropped: int
    rules: dict[str, bins.Binning]
    groups: dict[str, Values]
    by: str
    overlay: str | None
    bandwidth: float | None

    @property
    def is_weighted(self) -> bool:
        return self.whole.weights.dtype.kind == "f"

    def result(self) -> Result:
        columns = dict([(None, self.whole), *self.groups.items()])
        own = {group: self._described(column) for group, column in columns.items()}
        values = (
            own[None]
            | {"n_dropped": self.n_dropped}
            | ({"groups": {name: own[name] for name in self.groups}} if self.by else {})
        )
        records, bars, overlays = [], [], []
        for group, column in columns.items():
            keys, described = {"score": self.score.name, "group": group}, own[group]
            (low, high), fit = described["quartiles"], ("mean", "sd", "bandwidth")
            numbers = dict(zip(QUARTILES, (low, described["median"], high), strict=True))
            records += exact_records(
                numbers | {name: described[name] for name in fit if name in described}, **keys
            )
            bars += [
                frame(
                    **keys,
                    rule=rule,
                    start=rows["edges"][:-1],
                    end=rows["edges"][1:],
                    count=rows["counts"],
                    density=rows["density"],
                )
                for rule, rows in described["rules"].items()
            ]
            if self.overlay and column.has_spread:
                overlays.append(frame(**keys, **self._fitted(column)))
        frames = {
            "bins": stacked(bars),
            "overlay": stacked(overlays),
            "rules": from_records(
                {
                    "rule": rule,
                    "rule_width": made.rule_width or made.width,
                    "width": made.width,
                    "bins": len(made.edges) - 1,
                }
                for rule, made in self.rules.items()
            ),
            "extent": frame(n=self.whole.size, least=self.whole.values[0], most=self.whole.values[-1]),
        }
        scores = {self.score.name: self.score.label}
        frames = {name: rows for name, rows in frames.items() if rows.height}
        tidy = Tidy(
            estimates_frame(records),
            frames,
            scores,
            groups=list(self.groups),
            by=self.by,
            weighted=self.is_weighted,
        )
        return Result(values, notes=self._notes(), methods=self._methods(), tidy=tidy)

    def _described(self, column: Values) -> dict[str, Any]:
        low, median, high = column.quartiles.tolist() if column.size else (None, None, None)
        rules = {name: _counted(rule, column) for name, rule in self.rules.items()}
        described = {"n": column.size, "rules": rules, "median": median, "quartiles": [low, high]}
        if self.overlay == "kde":
            described["bandwidth"] = self.bandwidth or column.bandwidth if column.has_spread else None
        elif self.overlay:
            described["mean"], described["sd"] = (
                (column.normal.mean, column.normal.sd) if column.size else (None, None)
            )
        return described

    def _fitted(self, column: Values) -> dict[str, Floats]:
        """The overlay's density, over the range of every rule."""
        ends = np.array([rule.edges[[0, -1]] for rule in self.rules.values()])
        x = np.union1d(np.linspace(ends.min(), ends.max(), 240), ends)
        density = column.kernels(self.bandwidth) if self.overlay == "kde" else column.normal
        return {"value": x, "density": np.exp(density.logpdf(x))}

    def _notes(self) -> list[Note]:
        name = self.score.title
        made = [
            Note(
                "bins-fallback",
                f"The {TITLES[rule]} rule gives {binning.fallback} for {name}, so Sturges' stands in.",
            )
            for rule, binning in self.rules.items()
            if binning.fallback
        ]
        if any(binning.whole_numbers for binning in self.rules.values()):
            made.append(
                Note("bins-whole-numbers", f"{name} holds whole numbers, so no bin is narrower than 1.")
            )
        if self.n_dropped:
            rows = plural(self.n_dropped, "row")
            made.append(Note("rows-dropped", f"{name}: left out {rows} with a missing or infinite value."))
        return made

    def _methods(self) -> list[str]:
        ways = dict.fromkeys(
            _FORMULAS.get("sturges" if binning.fallback else rule, "the spec")
            for rule, binning in self.rules.items()
        )
        values = (
            f"{plural(self.whole.size, 'value')} of {self.score.title} ({self.n_dropped or 'none'} left out)"
        )
        told = [
            f"The {values} were put into equal bins, each closed on the left, and drawn as densities.",
            f"The bins were set by {'; by '.join(ways)}.",
        ]
        if self.overlay == "kde":
            rule = (
                exact(self.bandwidth)
                if self.bandwidth
                else "0.9 min(sd, IQR / 1.34) n^(−1/5) (Silverman, 1986)"
            )
            told.append(f"The curve is a density estimate from normal kernels of bandwidth {rule}.")
        elif self.overlay:
            told.append("The curve is the normal with the same mean and standard deviation (n − 1).")
        if self.is_weighted:
            told.append(f"In these rules, n was Kish's effective size, {number(self.whole.worth)}.")
        return told


def _counted(binning: bins.Binning, column: Values) -> dict[str, Any]:
    counts = bins.tally(binning.edges, column)
    return {
        "rule_width": binning.rule_width,
        "bins": len(counts),
        "width": binning.width,
        "edges": binning.edges.tolist(),
        "counts": counts.tolist(),
        "density": (counts / (counts.sum() * binning.width)).tolist()
        if column.size
        else [None] * len(counts),
    }
