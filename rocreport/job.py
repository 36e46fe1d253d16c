"""The plugin contract. A kind is a subclass of Job with an entry point in the group `rocreport.jobs`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rocreport.charts.palette import Palette
from rocreport.errors import SpecError
from rocreport.options import Name, Names, Options
from rocreport.result import Estimate, Figure, Note, Result, Table
from rocreport.sources.catalog import Catalog
from rocreport.sources.dataset import Dataset
from rocreport.sources.model import Model
from rocreport.stats.bootstrap import Bootstrap
from rocreport.words import quoted

__all__ = [
    "Context",
    "Estimate",
    "Figure",
    "Job",
    "Note",
    "Palette",
    "Result",
    "ScoredJob",
    "SpecError",
    "Table",
]


@dataclass(frozen=True)
class Context:
    """What a job may read: its source, and the spec's settings."""

    confidence: float
    seed: int
    resamples: int
    _catalog: Catalog
    _source: str | None

    @property
    def _name(self) -> str:
        names = list(self._catalog.options)
        if self._source is None and len(names) != 1:
            remedy = f"Add `source:` with {quoted(names, 'or')}." if names else "Add `sources:` to the spec."
            raise SpecError(f"This job does not say which source it reads. {remedy}")
        return names[0] if self._source is None else self._source

    def source(self, name: str | None = None, option: str = "source") -> Dataset | Model:
        """The job's own source, or another that the job's `option` names."""
        return self._catalog.get(self._name if name is None else name, option)

    def table(self) -> Dataset:
        return self._catalog.table(self._name, "source")

    def model(self) -> Model:
        return self._catalog.model(self._name, "source")

    @property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.resamples, self.seed, self.confidence)


class Job(Options):
    """Its fields are its YAML options, and their docstrings the reference."""

    heading: ClassVar[str] = ""

    kind: str
    """What the job does."""
    id: str | None = None
    """Its name in results, expressions and file names. By default the kind, then `roc_2`, and so on."""
    title: Name | None = None
    """The section's heading."""
    text: Name | None = None
    """Markdown that opens the section, with TeX math and `{{ }}` values."""
    source: Name | None = None
    """The source to read; optional when there is one."""

    def group_columns(self) -> dict[tuple[str | int, ...], str]:
        """Text columns that the job reads, by the path of the option that names each. Only saves a pass."""
        return {}

    def number_columns(self) -> dict[tuple[str | int, ...], str]:
        """Likewise for numeric columns other than the scores."""
        return {}

    def compute(self, context: Context) -> Result:
        raise NotImplementedError

    def charts(self, result: Result, palette: Palette) -> Sequence[Figure]:
        return ()


class ScoredJob(Job):
    scores: Names | None = None
    """Some of the source's scores; by default all."""
