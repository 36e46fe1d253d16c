"""What the reader sees after moving a slider, against what Python computes for the same settings."""

import numpy as np
import polars as pl
import pytest
from helpers import NORMALS, TUMOURS, awaken, result, spec_of
from playwright.sync_api import expect

import rocreport
from rocreport.base.numbers import fixed, number

RADIUS = TUMOURS | {"scores": "mean_radius"}
GAMMAS = {
    "classes": {"A": {"distribution": "gamma", "params": {"a": 4}}, "B": {"distribution": "expon"}},
    "positive": "A",
}


@pytest.fixture
def explore(tmp_path, visit):
    def open_page(source, job, frame=None):
        report = rocreport.build(spec_of(source, job), None if frame is None else {"data": frame})
        page = visit(report.save(tmp_path / "a.html"))
        awaken(page)
        return page

    return open_page


def readout(page, name):
    return page.inner_text(f"[data-readout={name}]")


def enter(page, **values):
    for name, value in values.items():
        page.fill(f"[data-control={name}] [type=number]", str(value))


def shown_cutoff(page):
    return float(readout(page, "cutoff")[2:].replace("−", "-").replace(",", ""))


def expect_matrix(page, cells):
    texts = page.locator("[data-name=threshold-matrix] .live text[font-weight='700']")
    expect(texts).to_have_text([f"{cells[name]:,}" for name in ("tp", "fn", "fp", "tn")])


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_keyboard_dragging_and_reset(direction, explore):
    source = RADIUS | {"direction": direction, "positive": "malignant" if direction == "higher" else "benign"}
    page, seen = explore(source, "threshold"), set()
    chart = page.locator("[data-name=threshold-distributions] .live")
    moves = [
        lambda key=key: page.press("[data-control=stop] input", key) for key in ("ArrowRight", "PageDown")
    ]
    moves += [
        lambda: chart.drag_to(
            chart, source_position={"x": 500, "y": 150}, target_position={"x": 700, "y": 150}
        )
    ]
    for move in moves:
        move()
        seen.add(cutoff := shown_cutoff(page))
        cells = result(source, "threshold", cutoff=cutoff)["scores"]["mean_radius"]
        expect_matrix(page, cells)
        assert readout(page, "sensitivity") == fixed(cells["sensitivity"])
        expect(page.locator("[data-name=threshold-point] .live")).to_contain_text(
            fixed(cells["discrete_auc"])
        )
    assert len(seen) == 3
    assert 21 < cutoff < 24
    page.click("[data-action=reset]")
    expect_matrix(page, result(source, "threshold")["scores"]["mean_radius"])


def test_prevalence_and_costs_on_a_large_table(explore):
    random = np.random.default_rng(0)
    y = random.random(100_000) < 0.2
    frame = pl.DataFrame({"y": y, "x": random.lognormal(y)})
    source = {"label": "y", "scores": "x"}
    page = explore(source, "threshold", frame)
    enter(page, prevalence=0.07, ratio=12)
    page.click("[data-action=best]")
    job = {"kind": "threshold", "cutoff": {"costs": {"false_negative": 12}}, "prevalence": 0.07}
    best = rocreport.build(spec_of(source, job), {"data": frame}).results["jobs"]["threshold"]["scores"]["x"]
    expect_matrix(page, best)
    assert (frame["x"] >= shown_cutoff(page)).sum() == best["tp"] + best["fp"]
    cost = 12 * 0.07 * (1 - best["sensitivity"]) + 0.93 * (1 - best["specificity"])
    assert [readout(page, name) for name in ("ppv", "npv", "cost")] == [
        fixed(best["ppv"]),
        fixed(best["npv"]),
        number(cost, 3),
    ]


def test_a_cutoff_on_a_model(explore):
    page = explore(NORMALS, "threshold")
    page.press("[data-control=stop] input", "PageUp")
    cells = result(NORMALS, "threshold", cutoff=shown_cutoff(page))["scores"]["x"]
    assert (readout(page, "ppv"), readout(page, "specificity")) == (
        fixed(cells["ppv"]),
        fixed(cells["specificity"]),
    )


@pytest.mark.parametrize("kind", ["bayes", "likelihood_ratio", "error_shading"])
@pytest.mark.parametrize("sd", [1.5, 2, 3])
def test_regions_follow_the_parameters(kind, sd, explore):
    page = explore(NORMALS, kind)
    enter(page, mean0=12, sd0=sd, prior=0.3)
    classes = {"A": {"mean": 12, "sd": sd, "prior": 0.3}, "B": {"mean": 9, "sd": 2, "prior": 0.7}}
    right = result({"classes": classes}, "bayes")
    boundaries = [number(each, 6) for each in right["boundaries"]]
    assert (readout(page, "boundaries"), readout(page, "error")) == (
        ", ".join(boundaries),
        fixed(right["error"], 5),
    )
    drawn = min(boundaries, key=lambda each: abs(float(each.replace("−", "-")) - 11))
    expect(page.locator(".live", has_text="decide A")).to_contain_text(drawn)


@pytest.mark.parametrize("source", [NORMALS, GAMMAS])
def test_a_live_cutoff_of_error_shading(source, explore):
    page = explore(source, {"kind": "error_shading", "cutoff": "youden"})
    page.locator("[data-name=error_shading-errors] .live").click(position={"x": 300, "y": 200})
    right = result(source, "error_shading", cutoff=float(readout(page, "boundaries")))
    assert right["error"] > result(source, "error_shading", cutoff="youden")["error"]
    assert (readout(page, "error"), readout(page, "joint")) == (
        fixed(right["error"], 5),
        fixed(right["fp"], 4),
    )
    expect(page.locator("[data-name=error_shading-outcomes] .live")).to_contain_text(
        f"False negatives {fixed(right['fn'], 4)}"
    )


def test_a_live_tau_for_other_families(explore):
    page = explore(GAMMAS, "likelihood_ratio")
    page.press("[data-control=tau] input", "ArrowRight")
    (boundary,) = result(GAMMAS, "likelihood_ratio", tau=1.5)["boundaries"]
    assert readout(page, "boundaries") == number(boundary, 6)
