"""A job's shared result in the study's own words. The exact result keeps the data's spellings."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from rocreport.base.words import Outcome
from rocreport.job import Job
from rocreport.jobs.shared.contract import WithGroups
from rocreport.results.result import Result
from rocreport.results.tidy import Tidy
from rocreport.sources.catalog import Catalog
from rocreport.sources.study import outcome
from rocreport.sources.study.dataset import Dataset

# The columns of any frame that name a class.
_CLASSES = ("class", "true_class", "called")
# By frame, the columns beside `group` that name a group.
_OTHER_GROUPS = {"group_comparisons": ("a", "b"), "gaps": ("highest", "lowest")}


def in_words(job: Job, result: Result, catalog: Catalog) -> Result:
    """Gives groups and classes their titles. A model, and a result with `class_titles`, has the latter."""
    if not result.sources:
        return result
    source, tidy = catalog.get(result.sources[0].source), result.tidy
    tidy = replace(tidy, unit=source.plan.unit, outcome=Outcome(tidy.positive, tidy.negative))
    if isinstance(source, Dataset):
        by = job.by if isinstance(job, WithGroups) else None
        groups = {name: source.group_title(by, name) for name in tidy.groups} if by else {}
        if tidy.positive:
            tidy = replace(tidy, outcome=(named := outcome.of(source.plan, source.sides())))
            classes = {tidy.positive: named.positive, tidy.negative: named.negative}
        else:
            classes = dict(tidy.class_titles) or source.plan.class_titles(_classes_in(tidy))
        merged = [source.group_title(by, name) for name in result.merged_groups] if by else []
        return replace(result, tidy=_renamed(tidy, groups, classes), merged_groups=merged)
    tidy = replace(tidy, class_titles=source.plan.class_titles(source.names))
    return replace(result, tidy=tidy)


def _classes_in(tidy: Tidy) -> list[str]:
    columns = (rows[name] for rows in tidy.frames.values() for name in _CLASSES if _has_text(rows, name))
    return list(dict.fromkeys(name for column in columns for name in column.drop_nulls().unique().sort()))


def _has_text(rows: pl.DataFrame, column: str) -> bool:
    return rows.schema.get(column) == pl.String


def _renamed(tidy: Tidy, groups: Mapping[str, str], classes: Mapping[str, str]) -> Tidy:
    def rename(rows: pl.DataFrame, name: str = "") -> pl.DataFrame:
        of_groups = ("group", *_OTHER_GROUPS.get(name, ()))
        of_classes = () if tidy.class_titles else _CLASSES
        titles = dict.fromkeys(of_groups, groups) | dict.fromkeys(of_classes, classes)
        return rows.with_columns(
            pl.col(column).replace(names)
            for column, names in titles.items()
            if names and _has_text(rows, column)
        )

    return replace(
        tidy,
        estimates=rename(tidy.estimates),
        frames={name: rename(rows, name) for name, rows in tidy.frames.items()},
        groups=[groups.get(name, name) for name in tidy.groups],
        group_titles=groups,
        class_titles=classes,
        positive=tidy.outcome.positive,
        negative=tidy.outcome.negative,
    )
