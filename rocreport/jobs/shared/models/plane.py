"""Normal classes in the plane, and the frames of their regions, contours and points."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from rocreport.results.explorer import Explorer
from rocreport.results.theory import MOST_NAMED, REJECT, PlaneView
from rocreport.results.tidy import frame
from rocreport.sources.models.model import Space
from rocreport.stats.arrays import Floats, Ints
from rocreport.theory import borders, regions
from rocreport.theory.bell import Bell, log_densities

# The contours enclose these shares of a class.
_CONTOURS = (0.5, 0.9)
_ON_A_CONTOUR, _SAMPLED = 20, 240


def correlation(bell: Bell) -> float:
    return float(bell.covariance[0, 1] / bell.sd.prod())


def overhung(corners: Floats) -> Floats:
    """The frame with a small margin. Regions are traced out to it, to hide their closing edges."""
    margin = 0.02 * (corners[1] - corners[0])
    return np.asarray(corners + np.array([-margin, margin]))


def border_frame(names: Sequence[str], decide: Callable[[Floats], Ints], corners: Floats) -> pl.DataFrame:
    """Each decision's rings in one path. After each, a row with ring -1 returns to where the path began."""
    starts: dict[int, Floats] = {}
    columns = []
    for index, (k, ring) in enumerate(borders.outlines(decide, overhung(corners))):
        path = np.r_[ring, starts.setdefault(k, ring[:1])]
        columns.append(np.c_[np.full(len(path), k), np.r_[np.full(len(ring), index), -1], path])
    k, ring, x, y = np.concatenate(columns).T
    return frame(decision=pl.Series([*names, REJECT])[k.astype(int)], ring=ring.astype(int), x=x, y=y)


@dataclass(frozen=True)
class Plane:
    """Classes in the plane. `loss[true, decided]` may have a column for rejection. `box` sets the frame."""

    titles: Sequence[str]
    names: Sequence[str]
    bells: list[Bell]
    priors: Sequence[float]
    loss: Floats | None = None
    at: Sequence[Sequence[float]] = ()
    box: Floats | None = None

    @classmethod
    def of(
        cls,
        space: Space,
        at: Sequence[int],
        names: Sequence[str],
        priors: Sequence[float],
        loss: Floats | None,
    ) -> "Plane":
        titles = [feature.title for feature in space.features]
        return cls(titles, names, [space.bells[k] for k in at], priors, loss)

    @cached_property
    def corners(self) -> Floats:
        """The lower left and upper right corner. Axes of like size get one scale, so that angles are true."""
        if self.box is not None:
            return self.box
        reach = np.array([bell.mean + side * 2.7 * bell.sd for bell in self.bells for side in (-1, 1)])
        low, high = reach.min(axis=0), reach.max(axis=0)
        near = [point for point in np.array(self.at) if (np.abs(point - (low + high) / 2) < high - low).all()]
        low, high = np.min([low, *near], axis=0), np.max([high, *near], axis=0)
        half = 0.53 * (high - low)
        half = np.full(2, half.max()) if half.max() < 2.5 * half.min() else half
        return np.array([(low + high) / 2 - half, (low + high) / 2 + half])

    def over(self, axes: list[int]) -> "Plane":
        """The marginal distributions along two axes, for classes with more dimensions."""
        bells = [Bell(bell.mean[axes], bell.covariance[np.ix_(axes, axes)]) for bell in self.bells]
        return replace(self, titles=[self.titles[at] for at in axes], bells=bells)

    def decide(self, points: Floats) -> Ints:
        return regions.decisions(log_densities(self.bells, points) + np.log(self.priors)[:, None], self.loss)

    def view(self, explorer: Explorer | None = None) -> PlaneView:
        rejects = self.loss is not None and self.loss.shape[1] > len(self.names)
        domains = list(map(tuple, self.corners.T.tolist()))
        return PlaneView(self.titles, domains, self.names, rejects, explorer)

    def frames(self, seed: int | None = None) -> dict[str, pl.DataFrame]:
        """Borders, means and contours. With a seed, also a sample of the classes and the points of `at`."""
        classes, (low, high) = np.arange(len(self.names)), self.corners
        turns = np.linspace(0, 2 * math.pi, _ON_A_CONTOUR, endpoint=False)
        share, k, turn = np.reshape(np.meshgrid(_CONTOURS, classes, turns, indexing="ij"), (3, -1))
        radius = np.sqrt(-2 * np.log(1 - share))
        contours = self._placed(k.astype(int), radius * np.cos(turn), radius * np.sin(turn))
        frames = {
            "borders": border_frame(self.names, self.decide, self.corners),
            "means": self._placed(classes, *np.zeros((2, len(classes)))),
            "contours": contours.with_columns(share=share) if len(classes) <= MOST_NAMED else frame(),
        }
        if seed is not None:
            sampled = classes.repeat(np.ceil(_SAMPLED * np.array(self.priors)).astype(int))
            u, v = np.random.default_rng(seed).normal(size=(2, len(sampled))).round(2)
            x, y = np.reshape([at for at in self.at if ((low < at) & (at < high)).all()], (-1, 2)).T
            frames |= {"points": self._placed(sampled, u, v), "worked": frame(x=x, y=y)}
        return frames

    def _placed(self, classes: Ints, u: Floats, v: Floats) -> pl.DataFrame:
        """Maps standard normal points (u, v) into their classes. The explorer redoes this from u and v."""
        parameters = np.array([[*bell.mean, *bell.sd, correlation(bell)] for bell in self.bells])
        x, y, sx, sy, rho = parameters[classes].T
        place = {"x": x + sx * u, "y": y + sy * (rho * u + np.sqrt(1 - rho**2) * v)}
        return frame(**{"class": pl.Series(self.names)[classes]}, **place, u=u, v=v)
