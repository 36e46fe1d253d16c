"""The spec that is being guessed for a table, and the lines that tell the user what was guessed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from rocreport.base.names import key, quoted
from rocreport.sources.cells.categories import Categories
from rocreport.sources.cells.column import Column
from rocreport.sources.cells.rows import Rows
from rocreport.starter.table.column_sets import Truth
from rocreport.starter.table.profile import Numbers
from rocreport.starter.table.request import Doubt, Request


@dataclass
class FirstSpec:
    """A spec under construction: its `source` and `jobs`, and what is known of the table.

    `header` has all the table's columns, and `columns` those that no flag ignores or assigns, which may
    become scores. `truth` has the 0/1 columns if --label is a pattern.
    `comments` go beside the source's keys. `hints` are further keys to write as comments, each with a value
    and a remark. `told` has the lines for the terminal, and `left_out` the reason for each column of numbers
    that is not a score.
    """

    request: Request
    source: dict[str, Any]
    rows: Rows
    label: Column
    labels: Categories
    columns: list[Column]
    header: Sequence[Column] = ()
    truth: Truth | None = None
    jobs: list[dict[str, Any]] = field(default_factory=list)
    comments: dict[str, str] = field(default_factory=dict)
    hints: list[tuple[str, Any, str]] = field(default_factory=list)
    told: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    doubts: list[Doubt] = field(default_factory=list)

    def is_named(self, column: Column) -> bool:
        """Whether --score names the column."""
        return column.key in map(key, self.request.score)

    def leave_out(self, columns: Iterable[Column | Numbers], reason: str) -> None:
        self.left_out |= {column.name: reason for column in columns}

    def reasons(self) -> list[str]:
        """A sentence for each reason to leave columns out."""
        by_reason: dict[str, list[str]] = {}
        for name, reason in self.left_out.items():
            by_reason.setdefault(reason, []).append(name)
        return [
            f"Left out {quoted(names, most=len(names))}: {'each' if names[1:] else 'it'} {reason}."
            for reason, names in by_reason.items()
        ]

    def mark_guesses(self, doubts: Sequence[Doubt]) -> None:
        """Says, in the terminal and in the spec, that these doubts got their likeliest answers."""
        for doubt in doubts:
            condition, ((flag, name), *_) = doubt.answers[0]
            condition = condition.replace("HORIZON", "`horizon`")
            self.comments[flag] = f"a guess: right if {condition}"
            self.told.append(f"{doubt.problem} Set `{flag}:` in the spec, which is right if {condition}.")
            if flag == "time":
                unit = "days" if isinstance(self.source[flag], dict) else f"the unit of {name}"
                self.hints.insert(0, ("horizon", "?", f"needed: a time in {unit}"))
