"""The notes that a table gives to every job that reads it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from rocreport.base.names import listing, plural, quote, quoted
from rocreport.base.notes import Note
from rocreport.base.numbers import exact, number
from rocreport.sources.study import sampling
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.columns import Columns
from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.curve import Curve

FEW_EVENTS, FEW_CLUSTERS, FEW_AT_HORIZON = 10, 30, 20

T = TypeVar("T")


def titles_by(items: Iterable[tuple[T, Binary[Curve]]]) -> dict[T, str]:
    """For each distinct value, the titles of the scores that have it."""
    grouped: dict[T, list[str]] = {}
    for value, binary in items:
        grouped.setdefault(value, []).append(binary.score.title)
    return {value: listing(titles, most=4) for value, titles in grouped.items()}


def cases_of(binary: Binary[Counts]) -> Cases:
    assert binary.cases
    return binary.cases


def left_out(binaries: Sequence[Binary[Counts]], labelled: tuple[int, int] | None) -> list[Note]:
    notes = [
        Note("rows-dropped", f"{titles}: left out {plural(count, 'row')} with a missing value.")
        for count, titles in titles_by((binary.n_dropped, binary) for binary in binaries).items()
        if count
    ]
    if labelled and labelled[1]:
        notes.append(Note("rows-dropped", f"Left out {plural(labelled[1], 'row')} with a missing value."))
    if excluded := max((binary.n_excluded for binary in binaries), default=0):
        text = f"Left out {plural(excluded, 'row')} whose label is neither positive nor negative."
        notes.append(Note("rows-excluded", text))
    for count, titles in titles_by((binary.n_indeterminate, binary) for binary in binaries).items():
        if count:
            problem = f"{titles}: left out {plural(count, 'indeterminate result')}"
            notes.append(Note("indeterminate", f"{problem}, so the rates hold only where there is a result."))
    return notes


def ungrouped(title: str, count: int) -> list[Note]:
    problem = f"{quote(title)} is missing in {plural(count, 'row')}, which count overall but in no group"
    remedy = "If a value such as NA is a real group, set `missing:` in the source."
    return [Note("rows-dropped", f"{problem}. {remedy}")] if count else []


def _smaller_class(binary: Binary[Counts]) -> int:
    return min(cases_of(binary).n_positive, cases_of(binary).n_negative)


def _sizes(binary: Binary[Counts]) -> str:
    cases = cases_of(binary)
    return f"{plural(cases.n_positive, 'positive')} and {plural(cases.n_negative, 'negative')}"


def few_events(binaries: Sequence[Binary[Counts]]) -> list[Note]:
    least = min(binaries, key=_smaller_class, default=None)
    if least is None or _smaller_class(least) >= FEW_EVENTS:
        return []
    text = f"With only {_sizes(least)}, the estimates are unsteady and their intervals rough."
    return [Note("few-events", text)]


def rounding(decimals: int | None, binaries: Sequence[Binary[Counts]]) -> list[Note]:
    if decimals is None:
        return []
    effect = "which moves every result that rests on them"
    if binaries:
        bound = max(binary.curve.tied_share() / 2 for binary in binaries)
        effect = f"which can have moved an AUC by at most {_rounded_up(bound)}"
    return [Note("scores-rounded", f"Scores were rounded to {plural(decimals, 'decimal')}, {effect}.")]


def _rounded_up(bound: float) -> str:
    shown = float(f"{bound:.2g}")
    return number(shown if shown >= bound else shown + 10 ** (int(f"{bound:e}".partition("e")[2]) - 1), 2)


def of_parts(noun: str, parts: Mapping[str, Sequence[Binary[Counts]]]) -> list[Note]:
    """About groups or folds: one note of each kind, however many they are."""

    def named(names: Sequence[str]) -> str:
        return f"the {noun}{'s' if names[1:] else ''} {quoted(names, most=6)}"

    def undefined(text: str) -> Note:
        return Note("fold-undefined", text) if noun == "fold" else Note("group-undefined", text)

    short = [name for name, own in parts.items() if not all(map(_reaches_horizon, own))]
    whole = {name: own for name, own in parts.items() if all(binary.curve.has_both for binary in own)}
    lacking = [name for name in parts if name not in whole and name not in short]
    small = [name for name, own in whole.items() if min(map(_smaller_class, own)) < FEW_EVENTS]
    narrow = [name for name, own in whole.items() if _has_few_clusters(own[0])]
    notes = []
    if short:
        text = f"Nobody in {named(short)} is followed to the horizon, so there are no results there."
        notes.append(undefined(text))
    if lacking:
        text = f"One class is absent from {named(lacking)}, so results that need both are undefined there."
        notes.append(undefined(text))
    if small:
        sizes = f"fewer than {FEW_EVENTS} in a class"
        sizes = sizes if small[1:] else _sizes(min(whole[small[0]], key=_smaller_class))
        text = f"With {sizes} in {named(small)}, the estimates there are unsteady and their intervals rough."
        notes.append(Note("few-events", text))
    if narrow:
        text = f"There are few clusters in {named(narrow)}, so the intervals there are rough or missing."
        notes.append(Note("few-clusters", text))
    return notes


def _reaches_horizon(binary: Binary[Counts]) -> bool:
    censoring = cases_of(binary).sample.censoring
    return censoring is None or censoring.reaches_horizon


def _has_few_clusters(binary: Binary[Counts]) -> bool:
    sample = cases_of(binary).sample
    return sample.cluster is not None and sample.degrees_of_freedom < FEW_EVENTS


def of_design(columns: Columns, binaries: Sequence[Binary[Counts]]) -> list[Note]:
    design, notes = sampling.design(columns, columns.store.rows([])), []
    strata, clusters = len(design.stratum_sizes), sampling.occupied_clusters(columns)
    if design.cluster is not None and clusters - strata < FEW_CLUSTERS - 1:
        size = plural(clusters, "cluster") + (f" in {strata:,} strata" if strata > 1 else "")
        effect = "the intervals are rough" if clusters > strata else "there are no intervals"
        notes.append(Note("few-clusters", f"With only {size}, {effect}."))
    if design.stratum is not None and (lone := int(np.sum(design.stratum_sizes == 1))):
        unit = "row" if design.cluster is None else "cluster"
        problem = (
            f"{lone:,} of {plural(strata, 'stratum', 'strata')} {'has' if lone == 1 else 'have'} one {unit}"
        )
        effect = "which shows no spread of its own. It was measured from the overall mean, which errs wide"
        notes.append(Note("lone-cluster", f"{problem}, {effect}. Merging similar strata avoids that."))
    if binaries:
        fullest = max(map(cases_of, binaries), key=lambda cases: cases.size)
        notes += _heavy_weights(fullest) + _few_at_horizon(columns, fullest)
    elif design.weight is not None:
        notes += _uneven("rows", columns.account().kept, design.effective_size)
    return notes


def _heavy_weights(cases: Cases) -> list[Note]:
    """Notes on uneven weights within a class. Between classes, down-sampling makes them so by design."""
    if cases.sample.design.weight is None:
        return []
    sides = ("positives", cases.n_positive, True), ("negatives", cases.n_negative, False)
    return [
        note
        for name, size, side in sides
        for note in _uneven(
            name, size, cases.sample.effective_size(cases.rows.positive == side, by_cluster=False)
        )
    ]


def _uneven(name: str, size: int, effective: float) -> list[Note]:
    if effective >= size / (2 if effective < FEW_EVENTS else 5):
        return []
    worth = f"the {size:,} are worth {number(effective, 2)} of equal weight"
    text = f"A few of the {name} carry most of their weight: {worth}, and the intervals may be too narrow."
    return [Note("heavy-weights", text)]


def followed_to_horizon(columns: Columns, cases: Cases) -> int:
    """The cases that are free of any event, and still followed, at the horizon."""
    times = columns.times(columns.store.rows([]))[cases.sample.index]
    role = sampling.roles(columns, columns.store.rows([]))[cases.sample.index]
    horizon = columns.plan.options.horizon or 0
    return cases.sample.count((times > horizon) | ((times == horizon) & (role == sampling.NEGATIVE)))


def _few_at_horizon(columns: Columns, cases: Cases) -> list[Note]:
    if (horizon := columns.plan.options.horizon) is None or not cases.n_censored:
        return []
    if (left := followed_to_horizon(columns, cases)) >= max(FEW_AT_HORIZON, cases.n_censored / 10):
        return []
    problem = f"Only {left:,} of {plural(cases.size, 'row')} are still followed at {exact(horizon)}"
    effect = f"and they stand for {cases.n_censored:,} that were censored. An earlier horizon is steadier"
    return [Note("few-at-horizon", f"{problem}, {effect}.")]
