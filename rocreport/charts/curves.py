"""ROC curves as rows to draw. They are thinned for drawing only."""

import numpy as np

from rocreport.base.numbers import fixed
from rocreport.charts.plot import Plot, Row, rate_axis, rows
from rocreport.charts.theme import PANEL
from rocreport.sources.binary import Binary
from rocreport.stats.arrays import Floats, thin
from rocreport.stats.counts import Counts
from rocreport.stats.models.pair import Pair

ROC_TIPS = ("Rule", "Sensitivity", "Specificity")


def roc_plot(title: str, description: str, width: int = PANEL) -> Plot:
    plot = Plot(
        title,
        description,
        rate_axis("False-positive rate (1 − specificity)"),
        rate_axis("Sensitivity"),
        width,
    )
    plot.corner = "right"
    plot.diagonal()
    return plot


def roc_points(curve: Counts | Pair) -> tuple[Floats, Floats]:
    """False-positive rates and sensitivities."""
    if isinstance(curve, Pair):
        se, fpr = curve.rates(curve.cutoffs)
        kept = np.unique(
            np.r_[0, np.searchsorted(se + fpr, np.linspace(0, 2, 160)).clip(max=len(se) - 1), len(se) - 1]
        )
        return np.maximum.accumulate(fpr[kept]), np.maximum.accumulate(se[kept])
    fpr, se = curve.corners.fp / curve.negatives, curve.corners.tp / curve.positives
    kept = thin(fpr, se)
    return fpr[kept], se[kept]


def roc_line(k: int, curve: Counts | Pair) -> list[Row]:
    x, y = roc_points(curve)
    return rows(k=k, x=x.round(4), y=y.round(4))


def landmarks(curve: Counts | Pair, count: int) -> tuple[Floats, Floats, Floats]:
    """Cut-offs spread along the curve, with their sensitivities and false-positive rates."""
    if isinstance(curve, Pair):
        shares = np.linspace(0.02, 0.98, count // 2)
        cutoffs = np.concatenate(
            [
                np.interp(shares, side.tail(side.landmarks, -1), side.landmarks)
                for side in (curve.positive, curve.negative)
            ]
        )
        return cutoffs, *curve.rates(cutoffs)
    steps = curve.spread(count)[1:]
    return (
        curve.keys[steps - 1] * -curve.sign + 0.0,
        curve.tp[steps] / curve.positives,
        curve.fp[steps] / curve.negatives,
    )


def roc_tips(k: int, binary: Binary[Counts | Pair], count: int) -> list[Row]:
    cutoffs, se, fpr = landmarks(binary.curve, count)
    rules = [binary.rule(each) for each in cutoffs.tolist()]
    return rows(
        k=k, x=fpr, y=se, t0=rules, t1=[fixed(each) for each in se], t2=[fixed(1 - each) for each in fpr]
    )
