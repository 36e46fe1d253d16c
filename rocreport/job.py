"""The plugin contract.

A kind is a subclass of Job with an entry point in the group `rocreport.jobs`, and a measure a subclass of
Measure with one in `rocreport.measures`.
"""

from rocreport.base.errors import SpecError
from rocreport.base.notes import Note
from rocreport.charts.palette import Palette
from rocreport.jobs.shared.breakdown import Breakdown
from rocreport.jobs.shared.contract import Context, GroupedJob, Job, ScoredJob
from rocreport.results.result import Figure, Result
from rocreport.results.table import Table
from rocreport.results.text import Estimate, Headline, Sentence
from rocreport.stats.cases import Influence
from rocreport.stats.measures.base import CellMeasure, MeanLoss, Measure

__all__ = [
    "Breakdown",
    "CellMeasure",
    "Context",
    "Estimate",
    "Figure",
    "GroupedJob",
    "Headline",
    "Influence",
    "Job",
    "MeanLoss",
    "Measure",
    "Note",
    "Palette",
    "Result",
    "ScoredJob",
    "Sentence",
    "SpecError",
    "Table",
]
