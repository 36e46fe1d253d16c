"""The methods, notes and tables of a sweep's steps, merged so that what they share is said once."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from rocreport.base.names import in_one, listing
from rocreport.base.notes import Note
from rocreport.jobs.shared.sizes import MOST_ROWS
from rocreport.results.result import Result, Step, Sweep
from rocreport.results.table import Rows, Table

_NUMBERS = re.compile(r"−?\d+([.,]\d+)*")


def _reworded(text: str, step: Step, words: str) -> str:
    """The text with `words` in place of the step's title. "2 years" does not match within "12 years"."""
    return re.sub(rf"(?<![\w.,]){re.escape(step.title)}(?!\w|[.,]\d)", lambda _: words, text)


def _said_once(steps: Sequence[Step], texts: Sequence[Sequence[str]]) -> dict[str, str]:
    """Maps each step's sentences to merged ones. Those that differ only in the step's title become one."""
    common = set(texts[0]).intersection(*texts)
    alike: dict[str, dict[str, list[Step]]] = {}
    for step, step_texts in zip(steps, texts, strict=True):
        for text in dict.fromkeys(step_texts):
            pattern = text if text in common else _reworded(text, step, "\0")
            alike.setdefault(pattern, {}).setdefault(text, []).append(step)
    merged: dict[str, str] = {}
    for pattern, variants in alike.items():
        titles = listing(step.title for step in chain(*variants.values()))
        lead = "" if pattern in common or "\0" in pattern else f"At {titles}: "
        merged |= dict.fromkeys(variants, lead + pattern.replace("\0", titles))
    return merged


def sentences(steps: Sequence[Step], of: Callable[[Result], Sequence[str]]) -> list[str]:
    texts = [list(of(step.result)) for step in steps]
    # The sentence on the data differs only in its counts of the classes.
    parts = [
        re.fullmatch("(The data were .*?: )(.*?)(, from .*)", lines[0]) if lines else None for lines in texts
    ]
    if len({part and part.group(1, 3) for part in parts}) == 1 and parts[0]:
        counts = "; ".join(dict.fromkeys(part[2] for part in parts if part))
        texts = [[parts[0][1] + counts + parts[0][3], *lines[1:]] for lines in texts]
    said = _said_once(steps, texts)
    # Sentences that stand at the same place are about the same thing, and stay together.
    return list(dict.fromkeys(said[text] for text in chain(*zip_longest(*texts)) if text))


def notes(sweep: Sweep) -> list[Note]:
    """Under a parameter, notes that differ only in their numbers are given once, with the first step's."""
    steps, alike = sweep.steps, dict[tuple[str, str], list[tuple[Step, Note]]]()
    said = _said_once(steps, [[note.message for note in step.result.notes] for step in steps])
    for step in steps:
        for note in step.result.notes:
            words = _NUMBERS.sub("", note.message) if sweep.of_parameter else said[note.message]
            alike.setdefault((note.code, words), []).append((step, note))
    merged = {}
    for (_, first), *others in alike.values():
        message = said[first.message]
        if titles := {step.title: None for step, note in others if said[note.message] != message}:
            message += f" The same holds, with other figures, at {listing(titles, most=4)}."
        merged[message] = replace(first, message=message)
    return list(merged.values())


def tables(sweep: Sweep, *, as_detail: bool) -> Iterator[Table]:
    """The steps' tables of one name become one, with a column for the step, if their headings agree."""
    families: dict[str, list[tuple[Step, Table]]] = {}
    for step in sweep.steps:
        for table in step.result.tables:
            families.setdefault(table.name, []).append((step, table))
    for family in families.values():
        is_detail = any(table.folded or (as_detail and not table.of_groups) for _, table in family)
        if whole := _stacked(sweep, family):
            is_detail = is_detail or len(whole.rows) > MOST_ROWS
            yield replace(whole, folded=is_detail, leads=False, shown=any(table.shown for _, table in family))
            continue
        for step, table in family:
            name, title = step.part_name(table.name), step.heading(table.title)
            shown = table.shown and (not sweep.of_parameter or step in sweep.few)
            yield replace(table, name=name, title=title, folded=True, leads=False, shown=shown)


def _stacked(sweep: Sweep, family: Sequence[tuple[Step, Table]]) -> Table | None:
    """The steps' tables as one. None if their titles or headings do not fit together."""
    title = _common_title(sweep, family)
    headings = [
        [_reworded(name, step, f"the {sweep.noun}") for name in table.columns] for step, table in family
    ]
    widest = max(headings, key=len)
    if title is None or not all(len({*names}) == len(names) and {*names} <= {*widest} for names in headings):
        return None
    rows: Rows = []
    indented = []
    for (step, table), names in zip(family, headings, strict=True):
        indented += [len(rows) + at for at in table.indented]
        records = (dict(zip(names, row, strict=True)) for row in table.rows)
        rows += [[step.label, *(record.get(name, "") for name in widest)] for record in records]
    footnote = " ".join(dict.fromkeys(table.footnote for _, table in family if table.footnote))
    columns = [sweep.heading_beside(widest), *widest]
    return replace(
        family[0][1], title=title, columns=columns, rows=rows, indented=indented, footnote=footnote
    )


def _common_title(sweep: Sweep, family: Sequence[tuple[Step, Table]]) -> str | None:
    """A parameter may also change the numbers in a title, or add to its end."""
    titles = list(dict.fromkeys(_reworded(table.title, step, f"each {sweep.noun}") for step, table in family))
    if not sweep.of_parameter:
        return None if titles[1:] else titles[0]
    if len({_NUMBERS.sub("", title) for title in titles}) == 1:
        return in_one(titles)
    longest = max(titles, key=len)
    return longest if all(map(longest.startswith, titles)) else None
