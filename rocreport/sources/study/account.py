"""Describes a table: sentences for the methods, and facts for the summary."""

from collections.abc import Sequence

from rocreport.base.names import in_prose, listing, plural
from rocreport.base.numbers import exact, number, percent
from rocreport.sources.study import sampling
from rocreport.sources.study.binary import Binary
from rocreport.sources.study.cautions import cases_of, followed_to_horizon, titles_by
from rocreport.sources.study.columns import Columns
from rocreport.sources.study.scores import Score, direction, side_name
from rocreport.stats.counts import Counts
from rocreport.stats.intervals.curves import equivalent_size

Facts = list[tuple[str, str]]


def losses(columns: Columns, binary: Binary[Counts]) -> list[tuple[str, int]]:
    """The rows that a score's analysis left out, by reason, from the first that went."""
    read = columns.account()
    own = [
        ("with a missing value", binary.n_dropped - read.n_dropped),
        ("of neither class", binary.n_excluded),
        ("with an indeterminate result", binary.n_indeterminate),
    ]
    return [(reason, count) for reason, count in (*read.left_out, *own) if count]


def _spelt(lost: Sequence[tuple[str, int]]) -> str:
    return listing(f"{plural(count, 'row')} {reason}" for reason, count in lost)


def data_sentences(
    columns: Columns, binaries: Sequence[Binary[Counts]], labelled: tuple[int, int] | None
) -> list[str]:
    def sentence(whose: str, rows: str, lost: Sequence[tuple[str, int]]) -> str:
        rest = f"after leaving out {_spelt(lost)}" if lost else "with none left out"
        return f"{whose} data were {rows} of {columns.origin}, {rest}."

    if not binaries:
        if labelled is None:
            return []
        lost = [
            loss for loss in (*columns.account().left_out, ("with a missing value", labelled[1])) if loss[1]
        ]
        return [sentence("The", plural(labelled[0], "row"), lost)]
    titled = titles_by(((_classes(binary), tuple(losses(columns, binary))), binary) for binary in binaries)
    return [
        sentence(f"For {titles}, the" if len(titled) > 1 else "The", rows, lost)
        for (rows, lost), titles in titled.items()
    ]


def _classes(binary: Binary[Counts]) -> str:
    cases = cases_of(binary)
    kinds = [
        f"{cases.n_positive:,} positive ({binary.positive})",
        f"{cases.n_negative:,} negative ({binary.negative})",
    ]
    return listing([*kinds, f"{cases.n_censored:,} censored"] if cases.n_censored else kinds) + " rows"


def conversions(scores: Sequence[Score]) -> list[str]:
    """Sentences on how scores were converted to risks."""
    ways = {
        "in percent": [score.title for score in scores if score.scale == "percent"],
        "as log odds": [score.title for score in scores if score.scale == "logit"],
        "as the risk of the negative class": [score.title for score in scores if score.sign < 0],
    }
    return [f"The values of {listing(own, most=4)} were read {way}." for way, own in ways.items() if own]


def design_sentences(columns: Columns, *, folds: bool, groups: bool) -> list[str]:
    """Sentences on the design: independence, weights, follow-up and folds."""
    options, design = columns.plan.options, sampling.design(columns, columns.store.rows([]))
    strata = f" within {len(design.stratum_sizes):,} strata of {options.strata}" if options.strata else ""
    units = f"The {design.units:,} clusters of {options.cluster}" if options.cluster else "Rows"
    if options.count and not options.cluster:
        units = f"The cases that {options.count} counts"
    weights = f"rows were weighted by {options.weight}" if options.weight else "no sampling weights were used"
    told = [f"{units} were taken as independent{strata}, and {weights}."]
    if any(map(len, columns.store.log.outside)):
        told.append("The rows that were used were analysed as a domain of the whole design (Lumley, 2004).")
    if options.horizon is not None:
        sides = columns.sides(columns.store.rows([]))
        competing = (
            f", and a competing one ({side_name(sides.competing)}) counted as negative"
            if sides.competing
            else ""
        )
        told += [
            f"The outcome was an event ({side_name(sides.positive)}) at or before {exact(options.horizon)} "
            f"({options.time}){competing}.",
            "Rows were weighted by the inverse of the Kaplan–Meier chance of being uncensored"
            f"{', fitted within each group' if groups else ''}, which assumes that censoring is unrelated to "
            "outcome and score (Gerds and Schumacher, 2006; Blanche, Dartigues and Jacqmin-Gadda, 2013).",
            "Linearised errors allow for that chance being estimated.",
        ]
    if folds:
        told.append(
            f"Means over the folds of {options.fold} have intervals from the averaged influence values "
            "(LeDell, Petersen and van der Laan, 2015), which hold the fitted models fixed; "
            "all other results pool the folds."
        )
    return told


def flow_facts(columns: Columns) -> Facts:
    read = columns.account()
    if not read.left_out:
        return [("Rows", f"{read.kept:,}")]
    return [("Rows", f"{read.kept:,} of {read.read:,} read, without {_spelt(read.left_out)}")]


def class_facts(columns: Columns, binaries: Sequence[Binary[Counts]]) -> Facts:
    rows = columns.store.rows([])
    if not binaries:
        labels = columns.labels(rows)
        sizes = zip(labels.names, labels.sizes(rows.weights).tolist(), strict=True)
        return [("Classes", listing((f"{name} ({size:,})" for name, size in sizes), most=8))]
    fullest = max(binaries, key=lambda binary: cases_of(binary).size)
    cases, share = cases_of(fullest), fullest.curve.prevalence
    weighted = " when weighted" if fullest.curve.weighted else ""
    facts = [
        ("Positive", f"{cases.n_positive:,} ({in_prose(fullest.positive)}, {percent(share)}{weighted})"),
        ("Negative", f"{cases.n_negative:,} ({in_prose(fullest.negative)}, {percent(1 - share)}{weighted})"),
    ]
    lost = [columns.account().kept - cases_of(binary).size for binary in binaries]
    if min(lost) < max(lost):
        facts.append(("Left out", f"{min(lost):,} to {max(lost):,} rows, by score"))
    elif max(lost):
        facts.append(("Left out", _spelt(losses(columns, fullest)[len(columns.account().left_out) :])))
    return [
        *facts,
        ("Direction", direction([binary.score for binary in binaries], in_prose(fullest.positive))),
    ]


def design_facts(columns: Columns, binaries: Sequence[Binary[Counts]]) -> Facts:
    options, rows = columns.plan.options, columns.store.rows([])
    design, facts = sampling.design(columns, rows), []
    fullest = max(map(cases_of, binaries), key=lambda cases: cases.size, default=None)
    if options.horizon is not None and fullest:
        free = followed_to_horizon(columns, fullest)
        sides = columns.sides(rows)
        fates = [f"{plural(fullest.n_positive, 'event')} ({side_name(sides.positive)})"]
        if sides.competing:
            fates.append(f"{fullest.n_negative - free:,} competing ({side_name(sides.competing)})")
        fates += [f"{fullest.n_censored:,} censored", f"{free:,} still followed"]
        facts.append(("Follow-up", f"By {exact(options.horizon)} ({options.time}): {listing(fates)}"))
    if options.cluster:
        occupied = sampling.occupied_clusters(columns)
        some = f"{occupied:,} of " if occupied < design.units else ""
        facts.append(("Clusters", f"{some}{design.units:,}, by {options.cluster}"))
    if options.strata:
        facts.append(("Strata", f"{len(design.stratum_sizes):,}, by {options.strata}"))
    if options.weight:
        facts.append(
            (
                "Weights",
                f"{options.weight}; as uneven as they are, worth {number(design.effective_size, 3)} rows",
            )
        )
    if fullest and (size := equivalent_size(fullest)):
        facts.append(("Effective size", f"{number(size, 3)} independent rows would give as precise an AUC"))
    if fold := columns.plan.fold:
        facts.append(("Folds", f"{columns.identifiers(rows, fold).n_unique():,}, by {options.fold}"))
    return facts
