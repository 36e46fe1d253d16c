"""The fitted Gaussian classifier: its errors, its regions and each row's likelihoods."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from rocreport.base.names import listing
from rocreport.base.notes import Note
from rocreport.base.words import Unit
from rocreport.jobs.gaussian_classifier.wording import GaussianDetails
from rocreport.jobs.shared.curves import confusion_frame, confusion_values
from rocreport.jobs.shared.models.plane import Plane, border_frame
from rocreport.jobs.shared.parts import estimate_record, keyed
from rocreport.results.result import Result
from rocreport.results.theory import PlaneView
from rocreport.results.tidy import Tidy, estimates_frame, exact_records, frame
from rocreport.sources.study.dataset import Labelled
from rocreport.stats.arrays import Floats, Ints
from rocreport.stats.intervals.estimator import Estimator, Measured
from rocreport.stats.measures.share import Share
from rocreport.theory.gaussian import Gaussians

MOST_ROWS = 1000
# The borders run to the edge of the chart, which lies just beyond the outermost rows.
_SINGLE_ROWS = ("points", "likelihoods", "borders", "regions")
_FORMS = {
    "full": "its own covariance matrix",
    "pooled": "a pooled covariance matrix",
    "diagonal": "its own diagonal covariance matrix",
}


@dataclass(frozen=True)
class GaussianFit:
    """`logs` are the rows' log likelihoods, and `left_out` the leave-one-out ones, if those exist.

    The results name the classes as the data do, and the frames by their `class_titles`.
    """

    data: Labelled
    titles: list[str]
    x: Floats
    model: Gaussians
    priors: list[float]
    logs: Floats
    left_out: Floats | None
    estimator: Estimator
    class_titles: list[str]
    unit: Unit

    @cached_property
    def called(self) -> Ints:
        return self._best(self.logs)

    def _best(self, logs: Floats) -> Ints:
        return np.asarray((logs + np.log(self.priors)).argmax(axis=1))

    def decide(self, features: list[int], x: Floats) -> Ints:
        """The class that is called for each row of x, from these features alone."""
        return self._best(self.model.over(features).log_likelihood(x))

    @cached_property
    def shown(self) -> Ints:
        """The rows that are listed and drawn."""
        return np.unique(np.linspace(0, len(self.x) - 1, min(len(self.x), MOST_ROWS)).round().astype(int))

    def result(self, pair: list[int], priors: str, scale: str) -> Result:
        """`pair` has the one or two features to draw, and `priors` is observed, equal or given."""
        names, classes, model, sample = self.data.names, self.data.classes, self.model, self.data.sample
        weights = np.ones(len(classes), np.int64) if self.data.weights is None else self.data.weights
        confusion: Any = np.zeros((len(names), len(names)), weights.dtype)
        np.add.at(confusion, (classes, self.called), weights)
        fitted = {
            name: {"prior": self.priors[at], "mean": model.means[at], "covariance": model.covariances[at]}
            for at, name in enumerate(names)
        }
        counts: dict[str, Any] = {"n": sample.count(np.ones(len(classes), bool))}
        values, records = {"classes": fitted, "confusion": confusion_values(names, confusion)}, []
        unseen = None if self.left_out is None else self._best(self.left_out) != classes
        for prefix, wrong in (("", self.called != classes), ("leave_one_out_", unseen)):
            subject = None if wrong is None else Share("Error rate").of(wrong, sample)
            rate = self.estimator.of(subject) if subject else Measured(None)
            counts[f"{prefix}errors"] = None if wrong is None else sample.count(wrong)
            values |= keyed(f"{prefix}error_rate", rate)
            records.append(estimate_record(f"{prefix}error_rate", rate))
        view, frames = self._regions(pair)
        frames |= self._rows(pair) | {
            "confusion": confusion_frame(self.class_titles, confusion),
            "classes": self._classes(),
        }
        estimates = estimates_frame([*records, *exact_records(counts)])
        tidy = Tidy(
            estimates,
            frames,
            confidence=self.estimator.confidence,
            weighted=confusion.dtype.kind == "f",
            class_titles=dict(zip(names, self.class_titles, strict=True)),
        )
        details = GaussianDetails(
            self.titles, [self.titles[at] for at in pair], model.form, view, len(self.x), scale
        )
        return Result(
            values | counts,
            notes=self._notes(),
            methods=self._methods(priors),
            details=details,
            tidy=tidy,
            single_rows=_SINGLE_ROWS,
        )

    def _classes(self) -> pl.DataFrame:
        """A row for each feature and class."""
        names, sds = self.class_titles, np.sqrt(self.model.covariances.diagonal(axis1=1, axis2=2))
        keys = {"feature": np.repeat(self.titles, len(names)), "class": names * len(self.titles)}
        means = self.model.means.T.ravel()
        return frame(**keys, prior=self.priors * len(self.titles), mean=means, sd=sds.T.ravel())

    def _regions(self, pair: list[int]) -> tuple[PlaneView, dict[str, pl.DataFrame]]:
        """The decision regions over the features in `pair`. With one, the y axis lists the classes."""
        names, titles, values = self.class_titles, [self.titles[at] for at in pair], self.x[:, pair]
        margin = 0.06 * np.ptp(values, axis=0)
        box = np.array([values.min(axis=0) - margin, values.max(axis=0) + margin])
        if pair[1:]:
            plane = Plane(titles, names, self.model.over(pair).bells, self.priors, box=box)
            return plane.view(), plane.frames()
        corners = np.c_[box, [-0.5, len(names) - 0.5]]
        view = PlaneView([*titles, "True class"], list(map(tuple, corners.T.tolist())), names)
        borders = border_frame(names, lambda points: self.decide(pair, points[:, :1]), corners)
        return view, {"borders": borders}

    def _rows(self, pair: list[int]) -> dict[str, pl.DataFrame]:
        """The frames `points` and `likelihoods`, which hold single rows."""
        names, shown = pl.Series(self.class_titles), self.shown
        numbers, classes = self.data.row_numbers[shown], self.data.classes[shown]
        place = {"x": self.x[shown, pair[0]], "y": self.x[shown, pair[1]] if pair[1:] else classes}
        under = {
            "class": names[np.tile(np.arange(len(names)), len(shown))],
            "log_likelihood": self.logs[shown].ravel(),
        }
        points = frame(row=numbers, **{"class": names[classes]}, called=names[self.called[shown]], **place)
        return {"points": points, "likelihoods": frame(row=numbers.repeat(len(names)), **under)}

    def _notes(self) -> list[Note]:
        if self.left_out is not None:
            return []
        cause = f"Leaving one {self.unit.one} out makes a covariance singular"
        if self.data.sample.cluster is not None:
            cause = f"One {self.unit.one} that is left out would leave the rest of its cluster in the fit"
        return [Note("leave-one-out-undefined", f"{cause}, so there is no leave-one-out error.")]

    def _methods(self, priors: str) -> list[str]:
        told = [
            f"A multivariate normal with {_FORMS[self.model.form]} (unbiased) was fitted to each of "
            f"{len(self.data.names)} classes on {listing(self.titles)}.",
            f"The decision was the class with the largest posterior, under {priors} priors.",
        ]
        if self.left_out is not None:
            told.append(
                "Leave-one-out refitted the means and covariances and held the priors fixed "
                "(Lachenbruch and Mickey, 1968)."
            )
        return [
            *told,
            f"The intervals allow for the sampling of the {self.unit} that were judged, but not of the fit.",
        ]
