"""The headlines and the findings. They lead with the job's first measure."""

from collections.abc import Iterator
from dataclasses import replace

from rocreport.base.names import listing, plural
from rocreport.jobs.multilabel import labels, tables
from rocreport.jobs.multilabel.labels import Measures
from rocreport.jobs.shared.wording.cutoffs import out_of_bag
from rocreport.jobs.shared.wording.findings import described
from rocreport.results.result import Result
from rocreport.results.text import Sentence
from rocreport.results.tidy import Series


def describe(result: Result) -> Result:
    tidy, measures = result.tidy, result.details
    first, *others = measures
    leading, count = labels.leading(tidy, first), plural(labels.count(tidy), "label")
    shown = [(leading, f"macro_{name}") for name in (first, *sorted(others, key=lambda name: name != "f1"))]
    if rival := labels.rival(leading):
        shown[1:1] = [(rival, f"macro_{first}")]
    headlines = [
        series.headline(name, of=f"{series.name}, {count}" if series.name else count)
        for series, name in [*shown, (leading, f"micro_{first}")][:3]
        if series.value(name) is not None
    ]
    worded = described(result, tables.of(tidy, measures), _findings(leading, measures), headlines, leading)
    by_label = filter(None, (_by_label(series, first, measures) for series in tidy.whole[:4]))
    return replace(worded, findings=[*worded.findings, *by_label])


def _findings(series: Series, measures: Measures) -> Iterator[Sentence]:
    tidy, (name, measure) = series.tidy, next(iter(measures.items()))
    whose, macro = labels.whose(series), f"macro_{name}"
    if series.value(macro) is None:
        return
    known = {title: label for title, label in labels.of(series).items() if label.value(name) is not None}
    lead = f"Over {plural(len(known), 'label')}, the mean {measure.noun}{whose} is "
    if rival := labels.rival(series):
        beside = f", and that of {rival.name} is ", rival.estimate(macro)
        yield tidy.sentence(lead, series.estimate(macro), *beside, ".")
    else:
        yield tidy.sentence(lead, series.estimate(macro), ".", *out_of_bag(series, macro))
    if len(known) > 1 and not rival:
        low, *_, high = sorted(known, key=lambda title: known[title].value(name))
        ends = known[low].estimate(name), f" for {low} to ", known[high].estimate(name), f" for {high}."
        yield tidy.sentence("In these data it runs from ", *ends)
    # One measure is given out of bag, by preference F1. A lone model's first measure has been already.
    for other in (key for key in ("f1", *measures) if key in measures and (rival or key != name)):
        if (unseen := series.out_of_bag(f"macro_{other}")) is not None:
            lead = f"At the chosen cut-offs the mean {measures[other].noun}{whose} is "
            rest = ", but out of bag, which allows for that choice, it is ", unseen, "."
            yield tidy.sentence(lead, series.estimate(f"macro_{other}"), *rest)
            return


def _by_label(series: Series, name: str, measures: Measures) -> str:
    """A sentence on the labels where a model clearly differs from the reference. Empty without tests."""
    tidy, measure = series.tidy, measures[name]
    tests = {title: test for title, test in labels.differences(series, name).items() if test["p"] is not None}
    if len(tests) < 2:
        return ""
    clear = {
        title: test["difference"] for title, test in tests.items() if test["p_holm"] < 1 - tidy.confidence
    }
    sides = {
        word: [title for title, gap in clear.items() if gap * sign > 0]
        for word, sign in (("higher", 1), ("lower", -1))
    }
    corrected = f"after Holm's correction for {len(tests):,} labels"
    subject = f"Against {tidy.reference}, the {measure.noun} of {series.name}"
    if not clear:
        return f"{subject} differs clearly for no single label, {corrected}."
    changes = [
        f"{word} for {listing(titles) if len(titles) <= 4 else plural(len(titles), 'label')}"
        for word, titles in sides.items()
        if titles
    ]
    return f"{subject} is clearly {', but '.join(changes)}, {corrected}."
