"""A source's scores, and its classes split into positive and negative."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from rocreport.base.errors import Keys, SpecError, raise_all
from rocreport.base.names import key, listing, quote, quoted, suggest
from rocreport.base.scores import ScoreLabel
from rocreport.base.terms import spell_option
from rocreport.sources.cells.column import Column
from rocreport.sources.options.dictionary import Dictionary
from rocreport.sources.options.score import Logit, Scale, ScoreOptions
from rocreport.sources.options.source import SourceOptions
from rocreport.stats.arrays import Floats

# The usual spellings of yes and of no.
MEANINGS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "positive", "pos", "+"), "yes"),
    **dict.fromkeys(("0", "false", "f", "no", "n", "negative", "neg", "-"), "no"),
}


def _as_typed(values: Floats) -> Floats:
    """Removes floating-point error from short decimals: 0.07 * 100 must be 7, to equal a typed cell."""
    short = np.round(values, 12)
    return np.where(np.abs(short - values) <= 2 * np.spacing(np.abs(values)), short, values)


@dataclass(frozen=True)
class Score(ScoreLabel):
    """A score's column, with the place in the spec that names it and the options that it has there.

    A derived score has `inputs`, and no column in the table. `reads` names a column other than `name`.
    """

    at: Keys = ()
    use: ScoreOptions = field(default_factory=ScoreOptions, compare=False)
    scale: Scale = "probability"
    limits: bool = False
    level_titles: tuple[str, ...] = ()
    inputs: tuple["Input", ...] = field(default=(), compare=False)
    reads: str | None = field(default=None, kw_only=True)

    @property
    def is_cross_validated(self) -> bool:
        """Whether it is a derived score that is fitted on its own source, one fold at a time."""
        return bool(self.inputs) and not self.use.fit_on

    @property
    def column(self) -> Column:
        unclear = tuple(self.use.indeterminate or ())
        name = self.reads or self.name
        return Column(
            name, self.at, not self.levels, self.scale == "percent", self.limits, unclear, is_score=True
        )

    @property
    def predicted(self) -> Column | None:
        """The column of predicted classes, if the score's own holds the confidence in those."""
        name = self.use.confidence_in
        return None if name is None else Column(name, (*self.at, "confidence_in"))

    def to_risk(self, values: Floats) -> Floats:
        """Values in the column's units as probabilities. It keeps their order, ignoring `direction`."""
        if self.scale == "logit":
            return np.asarray(expit(values))
        return np.clip(_as_typed(values / 100) if self.scale == "percent" else values, 0.0, 1.0)

    @property
    def label(self) -> ScoreLabel:
        return ScoreLabel(self.name, self.title, self.sign, self.level_titles or self.levels, unit=self.unit)

    def stored(self, value: float | None) -> float | str | None:
        """A cut-off as the results hold it: a rating's by its name."""
        if not self.levels or value is None:
            return value
        return self.levels[int(value)] if math.isfinite(value) else None


class Input(NamedTuple):
    """A column that a derived score is fitted on. Unless it `is_declared` as a score, it may hold text."""

    score: Score
    as_logit: bool
    is_declared: bool

    @property
    def column(self) -> Column:
        return replace(self.score.column, numeric=self.score.column.numeric and self.is_declared)


def declared_scores(options: SourceOptions, dictionary: Dictionary, at: Keys) -> list[Score]:
    given = options.scores or []
    scores: dict[str, Score] = {}
    for index, name in enumerate(given):
        use = (given[name] if isinstance(given, dict) else None) or ScoreOptions()
        place = (*at, "scores", name if isinstance(given, dict) else index)
        # A cut-off on "confidence" would read as one on the column's own values.
        title = use.title or "risk from " * bool(use.confidence_in) + dictionary.title(name)
        if title in scores:
            raise SpecError(f"Two scores have the title {quote(title)}. Give each its own.", *place)
        if use.confidence_in and key(use.confidence_in) in (key(options.label_name), key(name)):
            problem = f"{quote(use.confidence_in)} holds the true class or the score itself"
            raise SpecError(f"{problem}. Give the column of predicted classes.", *place, "confidence_in")
        is_lower = (use.direction or options.direction) == "lower" and not use.confidence_in
        sign, levels = -1 if is_lower else 1, tuple(use.levels or ())
        titles, unit = tuple(dictionary.values(name, levels).values()), dictionary[name].unit or ""
        reads = options.column_of(name) if use.at else None
        scores[title] = Score(
            name, title, sign, levels, place, use, use.scale, bool(use.limits), titles, unit=unit, reads=reads
        )
    declared = list(scores.values())
    return [_derived(one, declared, options, dictionary) if one.use.derived_by else one for one in declared]


def _derived(
    score: Score, declared: Sequence[Score], options: SourceOptions, dictionary: Dictionary
) -> Score:
    """The score with its inputs. It is a risk, whatever the source's direction."""
    use, at = score.use, (*score.at, score.use.derived_by or "")
    if options.type in ("classes", "fit"):
        raise SpecError("A fit needs rows, but this source is a model. Draw some with `sample`.", *at)
    known, inputs = {key(own.name): own for own in declared}, dict[str, Input]()
    roles = {"label": options.label_name, "time": options.end, "cluster": options.cluster}
    barred = {key(name): role for role, name in roles.items() if name}
    for index, item in enumerate(use.combine or [Logit(logit=use.recalibrate or "")]):
        name, place = item.logit if isinstance(item, Logit) else item, (*at, index) if use.combine else at
        if key(name) == key(score.name):
            problem = f"{quote(name)} would be made from itself"
            raise SpecError(f"{problem}. Give the new score another name.", *place)
        if key(name) in inputs:
            raise SpecError(f"{quote(name)} is given twice. Remove one.", *place)
        if role := barred.get(key(name)):
            problem = f"{quote(name)} is the source's `{role}`, so it cannot predict"
            raise SpecError(f"{problem}. Remove it.", *place)
        sign, unit = -1 if options.direction == "lower" else 1, dictionary[name].unit or ""
        own = known.get(key(name)) or Score(name, dictionary.title(name), sign, at=place, unit=unit)
        if own.use.derived_by:
            problem = f"{quote(name)} is itself fitted, and its values have seen the other folds' labels"
            raise SpecError(f"{problem}. Name its columns in its place.", *place)
        inputs[key(name)] = Input(own, isinstance(item, Logit), key(name) in known)
    return replace(score, sign=1, inputs=tuple(inputs.values()))


def subset(scores: Sequence[Score], names: Sequence[str] | None, source: str) -> list[Score]:
    known, mistakes = {key(score.name): score for score in scores}, []
    for at, name in enumerate(names or ()):
        if key(name) not in known:
            problem = f"{quote(name)} is not among the scores of the source {quote(source)}"
            remedy = suggest(name, (score.name for score in scores), "scores")
            mistakes.append(SpecError(f"{problem}. {remedy}", "scores", at))
    raise_all(mistakes)
    return list(scores) if names is None else [known[name] for name in dict.fromkeys(map(key, names))]


@dataclass(frozen=True)
class Sides:
    """Which of a source's classes are positive and which negative. `competing` ones are in neither."""

    positive: tuple[str, ...]
    negative: tuple[str, ...]
    competing: tuple[str, ...] = ()


def side_name(classes: Sequence[str]) -> str:
    return listing(classes, "or", most=4)


def direction(scores: list[Score], positive: str) -> str:
    lower = [score.title for score in scores if score.sign < 0]
    if len(lower) in (0, len(scores)):
        return f"{'Lower' if lower else 'Higher'} values point to {positive}"
    return f"Higher values point to {positive}, but lower ones for {listing(lower, most=4)}"


def _implied_positive(names: Sequence[str], at: Keys, stray: Callable[[list[str]], str]) -> str:
    """1 or true, where the labels are 0/1 or true/false."""
    known = {key(name): name for name in names}
    for no, yes in (("0", "1"), ("false", "true")):
        if known.keys() == {no}:
            problem = f"There is no positive class: every label is {quoted(names)}"
            raise SpecError(f"{problem}. Give rows of both.", *at)
        if known.keys() <= {no, yes}:
            return known.get(yes, yes)
        if len(odd := known.keys() - {no, yes}) == 1 and len(known) == 3:
            remedy = f"Correct it, or add {spell_option('positive')} and {spell_option('negative')}."
            raise SpecError(f"{stray([known[odd.pop()]])} {remedy}", *at)
    problem = f"The source does not say which class is positive, and its labels are {quoted(names)}"
    remedy = f"Add {spell_option('positive')} with the one that the scores should detect."
    raise SpecError(f"{problem}. {remedy}", *at)


def split(options: SourceOptions, names: Sequence[str], at: Keys, stray: Callable[[list[str]], str]) -> Sides:
    """Splits the labels into sides. `stray` describes where the rarest of some labels is, for an error."""
    match = options.spelling
    known = {match(name): name for name in names}

    def find(role: str, wanted: Sequence[str]) -> tuple[str, ...]:
        for index, name in enumerate(wanted):
            if match(name) not in known:
                problem = f"The {role} class {quote(name)} is not among the labels"
                raise SpecError(f"{problem}. {suggest(name, names, 'labels')}", *at, role, index)
        return tuple(known[match(name)] for name in wanted)

    competing = find("competing", options.competing or ())
    others = [name for name in names if name not in competing]
    positive = find("positive", options.positive or [_implied_positive(others, at, stray)])
    is_rest = options.negative == ["rest"] and "rest" not in known
    negative = () if is_rest else find("negative", options.negative or ())
    roles = {"positive": positive, "negative": negative, "competing": competing}
    for first, second in combinations(roles, 2):
        if both := sorted(set(roles[first]) & set(roles[second])):
            raise SpecError(f"{quoted(both)} is both {first} and {second}. Keep one.", *at, second)
    if negative:
        return Sides(positive, negative, competing)
    rest = [name for name in others if name not in positive]
    if not rest and not competing:
        problem = f"There is no negative class: every label is {quoted(names, 'or')}. Give both classes"
        remedy = f"One spelt like a missing value, such as NA, must be named in {spell_option('negative')}."
        raise SpecError(f"{problem}. {remedy}", *at)
    if len(rest) > 1 and not is_rest:
        remedy = f"Correct it, or add {spell_option('negative')} with one label, a list, or `rest`."
        raise SpecError(f"{stray(rest)} Besides the positive class there are {quoted(rest)}. {remedy}", *at)
    if is_rest:
        _refuse_respelt(positive, rest, options, at)
    return Sides(positive, tuple(rest), competing)


def _refuse_respelt(positive: Sequence[str], rest: Sequence[str], options: SourceOptions, at: Keys) -> None:
    """`rest` would make a negative of TRUE beside 1, or of "Poor." beside "Poor"."""

    def meaning(name: str) -> str:
        bare = options.spelling(name).strip(".,;:?!'\"") or name
        return MEANINGS.get(bare.lower(), bare)

    for name, other in product(positive, rest):
        if meaning(name) == meaning(other):
            problem = f"The label {quote(other)} looks like another spelling of {quote(name)}"
            remedy = "Add it to `positive`, or list the negative labels in place of `rest`."
            raise SpecError(f"{problem}, but `rest` would count it as negative. {remedy}", *at, "negative")
