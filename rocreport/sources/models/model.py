"""Classes given by their distributions: stated in the spec, or fitted to a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rocreport.base.errors import SpecError
from rocreport.base.names import in_prose, key, listing, quoted
from rocreport.base.notes import Note, Provenance
from rocreport.base.numbers import number
from rocreport.sources.models.classes import class_priors, read_classes
from rocreport.sources.options.model import ClassOptions
from rocreport.sources.options.source import CLASS, needs_positive
from rocreport.sources.shape.plan import Plan
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.scores import Score, Sides, direction, side_name, split, subset
from rocreport.theory import regions
from rocreport.theory.bell import Bell
from rocreport.theory.distributions import Density
from rocreport.theory.log_ratio import LogRatio
from rocreport.theory.pair import Pair

# A Bayes error that may be off by more than this gets a note.
_DOUBTFUL = 1e-5
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@dataclass(frozen=True, eq=False)
class Space:
    """Multivariate normal classes, over `features`."""

    features: list[Score]
    bells: list[Bell]
    _ratios: dict[tuple[int, int], LogRatio] = field(default_factory=dict)

    def ratio(self, top: int, bottom: int) -> LogRatio:
        if (top, bottom) not in self._ratios:
            self._ratios[top, bottom] = LogRatio.of(self.bells[top], self.bells[bottom])
        return self._ratios[top, bottom]


@dataclass(frozen=True, eq=False)
class Model:
    """A distribution and a prior for each class.

    Classes of one variable have `densities`, and multivariate ones a `space`. `families` describe them.
    `own_notes` and `own_methods` go into every job. If `names` are the study's own words, `spellings` has
    those of the spec.
    """

    plan: Plan
    origin: str
    score: Score
    names: list[str]
    priors: list[float]
    families: list[str]
    densities: list[Density] = field(default_factory=list)
    space: Space | None = None
    own_notes: Sequence[Note] = ()
    own_methods: Sequence[str] = ()
    spellings: Sequence[str] = ()

    @property
    def name(self) -> str:
        return self.plan.name

    def in_words(self) -> "Model":
        """The model with its classes' titles from the dictionary as their names."""
        titles = self.plan.class_titles(self.names)
        if list(titles.values()) == self.names:
            return self
        plan = self.plan
        if sides := self.known_sides():
            negative = [titles[name] for name in sides.negative] if self.has_sides else None
            plan = plan.changed(positive=[titles[name] for name in sides.positive], negative=negative)
        return replace(self, plan=plan, names=list(titles.values()), spellings=self.names)

    def scores(self, names: Sequence[str] | None = None) -> list[Score]:
        return subset([self.score], names, self.name)

    def sides(self) -> Sides:
        return split(self.plan.options, self.names, self.plan.at(), lambda _: "There is a third class.")

    def known_sides(self) -> Sides | None:
        """The positive and negative classes, or None if none is positive. A misspelt class is refused."""
        options = self.plan.options
        if not options.positive and needs_positive(self.names):
            return None
        rest = self.plan.changed(negative=options.negative or ["rest"])
        return split(rest.options, self.names, self.plan.at(), str)

    @property
    def has_sides(self) -> bool:
        """Whether the source says of every class that it is positive, negative or left out."""
        sides = self.known_sides()
        return bool(sides and (self.plan.options.negative or len(sides.negative) == 1))

    @property
    def leading(self) -> list[int]:
        """The classes' indices, the positive ones first."""
        positive = sides.positive if (sides := self.known_sides()) else ()
        return sorted(range(len(self.names)), key=lambda at: self.names[at] not in positive)

    def along_score(self, classes: Sequence[int]) -> list[Density]:
        """The score's distribution in each of these classes.

        For multivariate classes, the score is the log likelihood ratio of the first to the second.
        """
        if self.space is None:
            return [self.densities[at] for at in classes]
        if len(classes) != 2:
            problem = f"has {len(classes)} multivariate classes to set apart"
            remedy = "Give the source one `positive` and one `negative` class, or use the kind `bayes`."
            raise SpecError(f"This needs one likelihood ratio, but {problem}. {remedy}")
        if (ratio := self.space.ratio(*classes)).is_constant:
            problem = f"The classes {quoted(self.names[at] for at in classes)} have the same distribution"
            raise SpecError(f"{problem}, so their likelihood ratio is always 1. Make them differ.")
        return ratio.densities

    def members(self) -> dict[str, tuple[Density, float]]:
        """The density and prior of each positive and negative class, with the priors scaled to sum to 1."""
        sides = self.sides()
        used = [self.names.index(name) for name in (*sides.positive, *sides.negative)]
        whole = sum(self.priors[at] for at in used)
        pairs = zip(used, self.along_score(used), strict=True)
        return {self.names[at]: (density, self.priors[at] / whole) for at, density in pairs}

    def binary(self, score: Score | None = None) -> Binary[Pair]:
        """Classes that are neither positive nor negative are left out, and the priors scaled up to match."""
        sides, members = self.sides(), self.members()
        positive, negative = (
            Density.mix([members[name][0] for name in side], [members[name][1] for name in side])
            for side in (sides.positive, sides.negative)
        )
        pair = Pair(positive, negative, sum(members[name][1] for name in sides.positive), self.score.sign)
        return Binary(self.score, pair, side_name(sides.positive), side_name(sides.negative))

    def provenance(self, *, two_sides: bool) -> Provenance:
        """`two_sides` says that the job set the positive classes against the negative ones."""
        described = [f"{name}, {family}" for name, family in self._described()[:12]]
        if self.names[12:]:
            described.append(f"and {len(self.names) - 12} more")
        methods = [*self.own_methods, f"The class distributions were: {'; '.join(described)}."]
        if self.space and two_sides:
            methods.append(self.ratio_sentence(*self.members()))
        excluded = self._excluded() if two_sides else []
        notes = [*self.own_notes, *(Note("classes-excluded", sentence) for sentence in excluded)]
        return Provenance(self.name, notes, [*methods, *excluded])

    def ratio_sentence(self, top: str, bottom: str) -> str:
        """The methods' sentence on how the score of two multivariate classes is distributed."""
        score = f"The score was the natural log of the likelihood ratio of {top} to {bottom}"
        if self.along_score([self.names.index(top), self.names.index(bottom)])[0].normal:
            return f"{score}, which is normal, since the classes share a covariance."
        return f"{score}, distributed as found by inverting its moment generating function (Rice, 1980)."

    def _described(self) -> list[tuple[str, str]]:
        classes = zip(self.names, self.families, self.priors, strict=True)
        return [(name, f"{family}, prior {number(prior)}") for name, family, prior in classes]

    def facts(self) -> list[tuple[str, str]]:
        facts = self._described()
        if (sides := self.known_sides()) and self.space is None:
            positive = f"{in_prose(side_name(sides.positive))}, the positive class"
            facts.append(("Direction", direction([self.score], positive)))
        return facts

    def _excluded(self) -> list[str]:
        """A sentence on the classes that a two-class job left out, if there are any."""
        sides, binary = self.sides(), self.binary()
        if not (others := [name for name in self.names if name not in sides.positive + sides.negative]):
            return []
        share = binary.curve.prevalence
        return [
            f"Leaving out {listing(others, most=4)}, as neither positive nor negative, scales the priors to "
            f"{number(share)} for {binary.positive} and {number(1 - share)} for {binary.negative}."
        ]


def _solver_notes(densities: list[Density], priors: list[float]) -> list[Note]:
    """A note, if the solved Bayes error of these classes may be inexact."""
    if all(density.normal for density in densities):
        return []
    if (doubt := regions.doubt(densities, priors)) < _DOUBTFUL:
        return []
    problem = "These classes crowd too closely around a point, or alternate too finely, to be solved exactly"
    return [Note("solver-unsure", f"{problem}. Probabilities may be off by about {number(doubt, 1)}.")]


def own_score(plan: Plan, title: str) -> Score:
    """The score x of a model in one dimension. `title` is its default title."""
    scores = plan.scores or plan.changed(scores=["x"]).scores
    if [key(score.name) for score in scores] != ["x"] or scores[0].levels:
        problem = "A model has one numeric score, called x"
        raise SpecError(f"{problem}. To name it, write `scores: {{x: {{title: ...}}}}`.", "scores")
    return replace(scores[0], name="x", title=_title(plan, "x", title))


def own_features(plan: Plan, titles: Sequence[str]) -> list[Score]:
    """The axes of a multivariate model, x1, x2 and so on, with the titles that its `scores` give them."""
    names = [f"x{at + 1}" for at in range(len(titles))]
    if any(key(score.name) not in ("x", *names) for score in plan.scores):
        problem = f"This model's axes are {listing(names, most=3)}, and its score is x"
        raise SpecError(f"{problem}. To name them, write `scores: {{x1: {{title: ...}}}}`.", "scores")
    return [Score(name, _title(plan, name, title)) for name, title in zip(names, titles, strict=True)]


def ratio_score(plan: Plan) -> Score:
    """The score of a multivariate model."""
    is_reversed = any(key(score.name) == "x" and score.sign < 0 for score in plan.scores)
    if is_reversed or plan.options.direction == "lower":
        problem = "The score of multivariate classes is the log likelihood ratio"
        raise SpecError(f"{problem}, which is higher for positives. Remove `direction`.", "direction")
    return Score("x", _title(plan, "x", "Log likelihood ratio"))


def _title(plan: Plan, name: str, default: str) -> str:
    """The title that the spec gives a score, or else the default."""
    titles = {key(score.name): score.title for score in plan.scores if score.title != score.name}
    return titles.get(name, default)


def stated(plan: Plan, classes: dict[str, ClassOptions]) -> Model:
    """The model of a source with `classes`."""
    distributions, families = read_classes(classes)
    names, priors, origin = list(classes), class_priors(classes), "stated distributions"
    if bells := [bell for bell in distributions if isinstance(bell, Bell)]:
        titles = [f"x{at + 1}".translate(_SUBSCRIPTS) for at in range(len(bells[0].mean))]
        space = Space(own_features(plan, titles), bells)
        model = Model(plan, origin, ratio_score(plan), names, priors, families, space=space)
    else:
        densities = [density for density in distributions if isinstance(density, Density)]
        notes = _solver_notes(densities, priors)
        model = Model(plan, origin, own_score(plan, "x"), names, priors, families, densities, own_notes=notes)
    model.known_sides()  # Refuses a misspelt class.
    return model


def inherit(plan: Plan, parent: Plan, sign: int) -> Plan:
    """The plan, with its parent's classes, direction and words where it gives none of its own."""
    classes = {CLASS: parent.dictionary[parent.options.label_name or CLASS]}
    plan = plan.changed(
        unit=plan.options.unit or parent.options.unit,
        dictionary=classes | plan.options.dictionary,
        match=parent.options.match,
    )
    if not plan.options.positive:
        plan = plan.changed(
            positive=parent.options.positive, negative=plan.options.negative or parent.options.negative
        )
    return plan.changed(direction=plan.options.direction or ("higher" if sign > 0 else "lower"))
