"""The sentences that kinds share: on differences between scores, and between groups."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rocreport.base.names import listing
from rocreport.base.numbers import level, p_value
from rocreport.results.result import Result
from rocreport.results.table import Table
from rocreport.results.text import Headline, Sentence
from rocreport.results.tidy import Record, Series, Tidy, estimate_in


def described(
    result: Result,
    tables: Iterable[Table],
    findings: Iterable[str | Sentence],
    headlines: Iterable[Headline],
    best: Series | None = None,
) -> Result:
    """A job's own findings are led by any gap between groups, and followed by the other comparisons.

    `best` is the score that the headlines are of, if its estimate picked it.
    """
    tidy = result.tidy
    tests = [test for test in tidy.records("heterogeneity") if test["p_adjusted"] is not None]
    clear = [test for test in tests if _is_clear(tidy, test["p_adjusted"])]
    clear.sort(key=lambda test: test["p"])
    gaps = [_gap(tidy, test) for test in clear[:3]]
    others = [*between_scores(tidy), *([_no_gap(tidy, tests)] if tests and not clear else [])]
    if best and tidy.on_rows and (count := len(tidy.whole)) > 2:
        picked = f"{best.label} was picked as the best of {count:,} scores on these same rows"
        others.insert(0, Sentence(f"{picked}, so its estimate tends to be too good."))
    return replace(result, tables=[*tables], findings=[*gaps, *findings, *others], headlines=[*headlines])


def _is_clear(tidy: Tidy, p: float) -> bool:
    return p < 1 - tidy.confidence


def between_scores(tidy: Tidy) -> list[Sentence]:
    """One for each measure. Holm's correction runs over all of them."""
    families: dict[str, list[Record]] = {}
    for test in tidy.records("comparisons"):
        if test["p"] is not None:
            families.setdefault(test["measure"], []).append(test)
    return [_of_family(tidy, tests) if tests[1:] else _of_pair(tidy, tests[0]) for tests in families.values()]


def _of_pair(tidy: Tidy, test: Record) -> Sentence:
    a, b = (tidy.scores[test[side]].title for side in "ab")
    verdict = f"is {'higher' if test['difference'] > 0 else 'lower'} for {a} than for {b}"
    if not _is_clear(tidy, test["p_adjusted"]):
        verdict = f"does not differ clearly between {a} and {b}"
    margin = {True: f"; {a} is non-inferior", False: "; non-inferiority is not shown", None: ""}
    count = sum(other["p"] is not None for other in tidy.records("comparisons"))
    corrected = f" after Holm's correction for {count} tests" * (count > 1)
    return tidy.sentence(
        f"The {tidy.measures[test['measure']].noun} {verdict}: the difference is ",
        estimate_in(test, "difference"),
        f", {p_value(test['p_adjusted'], named=True)}{corrected}{margin[test['non_inferior']]}.",
    )


def _of_family(tidy: Tidy, tests: list[Record]) -> Sentence:
    count = sum(_is_clear(tidy, test["p_adjusted"]) for test in tests)
    some = "All" if count == len(tests) else f"{count:,} of" if count else "None of"
    text = (
        f"{some} {len(tests):,} comparisons of scores {'shows' if count <= 1 else 'show'} a difference in "
        f"{tidy.measures[tests[0]['measure']].noun}, at the {level(1 - tidy.confidence)} "
        "level after Holm's correction"
    )
    if judged := [test["non_inferior"] for test in tests if test["non_inferior"] is not None]:
        text += f"; non-inferiority is shown in {sum(judged):,}, each by its own interval"
    return Sentence(f"{text}.")


def _gap(tidy: Tidy, test: Record) -> Sentence:
    name, whole = test["measure"], Series(tidy, test.get("score"))
    limits = {group: ends for group in whole.groups if (ends := group.estimate(name).interval)}
    # By their intervals, so that a group of two rows is not what the sentence points to.
    low = min(limits, key=lambda group: limits[group][1])
    high = max((group for group in limits if group is not low), key=lambda group: limits[group][0])
    p = p_value(test["p_adjusted"], named=True)
    lead = f"The {tidy.measures[name].noun} of {whole.title} differs by {tidy.by} ({p}): "
    worst = low.estimate(name), f" in {low.group}, against "
    return tidy.sentence(lead, *worst, high.estimate(name), f" in {high.group}.")


def _no_gap(tidy: Tidy, tests: Sequence[Record]) -> Sentence:
    p = p_value(min(test["p_adjusted"] for test in tests), named=True)
    p = f"the least of {len(tests)} tests after Holm's correction, {p}" if tests[1:] else p
    nouns = listing(dict.fromkeys(tidy.measures[test["measure"]].noun for test in tests), "or", most=4)
    return Sentence(f"No clear difference by {tidy.by} shows in {nouns} ({p}), which does not rule one out.")
