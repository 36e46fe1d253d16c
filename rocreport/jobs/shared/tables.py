"""The tables that kinds share: of comparisons, and of folds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rocreport.base.numbers import level, p_value
from rocreport.jobs.shared.breakdown import Breakdown
from rocreport.jobs.shared.comparisons import Comparisons, Test
from rocreport.results.result import Cell, Estimate, Formatted, Table

# With more rows than these, a table of pairs is folded, or left to the results and the export.
_MOST_OPEN, _MOST_SHOWN = 10, 400


def p_cell(p: float | None) -> Formatted:
    return Formatted(p, p_value(p))


def _columns(comparisons: Comparisons, tests: Sequence[Test], *names: str) -> dict[str, list[Cell]]:
    """The columns that say what each test is about. One measure needs no column."""
    breakdown = comparisons.breakdown
    columns: dict[str, list[Cell]] = {}
    if "score" in tests[0]:
        columns["Score"] = [breakdown.title(each["score"]) for each in tests]
    if len({each["measure"] for each in tests}) > 1:
        columns["Measure"] = [breakdown.whole[0].measures[each["measure"]].title for each in tests]
    for name in names:
        columns[name.upper()] = [
            each[name] if "score" in each else breakdown.title(each[name]) for each in tests
        ]
    return columns


def _table(name: str, title: str, columns: dict[str, list[Cell]], *, folded: bool = False) -> Table:
    return Table(name, title, list(columns), list(zip(*columns.values(), strict=True)), folded)


def _subject(comparisons: Comparisons, tests: Sequence[Test]) -> str:
    return f" on {comparisons.noun(tests[0])}" if len({each["measure"] for each in tests}) == 1 else ""


def _pairs(name: str, title: str, comparisons: Comparisons, tests: Sequence[Test]) -> list[Table]:
    if not tests:
        return []
    columns = _columns(comparisons, tests, "a", "b")
    heading = f"Difference ({level(comparisons.breakdown.confidence)} CI)"
    columns[heading] = [Estimate(each["difference"], each["difference_ci"]) for each in tests]
    if "Measure" not in columns:
        columns["z"] = [Estimate(each["z"], places=2) for each in tests]
    columns["p"] = [p_cell(each["p"]) for each in tests]
    if "Measure" not in columns or any(each["p"] != each["p_holm"] for each in tests):
        columns["p (Holm)"] = [p_cell(each["p_holm"]) for each in tests]
    if any(each.get("non_inferior") is not None for each in tests):
        verdicts = {True: "yes", False: "not shown", None: ""}
        columns["Non-inferior"] = [verdicts[each["non_inferior"]] for each in tests]
    table = _table(
        name, f"{title}{_subject(comparisons, tests)}, A − B", columns, folded=len(tests) > _MOST_OPEN
    )
    return [replace(table, shown=len(tests) <= _MOST_SHOWN)]


def of_scores(comparisons: Comparisons) -> list[Table]:
    return _pairs("comparisons", "Paired comparisons", comparisons, comparisons.scores)


def by_group(breakdown: Breakdown, title: str, headings: Mapping[str, str]) -> Table:
    """A row for each group, with the measures that `headings` names."""
    groups = [each for each in breakdown if each.group is not None]
    columns: dict[str, list[Cell]] = (
        {"Score": [each.score.title for each in groups]} if breakdown.whole[1:] else {}
    )
    columns["Group"] = [each.group for each in groups]
    columns["Positives"] = [each.values["n_positive"] for each in groups]
    columns["Negatives"] = [each.values["n_negative"] for each in groups]
    columns |= {heading: [each.cell(name) for each in groups] for name, heading in headings.items()}
    return _table(
        "groups", f"{title} by {breakdown.by}, with {level(breakdown.confidence)} intervals", columns
    )


def of_groups(comparisons: Comparisons, *estimates: Table) -> list[Table]:
    """The tests across all groups lead, then come the groups' own estimates, and last the pairs."""
    if not (tests := comparisons.heterogeneity):
        return list(estimates)
    columns = _columns(comparisons, tests)
    columns["χ²"] = [Estimate(each["chi2"], places=2) for each in tests]
    columns["df"] = [each["df"] for each in tests]
    columns["p (Wald)"] = [p_cell(each["p"]) for each in tests]
    columns["p (adjusted)"] = [p_cell(each["p_adjusted"]) for each in tests]
    title = f"One test across all groups by {comparisons.breakdown.by}{_subject(comparisons, tests)}"
    return [
        _table("heterogeneity", title, columns, folded=len(tests) > 2 * _MOST_OPEN),
        *estimates,
        *_pairs("group-comparisons", "Comparisons of groups", comparisons, comparisons.groups),
    ]


def of_folds(breakdown: Breakdown) -> list[Table]:
    """Each measure's mean over the folds, and its value in each."""
    found = [
        (part.label, part.measures[name].title, folds)
        for part in breakdown
        for name, folds in part.values.get("folds", {}).items()
        if name in part.measures
    ]
    if not found:
        return []
    means: list[list[Cell]] = [
        [label, title, Estimate(folds["mean"], folds["mean_ci"]), Estimate(folds["sd"])]
        for label, title, folds in found
    ]
    each: list[list[Cell]] = [
        [label, title, fold, Estimate(value)]
        for label, title, folds in found
        for fold, value in folds["each"].items()
    ]
    heads = ["Score", "Measure", f"Mean ({level(breakdown.confidence)} CI)", "SD"]
    return [
        Table("folds", f"Over the {len(found[0][2]['each'])} folds", heads, means),
        Table("each-fold", "In each fold", ["Score", "Measure", "Fold", "Value"], each, folded=True),
    ]
