"""What the threshold job has worked out, for its words and its figures to read."""

from dataclasses import dataclass
from typing import Any

from rocreport.sources.binary import Binary
from rocreport.sources.cutoff import Costs
from rocreport.sources.scores import Score
from rocreport.stats import rates
from rocreport.stats.bootstrap import Bootstrap, CutoffSpread
from rocreport.stats.counts import Counts
from rocreport.stats.models.pair import Pair
from rocreport.stats.rules import Choice, Rule


@dataclass(frozen=True)
class Decision:
    """`basis` is what the cut-off was chosen on, and `binary` what it is measured on."""

    binary: Binary[Counts | Pair]
    basis: Binary[Counts | Pair]
    rule: Rule | float
    choice: Choice
    spread: CutoffSpread | None
    values: dict[str, Any]

    @property
    def score(self) -> Score:
        return self.binary.score

    @property
    def on_rows(self) -> bool:
        return isinstance(self.binary.curve, Counts)

    @property
    def cutoff(self) -> float:
        """Calling nothing positive is the cut-off at infinity."""
        return self.score.sign * float("inf") if self.choice.cutoff is None else self.choice.cutoff


@dataclass(frozen=True)
class Analysis:
    bootstrap: Bootstrap
    prevalence: float | None
    costs: Costs | None
    chosen_on: str | None
    by: str | None
    decisions: list[Decision]


def measure(
    binary: Binary[Counts | Pair], choice: Choice, confidence: float, prevalence: float | None
) -> dict[str, Any]:
    curve, score = binary.curve, binary.score
    cells: tuple[float, float, float, float] = curve.cells(choice.cutoff)
    values: dict[str, Any] = {
        "threshold": score.stored(choice.cutoff),
        "nothing_positive": choice.cutoff is None,
        "tied": [score.stored(each) for each in choice.tied],
        **dict(zip(("tp", "fp", "fn", "tn"), cells, strict=True)),
        **rates.estimates(*cells, prevalence),
    }
    intervals = (
        rates.intervals(*curve.cells(choice.cutoff), confidence, prevalence)
        if isinstance(curve, Counts)
        else {}
    )
    return values | {f"{name}_ci": intervals.get(name) for name in rates.WITH_INTERVALS}
