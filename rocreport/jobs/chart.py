"""Any Vega-Lite view of a source's columns, or of another job's table."""

import copy
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rocreport.base.errors import Keys, SpecError, raise_all
from rocreport.base.limits import CHART_ROWS
from rocreport.base.names import by_name, key, listing, printable, quote, suggest
from rocreport.base.notes import Note
from rocreport.base.options import Name
from rocreport.base.words import Unit
from rocreport.charts import theme
from rocreport.charts.authored import checks, fields
from rocreport.charts.authored.fields import Use
from rocreport.charts.axis import labelled
from rocreport.charts.palette import FAINT, Palette
from rocreport.charts.theme import views
from rocreport.charts.vega_lite import as_altair
from rocreport.document.model import matching, named_tables
from rocreport.jobs.shared.contract import Context, Job
from rocreport.results.result import Figure, Result
from rocreport.results.table import Table
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows
from rocreport.sources.options.dictionary import Dictionary
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.reporting import provenance

Columns = dict[str, list[Any]]
_AT = ("vega_lite",)
# The Vega-Lite guide that labels each channel's values.
_GUIDES = (
    dict.fromkeys("xy", "axis")
    | dict.fromkeys(theme.WITH_LEGENDS, "legend")
    | dict.fromkeys(("row", "column", "facet"), "header")
)
# A numeral that survives a round trip through a float: "7" and "2.5", but not "007" or "2.50".
_NUMERAL = re.compile(r"-?(0|[1-9][0-9]{0,8})(\.[0-9]{0,5}[1-9])?")


@dataclass(frozen=True)
class ChartColumns:
    """The columns that a chart uses. `label` names the column of true classes, and `positive` its values.

    `titles` has the study's own words for some of the columns, and `words` for some of their values.
    """

    title: str
    columns: Columns
    size: int
    label: str | None = None
    positive: Sequence[str] = ()
    titles: Mapping[str, str] = field(default_factory=dict)
    words: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)


class Chart(Job):
    """Any Vega-Lite view of a source's columns, or of a job's table."""

    heading = "Chart"
    authored_in = "vega_lite"
    keeps_to_grid = True
    describes_rows = True

    vega_lite: dict[str, Any]
    """A Vega-Lite view without `data`. Its fields are the columns."""
    table: Name | None = None
    """A table of a job above, such as `roc.auc`, to draw in place of the source."""
    caption: Name | None = None
    """Plain text that tells how to read the chart."""

    def group_columns(self) -> dict[Keys, str]:
        return {(*_AT, *use.at): use.name for use in self._source_uses() if use.type != "quantitative"}

    def number_columns(self) -> dict[Keys, str]:
        return {(*_AT, *use.at): use.name for use in self._source_uses() if use.type == "quantitative"}

    def _source_uses(self) -> list[Use]:
        try:
            return [] if self.table else self._uses()
        except SpecError:  # `compute` reports it.
            return []

    def _uses(self) -> list[Use]:
        try:
            _check(self.vega_lite)
        except SpecError as mistake:
            raise mistake.under(*_AT) from None
        return list(fields.uses(self.vega_lite))

    def compute(self, context: Context) -> Result:
        if self.table is not None and self.source is not None:
            raise SpecError("A chart draws either a `source` or a `table`. Remove one.", "table")
        used = self._uses()
        if self.table is not None:
            table = _find_table(self.table, earlier := context.earlier())
            view = _of_table(table, used)
            of_rows = table.name in earlier[self.table.partition(".")[0]].single_rows
            return Result({"rows": view.size}, details=view, single_rows=["chart"] * of_rows)
        source = context.table()
        view = _of_source(source, used)
        read = [score for score in source.declared if key(score.name) in {key(use.name) for use in used}]
        sources = [provenance.of_columns(source, read, weighted=False)]
        notes = _unweighted(source, used)
        return Result({"rows": view.size}, notes=notes, details=view, sources=sources, single_rows=["chart"])

    def charts(self, result: Result, palette: Palette) -> Sequence[Figure]:
        view: ChartColumns = result.details
        spec = copy.deepcopy(self.vega_lite)
        for name in view.positive:  # It takes the first colour, as it does in the other kinds.
            palette.of_class(view.words.get(view.label or "", {}).get(name, name))
        _colour(spec, view, palette)
        _label(spec, view, result.tidy.unit)
        columns = {}
        for use in fields.uses(self.vega_lite):
            fields.escape(spec, use)
            columns[use.field] = view.columns[use.name]
        rows = [{name: values[at] for name, values in columns.items()} for at in range(view.size)]
        chart = as_altair(_sized(spec) | {"data": {"values": rows}}, {})
        return [Figure(self.title or view.title, self.caption or "", {"chart": chart})]


def _check(spec: theme.Spec) -> None:
    checks.refuse_loading(spec)
    if "data" in spec:
        raise SpecError("A chart's data comes from its `source` or its `table`. Remove `data`.", "data")
    if not spec.keys() & {"mark", "layer", "facet", "repeat", "concat", "hconcat", "vconcat"}:
        raise SpecError("This view draws nothing. Add a `mark`, such as `mark: point`, and an `encoding`.")
    checks.check(spec | {"data": {"name": "rows"}})


def _sized(spec: theme.Spec) -> theme.Spec:
    """Gives a single view the report's panel width, unless it states a width."""
    if not spec.keys() & {"mark", "layer"} or spec.get("encoding", {}).keys() & {"row", "column", "facet"}:
        return spec
    return {"width": theme.PANEL} | spec


def _colour(spec: theme.Spec, view: ChartColumns, palette: Palette) -> None:
    """Classes, scores and groups keep the colours that they have in the rest of the report."""
    for part in views(spec):
        for channel in filter(None, map(part.get("encoding", {}).get, ("color", "fill", "stroke"))):
            name = channel.get("field")
            is_unstyled = not channel.keys() & {"scale", "aggregate", "bin", "timeUnit", "sort"}
            if (
                is_unstyled
                and isinstance(name, str)
                and name in view.columns
                and channel.get("type", "nominal") == "nominal"
            ):
                values = sorted(set(view.columns[name]) - {None}, key=lambda value: by_name(str(value)))
                style = palette.of_class if name == view.label else palette.of_anything
                colours = [style(view.words.get(name, {}).get(value, str(value))).color for value in values]
                if None in view.columns[name]:
                    values, colours = [*values, None], [*colours, FAINT]
                channel["scale"] = {"domain": values, "range": colours}
                for cue in filter(None, map(part["encoding"].get, ("shape", "strokeDash"))):
                    if cue.get("field") == name and "sort" not in cue:  # So that they share one legend.
                        cue.setdefault("scale", {"domain": values})


def _label(spec: theme.Spec, view: ChartColumns, unit: Unit) -> None:
    """Gives guides the study's words, and a name to empty cells, which Vega would call "null".

    Only the labels change, so the view's transforms still see the data's own values.
    """
    has_gaps = any(None in values for values in view.columns.values())
    for part in views(spec):
        facet = part.get("facet", {})
        channels = part.get("encoding", {}) | ({"facet": facet} if "field" in facet else facet)
        for name, channel in channels.items():
            if not isinstance(channel, dict):
                continue
            column = channel["field"] if isinstance(channel.get("field"), str) else ""
            if channel.get("aggregate") == "count":
                channel.setdefault("title", unit.heading)
            elif column in view.titles and isinstance(how := channel.get("aggregate", ""), str):
                channel.setdefault("title", f"{how.capitalize()} of " * bool(how) + view.titles[column])
            if theme.is_discrete(channel) and (has_gaps or view.words.get(column)):
                _label_values(name, channel, view.words.get(column, {}))


def _label_values(name: str, channel: theme.Spec, words: Mapping[Any, str]) -> None:
    known = f"{labelled(list(words), list(words.values()))} || datum.label" if words else "datum.label"
    if name in _GUIDES and (guide := channel.get(_GUIDES[name], {})) is not None:
        channel[_GUIDES[name]] = {"labelExpr": f"isValid(datum.value) ? {known} : '{theme.MISSING}'"} | guide
    elif name == "text" and isinstance(channel["field"], str):
        is_empty = f"!isValid(datum[{json.dumps(channel['field'])}])"
        channel.setdefault("condition", {"test": is_empty, "value": theme.MISSING})


def _find_table(wanted: str, earlier: Mapping[str, Result]) -> Table:
    tables = {
        f"{job}.{name}": table
        for job, result in earlier.items()
        for name, table in named_tables(result.tables).items()
    }
    job, _, name = wanted.partition(".")
    matches = matching(name, named_tables(earlier[job].tables)) if job in earlier and name else []
    if len(matches) != 1:
        remedy = suggest(wanted, tables, "tables above")
        raise SpecError(f"No job above this one has the table {quote(wanted)}. {remedy}", "table")
    return tables[f"{job}.{matches[0]}"]


def _within_limit(size: int, remedy: str, at: Keys) -> int:
    if size > CHART_ROWS:
        problem = f"A chart holds its rows in the report, and {size:,} are over the limit of {CHART_ROWS:,}"
        raise SpecError(f"{problem}. {remedy}", *at)
    return size


def _of_table(table: Table, used: Sequence[Use]) -> ChartColumns:
    """The fields are the columns of the table's CSV, with or without a part in brackets such as (95% CI)."""
    size = _within_limit(len(table.rows), "Draw a smaller table.", ("table",))
    tidy = table.tidy()
    known = {key(re.sub(r" \([^()]*\)", "", name)): values for name, values in reversed(tidy)}
    known |= {key(name): values for name, values in tidy}
    names = [name for name, _ in tidy]
    absent = [use for use in used if key(use.name) not in known]
    problems = (
        f"The table has no column {quote(use.name)}. {suggest(use.name, names, 'columns')}" for use in absent
    )
    raise_all([SpecError(problem, *_AT, *use.at) for problem, use in zip(problems, absent, strict=True)])
    return ChartColumns(
        table.title, {use.name: list(map(_drawable, known[key(use.name)])) for use in used}, size
    )


def _of_source(source: Dataset, used: Sequence[Use]) -> ChartColumns:
    """A row with a `count` is drawn that many times."""
    remedy = "Keep fewer with `where`, or draw a job's `table`. The kind `histogram` takes any number."
    size = _within_limit(source.size(), remedy, _AT)
    rows = source.columns.store.rows([_column(source, use) for use in used])
    columns: Columns = {}
    for name in dict.fromkeys(use.name for use in used):
        values = _values(source, rows, [use for use in used if use.name == name])
        repeated = values if rows.weights is None else np.repeat(np.array(values, object), rows.weights)
        columns[name] = list(map(_drawable, repeated))
    title = listing((source.score(name, _AT).title for name in columns), most=4) or f"The {source.plan.unit}"
    label = next((name for name in columns if key(name) == key(source.plan.options.label_name)), None)
    positive = source.plan.options.positive or [
        name for name in map(str, set(columns.get(label or "", ()))) if key(name) in ("1", "true")
    ]
    dictionary = source.plan.dictionary
    titles = {name: dictionary.with_unit(name) for name in columns if dictionary.with_unit(name) != name}
    words = {
        name: _words(dictionary, name, cells) for name, cells in columns.items() if dictionary[name].values
    }
    return ChartColumns(title, columns, size, label, positive if label else (), titles, words)


def _column(source: Dataset, use: Use) -> Column:
    """A score with `at` is in another column at each horizon."""
    return Column(source.score(use.name, _AT).reads or use.name, (*_AT, *use.at))


def _words(dictionary: Dictionary, column: str, cells: Sequence[Any]) -> dict[Any, str]:
    """The dictionary's titles of a column's values, keyed both by the value and by its text."""
    spelt = {str(cell): cell for cell in dict.fromkeys(cells) if cell is not None}
    titles = {
        name: printable(title) for name, title in dictionary.values(column, spelt).items() if title != name
    }
    return titles | {spelt[name]: title for name, title in titles.items()}


def _values(source: Dataset, rows: Rows, uses: Sequence[Use]) -> list[Any]:
    """A column as numbers if it is `quantitative`, or numeric without a stated type. Otherwise as names."""
    quantities = [use for use in uses if use.type == "quantitative"]
    use = (quantities or uses)[0]
    at = (*_AT, *use.at)
    score = source.score(use.name, at)
    is_measured = score in source.declared or all(other.type is None for other in uses)
    if quantities or (is_measured and not score.levels):
        try:
            return list(source.columns.values(rows, score).tolist())
        except SpecError as mistake:
            if score.inputs:
                raise
            if quantities:
                remedy = "To draw it as names, write `type: nominal`."
                raise SpecError(f"{mistake.message} {remedy}", *mistake.at) from None
    categories = rows.categories(_column(source, use), score.levels or ())
    # As numbers, ordered codes sort by size, and a filter can compare them.
    are_numbers = all(_NUMERAL.fullmatch(name) for name in categories.names)
    is_dated = any(other.type == "temporal" for other in uses)  # As a number, a year would be milliseconds.
    names = [*(map(float, categories.names) if are_numbers and not is_dated else categories.names), None]
    return [names[code] for code in categories.codes]


def _drawable(value: Any) -> Any:
    if isinstance(value, str):
        return printable(value)
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return None if not math.isfinite(value) else int(value) if value.is_integer() else value
    return value


def _unweighted(source: Dataset, used: Sequence[Use]) -> list[Note]:
    weight, unit = source.plan.options.weight, source.plan.unit
    if weight is None or key(weight) in {key(use.name) for use in used}:
        return []
    message = (
        f"This chart counts each {unit.one} once, unweighted, so it shows the sample and not the population."
    )
    return [Note("weights-ignored", message, f"To weight it, sum {quote(weight)} in place of counting rows.")]
