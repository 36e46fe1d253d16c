"""The Bayes job's findings, tables and methods."""

from typing import Any

from rocreport.base.names import listing
from rocreport.base.numbers import UNDEFINED, exact, number, percent
from rocreport.job import Headline, Note, Sentence, Table
from rocreport.jobs.bayes.analysis import PRECISION, Analysis
from rocreport.jobs.shared import decisions
from rocreport.jobs.shared.decisions import probability
from rocreport.results.result import Cell, Formatted


def _risk(value: float) -> Formatted:
    return Formatted(value, number(value))


def headlines(found: Analysis) -> list[Headline]:
    values = found.values
    if found.loss is None:
        return [Headline("Bayes error", probability(values["error"])), *_second_headline(found)]
    lines = [Headline("Bayes risk", _risk(values["risk"])), Headline("Error", probability(values["error"]))]
    return [*lines, Headline("Rejected", probability(values["rejected"]))] if found.rejects else lines


def _second_headline(found: Analysis) -> list[Headline]:
    scene = found.scene
    if scene and found.model.space:
        return [Headline("Chernoff bound", probability(found.values["chernoff_bound"]))]
    if scene and len(scene.near) == 1:
        return [Headline("Boundary", Formatted(scene.near[0], scene.spell(scene.near[0])), scene.axis)]
    return []


def findings(found: Analysis) -> list[Sentence]:
    values, scene = found.values, found.scene
    sentences = [_outcome(found)]
    if scene:
        along = "Along the log likelihood ratio, the" if found.model.space else "The"
        rule = f"{along} Bayes rule is to {decisions.rule_in_words(scene)}."
        sentences.insert(1 if found.model.space else 0, Sentence(rule))
        sentences += map(Sentence, decisions.far_boundaries(scene))
    if "chernoff_bound" in values and found.loss is None:
        chernoff, other = (probability(values[f"{each}_bound"]) for each in ("chernoff", "bhattacharyya"))
        sentences.append(
            Sentence("Chernoff's bound on the error is ", chernoff, ", and Bhattacharyya's ", other, ".")
        )
    return sentences


def _outcome(found: Analysis) -> Sentence:
    values = found.values
    wrong = f"is wrong {percent(values['error'])} of the time"
    if found.loss is None:
        return Sentence(f"The Bayes rule {wrong}, and no rule does better.")
    rejects = f"rejects {percent(values['rejected'])} of cases and " if found.rejects else ""
    return Sentence(
        f"The Bayes rule {rejects}{wrong}, for the least expected loss: {number(values['risk'])}."
    )


def notes(found: Analysis) -> list[Note]:
    if found.doubt <= PRECISION * found.values["error"]:
        return []
    problem = "With this many classes and dimensions, the integral of the error is rough"
    return [Note("solver-unsure", f"{problem}. It may be off by about {number(found.doubt, 1)}.")]


def methods(found: Analysis) -> list[str]:
    model, sentences = found.model, []
    if model.space and found.scene:
        sentences.append(model.ratio_sentence(*(model.names[at] for at in model.leading)))
    if found.weighs_errors:
        sentences.append(f"Each case got the decision of least expected loss, where {_costs(found)}.")
    else:
        sentences.append("Each case was assigned to the class with the largest prior-weighted density.")
    if found.rejects:
        cost = exact(found.costs[0, -1])
        sentences.append(f"It was rejected where every class risked more than {cost} (Chow, 1970).")
    if found.scene:
        how = "Boundaries were solved in log space, and errors taken from the distribution functions"
    else:
        how = "Errors were integrated over Sobol' points in each class and in their overlaps"
    sentences.append(f"{how} (Duda, Hart and Stork, 2001).")
    if "minimax" in found.values:
        sentences.append(
            "The bounds on the least error are those of Bhattacharyya (1943) and Chernoff (1952)."
        )
    return sentences


def _costs(found: Analysis) -> str:
    names = found.model.names
    given = [
        f"calling {true} {decided} costs {exact(cost)}"
        for true, row in zip(names, found.costs.tolist(), strict=True)
        for decided, cost in zip(names, row, strict=False)
        if cost
    ]
    return listing(given, most=12)


def tables(found: Analysis) -> list[Table]:
    made = [decisions.region_table(found.scene)] if found.scene else []
    if found.loss is not None or len(found.model.names) > 2:
        made.append(_outcome_table(found))
    if found.at:
        made.append(_points_table(found))
    return [*made, _summary_table(found)]


def _outcome_table(found: Analysis) -> Table:
    columns = [f"Called {name}" for name in found.model.names] + (["Rejected"] if found.rejects else [])
    rows: list[list[Cell]] = [
        [name, *map(probability, row[: len(columns)])]
        for name, row in zip(found.model.names, found.outcomes.tolist(), strict=True)
    ]
    title = "The probability of each class and decision"
    return Table("outcomes", title, ["True class", *columns], rows, folded=len(rows) > 12)


def _points_table(found: Analysis) -> Table:
    def decision(point: dict[str, Any]) -> str:
        is_possible = any(each > 0 for each in point["posterior"].values())
        return point["decision"] or ("(reject)" if is_possible else UNDEFINED)

    rows: list[list[Cell]] = [
        [
            decisions.point_cell(point["x"]),
            name,
            probability(point["joint"][name]),
            probability(point["posterior"][name]),
            *([_risk(point["risk"][name])] if "risk" in point else []),
            decision(point),
        ]
        for point in found.values["points"]
        for name in found.model.names
    ]
    discrete = found.scene and found.scene.densities[0].discrete
    columns = ["At", "Class", f"{'Probability' if discrete else 'Density'} × prior", "Posterior"]
    columns += ["Decision"] if found.loss is None else ["Risk of deciding it", "Decision"]
    return Table("points", "The decision, worked out", columns, rows)


def _summary_table(found: Analysis) -> Table:
    values, first = found.values, found.model.names[found.model.leading[0]]
    rows: list[list[Cell]] = [["Error", probability(values["error"])]]
    if found.rejects:
        rows.append(["Rejected", probability(values["rejected"])])
    if found.loss is not None:
        rows.append(["Risk: the expected loss", _risk(values["risk"])])
    if minimax := values.get("minimax"):
        rows += [
            ["Chernoff bound on the least error", probability(values["chernoff_bound"])],
            ["Bhattacharyya bound on the least error", probability(values["bhattacharyya_bound"])],
            [f"Minimax prior of {first}", probability(minimax["priors"][first])],
            ["Minimax risk", _risk(minimax["risk"])],
        ]
    return Table("summary", "How the rule fares", ["Quantity", "Value"], rows)
