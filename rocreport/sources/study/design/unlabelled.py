"""The source key `unlabelled`: whether labelled rows stand for those that have no reference standard."""

from dataclasses import replace
from typing import NamedTuple, NoReturn

import numpy as np

from rocreport.base.errors import SpecError
from rocreport.base.names import listing, plural
from rocreport.base.numbers import number, percent
from rocreport.base.terms import spell_option
from rocreport.sources.cells.rows import Rows, remembered
from rocreport.sources.stores.counted import CountStore
from rocreport.sources.study.columns import Columns
from rocreport.sources.study.design import sampling
from rocreport.sources.study.scores import Score
from rocreport.stats.arrays import Ints, Mask
from rocreport.stats.design import scaled, sum_by
from rocreport.stats.weights.verification import Dependence, Verification, fifths, refined


class Labelling(NamedTuple):
    """How the labelled share varies over the stretches (ranges) of a `score`, and if it `clearly` does."""

    score: Score
    dependence: Dependence
    clearly: bool
    stretch: Ints

    @property
    def in_words(self) -> str:
        shares = f"from {percent(self.dependence.least, 0)} to {percent(self.dependence.most, 0)}"
        return f"The share with a reference standard runs {shares} with the value of {self.score.title}"


@remembered
def labelling(columns: Columns, rows: Rows) -> Labelling | None:
    """For the score that labelling depends on most. None if every row with a result has a label."""
    labelled = sampling.roles(columns, rows) != sampling.UNLABELLED
    if labelled.all() or not (~labelled & sampling.has_result(columns, rows)).any():
        return None
    scores, tested = sampling.usable_scores(columns, rows), []
    cases = rows.frequencies() / (sampling.design(columns, rows).repeats if columns.plan.repeat else 1)
    for score, values in scores.items():
        stretch = fifths(values, cases, by_value=bool(score.levels))
        dependence = Dependence.of(stretch, labelled, cases)
        tested.append(Labelling(score, dependence, dependence.is_clear(len(columns.plan.scores)), stretch))
    return max(tested, key=lambda test: (test.clearly, test.dependence.chi2), default=None)


@remembered
def verification(columns: Columns, rows: Rows) -> Verification | None:
    """The weights that allow for unlabelled rows, over the whole table. None if those rows are dropped.

    All scores share them, since labelling that depends on one score biases the others too.
    """
    options = columns.plan.options
    if options.unlabelled == "drop" or (leading := labelling(columns, rows)) is None:
        return None
    if isinstance(columns.store, CountStore) and columns.plan.scores[1:]:
        _require_no_weights(columns)
    if not (leading.clearly or options.unlabelled == "weight"):
        return None
    if option := "time" if options.time else columns.plan.repeated_by:
        problem = f"{leading.in_words}, which cannot be allowed for under `{option}`"
        _refuse(columns, f"{problem}. Label them, or {_or_drop()}.")
    used = np.flatnonzero(sampling.has_result(columns, rows))
    columns.require_weights(rows, used)
    lost, scores = sampling.roles(columns, rows) == sampling.UNLABELLED, sampling.usable_scores(columns, rows)
    values, stretch = [values[used] for values in scores.values()], np.full(len(rows), -1)
    stretch[used] = refined(leading.stretch[used], values, ~lost[used], rows.frequencies()[used])
    weights = scaled(np.ones(len(rows)), sampling.sample_of(columns, rows).sampling_weights)
    stretch += 1  # The rows without any result are a stretch that stands for nobody.
    totals, labelled = sum_by(stretch, weights, 0), sum_by(stretch, weights * ~lost, 0)
    if (bare := (labelled[stretch] == 0) & (leading.stretch >= 0)).any():
        _refuse_bare(columns, rows, leading.score, stretch == stretch[bare.argmax()])
    return Verification(lost, stretch, weights, totals, labelled)


def within(whole: Verification, index: Ints | slice) -> Verification | None:
    """The weights for a group, from its own labelled shares: this month's labels may lag behind last's.

    None if all its rows have a label. If one of its stretches has none, the whole table's shares are used.
    """
    group, count = whole.part(index), len(whole.totals)
    if not group.stretch[group.lost].any():
        return None
    totals, labelled = (sum_by(group.stretch, group.weights * kept, count) for kept in (True, ~group.lost))
    lacks_labels = (totals[1:] > 0)[labelled[1:] == 0].any()
    return whole if lacks_labels else replace(whole, totals=totals, labelled=labelled)


def _or_drop() -> str:
    drop = spell_option("unlabelled", "drop")
    return f"add {drop} to analyse only the labelled rows, which can bias every estimate"


def _refuse(columns: Columns, message: str) -> NoReturn:
    plan = columns.plan
    raise SpecError(message, *plan.at("label" if plan.options.unlabelled is None else "unlabelled"))


def _require_no_weights(columns: Columns) -> None:
    """Refuses to weight counts of several scores, which cannot say which values share a row."""
    tested = [labelling(columns, columns.store.rows([score.column])) for score in columns.plan.scores]
    if columns.plan.options.unlabelled == "weight" or any(test and test.clearly for test in tested):
        problem = "To weight for the rows without a label, several scores need the rows themselves"
        remedy = f"Collect the frame or drop `round`, or {_or_drop()}."
        _refuse(columns, f"{problem}, but this source is reduced to counts. {remedy}")


def _refuse_bare(columns: Columns, rows: Rows, leading: Score, bare: Mask) -> NoReturn:
    scores, ranges = sampling.usable_scores(columns, rows), []
    for score in dict.fromkeys([leading, *scores]):
        if not np.isnan(values := scores[score][bare]).any():
            spell = score.spell if score.levels else number
            ends = dict.fromkeys(spell(float(end)) for end in (values.min(), values.max()))
            ranges.append(f"{score.title} is {' to '.join(ends)}")
    problem = f"No label is given for {plural(rows.size(bare), 'row')} in which {listing(ranges, most=3)}"
    _refuse(
        columns, f"{problem}, so no labelled row can stand for them. Label some of them, or {_or_drop()}."
    )
