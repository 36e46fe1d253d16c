"""Describes a table: sentences for the methods, and facts for the summary."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath

import numpy as np

from rocreport.base.names import in_prose, listing, plural
from rocreport.base.numbers import as_percent, exact, number, percent
from rocreport.sources.shape.plan import Plan
from rocreport.sources.study import follow_up, sampling, unlabelled
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.cautions import cases_of, followed_to_horizon, titles_by
from rocreport.sources.study.columns import Columns
from rocreport.sources.study.scores import Score, direction, side_name
from rocreport.stats.counts import Counts
from rocreport.stats.intervals.curves import equivalent_size

Facts = Iterator[tuple[str, str]]


def untested(columns: Columns, binary: Binary[Counts]) -> list[tuple[str, int]]:
    """The rows that went before a score's result counted, by reason, from the first that went."""
    log = columns.store.log
    own = [
        ("with a missing value", binary.n_dropped - log.n_dropped - binary.n_unlabelled_dropped),
        ("of neither class", binary.n_excluded),
    ]
    return [(reason, count) for reason, count in (*log.losses, *own) if count]


def losses(columns: Columns, binary: Binary[Counts]) -> list[tuple[str, int]]:
    """All the rows that a score's analysis left out, by reason, in the order in which they went."""
    own = [
        ("with an indeterminate result", binary.n_indeterminate),
        ("without a label", binary.n_unlabelled_dropped),
    ]
    return [*untested(columns, binary), *((reason, count) for reason, count in own if count)]


def _spelt(lost: Sequence[tuple[str, int]]) -> str:
    return listing(f"{plural(count, 'row')} {reason}" for reason, count in lost)


def data_sentence(columns: Columns, rows: str, lost: Sequence[tuple[str, int]], whose: str = "The") -> str:
    rest = f"after leaving out {_spelt(lost)}" if lost else "with none left out"
    return f"{whose} data were {rows} of {columns.origin}, {rest}."


def class_sentences(columns: Columns, binaries: Sequence[Binary[Counts]]) -> Iterator[str]:
    titled = titles_by(((_classes(binary), tuple(losses(columns, binary))), binary) for binary in binaries)
    for (rows, lost), titles in titled.items():
        yield data_sentence(columns, rows, lost, f"For {titles}, the" if len(titled) > 1 else "The")


def _classes(binary: Binary[Counts]) -> str:
    cases = cases_of(binary)
    positive = f"{cases.n_positive:,} positive ({binary.positive})"
    negative = f"{cases.n_negative:,} negative ({binary.negative})"
    lost = [f"{cases.n_lost:,} {'censored' if cases.n_censored else 'unlabelled'}"] if cases.n_lost else []
    return f"{listing([positive, negative, *lost])} rows"


def reading_sentences(plan: Plan) -> Iterator[str]:
    if join := plan.options.join:
        yield f"Rows were matched to those of {PurePath(join.file).name} by {listing(join.pairs)}."
    if long := plan.options.long:
        yield f"The values of each {long.name} were paired by {listing(long.id)}."
    if plan.conditions:
        yield f"Only rows in which {listing(test.phrase for test in plan.conditions)} were used."
    if plan.options.round is not None:
        yield f"Scores were rounded to the nearest {exact(10.0**-plan.options.round)}."
    if ranked := listing(score.title for score in plan.scores if score.limits):
        yield f"Values of {ranked} beyond a detection limit were tied below or above all measured values."


def conversions(scores: Sequence[Score]) -> list[str]:
    """Sentences on how scores were converted to risks."""
    ways = {
        "in percent": [score.title for score in scores if score.scale == "percent"],
        "as log odds": [score.title for score in scores if score.scale == "logit"],
        "as the risk of the negative class": [score.title for score in scores if score.sign < 0],
    }
    return [f"The values of {listing(own, most=4)} were read {way}." for way, own in ways.items() if own]


def design_sentences(columns: Columns, *, folds: bool, groups: bool) -> Iterator[str]:
    """Sentences on the design: independence, weights, follow-up and folds."""
    options, design = columns.plan.options, sampling.design(columns, columns.rows)
    strata = f" within {len(design.stratum_sizes):,} strata of {options.strata}" if options.strata else ""
    units = f"The {design.units:,} clusters of {options.cluster}" if options.cluster else "Rows"
    if options.count and not options.cluster:
        units = f"The cases that {options.count} counts"
    weights = f"rows were weighted by {options.weight}" if options.weight else "no sampling weights were used"
    yield f"{units} were taken as independent{strata}, and {weights}."
    if any(map(len, columns.store.log.outside)):
        yield "The rows that were used were analysed as a domain of the whole design (Lumley, 2004)."
    if options.horizon is not None:
        sides = columns.sides(columns.rows)
        event = f"an event ({side_name(sides.positive)}) at or before {exact(options.horizon)}"
        competing = f", and a competing one ({side_name(sides.competing)}) counted as negative"
        yield f"The outcome was {event} ({options.time}){competing if sides.competing else ''}."
        yield from _censoring_sentences(columns, groups=groups)
    if folds and options.fold:
        yield (
            f"Means over the folds of {options.fold} have intervals from the averaged influence values "
            "(LeDell, Petersen and van der Laan, 2015), which hold the fitted models fixed; "
            "all other results pool the folds."
        )


def _censoring_model(columns: Columns) -> str | None:
    """What the Cox model of censoring is on, if there is one."""
    if columns.plan.censoring:
        return listing(column.name for column in columns.plan.censoring)
    return None if follow_up.model(columns, columns.rows).covariates is None else "the ranks of the scores"


def _censoring_sentences(columns: Columns, *, groups: bool) -> Iterator[str]:
    within = ", fitted within each group" if groups else ""
    if (p := follow_up.model(columns, columns.rows).p) is not None:
        verdict = "predicted censoring" if p < follow_up.LEVEL else "did not predict censoring"
        test = "a robust score test (Lin and Wei, 1989)"
        yield f"The ranks of the scores, as normal scores, {verdict} at p < {follow_up.LEVEL} in {test}."
        if p < follow_up.LEVEL:
            yield "They entered as a restricted cubic spline, if there were ten censored rows for each term."
    if terms := _censoring_model(columns):
        yield (
            f"Rows were weighted by the inverse of their chance of being uncensored in a Cox model on {terms}"
            f"{within}, which assumes that censoring is otherwise unrelated to the outcome (Prentice and "
            "Gloeckler, 1978; Robins and Finkelstein, 2000)."
        )
    else:
        yield (
            f"Rows were weighted by the inverse of the Kaplan–Meier chance of being uncensored{within}, "
            "which assumes that censoring is unrelated to outcome and score (Gerds and Schumacher, 2006; "
            "Blanche, Dartigues and Jacqmin-Gadda, 2013)."
        )
    yield "Linearised errors allow for that chance being estimated."


def weighting_sentences(columns: Columns, prevalence: float | None, *, groups: bool) -> Iterator[str]:
    """On the weights for unlabelled rows, and for a case-control sample."""
    if whole := unlabelled.verification(columns, columns.rows):
        stretches = plural(int(np.count_nonzero(whole.labelled[1:])), "stretch", "stretches")
        yield (
            f"Labelled rows were weighted by the inverse of the labelled share in each of {stretches} of the "
            "scores, which assumes that being labelled is otherwise unrelated to the class (Begg and "
            "Greenes, 1983). Linearised errors allow for those shares being estimated."
        )
    if prevalence:
        yield (
            f"Each class was weighted to a prevalence of {exact(prevalence)}, which was taken as known"
            f"{'; groups kept those weights, and so have prevalences of their own' if groups else ''}."
        )


def row_facts(columns: Columns, binaries: Sequence[Binary[Counts]]) -> Facts:
    kept, unread = columns.rows.size(), columns.store.log.losses
    read = kept + sum(count for _, count in unread)
    yield "Rows", f"{kept:,} of {read:,} read, without {_spelt(unread)}" if unread else f"{kept:,}"
    if not binaries:
        labels = columns.labels(columns.rows)
        sizes = zip(labels.names, labels.sizes(columns.rows.weights).tolist(), strict=True)
        yield "Classes", listing((f"{name} ({size:,})" for name, size in sizes), most=8)
        return
    fullest = max(binaries, key=lambda binary: cases_of(binary).size)
    cases, share = cases_of(fullest), fullest.curve.prevalence
    weighted = " when weighted" if fullest.curve.weighted else ""
    yield "Positive", f"{cases.n_positive:,} ({in_prose(fullest.positive)}, {percent(share)}{weighted})"
    yield "Negative", f"{cases.n_negative:,} ({in_prose(fullest.negative)}, {percent(1 - share)}{weighted})"
    lost = [kept - cases_of(binary).size for binary in binaries]
    if min(lost) < max(lost):
        yield "Left out", f"{min(lost):,} to {max(lost):,} rows, by score"
    elif max(lost):
        yield "Left out", _spelt(losses(columns, fullest)[len(unread) :])
    yield "Direction", direction([binary.score for binary in binaries], in_prose(fullest.positive))


def design_facts(columns: Columns, binaries: Sequence[Binary[Counts]]) -> Facts:
    options, design = columns.plan.options, sampling.design(columns, columns.rows)
    fullest = max(map(cases_of, binaries), key=lambda cases: cases.size, default=None)
    if options.horizon is not None and fullest:
        free, sides = followed_to_horizon(columns, fullest), columns.sides(columns.rows)
        fates = [f"{plural(fullest.n_positive, 'event')} ({side_name(sides.positive)})"]
        if sides.competing:
            fates.append(f"{fullest.n_negative - free:,} competing ({side_name(sides.competing)})")
        fates += [f"{fullest.n_censored:,} censored", f"{free:,} still followed"]
        yield "Follow-up", f"By {exact(options.horizon)} ({options.time}): {listing(fates)}"
        if fullest.n_censored:
            terms = _censoring_model(columns)
            yield "Censoring", f"Weighted by a Cox model on {terms}" if terms else "Taken as independent"
    if fullest and fullest.n_lost and options.horizon is None:
        yield "Unlabelled", f"{plural(fullest.n_lost, 'row')}, which labelled rows with like scores stand for"
    if fullest and options.prevalence:
        yield "Prevalence", f"{as_percent(options.prevalence)}, as stated; each class is weighted to it"
    if options.cluster:
        occupied = sampling.occupied_clusters(columns)
        some = f"{occupied:,} of " if occupied < design.units else ""
        yield "Clusters", f"{some}{design.units:,}, by {options.cluster}"
    if options.strata:
        yield "Strata", f"{len(design.stratum_sizes):,}, by {options.strata}"
    if weight := options.weight:
        size = plural(columns.rows.size(), "case" if options.count else "row")
        yield (
            "Weights",
            f"{weight}; they make {size} worth {number(design.effective_size, 3)} of equal weight",
        )
    # More than there are would mislead: it only says that the rarer class was sampled more densely.
    if fullest and (worth := equivalent_size(fullest.sampled or fullest)) and worth <= fullest.size:
        unit = "cases" if options.count else "rows"
        yield "Effective size", f"{number(worth, 3)} independent {unit} would give as precise an AUC"
    if fold := columns.plan.fold:
        yield "Folds", f"{columns.identifiers(columns.rows, fold).n_unique():,}, by {options.fold}"
