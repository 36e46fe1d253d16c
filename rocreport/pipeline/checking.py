"""A check's outcome for its author, and the same for a report's readers.

A value that a check names is shown as its author wrote it. Those that a failed check reaches through a filter
were named by nobody, so readers get them from the shared results, in which small groups are merged.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import reduce
from operator import getitem
from typing import Any

from rocreport.base.errors import Keys, SpecError
from rocreport.base.names import quote, spell_path
from rocreport.base.plain import plain
from rocreport.document import expressions
from rocreport.document.checks import Check
from rocreport.results.result import Result
from rocreport.results.text import CELLS, WITHHELD
from rocreport.results.tidy import Tidy
from rocreport.spec.model import CheckOptions

_COUNTS = ("n", "n_positive", "n_negative", *CELLS)
_SUBJECTS = ("score", "measure", "a", "b", "highest", "lowest")


def checked(
    options: CheckOptions,
    scope: Mapping[str, Any],
    shared: Mapping[str, Result],
    is_private: Callable[[str], bool],
) -> tuple[Check, Check]:
    """`shared` has each job's shared result, and `is_private` takes a job's id or "baseline"."""
    expression, reason = options.that, None
    try:
        passed = expressions.evaluate(expression, scope)
    except expressions.Undefined as undefined:
        passed, reason = False, str(undefined)
    if not isinstance(passed, bool):
        problem = f"{quote(expression)} gives {expressions.show(passed)[:40]}, not true or false"
        raise SpecError(f"{problem}. Compare it with something, as in `... >= 0.8`.")
    check = Check(expression, passed, reason, options.name, expressions.values_read(expression, scope))
    if passed or not (reached := expressions.values_reached(expression, scope)):
        return check, check
    exact = {_title(path, scope, Tidy()): value for path, value in reached.items()}
    private = {str(path[0]) for path in reached if is_private(str(path[0]))}
    scope = {**scope, **{job: plain(shared[job].stored()) for job in private & shared.keys()}}
    shown, hidden = {}, set(reached)
    for path, value in expressions.values_reached(expression, scope).items():
        tidy = shared[job].tidy if (job := str(path[0])) in shared else Tidy()
        if job not in private or _is_estimate(path, scope, tidy):
            shown[_title(path, scope, tidy)] = value
            hidden -= {path} if reached.get(path) == value else set()
    shown |= {"the rest of what it read": WITHHELD.text} if hidden else {}
    return replace(check, saw={**check.saw, **exact}), replace(check, saw={**check.saw, **shown})


def _subjects(path: Keys, scope: Mapping[str, Any]) -> list[str]:
    """The score, measure or groups that a test or a gap is about, if the path leads into a list of those."""
    depth = next((at + 1 for at, step in enumerate(path) if isinstance(step, int)), 0)
    item: Any = reduce(getitem, path[:depth], scope)  # type: ignore[arg-type]
    is_test = depth and isinstance(item, Mapping) and "measure" in item
    return [item[name] for name in _SUBJECTS if item.get(name)] if is_test else []


def _title(path: Keys, scope: Mapping[str, Any], tidy: Tidy) -> str:
    """The path as text, with the titles of groups and readers, which may be there to hide their names."""
    groups, repeats, steps = tidy.group_titles, tidy.repeats.titles if tidy.repeats else {}, list(path)
    for at, step in enumerate(path):
        titles = groups if "groups" in path[at - 1 : at] else repeats if "repeats" in path[:at][-2:-1] else {}
        steps[at] = titles.get(str(step), step)
    subjects = ", ".join(groups.get(name, name) for name in _subjects(path, scope))
    return spell_path(steps) + (f" ({subjects})" if subjects else "")


def _is_estimate(path: Keys, scope: Mapping[str, Any], tidy: Tidy) -> bool:
    """Whether the path leads to an estimate, a test or the size of a class, which readers may see.

    Bins, ranges and the like are exact even in a shared result.
    """
    if "repeats" in path:
        return bool(tidy.repeats and tidy.repeats.titles)
    if not tidy.measures or _subjects(path, scope):
        return bool(tidy.measures)
    *above, last = path[:-1] if isinstance(path[-1], int) else path
    name = str(last).removesuffix("_ci").removesuffix("_se")
    is_known = name in (*_COUNTS, *tidy.estimates["measure"].unique())
    is_derived = "versus" in above[-3:] or "folds" in above[-3:]
    return (is_known or is_derived) and not any(isinstance(step, int) for step in above)
