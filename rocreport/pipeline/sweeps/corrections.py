"""Holm's correction of a job's tests across the steps of its sweep."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rocreport.results.result import Sweep, SweptTest
from rocreport.results.tidy import Record
from rocreport.stats.intervals.joint import holm

# The frames of tests that are corrected, with the columns that say what each test is of.
_FRAMES = {
    "comparisons": ("measure", "a", "b", "difference"),
    "heterogeneity": ("measure", "score"),
    "calibration": ("score",),
}


def corrected(sweep: Sweep) -> Sweep:
    """The sweep with its `tests`. One of a single step has nothing to correct."""
    families = {frame: list(_of_frame(sweep, frame)) for frame in _FRAMES}
    families["added_value"] = list(_added_values(sweep))
    tests = {name: _with_holm(family) for name, family in families.items() if family and sweep.steps[1:]}
    return replace(sweep, tests=tests)


def _of_frame(sweep: Sweep, frame: str) -> Iterator[tuple[int, Record]]:
    columns = (*_FRAMES[frame], "p")
    for at, (step, horizon) in enumerate(sweep.leaves):
        for test in step.result.tidy.records(frame) if step.result.tidy.has_columns(frame, *columns) else ():
            if test["p"] is not None:
                yield at, horizon | {name: test[name] for name in columns}


def _added_values(sweep: Sweep) -> Iterator[tuple[int, Record]]:
    for at, (step, horizon) in enumerate(sweep.leaves):
        for equation in step.result.equations:
            for test in equation.tests:
                yield at, horizon | {"score": equation.score, "input": test.name, "p": test.p}


def _with_holm(family: Sequence[tuple[int, Record]]) -> list[SweptTest]:
    """A test that the parameter does not change counts once."""
    distinct = {repr(test): test["p"] for _, test in family}
    adjusted = dict(zip(distinct, holm(list(distinct.values())), strict=True))
    return [SweptTest(at, test | {"p_adjusted": adjusted[repr(test)]}) for at, test in family]


def stored(sweep: Sweep) -> dict[str, list[Record]]:
    """The corrected tests, as the results file has them."""
    steps = [step for step, _ in sweep.leaves]
    return {
        name: [sweep.tag(steps[at], test) | test for at, test in family]
        for name, family in sweep.tests.items()
    }
