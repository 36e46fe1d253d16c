"""The ROC job's tables, findings, warnings and methods."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rocreport.base.names import in_prose, listing, quoted
from rocreport.base.notes import Note
from rocreport.base.numbers import exact, fixed, level, number
from rocreport.jobs.roc.analysis import Analysis
from rocreport.jobs.shared import tables as shared
from rocreport.jobs.shared.breakdown import Breakdown, Part
from rocreport.results.result import Cell, Estimate, Formatted, Headline, Sentence, Table
from rocreport.stats.intervals.methods import Method
from rocreport.stats.measures.partial_auc import PartialAuc

Overall = Mapping[str, Any] | None


def warnings(breakdown: Breakdown) -> list[Note]:
    notes = []
    if flat := [
        each.in_prose for each in breakdown if each.binary.cases and len(each.binary.cases.counts.keys) == 1
    ]:
        text = f"{listing(flat, most=4)} takes only one value, so it ranks nothing."
        notes.append(Note("constant-score", text))
    if capped := [each.in_prose for each in breakdown if _reaches_one(each)]:
        problem = (
            f"DeLong's interval for {listing(capped, most=4)} reaches 1, where it holds the truth too seldom"
        )
        notes.append(Note("interval-at-limit", f"{problem}. Set `auc_interval: logit`."))
    for whole in breakdown.whole:
        under = [each.group or "" for each in breakdown.groups_of(whole) if _is_under_half(each)]
        if under and not _is_under_half(whole):
            problem = f"The AUC of {whole.score.title} is under 0.5 in {quoted(under, most=6)}"
            notes.append(
                Note("auc-below-half", f"{problem}. Its interval says whether that is more than chance.")
            )
    return notes


def _reaches_one(part: Part) -> bool:
    found = part.found["auc"]
    return found.method is Method.DELONG and found.interval is not None and found.interval[1] == 1


def _is_under_half(part: Part) -> bool:
    return part.values["auc"] is not None and bool(part.values["auc"] < 0.5 - 1e-12)


def _range(partial: PartialAuc) -> str:
    return f"a {partial.axis} of {exact(partial.low)} to {exact(partial.high)}"


def _area_table(name: str, title: str, found: Analysis, parts: Sequence[Part]) -> Table:
    def estimate(key: str, places: int | None = None) -> Callable[[Part], Cell]:
        digits = {} if places is None else {"places": places}
        return lambda part: Estimate(part.values[key], part.values.get(f"{key}_ci"), **digits)

    first = parts[0]
    columns: dict[str, Callable[[Part], Cell]] = {}
    if first.binary.cases:
        columns[f"AUC ({level(found.breakdown.confidence)} CI)"] = estimate("auc")
        columns["SE"] = estimate("auc_se", 4)
        columns["Positives"] = lambda part: part.values["n_positive"]
        columns["Negatives"] = lambda part: part.values["n_negative"]
    else:
        columns["AUC"] = estimate("auc", 4)
    if any(each.values.get("d_prime") is not None for each in parts):
        columns["d′"] = estimate("d_prime")
    if any(each.values.get("n_censored") for each in parts):
        columns["Censored"] = lambda part: part.values["n_censored"]
    if first in found.theory:
        columns["Theoretical AUC"] = estimate("theoretical_auc")
    if "fitted" in first.values:
        columns["Binormal AUC"] = lambda part: Estimate(
            part.values["fitted"] and part.values["fitted"]["auc"]
        )
    if "equal_error_rate" in first.values:
        columns["Equal error rate"] = estimate("equal_error_rate")
    if found.partial:
        title += f", and the partial area over {_range(found.partial)}"
        columns["Partial AUC"] = estimate("partial_auc", 4)
        columns["Standardised"] = estimate("partial_auc_standardized")
    heads = ["Score"] if first.group is None else ["Score", found.breakdown.by]
    by_source = bool(found.others) and first.binary.cases is None
    rows = [
        [
            *(each.source.name if by_source else each.score.title, each.group)[: len(heads)],
            *(cell(each) for cell in columns.values()),
        ]
        for each in parts
    ]
    return Table(name, title, [*(["Model"] if by_source else heads), *columns], rows)


def _fitted_table(found: Analysis) -> list[Table]:
    points: list[list[Cell]] = [
        [
            each.score.title,
            Estimate(at["alpha"], places=2),
            Formatted(at["threshold"], each.binary.spell(at["threshold"])),
            Estimate(1 - at["specificity"]),
            Estimate(at["sensitivity"]),
        ]
        for each in found.breakdown.whole
        if each in found.fits
        for at in each.values["fitted"]["points"]
    ]
    heads = ["Score", "Nominal false-positive rate", "Cut-off", "Actual false-positive rate", "Sensitivity"]
    title = "Cut-offs from the fitted normal, and what they achieve"
    return [Table("fitted", title, heads, points, folded=True)] if points else []


def tables(found: Analysis, overall: Overall) -> list[Table]:
    breakdown = found.breakdown
    together = [] if breakdown.on_rows else found.others
    made = [_area_table("auc", "Area under the curve", found, [*breakdown.whole, *together])]
    if found.others and breakdown.on_rows:
        made.append(_area_table("models", "The models' areas", found, found.others))
    made += shared.of_folds(breakdown)
    if overall:
        row: list[Cell] = ["All the AUCs are equal", Estimate(overall["chi2"], places=2), overall["df"]]
        made.append(
            Table(
                "overall",
                "Overall test",
                ["Hypothesis", "χ²", "df", "p"],
                [[*row, shared.p_cell(overall["p"])]],
            )
        )
    made += shared.of_scores(found.comparisons)
    if groups := [each for each in breakdown if each.group is not None]:
        own = _area_table("groups", f"Area under the curve by {breakdown.by}", found, groups)
        made += shared.of_groups(found.comparisons, own)
    return [*made, *_fitted_table(found)]


def _ranked(breakdown: Breakdown) -> list[Part]:
    return sorted(breakdown.whole, key=lambda each: -each.values["auc"])


def headlines(breakdown: Breakdown) -> list[Headline]:
    best = _ranked(breakdown)
    rate = [best[0].headline("equal_error_rate")] if "equal_error_rate" in best[0].found else []
    if (d_prime := best[0].values.get("d_prime")) is not None:
        rate.append(Headline("d′", Estimate(d_prime), best[0].label))
    return [each.headline("auc") for each in best[: 3 - len(rate)]] + rate


def findings(found: Analysis) -> list[Sentence]:
    ranked = _ranked(found.breakdown)
    best = ranked[0]

    def sentence(*parts: str | Estimate) -> Sentence:
        return Sentence(*parts, confidence=found.breakdown.confidence)

    classes = f"{in_prose(best.binary.positive)} from {in_prose(best.binary.negative)}"
    if len(ranked) == 2:
        both = (
            best.cell("auc"),
            f" for {best.label} and ",
            ranked[1].cell("auc"),
            f" for {ranked[1].label}.",
        )
        told = [sentence(f"For telling {classes}, the AUC is ", *both)]
    elif len(ranked) > 2:
        lowest = (f", for {ranked[-1].label}, to ", best.cell("auc"), f", for {best.label}.")
        told = [
            sentence(
                f"The AUCs of {len(ranked)} scores run from ", Estimate(ranked[-1].values["auc"]), *lowest
            )
        ]
    else:
        theory = f"; theory gives {fixed(best.values['theoretical_auc'])}" if best in found.theory else ""
        lead = "" if found.breakdown.on_rows else "In theory, "
        told = [
            sentence(f"{lead}{best.label} tells {classes} with an AUC of ", best.cell("auc"), f"{theory}.")
        ]
    if found.others:
        areas = listing(
            (f"{fixed(each.values['auc'])} for {each.source.name}" for each in found.others), most=5
        )
        told.append(sentence(f"Beside it, the AUC is {areas}."))
    if (folds := best.values.get("folds", {}).get("auc")) and folds["sd"] is not None:
        lead = f"Over {len(folds['each'])} folds, the mean AUC of {best.label} is "
        told.append(
            sentence(
                lead,
                Estimate(folds["mean"], folds["mean_ci"]),
                ", with an SD of ",
                Estimate(folds["sd"]),
                ".",
            )
        )
    if "equal_error_rate" in best.found:
        told.append(
            sentence(f"The two error rates of {best.label} are equal at ", best.cell("equal_error_rate"), ".")
        )
    if found.partial:
        lead = f"Over {_range(found.partial)}, the partial AUC of {best.label} is "
        told.append(
            sentence(lead, best.cell("partial_auc"), f", of a possible {number(found.partial.bounds[1])}.")
        )
    return told


def methods(found: Analysis, overall: Overall) -> list[str]:
    if found.breakdown.on_rows:
        told = ["The area under the empirical ROC curve (AUC) gave ties half credit."]
    else:
        told = ["The ROC curve and its area (AUC) were computed from the distribution functions."]
    if band := next(iter(found.bands.values()), None):
        told.append(f"The pointwise {level(found.breakdown.confidence)} bands of sensitivity {band.method}.")
    if overall:
        told.append("Equality of all AUCs had one Wald test, on the rows that had every score.")
    if found.partial:
        told.append(
            f"The partial AUC over {_range(found.partial)} is given raw and standardised (McClish, 1989)."
        )
    if found.fits:
        told.append("The binormal curve comes from each class's mean and standard deviation (n − 1).")
    return [*told, *found.comparisons.methods()]
