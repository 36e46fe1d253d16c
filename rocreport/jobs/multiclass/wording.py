"""The headlines, the findings and the methods."""

from rocreport.base.names import in_prose, listing
from rocreport.base.numbers import percent
from rocreport.jobs.multiclass.analysis import Analysis
from rocreport.results.result import Estimate, Headline, Sentence


def headlines(analysis: Analysis) -> list[Headline]:
    whole = analysis.whole
    top = [name for name in whole.measures if name.startswith("top_") and name != "top_1"][:1]
    names = ["accuracy", *top, "macro_f1", "macro_auc" if "macro_auc" in whole.measures else "kappa"]
    of = f"{analysis.predictions.present.sum():,} classes"
    return [whole.headline(name, of=of) for name in names[:3] if whole.values[name] is not None]


def findings(analysis: Analysis) -> list[str | Sentence]:
    whole, confidence = analysis.whole, analysis.breakdown.confidence
    totals = analysis.predictions.totals
    own: list[str | Sentence] = [
        Sentence(
            f"Across {len(analysis.names):,} classes, the accuracy is ",
            whole.cell("accuracy"),
            ", where always calling the commonest class gives ",
            Estimate(float(totals.max() / totals.sum())),
            ".",
            confidence=confidence,
        )
    ]
    if analysis.confused and analysis.weakest[1:]:
        name, pair = analysis.weakest[0], analysis.confused[0]
        recall = whole.classes[name]["recall"]
        # Some class must come last, so it is called weak only where its interval says so.
        if recall.interval and recall.interval[1] < whole.values["balanced_accuracy"]:
            cell = whole.class_cell(name, "recall")
            lead = f"In these rows the weakest class is {name}, with a recall of "
            own.append(Sentence(lead, cell, ".", confidence=confidence))
        own.append(
            f"The commonest mistake: {percent(pair.share)} of {in_prose(pair.true)} "
            f"is called {in_prose(pair.called)}."
        )
    return analysis.comparisons.findings(*own)


def methods(analysis: Analysis) -> list[str]:
    outputs, told = analysis.predictions.outputs, []
    if outputs and outputs.are_logits:
        told.append("The softmax turned each row's logits into probabilities.")
    if outputs:
        told.append("Each row was called its most probable class, and of several the first listed.")
    told.append(
        "Balanced accuracy is the mean recall, and macro F1 the mean F1 score, over the classes that have "
        "rows; kappa follows Cohen (1960)."
    )
    told.append("The interval of macro F1 was widened on one side by its second-order bias.")
    if outputs:
        told.append(
            "Each class was set against the rest by its own probability. The macro AUC is the plain mean of "
            "those AUCs, and the pairwise AUC follows Hand and Till (2001)."
        )
    if tests := analysis.comparisons.heterogeneity:
        told.append(f"Groups were compared on {listing(map(analysis.comparisons.noun, tests))}.")
    return [*told, *analysis.comparisons.methods()]
