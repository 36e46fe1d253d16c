"""Any measures, for every score and group, with their comparisons."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import Field

from rocreport.base.errors import raise_all
from rocreport.base.names import key, quote, suggest
from rocreport.base.numbers import level
from rocreport.base.options import Name, Names, Positive
from rocreport.job import Context, Figure, Palette, Result, Sentence, SpecError, Table
from rocreport.jobs.shared import cutoffs, figures, measures, tables
from rocreport.jobs.shared.breakdown import Breakdown, GroupedJob, Part
from rocreport.jobs.shared.comparisons import Comparisons
from rocreport.results.result import Cell
from rocreport.sources.options.cutoff import Cutoff
from rocreport.stats.measures.base import CellMeasure, Measure


class Scorecard(GroupedJob):
    """One table of any measures with intervals, their differences between scores, and tests across groups."""

    heading: ClassVar[str] = "Scorecard"

    measures: Annotated[Names, Field(max_length=40)] | None = None
    """The measures, by name. By default `auc` and `average_precision`, and with `cutoff` the four rates."""
    cutoff: Cutoff | None = None
    """For the measures that need one, as in `threshold`. By default each score's own, or else `youden`."""
    reference: Name | None = None
    """The score that every other is compared with. By default all pairs are compared."""
    margin: dict[str, Positive] = {}
    """For a measure, how much worse a score may be and still count as non-inferior."""

    def compute(self, context: Context) -> Result:
        context.table()
        rates = [] if self.cutoff is None else ["sensitivity", "specificity", "ppv", "npv"]
        kinds = measures.load(self.measures or ["auc", "average_precision", *rates], "measures")
        breakdown = Breakdown.of(self, context)
        reference, settings = self._reference(breakdown), self._estimate(breakdown, kinds)
        margins = self._margins(breakdown.whole[0].measures)
        comparisons = Comparisons.of(breakdown, list(kinds), reference, margins)
        leading, first = _leading(breakdown, reference), next(iter(kinds))
        lead = f"The {leading[0].measures[first].noun} of {leading[0].label} is "
        own = Sentence(lead, leading[0].cell(first), ".", confidence=context.confidence)
        return Result(
            breakdown.values | comparisons.values,
            _tables(comparisons, settings),
            [*breakdown.notes(), *comparisons.notes, *cutoffs.flattery(settings)],
            comparisons.findings(*([] if comparisons.score_findings() else [own])),
            [*cutoffs.sentences(settings), *comparisons.methods()],
            (comparisons, margins),
            [part.headline(name) for name in kinds for part in leading],
        )

    def _estimate(self, breakdown: Breakdown, kinds: dict[str, type[Measure]]) -> list[cutoffs.Setting]:
        """Every measure of every part. It gives the scores' cut-offs, if a measure needs them."""
        needs_cutoff = any(issubclass(each, CellMeasure) for each in kinds.values())
        settings = {
            each.score: cutoffs.settle(each.binary, self.cutoff) for each in breakdown.whole if needs_cutoff
        }
        for part in breakdown:
            setting = settings.get(part.score)
            for name, kind in kinds.items():
                measures.estimate(part, name, kind, setting.cutoff if setting else None)
            if setting:
                part.values.update(
                    threshold=part.score.stored(setting.cutoff), chosen_from_data=setting.from_rows
                )
        return list(settings.values())

    def _reference(self, breakdown: Breakdown) -> Part | None:
        parts = {key(each.score.name): each for each in breakdown.whole}
        if self.reference is not None and key(self.reference) not in parts:
            remedy = suggest(self.reference, (each.score.name for each in breakdown.whole), "scores")
            raise SpecError(f"{quote(self.reference)} is not among this job's scores. {remedy}", "reference")
        return None if self.reference is None else parts[key(self.reference)]

    def _margins(self, known: dict[str, Measure]) -> dict[str, float]:
        mistakes = []
        for name in self.margin:
            if key(name) not in known:
                problem = (
                    f"{quote(name)} is not among this job's `measures`. {suggest(name, known, 'measures')}"
                )
                mistakes.append(SpecError(problem, "margin", name))
            elif not known[key(name)].better:
                problem = f"Neither a higher nor a lower {known[key(name)].noun} is always better"
                mistakes.append(SpecError(f"{problem}, so it has no margin. Remove it.", "margin", name))
        raise_all(mistakes)
        return {key(name): size for name, size in self.margin.items()}

    def charts(self, result: Result, palette: Palette) -> list[Figure]:
        comparisons, margins = result.details
        breakdown: Breakdown = comparisons.breakdown
        names, caption = list(breakdown.whole[0].measures), "Dots are estimates and bars their intervals."
        charts = {name: figures.by_score(breakdown, name, palette) for name in names}
        made = [
            Figure("The estimates", caption, charts, shown=bool(breakdown.whole[1:]) or not breakdown.groups)
        ]
        if comparisons.scores:
            families = {
                name: [each for each in comparisons.scores if each["measure"] == name] for name in names
            }
            charts = {
                f"differences-{name}": figures.differences(comparisons, own, margins.get(name))
                for name, own in families.items()
            }
            margin = (
                " A score is non-inferior if its bar stays on the good side of the triangle."
                if margins
                else ""
            )
            made.append(Figure("Differences between scores", figures.DIFFERENCES + margin, charts))
        if breakdown.groups:
            charts = {
                f"groups-{name}": figures.by_group(breakdown, breakdown.whole, name, palette)
                for name in names
            }
            overall = "" if breakdown.whole[1:] else " Grey marks the value for all rows together."
            made.append(Figure(f"The estimates by {breakdown.by}", caption + overall, charts))
        return made


def _leading(breakdown: Breakdown, reference: Part | None) -> list[Part]:
    """The best score on the first measure, beside the reference or else the second best."""
    name, measure = next(iter(breakdown.whole[0].measures.items()))
    others = [each for each in breakdown.whole if each is not reference]
    others.sort(key=lambda each: -measure.better * (each.values[name] or 0) if measure.better else 0)
    return [*others[:1], reference] if reference else others[:2]


def _tables(comparisons: Comparisons, settings: Sequence[cutoffs.Setting]) -> list[Table]:
    breakdown = comparisons.breakdown
    titles = {name: each.title for name, each in breakdown.whole[0].measures.items()}
    made = [_card(breakdown, titles, settings), *tables.of_folds(breakdown), *tables.of_scores(comparisons)]
    if breakdown.groups:
        made += tables.of_groups(comparisons, tables.by_group(breakdown, "The measures", titles))
    return made


def _card(breakdown: Breakdown, titles: dict[str, str], settings: Sequence[cutoffs.Setting]) -> Table:
    """Whichever are fewer, the measures or the scores, run across."""
    intervals = f"with {level(breakdown.confidence)} intervals"
    rows: list[list[Cell]] = [["Cut-off", *map(cutoffs.cell, settings)]] if settings else []
    rows += [[title, *(each.cell(name) for each in breakdown.whole)] for name, title in titles.items()]
    grid: list[list[Cell]] = [["Measure", *(each.label for each in breakdown.whole)], *rows]
    if len(breakdown.whole) > max(3, len(rows)):
        grid = [list(column) for column in zip(["Score", *grid[0][1:]], *rows, strict=True)]
    return Table("measures", f"The measures, {intervals}", list(map(str, grid[0])), grid[1:], leads=True)
