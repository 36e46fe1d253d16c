"""Chooses the measures on which models, and groups, are compared."""

import math

from rocreport.base.names import listing
from rocreport.base.notes import Note
from rocreport.jobs.multiclass.analysis import Classifier, MulticlassAnalysis
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.jobs.shared.parts import Split
from rocreport.sources.study.reporting.data_notes import FEW_EVENTS

# With a small class, the variance of these means is underestimated, and a test would reject too often.
_MEANS = ("balanced_accuracy", "macro_f1", "macro_auc", "hand_till_auc")


def of(split: Split[Classifier], first: MulticlassAnalysis) -> Comparisons:
    measures = {name: measure for part in split.whole for name, measure in part.measures.items()}
    of_groups, present = ["accuracy"], first.predictions.present
    # Means over different classes cannot be compared, and one over small classes has too small a variance.
    if all(part.sizes[present].min() >= FEW_EVENTS for part in first.groups):
        of_groups += [name for name in ("balanced_accuracy", "macro_auc") if name in measures]
    if first.model is None:
        return Comparisons.of(split, of_groups, between_scores=())

    has_small_class = first.whole.sizes[present].min() < FEW_EVENTS
    unsteady = [name for name in _MEANS if name in measures and has_small_class]
    # Chance adds most to the calibration error of the better calibrated model.
    biased = [name for name, measure in measures.items() if measure.grows_by_chance]
    untested = [*unsteady, *biased]
    if sum(part.values.get("log_loss", math.inf) < math.inf for part in split.whole) < 2:
        untested.append("log_loss")  # A note on the probabilities says why it is infinite.
    leading_first = sorted(measures, key=lambda name: name != "quadratic_kappa")
    comparisons = Comparisons.of(split, of_groups, between_scores=leading_first, untested=untested)
    for name, measure in measures.items():
        # The interval of Hand and Till's AUC does not allow for a small class.
        lacks_limits = name in biased or (has_small_class and name == "hand_till_auc")
        if measure.interval_rule != "share" and not lacks_limits:
            comparisons.extend_intervals(name)
    if unsteady and split.whole[1:]:
        nouns = listing((measures[name].noun for name in unsteady), "or")
        text = f"With fewer than {FEW_EVENTS} {first.unit} in a class, the models are not tested on {nouns}."
        comparisons.notes.append(Note("paired-test-skipped", text))
    return comparisons
