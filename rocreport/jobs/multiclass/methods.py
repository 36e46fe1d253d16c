"""The sentences of the methods section."""

from collections.abc import Iterator, Sequence

from rocreport.base.names import listing
from rocreport.jobs.multiclass.analysis import MulticlassAnalysis
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.stats.intervals.bins import bins_in_words


def of(analyses: Sequence[MulticlassAnalysis], comparisons: Comparisons) -> Iterator[str]:
    # A model with probabilities needs every sentence that one with predicted classes does.
    analysis = max(analyses, key=lambda analysis: bool(analysis.predictions.outputs))
    outputs, sample = analysis.predictions.outputs, analysis.predictions.sample
    if outputs and outputs.are_logits:
        yield "The softmax turned the logits into probabilities."
    if outputs:
        yield "The most probable class was called, and of several the first listed."
    yield (
        "Balanced accuracy is the mean recall, and macro F1 the mean F1 score, over the classes that "
        "occur; weighted F1 counts each class by its size, and kappa follows Cohen (1960)."
    )
    if analysis.order:
        grades = listing(analysis.table.plan.class_titles(analysis.order).values())
        yield (
            "Linear and quadratic kappa (Cohen, 1968) weight a mistake by its number of steps, or by the "
            f"square of that, in the order {grades}."
        )
    if not analysis.table.repeats:
        yield "The interval of macro F1 was widened on one side by its second-order bias."
    if any(part.limits for part in comparisons.split):
        yield (
            "Where a class was small, the intervals of the means over classes were extended to the "
            "classes' own limits, combined in quadrature (MOVER; Zou and Donner, 2008)."
        )
    design = "" if sample.independent else ", corrected for the design (Rao and Scott, 1984)"
    if sample.can_vary:
        yield f"The classes' recalls were compared by Pearson's chi-squared test{design}."
    if outputs:
        yield (
            "Each class was set against the rest by its own probability. The macro AUC is the plain "
            "mean of those AUCs, and the pairwise AUC follows Hand and Till (2001)."
        )
        yield (
            "The expected calibration error is the mean distance between the probability of a call and the "
            "share of right calls, in ten bins of equal width. Those shares are drawn "
            f"{bins_in_words(analysis.predictions.top_class, analysis.estimator.confidence)}."
        )
        if by := analysis.table.plan.repeated_by:
            yield f"That error has no interval, since a mean over {by}s keeps the bias that chance gives it."
        elif analyses[1:]:
            yield "Models were not tested on that error, since chance adds most to it where it is smallest."
    if analyses[1:]:
        yield (
            "Except for accuracies, the interval of a difference between models was extended to the limits "
            "that follow from their own intervals and their correlation (MOVER; Zou and Donner, 2008)."
        )
    if tests := comparisons.heterogeneity:
        nouns = dict.fromkeys(analysis.whole.measures[test["measure"]].noun for test in tests)
        yield f"Groups were compared on {listing(nouns)}."
