"""The tables: the measures over all classes, each class's own, the mistakes, and the groups."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from rocreport.base.numbers import percent
from rocreport.jobs.multiclass import classes, models
from rocreport.jobs.shared import tables
from rocreport.jobs.shared.classes import MOST_SHOWN
from rocreport.jobs.shared.sizes import MOST_SCORES
from rocreport.results.table import Rows, Table
from rocreport.results.text import Cell, Estimate, Formatted
from rocreport.results.tidy import Series, Tidy, estimate_in

_TITLES = {"precision": "Precision", "recall": "Recall", "f1": "F1", "auc": "AUC"}
# The measures that a table of groups, or of many models, has room for: in general, and for graded classes.
_MAIN = ("accuracy", "balanced_accuracy", "macro_f1", "macro_auc")
_OF_GRADES = ("quadratic_kappa", "accuracy", "macro_f1", "macro_auc")
# A longer table of rival models is left to the results and the export.
_MOST_ROWS = 1_000


def of(tidy: Tidy) -> Iterator[Table]:
    if tidy.scores:
        yield from _of_models(tidy)
    else:
        yield _over_all(tidy, [f"Estimate {_ci(tidy)}"], "Over all classes")
        if many := classes.are_many(tidy):
            names = classes.weakest(tidy)[:MOST_SHOWN]
            title = f"The {len(names)} classes with the lowest recall, by its upper limit"
            yield _each_class(tidy, tidy.whole, "weakest", title, folded=False, only=names)
        yield _each_class(tidy, tidy.whole, "classes", "Each class", folded=many)
        yield from _details(tidy)
    yield from tables.compared(tidy, *(_of_groups(tidy) if tidy.groups else ()), folds_of=tidy.whole)


def _ci(tidy: Tidy) -> str:
    return f"({tidy.level} CI)"


def _cell(series: Series, measure: str) -> Cell:
    """The estimate, or a blank if the measure needs probabilities and the model has none."""
    return series.estimate(measure) if series.record(measure) else ""


def _over_all(tidy: Tidy, headings: Sequence[str], title: str) -> Table:
    rows: Rows = [
        [measure.title, *(_cell(series, name) for series in tidy.whole)]
        for name, measure in tidy.measures.items()
    ]
    return Table("measures", title, ["Measure", *headings], rows)


def _of_models(tidy: Tidy) -> Iterator[Table]:
    """A few models get a column each. Many get a row each, the best first, with the main measures."""
    title = f"Each model over all classes {_ci(tidy)}"
    if len(tidy.whole) <= MOST_SCORES:
        yield replace(_over_all(tidy, [series.title for series in tidy.whole], title), leads=True)
    else:
        ranked = models.ranked(tidy)
        names: dict[str, Sequence[Cell]] = {"Model": [series.title for series in ranked]}
        by = f"The models by their {tidy.measures[models.main_measures(tidy)[0]].noun} {_ci(tidy)}"
        main = names | _main(tidy, ranked)
        yield Table.of("models", by, main, leads=True, folded=len(ranked) > MOST_SHOWN)
        every = {
            measure.title: [_cell(series, name) for series in ranked]
            for name, measure in tidy.measures.items()
        }
        yield Table.of("measures", title, names | every, folded=True)
    yield _each_class(tidy, tidy.whole, "classes", "Each class", folded=True)
    for series in tidy.whole:
        for table in _details(models.alone(series)):
            title = f"{series.title}: {table.title}"
            yield replace(table, name=f"{table.name}-{series.name}", title=title, shown=False)


def _main(tidy: Tidy, rows: Sequence[Series]) -> dict[str, Sequence[Cell]]:
    """A column for each of the main measures that the job has."""
    wanted = _OF_GRADES if "quadratic_kappa" in tidy.measures else _MAIN
    names = [name for name in wanted if name in tidy.measures]
    return {tidy.measures[name].title: [_cell(series, name) for series in rows] for name in names}


def _each_class(
    tidy: Tidy, parts: Sequence[Series], name: str, title: str, *, folded: bool, only: Sequence[str] = ()
) -> Table:
    """A row for each class, or `only` for some, in each part. The models' rows of one class are adjacent."""
    measures = [measure for measure in _TITLES if measure != "auc" or "macro_auc" in tidy.measures]
    blocks: dict[tuple[str | None, str], Rows] = {}
    for series in parts:
        sizes: Mapping[str, int] = dict(series.rows("classes")["class", "n"].rows())
        group = [] if series.group is None else [series.group]
        model = [series.title] if tidy.scores else []
        for label in only or sizes:
            cells = (_cell(series.at(**{"class": label}), measure) for measure in measures)
            blocks.setdefault((series.group, label), []).append([*group, label, *model, sizes[label], *cells])
    keys = [*["Group"] * (parts[0].group is not None), "Class", *["Model"] * bool(tidy.scores)]
    headings = [*keys, tidy.unit.heading, *map(_TITLES.__getitem__, measures)]
    rows = [row for block in blocks.values() for row in block]
    shown = not tidy.scores or len(rows) <= _MOST_ROWS
    return Table(name, f"{title} {_ci(tidy)}", headings, rows, folded=folded, shown=shown)


def _details(tidy: Tidy) -> Iterator[Table]:
    """One model's commonest mistakes, confusion matrix and reliability bins."""
    rows: Rows = [[*cell, Formatted(share, percent(share))] for *cell, share in classes.confused(tidy).rows()]
    amount = "Sum of weights" if tidy.weighted and not tidy.repeats else tidy.unit.heading
    headings = ["True class", "Called", amount, "Of the true class"]
    shown = classes.are_many(tidy) and bool(rows)
    yield Table("confused", "The commonest mistakes", headings, rows, folded=True, shown=shown)
    yield tables.confusion(tidy, list(classes.of(tidy.whole[0])), shown=False)
    if bins := tidy.records("reliability"):
        headings = ["From", "To", tidy.unit.heading, "Mean probability", f"Share right {_ci(tidy)}"]
        rows = [
            [row["from"], row["to"], row["n"], Estimate(row["predicted"]), estimate_in(row, "observed")]
            for row in bins
        ]
        yield Table("reliability", "The calls by their probability", headings, rows, shown=False)


def _of_groups(tidy: Tidy) -> Iterator[Table]:
    by_group = zip(*(whole.groups for whole in tidy.whole), strict=True)
    groups = [series for of_models in by_group for series in of_models]
    columns: dict[str, Sequence[Cell]] = {"Group": [series.group for series in groups]}
    columns |= {"Model": [series.title for series in groups]} if tidy.scores else {}
    columns[tidy.unit.heading] = [sum(series.rows("classes")["n"]) for series in groups]
    folded = bool(tidy.scores) and len(groups) > MOST_SHOWN
    yield Table.of("groups", f"By {tidy.by} {_ci(tidy)}", columns | _main(tidy, groups), folded=folded)
    if next(iter(classes.of(groups[0]).values())).record("recall"):
        yield _each_class(tidy, groups, "group-classes", f"Each class by {tidy.by}", folded=True)
