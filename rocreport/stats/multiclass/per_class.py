"""Each class's estimates against the rest. No cases are kept: for 1,000 classes they take gigabytes."""

from collections.abc import Mapping, Sequence

from rocreport.stats.cases import Cases
from rocreport.stats.intervals.estimator import Estimator, Measured
from rocreport.stats.measures.auc import Auc
from rocreport.stats.measures.base import Measure
from rocreport.stats.measures.f1 import F1
from rocreport.stats.measures.precision import Precision
from rocreport.stats.measures.recall import Recall
from rocreport.stats.multiclass.measures import rank_classes
from rocreport.stats.multiclass.predictions import Predictions
from rocreport.stats.subjects import Repeated, Subject

_RATES = {"precision": Precision(1), "recall": Recall(1), "f1": F1(1)}


def class_rates(predictions: Predictions, estimator: Estimator) -> list[dict[str, Measured]]:
    """The precision, recall and F1 score of each class."""
    return [
        {name: estimator.once(Subject(measure, cases)) for name, measure in _RATES.items()}
        for cases in map(predictions.called_or_not, range(predictions.size))
    ]


def class_aucs(predictions: Predictions, estimator: Estimator) -> list[Measured]:
    """The AUC of each class. Call it before the means of AUCs, which then reuse its rankings."""
    aucs = [Measured(None)] * predictions.size

    def estimate(at: int, cases: Cases) -> None:
        aucs[at] = estimator.once(Subject(Auc(), cases))

    rank_classes(predictions, estimate)
    return aucs


def class_means(repeats: Mapping[str, Predictions], at: int, estimator: Estimator) -> dict[str, Measured]:
    """One class's precision, recall, F1 score and any AUC, as means over the repeats."""
    first = next(iter(repeats.values()))

    def mean(measure: Measure, cases: Sequence[Cases]) -> Measured:
        subjects = tuple(Subject(measure, in_repeat) for in_repeat in cases)
        return estimator.once(Repeated(first.sample.design.repeated_by, tuple(repeats), subjects))

    calls = [predictions.called_or_not(at) for predictions in repeats.values()]
    means = {name: mean(measure, calls) for name, measure in _RATES.items()}
    if first.outputs:
        means["auc"] = mean(Auc(), [predictions.against_rest(at) for predictions in repeats.values()])
    return means
