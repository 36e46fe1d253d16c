"""The threshold job's tables."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rocreport.base.names import in_prose
from rocreport.base.numbers import UNDEFINED, exact, level
from rocreport.charts.matrix import amount
from rocreport.jobs.shared import cutoffs
from rocreport.jobs.shared import tables as shared
from rocreport.jobs.shared.breakdown import Part
from rocreport.jobs.shared.figures import MOST_SCORES, suffix
from rocreport.jobs.threshold.analysis import MEASURES, Analysis, Decision
from rocreport.results.result import Cell, Estimate, Formatted, Table

_CELLS = {"tp": "True positives", "fp": "False positives", "fn": "False negatives", "tn": "True negatives"}
_MAIN = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}

Rows = list[list[Cell]]


def tables(found: Analysis) -> list[Table]:
    breakdown, decisions = found.breakdown, found.decisions
    many = len(decisions) > MOST_SCORES
    intervals = f", with {level(breakdown.confidence)} intervals" if breakdown.on_rows else ""
    made = [_two_by_two(each, found) for each in decisions if each.on_rows and not many]
    if many:
        rows = [
            [each.score.title, cutoffs.cell(each.setting), *map(each.part.cell, _MAIN)] for each in decisions
        ]
        made.append(
            Table(
                "scores", f"Each score at its cut-off{intervals}", ["Score", "Cut-off", *_main(found)], rows
            )
        )
    heads = ["Measure", *(each.score.title for each in decisions)]
    rows = _cutoff_rows(found) + _measures(breakdown.whole, found)
    made.append(_wide("measures", f"Performance at the cut-off{intervals}", heads, rows, folded=many))
    made += [*shared.of_folds(breakdown), *shared.of_scores(found.comparisons)]
    if not breakdown.groups:
        return made
    own = shared.by_group(breakdown, "The same cut-off", dict(zip(_MAIN, _main(found), strict=True)))
    made += shared.of_groups(found.comparisons, own)
    for each in decisions:
        title = f"{each.in_words}: all measures by {breakdown.by}"
        rows = _measures(breakdown.groups_of(each.part), found)
        made.append(
            _wide(f"groups-{each.score.name}", title, ["Measure", *breakdown.groups], rows, folded=True)
        )
    return made


def _wide(name: str, title: str, heads: Sequence[str], rows: Rows, *, folded: bool) -> Table:
    """The first release exported such a table in parts of three columns, and those names still work."""
    aliases = [f"{name}-{part}" for part in range(2, math.ceil((len(heads) - 1) / 3) + 1)]
    return Table(name, title, heads, rows, folded, aliases=aliases)


def _at_prevalence(name: str, found: Analysis) -> str:
    depends = found.prevalence is not None and not MEASURES[name].within_classes
    return f" at prevalence {exact(found.prevalence or 0)}" if depends else ""


def _main(found: Analysis) -> list[str]:
    return [title + _at_prevalence(name, found) for name, title in _MAIN.items()]


def _amount(value: float, *, on_rows: bool = True) -> Cell:
    if not on_rows:
        return Estimate(value, places=4)
    return value if isinstance(value, int) else Formatted(value, amount(value))


def _measures(parts: Sequence[Part], found: Analysis) -> Rows:
    on_rows = found.breakdown.on_rows
    rows: Rows = [
        [title, *(_amount(each.values[cell], on_rows=on_rows) for each in parts)]
        for cell, title in _CELLS.items()
    ]
    for name, kind in MEASURES.items():
        cells = [each.cell(name) for each in parts]
        if not on_rows or name == "lr_positive":
            cells = [replace(each, places=2 if name == "lr_positive" else 4) for each in cells]
        rows.append([kind.title + _at_prevalence(name, found), *cells])
        for key, title in (
            ("out_of_bag", "on rows not used to choose"),
            ("worst_case", "with indeterminates as errors"),
        ):
            others = [each.values.get(key) or {} for each in parts]
            if any(name in each for each in others):
                cells_of_others = (
                    Estimate(each[name], each.get(f"{name}_ci")) if each else "" for each in others
                )
                rows.append([f"{kind.title} {title}", *cells_of_others])
    return rows


def _cutoff_rows(found: Analysis) -> Rows:
    def cell(each: Decision) -> Cell:
        plain = cutoffs.cell(each.setting)
        if each.spread is None:
            return plain
        ends = each.spread.interval
        text = f"{plain} ({' to '.join(map(each.basis.spell, ends)) if ends else UNDEFINED})"
        return text if each.score.levels else Formatted(each.choice.cutoff, text, interval=ends)

    chosen = all(each.values["chosen_from_data"] for each in found.decisions)
    return [["Cut-off, chosen from these data" if chosen else "Cut-off", *map(cell, found.decisions)]]


def _two_by_two(each: Decision, found: Analysis) -> Table:
    """The test in rows and the truth in columns, with totals."""
    v = each.values
    lines = {"Positive": (v["tp"], v["fp"]), "Negative": (v["fn"], v["tn"])}
    if worst := v.get("worst_case"):
        unclear = (
            max(0, worst["tp"] + worst["fn"] - v["tp"] - v["fn"]),
            max(0, worst["fp"] + worst["tn"] - v["fp"] - v["tn"]),
        )
        lines = {"Positive": lines["Positive"], "Indeterminate": unclear, "Negative": lines["Negative"]}
    lines["Total"] = sum(a for a, _ in lines.values()), sum(b for _, b in lines.values())
    rows: Rows = [[name, *map(_amount, (a, b, a + b))] for name, (a, b) in lines.items()]
    title = f"{each.in_words}, against the true class" + (
        "" if isinstance(v["tp"], int) else ", in sums of weights"
    )
    heads = ["Test", *(in_prose(name) for name in (each.binary.positive, each.binary.negative)), "Total"]
    return Table(f"cells{suffix(found.breakdown, each.part)}", title, heads, rows)
