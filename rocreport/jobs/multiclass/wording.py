"""The headlines and the findings."""

from collections.abc import Iterator
from dataclasses import replace

from rocreport.base.names import plural
from rocreport.base.numbers import p_value, percent
from rocreport.jobs.multiclass import classes, models, tables
from rocreport.jobs.shared.sizes import MOST_SCORES
from rocreport.jobs.shared.wording.findings import described
from rocreport.jobs.shared.wording.scores import between_scores
from rocreport.results.result import Result
from rocreport.results.text import Estimate, Sentence
from rocreport.results.tidy import Tidy


def describe(result: Result) -> Result:
    if result.tidy.whole[1:]:
        return _of_models(result)
    tidy, (whole,) = result.tidy, result.tidy.whole
    top = [name for name in tidy.measures if name.startswith("top_") and name != "top_1"][:1]
    graded = ["quadratic_kappa"] * ("quadratic_kappa" in tidy.measures)
    names = ["accuracy", *graded, *top, "macro_f1", "macro_auc" if "macro_auc" in tidy.measures else "kappa"]
    of = f"{len(classes.weakest(tidy)):,} classes"
    headlines = [whole.headline(name, of=of) for name in names[:3] if whole.value(name) is not None]
    return described(result, tables.of(tidy), _findings(models.alone(whole)), headlines)


def _of_models(result: Result) -> Result:
    """Words a result with rival models.

    With a few, the tests come first and every model's estimate follows. With many, only two estimates are
    given, ahead of the tests: those of the best model and of the reference or the runner-up.
    """
    tidy, name = result.tidy, models.main_measures(result.tidy)[0]
    is_picked, best = len(tidy.whole) > MOST_SCORES, models.ranked(tidy)[0]
    shown = models.leading(tidy, tidy.whole, 2) if is_picked else tidy.whole
    first, noun = models.alone(shown[0]), tidy.measures[name].noun
    parts: list[str | Estimate] = [
        f"Across {plural(len(classes.weakest(first)), 'class', 'classes')}, the {noun} is "
    ]
    for series, gap in zip(shown, [", ", " and ", ""][-len(shown) :], strict=True):
        parts += [series.estimate(name), f" for {series.title}{gap}"]
    parts += _baseline(first) if name == "accuracy" else ["."]
    headlines = [series.headline(name) for series in shown if series.value(name) is not None]
    worded = described(
        result, tables.of(tidy), [tidy.sentence(*parts)], headlines, best if is_picked else None
    )
    estimates, *findings = worded.findings
    findings.insert(0 if is_picked else len(between_scores(tidy)), estimates)
    return replace(worded, findings=findings)


def _baseline(tidy: Tidy) -> list[str | Estimate]:
    """Ends a sentence on the accuracy with that of always calling the commonest class."""
    totals = [sum(rows["amount"]) for rows in tidy.frames["confusion"].partition_by("true_class")]
    return [", where always calling the commonest class gives ", Estimate(max(totals) / sum(totals)), "."]


def _findings(tidy: Tidy) -> Iterator[str | Sentence]:
    (whole,), weakest, mistakes = tidy.whole, classes.weakest(tidy), classes.confused(tidy)
    lead = f"Across {whole.rows('classes').height:,} classes, the accuracy is "
    yield tidy.sentence(lead, whole.estimate("accuracy"), *_baseline(tidy))
    if whole.value("quadratic_kappa") is not None:
        lead = "The quadratic kappa is "
        meaning = ", where 0 is chance and 1 is perfect. It counts far mistakes for more than near ones."
        yield tidy.sentence(lead, whole.estimate("quadratic_kappa"), meaning)
    if not (mistakes.height and weakest[1:]):
        return
    p = p_value(classes.recall_p(tidy), named=True)
    if classes.recalls_differ(tidy):
        lead = f"The classes' recalls differ ({p}). In these data the weakest class is {weakest[0]}"
        yield tidy.sentence(f"{lead}, with a recall of ", classes.recalls(whole)[weakest[0]], ".")
    elif classes.recall_p(tidy) is not None:
        yield f"No clear difference shows between the classes' recalls ({p}), which does not rule one out."
    true, called, _, share = mistakes.row(0)
    mistake = f"{percent(share)} of the {tidy.unit} labelled {true} are called {called}"
    yield f"The commonest mistake is that {mistake}."
