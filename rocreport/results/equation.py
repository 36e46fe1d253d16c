"""A derived score's equation, with its table and sentences."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rocreport.base.names import listing
from rocreport.base.numbers import level, number, p_value
from rocreport.base.words import capitalised
from rocreport.results.table import Table
from rocreport.results.text import Cell, Estimate, Formatted, p_cell


@dataclass(frozen=True)
class Coefficient:
    """`term` is what the equation multiplies it by, and `unit` that term's unit."""

    term: str
    unit: str
    value: float
    interval: tuple[float, float] | None
    p: float | None


@dataclass(frozen=True)
class AddedValue:
    """The test of whether one input adds to an equation's others."""

    name: str
    title: str
    p: float
    p_adjusted: float


@dataclass(frozen=True, eq=False)
class Equation:
    """A fitted logistic model. `coefficients` start with the intercept, and need `digits` digits.

    `validation` is a sentence on the rows that judge the fit, `fitted_to` names the rows that it was fitted
    to, and `remarks` say how to read its terms. It is not `shown` if an earlier job shows it.
    """

    score: str
    title: str
    horizon: str
    coefficients: Sequence[Coefficient]
    digits: int
    tests: Sequence[AddedValue]
    validation: str
    fitted_to: str
    remarks: Sequence[str]
    confidence: float
    shown: bool = True

    def findings(self) -> list[str]:
        return [self.validation, *self.verdict()] if self.shown else []

    def verdict(self) -> Iterator[str]:
        """A sentence on which inputs add information to the others, if any were tested."""
        named = {test: f"{test.title} ({p_value(test.p_adjusted, named=True)})" for test in self.tests}
        clear = [text for test, text in named.items() if test.p_adjusted < 1 - self.confidence]
        unclear = listing((text for text in named.values() if text not in clear), "or")
        lead = f"given the other inputs of {self.title},"
        lead = f"At {self.horizon}, {lead}" if self.horizon else capitalised(lead)
        no_gain = f"is no clear gain from {unclear}, though one is not ruled out."
        if clear:
            gain = f"{lead} {listing(clear)} {'each add' if clear[1:] else 'adds'} information."
            yield f"{gain} There {no_gain}" if unclear else gain
        elif unclear:
            yield f"{lead} there {no_gain}"

    @property
    def formula(self) -> str:
        def spelt(value: float) -> str:
            return number(value, self.digits).replace(",", "")

        intercept, *slopes = self.coefficients
        terms = (
            f" {'−' if slope.value < 0 else '+'} {spelt(abs(slope.value))} × {slope.term}" for slope in slopes
        )
        return f"1 / (1 + exp(−({spelt(intercept.value)}{''.join(terms)})))"

    def table(self) -> Table:
        rows: list[list[Cell]] = []
        for at, coefficient in enumerate(self.coefficients):
            term = f"{coefficient.term} ({coefficient.unit})" if coefficient.unit else coefficient.term
            ends = coefficient.interval and [_odds_ratio(end) for end in coefficient.interval]
            ratio = Estimate(_odds_ratio(coefficient.value), ends, 2) if at else Formatted(None, "")
            rows.append(
                [term, Estimate(coefficient.value, coefficient.interval), ratio, p_cell(coefficient.p)]
            )
        interval, at_horizon = f"({level(self.confidence)} CI)", f" at {self.horizon}" * bool(self.horizon)
        headings = ["Term", f"Coefficient {interval}", f"Odds ratio {interval}", "p, unadjusted"]
        sentences = [
            f"From {self.fitted_to}, the predicted risk{at_horizon} is {self.formula}.",
            *self.remarks,
        ]
        name, title = f"equation-{self.score}", f"The equation of {self.title}{at_horizon}"
        return Table(name, title, headings, rows, shown=self.shown, footnote=" ".join(sentences))


def _odds_ratio(coefficient: float) -> float:
    return math.exp(coefficient) if coefficient < 700 else math.inf
