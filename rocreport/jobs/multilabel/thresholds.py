"""Each label's own cut-off: given, or chosen by a rule on these rows or on another source's."""

from collections.abc import Mapping
from dataclasses import dataclass

from rocreport.base.errors import SpecError
from rocreport.base.names import key, quote, suggest
from rocreport.base.notes import Provenance
from rocreport.base.numbers import exact
from rocreport.jobs.multilabel.reading import Reading
from rocreport.jobs.shared import cutoffs
from rocreport.sources.options.cutoff import Cutoff
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.reporting import provenance
from rocreport.stats.counts import Counts
from rocreport.stats.curve import Cells
from rocreport.stats.intervals.estimator import Estimator


@dataclass(frozen=True)
class LabelCutoff:
    """A cut-off, exact and as the report states it. None calls nothing positive.

    If it was chosen on the rows that test it, `unseen` has the out-of-bag confusion matrix.
    """

    cutoff: float | None
    rounded: float | None
    unseen: Cells | None = None


@dataclass(frozen=True)
class Thresholds:
    """Each model's cut-off for each label. `chosen_here` says that the rows which test them chose some."""

    by_model: Mapping[str | None, list[LabelCutoff]]
    chosen_here: bool
    methods: list[str]
    sources: list[Provenance]


def settle(
    reading: Reading,
    basis: Reading,
    given: Cutoff | None,
    fixed: Mapping[str, float],
    estimator: Estimator,
    *,
    out_of_bag: bool,
) -> Thresholds:
    """Each label takes its `fixed` cut-off, or else the `given` number or rule, or else even odds.

    A rule chooses on `basis`. If that is the tested source itself, `out_of_bag` also resamples the choice.
    """
    fixed, places = _by_label(reading, fixed), _places(reading, basis)
    rows, is_here = basis.rows(basis.table), basis.table.name == reading.table.name
    by_model: dict[str | None, list[LabelCutoff]] = {model: [] for model in basis.scores}
    methods, has_rule = [], False
    for model, thresholds in by_model.items():
        default = reading.even_odds(model) if given is None else given
        for name, at in zip(reading.names, places, strict=True):
            if (wanted := fixed.get(name, default)) is None:
                problem = "The scores are not probabilities, so there is no usual cut-off"
                remedy = "Give a `cutoff`, or `scale: logit` if they are logits."
                raise SpecError(f"{problem}. {remedy}", "cutoff")
            if isinstance(wanted, int | float):
                thresholds.append(LabelCutoff(wanted, wanted))
                at_least = "a cut-off given for it" if name in fixed else exact(wanted)
                methods.append(f"A label was called where its score was at least {at_least}.")
                continue
            cases = basis.label(rows.sample, at, [model]).cases(model)
            if not cases.counts.has_both:
                problem = f"{basis.table.origin} needs rows with and without {quote(name)}"
                remedy = "Give it one under `cutoffs`, or leave the label out."
                raise SpecError(f"{problem} to choose its cut-off. {remedy}", "cutoff")
            binary = Binary(basis.scores[model][at], cases.counts, name, "others", cases=cases)
            chosen = cutoffs.settle(binary, wanted, estimator.confidence)
            methods.append(f"Each label's cut-off {chosen.in_words(None if is_here else basis.table.name)}.")
            unseen = None
            if out_of_bag and is_here and not basis.table.repeats and (spread := chosen.spread(estimator)):
                methods.append(cutoffs.out_of_bag_method(cases, estimator))
                unseen = _cells(cases.counts, spread.sensitivity, spread.specificity)
            has_rule |= chosen.rule is not None
            thresholds.append(LabelCutoff(chosen.cutoff, binary.rounded(chosen.cutoff), unseen))
    if not is_here and not has_rule:
        problem = "A fixed cut-off is not chosen on anything"
        raise SpecError(f"{problem}. Remove `choose_on`, or give `cutoff` a rule, such as `f1`.", "choose_on")
    sources = [] if is_here else [provenance.of_columns(basis.table, labelled=rows)]
    return Thresholds(by_model, has_rule and is_here, list(dict.fromkeys(methods)), sources)


def _cells(counts: Counts, sensitivity: float | None, specificity: float | None) -> Cells | None:
    """The confusion matrix that these rates give in classes of the counts' sizes."""
    if sensitivity is None or specificity is None:
        return None
    tp, tn = sensitivity * counts.positives, specificity * counts.negatives
    return tp, counts.negatives - tn, counts.positives - tp, tn


def _by_label(reading: Reading, fixed: Mapping[str, float]) -> dict[str, float]:
    """The fixed cut-offs, under the labels' own spellings."""
    names = {key(name): name for name in reading.names}
    for name in (name for name in fixed if key(name) not in names):
        remedy = suggest(name, reading.names, "labels")
        raise SpecError(f"{quote(name)} is not among the labels. {remedy}", "cutoffs", name)
    return {names[key(name)]: cutoff for name, cutoff in fixed.items()}


def _places(reading: Reading, basis: Reading) -> list[int]:
    """Each label's index in `basis`, whose columns may be in another order."""
    places = {key(name): at for at, name in enumerate(basis.names)}
    for name in (name for name in reading.names if key(name) not in places):
        problem = f"The source {quote(basis.table.name)} has no columns for the label {quote(name)}"
        raise SpecError(f"{problem}. Give it the same columns.", "choose_on")
    return [places[key(name)] for name in reading.names]
