"""Which labels of an unknown table are positive, negative and competing."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from rocreport.base.errors import SpecError
from rocreport.base.names import key, listing, plural, quote, quoted, suggest
from rocreport.sources.options.source import SourceOptions, needs_positive
from rocreport.sources.study.columns import third_label
from rocreport.sources.study.scores import split
from rocreport.starter.table.first_spec import FirstSpec
from rocreport.starter.table.request import Answer, Doubt, Question, Request

_YES = re.compile(
    r"1|true|yes|y|pos(itive)?|case|event|\+|dea(d|th)|died|malignant|diseased?|ill|sick|abnormal"
)
_NO_EVENT = re.compile(
    r"0|false|no|none|no[ _-]?event|event[ _-]?free|cens(or(ed)?)?|alive|living|lost.*|withdr.*"
)
_UNKNOWN = re.compile(
    r"0\.5|-?9+|unk(nown)?|missing|unclear|uncertain|unsure|indeterminate|inconclusive|equivocal"
    r"|not (done|known|assessed|tested|evaluable|available)|-1|pending|draw|tie"
)
_MOST_ANSWERS = 6


def choose(spec: FirstSpec) -> str:
    """Sets `positive`, `negative` and `competing`, and returns the table's spelling of the positive label."""
    labels, request = spec.labels, spec.request
    sizes = dict(zip(labels.names, labels.sizes(spec.rows.weights).tolist(), strict=True))
    if (positive := request.positive) is None:
        positive = _positive_guess(sizes, spec.label.name)
        if needs_positive(sizes.keys() - _typos(sizes)):
            spec.comments["positive"] = "a guess: check that this is the class to detect"
            spec.told.append(f"Took {quote(positive)} as the positive class. If it is not, give --positive.")
    elif labels.index(positive) is None:
        remedy = suggest(positive, sizes, "labels")
        raise SpecError(f"The positive class {quote(positive)} is not among the labels. {remedy}")
    chosen = {"positive": positive} | _other_sides(sizes, positive, request)
    if len(chosen.get("negative", ())) > 1 and not request.negative:
        spec.comments["negative"] = "check that none of these is a typo"
        spec.told.append(f"Took {quoted(chosen['negative'])} together as the negative class.")
    if "competing" in chosen and not request.competing:
        spec.comments["competing"] = "a guess: events after which the positive one cannot happen"
        remedy = "If follow-up was only cut short there, give --negative for each label without an event."
        spec.told.append(f"Took {quoted(chosen['competing'])} as a competing event. {remedy}")
    spec.source |= chosen

    options = SourceOptions().model_copy(update=chosen | {"positive": [positive]})
    return split(options, list(sizes), (), partial(third_label, spec.rows, spec.label, labels)).positive[0]


def _positive_guess(sizes: Mapping[str, int], label: str) -> str:
    """Of two classes, the one with a name such as "yes", or else the rarer. With more, asks the user."""
    names = [name for name in sizes if name not in _typos(sizes)]
    if len(names) > 2:
        counted = listing(f"{quote(name)} ({sizes[name]:,})" for name in names)
        classes = plural(len(names), "class", "classes")
        problem = f"{quote(label)} has {classes}: {counted}. Say which is positive."
        if len(names) > _MOST_ANSWERS:
            raise SpecError(f"{problem} Give it with --positive, or give another column with --label.")
        likely = sorted(names, key=lambda name: not _YES.fullmatch(key(name)))
        answers = [Answer(f"the scores should detect {quote(name)}", [("positive", name)]) for name in likely]
        raise Question(Doubt(problem, answers, guess=False))
    named = [name for name in names if _YES.fullmatch(key(name))]
    if {*map(key, names)} == {"1", "2"}:  # Either may mean yes.
        named = []
    return named[0] if len(named) == 1 else min(reversed(names), key=lambda name: sizes[name])


def _other_sides(sizes: Mapping[str, int], positive: str, request: Request) -> dict[str, Any]:
    """The source's `negative` and `competing`, where there are more than two labels."""
    given = {key(name) for name in (positive, *request.competing)}
    others = [name for name in sizes if key(name) not in given]
    sides = {"negative": list(request.negative), "competing": list(request.competing)}
    if not request.negative and len(others) > 1 and not _typos(sizes).intersection(others):
        sides["negative"] = others
        if request.time and not request.competing:
            sides["negative"] = _censored(others)
            sides["competing"] = [name for name in others if name not in sides["negative"]]
        elif unknown := [name for name in others if _UNKNOWN.fullmatch(key(name))]:
            raise Question(_whether_negative(others, unknown))
    return {role: names for role, names in sides.items() if names}


def _censored(others: Sequence[str]) -> list[str]:
    """The labels that say that follow-up ended without any event."""
    if censored := [name for name in others if _NO_EVENT.fullmatch(key(name))]:
        return censored
    answers = []
    for name in others[:_MOST_ANSWERS]:
        competing = [("competing", other) for other in others if other != name]
        answers.append(Answer(f"only {quote(name)} means no event", competing))
    answers.append(Answer("they all do", [("negative", name) for name in others]))
    problem = f"{quoted(others)} may each mean that no event had happened yet, or a competing event."
    raise Question(Doubt(problem, answers, guess=False))


def _whether_negative(others: Sequence[str], unknown: Sequence[str]) -> Doubt:
    answers = [Answer("those rows count as negative", [("negative", name) for name in others])]
    if known := [name for name in others if name not in unknown]:
        answers.insert(0, Answer("those rows are to be left out", [("negative", name) for name in known]))
    return Doubt(f"The label {quoted(unknown, 'or')} looks like neither class.", answers, guess=False)


def _typos(sizes: Mapping[str, int]) -> set[str]:
    """Labels beyond the commonest two that occur once, or are another with punctuation after it.

    They are put into neither class, so that the build refuses them.
    """
    names = sorted(sizes, key=lambda name: -sizes[name])
    bare = [key(name).rstrip(".,;:?!*") for name in names]
    return {name for at, name in enumerate(names) if at > 1 and (sizes[name] == 1 or bare[at] in bare[:at])}
