"""The chart of one-against-rest ROC curves, for the kinds `multiclass` and `multilabel`."""

from collections.abc import Mapping

import altair as alt
import polars as pl

from rocreport.base.numbers import fixed
from rocreport.base.scores import ScoreLabel
from rocreport.charts.legends import Key
from rocreport.charts.palette import Style
from rocreport.charts.plots.roc import RocAxes, selection
from rocreport.results.tidy import Series


def roc_chart(
    title: str,
    subject: str,
    curves: pl.DataFrame,
    classes: Mapping[str, Series],
    styles: Mapping[str, Style],
    score: ScoreLabel,
) -> alt.LayerChart:
    """The first column of `curves` names the classes. `subject` starts the chart's text alternative."""
    column, axes = curves.columns[0], RocAxes()
    parts = {part[column][0]: part for part in curves.partition_by(column)}
    legend = {name: f"{name}, AUC {fixed(classes[name].value('auc'))}" for name in parts}
    tips = axes.tooltips(selection(part, name, score, len(parts)) for name, part in parts.items())
    lines = axes.curves(curves, Key(column, styles, legend))
    return axes.panel(title, f"{subject}: {'; '.join(legend.values())}.", [lines, tips])
