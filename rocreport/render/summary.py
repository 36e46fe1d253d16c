"""What a report says about itself: what was analysed, from which files, with which software."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from rocreport import registry
from rocreport.errors import RocreportError, SpecError
from rocreport.run import Run
from rocreport.sources.dataset import Dataset
from rocreport.sources.model import Model
from rocreport.sources.scores import Score, side_name
from rocreport.version import VERSION
from rocreport.words import in_prose, listing, number, percent, plural


@dataclass(frozen=True)
class Described:
    name: str
    origin: str
    facts: list[tuple[str, str]]


def sources(run: Run) -> list[Described]:
    opened = (run.catalog.opened[name] for name in run.spec.sources)
    return [
        Described(each.name, each.origin, _table(each) if isinstance(each, Dataset) else _model(each))
        for each in opened
    ]


def _direction(scores: list[Score], positive: str) -> str:
    lower = [each.title for each in scores if each.sign < 0]
    if len(lower) in (0, len(scores)):
        return f"{'Lower' if lower else 'Higher'} values point to {positive}"
    return f"Higher values point to {positive}, but lower ones for {listing(lower, most=4)}"


def _table(table: Dataset) -> list[tuple[str, str]]:
    facts = []
    with suppress(SpecError):  # Labels that no job used may be unusable.
        size, binaries = table.size(), list(table.analysed.values())
        facts.append(("Rows", f"{size:,}"))
        if where := table.plan.options.where:
            facts.append(
                ("Only", "; ".join(f"{name} is {listing(values, 'or', 4)}" for name, values in where.items()))
            )
        if not binaries:
            return [
                *facts,
                (
                    "Classes",
                    listing((f"{name} ({count:,})" for name, count in table.class_sizes().items()), most=8),
                ),
            ]
        sides, sizes = table.sides(), table.class_sizes()
        for label, names in (("Positive", sides.positive), ("Negative", sides.negative)):
            count = sum(sizes[name] for name in names)
            facts.append((label, f"{in_prose(side_name(names))}: {count:,} ({percent(count / size)})"))
        least, most = (pick(each.n_dropped + each.n_excluded for each in binaries) for pick in (min, max))
        left_out = f"{least:,} to {most:,} rows, by score" if least < most else plural(most, "row")
        facts.append(("Left out", left_out if most else "none"))
        facts.append(
            ("Direction", _direction([each.score for each in binaries], in_prose(binaries[0].positive)))
        )
    return facts


def _model(model: Model) -> list[tuple[str, str]]:
    facts = [
        (name, f"{family}, prior {number(prior)}")
        for name, family, prior in zip(model.names, model.families, model.priors, strict=True)
    ]
    if sides := model.known_sides():
        facts.append(
            (
                "Direction",
                _direction([model.score], f"{in_prose(side_name(sides.positive))}, the positive class"),
            )
        )
    return facts


def methods(run: Run) -> dict[str, str]:
    """A paragraph for each job, without the sentences that an earlier one has said already."""
    said: set[str] = set()
    paragraphs, lead = {}, ""
    for name, result in run.results.items():
        sentences = re.split(r"(?<=[a-z0-9)]\.) (?=[A-Z])", result.methods)
        # The first sentence names the data, so it may only be dropped while the data stay the same.
        fresh = [each for at, each in enumerate(sentences) if (each != lead if at == 0 else each not in said)]
        if result.methods and fresh:
            paragraphs[name] = " ".join(fresh)
            lead = sentences[0]
            said.update(sentences)
    return paragraphs


def software(run: Run) -> list[str]:
    libraries = [
        f"{name} {metadata.version(name)}"
        for name in ("numpy", "scipy", "polars", "altair", "vl-convert-python")
    ]
    return list(
        dict.fromkeys(
            [
                f"rocreport {VERSION}",
                *(registry.provider(job.kind) for job in run.spec.jobs.values()),
                *libraries,
            ]
        )
    )


def sha256(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise RocreportError(f"Cannot read {path} any more: {error.strerror}. Build again.") from None
