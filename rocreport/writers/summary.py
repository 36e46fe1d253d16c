"""What a report says about itself: what was analysed, from which files, with which software."""

import hashlib
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from rocreport.base.errors import RocreportError
from rocreport.base.version import VERSION
from rocreport.pipeline.run import Run
from rocreport.spec import registry


@dataclass(frozen=True)
class Described:
    name: str
    origin: str
    facts: list[tuple[str, str]]


def sources(run: Run) -> list[Described]:
    opened = (run.catalog.opened[name] for name in run.spec.sources)
    return [Described(each.name, each.origin, each.facts()) for each in opened]


def methods(run: Run) -> dict[str, str]:
    """A paragraph for each job, without the sentences that an earlier one has said already."""
    said: set[str] = set()
    paragraphs, lead = {}, ""
    for name, result in run.results.items():
        sentences = result.sentences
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
