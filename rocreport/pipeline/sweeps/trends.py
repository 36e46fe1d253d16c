"""A job's main measures, followed across the steps of its sweep."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import islice

from rocreport.pipeline import labels
from rocreport.results.result import Step, Sweep
from rocreport.results.text import Estimate, Formatted, Headline
from rocreport.results.tidy import MeasureLabel

# One score's estimates of one measure, by the key of each step.
Line = dict[str, Estimate | Formatted]


@dataclass(frozen=True)
class Trend:
    """One measure across the steps. `estimates` and `out_of_bag` have a line for each score."""

    title: str
    label: MeasureLabel | None
    estimates: dict[str, Line] = field(default_factory=dict)
    out_of_bag: dict[str, Line] = field(default_factory=dict)

    @property
    def cells(self) -> list[Estimate | Formatted]:
        return [cell for line in self.estimates.values() for cell in line.values()]

    @property
    def noun(self) -> str:
        """The measure's name inside a sentence."""
        if self.label and self.label.title == self.title:
            return self.label.noun
        lower_case = self.title[:1].lower() + self.title[1:]
        if all(type(cell.value) is int for cell in self.cells):
            return f"number of {lower_case}"
        is_name = self.title.startswith(("Bayes", "Chernoff")) or not self.title[1:2].islower()
        return self.title if is_name else lower_case

    @property
    def has_intervals(self) -> bool:
        return any(cell.interval for cell in self.cells)

    @property
    def varies(self) -> bool:
        """Whether any estimate changes from step to step, by more than rounding."""
        lines = ({f"{cell.value or 0:.9g}" for cell in line.values()} for line in self.estimates.values())
        return any(len(values) > 1 for values in lines)


def trends_of(sweep: Sweep) -> list[Trend]:
    """A trend for each measure in one step's headlines.

    A job may pick its main threshold anew at each step. The middle step's suits the others best.
    """
    middle = sweep.steps[(len(sweep.steps) - 1) // 2]
    return _across_values(sweep, middle) if sweep.of_parameter else _across_horizons(sweep, middle)


def _across_horizons(sweep: Sweep, middle: Step) -> list[Trend]:
    """From the step whose headlines have estimates at the most horizons. The middle one wins a tie."""

    def led_by(step: Step) -> list[Trend]:
        headlines = filter(_is_in_estimates, step.result.headlines)
        trends = (_from_estimates(sweep, step, headline, {}) for headline in headlines)
        return list({trend.title: trend for trend in trends}.values())

    def shortest_line(trends: list[Trend]) -> int:
        return min((len(line) for trend in trends for line in trend.estimates.values()), default=0)

    return max(map(led_by, (middle, *sweep.steps)), key=shortest_line)


def _across_values(sweep: Sweep, middle: Step) -> list[Trend]:
    """The measures that the parameter changes come first.

    If it changes no headline, up to two other measures that it does change are added.
    """
    followed = (_follow(sweep, middle, headline) for headline in middle.result.headlines)
    by_title = {trend.title: trend for trend in followed}
    trends = [trend for trend in by_title.values() if not _equals_parameter(sweep, trend)]
    if not any(trend.varies for trend in trends):
        known = {headline.origin[0] for headline in middle.result.headlines if headline.origin}
        candidates = {
            name: (step, step.result.tidy.whole[0].headline(name))
            for step in sweep.steps
            for name in step.result.tidy.measures
            if name not in known and not step.result.sweep and step.result.tidy.whole[0].record(name)
        }
        others = (_follow(sweep, step, headline) for step, headline in candidates.values())
        trends += islice((trend for trend in others if trend.varies), 2)
    return sorted(trends, key=lambda trend: not trend.varies)


def _equals_parameter(sweep: Sweep, trend: Trend) -> bool:
    """Whether the measure only repeats the parameter's value, as a swept threshold does."""
    values = {step.key: step.value for step in sweep.steps}
    return all(cell.value == values[key] for line in trend.estimates.values() for key, cell in line.items())


def _follow(sweep: Sweep, leading: Step, headline: Headline) -> Trend:
    """One headline across a parameter's values, which may move its threshold or pick another score."""
    if not (headline.origin and _is_in_estimates(headline)):
        return _from_headlines(sweep, headline.measure)
    twins = {step.key: twin for step in sweep.steps if (twin := _twin(step, headline))}
    by_score = any(step.result.tidy.whole[1:] for step in sweep.steps)
    trend = _from_estimates(sweep, leading, headline, twins, by_score=by_score)
    if all(_title(step, twins[step.key]) == trend.title for step in sweep.steps if step.key in twins):
        return trend
    # The titles name something that the parameter changes, so the measure goes by its plain name.
    label = trend.label and replace(trend.label, title="")
    return replace(trend, title=labels.title(headline.origin[0]), label=label)


def _twin(step: Step, headline: Headline) -> Headline | None:
    """The step's headline for the same measure: at the same threshold, if the step has estimates there."""
    assert headline.origin
    measure, columns = headline.origin
    alike = [other for other in step.result.headlines if other.origin and other.origin[0] == measure]
    if step.result.tidy.whole[0].at(**columns).record(measure):
        alike = [other for other in alike if other.origin == headline.origin]
    return alike[0] if alike else None


def _is_in_estimates(headline: Headline) -> bool:
    return isinstance(headline.estimate, Estimate) and headline.origin is not None


def _from_estimates(
    sweep: Sweep, leading: Step, headline: Headline, twins: Mapping[str, Headline], *, by_score: bool = True
) -> Trend:
    """Looks the headline up in each step's estimates, or its twin at the steps that have one."""
    assert headline.origin and isinstance(headline.estimate, Estimate)
    measure, places = headline.origin[0], headline.estimate.places
    trend = Trend(_title(leading, headline), leading.result.tidy.measures.get(measure))
    for step in sweep.steps:
        _, columns = twins.get(step.key, headline).origin or headline.origin
        for series in (whole.at(**columns) for whole in step.result.tidy.whole):
            score = series.label if by_score else ""
            if series.record(measure):
                trend.estimates.setdefault(score, {})[step.key] = series.estimate(measure, places)
            if (out_of_bag := series.out_of_bag(measure)) is not None:
                trend.out_of_bag.setdefault(score, {})[step.key] = out_of_bag
    return trend


def _from_headlines(sweep: Sweep, title: str) -> Trend:
    """For a measure that is not among the estimates: each step's first headline with that title."""
    line: Line = {}
    for step in sweep.steps:
        for headline in step.result.headlines:
            if headline.measure == title:
                line.setdefault(step.key, headline.estimate)
    return Trend(title, None, {"": line})


def _title(step: Step, headline: Headline) -> str:
    """The headline's measure without its horizon, but with any prevalence that it is stated at."""
    return f"{headline.measure.removesuffix(f' at {step.title}')} {headline.condition}".rstrip()
