"""A model fitted to a table."""

from dataclasses import replace

import numpy as np

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import key, listing, quote
from rocreport.base.numbers import number
from rocreport.sources.models.classes import describe_bell, describe_normal
from rocreport.sources.models.model import Model, Space, inherit, own_features, own_score, ratio_score
from rocreport.sources.options.model import FitOptions
from rocreport.sources.shape.plan import Plan
from rocreport.sources.study.dataset import Dataset, Labelled
from rocreport.sources.study.reporting import provenance
from rocreport.sources.study.scores import Score
from rocreport.theory.bell import Singular, whiten
from rocreport.theory.distributions import Density
from rocreport.theory.gaussian import Gaussians
from rocreport.theory.values import Values


def fitted(plan: Plan, table: Dataset, fit: FitOptions) -> Model:
    scores = _columns(plan, table, fit)
    rows = table.labelled(scores, finite=True)
    check_classes(rows, "fit")
    titles = listing((score.title for score in scores), most=6)
    lower = scores[0].sign < 0 if scores[0] in table.declared else table.plan.options.direction == "lower"
    plan = inherit(plan, table.plan, -1 if lower and not scores[1:] else 1)
    sizes = np.bincount(rows.classes, rows.weights)
    read = provenance.of_columns(table, scores, labelled=rows)
    model = Model(
        plan,
        f"{'normals' if fit.family == 'normal' else 'kernel densities'} fitted to {titles} in {table.origin}",
        ratio_score(plan) if scores[1:] else own_score(plan, scores[0].axis_title),
        rows.names,
        (sizes / sizes.sum()).tolist(),
        [],
        own_notes=read.notes,
        own_methods=[*read.methods, _method(fit, titles, len(scores), table)],
    )
    if scores[1:]:
        return _in_space(model, rows, scores)
    return _on_a_line(model, rows, scores[0], fit.family)


def check_classes(rows: Labelled, at: str) -> None:
    if len(rows.names) < 2:
        raise SpecError("Fewer than two classes have complete rows. Check the label and the columns.", at)
    if len(rows.names) > limits.CLASSES:
        problem = f"There are {len(rows.names):,} classes to fit, but the limit is {limits.CLASSES}"
        raise SpecError(f"{problem}. Keep some of them with `where`.", at)


def _columns(plan: Plan, table: Dataset, fit: FitOptions) -> list[Score]:
    named = [table.score(name, plan.at("fit", "scores", at)) for at, name in enumerate(fit.scores or ())]
    if fit.score is not None:
        named = [table.score(fit.score, plan.at("fit", "score"))]
    if not (scores := named or list(table.declared)):
        raise SpecError("The table has no score to fit. Name the column with `score:`.", "fit")
    if len({key(score.name) for score in scores}) < len(scores):
        raise SpecError("A column is given twice. Remove one.", "fit", "scores")
    if rated := [quote(score.name) for score in scores if score.levels]:
        raise SpecError(f"{rated[0]} is a rating, and a fit needs numbers. Fit another column.", "fit")
    if fit.family == "kde" and scores[1:]:
        problem = f"A kernel density fit takes one column, not {len(scores)}"
        raise SpecError(f"{problem}. Name one with `score:`, or use `family: normal`.", "fit", "family")
    return scores


def _method(fit: FitOptions, titles: str, size: int, table: Dataset) -> str:
    if fit.family == "kde":
        how = "by normal kernels of bandwidth 0.9 min(sd, IQR / 1.34) n^(−1/5) (Silverman, 1986)"
    else:
        how = f"by its mean and {'covariance' if size > 1 else 'standard deviation'} (n − 1)"
    weighted = " under the sampling weights" if table.plan.weight else ""
    share = "weight" if table.plan.weight else table.plan.unit.many
    return f"Each class was fitted to {titles}{weighted} {how}, with its share of the {share} as its prior."


def _on_a_line(model: Model, rows: Labelled, score: Score, family: str) -> Model:
    densities, families = [], []
    for at, name in enumerate(rows.names):
        values = Values.of(rows.columns[0], rows.classes == at, rows.sample)
        if not values.has_spread:
            problem = f"{quote(score.name)} takes only one value in the class {quote(name)}"
            remedy = "Correct the label, or leave it out with `where`."
            raise SpecError(f"{problem}, so no density fits. {remedy}", "fit")
        if family == "kde":
            densities.append(Density((values.kernels().distribution(),)))
            families.append(f"a kernel density estimate with bandwidth {number(values.bandwidth)}")
        else:
            densities.append(Density((values.normal,)))
            families.append(describe_normal(values.normal, 4))
    return replace(model, densities=densities, families=families)


def _in_space(model: Model, rows: Labelled, scores: list[Score]) -> Model:
    bells = Gaussians.of(np.column_stack(rows.columns), rows.classes, rows.sample, "full").bells
    for name, bell in zip(rows.names, bells, strict=True):
        try:
            whiten(bell.covariance)
        except Singular:
            cause = "a column is constant or follows from the others, or the rows are too few"
            problem = f"The covariance of the class {quote(name)} is singular: {cause}"
            raise SpecError(f"{problem}. Fit fewer columns.", "fit") from None
    space = Space(own_features(model.plan, [score.axis_title for score in scores]), bells)
    return replace(model, space=space, families=[describe_bell(bell, 4) for bell in bells])
