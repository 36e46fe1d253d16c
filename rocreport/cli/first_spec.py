"""The spec that suits a table, with the comments that explain it and what to tell its user."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from ruamel.yaml import YAML

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.base.names import key, listing, plural, quote, quoted
from rocreport.cli import survey
from rocreport.cli.survey import Numbers
from rocreport.sources.options import SourceOptions
from rocreport.sources.rows import Rows
from rocreport.sources.scores import split
from rocreport.sources.slots import Column
from rocreport.spec.choice import is_risk, suited_jobs

_YES = ("yes", "y", "positive", "pos", "case", "event", "+")
_IF = {
    "fold": "if these are the folds of a cross-validation",
    "weight": "if these are sampling weights",
    "cluster": "if rows that share a value are not independent",
    "strata": "if these groups were sampled separately",
    "count": "if each row stands for this many cases",
}
_JOB_HINTS = {
    "threshold": [
        "# cutoff: youden  # the default; or a number, {sensitivity: 0.9}, {costs: {false_negative: 5}}, ...",
        "# prevalence: 0.1  # if it differs where the test will be used",
    ]
}


@dataclass
class FirstSpec:
    """`columns` are those of `rows` that may still become scores."""

    source: dict[str, Any]
    rows: Rows
    label: Column
    columns: list[Column]
    jobs: list[dict[str, Any]] = field(default_factory=list)
    comments: dict[str, str] = field(default_factory=dict)
    hints: list[str] = field(default_factory=list)
    told: list[str] = field(default_factory=list)

    def choose(self, sizes: Mapping[str, int], positive: str | None) -> None:
        """`sizes` has the number of rows in each class."""
        classes = list(sizes)
        numbers, faults = survey.numeric(self.rows, self.columns)
        long = survey.long_format(self.rows, self.columns, self.label, numbers)
        self._suggest_design([each for each in self.columns if not (long and each == long.id)])
        numbers = [each for each in numbers if each.column in self.columns]
        guessed = None if long else survey.predicted(self.rows, self.columns, classes)
        by_class = {} if long else self._by_class(classes, numbers)
        if self._choose_multiclass(classes, by_class, guessed) and positive is None:
            return
        positive = self._choose_sides(sizes, positive)
        if long:
            self._choose_models(long)
            return
        if by_class:
            numbers = self._only_the_positive_one(numbers, by_class, positive)
        elif guessed:
            numbers = self._without_confidence(numbers, guessed, len(classes))
        self._choose_scores(numbers, faults, guessed if len(classes) == 2 else None)

    def _suggest_design(self, columns: Sequence[Column]) -> None:
        for option, found in survey.design(self.rows, columns).items():
            self.hints.append(f"# {option}: {_yaml(found[0].name)}  # {_IF[option]}")
            self.columns = [each for each in self.columns if each not in found]
            self.told.append(
                f"Took {quote(found[0].name)} for no score. Switch on `{option}:` {_IF[option]}."
            )

    def _by_class(self, classes: Sequence[str], numbers: Sequence[Numbers]) -> dict[str, Numbers]:
        if found := survey.class_columns(classes, numbers):
            return found
        if items := survey.class_items(classes, numbers):
            found = dict(zip(classes, items, strict=True))
            pairs = listing(f"{each.name} for {quote(name)}" for name, each in found.items())
            self.told.append(f"Took {pairs}, by the order of the names. Check that, in the spec.")
        return found

    def _choose_multiclass(
        self, classes: Sequence[str], by_class: Mapping[str, Numbers], guessed: Column | None
    ) -> bool:
        """Logits need it even for two classes, since one of them alone is not the log odds."""
        are_logits = not all(each.is_share for each in by_class.values())
        if by_class and (len(classes) > 2 or are_logits):
            columns = {name: each.name for name, each in by_class.items()}
            scale = {"scale": "logit"} if are_logits else {}
            self.jobs.append({"kind": "multiclass", "probabilities": columns, **scale})
            what = "logits" if are_logits else "probabilities"
            self.told.append(f"Found {what} for {len(classes)} classes: {listing(columns.values())}.")
        elif guessed and len(classes) > 2:
            self.jobs.append({"kind": "multiclass", "predicted": guessed.name})
            self.told.append(f"Found the predicted class in {quote(guessed.name)}.")
        return bool(self.jobs)

    def _choose_sides(self, sizes: Mapping[str, int], positive: str | None) -> str:
        typos = _typos(sizes)
        if positive is None:
            real = [name for name in sizes if name not in typos]
            logical = set(map(key, real)) in ({"0", "1"}, {"false", "true"})
            named = [name for name in real if key(name) in (("1", "true") if logical else _YES)]
            rarest = min(reversed(real), key=lambda name: sizes[name])
            positive = named[0] if named and len(real) == 2 else rarest
            if not logical:
                self.comments["positive"] = "a guess: check that this is the class to detect"
                remedy = "If it is not, change `positive:` in the spec."
                self.told.append(f"Took {quote(positive)} as the positive class. {remedy}")
        self.source["positive"] = positive
        others = [name for name in sizes if key(name) != key(positive)]
        if len(others) > 1 and not typos.intersection(others):
            self.source["negative"] = others
            self.comments["negative"] = "check that none of these is a typo"
            self.told.append(f"Took {quoted(others)} together as the negative class.")
        return split(SourceOptions(**self.source), list(sizes), (), self._stray).positive[0]

    def _stray(self, names: list[str]) -> str:
        labels = self.rows.categories(self.label)
        code = min(map(labels.names.index, reversed(names)), key=lambda at: labels.sizes(None)[at])
        place = self.rows.place(int(np.argmax(labels.codes == code)), self.label)
        return f"{place}: {quote(labels.names[code])} is a third label."

    def _choose_models(self, long: survey.LongFormat) -> None:
        value = max(long.values, key=lambda each: (each.is_share, len(np.unique(each.known))))
        self.source["long"] = {"id": long.id.name, "name": long.name.name, "value": value.name}
        self.comments["long"] = "a row for each case and model"
        self.told.append(f"The table is in long format: a row for each {long.id.name} and {long.name.name}.")
        codes = self.rows.categories(long.name).codes
        scores = {
            model: Numbers(value.column, value.values[codes == at], value.has_limits)
            for at, model in enumerate(long.models)
        }
        self._write_scores({model: each for model, each in scores.items() if len(each.known)}, {})

    def _only_the_positive_one(
        self, numbers: Sequence[Numbers], by_class: Mapping[str, Numbers], positive: str
    ) -> list[Numbers]:
        own = [by_class[positive]] if all(each.is_share for each in by_class.values()) else []
        taken = {each.name for each in by_class.values()}
        return [*own, *(each for each in numbers if each.name not in taken)]

    def _without_confidence(self, numbers: Sequence[Numbers], guessed: Column, classes: int) -> list[Numbers]:
        doubtful = [each.name for each in numbers if survey.is_confidence(each, classes)]
        for name in doubtful:
            self.told.append(
                f"Left out {quote(name)}: it is never under {1 / classes:.2g}, so it looks like the "
                f"confidence in the class that {quote(guessed.name)} predicts. A score must be the "
                "probability of the positive class: for two classes, that is 1 minus the confidence "
                "wherever the prediction is negative."
            )
        return [each for each in numbers if each.name not in doubtful]

    def _choose_scores(
        self, numbers: Sequence[Numbers], faults: list[SpecError], guessed: Column | None
    ) -> None:
        labels = self.rows.categories(self.label, [self.source["positive"]])
        positive = labels.codes == labels.index(self.source["positive"])
        negative = ~positive & (labels.codes >= 0)

        def is_usable(each: Numbers) -> bool:
            known = ~np.isnan(each.values)
            has_both = (known & positive).any() and (known & negative).any()
            return bool(has_both and each.known.min() < each.known.max() and not each.is_id)

        ratings = {}
        if guessed:
            ratings[guessed.name] = [
                labels.names[labels.codes[side.argmax()]] for side in (negative, positive)
            ]
        numbers = [each for each in numbers if each.name not in ratings]
        scores = {each.name: each for each in numbers if is_usable(each)}
        self.told += [f"Left a column out. {each.message}" for each in faults]
        if skipped := [each.name for each in numbers if each.name not in scores]:
            self.comments["scores"] = f"left out as ids, empty or constant: {listing(skipped)}"
            self.told.append(f"Left out as ids, empty or constant: {listing(skipped)}.")
        if len(scores) + len(ratings) > limits.SCORES:
            self.told.append(
                f"Kept only the first columns, since a source has at most {limits.SCORES} scores."
            )
        if scores or ratings:
            self._write_scores(dict(list(scores.items())[: limits.SCORES - len(ratings)]), ratings)
        elif not self.jobs:
            problem = "The table has no numeric column to use as a score"
            raise faults[0] if faults else SpecError(f"{problem}. Add one, or write a spec with `levels:`.")

    def _write_scores(self, scores: Mapping[str, Numbers], ratings: Mapping[str, list[str]]) -> None:
        options: dict[str, dict[str, Any]] = {name: {} for name in scores}
        risks = []
        for name, each in scores.items():
            if each.has_limits:
                options[name]["limits"] = "rank"
                self.told.append(f"{name} has values beyond a detection limit, which are ranked.")
            elif each.is_logit:
                options[name]["scale"] = "logit"
                risks.append(name)
            elif is_risk(each.name, each.known):
                risks.append(name)
            elif each.known.min() < 0 and re.search("score|pred|output|margin|^z$", each.column.key):
                self.hints.append(f"# scores: {_yaml({name: {'scale': 'logit'}})}  # if these are log odds")
        options |= {name: {"levels": levels} for name, levels in ratings.items()}
        if time := next((name for name, each in scores.items() if each.is_follow_up), None):
            self.hints.append(f"# time: {_yaml(time)}  # with `horizon:`, if this is follow-up, not a score")
            self.told.append(f"If {quote(time)} is the follow-up, move it to `time:`, and add `horizon:`.")
        self.source["scores"] = options if any(options.values()) else list(options)
        self.hints.append("# direction: lower  # if low values point to the positive class")
        tests = [*ratings, *(name for name, each in scores.items() if len(np.unique(each.known)) == 2)]
        self.jobs[:0] = suited_jobs(list(options), [name for name in risks if name not in tests], tests)
        self.told.append(f"Found {plural(len(options), 'score')}: {listing(options)}.")

    def text(self, title: str) -> str:
        comments = {"label": "the true class", **self.comments}
        lines = [f"title: {_yaml(title)}", "auc_interval: logit", "", "sources:", "  data:"]
        for name, value in self.source.items():
            lines += _entry(name, value, comments.get(name))
        lines += [*(f"    {hint}" for hint in self.hints), "", "jobs:"]
        for job in self.jobs:
            lines.append(f"  - kind: {job['kind']}")
            for name, value in list(job.items())[1:]:
                is_risk_job = job["kind"] in ("calibration", "decision_curve")
                lines += _entry(name, value, "these look like risks" if is_risk_job else None)
            lines += [f"    {hint}" for hint in _JOB_HINTS.get(job["kind"], ())]
        return "\n".join([*lines, ""])


def _entry(name: str, value: Any, comment: str | None) -> list[str]:
    """The lines of one key of a source or a job."""
    remark = f"  # {' '.join(comment.split())}" if comment else ""
    if name in ("scores", "probabilities") and isinstance(value, dict):
        return [f"    {name}:{remark}", *(f"      {_yaml(at)}: {_yaml(each)}" for at, each in value.items())]
    return [f"    {name}: {_yaml(value)}{remark}"]


def _yaml(value: Any) -> str:
    """A value on one line."""

    def plain(each: Any) -> Any:
        if isinstance(each, dict):
            return {plain(name): plain(item) for name, item in each.items()}
        if isinstance(each, list):
            return list(map(plain, each))
        # Names match whatever their spacing, and a spec has no way to spell a control character.
        text = each if each.isprintable() else " ".join(each.split())
        return int(text) if re.fullmatch("0|[1-9][0-9]{0,9}", text) else text

    emitter, stream = YAML(), io.StringIO()
    emitter.default_flow_style, emitter.width = True, 1 << 30
    emitter.brace_single_entry_mapping_in_flow_sequence = True
    emitter.dump([plain(value)], stream)
    return stream.getvalue().strip()[1:-1]


def _typos(sizes: Mapping[str, int]) -> set[str]:
    """Further labels in a single row, or that differ by a stray stop. They are left to be refused."""
    names = sorted(sizes, key=lambda name: -sizes[name])
    bare = [key(name).rstrip(".,;:?!*") for name in names]
    return {name for at, name in enumerate(names) if at > 1 and (sizes[name] == 1 or bare[at] in bare[:at])}
