"""A spec's `domain` and `scale` on the built-in charts, read from their pictures."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import NORMALS, TUMOURS, refusal, spec_of, typed

import rocreport
from rocreport.writers.pictures import render

RADIUS, RISKS = (TUMOURS | {"scores": name} for name in ("mean_radius", "risk_full"))
DET = {"kind": "roc", "axes": "det"}


def changed(job, chart, axes):
    return ({"kind": job} if isinstance(job, str) else job) | {"show": chart, "figures": {chart: axes}}


def picture(source, job, chart, **axes):
    report = rocreport.build(spec_of(source, job := changed(job, chart, axes)))
    svg = render.convert(report._draft.sections[job["kind"]].charts.spec(chart), "svg").result()
    assert not re.search("NaN|Infinity|undefined", svg)
    return ElementTree.fromstring(svg)


def groups(svg, name):
    return [group for group in svg.iter() if name in group.get("class", "").split()]


def texts(svg, name):
    """For each group of that class, the texts that show."""
    return [
        [" ".join(text.itertext()) for text in group if text.get("opacity") != "0"]
        for group in groups(svg, name)
    ]


def test_a_domain_on_det_axes_is_in_error_rates():
    svg = picture(RADIUS, DET, "curves", x={"domain": [0.01, 0.4]}, y={"domain": [0.05, 0.3]})
    across, up = texts(svg, "role-axis-label")
    assert (across[0], across[-1], up[0], up[-1]) == ("1%", "40%", "5%", "30%")
    # The ring at the equal error rate of 14.6% lies at these shares of the two ranges of deviates.
    ring = [own for own in groups(svg, "mark-symbol") if "role-mark" in own.get("class")][-1][0].get(
        "transform"
    )
    assert [float(at) / 330 for at in re.findall(r"[\d.]+", ring)] == pytest.approx([0.61, 0.47], abs=0.02)


@pytest.mark.parametrize("domain", [[0, 0.5], [0.01, 1], [1, 40], [-3, 1]])
def test_a_det_axis_refuses_what_is_no_rate_on_it(domain):
    assert "such as [0.001, 0.4] for 0.1% to 40%" in refusal(
        RADIUS, changed(DET, "curves", {"x": {"domain": domain}})
    )


@pytest.mark.parametrize(
    ("job", "scale", "ticks"),
    [
        ({"kind": "roc", "axes": "log"}, "linear", ["0", "0.2", "0.4", "0.6", "0.8", "1"]),
        ("roc", "log", ["0.001", "0.01", "0.1", "1"]),
        (DET, "linear", ["0%", "20%", "40%", "60%", "80%", "100%"]),
        (DET, "log", ["0.1%", "1%", "10%", "100%"]),
    ],
)
def test_title_and_ticks_follow_the_scale(job, scale, ticks):
    svg = picture(RADIUS, job, "curves", x={"scale": scale})
    assert texts(svg, "role-axis-label")[0] == ticks
    assert ("log scale" in texts(svg, "role-axis-title")[0][0]) == (scale == "log")


@pytest.mark.parametrize("axis", [{"domain": [0, 0.5]}, {"domain": [0.2, 0.8]}, {"scale": "log"}])
def test_the_histogram_stays_under_a_calibration_curve(axis):
    svg = picture(RISKS, "calibration", "curve", x=axis, y=axis)
    areas = groups(svg, "mark-area")[-2:]
    x, y = np.array(
        re.findall(r"([\d.e-]+),([\d.e-]+)", "".join(area[0].get("d") for area in areas)), float
    ).T
    assert (x.min(), x.max()) == pytest.approx((0, 330))
    assert 330 < y.min() < y.max() < 410
    assert not any(group.get("clip-path") for group in groups(svg, "role-scope")[-1:] + areas)


def test_the_decisions_stay_above_a_models_classes():
    svg = picture(NORMALS, "error_shading", "errors", x={"domain": [8, 20]})
    shown = [
        "".join(text.itertext())
        for group in groups(svg, "mark-text")
        if not group.get("clip-path")
        for text in group
    ]
    assert {"decide A", "decide B", "11.837"} <= set(shown)
    assert "2.163" not in shown


def test_a_mirrored_axis_takes_heights():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 4000)
    piled = typed(y, x=np.where(random.random(4000) < 0.7, 0, random.normal(4 + y).round(2)))
    svg = picture(piled, "threshold", "distributions", y={"domain": [0, 0.2]})
    up = texts(svg, "role-axis-label")[1]
    assert (float(up[0]), float(up[-1]), "square-root" in texts(svg, "role-axis-title")[1][0]) == (
        0.2,
        0.2,
        True,
    )
    svg = picture(piled, "threshold", "distributions", y={"scale": "linear"})
    assert "square-root" not in texts(svg, "role-axis-title")[1][0]
    assert "Use `sqrt`" in refusal(piled, changed("threshold", "distributions", {"y": {"scale": "log"}}))


def test_a_domain_of_likelihoods_is_not_in_powers_of_ten():
    source = TUMOURS | {"scores": ["mean_radius", "mean_texture"], "public": True}
    job = {"kind": "gaussian_classifier", "likelihood_axis": "log"}
    up = texts(picture(source, job, "likelihoods", y={"domain": [1e-4, 10]}), "role-axis-label")[1]
    assert (up[0], up[-1]) == ("1e−4", "1e1")
    svg = picture(source, job, "likelihoods", y={"scale": "linear"})
    assert texts(svg, "role-axis-title")[1] == ["Likelihood"]


def test_the_numbers_at_risk_stay_on_their_axis():
    random = np.random.default_rng(0)
    source = typed(
        random.integers(0, 2, 400), x=random.normal(size=400), t=random.uniform(0, 9, 400).round(1)
    )
    source |= {"scores": "x", "time": "t", "horizon": 8}
    labels = texts(picture(source, "roc", "incidence", x={"domain": [0, 5]}), "role-axis-label")[0]
    assert labels[1:]
    assert all(re.fullmatch(r"\d \(\d+\)", label) for label in labels)
