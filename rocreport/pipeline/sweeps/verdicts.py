"""The findings on a sweep's tests, which were corrected across its steps."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from rocreport.base.names import listing
from rocreport.base.numbers import as_percent, exact, p_value
from rocreport.jobs.shared.sizes import MOST_SCORES
from rocreport.results.result import Sweep
from rocreport.results.text import Sentence
from rocreport.results.tidy import Record, Series, Tidy


def non_inferiority(sweep: Sweep) -> Iterator[Sentence]:
    """Says at which steps non-inferiority is shown. Each verdict rests on that step's interval alone."""
    tested: dict[tuple[str, str], list[tuple[str, Record]]] = {}
    for step, _ in sweep.leaves:
        tidy = step.result.tidy
        for test in (test for test in tidy.records("comparisons") if test.get("margin")):
            pair = " to ".join(tidy.scores[test[side]].title for side in "ab")
            tested.setdefault((tidy.measures[test["measure"]].noun, pair), []).append((step.title, test))
    for (noun, pair), results in list(tested.items())[:MOST_SCORES]:
        margins = dict.fromkeys(exact(test["margin"]) for _, test in results)
        margin = (
            f"a margin of {next(iter(margins))}" if len(margins) == 1 else "the margin that each value gives"
        )
        at = [title for title, test in results if test["non_inferior"]]
        verdict = f"is shown {'only ' * (0 < len(at) < len(results))}at {steps_in_prose(sweep, at)}"
        yield Sentence(f"For the {noun}, with {margin}, non-inferiority of {pair} {verdict}.")


def steps_in_prose(sweep: Sweep, titles: list[str]) -> str:
    """The steps with these titles, for a sentence. A long run of them is given by its first and its last."""
    every, known = f"every {sweep.noun}", [step.title for step, _ in sweep.leaves]
    if titles in (known, [step.title for step in sweep.steps]):
        return every
    if titles[3:] and titles[0] in known and titles == known[known.index(titles[0]) :][: len(titles)]:
        return f"{every} from {titles[0]} to {titles[-1]}"
    return listing(titles, most=len(known)) or f"no {sweep.noun}"


def methods(sweep: Sweep) -> Iterator[str]:
    if sweep.steps[1:]:
        has_intervals = any(step.result.tidy.on_rows for step in sweep.steps)
        caveat = ", and each interval holds for one alone" * has_intervals
        yield f"The analysis was repeated at each {sweep.noun}{caveat}."
    if sweep.tests:
        yield f"For the main findings, the p-values were adjusted across all {sweep.plural} too (Holm, 1979)."


def between_scores(sweep: Sweep) -> list[Sentence]:
    def claim(tidy: Tidy, test: Record) -> str:
        low, high = (tidy.scores[test[side]].title for side in ("ba" if test["difference"] > 0 else "ab"))
        measure = tidy.measures[test["measure"]]
        at = f" at a threshold of {as_percent(tidy.at['threshold'])}" if "threshold" in tidy.at else ""
        at = "" if "threshold" in measure.noun else at
        if not measure.better:
            return f"The {measure.noun}{at} differs between {high} and {low}"
        meaning = ", and so worse," if measure.better < 0 else ""
        return f"The {measure.noun}{at} is higher{meaning} for {high} than for {low}"

    return _verdicts(sweep, "comparisons", claim, "The scores do not differ clearly in {}")


def of_calibration(sweep: Sweep) -> list[Sentence]:
    def claim(tidy: Tidy, test: Record) -> str:
        return f"The risks that {tidy.scores[test['score']].title} predicts are miscalibrated"

    return _verdicts(sweep, "calibration", claim, "The risks show no clear miscalibration in level or slope")


def between_groups(sweep: Sweep) -> list[Sentence]:
    def claim(tidy: Tidy, test: Record) -> str:
        noun, score = tidy.measures[test["measure"]].noun, Series(tidy, test["score"]).title
        return f"The {noun} of {score} differs by {tidy.by}"

    return _verdicts(sweep, "heterogeneity", claim, "The groups do not differ clearly in {}")


def of_added_value(sweep: Sweep) -> Iterator[str]:
    """Which inputs of a derived score add to the others, at a few steps."""
    tests = sweep.tests.get("added_value", ())
    adjusted = {(at, test["score"], test["input"]): test["p_adjusted"] for at, test in tests}
    leads = {step.key: f"At {step.title}: " * sweep.of_parameter for step in sweep.few}
    for at, (step, _) in enumerate(sweep.leaves):
        for equation in step.result.equations:
            if equation.shown and step.key in leads:
                own = [
                    replace(test, p_adjusted=adjusted[at, equation.score, test.name])
                    for test in equation.tests
                ]
                yield from (leads[step.key] + text for text in replace(equation, tests=own).verdict())


def _verdicts(sweep: Sweep, frame: str, claim: Callable[[Tidy, Record], str], unclear: str) -> list[Sentence]:
    """A `claim` for each significant test, with the steps at which it holds, or else says `unclear`."""
    if not (corrected := [(sweep.leaves[at][0], test) for at, test in sweep.tests.get(frame, ())]):
        return []
    clear: dict[str, list[str]] = {}
    for step, test in corrected:
        if test["p_adjusted"] < 1 - step.result.tidy.confidence:
            clear.setdefault(claim(step.result.tidy, test), []).append(step.title)
    count = len({repr(test) for _, test in corrected})
    correction = f", after Holm's correction for {count:,} tests" * (count > 1)
    if not clear:
        tested = ((step.result.tidy, test["measure"]) for step, test in corrected if "measure" in test)
        nouns = dict.fromkeys(tidy.measures[name].noun for tidy, name in tested)
        p = p_value(min(test["p_adjusted"] for _, test in corrected), named=True)
        lead = f"{unclear.format(listing(nouns, 'or', most=4))} at any {sweep.noun}"
        caveat = "That does not rule out a difference." if nouns else "That does not prove them right."
        return [Sentence(f"{lead} ({'smallest ' * (count > 1)}{p}{correction}). {caveat}")]
    claims = [f"{text} at {steps_in_prose(sweep, at)}" for text, at in clear.items()]
    rest = [f"The results have {len(claims) - 3:,} more clear differences."] if claims[4:] else []
    sentences = [f"{claims[0]}{correction}.", *(f"{text}." for text in claims[1 : 3 if rest else 4]), *rest]
    return list(map(Sentence, sentences))
