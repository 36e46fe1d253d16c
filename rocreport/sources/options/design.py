"""What a spec can say about how a study was made, and how its scores are used."""

from typing import Self

from pydantic import model_validator

from rocreport.base.options import Name, Names, Options, Positive
from rocreport.sources.options.cutoff import Cutoff


class ScoreUse(Options):
    """The options of a score that bear on its analysis rather than on its reading."""

    cutoff: Cutoff | None = None
    """This score's own cut-off, used when a job gives none."""
    indeterminate: Names | None = None
    """Values that are neither result. Their rows stay out of the rates, and are counted."""


class DesignOptions(Options):
    """The options of a source that say how its rows were sampled and followed."""

    weight: Name | None = None
    """A column of sampling weights, on any scale. Unlike `count`, they add no information."""
    cluster: Name | None = None
    """The column that names the independent unit: a patient, site or user."""
    strata: Name | None = None
    """The column that names groups which were sampled separately."""
    fold: Name | None = None
    """The column that names each row's cross-validation fold."""
    time: Name | None = None
    """The column with the time of the event, or the last time that none had happened."""
    horizon: Positive | None = None
    """With `time`: the outcome is the positive event at or before this time."""
    competing: Names | None = None
    """With `time`: labels of events that end follow-up, and count as negative."""

    @model_validator(mode="after")
    def _follow_up_is_whole(self) -> Self:
        if self.time is not None and self.horizon is None:
            raise ValueError("`time` needs a `horizon`. Add the time by which the event is predicted.")
        if self.time is None and (self.horizon is not None or self.competing):
            given = "competing" if self.horizon is None else "horizon"
            raise ValueError(f"`{given}` needs `time`. Add it, with the column of follow-up times.")
        return self
