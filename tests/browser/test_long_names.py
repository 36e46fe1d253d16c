"""Long names, and many that are alike, in tables and charts."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from helpers import spec_of, typed

import rocreport
from rocreport.charts import text
from rocreport.charts.plots.flowchart import Box, flowchart

SCORES = [
    "deep_learning_ensemble_risk_score_version_two",
    "Logistic regression with all clinical factors",
    "GradientBoostedTreesWithAllClinicalFactorsNew",
    "gradientboostedtreeswithallclinicalfactorsold",
]
GROUPS = [
    "Northern General Teaching Hospital, Sheffield",
    "southern_district_community_hospital_trust_ab",
    "East",
]
BIRDS = [
    f"{region} {bird}"
    for region in ("Northern", "Southern", "Northeastern", "Western", "Central")
    for bird in ("spotted woodland owl", "spotted woodland frog", "flicker", "harrier", "pintail", "parula",
                 "cardinal of the upper river valleys", "cardinal of the lower river valleys")
]  # fmt: skip
# The width of a sheet of A4 within its margins, in pixels.
A4 = 688


def classified(names):
    random = np.random.default_rng(0)
    true = random.choice(names, 3000)
    called = np.where(random.random(3000) < 0.7, true, random.choice(names, 3000))
    return {"columns": {"y": true.tolist(), "called": called.tolist()}, "label": "y"}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 600)
    source = typed(y, **{name: random.normal(y).round(2) for name in [*SCORES, "age"]})
    source["columns"]["site"] = random.choice(GROUPS, 600).tolist()
    jobs = [{"kind": kind, "source": "data", "by": "site"} for kind in ("roc", "scorecard")]
    spec = spec_of(source, *jobs, {"kind": "multiclass", "source": "classes", "predicted": "called"})
    spec["jobs"][-1]["show"] = ["classes", "confusion"]
    spec["sources"]["classes"] = classified([*SCORES, *GROUPS])
    return rocreport.build(spec).save(tmp_path_factory.mktemp("names") / "a.html", static=True)


def tables(page):
    """For each table, its width and the right edge of its first number."""
    page.evaluate("document.querySelectorAll('details').forEach((folded) => (folded.open = true))")
    return page.evaluate(
        """[...document.querySelectorAll(".table table")].map((table) => {
          const number = [...table.rows[1].cells].find((cell) => /^[−<\\d]/.test(cell.textContent));
          return [table.offsetWidth, number?.getBoundingClientRect().right ?? 1e9];
        })"""
    )


def test_a_phone_shows_a_number_of_every_table(report, visit):
    assert max(right for _, right in tables(visit(report, width=375))) <= 364


def test_paper_holds_every_column(report, visit):
    page = visit(report, width=A4)
    page.emulate_media(media="print")
    assert max(width for width, _ in tables(page)) <= A4
    assert SCORES[0] in "".join(page.locator("th").all_text_contents())


def test_one_long_name_makes_only_its_own_row_tall():
    def height(*names):
        source = typed([0, 0, 1, 1] * 5, **{name: np.arange(20) for name in names})
        chart = rocreport.build(spec_of(source, "roc")).charts["roc"]["auc"].to_dict()
        return len(names) * chart["height"]["step"]

    assert height("a", "b", "c", SCORES[0]) - height("a", "b", "c", "d") <= 2 * text.LINE + 4


def test_like_classes_stay_apart_in_the_matrix(tmp_path, visit):
    job = {"kind": "multiclass", "predicted": "called", "show": "confusion"}
    page = visit(rocreport.build(spec_of(classified(BIRDS), job)).save(tmp_path / "a.html", static=True))
    labels = [
        label
        for label in page.locator(".panel .art").first.locator("text").all_text_contents()
        if " " in label
    ]
    labels = Counter(label for label in labels if label not in ("True class", "Confusion matrix"))
    assert list(labels.values()) == [2] * 40
    assert {"Northern flicker", "Northern spotted…owl"} <= set(labels)
    assert sum(label.startswith("Northern cardinal") and "upper" in label for label in labels) == 1


@pytest.mark.parametrize(
    "names",
    [
        BIRDS,
        [f"northern_teaching_hospital_ward_{at}" for at in range(120)],
        [f"averyveryverylongsingleword{at:04}andmore" for at in range(30)],
        ["Northern teaching hospital" + " ward" * count for count in range(6)],
        ["".join(letters) for letters in product(["WWWWWW", "MMMMMM"], repeat=6)],
    ],
)
@pytest.mark.parametrize("room", [60, 150])
def test_shortened_labels_fit_and_differ(names, room):
    labels = [label for (label,) in text.labels(names, room, most=1)]
    assert len(set(labels)) == len(names)
    assert max(map(text.width, labels)) <= room + text.SIZE


@pytest.mark.parametrize("width", [375, 1100])
@pytest.mark.parametrize("unit", ["postmenopausal women", "with hypercholesterolaemia"])
def test_the_flow_diagram_breaks_no_word(unit, width, tmp_path, visit):
    results = "Positive", "Indeterminate", "Negative"
    branches = [(Box(name, [f"1,204 {unit}"]), Box("", ["312 with no diabetes"])) for name in results]
    steps = [Box("In the table", [f"3,612 {unit}"])] * 2
    report = rocreport.build(spec_of(typed([0, 1] * 9, x=range(18)), {"kind": "roc", "show": "curves"}))
    report.charts["roc"]["curves"] = flowchart(
        "Flow", steps, Box("Left out", ["12 with no result"]), branches
    )
    art = visit(report.save(tmp_path / "a.html", static=True), width=width).locator(".panel .art:visible")
    lines = art.locator("text:not(:has(tspan)), tspan")
    words = " ".join(lines.all_text_contents()).split()
    assert (words.count("Indeterminate"), words.count(max(unit.split(), key=len))) == (1, 5)
    box = art.locator("path[fill-opacity]").last.bounding_box()
    longest = lines.filter(has_text=max(unit.split(), key=len)).last
    assert longest.evaluate("(line) => line.getBoundingClientRect().width") < box["width"]
