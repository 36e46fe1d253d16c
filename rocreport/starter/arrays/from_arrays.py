"""A spec and its one table, composed from the arguments of `rocreport.evaluate`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from rocreport.base import limits
from rocreport.base.errors import RocreportError, SpecError
from rocreport.base.names import key, quote, quoted, suggest
from rocreport.sources.options.source import SourceOptions
from rocreport.sources.read import arrays
from rocreport.spec import registry
from rocreport.spec.model import Settings
from rocreport.starter.arrays import frames, indicators, matrices
from rocreport.starter.arrays.indicators import Matrix
from rocreport.starter.suited_jobs import is_risk, suited_jobs
from rocreport.starter.table.request import DESIGN

SOURCE = "data"
# Options whose value is an array, or the name of a column of `data`.
_COLUMNS = (*DESIGN, "by")
_FOR_JOBS = ("by", "cutoff", "prevalence", "reference", "order", "costs")
_SETTINGS = [name for name in Settings.model_fields if name not in ("sources", "jobs", "version", "include")]
_FOR_SOURCE = (
    "positive",
    "negative",
    "direction",
    "horizon",
    "competing",
    "censoring",
    "unlabelled",
    "missing",
    "dates",
    "round",
    "public",
    "unit",
    "dictionary",
)
_IN_SCIKIT_LEARN = {"sample_weight": "weight", "pos_label": "positive", "threshold": "cutoff"}
# The keys of a source or a job that `evaluate` takes as arguments.
ARGUMENTS = (*_FOR_SOURCE, *_COLUMNS, *_FOR_JOBS)


@dataclass
class _TableBuilder:
    """The columns so far. `data` is what the caller may name columns of."""

    data: Mapping[str, Any] | None
    columns: dict[str, pl.Series] = field(default_factory=dict)
    given: list[Any] = field(default_factory=list)
    keys: set[str] = field(default_factory=set)

    def look_up(self, name: str, argument: str) -> Any:
        if self.data is None:
            problem = f"`{argument}` is the text {quote(name)}"
            raise RocreportError(f"{problem}. Give an array, or add `data=` with a column of that name.")
        alike = [name] if name in self.data else [column for column in self.data if key(column) == key(name)]
        if len(alike) != 1:
            raise RocreportError(f"`data` has no column {quote(name)}. {suggest(name, self.data, 'columns')}")
        return self.data[alike[0]]

    def named(self, value: Any, argument: str) -> Any:
        """The columns of `data` that a list names, or else the value as it is."""
        is_list = self.data is not None and isinstance(value, list | tuple) and value
        if is_list and isinstance(value[0], str) and (argument == "scores" or self.holds(value[0])):
            return {name: self.look_up(name, argument) for name in value}
        return value

    def holds(self, value: Any) -> bool:
        """Whether the value stands for a whole column, or for its bands."""
        if isinstance(value, str):
            return key(value) in map(key, [*self.columns, *(self.data or ())])
        return isinstance(value, Mapping) or arrays.is_column(value)

    def add(self, values: Any, argument: str, name: str | None = None) -> str:
        """Adds a column under its own name, or else its argument's, and returns that."""
        if isinstance(values, str):
            name, values = name or values, self.look_up(values, argument)
        if isinstance(own_name := getattr(values, "name", None), str):
            name = name or own_name
        name = stem = (name or "").strip() or {"scores": "score", "by": "group"}.get(argument, argument)
        number = 1
        while key(name) in self.keys:
            number += 1
            name = f"{stem}_{number}"
        self.keys.add(key(name))
        self.given.append(values)
        self.columns[name] = arrays.to_series(values, f"`{argument}`")
        return name


def require_known(options: Iterable[str], known: Sequence[str], function: str) -> None:
    if unknown := [name for name in options if name not in known]:
        remedy = suggest(_IN_SCIKIT_LEARN.get(unknown[0], unknown[0]), known, "arguments")
        raise RocreportError(f"`{function}` has no argument {quote(unknown[0])}. {remedy}")


def compose(
    y: Any, scores: Any, data: Any, classes: Any, jobs: Any, options: Mapping[str, Any]
) -> tuple[dict[str, Any], pl.DataFrame]:
    options = {name: value for name, value in options.items() if value is not None}
    require_known(options, [*ARGUMENTS, *_SETTINGS, "scale"], "evaluate")
    asked = [] if jobs is None else jobs if isinstance(jobs, list | tuple) else [jobs]
    asked = [dict(job) if isinstance(job, Mapping) else {"kind": job} for job in asked]
    composed = Composition.of(y, scores, data, classes, options, [job.get("kind") for job in asked])
    return composed.spec(composed.suited if jobs is None else _chosen(composed.suited, asked))


@dataclass(frozen=True)
class Composition:
    """The arrays as a table and its source, with the jobs that suit them. The `options` name its columns."""

    table: _TableBuilder
    source: dict[str, Any]
    options: dict[str, Any]
    suited: list[dict[str, Any]]
    are_calls: bool = False

    @classmethod
    def of(
        cls,
        y: Any,
        scores: Any,
        data: Any,
        classes: Any,
        options: Mapping[str, Any],
        kinds: Sequence[Any] = (),
    ) -> "Composition":
        """`kinds` are those that the caller asked for, which settle whether a matrix is of labels."""
        table = _TableBuilder(None if data is None else arrays.columns_of(data))
        options, source, scale = dict(options), {"file": f"{SOURCE}.csv"}, options.get("scale", "probability")
        if truth := indicators.matrix(table.named(y, "y"), "`y`", classes):
            scores = table.named(scores, "scores")
            table.given += [y, scores, *_inner(y), *_inner(scores)]
            if rivals := indicators.models_of(scores, classes):
                truth, rivals = indicators.paired(truth, rivals)
                if not indicators.are_classes(truth, list(rivals.values()), scale, kinds):
                    job = _multilabel(table, truth, rivals, options)
                    return cls(table, _with_design(table, source, options), options, [job])
                outputs = {name: own.hot() if own.is_one_hot else own.numbers for name, own in rivals.items()}
                scores = outputs.get(None, outputs)
            y, classes = indicators.classes_of(truth), truth.names
        source["label"], positive = table.add(y, "y"), options.get("positive")
        if isinstance(positive, int | np.integer | np.bool_) and positive in (0, 1):  # To Python, True is 1.
            is_boolean = table.columns[source["label"]].dtype == pl.Boolean
            options["positive"] = bool(positive) if is_boolean else int(positive)
        source = _with_design(table, source, options)
        models = _Scores(table, source, classes, scale)
        suited = models.add(_by_name(scores, table, source))
        if models.as_log_odds and isinstance(cutoff := options.get("cutoff"), float) and 0 < cutoff < 1:
            options["cutoff"] = math.log(cutoff / (1 - cutoff))
        return cls(table, source, options, suited, models.names == models.calls)

    def spec(self, jobs: list[dict[str, Any]]) -> tuple[dict[str, Any], pl.DataFrame]:
        settings = {name: value for name, value in self.options.items() if name in _SETTINGS}
        jobs = _with_options([_with_columns(job, self.table) for job in jobs], self.options, self.source)
        arrays.check_order(self.table.given)
        spec = {"title": "Evaluation", **settings, "sources": {SOURCE: self.source}, "jobs": jobs}
        return spec, arrays.to_frame(self.table.columns)


def _inner(given: Any) -> Iterable[Any]:
    return given.values() if isinstance(given, Mapping) else ()


def _with_design(table: _TableBuilder, source: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """The source with its options. Those that are arrays become columns, which `options` then names."""
    options |= {name: _add_option(table, name, options[name]) for name in _COLUMNS if name in options}
    if "censoring" in options:
        options["censoring"] = _censoring(table, options["censoring"])
    if "costs" in options:
        options["costs"] = _costs(table, options["costs"])
    if isinstance(rule := options.get("cutoff"), Mapping) and "costs" in rule:
        options["cutoff"] = {**rule, "costs": _costs(table, rule["costs"])}
    source = source | {name: options[name] for name in SourceOptions.model_fields if name in options}
    if "time" in source:  # The follow-up decides how common events are, so only a job can replace that.
        source.pop("prevalence", None)
    return source


def _multilabel(
    table: _TableBuilder, truth: Matrix, models: Mapping[str | None, Matrix], options: Mapping[str, Any]
) -> dict[str, Any]:
    if sides := options.keys() & {"positive", "negative"}:
        problem = f"`y` has several labels, for which 1 is always positive, so `{max(sides)}` has no use"
        raise RocreportError(f"{problem}. Leave it out, or give only one label's columns.")

    def columns(matrix: Matrix, stem: str) -> dict[str, str]:
        return {
            label: table.add(own.cast(pl.Int8) if own.dtype == pl.Boolean else own, stem, f"{stem}_{label}")
            for label, own in matrix.by_name.items()
        }

    job: dict[str, Any] = {"kind": "multilabel", "labels": columns(truth, "y")}
    scores = {name: columns(own, name or "p") for name, own in models.items()}
    job |= {"probabilities": scores[None]} if None in scores else {"models": scores}
    return job | ({"scale": options["scale"]} if "scale" in options else {})


def _add_option(table: _TableBuilder, argument: str, value: Any) -> Any:
    """`by` may also band a column. It and `fold` may cross several, and `time` may be two dates."""
    if argument == "time" and isinstance(value, Mapping):
        return {end: _add_option(table, argument, dates) for end, dates in value.items()}
    may_cross = argument in ("by", "fold")
    if argument == "by" and isinstance(value, Mapping) and "column" in value:
        return {**value, "column": _add_option(table, argument, value["column"])}
    if argument == "by" and hasattr(type(value), "levels"):  # A MultiIndex of pandas.
        value = value.to_frame(index=False)
    if may_cross and arrays.is_frame(value):
        return [table.add(cells, argument, name) for name, cells in arrays.columns_of(value).items()]
    if may_cross and isinstance(value, list | tuple) and value and all(map(table.holds, value)):
        return [_add_option(table, argument, part) for part in value]
    return value if isinstance(value, str) and value in table.columns else table.add(value, argument)


def _costs(table: _TableBuilder, costs: Any) -> Any:
    """Each cell's cost is a number, an array with one for each row, or the name of a column of `data`."""
    if not isinstance(costs, Mapping):
        return costs
    return {
        cell: _add_option(table, str(cell), cost) if isinstance(cost, str) or arrays.is_column(cost) else cost
        for cell, cost in costs.items()
    }


def _censoring(table: _TableBuilder, value: Any) -> Any:
    """A mode, or covariates: an array, a name in `data`, or a list, mapping or frame of those."""
    if isinstance(value, str) and value in ("auto", "independent"):
        return value
    if isinstance(value, Mapping) or arrays.is_frame(value):
        return [table.add(cells, "censoring", name) for name, cells in arrays.columns_of(value).items()]
    are_several = isinstance(value, list | tuple) and all(map(table.holds, value))
    return [_add_option(table, "censoring", part) for part in (value if are_several else [value])]


def _with_columns(job: dict[str, Any], table: _TableBuilder) -> dict[str, Any]:
    """Adds to the table what a job's own options name of `data`, and the arrays of its `by`."""

    def texts(value: Any) -> list[str]:
        if isinstance(value, Mapping | list | tuple):
            inner = value.values() if isinstance(value, Mapping) else value
            return [text for item in inner for text in texts(item)]
        return [value] if isinstance(value, str) else []

    if job.get("by") is not None:
        job = job | {"by": _add_option(table, "by", job["by"])}
    named = set(map(key, texts({name: value for name, value in job.items() if name != "kind"})))
    for name in table.data or ():
        if key(name) in named and key(name) not in table.keys:
            table.add(name, "data")
    return job


def _by_name(scores: Any, table: _TableBuilder, source: Mapping[str, Any]) -> dict[str | None, Any]:
    """Each model's array or matrix. A lone one has no name yet."""
    scores = table.named(scores, "scores")
    if isinstance(scores, Mapping) or arrays.is_frame(scores):
        named: dict[Any, Any] = arrays.columns_of(scores)
        if named and arrays.is_frame(scores):
            named = frames.scores_among(named, table.columns, source)
        if not named:
            raise RocreportError("`scores` is empty. Give an array, or a mapping of names to arrays.")
        return named
    return {None: scores}


@dataclass
class _Scores:
    """Puts the models' scores into the table and the source.

    Scores in `scales` are known to be risks, and `calls` are 1 for a positive call. `multiclass` has
    each model of several classes, with its column for each class or its column of predicted ones.
    """

    table: _TableBuilder
    source: dict[str, Any]
    classes: Any
    scale: str
    names: list[str] = field(default_factory=list)
    scales: dict[str, str] = field(default_factory=dict)
    calls: list[str] = field(default_factory=list)
    multiclass: dict[str | None, dict[str, str] | str] = field(default_factory=dict)
    as_log_odds: bool = False

    @property
    def labels(self) -> pl.Series:
        return self.table.columns[self.source["label"]]

    def add(self, models: Mapping[str | None, Any]) -> list[dict[str, Any]]:
        if classes := self._as_classes(models):
            self.table.given += models.values()
            self.classes, models = classes, {None: arrays.from_mapping(models).to_numpy()}
        probabilities = {name: matrices.probabilities(values, self.scale) for name, values in models.items()}
        # The softmax of a logit 37 above the others rounds to 1, so such models stay as logits.
        self.as_log_odds = self.scale == "logit" and any(
            matrix is not None and (matrix == 1).any() for matrix in probabilities.values()
        )
        for name, values in models.items():
            if (matrix := probabilities[name]) is None:
                self._add_column(name, values)
            else:
                self.table.given.append(values)
                order = matrices.column_classes(values, matrix.shape[1], self.labels, self.classes)
                self._add_matrix(name, np.asarray(values, float) if self.as_log_odds else matrix, order)
        if self.multiclass and self.names:
            problem = f"{quoted(self.names)} would score one class, but the other scores are for several"
            raise RocreportError(f"{problem}. Give `positive=` to compare them all on that class.")
        return [self._multiclass_job()] if self.multiclass else self._two_class_jobs()

    def _as_classes(self, models: Mapping[str | None, Any]) -> list[str] | None:
        """The classes, if the supposed models are really one model's columns, one for each class."""
        names = list(map(str, models))
        if not names[1:] or any(len(getattr(values, "shape", ())) > 1 for values in models.values()):
            return None
        if set(map(key, names)) == set(map(key, matrices.classes_in(self.labels, len(names)))):
            return names
        # "p_0" and "p_1" may be two classes or two models.
        classes = matrices.named_classes(names, self.labels)
        return classes if classes and matrices.sum_to_one(arrays.from_mapping(models).to_numpy()) else None

    def _multiclass_job(self) -> dict[str, Any]:
        (name, first), *rivals = self.multiclass.items()
        job: dict[str, Any] = {"kind": "multiclass"} | ({"scale": "logit"} if self.as_log_odds else {})
        if rivals:
            return job | {"models": self.multiclass}
        job["predicted" if isinstance(first, str) else "probabilities"] = first
        return job | ({"title": name} if name else {})

    def _add_column(self, name: str | None, values: Any) -> None:
        column = self.table.add(values, "scores", name)
        series = self.table.columns[column]
        if not self._is_predicted_class(series):
            self.names.append(column)
            if self.scale != "probability" and series.dtype.is_numeric():
                self.scales[column] = self.scale
        elif "positive" in self.source:
            wanted = set(map(key, matrices.positives(self.source)))
            texts = series.cast(pl.String)
            said_yes = [call for call in texts.drop_nulls().unique() if key(call) in wanted]
            self.table.columns[column] = texts.is_in(said_yes)
            self.names.append(column)
            if self.labels.drop_nulls().n_unique() > 2:
                self.source.setdefault("negative", "rest")
        else:
            self.multiclass[name] = column

    def _is_predicted_class(self, series: pl.Series) -> bool:
        """Whether it holds labels, as from `predict`. Numbers against two classes are always scores."""
        if series.dtype.is_float() or series.dtype == pl.Boolean:
            return False
        classes = set(map(key, matrices.classes_in(self.labels, limits.LABELS)))
        if series.dtype.is_integer() and (len(classes) <= 2 or "positive" in self.source):
            return False
        predicted = set(map(key, matrices.classes_in(series, limits.LABELS)))
        may_be_rating = series.dtype.is_integer() or series.dtype == pl.Enum
        return bool(predicted & classes) and (predicted <= classes or not may_be_rating)

    def _add_matrix(self, name: str | None, matrix: np.ndarray[Any, Any], order: list[str]) -> None:
        if len(order) > 2 and "positive" not in self.source:
            pairs = zip(order, matrix.T, strict=True)
            stem = name or "p"
            self.multiclass[name] = {of: self.table.add(p, "scores", f"{stem}_{of}") for of, p in pairs}
        else:
            combine = matrices.log_odds if self.as_log_odds else matrices.risk
            score = combine(matrix, matrices.positive_columns(order, self.source))
            self.names.append(self.table.add(score, "scores", name))
            self.scales[self.names[-1]] = "logit" if self.as_log_odds else "probability"

    def _options(self, name: str) -> dict[str, Any] | None:
        if isinstance(kind := self.table.columns[name].dtype, pl.Enum):
            return {"levels": kind.categories.to_list()}
        if name in self.calls and self.table.columns[name].drop_nulls().n_unique() == 1:
            return {"cutoff": 1}  # With only one value, no rule could find the cut-off.
        return None if self.scales.get(name, "probability") == "probability" else {"scale": self.scales[name]}

    def _is_call(self, name: str) -> bool:
        """Whether 1 surely is a positive call. With `positive=0`, it may be a call of the other class."""
        series = self.table.columns[name]
        if self.source.get("direction") == "lower" or name in self.scales or not series.dtype.is_numeric():
            return series.dtype == pl.Boolean and self.source.get("direction") != "lower"
        positives = matrices.positives(self.source) if "positive" in self.source else ()
        if any(key(positive) in ("0", "-1", "false") for positive in positives):
            return False
        low, high = series.min(), series.max()
        return low in (-1, 0, 1) and high in (low, 1) and bool(((series == low) | (series == high)).all())

    def _two_class_jobs(self) -> list[dict[str, Any]]:
        source, labels = self.source, self.labels
        if "positive" not in source and labels.dtype.is_numeric() and (labels.min(), labels.max()) == (-1, 1):
            source["positive"] = 1
        self.calls = list(filter(self._is_call, self.names))
        options = {name: self._options(name) for name in self.names}
        source["scores"] = options if any(options.values()) else self.names
        tests, risks = [], []
        for name in self.names:
            series = self.table.columns[name]
            if series.dtype == pl.Boolean:
                self.table.columns[name] = series.cast(pl.Int8)
                tests.append(name)
            elif name in self.scales:
                risks.append(name)
            elif not series.dtype.is_numeric() or series.null_count() == len(series):
                continue
            elif is_risk(name, series.drop_nulls().to_numpy()):
                risks.append(name)
            elif (series.min(), series.max()) == (0, 1):
                tests.append(name)
        return suited_jobs(self.names, risks, tests)


def _chosen(suited: list[dict[str, Any]], jobs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The jobs asked for. Each takes the scores of the suited job of its kind, but is never folded."""
    chosen = []
    for given in jobs:
        alike = [other for other in suited if other["kind"] == given.get("kind")]
        alike = [{name: value for name, value in other.items() if name != "folded"} for other in alike]
        chosen += [default | given for default in alike or [{}]]
    return chosen


def _has_score(job: Mapping[str, Any], name: Any) -> bool:
    return "scores" not in job or key(str(name)) in map(key, map(str, np.atleast_1d(job["scores"])))


def _with_options(
    jobs: list[dict[str, Any]], options: Mapping[str, Any], source: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """Hands `by` and the like to each job whose kind takes it."""
    for name in (name for name in _FOR_JOBS if name in options):
        try:
            takers = [job for job in jobs if name in registry.load(str(job.get("kind"))).model_fields]
        except SpecError as mistake:
            raise RocreportError(mistake.message) from None
        if not takers and not (name in source and "scores" in source):
            kinds = quoted((job["kind"] for job in jobs), "or")
            raise RocreportError(f"`{name}` is no option of {kinds}. Leave it out, or choose other `jobs`.")
        if name == "reference":  # A job on some of the scores may lack that one.
            having = [job for job in takers if _has_score(job, options[name])]
            takers = having or takers
        for job in takers:
            job.setdefault(name, options[name])
    return jobs
