"""A result's classes, their recalls and their mistakes, as its tables, figures and findings need them."""

import polars as pl

from rocreport.jobs.shared.classes import MOST_SHOWN, weakest_first
from rocreport.results.text import Estimate
from rocreport.results.tidy import MeasureLabel, Series, Tidy

RECALL = MeasureLabel("Recall", "recall", (0, 1), 1, 1)


def of(series: Series) -> dict[str, Series]:
    """Each class's series, by its name."""
    return {name: series.at(**{"class": name}) for name in series.rows("classes")["class"]}


def recalls(series: Series) -> dict[str, Estimate]:
    return {name: in_class.estimate("recall") for name, in_class in of(series).items()}


def are_many(tidy: Tidy) -> bool:
    return tidy.whole[0].rows("classes").height > MOST_SHOWN


def recall_p(tidy: Tidy) -> float | None:
    """The p-value of the test that all classes have the same recall."""
    p: float | None = tidy.frames["equal_recalls"]["p"][0]
    return p


def recalls_differ(tidy: Tidy) -> bool:
    """Whether that test rejects. Some class must come last, so none is called the weakest unless it does."""
    return (p := recall_p(tidy)) is not None and p < 1 - tidy.confidence


def weakest(tidy: Tidy) -> list[str]:
    """The classes that have rows, from the lowest upper limit of recall to the highest."""
    return weakest_first(recalls(tidy.whole[0]), RECALL)


def confused(tidy: Tidy) -> pl.DataFrame:
    """The commonest mistakes, as rows of the frame `confusion`."""
    mistakes = tidy.frames["confusion"].filter(pl.col("true_class") != pl.col("called"), pl.col("amount") > 0)
    return mistakes.sort("amount", "share", descending=True, maintain_order=True).head(MOST_SHOWN)
