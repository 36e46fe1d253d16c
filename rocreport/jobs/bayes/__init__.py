"""Bayes' decision rule on class distributions."""

from collections.abc import Iterable, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from rocreport.base.errors import SpecError
from rocreport.base.names import index_of, key, quote, suggest
from rocreport.base.options import Number
from rocreport.jobs.bayes import wording
from rocreport.jobs.bayes.analysis import analyse
from rocreport.jobs.shared.contract import Context, Job
from rocreport.jobs.shared.models.points import Points, checked_points
from rocreport.results.result import Result
from rocreport.stats.arrays import Floats


class Bayes(Job):
    """The best decision under given priors and losses: its regions, its errors and bounds on them."""

    heading = "The Bayes decision"
    drawn_by = "rocreport.jobs.bayes.figures:draw"
    family_by = "rocreport.jobs.shared.families:decisions"
    describe = staticmethod(wording.describe)

    at: Points = Field(default_factory=list)
    """Points at which to work out the decision: numbers or, for multivariate classes, lists of numbers."""
    loss: Annotated[dict[str, dict[str, Number]], Field(min_length=1)] | None = None
    """The cost of each decision, as `{true class: {decided class: cost}}`. Missing entries are 0."""
    reject: Annotated[Number, Field(ge=0)] | None = None
    """The cost of making no decision. Without `loss`, an error costs 1."""

    def compute(self, context: Context) -> Result:
        model = context.model()
        loss = self._loss(model.spellings or model.names)
        return analyse(model, loss, checked_points(model, self.at)).result(context.seed)

    def _loss(self, names: Sequence[str]) -> Floats | None:
        """A row for each true class and a column for each decision. None if every error costs 1."""
        if self.loss is None and self.reject is None:
            return None
        matrix = np.zeros((len(names), len(names))) if self.loss else 1 - np.eye(len(names))
        rows = _indices(self.loss or {}, names, "loss")
        for true, costs in (self.loss or {}).items():
            for decided, column in _indices(costs, names, "loss", true).items():
                matrix[rows[true], column] = costs[decided]
        if not np.ptp(matrix, axis=1).any():
            raise SpecError(
                "Under this `loss` every decision costs the same. Give the errors a cost.", "loss"
            )
        return matrix if self.reject is None else np.column_stack([matrix, np.full(len(names), self.reject)])


def _indices(given: Iterable[str], classes: Sequence[str], *at: str) -> dict[str, int]:
    """The index of each class that `loss` names."""
    indices: dict[str, int] = {}
    for name in given:
        if (index := index_of(name, classes)) is None:
            remedy = suggest(name, classes, "classes")
            if key(name) == "reject":
                remedy = "Give its cost as `reject:`, beside `loss`."
            raise SpecError(f"There is no class {quote(name)}. {remedy}", *at, name)
        if index in indices.values():
            problem = f"{quote(name)} is given twice, letter case and spaces aside"
            raise SpecError(f"{problem}. Remove one.", *at, name)
        indices[name] = index
    return indices
