"""The Bayes job's findings, headlines and tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rocreport.base.numbers import UNDEFINED, number, percent
from rocreport.jobs.shared.models import regions
from rocreport.jobs.shared.wording.findings import described
from rocreport.results.result import Result
from rocreport.results.table import Rows, Table
from rocreport.results.text import Cell, Formatted, Headline, Sentence, probability
from rocreport.results.theory import REJECT, NumberLine, PlaneView
from rocreport.results.tidy import Tidy


@dataclass(frozen=True)
class Problem:
    """`leading` has the classes' `names` with the positive one first, and `prior` is that class's.

    Only multivariate classes have `dimensions`. Two of them lie on the `line` of their log likelihood ratio.
    """

    names: Sequence[str]
    leading: Sequence[str]
    prior: float
    has_losses: bool
    reject_cost: float | None
    dimensions: int | None
    line: NumberLine | None
    plane: PlaneView | None

    @property
    def rejects(self) -> bool:
        return self.reject_cost is not None


def describe(result: Result) -> Result:
    tidy, problem = result.tidy, result.details
    tables = [regions.table(tidy, problem.line)] if problem.line else []
    tables += [_outcomes(tidy, problem)] if problem.has_losses or len(problem.names) > 2 else []
    tables += [_decisions(tidy, problem)] if tidy.frames["decisions"].height else []
    tables.append(_summary(tidy, problem))
    return described(result, tables, _findings(tidy, problem), _headlines(tidy, problem))


def _risk(value: float) -> Formatted:
    return Formatted(value, number(value))


def _headlines(tidy: Tidy, problem: Problem) -> Iterator[Headline]:
    value = tidy.whole[0].value
    near = [region for region in tidy.records("regions") if region["start_is_near"]]
    if problem.has_losses:
        yield Headline("Bayes risk", _risk(value("risk")))
        yield Headline("Error", probability(value("error")))
        yield from [Headline("Rejected", probability(value("rejected")))] * problem.rejects
        return
    yield Headline("Bayes error", probability(value("error")))
    if problem.line and problem.dimensions:
        yield Headline("Chernoff bound", probability(value("chernoff_bound")))
    elif problem.line and len(near) == 1:
        yield Headline("Boundary", Formatted(near[0]["start"], near[0]["start_text"]), problem.line.axis)


def _findings(tidy: Tidy, problem: Problem) -> list[str | Sentence]:
    value = tidy.whole[0].value
    wrong = f"is wrong {percent(value('error'))} of the time"
    findings: list[str | Sentence] = [f"The Bayes rule {wrong}, and no rule does better."]
    if problem.has_losses:
        rejects = f"rejects {percent(value('rejected'))} of {tidy.unit} and " if problem.rejects else ""
        findings = [f"The Bayes rule {rejects}{wrong}, for the least expected loss: {number(value('risk'))}."]
    if problem.line:
        along = "Along the log likelihood ratio, the" if problem.dimensions else "The"
        rule = f"{along} Bayes rule is to {regions.rule_in_words(tidy, problem.line)}."
        findings.insert(1 if problem.dimensions else 0, rule)
        findings += regions.far_boundaries(tidy)
    if len(problem.names) == 2 and not problem.has_losses:
        chernoff, other = (probability(value(f"{name}_bound")) for name in ("chernoff", "bhattacharyya"))
        lead = "Chernoff's bound on the error is "
        findings.append(Sentence(lead, chernoff, ", and Bhattacharyya's ", other, "."))
    return findings


def _outcomes(tidy: Tidy, problem: Problem) -> Table:
    columns: dict[str, Sequence[Cell]] = {"True class": problem.names}
    for (name,), rows in tidy.frames["outcomes"].partition_by("decision", as_dict=True).items():
        heading = "Rejected" if name == REJECT else f"Called {name}"
        columns[heading] = list(map(probability, rows["probability"]))
    title = "The probability of each class and decision"
    return Table.of("outcomes", title, columns, folded=len(problem.names) > 12)


def _decisions(tidy: Tidy, problem: Problem) -> Table:
    points = tidy.frames["decisions"]
    height = "Probability" if problem.line and problem.line.discrete else "Density"
    columns: dict[str, Sequence[Cell]] = {
        "At": list(map(regions.point_cell, points["x"].to_list())),
        "Class": points["class"].to_list(),
        f"{height} × prior": list(map(probability, points["joint"])),
        "Posterior": list(map(probability, points["posterior"])),
        **({"Risk of deciding it": list(map(_risk, points["risk"]))} if problem.has_losses else {}),
        "Decision": [decision or UNDEFINED for decision in points["decision"]],
    }
    return Table.of("points", "The decision, worked out", columns)


def _summary(tidy: Tidy, problem: Problem) -> Table:
    value = tidy.whole[0].value
    rows: Rows = [["Error", probability(value("error"))]]
    if problem.rejects:
        rows.append(["Rejected", probability(value("rejected"))])
    if problem.has_losses:
        rows.append(["Risk: the expected loss", _risk(value("risk"))])
    if len(problem.names) == 2:
        rows += [
            ["Chernoff bound on the least error", probability(value("chernoff_bound"))],
            ["Bhattacharyya bound on the least error", probability(value("bhattacharyya_bound"))],
            [f"Minimax prior of {problem.leading[0]}", probability(value("minimax_prior"))],
            ["Minimax risk", _risk(value("minimax_risk"))],
        ]
    return Table("summary", "How the rule fares", ["Quantity", "Value"], rows)
