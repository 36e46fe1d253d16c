"""The line in which a report says what it holds of its rows."""

from collections.abc import Sequence

from rocreport.base.names import listing
from rocreport.document.model import Section
from rocreport.pipeline.run import Run


def statement(run: Run, sections: Sequence[Section]) -> str:
    """It claims to hold no single row only if nothing on the page may show one. Models alone need no line."""
    results, rows = [section.result for section in sections], run.spec.settings.min_rows
    told = [line for result in results for line in result.disclosures]
    figures = [(section, figure) for section in sections for figure in section.shown_figures]
    if pictures := [
        str(number)
        for number, (section, figure) in enumerate(figures, 1)
        if figure.charts.keys() & section.result.single_rows
    ]:
        lead = f"Figures {listing(pictures)} show" if pictures[1:] else f"Figure {pictures[0]} shows"
        told.insert(0, f"{lead} single rows, with no data behind the picture.")
    if not any(run.privacy.is_private(source.source) for result in results for source in result.sources):
        return " ".join(dict.fromkeys(told))
    if close := run.privacy.close_cutoffs():
        told.append(f"The exact counts at the stated cut-offs of {listing(close, most=4)} set apart fewer.")
    steps = f"Curves use steps of at least {rows} rows" if run.privacy.grids.made else ""
    if any(
        result.tidy.groups != run.exact[own.id].tidy.groups
        for own, result in zip(sections, results, strict=True)
    ):
        steps = (
            f"{steps}, and smaller groups are merged" if steps else f"Groups of under {rows} rows are merged"
        )
    if told:
        return " ".join(dict.fromkeys([f"{steps}.", *told] if steps else told))
    return (
        f"{steps}; no individual's row is in this file." if steps else "No individual's row is in this file."
    )
