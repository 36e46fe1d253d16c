"""A result's labels and models, as its tables, figures and findings need them."""

from collections.abc import Mapping

from rocreport.jobs.shared.classes import weakest_first
from rocreport.results.text import Estimate
from rocreport.results.tidy import MeasureLabel, Record, Series, Tidy

# The job's measures as they apply to a single label, by name. They are the result's `details`.
Measures = Mapping[str, MeasureLabel]


def titles(series: Series) -> dict[str, str]:
    """Each label's title, by its name."""
    return dict(series.rows("labels")["label", "title"].rows())


def of(series: Series) -> dict[str, Series]:
    """Each label's series, by its title."""
    return {title: series.at(label=name) for name, title in titles(series).items()}


def estimates(series: Series, name: str) -> dict[str, Estimate]:
    """One measure's estimate for each label, by the label's title."""
    return {title: label.estimate(name) for title, label in of(series).items()}


def whose(series: Series) -> str:
    """Follows a measure's name, as in "the AUC of new". It is empty in a job without `models`."""
    return f" of {series.name}" if series.name else ""


def count(tidy: Tidy) -> int:
    return tidy.whole[0].rows("labels").height


def leading(tidy: Tidy, name: str) -> Series:
    """The model that the page describes label by label: the best on a macro mean, the reference aside."""
    better = tidy.measures[f"macro_{name}"].better
    others = [series for series in tidy.whole if series.name != tidy.reference] or tidy.whole
    return max(others, key=lambda series: better * (series.value(f"macro_{name}") or 0))


def rival(series: Series) -> Series | None:
    """The model to name beside this one: the reference, or else the first other."""
    others = [model for model in series.tidy.whole if model is not series]
    return min(others, key=lambda model: model.name != series.tidy.reference, default=None)


def weakest(series: Series, name: str, measures: Measures) -> list[str]:
    """The titles of the labels that have a value of a measure, from the weakest."""
    return weakest_first(estimates(series, name), measures[name])


def differences(series: Series, name: str) -> dict[str, Record]:
    """A model's tests against the reference on one measure, by the labels' titles."""
    title_of, tests = titles(series), series.rows("label_comparisons").to_dicts()
    return {title_of[test["label"]]: test for test in tests if test["measure"] == name}
