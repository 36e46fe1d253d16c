"""When a cross-validated score may be tested against one with the same inputs (Demler and others, 2012).

If their other inputs add nothing, the two differ only by the noise of the folds' fits, which always costs a
little. A paired test holds those fits fixed, and would often call that cost a real difference.
"""

from collections.abc import Sequence
from itertools import permutations

from rocreport.base.notes import Note
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.scores import Score
from rocreport.stats.intervals.joint import holm


def against_testing(table: Dataset, pair: Sequence[Score], needs: str, confidence: float) -> Note | None:
    """A note if a paired test of these scores would be invalid, or else None. `needs` is the measure's."""
    by_rank = needs in ("ranking", "follow_up")
    # An equation from elsewhere is a score of its own, unless it only ranks the rows as its one input does.
    if any(score.use.fit_on and (score.inputs[1:] or not by_rank) for score in pair):
        return None
    fitted = [(score, other) for score, other in permutations(pair, 2) if score.is_cross_validated]
    if not (fitted and set(_made_of(pair[0])) & set(_made_of(pair[1]))):
        return None
    if any(p < 1 - confidence for score, other in fitted for p in _p_values(table, score, other, by_rank)):
        return None
    problem = f"Some paired tests of {fitted[-1][0].title} are left out"
    cause = "it may differ from a score with the same inputs only by the noise of cross-validation"
    return Note("paired-test-skipped", f"{problem}: {cause}, which a test would take for a real difference.")


def _p_values(table: Dataset, score: Score, other: Score, by_rank: bool) -> list[float]:
    """The p-values of the coefficients by which `score` differs from the `other`."""
    fit = table.columns.derived(table.rows(score)[0], score).fit
    places = dict(zip(_made_of(score), fit.places, strict=True))
    added = zip(places, fit.added_values, strict=True)
    tests = holm([test.p for name, test in added if name not in _made_of(other)])
    if not (by_rank or other.inputs):
        # A fit that ranks the rows as its input does may still give them other risks.
        is_risk = score.inputs[_made_of(score).index(other.column.key)].as_logit
        tests.append(fit.estimates.test([0, *places[other.column.key]], [0, 1]).p if is_risk else 0)
    return [p for p in tests if p is not None]


def _made_of(score: Score) -> list[str]:
    """The columns that a score is computed from."""
    return [given.column.key for given in score.inputs] or [score.column.key]
