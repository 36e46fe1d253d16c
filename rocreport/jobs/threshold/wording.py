"""The threshold job's findings and headlines."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rocreport.base.names import in_prose, listing, plural
from rocreport.base.numbers import as_percent, percent
from rocreport.jobs.shared.sizes import MOST_SCORES
from rocreport.jobs.shared.wording.cutoffs import Words, costs, shortfall
from rocreport.jobs.shared.wording.findings import described
from rocreport.jobs.threshold import tables
from rocreport.results.explorer import Control
from rocreport.results.result import Result
from rocreport.results.tidy import Series


@dataclass(frozen=True)
class ThresholdDetails:
    """What the tables and figures need beside the frames.

    `moved` names the measures that the stated `prevalence` changes. If `by_prevalence`, each class is drawn
    times its prevalence. `normals` are the sliders for a model's classes.
    """

    prevalence: float | None
    moved: Sequence[str]
    by_prevalence: bool
    normals: Sequence[Control]


def describe(result: Result) -> Result:
    tidy, stated = result.tidy, result.details.prevalence
    leading, first = tidy.whole[:MOST_SCORES], tidy.whole[0]
    findings = [_alerts(series, stated) or _rates(series) for series in leading]
    if chosen := list(filter(tables.is_chosen_here, leading)):
        findings[leading.index(chosen[0])].append(_choice(chosen))
    findings[:0] = costs({series: tables.rule(series) for series in leading})
    # Scores with the same target say it once.
    findings += [[target.strip()] for target in dict.fromkeys(map(shortfall, leading)) if target]
    if rest := len(tidy.whole) - len(leading):
        findings.append([f"The tables give the cut-offs of {plural(rest, 'more score')}."])
    for series in leading:
        findings += [_predictive(series, stated), _worst_case(series), _chosen_on(series)]
    rule = tables.rule(first)
    headlines = [first.headline(name, of=rule) for name in ("sensitivity", "specificity")]
    condition = f"at prevalence {as_percent(stated)}" if stated else ""
    headlines.append(replace(first.headline("ppv", "PPV", condition or rule), condition=condition))
    if first.row("cutoffs")["rule"] == "top":
        headlines = [headlines[2], headlines[0], first.headline("flagged", of=rule)]
    if "expected_cost" in tidy.measures:
        of_costs = [series.headline("expected_cost", of=tables.rule(series)) for series in leading]
        headlines = [*of_costs, *headlines][:3]
    sentences = [tidy.sentence(*words) for words in findings if words]
    return described(result, tables.of(tidy, stated, result.details.moved), sentences, headlines)


def _rates(series: Series) -> Words:
    tidy, rule, n = series.tidy, tables.rule(series), series.row("cells")
    if not tidy.on_rows:
        finds = f"detects {percent(series.value('sensitivity'))} of {in_prose(tidy.positive)}"
        return [
            f"{rule} {finds} and falsely flags {percent(1 - series.value('specificity'))} "
            f"of {in_prose(tidy.negative)}."
        ]
    se, sp = series.estimate("sensitivity"), series.estimate("specificity")
    if tidy.weighted:
        positives, negatives = (tidy.outcome.members(tidy.unit.many, positive=side) for side in (True, False))
        lead, between = f"{rule} has a sensitivity of ", f" among {positives}, and a specificity of "
        return [lead, se, between, sp, f" among {negatives}."]
    positives = tidy.outcome.members(tidy.unit.count(n["tp"] + n["fn"]))
    negatives = tidy.outcome.members(tidy.unit.count(n["fp"] + n["tn"]), positive=False)
    detects = f"{rule} detects {n['tp']:,} of the {positives}, a sensitivity of "
    clears = f". It clears {n['tn']:,} of the {negatives}, a specificity of "
    return [detects, se, clears, sp, "."]


def _alerts(series: Series, stated: float | None) -> Words:
    """The finding for a `top` budget: alerts, precision and sensitivity, in place of the two rates."""
    tidy, n = series.tidy, series.row("cells")
    if series.row("cutoffs")["rule"] != "top" or series.value("ppv") is None:
        return []
    rule, share = tables.rule(series), percent(series.value("flagged"))
    if tidy.on_rows and not (tidy.weighted or stated):
        alerts, positives = n["tp"] + n["fp"], tidy.unit.count(n["tp"] + n["fn"])
        # The budget counts only the rows that have a label, and the share flagged counts all.
        share = percent(alerts / (alerts + n["fn"] + n["tn"]))
        among = f"{'labelled ' * bool(series.row('counts')['n_unlabelled'])}{tidy.unit}"
        lead = f"{rule} raises {plural(alerts, 'alert')}, on {share} of the {among}. Of those, "
        lead += f"{n['tp']:,} {'is' if n['tp'] == 1 else 'are'} right, a precision of "
        rest = f". It detects {n['tp']:,} of the {tidy.outcome.members(positives)}, a sensitivity of "
    else:
        lead = f"{rule} raises alerts on {share} of all {tidy.unit if tidy.on_rows else 'cases'}"
        lead += f"{f' at a prevalence of {as_percent(stated)}' if stated else ''}, with a precision of "
        rest = " and a sensitivity of "
    return [lead, series.estimate("ppv"), rest, series.estimate("sensitivity"), "."]


def _predictive(series: Series, stated: float | None) -> Words:
    if series.value("ppv") is None or not stated or series.row("cutoffs")["rule"] == "top":
        return []
    lead = f"At a prevalence of {as_percent(stated)}, a positive result of {series.title} is right "
    return [lead, "with a probability of ", series.estimate("ppv"), "."]


def _worst_case(series: Series) -> Words:
    if not (count := series.row("cells").get("n_indeterminate")):
        return []
    lead = f"Counting {plural(count, 'indeterminate result')} of {series.title} as errors "
    se, sp = map(series.at(variant="worst_case").estimate, ("sensitivity", "specificity"))
    return [f"{lead}leaves a sensitivity of ", se, " and a specificity of ", sp, "."]


def _choice(chosen: Sequence[Series]) -> str:
    """The caveat on cut-offs that these data chose. It leaves the out-of-bag values to the table."""
    if not chosen[1:]:
        return " The cut-off was chosen on these data, so it may do worse in others."
    titles = listing(series.title for series in chosen)
    return f" The cut-offs of {titles} were chosen on these data, so they may do worse in others."


def _chosen_on(series: Series) -> Words:
    source = series.row("cutoffs")["chosen_on"]
    return [f"The cut-off of {series.title} was chosen on {source}."] if source else []
