"""The classes of a multiclass result, in the orders in which its tables, figures and findings take them."""

import polars as pl

from rocreport.results.tidy import Series, Tidy

# With more classes than this, the page shows the weakest ones and the most confused pairs.
MOST_SHOWN = 12
# With more than this, the matrix needs the page's whole width.
MOST_ACROSS = 7
# The most classes, or mistakes, that one chart singles out.
MOST_ROWS = 8


def of(series: Series) -> dict[str, Series]:
    return {name: series.at(**{"class": name}) for name in series.rows("classes")["class"]}


def are_many(tidy: Tidy) -> bool:
    return tidy.whole[0].rows("classes").height > MOST_SHOWN


def recall_p(tidy: Tidy) -> float | None:
    """Of the test that all classes have the same recall."""
    p: float | None = tidy.frames["equal_recalls"]["p"][0]
    return p


def recalls_differ(tidy: Tidy) -> bool:
    """Some class must come last, so none is called the weakest unless this holds."""
    return (p := recall_p(tidy)) is not None and p < 1 - tidy.confidence


def weakest(tidy: Tidy) -> list[str]:
    """The classes with rows, by the upper limit of their recall, so that one missed row does not lead."""
    recalls = {name: own.estimate("recall") for name, own in of(tidy.whole[0]).items()}
    known = {name: cell for name, cell in recalls.items() if cell.value is not None}
    limits = {name: ((cell.interval or (0, 1))[1], cell.value) for name, cell in known.items()}
    return sorted(limits, key=limits.__getitem__)


def confused(tidy: Tidy) -> pl.DataFrame:
    """The commonest mistakes, as rows of the confusion matrix."""
    mistakes = tidy.frames["confusion"].filter(pl.col("true_class") != pl.col("called"), pl.col("amount") > 0)
    return mistakes.sort("amount", "share", descending=True, maintain_order=True).head(MOST_SHOWN)
