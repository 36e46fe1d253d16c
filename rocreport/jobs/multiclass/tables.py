"""The tables: the measures over all classes, each class's own, the mistakes, and the groups."""

from collections.abc import Sequence

from rocreport.base.numbers import percent
from rocreport.jobs.multiclass import classes
from rocreport.jobs.multiclass.classes import MOST_ACROSS, MOST_SHOWN
from rocreport.jobs.shared import tables
from rocreport.results.table import Table
from rocreport.results.text import Cell, Formatted
from rocreport.results.tidy import Series, Tidy

_TITLES = {"precision": "Precision", "recall": "Recall", "f1": "F1", "auc": "AUC"}
# The measures that a table of groups has room for.
_OF_GROUPS = ("accuracy", "balanced_accuracy", "macro_f1", "macro_auc")


def of(tidy: Tidy) -> list[Table]:
    (whole,), ci, many = tidy.whole, f"({tidy.level} CI)", classes.are_many(tidy)
    overall: list[list[Cell]] = [
        [measure.title, whole.estimate(name)] for name, measure in tidy.measures.items()
    ]
    made = [Table("measures", "Over all classes", ["Measure", f"Estimate {ci}"], overall)]
    names = list(classes.of(whole))
    if many:
        weakest = _class_rows(whole, classes.weakest(tidy)[:MOST_SHOWN])
        made.append(
            Table("weakest", f"The {len(weakest)} weakest classes {ci}", _class_headings(tidy), weakest)
        )
    mistakes = [[*cell, Formatted(share, percent(share))] for *cell, share in classes.confused(tidy).rows()]
    headings = ["True class", "Called", "Sum of weights" if tidy.weighted else "Rows", "Of the true class"]
    return [
        *made,
        Table("classes", f"Each class {ci}", _class_headings(tidy), _class_rows(whole, names), folded=many),
        Table(
            "confused",
            "The commonest mistakes",
            headings,
            mistakes,
            folded=True,
            shown=many and bool(mistakes),
        ),
        tables.confusion(tidy, names, folded=len(names) > MOST_ACROSS, shown=not many),
        *tables.compared(tidy, *(_of_groups(tidy, names, ci) if tidy.groups else ()), folds_of=[whole]),
    ]


def _measures(tidy: Tidy) -> list[str]:
    return [name for name in _TITLES if name != "auc" or "macro_auc" in tidy.measures]


def _class_headings(tidy: Tidy) -> list[str]:
    return ["Class", "Rows", *map(_TITLES.__getitem__, _measures(tidy))]


def _class_rows(series: Series, names: Sequence[str]) -> list[list[Cell]]:
    sizes, own = dict(series.rows("classes")["class", "n"].rows()), classes.of(series)
    return [[name, sizes[name], *map(own[name].estimate, _measures(series.tidy))] for name in names]


def _of_groups(tidy: Tidy, names: Sequence[str], ci: str) -> list[Table]:
    groups = tidy.in_groups
    titles = {name: tidy.measures[name].title for name in _OF_GROUPS if name in tidy.measures}
    rows: list[list[Cell]] = [
        [own.label, int(own.rows("classes")["n"].sum()), *map(own.estimate, titles)] for own in groups
    ]
    made = [Table("groups", f"By {tidy.by} {ci}", ["Group", "Rows", *titles.values()], rows)]
    if classes.of(groups[0])[names[0]].record("recall"):
        rows = [[series.label, *row] for series in groups for row in _class_rows(series, names)]
        made.append(
            Table(
                "group-classes",
                f"Each class by {tidy.by} {ci}",
                ["Group", *_class_headings(tidy)],
                rows,
                folded=True,
            )
        )
    return made
