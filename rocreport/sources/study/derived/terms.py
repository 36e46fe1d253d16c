"""The inputs of a derived score as the terms of a regression: numbers, logits and indicators."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from rocreport.base.errors import SpecError
from rocreport.base.names import key, quote
from rocreport.base.numbers import number
from rocreport.sources.cells.rows import Rows
from rocreport.sources.study.binary import cases_of
from rocreport.sources.study.columns import Columns
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.scores import MEANINGS, Input, Score
from rocreport.stats.arrays import Floats, Interval
from rocreport.stats.fits.logistic import logit_limits


@dataclass(frozen=True)
class Terms:
    """How one input enters an equation, as the fitting rows decide.

    Text has an indicator for each of its `levels` but the first. A risk enters as its logit if it has
    `limits`, which stand in for the infinite logits of 0 and 1.
    """

    score: Score
    levels: Sequence[str] = ()
    limits: Interval | None = None

    @classmethod
    def of(cls, table: Dataset, given: Input) -> "Terms":
        """`table` has the fitting rows."""
        score = given.score
        if given.as_logit:
            if score.levels:
                problem = f"{quote(score.name)} holds text, so it is no risk and has no logit"
                raise SpecError(f"{problem}. Give a risk, or list it as it is under `combine`.", *score.at)
            return cls(score, limits=logit_limits(table.risks(score).curve))
        if not score.levels:
            return cls(score)
        ranks = np.unique(cases_of(table.binary(score)).rows.scores).astype(np.int64)
        return cls(score, [score.levels[rank] for rank in ranks])

    @property
    def names(self) -> list[str]:
        """The terms' names in the results. A single term has its column's name."""
        name = self.score.name
        return [f"{name}={level}" for level in self.levels[1:]] if self.levels[2:] else [name]

    @property
    def conditions(self) -> list[str]:
        """Each level in words, the reference first."""
        words = dict(zip(self.score.levels, self.score.label.levels, strict=True))
        return [f"{self.score.title} = {words[level]}" for level in self.levels]

    @property
    def titles(self) -> list[str]:
        """The terms as the printed equation shows them."""
        score, title = self.score, self.score.title
        if self.levels:
            return [f"[{condition}]" for condition in self.conditions[1:] or self.conditions]
        if self.limits is None:
            return [title]
        if score.scale == "logit":
            return [title if score.sign > 0 else f"(−{title})"]
        return [f"logit({'1 − ' * (score.sign < 0)}{title}{' / 100' * (score.scale == 'percent')})"]

    def values(self, columns: Columns, rows: Rows, score: Score) -> Floats:
        """Terms by rows, NaN where the input is missing. `score` is the input as this table declares it."""
        columns.measured(score, "To fit on it, replace such cells with numbers, and remove `limits`.")
        if self.limits:
            logits = _logits(columns, rows, score)
            return logits.clip(*self._reaching(logits))[None]
        if self.levels:
            return self._indicators(columns, rows, score)
        if score.levels:
            problem = f"{quote(score.name)} holds text in {columns.origin}, but numbers in the fitting rows"
            raise SpecError(f"{problem}. Code it alike in both.", *score.at)
        columns.magnitudes(score, "A fit needs finite values. Correct it, or list it under `missing`.")
        return columns.values(rows, score)[None]

    def log_odds(self, values: Floats) -> Floats | None:
        """The logits of a plain input, if it looks like a risk. 0 and 1 are clipped to the nearest others."""
        risks = values / (100 if self.score.scale == "percent" else 1)
        if self.limits or self.score.scale == "logit" or np.nanmin(risks) < 0 or np.nanmax(risks) > 1:
            return None
        inner = risks[(risks > 0) & (risks < 1)]
        return np.asarray(logit(risks.clip(inner.min(), inner.max()))) if len(np.unique(inner)) > 2 else None

    def _reaching(self, logits: Floats) -> Interval:
        """The limits, moved out to any finite logits beyond them, so that the rows keep their order."""
        assert self.limits
        finite = logits[np.isfinite(logits)]
        return finite.min(initial=self.limits[0]), finite.max(initial=self.limits[1])

    def clipping(self, columns: Columns, rows: Rows, score: Score) -> list[str]:
        """A sentence on what risks of 0 and 1 were taken as, if the table has any."""
        if not self.limits or not np.isinf(logits := _logits(columns, rows, score)).any():
            return []
        low, high = self._reaching(logits)
        ends = f"{number(float(expit(low)), 3)} and 1 − {number(float(expit(-high)), 3)}"
        return [f"Risks of 0 and 1 from {score.title} count as {ends}."]

    def _indicators(self, columns: Columns, rows: Rows, score: Score) -> Floats:
        if not score.levels:
            problem = f"{quote(score.name)} holds numbers in {columns.origin}, but text in the fitting rows"
            raise SpecError(f"{problem}. Code it alike in both.", *score.at)

        def meaning(level: str) -> str:
            return MEANINGS.get(key(level), columns.plan.options.spelling(level))

        known = list(map(meaning, self.levels))
        places = [known.index(own) if (own := meaning(level)) in known else -1 for level in score.levels]
        ranks = np.nan_to_num(columns.values(rows, score), nan=-1).astype(np.int64)
        place = np.array([*places, np.nan])[ranks]
        if (unseen := place < 0).any():
            value = f"{rows.place(unseen, score.column)} holds {quote(score.levels[ranks[unseen][0]])}"
            remedy = "Correct it, or leave the row out with `where`."
            raise SpecError(f"{value}, which no fitting row has. {remedy}", *score.at)
        return np.where(np.isnan(place), np.nan, place == np.arange(1, max(2, len(known)))[:, None])


def _logits(columns: Columns, rows: Rows, score: Score) -> Floats:
    columns.holds_risks(rows, score)  # Refuses a score that is no risk.
    values = columns.values(rows, score)
    return score.sign * (values if score.scale == "logit" else np.asarray(logit(score.to_risk(values))))
