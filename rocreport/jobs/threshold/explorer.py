"""The threshold job's explorer. Each cut-off at which it stops carries its exact cells."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from rocreport.base.numbers import MODEL_PLACES, decimals, number
from rocreport.jobs.shared.readouts import rate_readout
from rocreport.jobs.threshold.tables import MAIN
from rocreport.jobs.threshold.wording import ThresholdDetails
from rocreport.results.explorer import ENDLESS, Control, Explorer, ratio_stops, share_control
from rocreport.results.text import CELLS
from rocreport.results.tidy import Record, Series

SCALINGS = ("Each class adds up to 1.", "The two classes together add up to 1.")


def prevalence_of(series: Series, settings: ThresholdDetails) -> float:
    return settings.prevalence or float(series.row("counts")["prevalence"])


def explorer(series: Series, settings: ThresholdDetails) -> Explorer:
    score, cutoff, stops = series.score, series.row("cutoffs"), series.rows("stops")
    nothing = stops.height - 1 if score.sign > 0 else 0
    rounded = list(enumerate(stops["rounded"]))
    labels = ["none positive" if at == nothing else score.condition(value) for at, value in rounded]
    author = nothing if cutoff["cutoff"] is None else stops["cutoff"].to_list().index(cutoff["cutoff"])
    costs = list(_cost_control(cutoff))
    controls = [
        Control("stop", "Cut-off", list(range(len(labels))), author, shown=labels[author]),
        share_control("prevalence", "Prevalence", prevalence_of(series, settings)),
        *costs,
        *settings.normals,
    ]
    readouts = {
        "cutoff": ("Cut-off", labels[author]),
        **{name: (title, rate_readout(series.value(name), decimals())) for name, title in MAIN.items()},
    }
    if costs:
        readouts["cost"] = "Mean cost", number(series.row("cells")["cost"], 3)
    switches = {"weighted": ("Weigh by prevalence", settings.by_prevalence)}
    # The figure's title at each stop.
    titles = [score.rule(None if at == nothing else value) for at, value in rounded]
    data = {"labels": labels, "titles": titles, **_data(series)}
    return Explorer("cutoff", controls, readouts, data, switches)


def _cost_control(cutoff: Record) -> Iterator[Control]:
    """A slider for the ratio of the two errors' costs, unless there is none, as when costs differ by row."""
    if cutoff["false_positive_cost"]:
        ratio = cutoff["false_negative_cost"] / cutoff["false_positive_cost"]
        lead = "Extra cost" if cutoff["true_positive_cost"] or cutoff["true_negative_cost"] else "Cost"
        stops, bounds = ratio_stops(0.01, 1000, ratio), (min(ratio, 1e-6), max(ratio, 1e9))
        yield Control("ratio", f"{lead} of a miss ÷ false alarm", stops, ratio, bounds)


def _short(columns: pl.DataFrame | pl.Series) -> Any:
    """The values as lists, with floats rounded to 12 significant digits to keep the page small."""
    array = columns.to_numpy()
    if array.dtype.kind != "f":
        return array.tolist()
    return np.reshape([float(f"{value:.12g}") for value in array.ravel().tolist()], array.shape).tolist()


def _at_stops(group: pl.DataFrame, stops: pl.DataFrame) -> list[Any]:
    """A group's cells at each stop, or None where it may not show them."""
    cells = dict(zip(group["cutoff"], _short(group.select(*CELLS)), strict=True))
    return list(map(cells.get, stops["cutoff"]))


def _data(series: Series) -> dict[str, Any]:
    tidy = series.tidy
    cutoff = series.row("cutoffs")
    stops = series.rows("stops")
    outline = series.rows("distributions")
    heights, half = _short(outline["height"]), outline.height // 2
    groups = [group.rows("stops") for group in series.groups]
    return {
        "cutoffs": stops["cutoff"].clip(-ENDLESS, ENDLESS).to_list(),
        "x": _short(stops["position"]),
        "cells": _short(stops.select(*CELLS)),
        "groups": [_at_stops(group, stops) for group in groups if group.height],
        "basis": _short(stops["basis_sensitivity", "basis_false_positive_rate"])
        if cutoff["chosen_on"]
        else None,
        "outline": {"x": _short(outline["value"][:half]), "heights": [heights[:half], heights[half:]]},
        "rule": {"name": cutoff["rule"], "target": cutoff["target"], "prevalence": cutoff["rule_prevalence"]},
        "falseAlarmCost": cutoff["false_positive_cost"],
        "rightCosts": [cutoff["true_positive_cost"], cutoff["true_negative_cost"]],
        "isStated": not cutoff["by_rule"],
        "isModel": not tidy.on_rows,
        "isWhole": tidy.on_rows and not tidy.weighted,
        "isComplete": cutoff["stops_hold_every_best"],
        "scalings": SCALINGS,
        "places": decimals(MODEL_PLACES),
        "sign": series.score.sign,
    }
