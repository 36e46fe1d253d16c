"""What a chart shows once it is drawn."""

import re

import numpy as np
import pytest
from helpers import TUMOURS, spec_of, typed

import rocreport
from rocreport.charts.plots.roc import corners
from rocreport.charts.vega_lite import serialise
from rocreport.writers.pictures import render

SCORES = TUMOURS | {"scores": ["mean_radius", "mean_texture", "risk_full"]}


def drawn(source, job, name):
    chart = rocreport.build(spec_of(source, job)).charts[job["kind"]][name]
    return render.convert(serialise(chart), "svg").result()


@pytest.mark.parametrize("size", [10, 25])
def test_a_matrix_names_every_class_on_both_axes(size):
    names = [f"c{k}" for k in range(size)]
    source = typed(names * 2, called=np.roll(names * 2, 1)) | {"scores": None}
    picture = drawn(source, {"kind": "multiclass", "predicted": "called"}, "confusion")
    assert sorted(re.findall(r'opacity="1">(c\d+)<', picture)) == sorted(names * 2)


def test_a_calibration_has_its_band_its_two_classes_and_one_legend():
    picture = drawn(SCORES, {"kind": "calibration", "scores": "risk_full"}, "curve")
    assert (picture.count("mark-area"), picture.count('role-legend"')) == (3, 1)


def test_bars_stand_on_a_log_axis():
    job = {"kind": "histogram", "column": "mean_radius", "bins": 7, "figures": {"7": {"y": {"scale": "log"}}}}
    heights = re.findall(r'<path[^>]* d="M[^"]*v([0-9.]+)h[^"]*" fill="#44309c"', drawn(SCORES, job, "7"))
    assert len(heights) == 7
    assert min(map(float, heights)) > 1


def test_the_first_curve_of_any_chart_is_solid():
    later = {"kind": "precision_recall", "scores": ["risk_full", "mean_texture"]}
    chart = rocreport.build(spec_of(SCORES, "roc", later)).charts["precision_recall"]["curves"]
    assert chart.to_dict()["layer"][0]["encoding"]["strokeDash"]["scale"]["range"] == [[1, 0], [8, 3]]


@pytest.mark.parametrize("kind", ["roc", "precision_recall"])
def test_a_curve_holds_only_a_selection_of_its_cutoffs(kind):
    chart = rocreport.build(spec_of(TUMOURS | {"scores": "risk_full"}, kind)).charts[kind]["curves"]
    rows = [row for rows in serialise(chart)["datasets"].values() for row in rows]
    assert not any("cutoff" in row for row in rows)
    assert 10 < sum("rule" in row for row in rows) <= 80


def test_corners_draw_the_whole_curve():
    curves = rocreport.build(spec_of(SCORES, "roc")).curves["roc"]["roc"]
    for whole, few in zip(*(rows.partition_by("score") for rows in (curves, corners(curves))), strict=True):
        points = [own["false_positive_rate", "sensitivity"].to_numpy().T for own in (whole, few)]
        assert few.height < whole.height
        assert points[1][:, [0, -1]].tolist() == [[0, 1], [0, 1]]
        assert np.trapezoid(*points[1][::-1]) == pytest.approx(np.trapezoid(*points[0][::-1]))
