"""The one job that `rocreport.measure` runs, and the estimate that it takes from that job's result."""

import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from rocreport.base.errors import RocreportError, SpecError
from rocreport.base.names import key, quote, suggest
from rocreport.base.notes import Note
from rocreport.jobs.shared import costs
from rocreport.jobs.shared.contract import Inference
from rocreport.jobs.shared.measures import MEASURES
from rocreport.results.result import Result
from rocreport.results.tidy import ESTIMATES, Record
from rocreport.sources.read import arrays
from rocreport.starter.arrays.from_arrays import ARGUMENTS, Composition, require_known
from rocreport.stats.measures.base import CellMeasure

_FOR_ONE = "`measure` gives one number, so it takes"
_OF_SEVERAL = {"by", "reference"}
_EVALUATE = "Call it for each, or use `evaluate` and its `estimates`."
# With one class in each row, these are the same numbers.
_OF_CLASSES = {
    "roc_auc_ovr": "macro_auc",
    "roc_auc_ovo": "hand_till_auc",
    "macro_recall": "balanced_accuracy",
    **dict.fromkeys(("micro_f1", "micro_precision", "micro_recall", "weighted_recall"), "accuracy"),
}


def spelt(name: Any) -> str:
    """A measure's name as the results spell it: scikit-learn's `f1_macro` is `macro_f1`."""
    if not isinstance(name, str):
        example = '`measure("auc", y, scores)`'
        raise RocreportError(f"`measure` takes the name of a measure first, as in {example}.")
    return re.sub(r"^(.+)_(macro|micro|weighted)$", r"\2_\1", key(name))


def compose(
    name: str, y: Any, scores: Any, options: Mapping[str, Any]
) -> tuple[dict[str, Any], pl.DataFrame]:
    options = {option: value for option, value in options.items() if value is not None}
    if several := options.keys() & _OF_SEVERAL:
        raise RocreportError(f"{_FOR_ONE} no `{min(several)}`. {_EVALUATE}")
    if arrays.is_column(options.get("horizon")):
        raise RocreportError(f"{_FOR_ONE} one `horizon`. {_EVALUATE}")
    known = [*ARGUMENTS, *Inference.model_fields, "data", "classes", "scale"]
    require_known(options, [option for option in known if option not in _OF_SEVERAL], "measure")
    data, classes = options.pop("data", None), options.pop("classes", None)
    # No row leaves as part of a curve or a table, so the privacy pass would only take time.
    options["public"] = True
    composed = Composition.of(y, scores, data, classes, options)
    first = composed.suited[0]
    if len(composed.source.get("scores") or first.get("models") or "1") > 1:
        raise RocreportError(f"{_FOR_ONE} the scores of one model. {_EVALUATE}")
    if first["kind"] == "multiclass":
        if "cutoff" in options:
            remedy = "Leave it out, or give `positive=` to set one class against the rest."
            raise RocreportError(f"Of several classes the most probable is called, at no `cutoff`. {remedy}")
        top = re.fullmatch("top_([0-9]{1,6})(_accuracy)?", name)
        return composed.spec([first | ({"top_k": int(top[1])} if top else {})])
    if first["kind"] == "multilabel":
        average, _, of_label = name.partition("_")
        if average not in ("macro", "micro"):
            _needs_cutoff(name)
            remedy = f'Ask for "macro_{name}", the mean over labels, or "micro_{name}", which pools them.'
            raise RocreportError(f"`y` has several labels, each with its own {quote(name)}. {remedy}")
        _needs_cutoff(of_label)
        return composed.spec([first | {"measures": [of_label]}])
    job: dict[str, Any] = {"kind": "scorecard", "measures": [name]}
    if _needs_cutoff(name) and "cutoff" not in options:
        # A report would choose the cut-off on these same rows, and say so beside a number that is too good.
        if not composed.are_calls:
            problem = f"{quote(name)} needs a cut-off. Give `cutoff=`, as in `cutoff=0.5`"
            raise RocreportError(f"{problem}, or give booleans, which are true for a positive call.")
        job["cutoff"] = 1
    return composed.spec([job])


def _needs_cutoff(name: str) -> bool:
    """Whether a measure needs a cut-off. Refuses an unknown one."""
    try:
        return issubclass(costs.load([name])[name], CellMeasure)
    except SpecError as mistake:
        raise RocreportError(mistake.message) from None


def estimate(name: str, estimates: pl.DataFrame) -> Record:
    """The overall estimate, not that of a class, fold or repeat. Only a multiclass result can lack it."""
    further = [pl.col(part).is_null() for part in estimates.columns if part not in (*ESTIMATES, "horizon")]
    rows = {row["measure"]: row for row in estimates.filter(True, *further).to_dicts()}
    for alias in (name, MEASURES.own_name(name), _OF_CLASSES.get(name), name.removesuffix("_accuracy")):
        if alias in rows:
            return rows[alias]
    remedy = suggest(name, rows, "measures")
    if name in MEASURES:
        remedy += " For one class against the rest, give `positive=`."
    elif name.endswith("_kappa"):
        remedy += " The weighted kappas need `order=`, the classes from first to last."
    raise RocreportError(f"There is no measure {quote(name)} for these predictions of classes. {remedy}")


def notes(result: Result, estimate: Record) -> list[Note]:
    """The job's notes, less those on undefined intervals of the other measures that multiclass gives."""
    return [note for note in result.notes if note.code != "interval-undefined" or estimate["low"] is None]
