"""The histogram job's findings, notes, tables and methods."""

from itertools import pairwise

from rocreport.base.names import plural
from rocreport.base.numbers import digits_apart, exact, number
from rocreport.job import Headline, Note, Sentence, Table
from rocreport.jobs.histogram.analysis import Analysis
from rocreport.results.result import Cell, Formatted
from rocreport.stats.arrays import Floats

_TITLES = {"sturges": "Sturges", "scott": "Scott", "freedman_diaconis": "Freedman–Diaconis"}
_FORMULAS = {
    "sturges": "Sturges' rule, k = ⌈log₂ n + 1⌉ (Sturges, 1926)",
    "scott": "Scott's rule, h = 3.5 s / ∛n (Scott, 1979)",
    "freedman_diaconis": "the rule h = 2 IQR / ∛n (Freedman and Diaconis, 1981)",
}
# A table of more cells than this stays off the page.
_MOST_CELLS = 20_000


def title(found: Analysis, rule: str) -> str:
    if rule.startswith("width"):
        return f"Bins {exact(found.rules[rule].width)} wide"
    return _TITLES.get(rule) or plural(int(rule), "bin")


def spell(found: Analysis, value: float) -> str:
    """A value in as many digits as the column's spread calls for."""
    ends = found.whole.values[[0, -1]]
    return number(float(value), digits_apart(ends, ends[1] - ends[0], 4))


def spans(found: Analysis, edges: Floats) -> list[str]:
    digits = digits_apart(edges[[0, -1]], min(edges[-1] - edges[0], 100 * (edges[1] - edges[0])), 4)
    return [f"{low} to {high}" for low, high in pairwise(number(each, digits) for each in edges.tolist())]


def headlines(found: Analysis) -> list[Headline]:
    """A median that pools groups would describe none of them."""
    if found.score.levels or found.groups:
        return []
    median = found.values["median"]
    return [Headline("Median", Formatted(median, spell(found, median)), found.score.title)]


def findings(found: Analysis) -> list[Sentence]:
    def said(value: float) -> str:
        return found.score.levels[round(value)] if found.score.levels else spell(found, value)

    whole, title = found.whole, found.score.title
    low, lower, median, upper, high = map(said, (whole.values[0], *whole.quartiles, whole.values[-1]))
    middle = "weighted median" if found.is_weighted else "median"
    told = [
        f"{title} has a {middle} of {median}, with the middle half from {lower} to {upper}.",
        f"Its {plural(whole.size, 'value')} run from {low} to {high}.",
    ]
    medians = sorted((each.quartiles[1], name) for name, each in found.groups.items() if each.size)
    if medians[1:]:
        least, most = (f"{said(value)} ({name})" for value, name in (medians[0], medians[-1]))
        told.insert(0, f"By {found.by}, the {middle} of {title} runs from {least} to {most}.")
    return [Sentence(each) for each in told]


def notes(found: Analysis) -> list[Note]:
    name = found.score.title
    made = [
        Note(
            "bins-fallback",
            f"The {_TITLES[rule]} rule gives {each.fallback} for {name}, so Sturges' stands in.",
        )
        for rule, each in found.rules.items()
        if each.fallback
    ]
    if any(each.whole_numbers for each in found.rules.values()):
        made.append(Note("bins-whole-numbers", f"{name} holds whole numbers, so no bin is narrower than 1."))
    if found.n_dropped:
        rows = plural(found.n_dropped, "row")
        made.append(Note("rows-dropped", f"{name}: left out {rows} with a missing or infinite value."))
    return made


def methods(found: Analysis) -> list[str]:
    ways = dict.fromkeys(
        _FORMULAS.get("sturges" if each.fallback else rule, "the spec") for rule, each in found.rules.items()
    )
    values = (
        f"{plural(found.whole.size, 'value')} of {found.score.title} ({found.n_dropped or 'none'} left out)"
    )
    told = [
        f"The {values} were put into equal bins, each closed on the left, and drawn as densities.",
        f"The bins were set by {'; by '.join(ways)}.",
    ]
    if found.overlay == "kde":
        rule = (
            exact(found.bandwidth)
            if found.bandwidth
            else "0.9 min(sd, IQR / 1.34) n^(−1/5) (Silverman, 1986)"
        )
        told.append(f"The curve is a density estimate from normal kernels of bandwidth {rule}.")
    elif found.overlay:
        told.append("The curve is the normal with the same mean and standard deviation (n − 1).")
    if found.is_weighted:
        told.append(f"In these rules, n was Kish's effective size, {number(found.whole.worth)}.")
    return told


def tables(found: Analysis) -> list[Table]:
    summary: list[list[Cell]] = []
    detail: list[list[Cell]] = []
    groups = found.values.get("groups", {})
    for rule, binning in found.rules.items():
        name, own = title(found, rule), found.values["rules"][rule]
        summary.append([name, binning.rule_width or binning.width, own["bins"], binning.width])
        counts = (each["rules"][rule]["counts"] for each in groups.values())
        columns = spans(found, binning.edges), own["counts"], own["density"], *counts
        detail += ([name, *row] for row in zip(*columns, strict=True))
    heads = ["Rule", "Bin", "Weight" if found.is_weighted else "Rows", "Density", *groups]
    return [
        Table(
            "rules", "What each rule gives", ["Rule", "Width asked for, h", "Bins, k", "Width drawn"], summary
        ),
        Table("bins", "Every bin", heads, detail, folded=True, shown=len(detail) * len(heads) <= _MOST_CELLS),
    ]
