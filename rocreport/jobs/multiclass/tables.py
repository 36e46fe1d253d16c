"""The tables: the measures over all classes, each class's own, the mistakes, and the groups."""

from collections.abc import Sequence
from dataclasses import replace

from rocreport.base.numbers import level, percent
from rocreport.jobs.multiclass.analysis import MOST_ACROSS, MOST_SHOWN, Analysis, Classifier
from rocreport.jobs.shared import tables
from rocreport.jobs.shared.breakdown import Breakdown
from rocreport.jobs.shared.confusion import confusion_table, heading
from rocreport.results.result import Cell, Formatted, Table

_TITLES = {"precision": "Precision", "recall": "Recall", "f1": "F1", "auc": "AUC"}
# The measures that a table of groups has room for.
_OF_GROUPS = ("accuracy", "balanced_accuracy", "macro_f1", "macro_auc")


def of(analysis: Analysis) -> list[Table]:
    whole, ci = analysis.whole, f"({level(analysis.breakdown.confidence)} CI)"
    overall: list[list[Cell]] = [[each.title, whole.cell(name)] for name, each in whole.measures.items()]
    made = [Table("measures", "Over all classes", ["Measure", f"Estimate {ci}"], overall)]
    if analysis.has_many:
        weakest = _class_rows(whole, analysis.weakest[:MOST_SHOWN])
        title = f"The {len(weakest)} weakest classes {ci}"
        made.append(Table("weakest", title, _class_heads(whole), weakest))
    rows = _class_rows(whole, analysis.names)
    made.append(Table("classes", f"Each class {ci}", _class_heads(whole), rows, folded=analysis.has_many))
    if "macro_auc" in whole.measures:
        made.append(_areas(whole, ci))
    confusion = confusion_table(whole.values["confusion"])
    is_wide = len(analysis.names) > MOST_ACROSS
    made += [_confused(analysis), replace(confusion, folded=is_wide, shown=not analysis.has_many)]
    made += tables.of_folds(Breakdown([whole]))
    made += tables.of_groups(analysis.comparisons, *_of_groups(analysis, ci))
    return [_without_score(each) for each in made]


def _class_heads(part: Classifier) -> list[str]:
    return ["Class", "Rows", *(_TITLES[each] for each in next(iter(part.classes.values())))]


def _class_rows(part: Classifier, names: Sequence[str]) -> list[list[Cell]]:
    sizes = dict(zip(part.classes, part.sizes.tolist(), strict=True))
    return [
        [name, sizes[name], *(part.class_cell(name, each) for each in part.classes[name])] for name in names
    ]


def _areas(whole: Classifier, ci: str) -> Table:
    """For export. The page has these numbers in the other tables."""
    rows: list[list[Cell]] = [
        [f"{name} against the rest", whole.class_cell(name, "auc"), size]
        for name, size in zip(whole.classes, whole.sizes.tolist(), strict=True)
    ]
    rows.append(["Macro average", whole.cell("macro_auc"), whole.values["n"]])
    rows.append(["Hand–Till", whole.cell("hand_till_auc"), whole.values["n"]])
    return Table("auc", "Area under the curve", ["Comparison", f"AUC {ci}", "Rows"], rows, shown=False)


def _confused(analysis: Analysis) -> Table:
    rows: list[list[Cell]] = [
        [each.true, each.called, each.amount, Formatted(each.share, percent(each.share))]
        for each in analysis.confused
    ]
    heads = ["True class", "Called", heading(analysis.predictions.totals[0].item()), "Of the true class"]
    shown = analysis.has_many and bool(rows)
    return Table("confused", "The commonest mistakes", heads, rows, folded=True, shown=shown)


def _of_groups(analysis: Analysis, ci: str) -> list[Table]:
    groups, by, measures = analysis.groups, analysis.breakdown.by, analysis.whole.measures
    if not groups:
        return []
    names = [name for name in _OF_GROUPS if name in measures]
    rows: list[list[Cell]] = [[each.label, each.values["n"], *map(each.cell, names)] for each in groups]
    made = [
        Table("groups", f"By {by} {ci}", ["Group", "Rows", *(measures[name].title for name in names)], rows)
    ]
    if groups[0].classes:
        rows = [[each.label, *row] for each in groups for row in _class_rows(each, analysis.names)]
        heads = ["Group", *_class_heads(groups[0])]
        made.append(Table("group-classes", f"Each class by {by} {ci}", heads, rows, folded=True))
    return made


def _without_score(table: Table) -> Table:
    """There is one classifier, so the kit's column of scores says nothing."""
    if table.columns[0] != "Score":
        return table
    return replace(table, columns=table.columns[1:], rows=[row[1:] for row in table.rows])
