"""The tables that kinds share: of comparisons, groups, repeats, folds, confusion and follow-up."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import polars as pl

from rocreport.base.numbers import exact, level, number, part_of
from rocreport.jobs.shared.sizes import MOST_ROWS, MOST_SCORES
from rocreport.results.result import FollowUp
from rocreport.results.table import Rows, Table
from rocreport.results.text import WITHHELD, Cell, Estimate, Formatted, p_cell
from rocreport.results.tidy import Record, Series, Tidy, estimate_in

# With more rows than these, a table of pairs is folded, or left to the results and the export.
_MOST_OPEN, _MOST_SHOWN = 10, 400
Columns = dict[str, Sequence[Cell]]
_NOT_TESTED = Formatted(None, "not tested")


def cutoff_cell(series: Series) -> Cell:
    row, score = series.row("cutoffs"), series.score
    text = "nothing" if row["cutoff"] is None else score.condition(row["rounded"])
    return text if score.levels else Formatted(row["cutoff"], text)


def compared(
    tidy: Tidy,
    *by_group: Table,
    folds_of: Sequence[Series] = (),
    opens_gaps: bool = False,
    paired: bool = True,
) -> list[Table]:
    """The tables of repeats, folds and tests between scores, and then those of the groups and their tests."""
    of_groups = [
        *by_group,
        *_pooled(tidy),
        *_gaps(tidy, folded=not opens_gaps),
        *_heterogeneity(tidy),
        *_pairs(tidy, "group_comparisons", "Comparisons of groups"),
    ]
    return [
        *_of_repeats(tidy),
        *_of_folds(tidy, folds_of or list(tidy)),
        *_pairs(tidy, "comparisons", "Paired comparisons" if paired else "Unpaired comparisons"),
        *(replace(table, of_groups=True) for table in of_groups),
    ]


def _subject(tidy: Tidy, tests: Sequence[Record]) -> tuple[str, Columns]:
    """The end of the title, and the columns that say what each test is about. One measure needs no column."""
    columns: Columns = {}
    if "score" in tests[0]:
        columns[tidy.score_heading] = [tidy.scores[test["score"]].title for test in tests]
    if len({test["measure"] for test in tests}) == 1:
        return f" on {tidy.measures[tests[0]['measure']].noun}", columns
    return "", columns | {"Measure": [tidy.measures[test["measure"]].title for test in tests]}


def p_of(test: Record, name: str) -> Cell:
    """One of a test's p-values, such as "p_holm"."""
    return _NOT_TESTED if test["p"] is None else p_cell(test[name])


def _p_cells(tests: Sequence[Record], name: str) -> list[Cell]:
    return [p_of(test, name) for test in tests]


def _statistic_cells(tests: Sequence[Record], name: str, places: int) -> list[Cell]:
    """Blank where no test was made, which the column of p-values says."""
    return [
        Formatted(None, "") if test["p"] is None else Estimate(test[name], places=places) for test in tests
    ]


def _pairs(tidy: Tidy, name: str, title: str) -> list[Table]:
    if not (tests := tidy.records(name)):
        return []
    subject, columns = _subject(tidy, tests)
    for side in "ab":
        names = [test[side] for test in tests]
        titles = [tidy.scores[member].title if name == "comparisons" else member for member in names]
        columns[side.upper()] = titles
    columns[f"Difference ({tidy.level} CI)"] = [estimate_in(test, "difference") for test in tests]
    if subject:
        columns["t" if tidy.repeats else "z"] = _statistic_cells(tests, "z", 2)
    if tidy.repeats:
        columns["df"] = _statistic_cells(tests, "df", 1)
    columns["p"] = _p_cells(tests, "p")
    adjusted = "p_adjusted" if name == "comparisons" else "p_holm"
    if subject or any(test["p"] != test[adjusted] for test in tests):
        columns["p (Holm)"] = _p_cells(tests, adjusted)
    if any(test.get("non_inferior") is not None for test in tests):
        verdicts = {True: "yes", False: "not shown", None: ""}
        columns["Non-inferior"] = [verdicts[test["non_inferior"]] for test in tests]
    # Folded if the findings suffice: they give a single test's numbers, and the test across all groups.
    folded, shown = name != "comparisons" or not 1 < len(tests) <= _MOST_OPEN, len(tests) <= _MOST_SHOWN
    return [Table.of(name.replace("_", "-"), f"{title}{subject}, A − B", columns, folded=folded, shown=shown)]


def _heterogeneity(tidy: Tidy) -> list[Table]:
    if not (tests := tidy.records("heterogeneity")):
        return []
    subject, columns = _subject(tidy, tests)
    columns["χ²"] = _statistic_cells(tests, "chi2", 2)
    columns["df"] = [Formatted(None, "") if test["df"] is None else test["df"] for test in tests]
    columns["p"] = _p_cells(tests, "p")
    columns["p (Holm)"] = _p_cells(tests, "p_adjusted")
    title = f"One test across all groups by {tidy.by}{subject}"
    return [Table.of("heterogeneity", title, columns, folded=True)]


def _gaps(tidy: Tidy, *, folded: bool) -> list[Table]:
    if not (gaps := [gap for gap in tidy.records("gaps") if gap["gap"] is not None]):
        return []
    subject, columns = _subject(tidy, gaps)
    if not tidy.whole[1:]:
        columns.pop(tidy.score_heading, None)
    columns[f"Gap ({tidy.level} CI)"] = [estimate_in(gap, "gap") for gap in gaps]
    footnote = "The gap is the highest value less the lowest"
    if any(ratios := ["" if gap["ratio"] is None else estimate_in(gap, "ratio", 2) for gap in gaps]):
        columns[f"Ratio ({tidy.level} CI)"] = cast(list[Cell], ratios)
        footnote += ", and the ratio the lowest over the highest"
    columns |= {end.capitalize(): [gap[end] or "" for gap in gaps] for end in ("highest", "lowest")}
    footnote += ". The intervals allow for having picked these two groups"
    footnote += ", but not for the number of gaps in this table." if gaps[1:] else "."
    title, folded = f"Gaps by {tidy.by}{subject}", folded or len(gaps) > _MOST_OPEN
    return [Table.of("gaps", title, columns, folded=folded, footnote=footnote)]


def prediction_cell(pooled: Record) -> Formatted:
    """The prediction interval for a new group, without a point estimate."""
    cell = Estimate(pooled["estimate"], (pooled["prediction_low"], pooled["prediction_high"]))
    return Formatted(None, cell.texts()[1], cell.interval)


def _pooled(tidy: Tidy) -> list[Table]:
    if not (rows := [row for series in tidy.whole for row in map(series.pooled, tidy.featured) if row]):
        return []
    columns: Columns = (
        {tidy.score_heading: [tidy.scores[row["score"]].title for row in rows]} if tidy.whole[1:] else {}
    )
    columns["Measure"] = [tidy.measures[row["measure"]].title for row in rows]
    columns["Groups"] = [row["n_groups"] for row in rows]
    columns[f"Pooled ({tidy.level} CI)"] = [estimate_in(row, "estimate") for row in rows]
    columns[f"{tidy.level} prediction interval"] = list(map(prediction_cell, rows))
    columns["τ²"] = [Formatted(row["tau2"], number(row["tau2"], 3)) for row in rows]
    return [Table.of("pooled", f"Pooled by {tidy.by}, with random effects", columns, folded=not rows[1:])]


def _of_repeats(tidy: Tidy) -> list[Table]:
    """A row for each repeat, and one for their mean. With one measure, the scores run across."""
    if not ((repeats := tidy.repeats) and repeats.titles):
        return []
    titles = {name: tidy.measures[name].title for name in tidy.featured}
    heading, is_reader = repeats.noun.capitalize(), repeats.noun == "reader"
    title = f"Each {repeats.noun}{tidy.outcome.at_horizon}" + f", with {tidy.level} intervals" * is_reader

    def lines(cells: Sequence[tuple[Series, str]], *lead: str) -> Rows:
        mean = "The same for all" if all(series.is_fixed for series, _ in cells) else "Mean"
        columns = [{**series.in_repeats(name), mean: series.estimate(name)} for series, name in cells]
        names = [
            name for name in (*repeats.titles.values(), mean) if any(name in column for column in columns)
        ]
        return [[*lead, name, *(column.get(name, "") for column in columns)] for name in names]

    if not tidy.whole[1:]:
        headings, rows = [heading, *titles.values()], lines([(tidy.whole[0], name) for name in titles])
    elif len(titles) == 1 and len(tidy.whole) <= MOST_SCORES:
        ((name, measure),) = titles.items()
        headings = [heading, *(f"{measure} of {series.title}" for series in tidy.whole)]
        rows = lines([(series, name) for series in tidy.whole])
    else:
        headings = [tidy.score_heading, heading, *titles.values()]
        rows = [row for score in tidy.whole for row in lines([(score, name) for name in titles], score.title)]
    folded = not is_reader or len(rows) > MOST_ROWS
    return [Table("repeats", title, headings, rows, folded=folded, shown=len(rows) <= _MOST_SHOWN)]


def by_group(tidy: Tidy, title: str, headings: Mapping[str, str]) -> list[Table]:
    """A row for each group, if there are any, with the measures that `headings` names."""
    groups = tidy.in_groups
    columns: Columns = {tidy.score_heading: [series.title for series in groups]} if tidy.whole[1:] else {}
    columns["Group"] = [series.group for series in groups]
    counts = [series.row("counts") for series in groups]
    columns["Positives"] = [n["n_positive"] for n in counts]
    columns["Negatives"] = [n["n_negative"] for n in counts]
    unlabelled = [bool(n["n_unlabelled"]) and not n["n_positive"] + n["n_negative"] for n in counts]
    columns |= {"Unlabelled": [n["n_unlabelled"] for n in counts]} if any(unlabelled) else {}
    for name, heading in headings.items():
        cells = zip((series.estimate(name) for series in groups), unlabelled, strict=True)
        columns[heading] = ["" if is_blank and cell.value is None else cell for cell, is_blank in cells]
    title = f"{title} by {tidy.by}, with {tidy.level} intervals"
    return [Table.of("groups", title, columns)] if groups else []


def _of_folds(tidy: Tidy, parts: Sequence[Series]) -> list[Table]:
    """Each measure's mean over the folds, and its value in each."""
    if "fold" not in tidy.estimates:
        return []
    folds = tidy.estimates["fold"].drop_nulls().unique(maintain_order=True)
    lead = [tidy.score_heading] * bool(tidy.scores)
    means: Rows = []
    values: Rows = []
    for series in parts:
        for name, measure in tidy.measures.items():
            names = [*[series.label] * len(lead), measure.title]
            means.append([*names, *(series.at(over_folds=way).estimate(name) for way in ("mean", "sd"))])
            values += [[*names, fold, series.at(fold=fold).estimate(name)] for fold in folds]
    headings = [*lead, "Measure", f"Mean ({tidy.level} CI)", "SD"]
    of_values, shown = [*lead, "Measure", "Fold", "Value"], len(values) <= _MOST_SHOWN
    return [
        Table("folds", f"Over the {len(folds)} folds", headings, means),
        Table("each-fold", "In each fold", of_values, values, folded=True, shown=shown),
    ]


def confusion(tidy: Tidy, names: Sequence[str], **options: Any) -> Table:
    rows = {name: dict.fromkeys(names, 0.0 if tidy.weighted else 0) for name in names}
    for true, called, amount in tidy.frames["confusion"].select(pl.exclude("share")).iter_rows():
        rows[true][called] = amount
    title = f"Confusion matrix{tidy.amounts}"
    headings = ["True class", *(f"Called {name}" for name in names)]
    total = sum(sum(row.values()) for row in rows.values())
    cells: Rows = [
        [name, *(Formatted(size, part_of(size, total)) if tidy.weighted else size for size in row.values())]
        for name, row in rows.items()
    ]
    return Table("confusion", title, headings, cells, **options)


def incidence(follow_up: FollowUp) -> Table:
    rows: Rows = []
    for mark in follow_up.marks.to_dicts():
        share = WITHHELD if mark["withheld"] else estimate_in(mark, "incidence")
        rows.append([Formatted(mark["time"], exact(mark["time"])), mark["at_risk"], share])
    headings = [follow_up.time, "At risk", f"Cumulative incidence ({level(follow_up.confidence)} CI)"]
    return Table("incidence", follow_up.title, headings, rows, folded=True)
