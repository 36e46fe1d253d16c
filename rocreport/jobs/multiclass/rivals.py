"""Reads rival models: finds each one's columns, and the rows that all of them predict."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rocreport.base import patterns
from rocreport.base.errors import SpecError
from rocreport.base.names import listing, quoted
from rocreport.base.notes import Note
from rocreport.jobs.multiclass.reading import FromLabels, FromOutputs, Reading, scores_of
from rocreport.sources.study.dataset import Dataset
from rocreport.stats.multiclass.predictions import Outputs

# A mapping of each class to its column, a pattern of such columns, or one column of predicted classes.
Given = Mapping[str, str] | str


def is_predicted(given: Given) -> bool:
    """Whether a model is given as one column of predicted classes."""
    return isinstance(given, str) and "*" not in given


def read(
    table: Dataset,
    models: Mapping[str, Given],
    others: Collection[str],
    order: Sequence[str],
    *,
    logits: bool,
) -> dict[str, Reading]:
    """Each model's reading. `others` are the columns that the job uses otherwise, which patterns skip."""
    header = table.columns.header()
    outputs = {
        name: scores_of(table, given, ("models", name), others, _contested(given, models.values(), header))
        for name, given in models.items()
        if not is_predicted(given)
    }
    table.rows(*(score for scores in outputs.values() for score in scores.values()))  # Reads in one pass.
    readings: dict[str, Reading] = {
        name: FromOutputs.of(table, outputs[name], ("models", name), are_logits=logits, respelt=True)
        if name in outputs
        else FromLabels.of(table, str(given), ("models", name), order)
        for name, given in models.items()
    }
    if logits:
        _require_one_scale({name: Outputs(readings[name].rows(table).columns) for name in outputs})
    return readings


def _contested(given: Given, models: Iterable[Given], header: Sequence[str]) -> list[str]:
    """The columns that other models have a closer claim to, as `p_new_*` has against `p_*`."""
    columns: list[str] = []
    for rival in models:
        if not isinstance(rival, str):
            columns += rival.values()
        elif "*" in rival and len(rival) > len(given):
            columns += patterns.fitting(rival, header).values()
    return columns


def _require_one_scale(logits: Mapping[str, Outputs]) -> None:
    """Refuses probabilities among logits. The softmax would flatten them, to the other models' gain."""
    odd = [name for name, outputs in logits.items() if outputs.look_like_probabilities]
    if 0 < len(odd) < len(logits):
        problem = f"This holds for every model, but the columns of {quoted(odd, most=4)} are probabilities"
        raise SpecError(f"{problem}. Give their logarithms, or probabilities for every model.", "scale")


def on_the_same_rows(
    table: Dataset, readings: Mapping[str, Reading]
) -> tuple[dict[str, Reading], list[Note]]:
    """Narrows the readings to the rows that every model predicts, with a note if that leaves any out."""
    samples = {name: reading.rows(table).sample for name, reading in readings.items()}
    n_models = np.zeros(len(table.rows()[0]), np.int64)
    for sample in samples.values():
        n_models[sample.index] += 1
    shared = n_models == len(readings)
    if not shared.any():
        remedy = (
            "Put all models' predictions for a case in one row, with `join` if they are in several files."
        )
        raise SpecError(f"No row of {table.origin} has a prediction of every model. {remedy}", "models")
    n_predicted = np.count_nonzero(n_models)
    lacking = [name for name, sample in samples.items() if len(n_models[sample.index]) < n_predicted]
    if not lacking:
        return dict(readings), []
    narrowed: dict[str, Reading] = {name: replace(readings[name], having=shared) for name in readings}
    kept = table.plan.unit.count(narrowed[lacking[0]].rows(table).sample.size)
    problem = f"Some {table.plan.unit} have no prediction from {listing(lacking, 'or', most=4)}"
    return narrowed, [
        Note("paired-rows", f"{problem}, so every model is judged on the {kept} that all have.")
    ]
