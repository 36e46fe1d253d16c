"""The threshold job's tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from rocreport.base.names import in_prose
from rocreport.base.numbers import UNDEFINED, exact, part_of
from rocreport.jobs.shared import tables
from rocreport.jobs.shared.sizes import MOST_SCORES
from rocreport.jobs.shared.wording.cutoffs import POLICIES
from rocreport.results.table import Rows, Table
from rocreport.results.text import CELLS, Cell, Formatted, probability
from rocreport.results.tidy import Record, Series, Tidy, estimate_in

MAIN = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}
_VARIANTS = {"out_of_bag": "out of bag", "worst_case": "with indeterminates as errors"}
_VARIANTS |= {name: f"of flagging {words}" for name, words in POLICIES.items()}


class _Line(NamedTuple):
    """What one row of a table of measures shows."""

    title: str
    measure: str
    variant: str | None = None


def rule(series: Series) -> str:
    return series.score.rule(series.row("cutoffs")["rounded"])


def is_chosen_here(series: Series) -> bool:
    return bool(series.row("cutoffs")["resampled"] and not series.row("cutoffs")["chosen_on"])


def of(tidy: Tidy, prevalence: float | None, moved: Sequence[str]) -> Iterator[Table]:
    """All the job's tables. `moved` names the measures that are given at the stated prevalence."""
    suffixes = {name: f" at prevalence {exact(prevalence or 0)}" * (name in moved) for name in tidy.measures}
    main = {name: MAIN.get(name, tidy.measures[name].title) + suffixes[name] for name in tidy.featured}
    many, intervals = len(tidy.whole) > MOST_SCORES, f", with {tidy.level} intervals" if tidy.on_rows else ""
    yield from map(_two_by_two, tidy.whole if tidy.on_rows and not many else ())
    if many:
        rows = [[one.title, tables.cutoff_cell(one), *map(one.estimate, main)] for one in tidy.whole]
        yield Table(
            "scores", f"Each score at its cut-off{intervals}", ["Score", "Cut-off", *main.values()], rows
        )
    heading = "Cut-off, chosen from these data" if all(map(is_chosen_here, tidy.whole)) else "Cut-off"
    cutoffs: list[Cell] = [heading, *map(_cutoff, tidy.whole)]
    title = f"Performance{tidy.outcome.at_horizon or ' at the cut-off'}{intervals}"
    yield replace(_main(tidy, title, cutoffs, suffixes), shown=not many)
    rows = [cutoffs, *_cells(tidy.whole), *_measures(tidy.whole, suffixes)]
    headings = ["Measure", *(series.title for series in tidy.whole)]
    yield Table("measures", title, headings, rows, shown=False)
    yield from tables.compared(tidy, *tables.by_group(tidy, "The same cut-off", main))
    for series in tidy.whole if tidy.groups else ():
        title = f"{rule(series)}: all measures by {tidy.by}"
        rows = [*_cells(series.groups), *_measures(series.groups, suffixes)]
        yield Table(f"groups-{series.name}", title, ["Measure", *tidy.groups], rows, shown=False)


def _amount(tidy: Tidy, value: float, cells: Record) -> Cell:
    if not tidy.on_rows:
        return probability(value)
    total = sum(cells[cell] for cell in CELLS)
    return Formatted(value, part_of(value, total)) if tidy.weighted else value


def _main(tidy: Tidy, title: str, cutoffs: list[Cell], suffixes: Mapping[str, str]) -> Table:
    """The featured measures. A score whose cut-off these rows chose has a second column, out of bag."""
    featured = {name: suffixes[name] for name in tidy.featured}
    lines = list(_lines(tidy.whole, featured, {"worst_case": _VARIANTS["worst_case"]}))
    headings, columns = ["Measure"], [[cutoffs[0], *(line.title for line in lines)]]
    for series, cutoff in zip(tidy.whole, cutoffs[1:], strict=True):
        headings.append(series.title)
        columns.append([cutoff, *(_cell(series, line.measure, line.variant) for line in lines)])
        if series.out_of_bag("sensitivity"):
            headings.append(f"{series.title}, out of bag" if tidy.whole[1:] else "Out of bag")
            cells = ("" if line.variant else _cell(series, line.measure, "out_of_bag") for line in lines)
            columns.append(["", *cells])
    if len(columns) > 1 + len(tidy.whole):
        title += ". Out of bag: on data kept out of the choice of the cut-off"
    return Table("main", title, headings, list(zip(*columns, strict=True)))


def _cells(parts: Sequence[Series]) -> Rows:
    tidy, cells = parts[0].tidy, [series.row("cells") for series in parts]
    return [[title, *(_amount(tidy, n[cell], n) for n in cells)] for cell, title in CELLS.items()]


def _cell(series: Series, name: str, variant: str | None) -> Cell:
    """A measure's estimate. A variant that this score lacks is blank."""
    series = series.at(variant=variant)
    if variant and not series.record(name):
        return ""
    return series.estimate(name, 2 if name == "lr_positive" else 3 if series.tidy.on_rows else 4)


def _lines(
    parts: Sequence[Series], suffixes: Mapping[str, str], variants: Mapping[str, str]
) -> Iterator[_Line]:
    """A line for each measure in `suffixes`, followed by those of its `variants` that any part has."""
    for name, suffix in suffixes.items():
        title = parts[0].tidy.measures[name].title
        yield _Line(title + suffix, name)
        for variant, words in variants.items():
            if any(series.at(variant=variant).record(name) for series in parts):
                yield _Line(f"{title} {words}", name, variant)


def _measures(parts: Sequence[Series], suffixes: Mapping[str, str]) -> Rows:
    lines = _lines(parts, suffixes, _VARIANTS)
    return [[title, *(_cell(series, name, variant) for series in parts)] for title, name, variant in lines]


def _cutoff(series: Series) -> Cell:
    row, plain = series.row("cutoffs"), tables.cutoff_cell(series)
    if not row["resampled"] or series.tidy.repeats:
        return plain
    ends = estimate_in(row, "rounded").interval
    text = f"{plain} ({' to '.join(map(series.score.spell, ends)) if ends else UNDEFINED})"
    interval = estimate_in(row, "cutoff").interval
    return text if series.score.levels else Formatted(row["cutoff"], text, interval)


def _two_by_two(series: Series) -> Table:
    """The test in rows and the truth in columns, with totals."""
    tidy, n = series.tidy, series.row("cells")
    lines = {"Positive": (n["tp"], n["fp"])}
    if n.get("worst_tp") is not None:
        more = {cell: n[f"worst_{cell}"] - n[cell] for cell in CELLS}
        positives, negatives = more["tp"] + more["fn"], more["fp"] + more["tn"]
        lines["Indeterminate"] = max(0, positives), max(0, negatives)
    lines["Negative"] = n["fn"], n["tn"]
    lines["Total"] = sum(a for a, _ in lines.values()), sum(b for _, b in lines.values())
    rows: Rows = [[name, *(_amount(tidy, x, n) for x in (a, b, a + b))] for name, (a, b) in lines.items()]
    title = f"{rule(series)}, against the reference standard{tidy.amounts}"
    headings = ["Test", in_prose(tidy.positive), in_prose(tidy.negative), "Total"]
    return Table(f"cells{series.suffix}", title, headings, rows)
