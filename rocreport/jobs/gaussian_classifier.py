"""A multivariate normal for each class."""

import math
from dataclasses import dataclass
from itertools import combinations, cycle, groupby
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from altair import LayerChart
from pydantic import Field, field_validator

from rocreport import limits, remarks
from rocreport.charts import matrix
from rocreport.charts.palette import INK, Style
from rocreport.charts.plot import Axis, Plot, Row, rows
from rocreport.charts.theme import WIDE
from rocreport.job import Context, Figure, Job, Note, Palette, Result, SpecError, Table
from rocreport.options import Name, Probability, one_or_more
from rocreport.result import Shown
from rocreport.sources.dataset import Labelled
from rocreport.sources.model import normalised
from rocreport.sources.options import no_repeats
from rocreport.stats.arrays import Floats, Ints
from rocreport.stats.gaussian import Gaussians, Singular
from rocreport.words import key, listing, number, percent, plural, quote, quoted, suggest

_MOST_ROWS = 1000
_FORMS = {
    "full": "its own covariance matrix",
    "pooled": "a pooled covariance matrix",
    "diagonal": "its own diagonal covariance matrix",
}
_SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down"]
_SHAPE = {"expr": f"{_SHAPES}[datum.k % {len(_SHAPES)}]"}


@dataclass(frozen=True)
class _Fit:
    """`shown` are the rows that are listed and drawn."""

    data: Labelled
    titles: list[str]
    x: Floats
    model: Gaussians
    log_priors: Floats
    logs: Floats
    called: Ints
    shown: Ints

    def decide(self, features: list[int], x: Floats) -> Ints:
        return np.asarray((self.model.over(features).log_likelihood(x) + self.log_priors).argmax(axis=1))


class GaussianClassifier(Job):
    """A multivariate normal for each class: likelihoods, confusion, leave-one-out errors and regions."""

    heading: ClassVar[str] = "A Gaussian classifier"

    features: (
        Annotated[list[Name], Field(min_length=1, max_length=limits.FEATURES), one_or_more(Name)] | None
    ) = None
    """The numeric columns; by default the source's scores."""
    covariance: Literal["full", "pooled", "diagonal"] = "full"
    """One matrix for each class, one for all, or one for each without correlations."""
    priors: Literal["observed", "equal"] | dict[str, Probability] = "observed"
    """The classes' shares of the rows, equal ones, or a mapping from class to prior."""
    pair: Annotated[list[Name], Field(min_length=2, max_length=2)] | None = None
    """The two features to draw the regions over; by default, of the first ten, those that err least."""

    _distinct = field_validator("features", "pair")(no_repeats)

    def number_columns(self) -> dict[tuple[str | int, ...], str]:
        return {("features", at): name for at, name in enumerate(self.features or ())}

    def compute(self, context: Context) -> Result:
        table = context.table()
        features = [
            table.score(name, ("features", at)) for at, name in enumerate(self.features or ())
        ] or table.scores()
        data = table.labelled(features, finite=True)
        names, classes, x = data.names, data.classes, np.column_stack(data.columns)
        if len(names) < 2:
            raise SpecError(
                "Fewer than two classes have complete rows. Check the label and the features.", "features"
            )
        weights = np.ones(len(x), np.int64) if data.weights is None else data.weights
        model = Gaussians.fit(x, classes, weights.astype(float), self.covariance)
        priors = self._priors(names, model.sizes)
        try:
            logs, without = model.log_likelihood(x), model.left_out(x, classes)
        except Singular as error:
            whose = (
                "The pooled covariance"
                if error.index is None
                else f"The covariance of the class {quote(names[error.index])}"
            )
            cause = "a feature is constant or follows from the others, or the rows are too few"
            raise SpecError(
                f"{whose} is singular: {cause}. Drop a feature, or choose another `covariance`.", "features"
            ) from None
        called = (logs + np.log(priors)).argmax(axis=1)
        confusion = np.zeros((len(names), len(names)), np.int64)
        np.add.at(confusion, (classes, called), weights)
        n, errors = int(weights.sum()), int(weights[called != classes].sum())
        left_out = (
            None
            if np.isnan(without).any()
            else int(weights[(without + np.log(priors)).argmax(axis=1) != classes].sum())
        )
        shown = (
            np.unique(np.linspace(0, len(x) - 1, _MOST_ROWS).astype(int))
            if len(x) > _MOST_ROWS
            else np.arange(len(x))
        )
        fit = _Fit(data, [each.title for each in features], x, model, np.log(priors), logs, called, shown)
        values = {
            "classes": {
                name: {"prior": priors[at], "mean": model.means[at], "covariance": model.covariances[at]}
                for at, name in enumerate(names)
            },
            "confusion": remarks.by_class(names, confusion),
            "n": n,
            "errors": errors,
            "leave_one_out_errors": left_out,
        }
        notes = [
            Note("rows-dropped", f"Left out {plural(data.n_dropped, 'row')} with a missing label or feature.")
        ] * bool(data.n_dropped)
        if left_out is None:
            notes.append(
                Note(
                    "leave-one-out-undefined",
                    "Leaving a row out makes a covariance singular, so there is no leave-one-out error.",
                )
            )
        honest = (
            ""
            if left_out is None
            else f", and {left_out:,} ({percent(left_out / n)}) when each row is left out of its own fit"
        )
        return Result(
            values,
            _tables(fit, values),
            notes,
            [
                f"The Gaussian classifier ({self.covariance} covariance) gets {errors:,} of {n:,} rows wrong "
                f"({percent(errors / n)}){honest}."
            ],
            f"A multivariate normal with {_FORMS[self.covariance]} (unbiased) was fitted to each of "
            f"{len(names)} classes on "
            f"{listing(fit.titles)}, from {n:,} rows ({data.n_dropped:,} left out), with "
            f"{self.priors if isinstance(self.priors, str) else 'given'} "
            "priors. Each row was assigned to the class with the largest posterior. "
            "Leave-one-out refitted the means and "
            "covariances and held the priors fixed (Lachenbruch and Mickey, 1968).",
            (fit, self._pair(fit, [each.name for each in features])),
        )

    def _priors(self, names: list[str], sizes: Floats) -> list[float]:
        if isinstance(self.priors, str):
            return [1 / len(names)] * len(names) if self.priors == "equal" else list(sizes / sizes.sum())
        given = {key(name): prior for name, prior in self.priors.items()}
        for name in self.priors:
            if key(name) not in map(key, names):
                raise SpecError(
                    f"There is no class {quote(name)}. {suggest(name, names, 'classes')}", "priors", name
                )
        if absent := [name for name in names if key(name) not in given]:
            raise SpecError(f"There is no prior for {quoted(absent)}. Give one for every class.", "priors")
        return normalised([given[key(name)] for name in names], "priors")

    def _pair(self, fit: _Fit, names: list[str]) -> list[int]:
        keys = [key(name) for name in names]
        for at, name in enumerate(self.pair or ()):
            if key(name) not in keys:
                raise SpecError(
                    f"{quote(name)} is not among the features. {suggest(name, names, 'features')}", "pair", at
                )
        if self.pair:
            return [keys.index(key(name)) for name in self.pair]
        pairs = [list(each) for each in combinations(range(min(len(names), 10)), 2)]
        x, classes = fit.x[fit.shown], fit.data.classes[fit.shown]
        return min(pairs, key=lambda pair: int((fit.decide(pair, x[:, pair]) != classes).sum()), default=[0])

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        fit, pair = result.details
        names, counts = fit.data.names, [list(row.values()) for row in result.values["confusion"].values()]
        some = f" {len(fit.shown):,} evenly spaced rows are drawn." if len(fit.shown) < len(fit.x) else ""
        whole = f"the classifier on all {len(fit.titles)} features" if len(fit.titles) > 2 else "it"
        regions = Figure(
            "Decision regions and errors",
            "The background shows what the classifier decides from "
            f"{listing(fit.titles[at] for at in pair)} alone. "
            f"Rings mark the rows that {whole} gets wrong, which the matrix counts off its diagonal.{some}",
            {
                "regions": _regions_chart(fit, pair, palette),
                "confusion": matrix.confusion(names, names, counts, palette),
            },
        )
        caption = (
            "Each row has one mark for each class; the higher the mark, the better that class explains the "
            f"row. Far lower ones are left off.{some}"
        )
        return [
            regions,
            Figure(
                "Each row's likelihood under each class",
                caption,
                {"likelihoods": _likelihood_chart(fit, palette)},
            ),
        ]


def _from_log(log: float) -> Shown:
    """A likelihood in scientific notation, even one too small for a float."""
    power = math.floor(log / math.log(10))
    text = (
        number(math.exp(log), 3)
        if abs(log) < 600
        else f"{10 ** (log / math.log(10) - power):.2f}e{power}".replace("-", "−")
    )
    return Shown(math.exp(min(log, 700)), text)


def _tables(fit: _Fit, values: dict[str, Any]) -> list[Table]:
    names, data = fit.data.names, fit.data
    classes: list[list[Any]] = [["Prior", *(each["prior"] for each in values["classes"].values())]]
    classes += [[f"Mean of {title}", *fit.model.means[:, at].tolist()] for at, title in enumerate(fit.titles)]
    classes += [
        [f"SD of {title}", *np.sqrt(fit.model.covariances[:, at, at]).tolist()]
        for at, title in enumerate(fit.titles)
    ]
    listed: list[list[Any]] = [
        [
            int(data.row_numbers[at]),
            names[data.classes[at]],
            names[fit.called[at]],
            *map(_from_log, fit.logs[at].tolist()),
        ]
        for at in fit.shown
    ]
    scope = "each row" if len(listed) == len(fit.x) else f"{len(listed):,} evenly spaced rows"
    return [
        Table("classes", "The fitted classes", ["Quantity", *names], classes),
        remarks.confusion_table(values["confusion"]),
        Table(
            "likelihoods",
            f"The likelihood of {scope} under each class",
            ["Row", "True class", "Called", *names],
            listed,
        ),
    ]


def _padded(values: Floats) -> tuple[float, float]:
    margin = 0.06 * float(np.ptp(values))
    return float(values.min()) - margin, float(values.max()) + margin


def _regions_chart(fit: _Fit, pair: list[int], palette: Palette) -> LayerChart:
    names, classes = fit.data.names, fit.data.classes[fit.shown]
    x = Axis(fit.titles[pair[0]], _padded(fit.x[:, pair[0]]), grid=False)
    # With one feature, the classes are set apart vertically.
    y = (
        Axis(fit.titles[pair[1]], _padded(fit.x[:, pair[1]]), grid=False)
        if pair[1:]
        else Axis("True class", (-0.5, len(names) - 0.5), False, names=names)
    )
    plot = Plot(
        "Decision regions", f"Rows by {x.title} and {y.title}, over the regions of {listing(names)}.", x, y
    )
    for name, symbol in zip(names, cycle(_SHAPES)):
        plot.series(palette.of_class(name), name, symbol)
    assert x.domain and y.domain
    plot.add("area", _region_rows(fit, pair, x.domain, y.domain), "x y y2 color=k detail=piece", opacity=0.15)
    heights = fit.x[fit.shown, pair[1]] if pair[1:] else classes
    points = rows(
        k=classes,
        x=fit.x[fit.shown, pair[0]],
        y=heights,
        t0=fit.data.row_numbers[fit.shown],
        t1=[names[at] for at in classes],
        t2=[names[at] for at in fit.called[fit.shown]],
    )
    plot.add(
        "point",
        points,
        "x y color=k",
        ["Row", "True class", "Called"],
        filled=True,
        size=34,
        opacity=0.8,
        shape=_SHAPE,
    )
    plot.add(
        "point",
        [each for each in points if each["t1"] != each["t2"]],
        color=INK,
        size=150,
        strokeWidth=1.2,
        opacity=1,
    )
    return plot.chart()


def _region_rows(
    fit: _Fit, pair: list[int], across: tuple[float, float], up: tuple[float, float]
) -> list[Row]:
    """Columns of a fine grid that pass through the same classes are joined into bands."""
    edges, heights = np.linspace(*across, 166), np.linspace(*up, 661)
    columns = []
    for centre in (edges[1:] + edges[:-1]) / 2:
        called = fit.decide(
            pair, np.column_stack([np.full(660, centre), (heights[1:] + heights[:-1]) / 2])[:, : len(pair)]
        )
        starts = np.r_[0, np.flatnonzero(np.diff(called)) + 1]
        columns.append((called[starts].tolist(), heights[np.r_[starts, 660]]))
    found, first = [], 0
    for order, run in groupby(columns, key=lambda each: each[0]):
        borders = np.array([each[1] for each in run])
        x = np.linspace(edges[first], edges[first + len(borders)], max(2, len(borders)))
        borders = borders if len(borders) > 1 else borders.repeat(2, axis=0)
        for at, k in enumerate(order):
            found += rows(k=k, piece=f"{first}.{at}", x=x, y=borders[:, at], y2=borders[:, at + 1])
        first = int(np.searchsorted(edges, x[-1]))
    return found


def _likelihood_chart(fit: _Fit, palette: Palette) -> LayerChart:
    logs, numbers = fit.logs[fit.shown] / math.log(10), fit.data.row_numbers[fit.shown]
    floor, top = math.floor(logs.max(axis=1).min()) - 8, math.ceil(logs.max())
    y = Axis(
        "Likelihood (log scale)", (floor, top), extra={"labelExpr": "'1e' + datum.label", "tickMinStep": 1}
    )
    told = (
        "For each row, its likelihood under each class. The highest is nearly always "
        "the class that is called."
    )
    plot = Plot("Likelihood by row", told, Axis("Row", (0, 1.01 * numbers.max()), grid=False), y, WIDE, 220)
    points = []
    for at, name in enumerate(fit.data.names):
        kept, k = (
            logs[:, at] >= floor,
            plot.series(Style(palette.of_class(name).color), f"under {name}", _SHAPES[at % len(_SHAPES)]),
        )
        texts = [_from_log(each * math.log(10)).text for each in logs[kept, at].tolist()]
        points += (
            rows(k=k, x=numbers[kept], y=logs[kept, at], t0=numbers[kept], t1=texts) if kept.any() else []
        )
    plot.add("point", points, "x y color=k", ["Row", "Likelihood"], size=28, filled=True, shape=_SHAPE)
    return plot.chart()
