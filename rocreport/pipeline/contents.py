"""What a report holds of its tables' rows: one line for its reader, and advice for its author."""

from collections.abc import Iterator, Sequence

from rocreport.base.names import listing, quote, quoted
from rocreport.document.model import Section, without_step
from rocreport.pipeline.run import Run

# A curve of fewer steps than this visibly differs from the full one.
_FEW_STEPS = 12


def statement(run: Run, sections: Sequence[Section]) -> str:
    """What the file holds of individuals' data. A report on models alone needs no such line."""
    results, rows = [section.result for section in sections], run.spec.settings.min_rows
    exceptions = [*_pictures(sections), *(line for result in results for line in result.disclosures)]
    exceptions += [f"{_close_cutoffs(run)}."] if run.close_cutoffs else []
    exceptions += [f"{_close_subsets(run)}."] if run.has_close_subsets else []
    rule = ""
    if any(result.tidy.min_rows > 1 for result in results):
        units = dict.fromkeys(result.tidy.unit.many for result in results if result.tidy.min_rows > 1)
        rule = f"Curves use steps of at least {rows} {listing(units, 'or')}"
        if any(result.merged_groups for result in results):
            rule += ", and smaller groups are merged"
    if rule and not exceptions:
        return f"{rule}; this file holds no individual's data."
    return " ".join(dict.fromkeys([f"{rule}.", *exceptions] if rule else exceptions))


def advice(run: Run, remedy: str) -> Iterator[str]:
    """For the terminal. `remedy` says how this user would make a source public."""
    rows = run.spec.settings.min_rows
    sizes = {
        source: grid.cases.size
        for ((source, _), _), grid in run.privacy.grids.made.items()
        if grid.cases.size < _FEW_STEPS * rows and len(grid.steps) <= len(grid.cases.counts.keys)
    }
    for source, size in sizes.items():
        problem = f"The source {quote(source)} has only {size} rows, and curves use steps of at least {rows}"
        yield f"{problem}. If its rows may be published, {remedy} gives the full curve."
    if any(set(map(without_step, result.single_rows)) - {"each-fold"} for result in run.results.values()):
        problem = "Figures of single rows are pictures, with no data behind them, but their dots can be seen"
        yield f"{problem}. If the rows may be published, {remedy} adds tooltips and tables."
    if run.close_cutoffs:
        remedy = "To hide those rows, move a cut-off, or leave out a job that states one."
        yield f"{_close_cutoffs(run)}. {remedy}"
    if run.has_close_subsets:
        yield f"{_close_subsets(run)}. To hide those rows, move the values of `by` or `where` apart."


def _units(run: Run) -> str:
    units = (result.tidy.unit.many for result in run.results.values() if result.tidy.scores or result.sources)
    return listing(dict.fromkeys(units), "or")


def _close_subsets(run: Run) -> str:
    few = f"fewer than {run.spec.settings.min_rows} {_units(run)}"
    return f"Some groups or subsets differ by {few}, which can be found by subtraction"


def _close_cutoffs(run: Run) -> str:
    scores, rows = listing(run.close_cutoffs, most=4), run.spec.settings.min_rows
    return f"The exact counts at the stated cut-offs of {scores} set apart fewer than {rows} {_units(run)}"


def _pictures(sections: Sequence[Section]) -> Iterator[str]:
    """Names the figures of single rows by title, since each format numbers its figures in its own way."""
    titles, units = [], dict[str, None]()
    for section in sections:
        for figure in section.shown_figures:
            if figure.charts.keys() & section.result.single_rows:
                titles.append(figure.title)
                units[section.result.tidy.unit.many] = None
    if titles:
        lead = (
            f"The figures {quoted(titles, most=4)} show"
            if titles[1:]
            else f"The figure {quote(titles[0])} shows"
        )
        yield f"{lead} individual {listing(units, 'or')}, with no data behind the picture."
