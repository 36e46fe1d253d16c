"""The two classes in the study's own words."""

from collections.abc import Sequence

from rocreport.base.names import is_bare, key, quote
from rocreport.base.words import Outcome
from rocreport.sources.shape.plan import Plan
from rocreport.sources.study.scores import Sides, side_name

_DEATHS = ("died", "dead", "deceased")


def of(plan: Plan, sides: Sides) -> Outcome:
    if plan.horizon:
        return Outcome.within(_event(plan, sides), plan.horizon)
    plan.class_titles([*sides.positive, *sides.negative])  # Refuses one word for both classes.
    names = [side_title(plan, side) for side in (sides.positive, sides.negative)]
    label = plan.options.label_name
    # A code says nothing to a reader of a study, unless the column's name goes with it.
    if label and (plan.options.unit or plan.dictionary[label].title) and any(map(is_bare, names)):
        names = [f"{plan.dictionary.title(label)} = {name}" for name in names]
    return Outcome(*names)


def side_title(plan: Plan, classes: Sequence[str]) -> str:
    return side_name(list(plan.class_titles(classes).values()))


def events(plan: Plan, sides: Sides) -> tuple[str, str]:
    """The names of the event and of the competing event."""
    competing = side_title(plan, sides.competing)
    return _event(plan, sides), "competing event" if is_bare(competing) else f"{competing} (competing)"


def coded(plan: Plan, classes: Sequence[str]) -> str:
    """Some classes as the methods cite them: in quotes, or a code with its column."""
    name = side_title(plan, classes)
    return f"{plan.dictionary.title(plan.options.label_name)} = {name}" if is_bare(name) else quote(name)


def _event(plan: Plan, sides: Sides) -> str:
    """A noun for the event. A code such as 1, or a participle such as "relapsed", gives plain "event"."""
    names = ["death" if key(name) in _DEATHS else name for name in plan.class_titles(sides.positive).values()]
    return "event" if any(is_bare(name) or name.endswith("ed") for name in names) else side_name(names)
