"""What the frames of a model's classes stand for, on a line or in the plane."""

from collections.abc import Sequence
from dataclasses import dataclass

from rocreport.results.explorer import Explorer

# The decision to make none, where a frame otherwise names a class.
REJECT = "(reject)"
# More classes than this get neither bars nor a legend, since their colours repeat. Tooltips name them.
MOST_NAMED = 12


@dataclass(frozen=True)
class NumberLine:
    """Classes along one `axis`. `weighted` densities are times their priors.

    Its frames are `regions`, `densities` and any of `errors`, `posterior`, `risk` and `ratio`. A frame whose
    name ends in `_at` has the values at the spec's points. `hidden` spells what lies too far out to draw.
    """

    axis: str
    names: Sequence[str]
    rejects: bool
    discrete: bool
    has_bars: bool
    two_bells: bool
    weighted: bool
    domain: tuple[float, float]
    hidden: Sequence[str]
    explorer: Explorer | None

    @property
    def is_crowded(self) -> bool:
        return len(self.names) > MOST_NAMED

    @property
    def height_title(self) -> str:
        height = "Probability" if self.discrete else "Density"
        return f"{height} × prior" if self.weighted else height


@dataclass(frozen=True)
class PlaneView:
    """Classes over two features, each with its title and its range.

    Its frames are `borders`, `means`, `contours` and `points`, and `worked` for the spec's points.
    """

    titles: Sequence[str]
    domains: Sequence[tuple[float, float]]
    names: Sequence[str]
    rejects: bool = False
    explorer: Explorer | None = None
