"""The sentences on differences between groups, and on demographic parity and equalised odds."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rocreport.base.names import listing, quote
from rocreport.base.numbers import decimals, exact, fixed, p_value
from rocreport.jobs.shared.wording.cutoffs import Words
from rocreport.jobs.shared.wording.scores import is_clear
from rocreport.results.text import Sentence
from rocreport.results.tidy import EQUALISED_ODDS, PARITY, Record, Series, Tidy, estimate_in


class _Finding(NamedTuple):
    """A sentence on some `tests`. Clear findings sort before unclear ones, and then by `p`."""

    is_unclear: bool
    p: float
    sentence: Sentence
    tests: Sequence[Record]


def between_groups(tidy: Tidy) -> list[Sentence]:
    """The findings on groups. The test across groups gives the verdict, and the gap's interval its size."""
    tests = [test for test in tidy.records("heterogeneity") if test["p_adjusted"] is not None]
    tests.sort(key=lambda test: test["p"])
    # Months and pooled centres are no groups of people, so they are not judged for fairness.
    criteria = () if tidy.periods or "pooled" in tidy.frames else (_equalised_odds, _parity)
    findings = [finding for judge in criteria for finding in _in_order(judge(tidy, tests))[:2]]
    others = [test for test in tests if not any(test in finding.tests for finding in findings)]
    room = max(1, 3 - sum(not finding.is_unclear for finding in findings))
    for test in [test for test in others if is_clear(tidy, test)][:room]:
        findings.append(_Finding(False, test["p"], tidy.sentence(*_differs(tidy, test)), [test]))
    if others and not any(is_clear(tidy, test) for test in tests):
        findings.append(_Finding(True, 0, _none_differs(tidy, others, tests), tests))
    return [finding.sentence for finding in _in_order(findings)]


def _in_order(findings: Iterable[_Finding]) -> list[_Finding]:
    return sorted(findings, key=lambda finding: (finding.is_unclear, finding.p))


def _gaps(tidy: Tidy, criterion: str) -> list[Record]:
    return [gap for gap in tidy.records("gaps") if gap["criterion"] == criterion]


def _tests_of(gaps: Sequence[Record], tests: Sequence[Record]) -> list[Record]:
    """The tests of the same scores and measures as these gaps."""
    subjects = {(gap.get("score"), gap["measure"]) for gap in gaps}
    return [test for test in tests if (test.get("score"), test["measure"]) in subjects]


def _parity(tidy: Tidy, tests: Sequence[Record]) -> Iterator[_Finding]:
    """Findings on demographic parity. If the share flagged has no test, the gap's interval decides."""
    unclear = []
    for gap in (gap for gap in _gaps(tidy, PARITY) if gap["gap_low"] is not None):
        tested = _tests_of([gap], tests)
        if is_clear(tidy, tested[0]) if tested else gap["gap_low"] > 0:
            words = _differs(tidy, tested[0] if tested else gap)
            words += [" So demographic parity does not hold: the gap", *_size(gap, _between(tidy, gap))]
            words += [", and the ratio ", estimate_in(gap, "ratio", 2)] if gap["gap_low"] > 0 else []
            yield _Finding(False, tested[0]["p"] if tested else 1, tidy.sentence(*words, "."), tested)
        else:
            unclear.append(gap)
    if unclear:
        tested, least = _tests_of(unclear, tests), min(gap["ratio_low"] or 0 for gap in unclear)
        subject = f"The share that {_scores(tidy, unclear)} flags"
        p = f" ({_least_p(tested, tests)})" if tested else ""
        verdict = f"{subject} does not differ clearly by {tidy.by}{p}"
        ratio = f", nor a ratio as low as {fixed(least, decimals(2))}" if least else ""
        doubt = f"a gap in demographic parity of up to {_upper(*unclear)} is not ruled out{ratio}"
        yield _Finding(True, tested[0]["p"] if tested else 1, Sentence(f"{verdict}, but {doubt}."), tested)


def _equalised_odds(tidy: Tidy, tests: Sequence[Record]) -> Iterator[_Finding]:
    rates, unclear = _gaps(tidy, EQUALISED_ODDS), []
    for gap in (gap for gap in tidy.records(EQUALISED_ODDS) if gap["gap_low"] is not None):
        pair = [rate for rate in rates if rate["score"] == gap["score"]]
        if len(tested := _tests_of(pair, tests)) < 2:
            continue
        first, second = (tidy.measures[rate["measure"]].noun for rate in pair)
        widest_first = (_tests_of([rate], tested)[0] for rate in sorted(pair, key=lambda rate: -rate["gap"]))
        if clear := [test for test in widest_first if is_clear(tidy, test)]:
            words = _differs(tidy, clear[0])
            for test in clear[1:]:
                p = p_value(test["p_adjusted"], named=True)
                words.append(f" The {tidy.measures[test['measure']].noun} differs too ({p}).")
            words.append(f" So equalised odds do not hold: the larger of the gaps in {first} and {second}")
            yield _Finding(False, tested[0]["p"], tidy.sentence(*words, *_size(gap), "."), tested)
        else:
            unclear.append(gap)
    if unclear:
        scores = {gap["score"] for gap in unclear}
        tested = _tests_of([rate for rate in rates if rate["score"] in scores], tests)
        subject = f"{_scores(tidy, unclear)}{tidy.outcome.at_horizon}"
        verdict = f"Neither the {first} nor the {second} of {subject} differs clearly by {tidy.by}"
        doubt = f"a gap in equalised odds of up to {_upper(*unclear)} is not ruled out"
        sentence = Sentence(f"{verdict} ({_least_p(tested, tests)}), but {doubt}.")
        yield _Finding(True, tested[0]["p"], sentence, tested)


def _scores(tidy: Tidy, gaps: Sequence[Record]) -> str:
    """The titles of these gaps' scores, as "A or B"."""
    return listing((Series(tidy, gap.get("score")).title for gap in gaps), "or", most=4)


def _upper(*gaps: Record) -> str:
    high = max(gap["gap_high"] for gap in gaps)
    return fixed(high, decimals(interval=(0, high)))


def _size(gap: Record, between: str = "") -> Words:
    """The gap's size. Its interval can reach 0 even if the test is clear, and then only its top is given."""
    if gap["gap_low"] > 0:
        return [f"{between} is ", estimate_in(gap, "gap")]
    return [f" may be as large as {_upper(gap)}"]


def _between(tidy: Tidy, gap: Record) -> str:
    """Names the gap's two groups, if they are not the two that `_differs` named."""
    named = [series.group for series in _clearest(Series(tidy, gap.get("score")), gap["measure"])]
    ends = [gap["lowest"], gap["highest"]]
    return "" if named == ends else f" between the extremes, {listing(map(quote, ends))},"


def _clearest(whole: Series, name: str) -> tuple[Series, Series]:
    """The groups with the lowest upper limit and the highest lower limit, which avoids naming tiny ones."""
    limits = {group: ends for group in whole.groups if (ends := group.estimate(name).interval)}
    low = min(limits, key=lambda group: limits[group][1])
    return low, max((group for group in limits if group is not low), key=lambda group: limits[group][0])


def _subject(tidy: Tidy, test: Record) -> str:
    title = Series(tidy, test.get("score")).title
    if _tests_of(_gaps(tidy, PARITY), [test]):
        return f"The share that {title} flags"
    return f"The {tidy.measures[test['measure']].noun} of {title}{tidy.outcome.at_horizon}"


def _differs(tidy: Tidy, test: Record) -> Words:
    name, measure = test["measure"], tidy.measures[test["measure"]]
    low, high = _clearest(Series(tidy, test.get("score")), name)
    p = f" ({p_value(test['p_adjusted'], named=True)})" if "p_adjusted" in test else ""
    ideal = (
        f", where {exact(measure.ideal)} is ideal" if measure.ideal is not None and not measure.better else ""
    )
    lead = f"{_subject(tidy, test)} differs by {tidy.by}{p}: it is "
    lowest = low.estimate(name), f" for {quote(low.group)} and "
    return [lead, *lowest, high.estimate(name), f" for {quote(high.group)}{ideal}."]


def _least_p(some: Sequence[Record], tests: Sequence[Record]) -> str:
    p = p_value(min(test["p_adjusted"] for test in some), named=True)
    return f"smallest {p}, after Holm's correction for {len(tests)} tests" if tests[1:] else p


def _none_differs(tidy: Tidy, some: Sequence[Record], tests: Sequence[Record]) -> Sentence:
    tested = {test["measure"] for test in some}
    nouns = list(dict.fromkeys(measure.noun for name, measure in tidy.measures.items() if name in tested))
    subject = f"The {listing(nouns)} {'do' if nouns[1:] else 'does'} not differ"
    subject = f"None of the {len(nouns)} measures differs" if nouns[3:] else subject
    verdict = f"{subject} clearly by {tidy.by}{tidy.outcome.at_horizon} ({_least_p(some, tests)})"
    return Sentence(f"{verdict}. That does not rule out a difference.")
