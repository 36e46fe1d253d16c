"""What a shared Table 1 merges or withholds, so that no small count can be read or worked out from it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from rocreport.base.names import AND_OTHERS, key, listing
from rocreport.jobs.participants.cohort import Cohort
from rocreport.jobs.participants.reading import Variable
from rocreport.sources.cells.categories import Categories
from rocreport.sources.study.privacy.shared_table import SharedTable
from rocreport.stats.arrays import Floats, Ints, Mask
from rocreport.theory.values import Values

OTHER_VALUES = "Other values"


def _are_few(counts: Floats, min_rows: int) -> Mask:
    return (counts > 0) & (counts < min_rows)


def _is_on_grid(cohort: Cohort, variable: Variable) -> bool:
    """Whether other jobs show the column's counts between cut-offs, which this table must not split."""
    table = cohort.table
    if not isinstance(table, SharedTable):
        return False
    drawn = ((request.table.origin, key(request.score.name)) for request in table.grids.used)
    return (table.origin, key(variable.name)) in drawn


def merged(cohort: Cohort, variable: Variable) -> Variable:
    """The variable as it may be shown: rare categories merged, and no mean, which would give their counts."""
    if (values := variable.categories) is None or cohort.table.min_rows == 1:
        return variable
    shown = _in_steps(cohort, variable, values) if _is_on_grid(cohort, variable) else values
    shown = _without_rare(cohort, shown)
    return replace(variable, numbers=None, categories=shown, is_merged=shown.titles != values.titles)


def _without_rare(cohort: Cohort, values: Categories) -> Categories:
    """The rare categories become one. If that is still rare, it joins a neighbour or the smallest other."""
    totals, min_rows = cohort.tally(values.codes, len(values.names)).sum(axis=1), cohort.table.min_rows
    if not (rare := np.flatnonzero(totals < min_rows).tolist()):
        return values
    common = np.flatnonzero(totals >= min_rows).tolist()
    blocks, titles = [[at] for at in common], [values.titles[at] for at in common]
    if totals[rare].sum() >= min_rows or not common:
        return _regrouped(values, [*blocks, rare], [*titles, OTHER_VALUES])
    distances = [abs(at - rare[0]) if values.ordered else totals[at] for at in common]
    joined = int(np.argmin(distances))
    blocks[joined] += rare
    titles[joined] += AND_OTHERS
    return _regrouped(values, blocks, titles)


def _regrouped(values: Categories, blocks: Sequence[Sequence[int]], titles: Sequence[str]) -> Categories:
    """Merges each block of codes into one category, which takes its title as its name."""
    codes = np.full(len(values.names) + 1, -1, np.int32)
    for at, block in enumerate(blocks):
        codes[block] = at
    names: list[str] = []
    for title in titles:
        while title in names:
            title += "*"
        names.append(title)
    return replace(values, codes=codes[values.codes], names=names, titles=names)


def _in_steps(cohort: Cohort, variable: Variable, values: Categories) -> Categories:
    """A score's categories, merged unless a cut-off parts them on the curve of all rows and of each group."""
    # Groups by label need no curves of their own, since that of all rows counts each class.
    views = () if cohort.is_by_label and not cohort.table.plan.time else cohort.groups.values()
    curves = [view.shown(variable.score).counts for view in (cohort.table, *views)]
    keys = reduce(np.intersect1d, (curve.keys[:-1] for curve in curves))
    numbers = cohort.table.columns.values(cohort.rows, variable.score)
    blocks: dict[object, list[int]] = {}
    for code in range(len(values.names)):
        number = numbers[np.argmax(values.codes == code)]
        step = values.names[code] if np.isnan(number) else np.searchsorted(keys, -curves[0].sign * number)
        blocks.setdefault(step, []).append(code)
    titles = [listing((values.titles[code] for code in block), "or") for block in blocks.values()]
    return _regrouped(values, list(blocks.values()), titles)


def hidden_cells(counts: Floats, min_rows: int) -> Mask:
    """The cells to withhold: a block of some categories by some parts that holds every small count.

    The table's totals give away the block's row and column sums, so it grows until none of those is small.
    """
    small = _are_few(counts, min_rows) & (min_rows > 1)
    categories, parts = np.asarray(small.any(axis=1)), np.asarray(small.any(axis=0))
    while _widen(counts, categories, parts, min_rows) or _widen(counts.T, parts, categories, min_rows):
        pass
    return np.outer(categories, parts)


def _widen(counts: Floats, rows: Mask, columns: Mask, min_rows: int) -> bool:
    """Adds a column to the block if a row's sum is small, and returns whether it did.

    It takes the smallest column in which such a row has cases or, failing that, the smallest of all.
    """
    short = rows & _are_few(counts[:, columns].sum(axis=1), min_rows)
    if not short.any() or columns.all():
        return False
    order: Ints = np.lexsort((counts.sum(axis=0), ~counts[short].any(axis=0), columns))
    columns[order[0]] = True
    return True


def hidden_means(cohort: Cohort, numbers: Floats) -> tuple[bool, Mask]:
    """Whether to withhold the mean and SD of all cases, and the same for each part.

    Subtracting the shown parts from the whole gives the hidden ones together, so their union must be safe.
    """
    min_rows, sizes = cohort.table.min_rows, cohort.sizes(~np.isnan(numbers))
    if min_rows == 1:
        return False, np.zeros(len(sizes), bool)

    def discloses(parts: Mask) -> bool:
        copies = cohort.values(numbers, parts[cohort.parts], weighted=False)
        return any(_moments_disclose(values, min_rows) for values in copies)

    hidden = np.array([discloses(part) for part in np.eye(len(sizes), dtype=bool)])
    for part in np.argsort(sizes, kind="stable"):
        if not discloses(hidden):
            break
        hidden[part] |= sizes[part] > 0
    return discloses(np.ones_like(hidden)), hidden


def _moments_disclose(values: Values, min_rows: int) -> bool:
    """Whether a mean and an SD would give away a few cases.

    They do if there are only a few, if only a few differ from the commonest value, or if there are at most
    three distinct values, whose counts then follow, and one is rare.
    """
    counts = values.weights
    telling = [values.size, values.size - counts.max(), *(counts if len(counts) <= 3 else ())]
    return bool(_are_few(np.array(telling), min_rows).any())


def hides_quartiles(cohort: Cohort, numbers: Floats, among: Mask, quartiles: Floats) -> bool:
    """Whether an outer quarter has too few cases. Under weights, one case of many can make up a quarter."""
    if (min_rows := cohort.table.min_rows) == 1:
        return False
    outer = (among & (numbers <= quartiles[0]), among & (numbers >= quartiles[2]))
    is_small = cohort.sizes(among & ~np.isnan(numbers)).sum() < 4 * min_rows
    return bool(is_small or any(cohort.sizes(quarter).sum() < min_rows for quarter in outer))
