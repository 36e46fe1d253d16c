"""Classes given by their distributions: stated in the spec, or fitted to a table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rocreport.base.errors import SpecError, raise_all
from rocreport.base.names import in_prose, key, listing, plural, quote, quoted, suggest
from rocreport.base.notes import Note
from rocreport.base.numbers import exact, number
from rocreport.sources.binary import Binary
from rocreport.sources.model_options import ClassOptions
from rocreport.sources.options import SourceOptions
from rocreport.sources.scores import (
    Score,
    Sides,
    declared_scores,
    direction,
    side_name,
    split,
    subset,
)
from rocreport.sources.stores import Plan
from rocreport.stats.models.distributions import Density, Normal
from rocreport.stats.models.pair import Pair


@dataclass(frozen=True, eq=False)
class Model:
    """A distribution and a prior for each class.

    `dropped` counts the rows that a fit had to leave out. `split` holds the positive class set against the
    negative one, once a job has asked for that.
    """

    plan: Plan
    origin: str
    score: Score
    names: list[str]
    densities: list[Density]
    priors: list[float]
    families: list[str]
    dropped: int = 0
    split: list[Binary[Pair]] = field(default_factory=list)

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
        self.split[:] = [Binary(self.score, pair, side_name(sides.positive), side_name(sides.negative))]
        return self.split[0]

    def for_job(self) -> "Model":
        return replace(self, split=[])

    def notes(self) -> list[Note]:
        notes = [Note("classes-excluded", each) for each in self._excluded()]
        if self.dropped:
            problem = f"The fit left out {plural(self.dropped, 'row')} with a missing label or score."
            notes.insert(0, Note("rows-dropped", problem))
        return notes

    def methods(self) -> list[str]:
        classes = zip(self.names, self.families, self.priors, strict=True)
        described = "; ".join(f"{name}, {family}, prior {number(prior)}" for name, family, prior in classes)
        verb = (
            "were fitted by their means and standard deviations (n − 1)" if self.plan.options.fit else "were"
        )
        return [f"The class distributions {verb}: {described}.", *self._excluded()]

    def facts(self) -> list[tuple[str, str]]:
        facts = [
            (name, f"{family}, prior {number(prior)}")
            for name, family, prior in zip(self.names, self.families, self.priors, strict=True)
        ]
        if sides := self.known_sides():
            positive = f"{in_prose(side_name(sides.positive))}, the positive class"
            facts.append(("Direction", direction([self.score], positive)))
        return facts

    def _excluded(self) -> list[str]:
        """A sentence on the classes that a two-class job left out, if there are any."""
        if not self.split:
            return []
        sides, binary = self.sides(), self.split[0]
        if not (others := [name for name in self.names if name not in sides.positive + sides.negative]):
            return []
        share = binary.curve.prevalence
        return [
            f"Leaving out {listing(others, most=4)}, as neither positive nor negative, scales the priors to "
            f"{number(share)} for {binary.positive} and {number(1 - share)} for {binary.negative}."
        ]


def own_score(plan: Plan, title: str) -> Score:
    options = plan.options
    scores = declared_scores(options.model_copy(update={"scores": options.scores or ["x"]}), plan.at())
    if [key(each.name) for each in scores] != ["x"] or scores[0].levels:
        problem = "A model has one numeric score, called x"
        raise SpecError(f"{problem}. To name it, write `scores: {{x: {{title: ...}}}}`.", "scores")
    return Score("x", title if scores[0].title == scores[0].name else scores[0].title, scores[0].sign)


def describe_normal(normal: Normal, digits: int) -> str:
    return f"normal with mean {number(normal.mean, digits)} and sd {number(normal.sd, digits)}"


def _distribution(given: ClassOptions) -> tuple[Any, str]:
    family = (given.distribution or "normal").lower()
    standard = family == "norm" and given.mean is None and given.sd is None
    if family in ("normal", "norm", "gaussian") and not given.params and not standard:
        if given.mean is None or given.sd is None:
            raise SpecError("A normal class needs both `mean` and `sd`. Add them, or give a `distribution`.")
        if given.sd < 1e-12 * abs(given.mean):
            raise SpecError("This sd is lost in the rounding of its mean. Shift the values towards 0.", "sd")
        return Normal(given.mean, given.sd), describe_normal(Normal(given.mean, given.sd), 15)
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
        own_score(plan, "x"),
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
