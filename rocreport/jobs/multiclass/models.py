"""A result's rival models: each one's own frames, their ranking, and those that the page singles out."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from rocreport.results.tidy import Series, Tidy

# The most models whose marks can be told apart in one chart.
_MOST_OVERLAID = 4


def alone(series: Series) -> Tidy:
    """One model's part of the result, in the form that a job without `models` gives."""
    if series.name is None:
        return series.tidy

    def of_model(rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.filter(pl.col("score") == series.name)
        return rows.with_columns(score=pl.lit(None, pl.String)) if "group" in rows else rows.drop("score")

    tidy = series.tidy
    frames = {name: of_model(rows) for name, rows in tidy.frames.items() if "score" in rows}
    return replace(
        tidy,
        estimates=of_model(tidy.estimates),
        frames={name: rows for name, rows in frames.items() if rows.height},
        scores={},
        measures={name: label for name, label in tidy.measures.items() if series.record(name)},
    )


def main_measures(tidy: Tidy) -> list[str]:
    """The two measures that charts show. The first ranks the models."""
    return ["quadratic_kappa", "accuracy"] if "quadratic_kappa" in tidy.measures else ["accuracy", "macro_f1"]


def ranked(tidy: Tidy) -> list[Series]:
    """The models, from the best to the worst on the first main measure."""
    return sorted(tidy.whole, key=lambda series: -(series.value(main_measures(tidy)[0]) or 0))


def leading(tidy: Tidy, among: Sequence[Series], most: int = _MOST_OVERLAID) -> list[Series]:
    """At `most` so many models, in the spec's order: the reference and the best of the others."""
    best = [series for series in ranked(tidy) if series in among]
    best.sort(key=lambda series: series.name != tidy.reference)
    return [series for series in among if series in best[:most]]


def subset_caption(drawn: Sequence[Series], among: Sequence[Series]) -> str:
    """The sentence that a caption adds if only the leading models are drawn."""
    if len(drawn) == len(among):
        return ""
    tidy = drawn[0].tidy
    others = [series for series in drawn if series.name != tidy.reference]
    which = f"the {len(others)} with the highest {tidy.measures[main_measures(tidy)[0]].noun}"
    reference = f"{tidy.reference} and " if len(others) < len(drawn) else ""
    return f" Of the {len(among)} models, it shows {reference}{which}."
