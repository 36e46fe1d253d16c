"""Tests between scores and between groups, on any measure that their parts have estimated."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import chain, combinations
from typing import Any, cast

import numpy as np

from rocreport.base.names import listing
from rocreport.base.notes import Note
from rocreport.jobs.shared.breakdown import ScorePart
from rocreport.jobs.shared.nested import against_testing
from rocreport.jobs.shared.parts import Part, Split
from rocreport.results.result import Result
from rocreport.results.tidy import EQUALISED_ODDS, PARITY, Record, Tidy, from_records
from rocreport.sources.stores.counted import TooManySums
from rocreport.sources.study.scores import Score
from rocreport.stats.intervals import mover
from rocreport.stats.intervals.gaps import Gap
from rocreport.stats.intervals.joint import Difference, Joint, holm
from rocreport.stats.intervals.rechosen import Chooser, Rechosen
from rocreport.stats.measures.base import BaseMeasure, CellMeasure
from rocreport.stats.subjects import AnySubject, Repeated

Pair = tuple[Part, Part]
# The keys of a comparison that a score has under `versus`.
VERSUS = ("difference", "difference_se", "difference_ci", "p", "p_holm", "p_adjusted", "non_inferior")
# With more groups than this, the pairs are too many to read, and Holm's correction leaves them no power.
MOST_PAIRED_GROUPS = 50


def with_holm(family: list[Record], adjusted: str = "p_holm") -> list[Record]:
    """Adds Holm's adjusted p-value to each test of a family, under the key `adjusted`."""
    for test, p in zip(family, holm([test["p"] for test in family]), strict=True):
        test[adjusted] = p
    return family


def _non_inferior(difference: Difference, measure: BaseMeasure, margin: float | None) -> bool | None:
    """Whether the interval's worse end lies within the margin."""
    low, high = difference.difference_ci or (0, 0)
    if margin is None or low == high:
        return None
    return low >= -margin if measure.better > 0 else high <= margin


def _bare(subjects: Sequence[AnySubject], pairs: Sequence[tuple[int, int]]) -> list[Difference]:
    """The differences, without intervals or tests."""
    values = np.array([subject.value for subject in subjects], float).tolist()
    return [Difference(None if np.isnan(gap := values[a] - values[b]) else gap) for a, b in pairs]


def _error_rates(measures: Mapping[str, BaseMeasure]) -> list[str]:
    """The names of a rate among positives and one among negatives at the same cut-off, or [] without both."""
    rates = {
        measure.paired_test: (name, measure.cutoff)
        for name, measure in reversed(list(measures.items()))
        if isinstance(measure, CellMeasure)
    }
    pair = [rates[test] for test in ("mcnemar_of_positives", "mcnemar_of_negatives") if test in rates]
    return [name for name, _ in pair] if pair[1:] and pair[0][1] == pair[1][1] else []


@dataclass
class Comparisons:
    """The tests on some measures: between `scores`, between pairs of `groups`, and across all groups.

    `p_holm` is corrected over the pairs of one measure, for groups within one score. `p_adjusted` is
    corrected over all of `scores`, or of `heterogeneity`. `scores` is None if they are not compared.
    `gaps` lie between the highest and lowest group, and `equalised_odds` is the larger error-rate gap.
    """

    split: Split[Any]
    choosers: Mapping[ScorePart, Chooser] | None = None
    untested: Collection[str] = ()
    scores: list[Record] | None = None
    groups: list[Record] = field(default_factory=list)
    heterogeneity: list[Record] = field(default_factory=list)
    gaps: list[Record] = field(default_factory=list)
    equalised_odds: list[Record] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        split: Split[Any],
        measures: Sequence[str],
        margins: Mapping[str, float] | None = None,
        *,
        between_scores: Sequence[str] | None = None,
        most_groups: int = MOST_PAIRED_GROUPS,
        choosers: Mapping[ScorePart, Chooser] | None = None,
        untested: Collection[str] = (),
        gaps: Sequence[str] = (),
    ) -> "Comparisons":
        """Compares scores and groups on the `measures`, or scores on `between_scores` if that is given.

        Between scores, an `untested` measure gets a difference but no interval or test. The measures in
        `gaps`, and the share flagged, get a gap between groups even if they are not among `measures`.
        """
        comparisons, count = cls(split, choosers, untested), len(split.groups)
        if of_scores := measures if between_scores is None else between_scores:
            comparisons.scores = comparisons._compare_scores(of_scores, margins or {})
            comparisons._add_versus()
        if count > 1:
            for whole in split.whole:
                tested = [name for name in measures if name in whole.measures]
                comparisons._compare_groups(whole, tested, gaps, in_pairs=count <= most_groups)
            with_holm(comparisons.heterogeneity, "p_adjusted")
            comparisons.notes += comparisons._untested_groups()
        return comparisons

    def _untested_groups(self) -> Iterator[Note]:
        measures = {name: measure for part in self.split.whole for name, measure in part.measures.items()}
        count = len(self.split.groups)
        tested = {test["measure"]: measures[test["measure"]] for test in self.heterogeneity}
        if nouns := listing((measure.noun for measure in tested.values() if measure.grows_by_chance), "or"):
            reason = "chance alone makes it larger in a smaller group"
            yield Note("group-undefined", f"Groups are not tested on the {nouns}, since {reason}.")
        sizes = [
            test["n_groups"] for test in self.heterogeneity if not tested[test["measure"]].grows_by_chance
        ]
        # Those without any label have a note of their own.
        unlabelled = sum(parts[0].is_unlabelled for parts in self.split.groups.values())
        if (untested := count - min(sizes, default=count)) > unlabelled:
            problem = "Groups without an interval stay out of the tests across groups"
            yield Note("group-undefined", f"{problem}: up to {untested} of {count}.")

    def _add_versus(self) -> None:
        """Gives each score its differences from the reference, under its own name."""
        if self.split.reference is None:
            return
        parts = {part.name: part for part in self.split.whole}
        for test in self.scores or ():
            versus = parts[test["a"]].values.setdefault("versus", {})
            versus[test["measure"]] = {name: test[name] for name in VERSUS}

    def extend_intervals(self, name: str) -> None:
        """Widens the intervals of one measure's differences to MOVER's, from the parts' own intervals."""
        parts = [part for part in self.split.whole if name in part.measures]
        places = {part.name: at for at, part in enumerate(parts)}
        joint = parts[0].estimator.unrecorded().paired([part.mean(part.measures[name]) for part in parts])
        for test in (test for test in self.scores or () if test["measure"] == name):
            a, b = places[test["a"]], places[test["b"]]
            estimates = parts[a].estimates[name], parts[b].estimates[name]
            test["difference_ci"] = mover.extended(joint.difference(a, b), *estimates)
        self._add_versus()

    def _compare_scores(self, measures: Sequence[str], margins: Mapping[str, float]) -> list[Record]:
        parts, reference = self.split.whole, self.split.reference
        pairs = list(combinations(parts, 2))
        if reference is not None:
            pairs = [(part, parts[reference]) for part in parts if part is not parts[reference]]
        by_pair: dict[tuple[str, Part, Part], Record] = {}
        for batch in _on_the_same_rows(pairs):
            try:
                by_pair |= self._differences(batch, measures, margins)
            except TooManySums:  # Many scores have more combinations than can be counted, but two do not.
                for pair in batch:
                    by_pair |= self._differences([pair], measures, margins)
        families = ([by_pair[name, a, b] for a, b in pairs if (name, a, b) in by_pair] for name in measures)
        tests = [test for family in families for test in with_holm(family)]
        untested = dict.fromkeys(
            f"{a.title} against {b.title}"
            for (name, a, b), record in by_pair.items()
            if record["p"] is None and not (a.measures[name].grows_by_chance and a.table.plan.repeat)
            if name not in self.untested
        )
        if untested and not any(note.code == "paired-test-skipped" for note in self.notes):
            problem = f"No variance can be estimated for {listing(untested, most=3)}"
            by = pairs[0][0].table.plan.repeated_by
            remedy = f"If the scores have different {by}s, put them in one column and compare them with `by`."
            advice = remedy if by in ("reader", "run") else ""
            self.notes.append(Note("interval-undefined", f"{problem}, so some tests are missing.", advice))
        return with_holm(tests, "p_adjusted")

    def _differences(
        self, pairs: Sequence[Pair], measures: Sequence[str], margins: Mapping[str, float]
    ) -> dict[tuple[str, Part, Part], Record]:
        parts: list[Any] = list(dict.fromkeys(part for pair in pairs for part in pair))
        view, tests = parts[0].table.sharing([score for part in parts for score in part.scores]), {}
        if view.having and any(view.binary(part.score).tally != part.binary.tally for part in parts):
            problem = f"Each paired comparison uses only the {view.plan.unit} that have both scores"
            effect = "so its difference need not equal that of the two estimates listed"
            self.notes.append(Note("paired-rows", f"{problem}, {effect}."))
        compare: Callable[..., list[Difference]] = parts[0].estimator.between_scores
        if self.choosers and view.plan.repeat:
            compare = partial(self._over_repeats, compare)
        elif self.choosers:
            choosers, shared = [self.choosers[part] for part in parts], [part.cases(view) for part in parts]
            compare = Rechosen(parts[0].estimator, choosers, shared).between_scores
        for name in measures:
            able = [part for part in parts if name in part.measures]  # A model may give only its calls.
            place = {part: at for at, part in enumerate(able)}
            if not (places := {(a, b): (place[a], place[b]) for a, b in pairs if a in place and b in place}):
                continue
            subjects = [part.mean(part.measures[name], view) for part in able]
            method = _bare if name in self.untested else compare
            if name == able[0].flagged and self.choosers and able[0].flags_unlabelled(view):
                method = able[0].estimator.between_scores  # Resamples of the labelled rows miss the others.
            differences = method(subjects, list(places.values()))
            for (a, b), difference in zip(places, differences, strict=True):
                test = {"measure": name, "a": a.name, "b": b.name, "n": subjects[0].sample.size}
                needs, confidence = a.measures[name].needs, a.estimator.confidence
                if note := against_testing(view, [*a.scores, *b.scores], needs, confidence):
                    difference = Difference(difference.difference)
                    self.notes.append(note)
                verdict = _non_inferior(difference, a.measures[name], margin := margins.get(name))
                tests[name, a, b] = test | vars(difference) | {"non_inferior": verdict, "margin": margin}
        return tests

    def _over_repeats(
        self,
        compare: Callable[..., list[Difference]],
        subjects: Sequence[Repeated],
        pairs: Sequence[tuple[int, int]],
    ) -> list[Difference]:
        """Skips tests at chosen cut-offs, since no published method re-chooses them over repeats."""
        if subjects[0].measure.needs != "cutoff":
            return compare(subjects, pairs)
        text = "The scores are not tested against each other at cut-offs that were chosen on these same data."
        self.notes.append(Note("paired-test-skipped", text, "Give each score a fixed `cutoff`."))
        return _bare(subjects, pairs)

    def _compare_groups(
        self, whole: Part, tested: Sequence[str], gaps: Sequence[str], *, in_pairs: bool
    ) -> None:
        parts, estimator = self.split.groups_of(whole), whole.estimator
        flagged = [whole.flagged] if whole.flagged else []
        rates = _error_rates({name: whole.measures[name] for name in tested})
        criteria = dict.fromkeys(flagged, PARITY) | dict.fromkeys(rates, EQUALISED_ODDS)
        score, together = {"score": whole.name} if whole.name else {}, []
        for name in dict.fromkeys([*tested, *flagged, *gaps]):
            subjects, of = [part.mean(part.measures[name]) for part in parts], score | {"measure": name}
            joint = (estimator if name in tested else estimator.unrecorded()).between_groups(subjects)
            if name in tested:
                self._test_groups(of, parts, subjects, joint, in_pairs=in_pairs)
            gap = partial(estimator.gap, subjects, [part.estimates[name] for part in parts], joint)
            self.gaps.append(of | vars(gap()) | _extremes(parts, joint) | {"criterion": criteria.get(name)})
            together += [gap(len(rates))] if name in rates else []
        if together:
            self.equalised_odds.append(score | _larger(together))

    def _test_groups(
        self,
        of: Record,
        parts: Sequence[Part],
        subjects: Sequence[AnySubject],
        joint: Joint,
        *,
        in_pairs: bool,
    ) -> None:
        overall, count = parts[0].estimator.across_groups(subjects, joint)
        self.heterogeneity.append(of | asdict(overall) | {"p_adjusted": None, "n_groups": count})
        pairs = list(combinations(range(len(parts) if in_pairs else 0), 2))
        tested = zip(pairs, joint.differences(pairs), strict=True)
        tests = [{"a": parts[a].group, "b": parts[b].group, **vars(test)} for (a, b), test in tested]
        self.groups += with_holm([of | test for test in tests])

    def added_to(self, result: Result) -> Result:
        """The result, plus the tests as values and as frames, and their notes and methods."""
        tests = {"comparisons": self.scores or []} if self.scores is not None else {}
        if self.split.groups:
            tests.update(group_comparisons=self.groups, heterogeneity=self.heterogeneity, gaps=self.gaps)
        tests |= {EQUALISED_ODDS: self.equalised_odds} if self.equalised_odds else {}
        frames = {name: from_records(records) for name, records in tests.items() if records}
        tests = ({"comparisons": []} if tests and result.tidy.scores else {}) | tests
        tidy = replace(result.tidy, frames={**result.tidy.frames, **frames})
        notes, methods = [*result.notes, *self.notes], [*result.sentences, *self._methods(tidy)]
        return replace(result, values={**result.values, **tests}, notes=notes, methods=methods, tidy=tidy)

    def _methods(self, tidy: Tidy) -> Iterator[str]:
        by, scores = tidy.by, f"{tidy.score_noun}s"
        if self.scores and self.scores[1:]:
            yield f"The p-values between {scores} were adjusted across all pairs and measures (Holm, 1979)."
        if self.heterogeneity[1:]:
            yield f"The tests of all groups of {by} were adjusted across {scores} and measures (Holm, 1979)."
        if len(self.groups) > len(self.heterogeneity):
            yield f"Pairs of groups were adjusted within each {tidy.score_noun} and measure (Holm, 1979)."
        if sizes := [gap["n_groups"] for gap in self.gaps if gap["gap_ci"]]:
            yield (
                "The intervals for the gap and the ratio between the highest group and the lowest combine "
                "the groups' own limits, pair by pair (Zou and Donner, 2008; Donner and Zou, 2012)."
            )
        if across := listing(
            ["all pairs"] * (max(sizes, default=0) > 2)
            + ["the two rates of equalised odds"] * bool(sizes and self.equalised_odds)
        ):
            yield (
                f"The limit that lies towards equality has Bonferroni's correction across {across} "
                "(Dunn, 1961), and the other needs none (Berger, 1982)."
            )


def _extremes(parts: Sequence[Part], joint: Joint) -> Record:
    """The groups that a gap lies between, unless all are equal, and the number that have a value."""
    values = joint.values
    ranked = [at for at in values.argsort(kind="stable") if not np.isnan(values[at])]
    differ = bool(ranked) and values[ranked[0]] < values[ranked[-1]]
    lowest, highest = (parts[ranked[end]].group if differ else None for end in (0, -1))
    return {"highest": highest, "lowest": lowest, "n_groups": len(ranked)}


def _larger(gaps: Sequence[Gap]) -> Record:
    """The largest of some gaps, whose limits are the largest of theirs."""
    sizes, limits = [gap.gap for gap in gaps], [gap.gap_ci for gap in gaps]
    return {
        "gap": None if None in sizes else max(cast(list[float], sizes)),
        "gap_ci": None if None in limits else tuple(np.array(limits).max(axis=0).tolist()),
    }


def _on_the_same_rows(pairs: Sequence[Pair]) -> list[list[Pair]]:
    """The pairs, in batches that can share one covariance."""
    gapped = {part: part.table.sharing(part.scores).having for part in dict.fromkeys(chain(*pairs))}
    batches: dict[frozenset[Score], list[Pair]] = {}
    for a, b in pairs:
        batches.setdefault(frozenset(gapped[a] + gapped[b]), []).append((a, b))
    return list(batches.values())
