"""A finished run as plain text: what `print(report)` shows."""

from collections.abc import Iterator

from rocreport.base import numbers
from rocreport.base.names import printable
from rocreport.pipeline.run import Run
from rocreport.results.text import Estimate, Headline, Sentence


def headlines(run: Run) -> str:
    """Each job's headlines, and then the notes and checks."""
    with numbers.using_digits(run.spec.settings.digits):
        return "\n".join(printable(" ".join(line.splitlines())) for line in _lines(run))


def _lines(run: Run) -> Iterator[str]:
    yield run.spec.title
    for job, result in run.results.items():
        lines = [_line(headline, run.spec.settings.confidence) for headline in result.headlines]
        if lines := lines or list(map(str, [*result.group_findings, *result.findings][:1])):
            yield job
            yield from (f"  {line}" for line in lines)
    notes = (note for result in run.results.values() for note in result.notes if not note.is_further)
    yield from dict.fromkeys(f"Note: {note.message}" for note in notes)
    yield from (check.outcome for check in run.checks)


def _line(headline: Headline, confidence: float) -> str:
    estimate = headline.estimate
    value = Sentence(estimate, confidence=confidence) if isinstance(estimate, Estimate) else estimate
    out_of_bag = f", {headline.out_of_bag} out of bag" if headline.out_of_bag else ""
    return f"{headline.measure}{f', {headline.of}' if headline.of else ''}: {value}{out_of_bag}"
