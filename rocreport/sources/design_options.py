"""What a spec can say about how a study was made, and how its scores are used."""

from rocreport.base.options import Options


class ScoreUse(Options):
    """The options of a score that bear on its analysis rather than on its reading."""


class DesignOptions(Options):
    """The options of a source that say how its rows were sampled and followed."""
