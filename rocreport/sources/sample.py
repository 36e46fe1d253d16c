"""A table drawn at random from a model."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from rocreport.sources.model import Model, inherit
from rocreport.sources.options import ScoreOptions
from rocreport.sources.scores import Score
from rocreport.sources.stores import Plan
from rocreport.stats.models.pair import Pair


def drawn(plan: Plan, parent: Model, size: int, seed: int) -> tuple[Plan, pl.DataFrame]:
    """The rows, and the plan that reads them."""
    # The name is part of the seed, so that two samples of one model are independent.
    random = np.random.default_rng([seed, *plan.name.encode()])
    classes = random.choice(len(parent.names), size, p=parent.priors)
    x = np.empty(size)
    for index, density in enumerate(parent.densities):
        own = classes == index
        x[own] = density.parts[0].rvs(size=int(own.sum()), random_state=random)
    frame = pl.DataFrame({"class": pl.Series(parent.names, dtype=pl.Categorical).gather(classes), "x": x})
    options = inherit(plan.options, parent.plan.options, parent.score.sign)
    scores = options.scores or {"x": ScoreOptions(title=parent.score.title)}
    return Plan(
        plan.name, options.model_copy(update={"label": "class", "scores": scores, "missing": []})
    ), frame


def theory(plan: Plan, parent: Model, score: Score) -> Callable[[], Pair]:
    """The distributions behind a sample, under the sample's own positive class and direction."""
    model = replace(parent.for_job(), plan=plan, score=replace(parent.score, sign=score.sign))
    return lambda: model.binary().curve
