"""A model fitted to a table."""

from dataclasses import replace

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.base.names import key, listing, plural, quote
from rocreport.base.notes import Note
from rocreport.base.numbers import number
from rocreport.sources.classes import describe_bell, describe_normal
from rocreport.sources.dataset import Dataset, Labelled
from rocreport.sources.model import Model, Space, inherit, own_features, own_score, ratio_score
from rocreport.sources.model_options import FitOptions
from rocreport.sources.scores import Score
from rocreport.sources.stores import Plan
from rocreport.stats.arrays import Floats
from rocreport.stats.models.bell import Singular, whiten
from rocreport.stats.models.distributions import Density
from rocreport.stats.models.gaussian import Gaussians
from rocreport.stats.models.values import Values


def fitted(plan: Plan, table: Dataset, fit: FitOptions) -> Model:
    scores = _columns(plan, table, fit)
    rows = table.labelled(scores, finite=True)
    titles = listing((each.title for each in scores), most=6)
    if len(rows.names) < 2:
        raise SpecError(f"Fewer than two classes have values of {titles}. Give rows of both.", "fit")
    lower = scores[0].sign < 0 if scores[0] in table.declared else table.plan.options.direction == "lower"
    plan = Plan(plan.name, inherit(plan.options, table.plan.options, -1 if lower and not scores[1:] else 1))
    weights = np.ones(len(rows.classes)) if rows.weights is None else rows.weights.astype(float)
    dropped = f"The fit left out {plural(rows.n_dropped, 'row')} with a missing label or score."
    model = Model(
        plan,
        f"{'normals' if fit.family == 'normal' else 'kernel densities'} fitted to {titles} in {table.origin}",
        ratio_score(plan) if scores[1:] else own_score(plan, scores[0].title),
        rows.names,
        (np.bincount(rows.classes, weights) / weights.sum()).tolist(),
        [],
        own_notes=[*table.notes(), *([Note("rows-dropped", dropped)] if rows.n_dropped else [])],
        own_methods=[*table.methods(), _method(fit, titles, len(scores), table.origin)],
    )
    if scores[1:]:
        return _in_space(model, rows, weights, scores)
    return _on_a_line(model, rows, weights, scores[0], fit.family)


def _columns(plan: Plan, table: Dataset, fit: FitOptions) -> list[Score]:
    if fit.score is not None:
        scores = [table.score(fit.score, plan.at("fit", "score"))]
    else:
        named = enumerate(fit.scores or ())
        scores = [table.score(name, plan.at("fit", "scores", at)) for at, name in named] or list(
            table.declared
        )
    if not scores:
        raise SpecError("The table has no score to fit. Name the column with `score:`.", "fit")
    if len({key(each.name) for each in scores}) < len(scores):
        raise SpecError("A column is given twice. Remove one.", "fit", "scores")
    for score in scores:
        if score.levels:
            raise SpecError(
                f"{quote(score.name)} is a rating, and a fit needs numbers. Fit another column.", "fit"
            )
    if fit.family == "kde" and scores[1:]:
        remedy = "Name one with `score:`, or use `family: normal`."
        raise SpecError(
            f"A kernel density fit takes one column, not {len(scores)}. {remedy}", "fit", "family"
        )
    return scores


def _method(fit: FitOptions, titles: str, size: int, origin: str) -> str:
    if fit.family == "kde":
        how = "by normal kernels of bandwidth 0.9 min(sd, IQR / 1.34) n^(−1/5) (Silverman, 1986)"
    else:
        how = f"by its mean and {'covariance' if size > 1 else 'standard deviation'} (n − 1)"
    return f"Each class was fitted to {titles} in {origin} {how}, with its share of the rows as its prior."


def _on_a_line(model: Model, rows: Labelled, weights: Floats, score: Score, family: str) -> Model:
    densities, families = [], []
    for at, name in enumerate(rows.names):
        own = rows.classes == at
        values = Values.of(rows.columns[0][own], weights[own])
        if values.normal.sd <= 1e-12 * abs(values.normal.mean):
            problem = (
                f"{quote(score.name)} takes only one value in the class {quote(name)}, so no density fits"
            )
            raise SpecError(f"{problem}. Correct the label, or leave it out with `where`.", "fit")
        if family == "kde":
            densities.append(Density((values.kernels().distribution(),)))
            families.append(f"a kernel density estimate with bandwidth {number(values.bandwidth)}")
        else:
            densities.append(Density((values.normal,)))
            families.append(describe_normal(values.normal, 4))
    return replace(model, densities=densities, families=families)


def _in_space(model: Model, rows: Labelled, weights: Floats, scores: list[Score]) -> Model:
    bells = Gaussians.fit(np.column_stack(rows.columns), rows.classes, weights, "full").bells
    for name, bell in zip(rows.names, bells, strict=True):
        try:
            whiten(bell.covariance)
        except Singular:
            cause = "a column is constant or follows from the others, or the rows are too few"
            problem = f"The covariance of the class {quote(name)} is singular: {cause}"
            raise SpecError(f"{problem}. Fit fewer columns.", "fit") from None
    space = Space(own_features(model.plan, [each.title for each in scores]), bells)
    return replace(model, space=space, families=[describe_bell(each, 4) for each in bells])
