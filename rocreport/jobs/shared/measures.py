"""Measures by name, through the entry point group `rocreport.measures`."""

from collections.abc import Mapping, Sequence

import numpy as np

from rocreport.base.errors import SpecError, flatten
from rocreport.base.names import key, quote
from rocreport.base.plugins import Registry
from rocreport.jobs.shared.breakdown import ScorePart
from rocreport.sources.study.dataset import risk_of
from rocreport.stats.measures.base import CellMeasure, Measure

# Aliases: scikit-learn's names, and the usual abbreviations. An ambiguous name is not among them.
_OTHER_NAMES = {
    "accuracy": "accuracy_score acc",
    "auc": "roc_auc roc_auc_score auroc auc_roc",
    "average_precision": "average_precision_score",
    "balanced_accuracy": "balanced_accuracy_score",
    "brier": "brier_score brier_score_loss",
    "d_prime": "dprime",
    "equal_error_rate": "eer",
    "f1": "f1_score",
    "false_negative_rate": "fnr miss_rate",
    "false_positive_rate": "fpr",
    "flagged": "selection_rate",
    "kappa": "cohen_kappa cohens_kappa cohen_kappa_score",
    "log_loss": "logloss cross_entropy",
    "lr_negative": "negative_likelihood_ratio",
    "lr_positive": "positive_likelihood_ratio",
    "mcc": "matthews_corrcoef",
    "npv": "negative_predictive_value",
    "ppv": "positive_predictive_value",
    "precision": "precision_score",
    "recall": "recall_score",
    "sensitivity": "tpr true_positive_rate",
    "specificity": "tnr true_negative_rate",
}
# Elsewhere these may be a trapezoid, a negated loss or a plain AUC, so they only get a hint.
_NEAR_NAMES = {
    "average_precision": "pr_auc auc_pr aucpr auprc ap",
    "brier": "neg_brier_score",
    "concordance": "c_index concordance_index",
    "log_loss": "neg_log_loss",
}


def _inverted(names: Mapping[str, str]) -> dict[str, str]:
    return {other: name for name, others in names.items() for other in others.split()}


MEASURES = Registry("rocreport.measures", "measure", Measure, _inverted(_OTHER_NAMES), _inverted(_NEAR_NAMES))


def load(
    names: Sequence[str], option: str, own: Mapping[str, type[Measure]] | None = None
) -> dict[str, type[Measure]]:
    """The measures by lower-case name. Errors point to `option`. A job's `own` need no entry point."""
    known = own or {}
    return {
        key(name): known.get(key(name)) or MEASURES.load(key(name), option, at)
        for at, name in enumerate(names)
    }


def require_cutoff(kinds: Mapping[str, type[Measure]], *, needed: bool) -> None:
    """Refuses a measure that takes no cut-off where one is `needed`, or takes one where none is."""
    for at, (name, kind) in enumerate(kinds.items()):
        if issubclass(kind, CellMeasure) != needed:
            problem = f"{quote(name)} {'does not depend on' if needed else 'needs'} a cut-off"
            raise SpecError(f"{problem}. Ask for it in a `scorecard` job.", "measures", at)


def estimate(
    part: ScorePart, name: str, kind: type[Measure], cutoff: float | None, prevalence: float | None = None
) -> None:
    """Estimates a measure, at the cut-off if it needs one. An error in a plugin names the plugin."""
    try:
        part.estimate(name, _measure(kind, part, cutoff, prevalence))
    except Exception as error:
        if flatten(error) or kind.__module__.startswith("rocreport."):
            raise
        problem = f"The plugin {MEASURES.provider(name)} failed in {quote(name)}: {error!r}"
        raise SpecError(f"{problem}. Upgrade it, or tell its authors.", "measures") from error


def _measure(kind: type[Measure], part: ScorePart, cutoff: float | None, prevalence: float | None) -> Measure:
    if not issubclass(kind, CellMeasure):
        return kind()
    if not kind.needs_risk:
        return kind(cutoff, prevalence)
    part.table.risks(part.score)  # Refuses a score that is no risk.
    risk = 1.0 if cutoff is None else float(risk_of(part.score, np.array([cutoff]))[0])
    return kind(cutoff, prevalence, risk=risk)
