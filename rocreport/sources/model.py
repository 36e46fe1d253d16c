"""Classes given by their distributions: stated in the spec, or fitted to a table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocreport.errors import SpecError, raise_all
from rocreport.sources.dataset import Dataset
from rocreport.sources.options import ClassOptions, SourceOptions
from rocreport.sources.scores import Binary, Score, Sides, declared_scores, side_name, split, subset
from rocreport.sources.stores import Plan
from rocreport.stats.arrays import mean_and_sd
from rocreport.stats.distributions import Density, Normal
from rocreport.stats.pair import Pair
from rocreport.words import exact, key, listing, number, quote, quoted, suggest


@dataclass(frozen=True, eq=False)
class Model:
    """`dropped` counts the rows that a fit had to leave out."""

    plan: Plan
    origin: str
    score: Score
    names: list[str]
    densities: list[Density]
    priors: list[float]
    families: list[str]
    dropped: int = 0

    @property
    def name(self) -> str:
        return self.plan.name

    def scores(self, names: Sequence[str] | None = None) -> list[Score]:
        return subset([self.score], names, self.name)

    def sides(self) -> Sides:
        return split(self.plan.options, self.names, self.plan.at(), lambda _: "There is a third class.")

    def known_sides(self) -> Sides | None:
        """For jobs that can do without a positive class. A misspelt one is a mistake all the same."""
        options = self.plan.options
        if not options.positive and set(map(key, self.names)) not in ({"0", "1"}, {"false", "true"}):
            return None
        rest = options.model_copy(update={"negative": options.negative or ["rest"]})
        return split(rest, self.names, self.plan.at(), str)

    def binary(self, score: Score | None = None) -> Binary[Pair]:
        """Classes that are neither positive nor negative are left out, and the priors scaled up to match."""
        sides, mixed, shares = self.sides(), [], []
        for side in (sides.positive, sides.negative):
            at = [self.names.index(name) for name in side]
            mixed.append(Density.mix([self.densities[i] for i in at], [self.priors[i] for i in at]))
            shares.append(sum(self.priors[i] for i in at))
        pair = Pair(mixed[0], mixed[1], shares[0] / sum(shares), self.score.sign)
        return Binary(self.score, pair, side_name(sides.positive), side_name(sides.negative))


def _own_score(plan: Plan, title: str) -> Score:
    options = plan.options
    scores = declared_scores(options.model_copy(update={"scores": options.scores or ["x"]}), plan.at())
    if [key(each.name) for each in scores] != ["x"] or scores[0].levels:
        problem = "A model has one numeric score, called x"
        raise SpecError(f"{problem}. To name it, write `scores: {{x: {{title: ...}}}}`.", "scores")
    return Score("x", title if scores[0].title == scores[0].name else scores[0].title, scores[0].sign)


def _describe_normal(normal: Normal, digits: int) -> str:
    return f"normal with mean {number(normal.mean, digits)} and sd {number(normal.sd, digits)}"


def _distribution(given: ClassOptions) -> tuple[Any, str]:
    family = (given.distribution or "normal").lower()
    standard = family == "norm" and given.mean is None and given.sd is None
    if family in ("normal", "norm", "gaussian") and not given.params and not standard:
        if given.mean is None or given.sd is None:
            raise SpecError("A normal class needs both `mean` and `sd`. Add them, or give a `distribution`.")
        if given.sd < 1e-12 * abs(given.mean):
            raise SpecError("This sd is lost in the rounding of its mean. Shift the values towards 0.", "sd")
        return Normal(given.mean, given.sd), _describe_normal(Normal(given.mean, given.sd), 15)
    if given.mean is not None or given.sd is not None:
        raise SpecError(
            "`mean` and `sd` are for a normal class without `params`. Use `params: {loc, scale}`."
        )
    from scipy import stats  # Slow to import, and only other families need it.

    family = "norm" if family in ("normal", "gaussian") else family
    if not isinstance(maker := getattr(stats, family, None), stats.rv_continuous):
        known = [name for name in dir(stats) if isinstance(getattr(stats, name), stats.rv_continuous)]
        problem = f"scipy.stats has no continuous family {quote(family)}"
        raise SpecError(f"{problem}. {suggest(family, known, 'families')}", "distribution")
    shapes = maker.shapes.replace(",", " ").split() if maker.shapes else []
    takes = f"{family} takes {listing([*shapes, 'loc', 'scale'])}"
    for name in given.params:
        if name not in (*shapes, "loc", "scale"):
            raise SpecError(f"{quote(name)} is not a parameter: {takes}.", "params", name)
    if absent := [name for name in shapes if name not in given.params]:
        raise SpecError(f"`params` lacks {listing(absent)}: {takes}.", "params")
    frozen = maker(**given.params)
    spelt = listing(f"{name} = {exact(value)}" for name, value in given.params.items())
    with np.errstate(all="ignore"):
        low, high = frozen.ppf([0.001, 0.999])
    if not -1e150 < low < high < 1e150:
        raise SpecError(
            f"{family} is not defined, or is too extreme, for {spelt}. See scipy.stats.{family}.", "params"
        )
    if family == "norm":
        frozen = Normal(given.params.get("loc", 0.0), given.params.get("scale", 1.0))
    return frozen, f"{family} with {spelt}" if spelt else family


def _priors(classes: dict[str, ClassOptions]) -> list[float]:
    priors = [each.prior for each in classes.values() if each.prior is not None]
    if not priors:
        return [1 / len(classes)] * len(classes)
    if absent := [name for name, each in classes.items() if each.prior is None]:
        raise SpecError(
            f"{quoted(absent)} has no prior. Give one to every class, or to none.", "classes", absent[0]
        )
    return normalised(priors, "classes")


def normalised(priors: Sequence[float], at: str) -> list[float]:
    if abs((whole := math.fsum(priors)) - 1) > 2e-6:
        raise SpecError(f"The priors sum to {number(whole, 7)}. Make them sum to 1.", at)
    if min(priors) < 1e-15:
        raise SpecError("A prior is below 1e-15. Raise it, or remove that class.", at)
    return [prior / whole for prior in priors]


def stated(plan: Plan, classes: dict[str, ClassOptions]) -> Model:
    made, mistakes = [], []
    for name, given in classes.items():
        try:
            made.append(_distribution(given))
        except SpecError as mistake:
            mistakes.append(mistake.under("classes", name))
    raise_all(mistakes)
    densities, families = [Density((each,)) for each, _ in made], [family for _, family in made]
    model = Model(
        plan,
        "stated distributions",
        _own_score(plan, "x"),
        list(classes),
        densities,
        _priors(classes),
        families,
    )
    model.known_sides()
    return model


def inherit(options: SourceOptions, parent: SourceOptions, sign: int) -> SourceOptions:
    sides = (
        {}
        if options.positive
        else {"positive": parent.positive, "negative": options.negative or parent.negative}
    )
    return options.model_copy(
        update={**sides, "direction": options.direction or ("higher" if sign > 0 else "lower")}
    )


def fitted(plan: Plan, table: Dataset, name: str | None) -> Model:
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
        _own_score(plan, score.title),
        rows.names,
        [Density((normal,)) for normal in normals],
        (np.bincount(rows.classes, weights) / weights.sum()).tolist(),
        [_describe_normal(normal, 5) for normal in normals],
        rows.n_dropped,
    )
