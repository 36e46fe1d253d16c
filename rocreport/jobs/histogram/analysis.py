"""The counts of a column in each rule's bins, its quartiles, and any density fitted to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from rocreport.base.names import plural
from rocreport.base.notes import Note
from rocreport.base.numbers import exact, number
from rocreport.base.words import Unit
from rocreport.jobs.histogram import bins
from rocreport.jobs.histogram.wording import QUARTILES, TITLES
from rocreport.results.result import Result
from rocreport.results.tidy import Tidy, estimates_frame, exact_records, frame, stacked
from rocreport.sources.study.scores import Score
from rocreport.stats.arrays import Floats
from rocreport.theory.values import Values

_FORMULAS = {
    "sturges": "Sturges' rule, k = ⌈log₂ n + 1⌉ (Sturges, 1926)",
    "scott": "Scott's rule, h = 3.5 s / ∛n (Scott, 1979)",
    "freedman_diaconis": "the rule h = 2 IQR / ∛n (Freedman and Diaconis, 1981)",
}


@dataclass(frozen=True)
class HistogramAnalysis:
    """A column's values in all rows (`whole`) and in each group. `by` names the grouping in prose."""

    score: Score
    whole: Values
    n_dropped: int
    rules: dict[str, bins.Binning]
    groups: dict[str, Values]
    by: str
    overlay: str | None
    bandwidth: float | None
    unit: Unit

    @property
    def is_weighted(self) -> bool:
        return self.whole.weights.dtype.kind == "f"

    def result(self) -> Result:
        values: dict[str | None, Any] = {}
        records, bars, overlays = [], [], []
        for group, column in [(None, self.whole), *self.groups.items()]:
            keys = {"score": self.score.name, "group": group}
            values[group] = described = self._described(column)
            low, high = described["quartiles"]
            fit = {name: described[name] for name in ("mean", "sd", "bandwidth") if name in described}
            quartiles = dict(zip(QUARTILES, (low, described["median"], high), strict=True))
            records += exact_records(quartiles | fit, **keys)
            for rule, counted in described["rules"].items():
                ends = {"start": counted["edges"][:-1], "end": counted["edges"][1:]}
                heights = {"count": counted["counts"], "density": counted["density"]}
                bars.append(frame(**keys, rule=rule, **ends, **heights))
            if self.overlay and column.has_spread:
                overlays.append(frame(**keys, **self._fitted(column)))
        sizes = [
            (name, binning.rule_width or binning.width, binning.width, len(binning.edges) - 1)
            for name, binning in self.rules.items()
        ]
        rules = pl.DataFrame(sizes, ["rule", "rule_width", "width", "bins"], orient="row")
        extent = frame(n=self.whole.size, least=self.whole.values[0], most=self.whole.values[-1])
        frames = {"bins": stacked(bars), "overlay": stacked(overlays), "rules": rules, "extent": extent}
        tidy = Tidy(estimates_frame(records), frames, {self.score.name: self.score.label}, by=self.by)
        tidy = replace(tidy, groups=list(self.groups), weighted=self.is_weighted)
        whole = values.pop(None) | {"n_dropped": self.n_dropped} | ({"groups": values} if self.by else {})
        return Result(whole, notes=list(self._notes()), methods=self._methods(), tidy=tidy)

    def _described(self, column: Values) -> dict[str, Any]:
        low, median, high = column.quartiles.tolist() if column.size else (None, None, None)
        rules = {name: _counted(rule, column) for name, rule in self.rules.items()}
        described = {"n": column.size, "rules": rules, "median": median, "quartiles": [low, high]}
        if self.overlay == "kde":
            described["bandwidth"] = self.bandwidth or column.bandwidth if column.has_spread else None
        elif self.overlay:
            described |= {
                name: getattr(column.normal, name) if column.size else None for name in ("mean", "sd")
            }
        return described

    def _fitted(self, column: Values) -> dict[str, Floats]:
        """The overlay's density, over the range of every rule."""
        ends = np.array([rule.edges[[0, -1]] for rule in self.rules.values()])
        x = np.union1d(np.linspace(ends.min(), ends.max(), 240), ends)
        density = column.kernels(self.bandwidth) if self.overlay == "kde" else column.normal
        return {"value": x, "density": np.exp(density.logpdf(x))}

    def _notes(self) -> Iterator[Note]:
        name = self.score.title
        for rule, binning in self.rules.items():
            if binning.fallback:
                problem = f"The {TITLES[rule]} rule gives {binning.fallback} for {name}"
                yield Note("bins-fallback", f"{problem}, so Sturges' stands in.")
        if any(binning.whole_numbers for binning in self.rules.values()):
            yield Note("bins-whole-numbers", f"{name} holds whole numbers, so no bin is narrower than 1.")
        if self.n_dropped:
            text = f"Left out {self.unit.count(self.n_dropped)} with a missing or infinite value of {name}."
            yield Note("rows-dropped", text, left_out=self.n_dropped)

    def _methods(self) -> list[str]:
        ways = dict.fromkeys(
            _FORMULAS.get("sturges" if binning.fallback else rule, "the author")
            for rule, binning in self.rules.items()
        )
        values = f"{plural(self.whole.size, 'value')} of {self.score.title}"
        values += f" ({self.n_dropped or 'none'} left out)"
        told = [
            f"The {values} were put into equal bins, each closed on the left, and drawn as densities.",
            f"The bins were set by {'; by '.join(ways)}.",
        ]
        if self.overlay == "kde":
            rule = "0.9 min(sd, IQR / 1.34) n^(−1/5) (Silverman, 1986)"
            rule = exact(self.bandwidth) if self.bandwidth else rule
            told.append(f"The curve is a density estimate from normal kernels of bandwidth {rule}.")
        elif self.overlay:
            told.append("The curve is the normal with the same mean and standard deviation (n − 1).")
        if self.is_weighted:
            told.append(f"In these rules, n was Kish's effective size, {number(self.whole.worth)}.")
        return told


def _counted(binning: bins.Binning, column: Values) -> dict[str, Any]:
    counts = bins.tally(binning.edges, column)
    density = (counts / (counts.sum() * binning.width)).tolist() if column.size else [None] * len(counts)
    sizes = {"rule_width": binning.rule_width, "bins": len(counts), "width": binning.width}
    return sizes | {"edges": binning.edges.tolist(), "counts": counts.tolist(), "density": density}
