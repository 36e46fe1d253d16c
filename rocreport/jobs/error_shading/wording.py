"""The table, findings and headline of the areas of error."""

from rocreport.base.names import in_prose, listing
from rocreport.base.numbers import chance, percent
from rocreport.jobs.shared.models.regions import far_boundaries
from rocreport.jobs.shared.wording.findings import described
from rocreport.results.result import Result
from rocreport.results.table import Rows, Table
from rocreport.results.text import CELLS, Headline, probability

RATES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "false_positive_rate": "False-positive rate: P(FA) without the prior",
    "joint_false_alarm": "Joint P(FA): with the prior",
}


def describe(result: Result) -> Result:
    tidy, (model,), (_, score) = result.tidy, result.tidy.whole, result.details
    missed, error = dict(tidy.estimates.drop_nulls("class")["class", "value"].rows()), model.value("error")
    rule, sizes = "The Bayes rule", {f"{name} called wrongly": mass for name, mass in missed.items()}
    for cutoff in tidy.records("cutoffs"):
        rule = score.rule(cutoff["rounded"])
        sizes = {title: model.value(cell) for cell, title in CELLS.items()}
    sizes["Total error"] = error
    sizes |= {title: model.value(name) for name, title in RATES.items() if model.record(name)}
    rows: Rows = [[name, probability(size)] for name, size in sizes.items()]
    table = Table("errors", "Sizes of the areas", ["Quantity", "Probability"], rows)
    names = sorted(missed, key=missed.__getitem__, reverse=True) if len(missed) > 5 else missed
    parts = listing((f"{chance(missed[name])} from {in_prose(name)}" for name in names), most=5)
    findings = [f"{rule} is wrong {percent(error)} of the time: {parts}.", *far_boundaries(tidy)]
    return described(result, [table], findings, [Headline("Error", probability(error), rule)])
