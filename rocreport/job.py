"""The plugin contract. A kind is a subclass of Job with an entry point in the group `rocreport.jobs`."""

from rocreport.base.errors import SpecError
from rocreport.base.notes import Note
from rocreport.charts.palette import Palette
from rocreport.document.result import Estimate, Figure, Headline, Result, Sentence, Table
from rocreport.kit.contract import Context, Job, ScoredJob

__all__ = [
    "Context",
    "Estimate",
    "Figure",
    "Headline",
    "Job",
    "Note",
    "Palette",
    "Result",
    "ScoredJob",
    "Sentence",
    "SpecError",
    "Table",
]
