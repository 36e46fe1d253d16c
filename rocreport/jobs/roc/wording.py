"""The ROC job's tables, findings, warnings and methods."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from rocreport.base.names import in_prose, listing
from rocreport.base.notes import Note
from rocreport.base.numbers import estimate, exact, fixed, level, number, p_value
from rocreport.document.result import Cell, Estimate, Formatted, Table
from rocreport.jobs.roc.analysis import Analysis, Curve
from rocreport.kit import remarks
from rocreport.stats.bootstrap import uses_grid

Values = Mapping[str, Any]


def warnings(curves: Sequence[Curve], where: str, reversed_overall: Collection[str] = ()) -> list[Note]:
    notes = []
    for each in curves:
        if each.area is None:
            continue
        if each.area.value < 0.5 and each.name not in reversed_overall:
            turned = "lower" if each.binary.score.sign > 0 else "higher"
            problem = f"The AUC of {each.title}{where} is {fixed(each.area.value)}, under 0.5"
            notes.append(
                Note(
                    "auc-below-half",
                    f"{problem}. If {turned} values point to {in_prose(each.binary.positive)}, "
                    f"set `direction: {turned}`.",
                )
            )
        if each.counts and each.area.se is None:
            cause = (
                "the classes do not overlap" if each.area.value in (0, 1) else "a class has only one member"
            )
            notes.append(
                Note(
                    "interval-undefined", f"The AUC of {each.title}{where} has no interval, because {cause}."
                )
            )
        elif each.area.se == 0:
            notes.append(
                Note("constant-score", f"{each.title} takes only one value{where}, so it ranks nothing.")
            )
    return notes


def _area_table(
    name: str, title: str, found: Analysis, labelled: Sequence[tuple[list[str], Curve]], heads: list[str]
) -> Table:
    first = labelled[0][1]
    columns: dict[str, Any] = {"AUC": lambda v: Estimate(v["auc"], places=5)}
    if first.counts:
        columns = {
            f"AUC ({level(found.bootstrap.confidence)} CI)": lambda v: Estimate(v["auc"], v["auc_ci"]),
            "SE": lambda v: Estimate(v["auc_se"], places=4),
            "Positives": lambda v: v["n_positive"],
            "Negatives": lambda v: v["n_negative"],
        }
    if first.theory:
        columns["Theoretical AUC"] = lambda v: Estimate(v["theoretical_auc"])
    if "fitted" in first.values:
        columns["Binormal AUC"] = lambda v: Estimate(v["fitted"] and v["fitted"]["auc"])
    if found.partial:
        title += f", and the partial area over {_range(found)}"
        columns["Partial AUC"] = lambda v: Estimate(v["partial_auc"], places=4)
        columns["Standardised"] = lambda v: Estimate(v["partial_auc_standardized"])
    rows = [[*labels, *(cell(curve.values) for cell in columns.values())] for labels, curve in labelled]
    return Table(name, title, [*heads, *columns], rows)


def _test_cells(test: Values) -> list[Cell]:
    return [
        Estimate(test["difference"], test["difference_ci"]),
        Estimate(test["z"], places=2),
        *(Formatted(test[p], p_value(test[p])) for p in ("p", "p_holm")),
    ]


def tables(found: Analysis, values: Values) -> list[Table]:
    heads = [f"Difference ({level(found.bootstrap.confidence)} CI)", "z", "p", "p (Holm)"]
    made = [
        _area_table(
            "auc", "Area under the curve", found, [([each.title], each) for each in found.curves], ["Score"]
        )
    ]
    if values["comparisons"]:
        rows = [
            [found.title(each["a"]), found.title(each["b"]), *_test_cells(each)]
            for each in values["comparisons"]
        ]
        made.append(Table("comparisons", "Paired comparisons of AUC, A − B", ["A", "B", *heads], rows))
    if overall := values["overall"]:
        row: list[Cell] = [
            "All the AUCs are equal",
            Estimate(overall["chi2"], places=2),
            overall["df"],
            Formatted(overall["p"], p_value(overall["p"])),
        ]
        made.append(Table("overall", "Overall test", ["Hypothesis", "χ²", "df", "p"], [row]))
    if found.by:
        labelled = [
            ([curve.title, name], curve)
            for at in range(len(found.curves))
            for name, curve in zip(found.groups, found.of_groups(at), strict=True)
        ]
        made.append(
            _area_table("groups", f"Area under the curve by {found.by}", found, labelled, ["Score", found.by])
        )
        if rows := [
            [found.title(each["score"]), each["a"], each["b"], *_test_cells(each)]
            for each in values["group_comparisons"]
        ]:
            made.append(
                Table(
                    "group-comparisons",
                    "Unpaired comparisons of groups, A − B",
                    ["Score", "A", "B", *heads],
                    rows,
                )
            )
    points: list[list[Cell]] = [
        [
            each.title,
            Estimate(at["alpha"], places=2),
            Formatted(at["threshold"], each.binary.spell(at["threshold"])),
            Estimate(1 - at["specificity"]),
            Estimate(at["sensitivity"]),
        ]
        for each in found.curves
        if each.fitted
        for at in each.values["fitted"]["points"]
    ]
    if points:
        columns = [
            "Score",
            "Nominal false-positive rate",
            "Cut-off",
            "Actual false-positive rate",
            "Sensitivity",
        ]
        made.append(
            Table("fitted", "Cut-offs from the fitted normal, and what they achieve", columns, points)
        )
    return made


def findings(found: Analysis, values: Values) -> list[str]:
    confidence, curves = found.bootstrap.confidence, found.curves
    best = max(curves, key=lambda each: each.values["auc"])
    classes = f"{in_prose(best.binary.positive)} from {in_prose(best.binary.negative)}"
    area = estimate(best.values["auc"], best.values["auc_ci"], confidence)
    if len(curves) == 2:
        both = (f"{estimate(c.values['auc'], c.values['auc_ci'], confidence)} for {c.title}" for c in curves)
        told = [f"For telling {classes}, the AUC is {listing(both)}."]
    elif len(curves) > 2:
        lowest = min(curves, key=lambda each: each.values["auc"])
        told = [
            f"Of {len(curves)} scores for telling {classes}, {best.title} has the highest AUC, {area}; "
            f"the lowest is {fixed(lowest.values['auc'])}, for {lowest.title}."
        ]
    elif best.counts is None:
        told = [f"In theory, {best.title} tells {classes} with an AUC of {fixed(best.values['auc'], 5)}."]
    else:
        theory = f"; theory gives {fixed(best.values['theoretical_auc'])}" if best.theory else ""
        told = [f"{best.title} tells {classes} with an AUC of {area}{theory}."]
    tests = [each for each in values["comparisons"] if each["p"] is not None]
    if len(curves) == 2 and tests:
        size = estimate(tests[0]["difference"], tests[0]["difference_ci"], confidence)
        told.append(
            f"The AUC of {curves[0].title} minus that of {curves[1].title} is {size}, "
            f"{p_value(tests[0]['p'], named=True)}."
        )
    elif tests:
        overall = (
            f" (overall test, {p_value(values['overall']['p'], named=True)})"
            if values["overall"] and values["overall"]["p"] is not None
            else ""
        )
        told.append(f"{_clear(tests, confidence, 'scores')}{overall}.")
    if tests := [each for each in values.get("group_comparisons", ()) if each["p"] is not None]:
        told.append(f"{_clear(tests, confidence, f'groups of {found.by}')}.")
    if found.partial:
        areas = listing(
            (f"{fixed(each.values['partial_auc'], 4)} for {each.title}" for each in curves), most=3
        )
        told.append(
            f"The partial AUC over {_range(found)} is {areas}, of a possible "
            f"{number(found.partial[2] - found.partial[1])}."
        )
    return told


def _clear(tests: Sequence[Values], confidence: float, what: str) -> str:
    count = sum(each["p_holm"] < 1 - confidence for each in tests)
    if len(tests) == 1:
        verdict = "shows a difference" if count else "shows no clear difference"
        return f"The one comparison between {what} {verdict} in AUC, {p_value(tests[0]['p'], named=True)}"
    some = "All" if count == len(tests) else f"{count:,} of" if count else "None of"
    return (
        f"{some} {len(tests):,} comparisons between {what} {'shows' if count <= 1 else 'show'} "
        f"a difference in AUC at the {level(1 - confidence)} level after Holm's correction"
    )


def _range(found: Analysis) -> str:
    assert found.partial
    return f"a {found.partial[0]} of {exact(found.partial[1])} to {exact(found.partial[2])}"


def methods(found: Analysis, values: Values) -> str:
    first, confidence = found.curves[0], level(found.bootstrap.confidence)
    told = ["The ROC curve and its area (AUC) were computed from the distribution functions."]
    if first.counts:
        told = [
            f"The area under the empirical ROC curve (AUC) gave ties half credit, and its {confidence} "
            "interval is the Wald interval from DeLong's variance (DeLong, DeLong and Clarke-Pearson, 1988)."
        ]
    plots = [found.curves, *(found.of_groups(at) for at in range(len(found.curves)))]
    if banded := [each for curves in plots for each in found.banded(curves)]:
        grid = any(uses_grid(each.counts) for each in banded if each.counts)
        told.append(
            f"Bands are pointwise {confidence} percentile intervals of sensitivity from "
            f"{remarks.resampling(found.bootstrap.resamples, found.bootstrap.seed, grid)}."
        )
    if tests := values["comparisons"]:
        holm = f", with p-values adjusted across {len(tests)} pairs (Holm, 1979)" if len(tests) > 1 else ""
        told.append(
            f"Scores were compared by DeLong's paired two-sided test on the rows that had both{holm}."
        )
    if values["overall"]:
        told.append("Equality of all AUCs was tested by DeLong's χ² test on the rows that had every score.")
    if values.get("group_comparisons"):
        told.append(
            f"Groups of {found.by} were compared by unpaired two-sided z tests, adjusted by Holm's method "
            "within each score."
        )
    if found.partial:
        told.append(f"The partial AUC over {_range(found)} is given raw and standardised (McClish, 1989).")
    if first.fitted:
        told.append("The binormal curve comes from each class's mean and standard deviation (n − 1).")
    return " ".join(told)
