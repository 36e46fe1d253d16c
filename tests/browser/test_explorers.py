"""What the reader sees after moving a slider, against what Python computes for the same settings."""

import numpy as np
import polars as pl
import pytest
from helpers import NORMALS, TUMOURS, awaken, result, spec_of
from playwright.sync_api import expect

import rocreport
from rocreport.base.numbers import fixed, number, percent

RADIUS = TUMOURS | {"scores": "mean_radius"}
GAMMAS = {
    "classes": {"A": {"distribution": "gamma", "params": {"a": 4}}, "B": {"distribution": "expon"}},
    "positive": "A",
}


@pytest.fixture
def explore(tmp_path, visit):
    def open_page(source, job, frame=None):
        job = {"kind": job} if isinstance(job, str) else job
        if job["kind"] == "threshold":  # With the panels that are off the page by default.
            job = {
                "show": ["distributions", "matrix", "point", "criterion", *["by-group"] * ("by" in job)]
            } | job
        report = rocreport.build(spec_of(source, job), None if frame is None else {"data": frame})
        page = visit(report.save(tmp_path / "a.html"))
        awaken(page)
        return page

    return open_page


def readout(page, name):
    return page.inner_text(f"[data-readout={name}]")


def enter(page, **values):
    for name, value in values.items():
        page.fill(f"[data-control={name}] [type=text]", str(value))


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
    source = {"label": "y", "scores": "x", "public": True}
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
        fixed(cells["ppv"], 5),  # Both lie within 0.01 of 1.
        fixed(cells["specificity"], 5),
    )


def chart(page, name):
    return page.locator(f"[data-name={name}].panel .live")


def normals(*parameters, **more):
    names = ("mean", "sd", "prior")
    return {
        "classes": {
            name: dict(zip(names, each, strict=False)) for name, each in zip("ABC", parameters, strict=False)
        },
        **more,
    }


def shown_boundaries(page):
    return [float(each.replace("−", "-")) for each in readout(page, "boundaries").split(", ")]


def test_a_models_labels_follow_the_prevalence_and_the_scaling(explore):
    source = normals((-1, 1, 0.6), (1, 1, 0.4), positive="A", direction="lower")
    page = explore(source, {"kind": "threshold", "cutoff": {"joint_false_alarm": 0.05}})
    enter(page, prevalence=0.2)
    for name in ("threshold-distributions", "threshold-matrix"):
        for text in ("0.1604", "0.1000"):
            expect(chart(page, name)).to_contain_text(text)
    page.uncheck("[data-switch=weighted]")
    expect(chart(page, "threshold-distributions")).to_contain_text("True positives 0.8022")
    expect(chart(page, "threshold-distributions")).to_contain_text("Each class adds up to 1")


def test_a_typed_prevalence_is_taken_or_explained(explore):
    page = explore(NORMALS, "threshold")
    box = page.locator("[data-control=prevalence] [type=text]")
    box.press("ArrowDown")
    expect(box).to_have_value("0.49")
    for typed in ("10%", "0,1"):
        box.fill(typed)
        assert readout(page, "ppv") == fixed(
            result(NORMALS, "threshold", prevalence=0.1)["scores"]["x"]["ppv"]
        )
    box.fill("10")
    box.blur()
    expect(page.locator(".problem")).to_contain_text("For 10 percent, type 10% or 0.1.")
    expect(box).to_have_value("0.1")


def tooltip(page, mark):
    mark.hover(force=True)
    return page.locator(".tooltip dd").all_inner_texts()


def test_the_cost_curve_follows_in_the_units_of_the_readout(explore):
    def costing(miss):
        return {"kind": "threshold", "cutoff": {"costs": {"false_positive": 2, "false_negative": miss}}}

    page = explore(RADIUS | {"public": True}, costing(30))
    for miss, prevalence in ((30, 212 / 569), (4, 0.1), (100, 0.6)):
        enter(page, ratio=miss / 2, prevalence=prevalence)
        page.click("[data-action=best]")
        best = result(RADIUS, **costing(miss), prevalence=prevalence)["scores"]["mean_radius"]
        cost = miss * prevalence * (1 - best["sensitivity"]) + 2 * (1 - prevalence) * (
            1 - best["specificity"]
        )
        assert readout(page, "cost") == number(cost, 3)
        expect_matrix(page, best)
        dot = chart(page, "threshold-criterion").locator(".mark-symbol [opacity='1']")
        assert float(tooltip(page, dot)[1]) == pytest.approx(cost, rel=1e-3)


def test_a_stated_cutoff_gets_no_rival_until_the_reader_changes_the_problem(explore):
    page = explore(RADIUS, {"kind": "threshold", "cutoff": 12})
    page.press("[data-control=stop] input", "ArrowRight")
    assert "Best" not in readout(page, "advice") and page.locator("[data-action=best]").is_hidden()
    enter(page, ratio=5)
    assert "Best" in readout(page, "advice") and page.locator("[data-action=best]").is_visible()


def test_a_group_without_the_readers_cutoff_names_its_own(explore):
    by = {"column": "mean_texture", "edges": [19]}
    page, named = explore(RADIUS, {"kind": "threshold", "by": by}), 0
    for _ in range(4):
        page.press("[data-control=stop] input", "ArrowRight")
        page.wait_for_timeout(200)
        texts = chart(page, "threshold-by-group").locator(".mark-text.role-mark text").all_text_contents()
        rate, _, cutoff = texts[0].partition(" (≥ ")
        named += bool(cutoff)
        found = result(RADIUS, "threshold", by=by, cutoff=float(cutoff[:-1] or shown_cutoff(page)))
        assert rate == fixed(found["groups"]["<19"]["scores"]["mean_radius"]["sensitivity"])
    assert named


def test_the_groups_follow_the_cutoff(explore):
    by = {"column": "mean_texture", "edges": [19]}
    page = explore(RADIUS | {"public": True}, {"kind": "threshold", "by": by})
    for key in ("PageUp", "PageDown", "PageDown"):
        page.press("[data-control=stop] input", key)
        found = result(RADIUS, "threshold", by=by, cutoff=shown_cutoff(page))
        for group in found["groups"].values():
            for rate in ("sensitivity", "specificity"):
                expect(chart(page, "threshold-by-group")).to_contain_text(
                    fixed(group["scores"]["mean_radius"][rate])
                )
        whole = found["scores"]["mean_radius"]
        label = f"True positives {whole['tp']} ({percent(whole['sensitivity'])})"
        expect(chart(page, "threshold-distributions")).to_contain_text(label)


def test_threshold_and_roc_follow_the_normals(explore):
    cut, curve = explore(NORMALS, {"kind": "threshold", "cutoff": 10}), explore(NORMALS, "roc")
    for mean, sd in ((12, 1.5), (8, 2), (20, 9)):
        source = normals((mean, sd), (9, 2), positive="A")
        rates = result(source, "threshold", cutoff=10)["scores"]["x"]
        area = result(source, "roc")["scores"]["x"]
        enter(cut, mean0=mean, sd0=sd)
        enter(curve, mean0=mean, sd0=sd, cut=10)
        assert [readout(cut, name) for name in ("sensitivity", "npv")] == [
            fixed(rates["sensitivity"]),
            fixed(rates["npv"]),
        ]
        assert [readout(curve, name) for name in ("auc", "dPrime", "sensitivity")] == [
            fixed(area["auc"]),
            fixed(area["d_prime"]),
            fixed(rates["sensitivity"], 4),
        ]
        expect(chart(curve, "roc-curves")).to_contain_text(f"AUC {fixed(area['auc'])}")


@pytest.mark.parametrize("kind", ["bayes", "likelihood_ratio", "error_shading"])
def test_regions_follow_the_parameters(kind, explore):
    page = explore(NORMALS, kind)
    for sd in (1.5, 2, 3):
        enter(page, mean0=12, sd0=sd, prior0=0.3)
        right = result(normals((12, sd, 0.3), (9, 2, 0.7)), "bayes")
        near = [round(each, 3) for each in right["boundaries"] if -3 < each < 19]
        assert (shown_boundaries(page), readout(page, "error")) == (near, fixed(right["error"], 4))
        expect(page.locator(".live", has_text="decide B")).to_contain_text(str(near[-1]))


def test_a_moved_chart_is_laid_out_as_python_would_draw_it(explore):
    moved = explore(normals((-2, 1, 0.2), (0, 0.5, 0.4), (2, 2, 0.4)), "error_shading")
    enter(moved, prior0=0.5, mean1=0.5, sd2=1.5)
    source = normals((-2, 1, 0.5), (0.5, 0.5, 0.25), (2, 1.5, 0.25))
    assert readout(moved, "error") == fixed(result(source, "error_shading")["error"], 4)
    labels = "text[font-weight='700']"
    drawn = (
        chart(explore(source, "error_shading"), "error_shading-errors").locator(labels).all_text_contents()
    )
    assert len(drawn) >= 7
    expect(chart(moved, "error_shading-errors").locator(labels)).to_have_text(drawn)


def test_the_axis_widens_with_a_class(explore):
    page = explore(normals((2, 1), (0, 1)), "error_shading")
    ticks = chart(page, "error_shading-errors").locator(".role-axis-label text")
    expect(ticks.filter(has_text="−10")).to_have_count(0)
    enter(page, mean1=-9)
    expect(ticks.filter(has_text="−10")).to_have_count(1)


def test_losses_and_rejection_follow(explore):
    job = {"kind": "bayes", "loss": {"A": {"B": 3}, "B": {"A": 1}}}
    page = explore(NORMALS, job | {"reject": 0.2})
    for cost, prior in ((0.1, 0.5), (0.4, 0.3), (2, 0.8)):
        enter(page, reject=cost, prior0=prior)
        right = result(normals((15, 4, prior), (9, 2, 1 - prior)), **job, reject=cost)
        assert [readout(page, name) for name in ("error", "rejected", "risk")] == [
            fixed(right["error"], 4),
            fixed(right["rejected"], 4),
            number(right["risk"]),
        ]


def test_the_plane_follows(explore):
    def source(x, sd, rho, prior):
        a = {"mean": [0, 0], "covariance": [[1, 0], [0, 1]], "prior": 1 - prior}
        b = {"mean": [x, 1], "covariance": [[sd * sd, rho * sd], [rho * sd, 1]], "prior": prior}
        return {"classes": {"a": a, "b": b}}

    page = explore(source(2, 1, 0, 0.5), {"kind": "bayes", "reject": 0.3, "show": ["regions"]})
    page.check(".groups [value=b]")
    for x, sd, rho, prior in ((1, 2, 0.6, 0.5), (-1.5, 0.3, -0.8, 0.2), (3, 1, 0, 0.7)):
        before = chart(page, "bayes-regions").inner_html()
        enter(page, meanx1=x, sdx1=sd, rho1=rho, prior1=prior)
        right = result(source(x, sd, rho, prior), "bayes", reject=0.3)
        for name in ("error", "rejected", "risk"):
            assert float(readout(page, name)) == pytest.approx(right[name], abs=1e-3)
        assert chart(page, "bayes-regions").inner_html() != before
    outlines = chart(page, "bayes-regions").locator("path[stroke-width='1.4']")
    expect(outlines).to_have_count(3)  # With one covariance: each class, and the rejected band between.


@pytest.mark.parametrize("source", [NORMALS, GAMMAS])
def test_a_live_cutoff_of_error_shading(source, explore):
    page = explore(source, {"kind": "error_shading", "cutoff": "youden"})
    for x in (250, 400):
        chart(page, "error_shading-errors").click(position={"x": x, "y": 200})
        right = result(source, "error_shading", cutoff=shown_boundaries(page)[0])
        assert (readout(page, "error"), readout(page, "joint")) == (
            fixed(right["error"], 4),
            fixed(right["fp"], 4),
        )
        expect(chart(page, "error_shading-outcomes")).to_contain_text(
            f"False negatives {fixed(right['fn'], 4)}"
        )


def test_other_families_bring_an_exact_answer_for_each_stop(explore):
    page = explore(GAMMAS, "likelihood_ratio")
    for tau in (1.5, 2, 3):
        page.press("[data-control=tau] input", "ArrowRight")
        right = result(GAMMAS, "likelihood_ratio", tau=tau)
        assert shown_boundaries(page) == pytest.approx(right["boundaries"], abs=5e-4)
        assert readout(page, "sensitivity") == fixed(right["sensitivity"], 4)


def test_counts_follow_the_prior(explore):
    def source(*priors):
        classes = zip("abc", (2, 6, 12), priors, strict=True)
        return {
            "classes": {
                name: {"distribution": "poisson", "params": {"mu": mu}, "prior": p} for name, mu, p in classes
            }
        }

    page = explore(source(0.2, 0.4, 0.4), "error_shading")
    for prior in (0.3, 0.4):
        for _ in range(2):
            page.press("[data-control=prior0] input", "ArrowRight")
        right = result(source(prior, (1 - prior) / 2, (1 - prior) / 2), "error_shading")
        assert (shown_boundaries(page), readout(page, "error")) == (
            right["boundaries"],
            fixed(right["error"], 4),
        )


def test_the_caption_follows_the_reader_and_returns(explore):
    page = explore(RADIUS, {"kind": "threshold", "cutoff": 15})
    caption, art = (
        page.locator("figure:has(.explorer) figcaption"),
        page.locator("figure:has(.explorer) .art").first,
    )
    authors = caption.inner_text(), art.get_attribute("aria-label")
    page.press("[data-control=stop] input", "PageUp")
    cutoff = readout(page, "cutoff")
    assert caption.locator("strong").inner_text().endswith(f"mean_radius {cutoff}.")
    assert f"You have set: Cut-off {cutoff}." in caption.inner_text()
    assert art.get_attribute("aria-label").startswith(f"You have set: Cut-off {cutoff}.")
    page.emulate_media(media="print")  # Paper gets the author's figure.
    assert caption.inner_text() == authors[0]
    page.emulate_media(media="screen")
    page.click("[data-action=reset]")
    assert (caption.inner_text(), art.get_attribute("aria-label")) == authors


@pytest.mark.parametrize("kind", ["threshold", "roc", "bayes", "likelihood_ratio", "error_shading"])
def test_a_models_caption_says_what_the_reader_has_set(kind, explore):
    page = explore(NORMALS, kind)
    caption = page.locator("figure:has(.explorer) figcaption")
    authors = caption.inner_text()
    enter(page, mean0=12)
    assert "You have set: Mean of A 12." in caption.inner_text()
    enter(page, mean0=15)
    assert caption.inner_text() == authors


def test_readouts_of_a_rare_event_move_with_the_cutoff(explore):
    random = np.random.default_rng(0)
    y = random.random(200_000) < 0.002
    frame = pl.DataFrame({"y": y, "x": random.normal(3 * y).round(2)})
    page = explore({"label": "y", "scores": "x"}, {"kind": "threshold", "cutoff": 3.1}, frame)
    first = [readout(page, name) for name in ("specificity", "npv")]
    seen = [first]
    for key in ("ArrowRight", "ArrowRight", "ArrowLeft", "ArrowLeft"):
        for _ in range(2):  # The NPV moves only where the cut-off passes an event.
            page.press("[data-control=stop] input", key)
        seen.append([readout(page, name) for name in ("specificity", "npv")])
    assert [len(set(values)) for values in zip(*seen, strict=True)] == [3, 3]
    assert seen[-1] == first  # The page's digits are Python's.


def test_a_models_small_rates_move_too(explore):
    page = explore(NORMALS, {"kind": "error_shading", "cutoff": 16.5})
    assert readout(page, "fpr") == "0.0000884"
    enter(page, cut=16.4)
    assert readout(page, "fpr") == "0.000108"
