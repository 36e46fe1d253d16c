"""The threshold job's tables, findings, warnings and methods."""

from collections.abc import Mapping, Sequence
from typing import Any

from rocreport.base.names import in_prose, listing
from rocreport.base.notes import Note
from rocreport.base.numbers import UNDEFINED, estimate, exact, fixed, level, percent
from rocreport.charts.mirror import CELLS
from rocreport.document.result import Cell, Estimate, Formatted, Table
from rocreport.jobs.threshold.analysis import Analysis, Decision
from rocreport.kit import cutoffs, remarks
from rocreport.stats import auc
from rocreport.stats.bootstrap import uses_grid
from rocreport.stats.counts import Counts
from rocreport.stats.rules import Rule

MEASURES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "Positive predictive value",
    "npv": "Negative predictive value",
    "accuracy": "Accuracy",
    "lr_positive": "Positive likelihood ratio",
    "lr_negative": "Negative likelihood ratio",
    "f1": "F1 score",
    "mcc": "Matthews correlation",
    "discrete_auc": "One-point AUC",
}
_NEED_PREVALENCE = ("ppv", "npv", "accuracy", "f1", "mcc")
_COLUMNS = 3


def warnings(found: Analysis) -> list[Note]:
    notes = []
    for each in found.decisions:
        title, curve = each.score.title, each.binary.curve
        if each.choice.tied:
            tied = listing(
                (
                    each.basis.spell(at) if abs(at) < float("inf") else "none positive"
                    for at in each.choice.tied
                ),
                most=6,
            )
            notes.append(
                Note(
                    "tied-optimum",
                    f"Several cut-offs of {title} are equally good: {tied}. The most specific is used.",
                )
            )
        if each.choice.cutoff is None:
            notes.append(
                Note(
                    "nothing-positive",
                    f"Under this rule, no cut-off of {title} does better than calling nothing positive.",
                )
            )
        if (area := auc.area(curve).value if isinstance(curve, Counts) else curve.area()) < 0.5:
            notes.append(
                Note(
                    "auc-below-half",
                    f"The AUC of {title} is {fixed(area)}, under 0.5. Check its `direction`.",
                )
            )
        if each.spread and each.spread.unreachable:
            share = percent(each.spread.unreachable / found.bootstrap.resamples)
            notes.append(
                Note(
                    "target-unsteady",
                    f"In {share} of resamples no cut-off of {title} reached the target; "
                    "its interval and out-of-bag rates rest on the others.",
                )
            )
        lacking = [
            name.lower() for field, name in MEASURES.items() if each.values.get(f"{field}_ci", True) is None
        ]
        if each.on_rows and lacking:
            notes.append(
                Note(
                    "interval-undefined",
                    f"For {title}, an empty cell of the matrix leaves no interval for the "
                    f"{listing(lacking, 'or')}.",
                )
            )
        if each.spread and each.spread.interval is None:
            notes.append(
                Note(
                    "interval-undefined",
                    f"The cut-off of {title} has no interval, because a class has too few rows to resample.",
                )
            )
    return notes


def findings(found: Analysis) -> list[str]:
    told = [_finding(each, found) for each in found.decisions[:3]]
    return told + [f"The tables give the cut-offs of {len(found.decisions) - 3} more scores."] * (
        len(found.decisions) > 3
    )


def _finding(each: Decision, found: Analysis) -> str:
    v, binary, confidence = each.values, each.binary, found.bootstrap.confidence
    rule = binary.rule(each.choice.cutoff)
    if each.on_rows:
        text = (
            f"{rule} finds {v['tp']:,} of {v['tp'] + v['fn']:,} and falsely flags {v['fp']:,} of "
            f"{v['fp'] + v['tn']:,}: sensitivity "
            f"{estimate(v['sensitivity'], v['sensitivity_ci'], confidence)}, specificity "
            f"{estimate(v['specificity'], v['specificity_ci'], confidence)}."
        )
    else:
        text = (
            f"{rule} finds {percent(v['sensitivity'])} of {in_prose(binary.positive)} and falsely flags "
            f"{percent(1 - v['specificity'])} of {in_prose(binary.negative)}, for a one-point AUC of "
            f"{fixed(v['discrete_auc'])}."
        )
    if found.prevalence and v["ppv"] is not None:
        text += (
            f" At a prevalence of {exact(100 * found.prevalence)}%, {percent(v['ppv'])} of those flagged are "
            f"{in_prose(binary.positive)}."
        )
    if v["chosen_from_data"]:
        bag = v["out_of_bag"]
        honest = (
            f"; out of bag they are {fixed(bag['sensitivity'])} and {fixed(bag['specificity'])}"
            if bag["sensitivity"] is not None
            else ""
        )
        text += f" The cut-off was chosen from these data, which tends to flatter its rates{honest}."
    elif found.chosen_on:
        text += f" The cut-off was chosen on {found.chosen_on}."
    return text


def _measures(columns: Sequence[Mapping[str, Any]], found: Analysis) -> list[list[Cell]]:
    on_rows = found.decisions[0].on_rows
    rows: list[list[Cell]] = [
        [name, *(v[cell] if on_rows else Estimate(v[cell], places=5) for v in columns)]
        for cell, name in CELLS.items()
    ]
    for field, name in MEASURES.items():
        suffix = (
            f" at prevalence {exact(found.prevalence)}"
            if found.prevalence and field in _NEED_PREVALENCE
            else ""
        )
        places = 5 if not on_rows else 2 if field == "lr_positive" else 3
        rows.append([name + suffix, *(Estimate(v[field], v.get(f"{field}_ci"), places) for v in columns)])
    return rows


def _cutoff_rows(decisions: Sequence[Decision], found: Analysis) -> list[list[Cell]]:
    def cutoff(each: Decision) -> Cell:
        text = (
            "nothing"
            if each.choice.cutoff is None
            else f"{each.score.relation} {each.binary.spell(each.choice.cutoff)}"
        )
        return text if each.score.levels else Formatted(each.choice.cutoff, text)

    def interval(each: Decision) -> Cell:
        return (
            " to ".join(map(each.basis.spell, each.spread.interval))
            if each.spread and each.spread.interval
            else UNDEFINED
        )

    origin = ", chosen from these data" if decisions[0].values["chosen_from_data"] else ""
    rows = [[f"Cut-off{origin}", *map(cutoff, decisions)]]
    return rows + [
        [f"Bootstrap {level(found.bootstrap.confidence)} interval of the cut-off", *map(interval, decisions)]
    ] * bool(decisions[0].spread)


def tables(found: Analysis, values: Mapping[str, Any]) -> list[Table]:
    """Three columns to a table, so that each fits a printed page."""
    made = []
    intervals = f", with {level(found.bootstrap.confidence)} intervals" * found.decisions[0].on_rows
    for start in range(0, len(found.decisions), _COLUMNS):
        some = found.decisions[start : start + _COLUMNS]
        rows = _measures([each.values for each in some], found)
        if some[0].values["chosen_from_data"]:
            for at, field in ((6, "specificity"), (5, "sensitivity")):
                rows.insert(
                    at,
                    [
                        f"{MEASURES[field]}, out of bag",
                        *(Estimate(each.values["out_of_bag"][field]) for each in some),
                    ],
                )
        made.append(
            Table(
                "measures",
                f"Performance at the cut-off{intervals}",
                ["Measure", *(each.score.title for each in some)],
                _cutoff_rows(some, found) + rows,
            )
        )
    names = list(values.get("groups", ()))
    for each in found.decisions:
        for start in range(0, len(names), _COLUMNS):
            shown = names[start : start + _COLUMNS]
            rows = _measures([values["groups"][name]["scores"][each.score.name] for name in shown], found)
            made.append(
                Table(
                    f"groups-{each.score.name}",
                    f"{each.binary.rule(each.choice.cutoff)}, by {found.by}{intervals}",
                    ["Measure", *shown],
                    rows,
                )
            )
    return made


def methods(found: Analysis) -> str:
    first, confidence = found.decisions[0], level(found.bootstrap.confidence)
    titles = listing((each.score.title for each in found.decisions), most=4)
    subject = f"The cut-off of {'each of ' if found.decisions[1:] else ''}{titles}"
    if not isinstance(first.rule, Rule):
        told = [f"{subject}, {first.binary.spell(first.rule)}, was given in the spec."]
    elif isinstance(first.basis.curve, Counts):
        where = f"of the source {found.chosen_on}" if found.chosen_on else "of the same data"
        told = [
            f"{subject} was chosen among all observed scores {where} for {cutoffs.in_words(first.rule)}, "
            "ties going to the most specific."
        ]
        grid = any(
            uses_grid(each.basis.curve) for each in found.decisions if isinstance(each.basis.curve, Counts)
        )
        bag = (
            ""
            if found.chosen_on
            else ", and out-of-bag rates on the rows that each left out (Thiele and Hirschfeld, 2021)"
        )
        told.append(
            "Choosing it again in "
            f"{remarks.resampling(found.bootstrap.resamples, found.bootstrap.seed, grid)} gave its "
            f"{confidence} percentile interval{bag}."
        )
    else:
        where = f" of the source {found.chosen_on}" if found.chosen_on else ""
        told = [f"{subject} was solved from the distributions{where} for {cutoffs.in_words(first.rule)}."]
    if first.on_rows:
        told.append(
            f"With the cut-off held fixed, {confidence} intervals are exact for proportions (Clopper and "
            "Pearson, 1934) and by the log method for likelihood ratios (Simel, Samsa and Matchar, 1991)."
        )
    if found.prevalence:
        intervals = (
            ", with logit intervals for the predictive values (Mercaldo, Lau and Zhou, 2007) and a MOVER "
            "interval for accuracy" * first.on_rows
        )
        told.append(
            f"Whatever depends on prevalence was computed for {exact(found.prevalence)} by Bayes' "
            f"rule{intervals}."
        )
    return " ".join(told + [f"The same cut-off was applied to every group of {found.by}."] * bool(found.by))
