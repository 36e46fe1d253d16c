"""Kept until the histogram no longer calls it: the source now gives this note."""

from rocreport.base.notes import Note
from rocreport.sources.dataset import Dataset


def ungrouped(table: Dataset, by: str) -> list[Note]:
    return []
