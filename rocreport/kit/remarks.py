"""Notes and sentences that several kinds make about their data."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from rocreport.base.names import listing, plural, quote
from rocreport.base.notes import Note
from rocreport.base.numbers import number
from rocreport.sources.binary import Binary
from rocreport.sources.dataset import Dataset
from rocreport.sources.model import Model
from rocreport.stats.counts import Counts
from rocreport.stats.models.pair import Pair

FEW_EVENTS = 10

T = TypeVar("T")


def about_data(source: Dataset | Model, binaries: Sequence[Binary[Counts | Pair]]) -> list[Note]:
    """Rows left out, few events, and what rounding can have done."""
    if isinstance(source, Model):
        return []
    notes = []
    for count, titles in _grouped((each.n_dropped, each.score.title) for each in binaries).items():
        if count:
            notes.append(
                Note(
                    "rows-dropped",
                    f"{titles}: left out {plural(count, 'row')} with a missing label or score.",
                )
            )
    if excluded := max(each.n_excluded for each in binaries):
        problem = (
            f"Left out {plural(excluded, 'row')} whose label is neither {binaries[0].positive} nor "
            f"{binaries[0].negative}."
        )
        notes.append(Note("rows-excluded", problem))
    notes += few_events(binaries, "")
    if (decimals := source.plan.options.round) is not None:
        moves = [each.curve.tied_share() / 2 for each in binaries if isinstance(each.curve, Counts)]
        rounded = f"Scores were rounded to {plural(decimals, 'decimal')}"
        notes.append(
            Note(
                "scores-rounded",
                f"{rounded}, which can have moved an AUC by at most {_rounded_up(max(moves))}.",
            )
        )
    return notes


def _rounded_up(bound: float) -> str:
    shown = float(f"{bound:.2g}")
    return number(shown if shown >= bound else shown + 10 ** (int(f"{bound:e}".partition("e")[2]) - 1), 2)


def _grouped(items: Iterable[tuple[T, str]]) -> dict[T, str]:
    found: dict[T, list[str]] = {}
    for value, title in items:
        found.setdefault(value, []).append(title)
    return {value: listing(titles, most=4) for value, titles in found.items()}


def few_events(binaries: Sequence[Binary[Counts | Pair]], where: str) -> list[Note]:
    counts = [each.curve for each in binaries if isinstance(each.curve, Counts) and each.curve.has_both]
    least = min(counts, key=lambda each: min(each.positives, each.negatives), default=None)
    if least is None or min(least.positives, least.negatives) >= FEW_EVENTS:
        return []
    sizes = f"{plural(least.positives, 'positive')} and {plural(least.negatives, 'negative')}"
    return [
        Note("few-events", f"With only {sizes}{where}, the estimates are unsteady and their intervals rough.")
    ]


def about_groups(table: Dataset, by: str, groups: Mapping[str, Sequence[Binary[Counts]]]) -> list[Note]:
    notes = ungrouped(table, by)
    for name, binaries in groups.items():
        if lacking := [each.score.title for each in binaries if not each.curve.has_both]:
            problem = f"The group {quote(name)} does not have both classes for {listing(lacking, most=4)}"
            notes.append(
                Note("group-undefined", f"{problem}, so results that need both are undefined there.")
            )
        notes += few_events(binaries, f" in the group {quote(name)}")
    return notes


def ungrouped(table: Dataset, by: str) -> list[Note]:
    if not (count := table.size() - sum(each.size() for each in table.groups(by).values())):
        return []
    problem = f"{quote(by)} is missing in {plural(count, 'row')}, which count overall but in no group"
    return [
        Note(
            "rows-dropped", f"{problem}. If a value such as NA is a real group, set `missing:` in the source."
        )
    ]


def data_sentence(source: Dataset | Model, binaries: Sequence[Binary[Counts | Pair]]) -> str:
    """What was analysed, for the methods."""
    if isinstance(source, Model):
        return ""
    sizes = _grouped(
        ((each.curve.positives, each.curve.negatives, each.n_dropped + each.n_excluded), each.score.title)
        for each in binaries
        if isinstance(each.curve, Counts)
    )
    sentences, first = [], binaries[0]
    for (positives, negatives, left_out), titles in sizes.items():
        whose = f"For {titles}, the" if left_out or len(sizes) > 1 else "The"
        classes = (
            f"{positives:,} positive ({first.positive}) and {negatives:,} negative ({first.negative}) rows"
        )
        left = plural(left_out, "row") if left_out else "none"
        sentences.append(f"{whose} data were {classes} of {source.origin}, with {left} left out.")
    if (decimals := source.plan.options.round) is not None:
        sentences.append(f"Scores were rounded to {plural(decimals, 'decimal')}.")
    return " ".join(sentences)


def resampling(resamples: int, seed: int, grid: bool) -> str:
    merged = ", with neighbouring thresholds merged into a grid" if grid else ""
    return f"{resamples:,} bootstrap resamples stratified by class (seed {seed}){merged}"
