"""Predicted probabilities for several classes."""

from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, field_validator

from rocreport.base import limits
from rocreport.base.names import key, plural, quote, quoted, suggest
from rocreport.base.numbers import fixed, level, percent
from rocreport.base.options import Name
from rocreport.charts import curves, matrix
from rocreport.job import Context, Estimate, Figure, Job, Note, Palette, Result, SpecError, Table
from rocreport.kit.confusion import by_class, confusion_table
from rocreport.sources.binary import Binary
from rocreport.sources.dataset import Dataset, Labelled
from rocreport.sources.options import no_repeats
from rocreport.sources.scores import Score
from rocreport.stats import auc
from rocreport.stats.arrays import Floats, Ints
from rocreport.stats.counts import Counts


def total(mask: Any, weights: Any) -> int:
    return int(np.count_nonzero(mask) if weights is None else weights[mask].sum())


class Multiclass(Job):
    """One-against-rest ROC curves, macro and Hand-Till AUC, and the confusion matrix."""

    heading: ClassVar[str] = "Several classes"

    probabilities: Annotated[dict[str, Name], Field(min_length=2, max_length=limits.CLASSES)]
    """For each class, the column of its predicted probability."""

    _distinct = field_validator("probabilities")(no_repeats)

    def number_columns(self) -> dict[tuple[str | int, ...], str]:
        return {("probabilities", name): column for name, column in self.probabilities.items()}

    def _read(self, table: Dataset) -> tuple[list[Score], Labelled, Ints]:
        """The scores, the complete rows, and their classes in the order of `probabilities`."""
        scores = [table.score(column, ("probabilities", name)) for name, column in self.probabilities.items()]
        data, names = table.labelled(scores), list(map(key, self.probabilities))
        for score in scores:
            table.columns.require(
                score, 0, 1, "This job needs probabilities, from 0 to 1. Divide percentages by 100."
            )
        for name in self.probabilities:
            if key(name) not in map(key, data.names):
                raise SpecError(
                    f"No complete row has the class {quote(name)}. {suggest(name, data.names, 'labels')}",
                    "probabilities",
                    name,
                )
        if stray := [at for at, name in enumerate(data.names) if key(name) not in names]:
            found = (
                f"{quoted(data.names[at] for at in stray)}, first in row "
                f"{data.row_numbers[np.isin(data.classes, stray)][0]}"
            )
            raise SpecError(
                f"There is no probability for the label {found}. Add one, correct the label, or "
                "leave it out with `where`.",
                "probabilities",
            )
        return scores, data, np.array([names.index(key(name)) for name in data.names])[data.classes]

    def compute(self, context: Context) -> Result:
        scores, data, classes = self._read(context.table())
        names, matrix_of_risks = list(self.probabilities), np.column_stack(data.columns)
        binaries = [
            Binary(
                Score(score.name, score.title),
                Counts.of(column, classes == at, data.weights),
                name,
                "the rest",
            )
            for at, (name, score, column) in enumerate(zip(names, scores, data.columns, strict=True))
        ]
        areas = [auc.area(each.curve) for each in binaries]
        confusion = np.zeros((len(names), len(names)), np.int64)
        np.add.at(
            confusion, (classes, matrix_of_risks.argmax(axis=1)), 1 if data.weights is None else data.weights
        )
        n, right = int(confusion.sum()), int(confusion.trace())
        values: dict[str, Any] = {
            "classes": {
                each.positive: {
                    "auc": area.value,
                    "auc_ci": area.interval(context.confidence),
                    "n": each.curve.positives,
                }
                for each, area in zip(binaries, areas, strict=True)
            },
            "macro_auc": sum(each.value for each in areas) / len(areas),
            "hand_till_auc": auc.hand_till(data.columns, classes, data.weights),
            "accuracy": right / n,
            "confusion": by_class(names, confusion),
        }
        confidence = level(context.confidence)
        return Result(
            values,
            _tables(values, confidence),
            _warnings(data, matrix_of_risks, binaries, areas),
            [
                f"Across {len(names)} classes, the macro AUC is {fixed(values['macro_auc'])} and the "
                f"Hand–Till AUC {fixed(values['hand_till_auc'])}. "
                f"The most probable class is right for {right:,} of {n:,} rows ({percent(right / n)})."
            ],
            f"In {n:,} rows ({data.n_dropped:,} left out), each class was set against the rest by its own "
            f"probability, with {confidence} intervals by DeLong, DeLong "
            "and Clarke-Pearson (1988). The macro AUC is their unweighted mean, and the pairwise AUC follows "
            "Hand and Till (2001). Each row was assigned to its most probable class.",
            binaries,
        )

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        labels = [f"{name}, AUC {fixed(each['auc'])}" for name, each in result.values["classes"].items()]
        plot = curves.roc_plot(
            "Each class against the rest", f"One-against-rest ROC curves: {'; '.join(labels[:12])}."
        )
        lines, tips = [], []
        for label, each in zip(labels, result.details, strict=True):
            k = plot.series(palette.of_class(each.positive), label)
            lines += curves.roc_line(k, each.curve)
            tips += curves.roc_tips(k, each, max(10, 120 // len(labels)))
        plot.lines(lines)
        plot.hover(tips, curves.ROC_TIPS)
        names = list(self.probabilities)
        counts = [list(row.values()) for row in result.values["confusion"].values()]
        caption = (
            "Each curve treats one class as positive and all others as negative. "
            "The matrix calls each row its most probable class; percentages are of the true class."
        )
        return [
            Figure(
                "How well is each class told from the others?",
                caption,
                {"curves": plot.chart(), "confusion": matrix.confusion(names, counts, palette)},
            )
        ]


def _tables(values: dict[str, Any], confidence: str) -> list[Table]:
    n = sum(each["n"] for each in values["classes"].values())
    areas: list[list[Any]] = [
        [f"{name} against the rest", Estimate(each["auc"], each["auc_ci"]), each["n"]]
        for name, each in values["classes"].items()
    ]
    areas += [
        ["Macro average", Estimate(values["macro_auc"]), n],
        ["Hand–Till", Estimate(values["hand_till_auc"]), n],
    ]
    return [
        Table("auc", "Area under the curve", ["Comparison", f"AUC ({confidence} CI)", "Rows"], areas),
        confusion_table(values["confusion"]),
    ]


def _warnings(
    data: Labelled, risks: Floats, binaries: list[Binary[Counts]], areas: list[auc.Area]
) -> list[Note]:
    notes = [
        Note("rows-dropped", f"Left out {plural(data.n_dropped, 'row')} with a missing label or probability.")
    ] * bool(data.n_dropped)
    if off := total(np.abs(risks.sum(axis=1) - 1) > 0.01 + 0.005 * risks.shape[1], data.weights):
        notes.append(
            Note(
                "probabilities-sum",
                f"The probabilities do not sum to 1 in {plural(off, 'row')}. They are used as they are.",
            )
        )
    if tied := total((risks == risks.max(axis=1, keepdims=True)).sum(axis=1) > 1, data.weights):
        notes.append(
            Note(
                "tied-optimum",
                f"Several classes are most probable in {plural(tied, 'row')}. The first listed is called.",
            )
        )
    for each, area in zip(binaries, areas, strict=True):
        if area.value < 0.5:
            notes.append(
                Note(
                    "auc-below-half",
                    f"The AUC of {each.positive} is {fixed(area.value)}, under 0.5. "
                    "Check that it has the right column.",
                )
            )
        if area.se is None:
            notes.append(
                Note(
                    "interval-undefined",
                    f"The AUC of {each.positive} has no interval: it is 0 or 1, or a side has one member.",
                )
            )
    return notes
