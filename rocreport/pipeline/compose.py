"""A finished run to a document."""

from collections.abc import Mapping, Sequence
from importlib import metadata

from rocreport.base.notes import Note
from rocreport.base.version import VERSION
from rocreport.document import references
from rocreport.document.checks import Comparison
from rocreport.document.model import Document, Look, Paragraph, Section, Summary
from rocreport.pipeline import contents
from rocreport.pipeline.changes import comparison
from rocreport.pipeline.run import Run
from rocreport.pipeline.sweeps import parameters
from rocreport.results.text import Headline, Sentence
from rocreport.spec import registry

# The headlines that fit the first screen.
_ROWS, _PER_ROW = 2, 3
_LIBRARIES = ("numpy", "scipy", "polars", "altair", "vl-convert-python")


def compose(
    run: Run, sections: Sequence[Section], dark: Mapping[str, str], hashes: Mapping[str, str]
) -> Document:
    settings = run.spec.settings
    methods = _methods(sections)
    return Document(
        title=run.spec.title,
        subtitle=settings.subtitle,
        logo=run.logo,
        look=Look(settings.theme.accent, settings.theme.font, run.css, dark),
        confidence=settings.confidence,
        digits=settings.digits,
        sources=list(run.sources.values()),
        summary=_summary(sections, comparison(run, {section.id: section.title for section in sections})),
        checks=run.shared_checks,
        sections=sections,
        methods=methods,
        references=references.cited(paragraph.text for paragraph in methods),
        software=_software(run),
        hashes=hashes,
        results=run.values,
        contents=contents.statement(run, sections),
        parameters=parameters.statement(run.spec, [section.id for section in sections]),
    )


def _summary(sections: Sequence[Section], changes: Comparison | None) -> Summary:
    """Jobs that would say the same thing, such as two histograms of one column, say it once."""
    unfolded = [section for section in sections if not section.folded] or sections
    headlines, findings = _headlines(unfolded), dict[str, tuple[Section, str | Sentence]]()
    for section in unfolded:
        shown = [line.estimate for other, lines in headlines if other is section for line in lines]
        for finding in section.leading_findings:
            if not _restates(finding, shown):
                findings.setdefault(str(finding), (section, finding))
    charts = (
        (section, name) for section in unfolded for figure in section.shown_figures for name in figure.charts
    )
    return Summary(headlines, list(findings.values()), _warnings(sections), next(charts, None), changes)


def _restates(finding: str | Sentence, headlines: Sequence[object]) -> bool:
    """Whether the finding says no more than a number that a headline already gives."""
    return isinstance(finding, Sentence) and any(finding.parts[1:] == (line, ".") for line in headlines)


def _warnings(sections: Sequence[Section]) -> list[tuple[Section, Note]]:
    """The summary's notes: the largest loss of rows, then the first note of each code, then the others.

    A note whose words all occur in an earlier one of its code is shown only in its section.
    """
    said: dict[str, list[set[str]]] = {}
    first: list[tuple[Section, Note]] = []
    later: list[tuple[Section, Note]] = []
    notes = [(section, note) for section in sections for note in section.notes]
    largest = max((note.left_out for _, note in notes), default=0)
    for section, note in sorted(notes, key=lambda pair: pair[1].left_out < largest):
        words = {word.strip(",:;.") for word in note.message.casefold().split()}
        earlier = said.setdefault(note.code, [])
        if not any(words <= known for known in earlier):
            (later if earlier else first).append((section, note))
            earlier.append(words)
    return first + later


def _headlines(sections: Sequence[Section]) -> list[tuple[Section, Sequence[Headline]]]:
    """A row from each of the first sections that have something new, or two rows from the only one."""
    having = [section for section in sections if section.result.headlines and not section.repeats]
    room = _PER_ROW * (1 if having[1:] else _ROWS)
    rows: list[tuple[Section, Sequence[Headline]]] = []
    seen: set[tuple[str, str, float | None]] = set()
    for section in having:
        lines = {(line.measure, line.of, line.estimate.value): line for line in section.result.headlines}
        fresh = [key for key in lines if key not in seen][:room]
        if fresh and len(rows) < _ROWS:
            rows.append((section, [lines[key] for key in fresh]))
            seen.update(fresh)
    return rows


def _methods(sections: Sequence[Section]) -> list[Paragraph]:
    """A paragraph for each job, without the sentences that an earlier one has said already."""
    said: set[str] = set()
    paragraphs, lead = [], ""
    for section in sections:
        sentences = section.methods
        # The first sentence names the data, so it may only be dropped while the data stay the same.
        fresh = [line for at, line in enumerate(sentences) if (line != lead if at == 0 else line not in said)]
        if fresh and (sentences[1:] or sentences[0] not in said):
            paragraphs.append(Paragraph(section.title, " ".join(fresh)))
            lead = sentences[0]
            said.update(sentences)
    return paragraphs


def _software(run: Run) -> list[str]:
    plugins = [registry.provider(job.kind) for job in run.spec.jobs.values()]
    libraries = [f"{name} {metadata.version(name)}" for name in _LIBRARIES]
    return list(dict.fromkeys([f"rocreport {VERSION}", *plugins, *libraries]))
