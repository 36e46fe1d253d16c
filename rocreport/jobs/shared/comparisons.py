"""Comparisons of scores and of groups, on any measure that their parts have estimated."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import combinations
from typing import Any

from rocreport.base.names import listing
from rocreport.base.notes import Note
from rocreport.base.numbers import level, p_value
from rocreport.jobs.shared.breakdown import Breakdown, Part
from rocreport.results.result import Estimate, Sentence
from rocreport.sources.shape.stores import NeedsRows
from rocreport.sources.study.scores import Score
from rocreport.stats.intervals.joint import Difference, holm
from rocreport.stats.measures.base import Measure

Test = dict[str, Any]
Pair = tuple[Part, Part]

# With more groups than this, the pairs are too many to read, and Holm's correction leaves them no power.
MOST_PAIRED_GROUPS = 50


def _with_holm(family: list[Test], given: str = "p", adjusted: str = "p_holm") -> list[Test]:
    for test, p in zip(family, holm([each[given] for each in family]), strict=True):
        test[adjusted] = p
    return family


def _non_inferior(found: Difference, measure: Measure, margin: float | None) -> bool | None:
    """Whether the interval's worse end lies within the margin."""
    if margin is None or found.difference_ci is None or found.difference_ci[0] == found.difference_ci[1]:
        return None
    low, high = found.difference_ci
    return low >= -margin if measure.better > 0 else high <= margin


@dataclass(frozen=True)
class Comparisons:
    """The tests on some measures: between `scores`, between pairs of `groups`, and across all groups.

    Holm's correction runs over the pairs of one measure, for groups within one score, and over all the
    tests of `heterogeneity`, whose `p_adjusted` also allows for small groups.
    """

    breakdown: Breakdown
    scores: list[Test] = field(default_factory=list)
    groups: list[Test] = field(default_factory=list)
    heterogeneity: list[Test] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        breakdown: Breakdown,
        measures: Sequence[str],
        reference: Part | None = None,
        margins: Mapping[str, float] | None = None,
        *,
        between_scores: bool = True,
        most_groups: int = MOST_PAIRED_GROUPS,
    ) -> "Comparisons":
        made = cls(breakdown)
        if between_scores and len(breakdown.whole) > 1:
            made._compare_scores(measures, reference, margins or {})
        if len(breakdown.groups) > 1:
            for whole in breakdown.whole:
                for name in measures:
                    made._compare_groups(whole, name, in_pairs=len(breakdown.groups) <= most_groups)
            _with_holm(made.heterogeneity, "p_adjusted", "p_adjusted")
            made._note_untested_groups()
        return made

    def _compare_scores(
        self, measures: Sequence[str], reference: Part | None, margins: Mapping[str, float]
    ) -> None:
        parts = self.breakdown.whole
        pairs = (
            [(each, reference) for each in parts if each is not reference]
            if reference
            else list(combinations(parts, 2))
        )
        found: dict[tuple[str, Part, Part], Test] = {}
        try:
            for batch in _on_the_same_rows(pairs):
                found |= self._differences(batch, measures, margins)
        except NeedsRows:
            problem = (
                "The table is reduced to counts for each score, which do not say which values share a row"
            )
            self.notes.append(
                Note("paired-test-skipped", f"{problem}, so the paired comparisons are left out.")
            )
            return
        for name in measures:
            self.scores.extend(_with_holm([found[name, a, b] for a, b in pairs]))
        if untested := {
            f"{each['a']} against {each['b']}": None for each in self.scores if each["p"] is None
        }:
            problem = f"No variance can be estimated for {listing(untested, most=3)}"
            self.notes.append(Note("interval-undefined", f"{problem}, so some tests are missing."))

    def _differences(
        self, pairs: Sequence[Pair], measures: Sequence[str], margins: Mapping[str, float]
    ) -> dict[tuple[str, Part, Part], Test]:
        parts = list(dict.fromkeys(each for pair in pairs for each in pair))
        view, found = parts[0].table.sharing([each.score for each in parts]), {}
        if view.having and any(view.binary(each.score).tally != each.binary.tally for each in parts):
            problem = "Each paired comparison uses only the rows that have both scores"
            effect = "so its difference need not equal that of the two estimates listed"
            self.notes.append(Note("paired-rows", f"{problem}, {effect}."))
        places = [(parts.index(a), parts.index(b)) for a, b in pairs]
        for name in measures:
            subjects = [each.subject(each.measures[name], view) for each in parts]
            for (a, b), own in zip(pairs, parts[0].estimator.between_scores(subjects, places), strict=True):
                test = {"measure": name, "a": a.score.name, "b": b.score.name, "n": subjects[0].cases.size}
                verdict = _non_inferior(own, a.measures[name], margins.get(name))
                found[name, a, b] = test | vars(own) | {"non_inferior": verdict}
        return found

    def _compare_groups(self, whole: Part, name: str, *, in_pairs: bool) -> None:
        parts = self.breakdown.groups_of(whole)
        joint = whole.estimator.between_groups([each.subject(each.measures[name]) for each in parts])
        subject = {"score": whole.score.name, "measure": name}
        wald, cautious = (
            joint.equality(),
            joint.widened([each.found[name].interval for each in parts]).equality(),
        )
        p = None if wald.p is None or cautious.p is None else max(wald.p, cautious.p)
        self.heterogeneity.append(subject | asdict(wald) | {"p_adjusted": p, "n_groups": len(joint.usable)})
        pairs = combinations(range(len(parts) if in_pairs else 0), 2)
        self.groups.extend(
            _with_holm(
                [
                    {**subject, "a": parts[a].group, "b": parts[b].group, **vars(joint.difference(a, b))}
                    for a, b in pairs
                ]
            )
        )

    def _note_untested_groups(self) -> None:
        count = len(self.breakdown.groups)
        if (fewest := min(each["n_groups"] for each in self.heterogeneity)) < count:
            problem = (
                "Groups without an interval stay out of the tests across groups: "
                f"up to {count - fewest} of {count}"
            )
            self.notes.append(Note("group-undefined", f"{problem}."))

    @property
    def values(self) -> dict[str, Any]:
        by_group = {"group_comparisons": self.groups, "heterogeneity": self.heterogeneity}
        return {"comparisons": self.scores} | (by_group if self.breakdown.groups else {})

    def noun(self, test: Test) -> str:
        return self.breakdown.whole[0].measures[test["measure"]].noun

    def is_clear(self, test: Test) -> bool:
        p = test["p_holm"] if "p_holm" in test else test["p_adjusted"]
        return p is not None and bool(p < 1 - self.breakdown.confidence)

    def score_findings(self) -> list[Sentence]:
        """One for each measure, on the same family of tests that Holm's correction ran over."""
        families: dict[str, list[Test]] = {}
        for test in self.scores:
            if test["p"] is not None:
                families.setdefault(test["measure"], []).append(test)
        return [self._of_family(each) if each[1:] else self._of_pair(each[0]) for each in families.values()]

    def _of_pair(self, test: Test) -> Sentence:
        a, b, p = (
            self.breakdown.title(test["a"]),
            self.breakdown.title(test["b"]),
            p_value(test["p"], named=True),
        )
        verdict = "is higher for" if test["difference"] > 0 else "is lower for"
        lead = (
            f"{verdict} {a} than for {b}"
            if self.is_clear(test)
            else f"does not differ clearly between {a} and {b}"
        )
        margin = {True: f"; {a} is non-inferior", False: "; non-inferiority is not shown", None: ""}
        return Sentence(
            f"The {self.noun(test)} {lead}: the difference is ",
            Estimate(test["difference"], test["difference_ci"]),
            f", {p}{margin[test['non_inferior']]}.",
            confidence=self.breakdown.confidence,
        )

    def _of_family(self, tests: list[Test]) -> Sentence:
        count = sum(map(self.is_clear, tests))
        some = "All" if count == len(tests) else f"{count:,} of" if count else "None of"
        text = (
            f"{some} {len(tests):,} comparisons of scores "
            f"{'shows' if count <= 1 else 'show'} a difference in "
            f"{self.noun(tests[0])}, at the {level(1 - self.breakdown.confidence)} "
            "level after Holm's correction"
        )
        if judged := [each["non_inferior"] for each in tests if each["non_inferior"] is not None]:
            text += f"; non-inferiority is shown in {sum(judged):,}, each by its own interval"
        return Sentence(f"{text}.")

    def gaps(self) -> list[Sentence]:
        """The clear differences between groups, the clearest first."""
        clear = sorted(filter(self.is_clear, self.heterogeneity), key=lambda each: each["p"])
        return [self._gap(each) for each in clear[:3]]

    def _gap(self, test: Test) -> Sentence:
        name = test["measure"]
        whole = next(each for each in self.breakdown.whole if each.score.name == test["score"])
        parts = [each for each in self.breakdown.groups_of(whole) if each.found[name].interval]
        # By their intervals, so that a group of two rows is not what the sentence points to.
        low = min(parts, key=lambda each: each.values[f"{name}_ci"][1])
        high = max((each for each in parts if each is not low), key=lambda each: each.values[f"{name}_ci"][0])
        return Sentence(
            f"The {self.noun(test)} of {whole.score.title} differs by {self.breakdown.by} "
            f"({p_value(test['p_adjusted'], named=True)}): ",
            low.cell(name),
            f" in {low.group}, against ",
            high.cell(name),
            f" in {high.group}.",
            confidence=self.breakdown.confidence,
        )

    def no_gaps(self) -> list[Sentence]:
        """A sentence for when no test across the groups shows a difference."""
        tests = [each for each in self.heterogeneity if each["p_adjusted"] is not None]
        if not tests or any(map(self.is_clear, tests)):
            return []
        p = p_value(min(each["p_adjusted"] for each in tests), named=True)
        p = f"the least of {len(tests)} tests after Holm's correction, {p}" if tests[1:] else p
        nouns = listing(dict.fromkeys(map(self.noun, tests)), "or", most=4)
        return [
            Sentence(
                f"No clear difference by {self.breakdown.by} shows in {nouns} ({p}), "
                "which does not rule one out."
            )
        ]

    def findings(self, *own: str | Sentence) -> list[str | Sentence]:
        """A job's own findings, led by any gap between groups and followed by the other comparisons."""
        return [*self.gaps(), *own, *self.score_findings(), *self.no_gaps()]

    def methods(self) -> list[str]:
        told = []
        if len(self.scores) > len({each["measure"] for each in self.scores}):
            told.append(
                "The p-values between scores were adjusted across the pairs of each measure (Holm, 1979)."
            )
        if self.heterogeneity:
            told += [
                f"The groups of {self.breakdown.by} had one Wald test for each score and measure.",
                "Its adjusted p-value widens each group's error to the "
                "reach of its interval, for the sake of "
                "small groups, and is corrected across those tests (Holm, 1979).",
            ]
        if self.groups:
            told.append("Pairs of groups were corrected likewise, within each score and measure.")
        return told


def _on_the_same_rows(pairs: Sequence[Pair]) -> list[list[Pair]]:
    """The pairs, in batches that can share one covariance."""
    batches: dict[frozenset[Score], list[Pair]] = {}
    for a, b in pairs:
        batches.setdefault(frozenset(a.table.sharing([a.score, b.score]).having), []).append((a, b))
    return list(batches.values())
