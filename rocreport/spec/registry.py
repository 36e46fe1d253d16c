"""Kind name to class, through the entry point group `rocreport.jobs`."""

from rocreport.base.errors import SpecError
from rocreport.base.plugins import Registry
from rocreport.job import Job

# The first release had these, so no plugin can have had their names before it.
_FIRST_KINDS = (
    "bayes", "calibration", "decision_curve", "error_shading", "gaussian_classifier", "histogram",
    "likelihood_ratio", "multiclass", "precision_recall", "roc", "text", "threshold",
)  # fmt: skip
_KINDS = Registry("rocreport.jobs", "kind", Job, _FIRST_KINDS)

provider = _KINDS.provider


def load(kind: str) -> type[Job]:
    return _KINDS.load(kind, "kind")


def load_all() -> tuple[dict[str, type[Job]], list[str]]:
    """The kinds that work, and what is wrong with the others."""
    kinds, problems = {}, []
    for name in _KINDS.entries:
        try:
            kinds[name] = load(name)
        except SpecError as mistake:
            problems.append(mistake.message)
    return kinds, problems
