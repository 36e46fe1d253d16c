"""The tables and sentences that lead a swept job: its main estimates across the steps."""

from collections.abc import Iterator, Sequence

from rocreport.base.names import listing
from rocreport.jobs.shared.sizes import MOST_ROWS, MOST_SCORES
from rocreport.jobs.shared.tables import cutoff_cell
from rocreport.pipeline.sweeps.trends import Line, Trend
from rocreport.pipeline.sweeps.verdicts import steps_in_prose
from rocreport.results.result import Step, Sweep
from rocreport.results.table import Rows, Table
from rocreport.results.text import Cell, Estimate, Sentence, as_text
from rocreport.results.tidy import Tidy


def tables(sweep: Sweep, trends: Sequence[Trend]) -> Iterator[Table]:
    """A table of the main estimates, and one of each step's own findings."""
    tidy = sweep.steps[-1].result.tidy
    heading = sweep.heading_beside(["Score", "Cut-off", "Findings", *(trend.title for trend in trends)])
    if any(trend.estimates for trend in trends):
        yield _main_estimates(sweep, trends, heading)
    rows: Rows = [
        [step.label, " ".join(map(as_text, sentences))]
        for step in sweep.steps
        if (sentences := [*step.result.group_findings, *step.result.findings])
    ]
    if rows:
        number = "their number" if sweep.of_parameter else f"the number of {sweep.plural}"
        title = f"Findings at each {sweep.noun}" + f", not corrected for {number}" * tidy.on_rows
        yield Table("findings", title, [heading, "Findings"], rows, folded=True)


def _main_estimates(sweep: Sweep, trends: Sequence[Trend], heading: str) -> Table:
    scores = list(dict.fromkeys(score for trend in trends for score in trend.estimates))
    rows = [(step, score) for score in scores for step in sweep.steps]
    columns: dict[str, Sequence[Cell]] = {"Score": [score for _, score in rows]} if any(scores) else {}
    columns[heading] = [step.label for step, _ in rows]
    if any(cutoffs := [_cutoff(step.result.tidy, score) for step, score in rows]):
        columns["Cut-off"] = cutoffs
    for trend in trends:
        for suffix, lines in (("", trend.estimates), (", out of bag", trend.out_of_bag)):
            if lines:
                columns[trend.title + suffix] = [
                    lines.get(score, {}).get(step.key, "") for step, score in rows
                ]
    title = f"The main estimates at each {sweep.noun}"
    if any(trend.has_intervals for trend in trends):
        levels = {step.result.tidy.level for step in sweep.steps}
        title += f", with {levels.pop()} intervals" if len(levels) == 1 else ", with intervals"
    return Table.of("main-estimates", title, columns, folded=len(rows) > MOST_ROWS)


def _cutoff(tidy: Tidy, score: str) -> Cell:
    """A score's cut-off, if the job gives it just one."""
    for series in tidy.whole:
        if score in ("", series.label) and tidy.has_columns("cutoffs", "score", "group", "cutoff", "rounded"):
            return cutoff_cell(series) if series.rows("cutoffs").height == 1 else ""
    return ""


def findings(sweep: Sweep, trends: Sequence[Trend]) -> Iterator[Sentence]:
    """The estimates at a few steps. No test compares the steps, so no sentence claims that they differ."""
    tidy = sweep.steps[-1].result.tidy
    leading = trends[: max(sweep.horizons, 1 if tidy.whole[1:] else 2)]
    has_many_scores = any(len(trend.estimates) > MOST_SCORES for trend in leading)
    for trend in leading:
        if has_many_scores:
            ranges = (f"{_range_of_scores(trend, step)} at {step.title}" for step in sweep.few)
            yield Sentence(f"Among {len(trend.estimates)} scores, the {trend.noun} runs {listing(ranges)}.")
        else:
            yield from filter(None, (_of_score(sweep, trend, score) for score in trend.estimates))
    if keys := {key for trend in trends for line in trend.out_of_bag.values() for key in line}:
        at = steps_in_prose(sweep, [step.title for step in sweep.steps if step.key in keys])
        chosen = f"The cut-offs were chosen on these same {tidy.unit}, at {at}"
        yield Sentence(f"{chosen}, so expect the values that the table gives as out of bag.")


def _of_score(sweep: Sweep, trend: Trend, score: str) -> Sentence | None:
    line = trend.estimates[score]
    subject = f"For {score}, the {trend.noun}" if score else f"The {trend.noun}"
    if sweep.of_parameter:
        if not trend.varies and len(line) == len(sweep.steps):
            # Without its interval, which the parameter may change.
            cell = line[sweep.steps[0].key]
            value = cell.texts()[0] if isinstance(cell, Estimate) else cell.text
            return Sentence(f"{subject} is {value} at every {sweep.noun}.")
        if sweep.steps[3:] and len(extremes := _extremes(sweep, line)) == 2:
            return _at_steps(sweep, f"{subject} ranges from ", line, extremes, " to ")
    return _at_steps(sweep, f"{subject} is ", line, [step for step in sweep.few if step.key in line], " and ")


def _at_steps(sweep: Sweep, lead: str, line: Line, steps: Sequence[Step], last_gap: str) -> Sentence | None:
    """Lists the estimates at these steps. None if their confidence levels differ, as a sentence has one."""
    tidy = sweep.steps[-1].result.tidy
    if {step.result.tidy.level for step in steps} != {tidy.level}:
        return None
    parts: list[str | Estimate] = [lead]
    gaps = [*[", "] * len(steps), last_gap, "."][-len(steps) :]
    for step, gap in zip(steps, gaps, strict=True):
        cell = line[step.key]
        parts += [cell if isinstance(cell, Estimate) else str(cell), f" at {step.title}{gap}"]
    return tidy.sentence(*parts)


def _extremes(sweep: Sweep, line: Line) -> list[Step]:
    """The steps with the lowest and the highest value, in the sweep's order."""
    values = {key: cell.value for key, cell in line.items() if cell.value is not None}
    ranked = sorted(values, key=values.__getitem__)
    return [step for step in sweep.steps if step.key in ranked[:1] + ranked[-1:]]


def _range_of_scores(trend: Trend, step: Step) -> str:
    cells = (line[step.key] for line in trend.estimates.values() if step.key in line)
    values = [cell.value for cell in cells if cell.value is not None]
    return f"from {Estimate(min(values, default=None))} to {Estimate(max(values, default=None))}"
