"""Each column's summaries, overall and in each group, and the sentences on how they were made."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocreport.base.names import AND_OTHERS, is_bare, plural
from rocreport.jobs.participants import withholding
from rocreport.jobs.participants.cohort import Cohort
from rocreport.jobs.participants.reading import Variable
from rocreport.jobs.participants.wording import DIFFERENCE, MOMENTS, QUARTILES
from rocreport.results.result import Result
from rocreport.results.tidy import Record, Tidy, estimates_frame, frame, from_records
from rocreport.sources.cells.categories import Categories
from rocreport.sources.study.design import sampling
from rocreport.sources.study.reporting import data_methods, data_notes, provenance
from rocreport.stats import balance
from rocreport.stats.arrays import Floats
from rocreport.theory.values import Values


def result(cohort: Cohort, variables: Sequence[Variable]) -> Result:
    table, plan = cohort.table, cohort.table.plan
    sizes = cohort.sizes(cohort.everyone)
    totals = _totals(cohort, sizes, "n")
    records = list(totals)
    shown = [withholding.merged(cohort, variable) for variable in variables]
    for variable in shown:
        records += ({"column": variable.name} | record for record in _summaries(cohort, variable))
    columns = frame(
        column=[variable.name for variable in variables],
        title=[variable.score.title for variable in variables],
        unit=[variable.score.unit for variable in variables],
        is_counted=[bool(variable.categories) for variable in variables],
        is_merged=[variable.is_merged for variable in shown],
        decimals=[_decimals(cohort, variable.numbers) for variable in shown],
    )
    groups = frame(group=list(cohort.groups), title=list(_group_titles(cohort)))
    # The dictionary orders the table's categories, and must not change the estimates.
    in_order = sorted(records, key=lambda record: (record.get("column", ""), record.get("category", "")))
    tidy = Tidy(
        estimates_frame([_without(record, "title", "withheld") for record in in_order]),
        {"summaries": from_records(records), "columns": columns, "groups": groups},
        groups=list(cohort.groups),
        by=_by_title(cohort),
        weighted=bool(plan.weight),
        min_rows=table.min_rows,
    )
    # A shared result has only the totals. A page shows a baseline's exact value beside each of these values,
    # and the baseline's cell may have been small.
    values = _nested(records if table.min_rows == 1 else totals)
    counting = list(_counting(cohort))
    data = data_methods.data_sentence(
        table.columns, plan.unit.count(cohort.size), data_methods.unread(table.columns)
    )
    source = provenance.of_columns(table, [variable.score for variable in variables], weighted=False)
    return Result(
        values,
        notes=list(data_notes.in_no_group(table, cohort.by, sizes[-1])),
        methods=[*counting, *_methods(cohort, variables)],
        details=counting,
        tidy=tidy,
        sources=[replace(source, methods=[data, *source.methods])],
    )


def _record(group: str | None, measure: str, value: float | None, withheld: object = False) -> Record:
    shown = None if withheld or value is None or np.isnan(value) else float(value)
    return {"group": group, "measure": measure, "value": shown, "withheld": bool(withheld)}


def _totals(cohort: Cohort, counts: Floats, measure: str) -> list[Record]:
    """Records of a count for all cases and for each group, from that count in each part."""
    pairs = zip([None, *cohort.groups], [counts.sum(), *counts], strict=False)
    return [_record(group, measure, round(count, 9)) for group, count in pairs]


def _summaries(cohort: Cohort, variable: Variable) -> Iterator[Record]:
    """Counted numbers keep their mean and quartiles, so that a check on those still works with few values."""
    if variable.categories:
        yield from _of_categories(cohort, variable.categories)
    if variable.numbers is not None:
        for record in _of_numbers(cohort, variable.numbers):
            if not variable.categories or record["measure"] in MOMENTS + QUARTILES:
                yield record


def _decimals(cohort: Cohort, numbers: Floats | None) -> int:
    """The decimals that give the spread two significant digits, or three from 10 on.

    The spread is the smaller of the SD and the interquartile range, so that outliers do not widen it.
    """
    if numbers is None or not (copies := cohort.values(numbers, cohort.everyone)):
        return 0
    normal, (lower, _, upper) = copies[0].normal, copies[0].quartiles
    spread = min(filter(None, (normal.sd, upper - lower)), default=abs(normal.mean) or 1)
    return 0 if spread >= 100 else max(1, 1 - math.floor(math.log10(spread)))


def _of_numbers(cohort: Cohort, numbers: Floats) -> Iterator[Record]:
    hides_all, hidden = withholding.hidden_means(cohort, numbers)
    moments, decimals = [], _decimals(cohort, numbers)
    for at, group in enumerate([None, *cohort.groups], -1):
        among = cohort.everyone if group is None else cohort.parts == at
        copies = cohort.values(numbers, among)
        in_copies = [(*_moments(values), *values.quartiles) for values in copies] or [(np.nan,) * 5]
        mean, sd, *quartiles = summary = np.mean(in_copies, axis=0)
        moments.append((mean, sd))
        for measure, value in zip(MOMENTS, (mean, sd), strict=True):
            yield _record(group, measure, value, copies and (hides_all if group is None else hidden[at]))
        is_hidden = copies and withholding.hides_quartiles(cohort, numbers, among, summary[2:])
        if cohort.table.min_rows > 1:  # In all its digits, a quartile may be one case's value.
            quartiles = [round(float(value), decimals) for value in quartiles]
        for measure, value in zip(QUARTILES, quartiles, strict=True):
            yield _record(group, measure, value, is_hidden)
    yield from _totals(cohort, cohort.sizes(np.isnan(numbers)), "n_missing")
    if len(cohort.groups) > 1:
        means, sds = np.array(moments[1:]).T
        known = ~np.isnan(sds)
        yield _record(None, DIFFERENCE, balance.of_means(means[known], sds[known]), hidden[:-1].any())


def _moments(values: Values) -> tuple[float, float]:
    return values.normal.mean, values.normal.sd if values.size > 1 else np.nan


def _of_categories(cohort: Cohort, values: Categories) -> Iterator[Record]:
    counts = cohort.tally(values.codes, len(values.names))
    weights = cohort.tally(values.codes, len(values.names), weighted=True)
    hidden = withholding.hidden_cells(counts, cohort.table.min_rows)[:, :-1]
    # All cases come first, and the part that is in no group has no column.
    counts, weights = (np.c_[cells.sum(axis=1), cells[:, :-1]] for cells in (counts, weights))
    totals = weights.sum(axis=0)
    shares = weights / np.where(totals > 0, totals, np.nan)
    for row, (name, title) in enumerate(zip(values.names, values.titles, strict=True)):
        for at, group in enumerate([None, *cohort.groups]):
            is_hidden = group is not None and hidden[row, at - 1]
            for measure, value in (("count", round(counts[row, at], 9)), ("share", shares[row, at])):
                yield _record(group, measure, value, is_hidden) | {"category": name, "title": title}
    yield from _totals(cohort, cohort.sizes(values.codes < 0), "n_missing")
    if len(cohort.groups) > 1:
        difference = balance.of_shares(shares.T[1:][totals[1:] > 0]) if values.names[1:] else None
        yield _record(None, DIFFERENCE, difference, hidden.any())


def _without(record: Record, *names: str) -> Record:
    return {name: value for name, value in record.items() if name not in names}


def _nested(records: Sequence[Record]) -> dict[str, Any]:
    """The records as the results file has them."""
    values: dict[str, Any] = {}
    for record in records:
        measure, value = record["measure"], record["value"]
        path = [] if record["group"] is None else ["groups", record["group"]]
        path += ["columns", record["column"]] if "column" in record else []
        path += [f"{measure}s", record["category"]] if "category" in record else [measure]
        place = values
        for name in path[:-1]:
            place = place.setdefault(name, {})
        is_count = measure in ("n", "n_missing", "count") and value.is_integer()
        place[path[-1]] = int(value) if is_count else value
    return values


def _by_title(cohort: Cohort) -> str:
    """Under follow-up, the label tells how follow-up ended, and not the class at the horizon."""
    if cohort.by is None:
        return ""
    if cohort.table.plan.time and cohort.is_by_label:
        return "status at the end of follow-up"
    return cohort.table.by_title(cohort.by)


def _group_titles(cohort: Cohort) -> Iterator[str]:
    """Each group's title. A bare code such as 1 gets its column's name: "stage = 1"."""
    for view in cohort.groups.values():
        is_code = is_bare(view.title.removesuffix(AND_OTHERS)) and isinstance(cohort.by, str)
        yield f"{view.by_title(view.within[0].by)} = {view.title}" if is_code else view.title


def _counting(cohort: Cohort) -> Iterator[str]:
    """Sentences on what the design means for the counts."""
    plan = cohort.table.plan
    title = plan.dictionary.title
    if plan.repeated_by == "imputation":
        yield (
            f"Each count and summary is the mean over {len(cohort.copies):,} imputations. "
            "Imputed values are included, and do not count as missing."
        )
    elif plan.repeated_by:
        yield f"{plan.unit.heading} count once, however many {plan.repeated_by}s they have."
    elif len(cohort.copies[0]) < len(cohort.rows):
        yield f"{plan.unit.heading} count once, as in the first round of cross-validation."
    if plan.cluster and (count := sampling.occupied_clusters(cohort.table.columns)) < cohort.size:
        clusters = f"{plural(count, 'cluster')} by {title(plan.cluster.name)}"
        yield f"The {plan.unit} form {clusters}. The table describes the {plan.unit}, not the clusters."
    if plan.weight:
        yield f"Counts are unweighted, and all else is weighted by {title(plan.weight.name)}."
    if plan.options.prevalence:
        yield f"The {plan.unit} are described as sampled, without weighting to the stated prevalence."
    if plan.time and cohort.is_by_label:
        yield (
            "The groups tell how follow-up ended, whenever that was, and not the outcome at a fixed time. "
            f"The {plan.unit} without an event were censored, and may have had one since."
        )


def _methods(cohort: Cohort, variables: Sequence[Variable]) -> Iterator[str]:
    yield f"Each characteristic was summarised over the {cohort.table.plan.unit} that have a value of it."
    if not all(variable.categories for variable in variables):
        yield "Standard deviations divide by n − 1, and quartiles were interpolated linearly."
    if len(cohort.groups) > 1:
        which = "the largest pairwise" if len(cohort.groups) > 2 else "the"
        yield (
            f"Groups were compared by {which} absolute standardized difference (Austin, 2009), "
            "in its multivariate form for categories (Yang and Dalton, 2012), and were not tested."
        )
