"""The Python interface: `build`, `evaluate` and `measure`, and what they return."""

import html
import logging
import math
import os
import sys
from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from rocreport.base import numbers
from rocreport.base.errors import RocreportError, SpecError
from rocreport.base.names import printable
from rocreport.base.output import check_targets, write_files
from rocreport.base.terms import using_terms
from rocreport.document.model import named_tables
from rocreport.draft import Draft
from rocreport.pipeline import metrics, printed
from rocreport.sources import catalog
from rocreport.sources.read import arrays
from rocreport.spec import parsing
from rocreport.spec.given import Given, Setting
from rocreport.spec.template import Template
from rocreport.starter.arrays import from_arrays, one_measure

AnyPath = str | os.PathLike[str]
Baseline = AnyPath | Mapping[str, Any] | None


class Report:
    """A computed spec. `data` holds the frames that it was given, by source."""

    def __init__(self, draft: Draft, data: Mapping[str, Any]) -> None:
        self._draft = draft
        self.data = data

    @cached_property
    def results(self) -> dict[str, Any]:
        """The results, as the JSON file holds them."""
        return self._draft.run.stored()

    @cached_property
    def estimates(self) -> pl.DataFrame:
        """Every job's estimates, a row for each. `group` is null for all rows."""
        results = self._draft.run.exact.items()
        frames = [result.tidy.estimates.select(pl.lit(job).alias("job"), pl.all()) for job, result in results]
        return pl.concat(frames, how="diagonal_relaxed")

    @cached_property
    def metrics(self) -> dict[str, float]:
        """The finite results, under keys such as `roc.scores.risk.auc`, for `mlflow.log_metrics`."""
        return metrics.flat(self._draft.run.values)

    @cached_property
    def advice(self) -> list[str]:
        """Each note with its advice for the author, as the command line prints it."""
        return self._draft.run.advice()

    @cached_property
    def curves(self) -> dict[str, dict[str, pl.DataFrame]]:
        """The frames behind the charts, by job id and name."""
        return {job: result.frames for job, result in self._draft.run.results.items()}

    @cached_property
    def tables(self) -> dict[str, dict[str, pl.DataFrame]]:
        """Polars frames by job id and name, with numbers in full and intervals in columns of their own."""
        return {
            job: {name: table.frame() for name, table in named_tables(result.shared_tables).items()}
            for job, result in self._draft.run.results.items()
        }

    @cached_property
    def charts(self) -> dict[str, MutableMapping[str, Any]]:
        """Altair charts by job id and name. `save` draws those that are put back or added."""
        return {name: section.charts for name, section in self._draft.sections.all().items()}

    @cached_property
    def spec(self) -> str:
        """The YAML that builds this report again, from the same tables."""
        return parsing.to_yaml(self._draft.run.spec.template.as_built())

    def save(self, path: AnyPath, *, static: bool = False, templates: AnyPath | None = None) -> Path:
        """Write HTML, Word or Markdown, by the suffix. The options are as on the command line."""
        from rocreport.writers import formats
        from rocreport.writers.pictures import glyphs

        target, folder = Path(path), None if templates is None else Path(templates)
        check_targets([target], self._draft.inputs)
        with glyphs.checked(logging.getLogger("rocreport").warning):
            files = formats.files(self._draft, target, static=static, templates=folder)
        check_targets(files, self._draft.inputs)
        write_files(files)
        return target

    def _repr_html_(self) -> str:
        from rocreport.writers.html import runtime

        # A frame keeps the notebook's styles and scripts apart from the report's.
        content = html.escape(self._draft.page().decode())
        title = html.escape(self._draft.run.spec.title)
        frame = (
            f'<iframe class="rocreport" title="{title}" style="width:100%;height:800px;border:0" '
            f'srcdoc="{content}"></iframe>'
        )
        return f"<div>{frame}<script>{runtime.asset('host.js')}</script></div>"

    def __repr__(self) -> str:
        return f"<Report {self._draft.run.spec.title!r}: {', '.join(self._draft.jobs())}>"

    def __str__(self) -> str:
        return _encodable(printed.headlines(self._draft.run))


@dataclass(frozen=True)
class Measurement:
    """One measure's value, standard error and interval. Each is None where a report would have none.

    `cutoff` is the one that a measure of two classes was taken at. `notes` are a report's warnings.
    """

    name: str
    value: float | None
    se: float | None
    low: float | None
    high: float | None
    confidence: float
    cutoff: float | str | None = None
    notes: list[str] = field(default_factory=list)

    def __float__(self) -> float:
        return math.nan if self.value is None else self.value

    def __repr__(self) -> str:
        interval = None if self.low is None or self.high is None else (self.low, self.high)
        return _encodable(f"{self.name}: {numbers.estimate(self.value, interval, self.confidence, 3)}")


def _encodable(text: str) -> str:
    """For `print`, which fails on a character such as "≥" where the output is not Unicode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.replace("−", "-").encode(encoding, "backslashreplace").decode(encoding)


def build(
    spec: AnyPath | Mapping[str, Any],
    data: Mapping[str, Any] | None = None,
    *,
    params: Mapping[str, Any] | None = None,
    baseline: Baseline = None,
) -> Report:
    """Compute a spec, given as a path or a dict. Paths in a dict are relative to the current folder.

    `data` supplies or replaces sources' tables, by name: each a frame, a dict of arrays or a path. `params`
    replaces the values of parameters. `baseline` is a results file, or an earlier report's `results`. A
    mistake raises RocreportError; a failed check does not.
    """
    named = data.items() if isinstance(data, Mapping) else ()
    paths = {name: os.fspath(own) for name, own in named if isinstance(own, str | os.PathLike)}
    files = [Setting(name, path, parsing.YamlDocument("data"), (name,)) for name, path in paths.items()]
    given = Given(Given.of_mapping(params or {}, parsing.YamlDocument("params")).params, files)
    frames = _frames({name: own for name, own in named if name not in paths} if paths else data, spec)
    earlier = baseline if baseline is None or isinstance(baseline, Mapping) else Path(baseline)
    if isinstance(spec, Mapping):
        draft = Draft(parsing.from_mapping(spec), Path.cwd(), frames, earlier, given)
    else:
        draft = Draft.of_file(Path(spec), frames, baseline=earlier, given=given)
    return Report(draft.compute_for_page(), frames)


def evaluate(
    y: Any,
    scores: Any,
    *,
    positive: Any = None,
    weight: Any = None,
    cluster: Any = None,
    fold: Any = None,
    by: Any = None,
    classes: Sequence[Any] | None = None,
    data: Any = None,
    jobs: str | Sequence[str | Mapping[str, Any]] | None = None,
    baseline: Baseline = None,
    **options: Any,
) -> Report:
    """Evaluate scores against the true classes `y`, with the jobs that suit them.

    `scores` is an array, a matrix from `predict_proba`, or a mapping of names to those; booleans are
    yes/no tests. `y` may be a 0/1 matrix, with a column for each label or class. `classes` names a matrix's
    columns, where they are not the sorted labels. With `data`, a frame or a dict of arrays, a column's name
    may stand for any array. `jobs` picks kinds, as in `jobs="roc"`. Other `options` are keys of a spec, such
    as `cutoff`, `reference`, `strata` and `title`.
    """
    _refuse_fork()
    options |= {"positive": positive, "weight": weight, "cluster": cluster, "fold": fold, "by": by}
    spec, frame = from_arrays.compose(y, scores, data, classes, jobs, options)
    with using_terms("arguments", from_arrays.ARGUMENTS):
        return build(spec, {from_arrays.SOURCE: frame}, baseline=baseline)


def measure(name: str, y: Any, scores: Any, **options: Any) -> Measurement:
    """One measure of one model, such as "auc", "recall" or "macro_f1", with its interval.

    `y`, `scores` and the `options` are as for `evaluate`, such as `weight`, `cluster` and `confidence`. A
    measure of two classes that needs a cut-off takes `cutoff`, or yes/no predictions. Any notes also go to
    the logger "rocreport".
    """
    _refuse_fork()
    spelt = one_measure.spelt(name)
    spec, frame = one_measure.compose(spelt, y, scores, options)
    with using_terms("arguments", from_arrays.ARGUMENTS):
        run = Draft(parsing.from_mapping(spec), Path.cwd(), {from_arrays.SOURCE: frame}).compute().run
    (result,) = run.exact.values()
    row = one_measure.estimate(spelt, result.tidy.estimates)
    notes = [f"{note.message} {note.advice}".rstrip() for note in one_measure.notes(result, row)]
    for note in notes:
        logging.getLogger("rocreport").warning("%s", printable(note))
    cutoff = result.values.get("scores", {}).get(row["score"], {}).get("threshold")
    estimate = row["value"], row["se"], row["low"], row["high"]
    return Measurement(name, *estimate, run.spec.settings.confidence, cutoff, notes)


def _frames(data: Any, spec: AnyPath | Mapping[str, Any]) -> dict[str, Any]:
    if data is None:
        return {}
    if isinstance(data, Mapping) and data and all(map(arrays.is_column, data.values())):
        name = _only_source(spec)
        data = data if list(data) == [name] else {name: data}
    if not isinstance(data, Mapping):
        raise RocreportError(
            '`data` must map the names of sources to frames, as in data={"patients": frame}.'
        )
    if data:
        _refuse_fork()
    return {
        name: arrays.from_mapping(table) if isinstance(table, Mapping) else table
        for name, table in data.items()
    }


def _only_source(spec: AnyPath | Mapping[str, Any]) -> str:
    """The source that a bare dict of arrays is the table of."""
    top = parsing.from_mapping(spec) if isinstance(spec, Mapping) else parsing.read(Path(spec))[0]
    folder = Path.cwd() if isinstance(spec, Mapping) else Path(spec).absolute().parent
    sources = Template(top, folder, Given()).whole.value.get("sources")
    if not isinstance(sources, Mapping) or len(sources) != 1:
        example = 'data={"patients": {"ill": y, "risk": p}}'
        raise RocreportError(f"Say which source these arrays are the table of, as in {example}.")
    return str(next(iter(sources)))


def _refuse_fork() -> None:
    """Arrays become a table before any source is opened."""
    try:
        catalog.refuse_fork()
    except SpecError as mistake:
        raise RocreportError(mistake.message) from None
