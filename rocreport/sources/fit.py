"""A model fitted to a table."""

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.base.names import quote
from rocreport.sources.dataset import Dataset
from rocreport.sources.model import Model, describe_normal, inherit, own_score
from rocreport.sources.model_options import FitOptions
from rocreport.sources.stores import Plan
from rocreport.stats.arrays import mean_and_sd
from rocreport.stats.models.distributions import Density, Normal


def fitted(plan: Plan, table: Dataset, fit: FitOptions) -> Model:
    name = fit.score
    if name is None and len(table.declared) != 1:
        raise SpecError("The table has no single score to fit. Name the column with `score:`.", "fit")
    score = table.declared[0] if name is None else table.score(name, plan.at("fit", "score"))
    if score.levels:
        raise SpecError(
            f"{quote(score.name)} is a rating, and a normal needs numbers. Fit another column.", "fit"
        )
    rows = table.labelled([score], finite=True)
    weights = np.ones(len(rows.classes), np.int64) if rows.weights is None else rows.weights
    if len(rows.names) < 2:
        raise SpecError(
            f"Fewer than two classes have values of {quote(score.name)}. Give rows of both.", "fit"
        )
    normals = [
        Normal(*mean_and_sd(rows.columns[0][own], weights[own]))
        for own in (rows.classes == at for at in range(len(rows.names)))
    ]
    for label, normal in zip(rows.names, normals, strict=True):
        if normal.sd <= 1e-12 * abs(normal.mean):
            problem = (
                f"{quote(score.name)} takes only one value in the class {quote(label)}, so no normal fits"
            )
            raise SpecError(f"{problem}. Correct the label, or leave it out with `where`.", "fit")
    lower = score.sign < 0 if score in table.declared else table.plan.options.direction == "lower"
    plan = Plan(plan.name, inherit(plan.options, table.plan.options, -1 if lower else 1))
    return Model(
        plan,
        f"normals fitted to {score.title} in {table.origin}",
        own_score(plan, score.title),
        rows.names,
        [Density((normal,)) for normal in normals],
        (np.bincount(rows.classes, weights) / weights.sum()).tolist(),
        [describe_normal(normal, 5) for normal in normals],
        rows.n_dropped,
    )
