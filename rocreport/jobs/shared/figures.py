"""The figures that kinds share: estimates by score and by group, and their differences."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from rocreport.base.numbers import level
from rocreport.charts.forest import Entry, forest
from rocreport.charts.palette import INK, Palette, Style
from rocreport.charts.theme import Spec
from rocreport.charts.trend import Series, trend
from rocreport.jobs.shared.breakdown import Breakdown, Part
from rocreport.jobs.shared.comparisons import Comparisons, Test

# With more scores or groups than these, an overview takes the place of a panel for each.
MOST_SCORES, MOST_GROUPS = 3, 8
MOST_ROWS, MOST_PAIRS = 30, 10


class Deferred(Mapping[str, Any]):
    """Charts that are made only when asked for, as those of a figure that is not shown seldom are."""

    def __init__(self, makers: Mapping[str, Callable[[], Any]]) -> None:
        self._makers = makers
        self._made: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._made:
            self._made[name] = self._makers[name]()
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


def suffix(breakdown: Breakdown, part: Part) -> str:
    """What tells one score's charts from another's."""
    return f"-{part.score.name}" if len(breakdown.whole) > 1 else ""


def style(part: Part, palette: Palette) -> Style:
    return palette.of_score(part.score.name) if part.group is None else palette.of_group(part.group)


def _entry(label: str, part: Part, name: str, look: Style) -> Entry:
    return Entry(label, part.found[name].value, part.found[name].interval, look)


def _axis(breakdown: Breakdown, noun: str) -> str:
    return f"{noun} with {level(breakdown.confidence)} interval" if breakdown.on_rows else noun


def _ends(entries: Sequence[Entry]) -> tuple[Sequence[Entry], str]:
    """Of too many rows, the lowest and the highest; and what the title must then say."""
    if len(entries) <= MOST_ROWS:
        return entries, ""
    ranked = sorted((each for each in entries if each.value is not None), key=lambda each: each.value or 0)
    half = MOST_ROWS // 3
    return ranked[:half] + ranked[half:][-half:], f": the {half} lowest and highest of {len(entries):,}"


def by_score(breakdown: Breakdown, name: str, palette: Palette, reference: float | None = None) -> Spec:
    measure = breakdown.whole[0].measures[name]
    entries, rest = _ends(
        [_entry(each.score.title, each, name, style(each, palette)) for each in breakdown.whole]
    )
    return forest(measure.title + rest, _axis(breakdown, measure.title), entries, reference, measure.bounds)


def by_group(breakdown: Breakdown, wholes: Sequence[Part], name: str, palette: Palette) -> Spec:
    """A trend across ordered groups, and otherwise a forest. Grey marks the value for all rows."""
    measure, alone = wholes[0].measures[name], len(wholes) == 1
    axis, overall = _axis(breakdown, measure.title), wholes[0].found[name].value if alone else None
    if breakdown.ordered and len(breakdown.groups) > 2:
        series = [
            Series(
                None if alone else whole.score.title,
                style(whole, palette),
                [_entry(each.group or "", each, name, Style(INK)) for each in breakdown.groups_of(whole)],
            )
            for whole in wholes
        ]
        return trend(
            f"{measure.title} by {breakdown.by}", breakdown.by, axis, series, overall, measure.bounds
        )
    plain = len(breakdown.groups) > MOST_GROUPS or not alone
    entries, rest = _ends(
        [
            _entry(
                (each.group or "") if alone else each.label,
                each,
                name,
                style(whole if plain else each, palette),
            )
            for whole in wholes
            for each in breakdown.groups_of(whole)
        ]
    )
    return forest(measure.title + rest, axis, entries, overall, measure.bounds)


def differences(comparisons: Comparisons, tests: Sequence[Test], margin: float | None = None) -> Spec:
    """Of one measure, between scores or between groups. Of many pairs, those with the first are drawn."""
    breakdown = comparisons.breakdown
    measure = breakdown.whole[0].measures[tests[0]["measure"]]

    def side(test: Test, which: str) -> str:
        return str(test[which] if "score" in test else breakdown.title(test[which]))

    def lead(test: Test) -> str:
        return f"{breakdown.title(test['score'])}, " if "score" in test and breakdown.whole[1:] else ""

    title = f"Differences in {measure.noun}"
    labelled = [(f"{lead(each)}{side(each, 'a')} − {side(each, 'b')}", each) for each in tests]
    if len(tests) > 1 and len({each["b"] for each in tests}) == 1 and "score" not in tests[0]:
        title = f"{measure.title}, minus that of {side(tests[0], 'b')}"
        labelled = [(side(each, "a"), each) for each in tests]
    elif len(tests) > MOST_PAIRS:
        title = f"{measure.title} of {side(tests[0], 'a')}, minus each other's"
        labelled = [(lead(each) + side(each, "b"), each) for each in tests if each["a"] == tests[0]["a"]]
    entries, rest = _ends(
        [Entry(label, each["difference"], each["difference_ci"], Style(INK)) for label, each in labelled]
    )
    width = measure.bounds[1] - measure.bounds[0]
    limit = None if margin is None else -measure.better * margin
    return forest(title + rest, _axis(breakdown, "Difference"), entries, 0, (-width, width), limit)


DIFFERENCES = (
    "A difference whose bar crosses zero may be chance; the bars are not adjusted for multiple comparisons."
)
