"""Describes a table: sentences for the methods, and facts for the summary."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath

import numpy as np
import polars as pl

from rocreport.base.names import in_prose, listing, plural
from rocreport.base.numbers import as_percent, exact, number, percent
from rocreport.base.words import Outcome, Unit, capitalised
from rocreport.sources.shape.plan import Plan
from rocreport.sources.shape.read_log import TOTALS
from rocreport.sources.study import outcome
from rocreport.sources.study.binary import Binary, cases_of
from rocreport.sources.study.columns import Columns
from rocreport.sources.study.design import follow_up, sampling, unlabelled
from rocreport.sources.study.reporting.data_notes import followed_to_horizon, titles_by
from rocreport.sources.study.scores import Score, direction
from rocreport.stats.cases import Cases
from rocreport.stats.counts import Counts
from rocreport.stats.intervals.curves import equivalent_size

Facts = Iterator[tuple[str, str]]


def unread(columns: Columns) -> list[tuple[str, int]]:
    """The rows left out while reading, by reason. Unlike other counts, these are summed over repeats."""
    over = f" (over all {by}s)" if (by := columns.plan.repeated_by) else ""
    return [(reason + over * (reason != TOTALS), count) for reason, count in columns.store.log.losses]


def untested(columns: Columns, binary: Binary[Counts]) -> list[tuple[str, int]]:
    """The rows left out before a score's result is looked at, by reason and in order."""
    blank = cases_of(binary).sample.in_cases(columns.store.log.n_dropped)
    later = [
        ("with a missing value", binary.n_dropped - blank - binary.n_unlabelled_dropped),
        ("of neither class", binary.n_excluded),
    ]
    return [(reason, count) for reason, count in (*unread(columns), *later) if count]


def losses(columns: Columns, binary: Binary[Counts]) -> list[tuple[str, int]]:
    """All the rows that a score's analysis left out, by reason and in order."""
    later = [
        ("with an indeterminate result", binary.n_indeterminate),
        ("without a label", binary.n_unlabelled_dropped),
    ]
    return [*untested(columns, binary), *((reason, count) for reason, count in later if count)]


def _spelt(lost: Sequence[tuple[str, int]], unit: Unit) -> str:
    return listing(
        f"{plural(count, 'line') if reason == TOTALS else unit.count(count)} {reason}"
        for reason, count in lost
    )


def data_sentence(columns: Columns, rows: str, lost: Sequence[tuple[str, int]], whose: str = "The") -> str:
    rest = f"after leaving out {_spelt(lost, columns.plan.unit)}" if lost else "with none left out"
    return f"{whose} data were {rows}, from {columns.origin}, {rest}."


def class_sentences(columns: Columns, binaries: Sequence[Binary[Counts]]) -> Iterator[str]:
    named = outcome.of(columns.plan, columns.sides(columns.rows))
    titled = titles_by(
        ((_classes(binary, named, columns.plan.unit), tuple(losses(columns, binary))), binary)
        for binary in binaries
    )
    for (rows, lost), titles in titled.items():
        yield data_sentence(columns, rows, lost, f"For {titles}, the" if len(titled) > 1 else "The")


def _classes(binary: Binary[Counts], named: Outcome, unit: Unit) -> str:
    cases = cases_of(binary)
    positive = f"{cases.n_positive:,} positive ({named.positive})"
    negative = f"{cases.n_negative:,} negative ({named.negative})"
    lost = [f"{cases.n_lost:,} {'censored' if cases.n_censored else 'unlabelled'}"] if cases.n_lost else []
    return f"{unit.count(cases.size)}: {listing([positive, negative, *lost])}"


def reading_sentences(plan: Plan) -> Iterator[str]:
    title = plan.dictionary.title
    if join := plan.options.join:
        pairs = listing(map(title, join.pairs)) or "their position"
        yield f"{plan.unit.heading} were matched to those of {PurePath(join.file).name} by {pairs}."
    if long := plan.options.long:
        yield f"The values of each {long.name} were paired by {listing(map(title, long.id))}."
    if plan.one_hot:
        names = listing((title(column.name) for column in plan.one_hot.columns.values()), most=4)
        yield f"The true class was read from {names}."
    for score in plan.scores:
        if score.predicted:
            column, predicted = map(title, (score.name, score.predicted.name))
            yield (
                f"The values of {column} were read as the confidence in the class that {predicted} gives, "
                "and so were reversed wherever that is the negative class."
            )
    if plan.conditions:
        conditions = " and whose ".join(test.phrase() for test in plan.conditions)
        yield f"Only {plan.unit} whose {conditions} were used."
    if plan.options.round is not None:
        derived = ", except those that were fitted" * any(score.inputs for score in plan.scores)
        yield f"Scores were rounded to the nearest {exact(10.0**-plan.options.round)}{derived}."
    if ranked := listing(score.title for score in plan.scores if score.limits):
        yield f"Values of {ranked} beyond a detection limit were tied below or above all measured values."


def conversions(scores: Sequence[Score]) -> list[str]:
    """Sentences on how scores were converted to risks."""
    ways = {
        "in percent": [score.title for score in scores if score.scale == "percent"],
        "as log odds": [score.title for score in scores if score.scale == "logit"],
        "as the risk of the negative class": [score.title for score in scores if score.sign < 0],
    }
    return [f"The values of {listing(some, most=4)} were read {way}." for way, some in ways.items() if some]


def design_sentences(columns: Columns, *, folds: bool, groups: bool) -> Iterator[str]:
    """Sentences on the design: independence, weights, follow-up and folds."""
    plan, design = columns.plan, sampling.design(columns, columns.rows)
    options, title = plan.options, plan.dictionary.title
    strata, units, weights = "", plan.unit.heading, "no sampling weights were used"
    if options.strata:
        strata = f" within {len(design.stratum_sizes):,} strata of {title(options.strata)}"
    if options.cluster:
        units = f"The {design.units:,} clusters of {title(options.cluster)}"
    elif options.count:
        units = f"The {plan.unit if options.unit else 'cases'} that {title(options.count)} counts"
    if options.weight:
        weights = f"{plan.unit} were weighted by {title(options.weight)}"
    yield f"{units} were taken as independent{strata}, and {weights}."
    if plan.repeat:
        by = plan.repeated_by
        yield (
            f"Each of the {design.repeats:,} {by}s was measured on its own, and estimates are the means over "
            f"them. Counts are those of the average {by}. Chosen cut-offs, bins and any curve that is not "
            f"called a mean come from all {by}s together."
        )
    if any(map(len, columns.store.log.outside)):
        yield f"The {plan.unit} that were used were analysed as a domain of the whole design (Lumley, 2004)."
    if plan.horizon:
        sides = columns.sides(columns.rows)
        event, competing = (outcome.coded(plan, side) for side in (sides.positive, sides.competing))
        rival = f", and the competing event {competing} counted as negative" if sides.competing else ""
        yield f"The outcome was the event {event} at or before {plan.horizon}{rival}."
        yield from _censoring_sentences(columns, groups=groups)
    if folds and options.fold:
        folds_of = listing(map(title, options.folds))
        yield (
            f"Means over the folds of {folds_of} have intervals from averaged influence values "
            "(LeDell, Petersen and van der Laan, 2015), which hold the fitted models fixed; "
            "all other results pool the folds."
        )


def _censoring_model(columns: Columns) -> str | None:
    """The covariates of the Cox model of censoring in words, or None for Kaplan-Meier."""
    if columns.plan.censoring:
        return listing(columns.plan.dictionary.title(column.name) for column in columns.plan.censoring)
    return None if follow_up.model(columns, columns.rows).covariates is None else "the ranks of the scores"


def _censoring_sentences(columns: Columns, *, groups: bool) -> Iterator[str]:
    within, unit = ", fitted within each group" if groups else "", columns.plan.unit
    if (p := follow_up.model(columns, columns.rows).p) is not None:
        verdict = "predicted censoring" if p < follow_up.LEVEL else "did not predict censoring"
        test = "a robust score test (Lin and Wei, 1989)"
        yield f"The ranks of the scores, as normal scores, {verdict} at p < {follow_up.LEVEL} in {test}."
        if p < follow_up.LEVEL:
            yield "They entered as a restricted cubic spline, if there were ten censored for each term."
    if terms := _censoring_model(columns):
        yield (
            f"{unit.heading} were weighted by the inverse of their chance of being uncensored in a Cox model "
            f"on {terms}{within}, which assumes that censoring is otherwise unrelated to the outcome "
            "(Prentice and Gloeckler, 1978; Robins and Finkelstein, 2000)."
        )
    else:
        yield (
            f"{unit.heading} were weighted by the inverse of the Kaplan–Meier chance of being "
            f"uncensored{within}, "
            "which assumes that censoring is unrelated to outcome and score (Gerds and Schumacher, 2006; "
            "Blanche, Dartigues and Jacqmin-Gadda, 2013)."
        )
    yield "Linearised errors allow for that chance being estimated."


def weighting_sentences(columns: Columns, prevalence: float | None, *, groups: bool) -> Iterator[str]:
    """Sentences on the weights for unlabelled rows, and for a case-control sample."""
    if whole := unlabelled.verification(columns, columns.rows):
        stretches = plural(int(np.count_nonzero(whole.labelled[1:])), "stretch", "stretches")
        yield (
            f"Labelled {columns.plan.unit} were weighted by the inverse of the labelled share in each of "
            f"{stretches} of the scores, "
            "which assumes that being labelled is otherwise unrelated to the class (Begg and "
            "Greenes, 1983). Linearised errors allow for those shares being estimated."
        )
    if prevalence:
        yield (
            f"Each class was weighted to a prevalence of {exact(prevalence)}, which was taken as known"
            f"{'; groups kept those weights, and so have prevalences of their own' if groups else ''}."
        )


def row_facts(columns: Columns, binaries: Sequence[Binary[Counts]]) -> Facts:
    plan, gone, sample = columns.plan, unread(columns), sampling.sample_of(columns, columns.rows)
    kept = sample.size
    read = "" if plan.repeat else f" of {kept + sum(count for _, count in gone):,} read"
    yield plan.unit.heading, f"{kept:,}{read}, without {_spelt(gone, plan.unit)}" if gone else f"{kept:,}"
    if plan.repeat:
        by = plan.repeated_by or ""
        yield f"{capitalised(by)}s", f"{sample.repeats:,}; counts are for each {by}"
    if not plan.label:
        return
    if not binaries:
        labels = columns.labels(columns.rows)
        counts = map(sample.in_cases, labels.sizes(columns.rows.weights))
        sizes = zip(plan.class_titles(labels.names).values(), counts, strict=True)
        yield "Classes", listing((f"{name} ({size:,})" for name, size in sizes), most=8)
        return
    fullest = max(binaries, key=lambda binary: cases_of(binary).size)
    cases = cases_of(fullest)
    share = fullest.curve.prevalence
    named = outcome.of(plan, columns.sides(columns.rows))
    weighted = " when weighted" if plan.weight or cases.sample.reweighting else ""
    if not plan.horizon:  # The fact on the follow-up counts the events.
        yield "Positive", f"{cases.n_positive:,} ({in_prose(named.positive)}, {percent(share)}{weighted})"
        yield "Negative", f"{cases.n_negative:,} ({in_prose(named.negative)}, {percent(1 - share)}{weighted})"
    lost = [kept - cases_of(binary).size for binary in binaries]
    if min(lost) < max(lost):
        start = f"{min(lost):,} to" if min(lost) else "Up to"
        yield "Left out", f"{start} {max(lost):,} {plan.unit}, by score"
    elif max(lost):
        yield "Left out", _spelt(losses(columns, fullest)[len(gone) :], plan.unit)
    yield "Direction", direction([binary.score for binary in binaries], in_prose(named.positive))


def design_facts(columns: Columns, binaries: Sequence[Binary[Counts]]) -> Facts:
    plan, design = columns.plan, sampling.design(columns, columns.rows)
    options, title = plan.options, plan.dictionary.title
    unit = Unit("case", "cases") if options.count and not options.unit else plan.unit
    fullest = max(map(cases_of, binaries), key=lambda cases: cases.size, default=None)
    if plan.horizon and fullest:
        yield from _follow_up_facts(columns, fullest)
    elif fullest and fullest.n_lost:
        yield "Unlabelled", f"{unit.count(fullest.n_lost)}, represented by others with like scores"
    if fullest and options.prevalence:
        yield "Prevalence", f"{as_percent(options.prevalence)}, as stated; each class is weighted to it"
    if options.cluster and not (plan.repeat and fullest and fullest.size == design.units):
        occupied = sampling.occupied_clusters(columns)
        some = f"{occupied:,} of " if occupied < design.units else ""
        yield "Clusters", f"{some}{design.units:,}, by {title(options.cluster)}"
    if options.strata:
        yield "Strata", f"{len(design.stratum_sizes):,}, by {title(options.strata)}"
    if options.weight:
        size = sampling.sample_of(columns, columns.rows).size
        worth = f"{unit.count(size)} worth {number(design.effective_size, 3)} of equal weight"
        yield "Weights", f"{title(options.weight)}; they make {worth}"
    # An effective size above the true one would mislead: it only means that the rarer class was oversampled.
    if fullest and (alike := equivalent_size(fullest.sampled or fullest)) and alike <= fullest.size:
        yield "Effective size", f"{number(alike, 3)} independent {unit} would give as precise an AUC"
    if plan.folds:
        count = pl.DataFrame([columns.identifiers(columns.rows, fold) for fold in plan.folds]).n_unique()
        yield "Folds", f"{count:,}, by {listing(map(title, options.folds))}"


def _follow_up_facts(columns: Columns, cases: Cases) -> Facts:
    free, sides = followed_to_horizon(columns, cases), columns.sides(columns.rows)
    event, competing = outcome.events(columns.plan, sides)
    weighted = f"a risk of {percent(cases.counts.prevalence)}"
    weighted += ", allowing for censoring" if cases.n_censored else ""
    yield f"{capitalised(event)} within {columns.plan.horizon}", f"{cases.n_positive:,} ({weighted})"
    if sides.competing:
        yield capitalised(competing), f"{cases.n_negative - free:,}"
    yield "Still followed", f"{free:,}"
    if cases.n_censored:
        terms = _censoring_model(columns)
        how = f"weighted by a Cox model on {terms}" if terms else "taken as independent"
        yield "Censored", f"{cases.n_censored:,}, {how}"
