"""What a job gives back, and later its figures."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from rocreport.base.notes import Note, Provenance
from rocreport.base.words import Unit
from rocreport.results.equation import Equation
from rocreport.results.explorer import Explorer
from rocreport.results.table import Table
from rocreport.results.text import Headline, Sentence
from rocreport.results.tidy import Record, Tidy


@dataclass(frozen=True)
class Figure:
    """Altair charts under one caption, by names that are unique in the job.

    A chart may be given as a function, which is called when the chart is first needed. A figure that is not
    `shown` stays off the page unless the spec asks for it, but is still exported. A `folded` figure is
    detail: a page opens it on request, and a manuscript puts it in the supplement. The charts named in
    `extras` stay off the page, and the caption does not describe them. A figure `of_groups` compares groups,
    and leads its section.
    """

    title: str
    caption: str
    charts: Mapping[str, Any]
    explorer: Explorer | None = None
    shown: bool = True
    folded: bool = False
    extras: Collection[str] = ()
    of_groups: bool = False

    def without_extras(self) -> "Figure":
        return replace(
            self, charts={name: chart for name, chart in self.charts.items() if name not in self.extras}
        )


@dataclass(frozen=True)
class FollowUp:
    """The cumulative incidence of a source's events up to the `horizon`. `time` titles the times.

    `curves` has `event`, `time` and `incidence`. `marks` has, for a few times, the rows `at_risk` and the
    incidence of the first event with its interval. Each step of a curve has at least `min_rows` events.
    """

    source: str
    time: str
    horizon: str
    unit: Unit
    confidence: float
    curves: pl.DataFrame
    marks: pl.DataFrame
    min_rows: int = 1

    @property
    def title(self) -> str:
        event = self.curves["event"][0]
        return f"Cumulative incidence of {'the event' if event == 'event' else event}"


@dataclass(frozen=True)
class Step:
    """A job's `result` at one `value` of a sweep. `key` names it in the results, and `title` in a sentence.

    `position` is the value in the unit of the sweep's axis. `label` is the value alone, for a table or a
    legend, and `slug` ends the names of its charts and tables.
    """

    key: str
    value: float | str
    title: str
    position: float
    result: "Result"
    label: str
    slug: str

    def part_name(self, name: str) -> str:
        """A chart's or table's name at this step: `curves-at-5` for a horizon, or `curves-at_0_5`."""
        return f"{name}-at{self.slug}"

    def heading(self, title: str) -> str:
        """A figure's or table's title, with the step added unless it names the step already."""
        return title if self.title in title else f"{title}, at {self.title}"


class SweptTest(NamedTuple):
    """A test at one of a sweep's `leaves`, by its index. Its `p_adjusted` is corrected across them all."""

    leaf: int
    record: Record


@dataclass(frozen=True)
class Sweep:
    """A job that was run at each value of a `column`: the horizon, or a parameter. `axis` is its title.

    `tests` has each family of tests by its name in the results.
    """

    column: str
    axis: str
    steps: Sequence[Step]
    of_parameter: bool = False
    tests: Mapping[str, Sequence[SweptTest]] = field(default_factory=dict)

    @cached_property
    def leaves(self) -> list[tuple[Step, Record]]:
        """Each step with an empty record or, if it has several horizons, each of those with the horizon."""
        leaves: list[tuple[Step, Record]] = []
        for step in self.steps:
            if (horizons := step.result.sweep) is None:
                leaves.append((step, {}))
                continue
            for horizon in horizons.steps:
                leaf = replace(step, title=f"{step.title} ({horizon.title})", result=horizon.result)
                leaves.append((leaf, horizons.tag(horizon, ())))
        return leaves

    @property
    def key(self) -> str:
        """The key under which the results file has the steps."""
        return "sweep" if self.of_parameter else self.plural

    @property
    def noun(self) -> str:
        return f"value of {self.column}" if self.of_parameter else self.column

    @property
    def plural(self) -> str:
        return f"values of {self.column}" if self.of_parameter else f"{self.column}s"

    def heading_beside(self, others: Collection[str]) -> str:
        """The heading of a table's column of steps. It is `params.NAME` if another column has that name."""
        heading = self.column if self.of_parameter else self.column.capitalize()
        return f"params.{heading}" if heading in others else heading

    @property
    def is_numeric(self) -> bool:
        return not isinstance(self.steps[0].value, str)

    @property
    def changes_groups(self) -> bool:
        """Whether a parameter decides what the groups are."""
        groups = {tuple(step.result.tidy.groups) for step in self.steps}
        titles = {step.result.tidy.by for step in self.steps}
        return self.of_parameter and (len(titles) > 1 or len(groups) == len(self.steps) > 1)

    @property
    def horizons(self) -> int:
        """How many horizons each step has headlines for: 1, unless its source lists several."""
        return len(inner.few) if (inner := self.steps[-1].result.sweep) else 1

    def tag(self, step: Step, taken: Collection[str]) -> dict[str, float | str]:
        """The step as a column's name and value. The name is `params.NAME` if the plain one is `taken`."""
        return {f"params.{self.column}" if self.column in taken else self.column: step.value}

    @property
    def few(self) -> Sequence[Step]:
        """The steps that sentences and headlines give: all of up to three, or else the first and the last."""
        return self.steps if len(self.steps) <= 3 else [self.steps[0], self.steps[-1]]


@dataclass(frozen=True)
class Result:
    """What a job found. It holds no rows, so it can be described and drawn without its source.

    `values` go to the results file and to expressions. `tidy` and `details` go to the job's own `describe`
    and `charts`. `findings` and `headlines` come most important first, and `group_findings` go before
    `findings`. `methods` is a paragraph, or a list of its sentences. `further_methods` describe the measures
    that the page omits unless the spec asks for them. `sources` say what was read; without them, the job is
    taken to have read its own scores. A result with a `sweep` joins the results of its steps.

    For privacy, `single_rows` names the frames, tables and charts that hold single rows. Unless the source
    is public, those frames and tables are withheld, and those charts become pictures. `disclosures` tell the
    reader of anything else that may show a single row. `merged_groups` names the groups that were too small
    to be shown apart.
    """

    values: Mapping[str, Any] = field(default_factory=dict)
    tables: Sequence[Table] = ()
    notes: Sequence[Note] = ()
    findings: Sequence[str | Sentence] = ()
    methods: str | Sequence[str] = ""
    details: Any = None
    headlines: Sequence[Headline] = ()
    tidy: Tidy = field(default_factory=Tidy)
    sources: Sequence[Provenance] = ()
    follow_up: FollowUp | None = None
    single_rows: Collection[str] = ()
    disclosures: Sequence[str] = ()
    further_methods: Sequence[str] = ()
    group_findings: Sequence[str | Sentence] = ()
    merged_groups: Collection[str] = ()
    equations: Sequence[Equation] = ()
    sweep: Sweep | None = None

    def stored(self) -> dict[str, Any]:
        """Its notes and values, as the results file has them."""
        return {"notes": [{"code": note.code, "message": note.message} for note in self.notes], **self.values}

    @property
    def shared_tables(self) -> list[Table]:
        return [table for table in self.tables if table.name not in self.single_rows]

    @property
    def frames(self) -> dict[str, pl.DataFrame]:
        """The frames that may be shared, by name. The estimates are not among them."""
        frames = {
            name: rows
            for name, rows in self.tidy.frames.items()
            if rows.height and name not in self.single_rows
        }
        if self.follow_up:
            frames |= {"incidence": self.follow_up.curves, "at_risk": self.follow_up.marks}
        return frames

    @property
    def sentences(self) -> list[str]:
        """The methods, in the pieces that they were given in."""
        pieces = [self.methods] if isinstance(self.methods, str) else self.methods
        return [piece for piece in pieces if piece]
