"""Every model's estimates on all rows and in each group, and each label's differences between models."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rocreport.base import limits
from rocreport.base.errors import SpecError
from rocreport.jobs.multilabel.classifier import Classifier
from rocreport.jobs.multilabel.reading import Reading
from rocreport.jobs.multilabel.thresholds import Thresholds
from rocreport.jobs.shared.comparisons import with_holm
from rocreport.jobs.shared.parts import Split
from rocreport.results.tidy import Record
from rocreport.sources.study.dataset import Dataset
from rocreport.sources.study.grouping import By
from rocreport.sources.study.reporting.data_notes import FEW_EVENTS
from rocreport.stats.intervals.estimator import Estimator
from rocreport.stats.intervals.joint import Difference
from rocreport.stats.measures.base import Measure
from rocreport.stats.multilabel import is_biased
from rocreport.stats.subjects import AnySubject


@dataclass
class MultilabelAnalysis:
    """Computes on creation. `split` then has a part for each model, on all rows and in each group.

    With a `reference`, `differences` has every other model's difference from it, by label and measure.
    """

    estimator: Estimator
    reading: Reading
    kinds: Mapping[str, type[Measure]]
    thresholds: Thresholds | None
    by: By | None
    pool: bool
    reference: int | None
    differences: list[Record] = field(default_factory=list)

    def __post_init__(self) -> None:
        table, reading = self.reading.table, self.reading
        self.rows = reading.rows(table)
        usable = (lambda view: reading.rows(view).sample.size) if self.rows.n_dropped else None
        views = table.groups(self.by, usable) if self.by else {}
        if (count := len(reading.names) * len(reading.scores) * len(views)) > limits.LABELS_IN_GROUPS:
            problem = f"The labels times the models and the groups are {count:,}"
            remedy = "Use fewer groups, or split the labels between jobs."
            raise SpecError(f"{problem}, but the limit is {limits.LABELS_IN_GROUPS:,}. {remedy}", "by")
        whole = self._classifiers(table, None)
        groups = {name: self._classifiers(view, name) for name, view in views.items()}
        self.split = Split(whole, groups, self.by, self.pool, self.reference)
        self._add_versus()

    def _classifiers(self, view: Dataset, group: str | None) -> list[Classifier]:
        """Each model's estimates on a view. The labels are taken one at a time, to save memory."""
        reading = self.reading
        samples = {repr(table.within): reading.rows(table).sample for table in (view, *view.repeats.values())}
        parts = [
            Classifier(view, self.estimator, group, reading, self.kinds, self.thresholds, model=model)
            for model in reading.scores
        ]
        for part in parts:
            part.values.update(n=samples[repr(view.within)].size, macro={}, micro={})
        for at in range(len(reading.names)):
            in_views = {place: reading.label(sample, at, reading.scores) for place, sample in samples.items()}
            subjects = [part.add_label(at, in_views) for part in parts]
            if group is None and self.reference is not None and parts[1:]:
                self.differences += self._label_differences(at, parts, subjects, self.reference)
        for part in parts:
            part.add_means()
            if group is None:
                part.add_out_of_bag()
        return parts

    def _label_differences(
        self,
        at: int,
        parts: Sequence[Classifier],
        subjects: Sequence[Mapping[str, AnySubject]],
        reference: int,
    ) -> Iterator[Record]:
        pairs = [(model, reference) for model in range(len(parts)) if model != reference]
        for name in (name for name in self.kinds if not parts[0].is_optimistic(name)):
            tests = self.estimator.between_scores([of_model[name] for of_model in subjects], pairs)
            for (model, _), test in zip(pairs, tests, strict=True):
                # A paired test on so few cases would reject far too often.
                shown = test if min(parts[0].sizes[at]) >= FEW_EVENTS else Difference(test.difference)
                keys = parts[model].keys | {"label": self.reading.names[at], "measure": name}
                yield keys | {key: getattr(shown, key) for key in ("difference", "difference_ci", "p")}

    def _add_versus(self) -> None:
        """Applies Holm's correction across the labels, and puts each test under its label's `versus`."""
        families: dict[tuple[str, str], list[Record]] = {}
        for test in self.differences:
            families.setdefault((test["score"], test["measure"]), []).append(test)
        parts = {part.name: part for part in self.split.whole}
        for (model, name), family in families.items():
            for test in with_holm(family):
                versus = {key: test[key] for key in ("difference", "difference_ci", "p", "p_holm")}
                parts[model].values["labels"][test["label"]].setdefault("versus", {})[name] = versus

    @property
    def first(self) -> Classifier:
        return self.split.whole[0]

    @property
    def testable(self) -> list[str]:
        """The measures that do not depend on cut-offs which these same rows chose."""
        return [name for name in self.kinds if not self.first.is_optimistic(name)]

    @property
    def _present(self) -> list[int]:
        """The indices of the labels that have both positives and negatives."""
        return [at for at, sizes in enumerate(self.first.sizes) if min(sizes)]

    @property
    def has_lone_case(self) -> bool:
        """Whether some label has a single positive or negative, from which no variance can be estimated."""
        return any(1 in sizes for sizes in self.first.sizes)

    @property
    def are_groups_large(self) -> bool:
        """Whether each group has enough of every label. With too few, a mean's variance is underestimated."""
        groups = self.split.groups_of(self.first)
        return all(min(part.sizes[at]) >= FEW_EVENTS for at in self._present for part in groups)

    def has_thin_folds(self) -> bool:
        """Whether a fold lacks the positives or the negatives of a label that has both."""
        samples = (self.reading.rows(fold).sample for fold in self.reading.table.folds().values())
        truths = (self.reading.label(sample, at, ()).positive for sample in samples for at in self._present)
        return any(truth.all() or not truth.any() for truth in truths)

    @property
    def unsteady(self) -> list[str]:
        """The measures whose macro mean has too small a variance to test models on, since a label is rare."""

        def is_unsteady(part: Classifier, name: str) -> bool:
            return part.has_small_label(name) if is_biased(part.two_class(name)) else part.has_few_calls(name)

        return [name for name in self.kinds if any(is_unsteady(part, name) for part in self.split.whole)]
