"""The sentences on differences between scores. Holm's correction runs over all of a job's tests."""

from collections.abc import Iterator, Sequence
from typing import Any

from rocreport.base.names import listing
from rocreport.base.numbers import exact, p_value
from rocreport.results.text import Sentence
from rocreport.results.tidy import Record, Series, Tidy, estimate_in


def is_clear(tidy: Tidy, test: Record) -> bool:
    return bool(test["p_adjusted"] < 1 - tidy.confidence)


def between_scores(tidy: Tidy) -> list[Sentence]:
    """The findings on scores: a single test with its numbers, or else which differences are clear."""
    tests = [test for test in tidy.records("comparisons") if test["p"] is not None]
    if not tests[1:]:
        findings = [_with_numbers(tidy, test) for test in tests]
    elif len({(test["a"], test["b"]) for test in tests}) == 1:
        findings = list(_of_one_pair(tidy, tests))
    else:
        findings = list(_of_many_pairs(tidy, tests))
    judged = [test for test in tidy.records("comparisons") if test["non_inferior"] is not None]
    return [*findings, *(_non_inferiority(tidy, family) for family in _by("measure", judged))]


def _by(column: str, tests: Sequence[Record]) -> list[list[Record]]:
    families: dict[Any, list[Record]] = {}
    for test in tests:
        families.setdefault(test[column], []).append(test)
    return list(families.values())


def _titles(tidy: Tidy, test: Record) -> tuple[str, str]:
    return tidy.scores[test["a"]].title, tidy.scores[test["b"]].title


def _nouns(tidy: Tidy, tests: Sequence[Record], last: str = "and") -> str:
    return listing(dict.fromkeys(tidy.measures[test["measure"]].noun for test in tests), last)


def _lead(tidy: Tidy, test: Record) -> float:
    """Above 0 if the first score is better, below 0 if worse, and 0 if the measure has no direction."""
    return float(test["difference"] * tidy.measures[test["measure"]].better)


def _with_numbers(tidy: Tidy, test: Record) -> Sentence:
    (a, b), measure = _titles(tidy, test), tidy.measures[test["measure"]]
    subject, p = f"The {measure.noun}{tidy.outcome.at_horizon}", p_value(test["p_adjusted"], named=True)
    if measure.ideal is not None and not measure.better:
        # A higher value may be nearer to the ideal or further from it, so the reader needs both.
        first, second = (Series(tidy, test[side]).estimate(test["measure"]) for side in "ab")
        verdict = "differs" if is_clear(tidy, test) else "does not differ clearly"
        lead = f"{subject} {verdict} between the two {tidy.score_noun}s ({p}): it is "
        ideal = f"{exact(measure.ideal)} is ideal"
        return tidy.sentence(lead, first, f" for {a} and ", second, f" for {b}, where {ideal}.")
    verdict = f"does not differ clearly between {a} and {b}"
    if is_clear(tidy, test):
        meaning = f", and so {'better' if _lead(tidy, test) > 0 else 'worse'}," if measure.better < 0 else ""
        verdict = f"is {'higher' if test['difference'] > 0 else 'lower'}{meaning} for {a} than for {b}"
    return tidy.sentence(
        f"{subject} {verdict}: the difference is ", estimate_in(test, "difference"), f", {p}."
    )


def _corrected(tests: Sequence[Record]) -> str:
    return f"after Holm's correction for {len(tests):,} tests"


def _of_one_pair(tidy: Tidy, tests: Sequence[Record]) -> Iterator[Sentence]:
    (a, b), clear = _titles(tidy, tests[0]), [test for test in tests if is_clear(tidy, test)]
    sides = {
        "better": [test for test in clear if _lead(tidy, test) > 0],
        "worse": [test for test in clear if _lead(tidy, test) < 0],
    }
    verdicts: list[str] = []
    for word, some in sides.items():
        if some:
            verdicts.append(f"{word}{'' if verdicts else f' than {b}'} in {_nouns(tidy, some)}")
    unclear = _nouns(tidy, [test for test in tests if test not in clear], "or")
    ending = f"{tidy.outcome.at_horizon}, {_corrected(tests)}."
    if verdicts:
        rest = f" They do not differ clearly in {unclear}." if unclear else ""
        yield Sentence(f"{a} is clearly {', but '.join(verdicts)}{ending}{rest}")
    yield from (_with_numbers(tidy, test) for test in clear if not _lead(tidy, test))
    if unclear and not verdicts:
        yield Sentence(f"{a} and {b} do not differ clearly in {unclear}{ending}")


def _of_many_pairs(tidy: Tidy, tests: Sequence[Record]) -> Iterator[Sentence]:
    def in_words(test: Record) -> str:
        """One difference, naming the better score first."""
        (a, b), lead = _titles(tidy, test), _lead(tidy, test)
        if not lead:
            return f"differs between {a} and {b}"
        way = "higher" if tidy.measures[test["measure"]].better > 0 else "lower, and so better,"
        return f"is {way} for {a} than for {b}" if lead > 0 else f"is {way} for {b} than for {a}"

    def which(clear: Sequence[Record]) -> str:
        if len(clear) <= 3:
            return f". It {listing(map(in_words, clear))}"
        if tidy.reference is None:
            return ""
        ways = {
            word: listing((_titles(tidy, test)[0] for test in clear if test["difference"] * sign > 0), most=4)
            for word, sign in (("higher", 1), ("lower", -1))
        }
        verdict = ", but ".join(f"{word} for {titles}" for word, titles in ways.items() if titles)
        return f". Against {_titles(tidy, clear[0])[1]}, it is {verdict}"

    scores, families = f"{tidy.score_noun}s", _by("measure", tests)
    differing = [family for family in families if any(is_clear(tidy, test) for test in family)]
    # If more than three measures differ, only the first gets a sentence to itself.
    for family in differing[: 1 if differing[3:] else 3]:
        clear = [test for test in family if is_clear(tidy, test)]
        some = f"all {len(family):,}" if clear == family else f"{len(clear):,} of {len(family):,}"
        subject = f"The {_nouns(tidy, family)}{tidy.outcome.at_horizon}"
        yield Sentence(
            f"{subject} differs clearly in {some} pairs of {scores}, {_corrected(tests)}{which(clear)}."
        )
    if differing[3:]:
        others = _nouns(tidy, [family[0] for family in differing[1:]])
        yield Sentence(f"At least one pair also differs clearly in {others}.")
    if unclear := [family[0] for family in families if family not in differing]:
        yield Sentence(
            f"No pair of {scores} differs clearly in {_nouns(tidy, unclear, 'or')}, {_corrected(tests)}."
        )


def _non_inferiority(tidy: Tidy, tests: Sequence[Record]) -> Sentence:
    """For which scores non-inferiority to the reference is shown, on one measure."""

    def named(subset: Sequence[Record]) -> str:
        pairs = []
        for family in _by("b", subset):
            titles = listing((_titles(tidy, test)[0] for test in family), most=4)
            pairs.append(f"{titles} against {_titles(tidy, family[0])[1]}")
        return listing(pairs, most=3)

    shown, others = ([test for test in tests if test["non_inferior"] == side] for side in (True, False))
    verdicts = [
        f"{word} for {named(some)}" for word, some in (("shown", shown), ("not shown", others)) if some
    ]
    subject = f"Non-inferiority in {_nouns(tidy, tests)}, at a margin of {exact(tests[0]['margin'])},"
    test = f"The test is whether the {tidy.level} interval of the difference stays within that margin."
    return Sentence(f"{subject} is {', but '.join(verdicts)}. {test}")
